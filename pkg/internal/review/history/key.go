package history

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
)

// unsigned stands where a run without a key would have put its signature.
const unsigned = "unsigned"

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

func (k Key) signed(payload, signature string) bool {
	return k != nil && hmac.Equal([]byte(signature), []byte(k.sign(payload)))
}
