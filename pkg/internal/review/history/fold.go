package history

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/json"
	"io"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/review"
)

// maxJSON bounds what a hidden line may inflate to.
const maxJSON = 1 << 20

// An Address is the pull request that a record belongs to. It is signed with the
// record, so a copy under another pull request is not read.
type Address struct {
	Repository  int64 `json:"repository"`
	PullRequest int   `json:"pull_request"`
}

// A Conversation is our own posts on one pull request.
type Conversation struct {
	Address
	Posts []review.Post
}

// Fold joins all that the conversations record. A record that is damaged, or of a
// later format, is passed over. otherKey is set if the last record that bears a
// signature does not bear ours.
func Fold(conversations []Conversation, key Key) (s State, otherKey bool) {
	var all State
	var former []record1
	pages := readPages(conversations)
	for _, c := range conversations {
		read := map[string]bool{}
		for _, post := range c.Posts {
			line := review.Hidden(post.Body, review.RecordLine)
			if read[line] || !post.Topic.HoldsRecord() {
				continue
			}
			read[line] = true
			format, rest, _ := strings.Cut(line, ":")
			packed, signature, _ := strings.Cut(rest, ":")
			signed := key.signed(format+":"+packed, signature)
			if rec := (record2{}); format == "2" && unpack(packed, &rec) && rec.Address == c.Address {
				all.add(rec.state(signed, pages))
			} else if rec := (record1{signed: signed}); format == "1" && unpack(packed, &rec) && rec.Address == c.Address {
				former = append(former, rec)
			} else {
				continue
			}
			if signature != unsigned {
				otherKey = key != nil && !signed
			}
		}
	}
	return all.Join(fold1(former, conversations)), otherKey
}

// add appends another state, for one Join at the end to sort out.
func (s *State) add(t State) {
	s.Entries, s.Heads, s.Used = append(s.Entries, t.Entries...), append(s.Heads, t.Heads...), append(s.Used, t.Used...)
	s.Withdrawn, s.Ended, s.Runs = append(s.Withdrawn, t.Withdrawn...), append(s.Ended, t.Ended...), append(s.Runs, t.Runs...)
}

// A compressor takes a megabyte to set up, and Encode may need a dozen tries.
var compressors = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.DefaultCompression) // the level is valid
	return w
}}

// pack writes a stored form for a hidden line. It reports false if that would take
// more than room characters, or more than unpack reads.
func pack[T record2 | page](value T, room int) (string, bool) {
	raw, _ := json.Marshal(value) // the types are plain
	if len(raw) > maxJSON {
		return "", false
	}
	w, _ := compressors.Get().(*flate.Writer)
	defer compressors.Put(w)
	var packed bytes.Buffer
	w.Reset(&packed)
	_, _ = w.Write(raw) // a buffer takes every write
	_ = w.Close()
	text := base64.RawStdEncoding.EncodeToString(packed.Bytes())
	return text, len(text) <= room
}

func unpack[T record1 | record2 | page](text string, into *T) bool {
	packed := base64.NewDecoder(base64.RawStdEncoding, strings.NewReader(text))
	raw, err := io.ReadAll(io.LimitReader(flate.NewReader(packed), maxJSON))
	return err == nil && json.Unmarshal(raw, into) == nil
}
