package gate

import (
	"bytes"
	"compress/flate"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"strings"
)

// RecordVersion is the format of the records that we write. A record of a later
// format is passed over, as a damaged one is.
const RecordVersion = 1

const (
	// MaxEncoded is the most characters that a record takes of its comment.
	MaxEncoded = 24_000
	// maxRecordJSON bounds what a record may inflate to.
	maxRecordJSON = 1 << 20
	maxRound      = 1 << 30

	recordPrefix = "<!-- codex-review:record:"
	unsigned     = "unsigned"
)

// A Key signs records. The nil Key signs nothing and trusts nothing.
type Key []byte

// NewKey derives the key from signing-key, or else from an api-key that is long
// enough not to be guessed from a published signature.
func NewKey(signingKey, apiKey string) Key {
	secret := signingKey
	if secret == "" && len(apiKey) >= 32 {
		secret = apiKey
	}
	if secret == "" {
		return nil
	}
	return Key(secret).mac("codex-review record key")
}

func (k Key) mac(message string) []byte {
	mac := hmac.New(sha256.New, k)
	mac.Write([]byte(message))
	return mac.Sum(nil)
}

func (k Key) sign(payload string) string {
	if k == nil {
		return unsigned
	}
	return hex.EncodeToString(k.mac(payload))
}

// Encode writes the record as one hidden line of at most MaxEncoded characters.
func (rec Record) Encode(key Key) string {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
	for step := 0; ; step++ {
		// Neither can fail: the types are plain, and a buffer takes every write.
		raw, _ := json.Marshal(rec)
		var packed bytes.Buffer
		w.Reset(&packed)
		_, _ = w.Write(raw)
		_ = w.Close()
		payload := fmt.Sprintf("%d:%s", RecordVersion, base64.RawStdEncoding.EncodeToString(packed.Bytes()))
		line := recordPrefix + payload + ":" + key.sign(payload) + hiddenEnd
		if len(line) <= MaxEncoded && len(raw) <= maxRecordJSON {
			return line
		}
		rec = rec.shrunk(step)
	}
}

// EncodedIn returns the record line of a comment as it stands, or "".
func EncodedIn(body string) string {
	if rest := hiddenLine(body, recordPrefix); rest != "" && len(rest) < MaxEncoded {
		return recordPrefix + rest + hiddenEnd
	}
	return ""
}

// decode reads a comment's record. One with a wrong signature is read as unsigned.
func decode(body string, key Key) (Record, bool) {
	parts := strings.Split(hiddenLine(body, recordPrefix), ":")
	if len(parts) != 3 || parts[0] != fmt.Sprint(RecordVersion) {
		return Record{}, false
	}
	packed := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(parts[1]))
	raw, err := io.ReadAll(io.LimitReader(flate.NewReader(packed), maxRecordJSON))
	var rec Record
	if err != nil || json.Unmarshal(raw, &rec) != nil || rec.Round.Number < 1 || rec.Round.Number > maxRound {
		return Record{}, false
	}
	rec.signed = key != nil && hmac.Equal([]byte(parts[2]), []byte(key.sign(parts[0]+":"+parts[1])))
	return rec, true
}
