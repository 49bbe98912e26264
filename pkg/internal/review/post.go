package review

import (
	"encoding/json"
	"strings"
)

// A Topic is what one of our comments is about. Its marker opens the comment.
type Topic string

// The topics, beside those from PassTopic and ReplyTopic.
const (
	AggregateTopic Topic = "aggregate"
	// StatusTopic is the refusal of a head that is not admitted.
	StatusTopic      Topic = "status"
	AutoMergeTopic   Topic = "auto-merge"
	DescriptionTopic Topic = "description"
	// StateTopic holds the record where no other comment does, and OverflowTopic
	// the blockers for which a record has no room.
	StateTopic    Topic = "state"
	OverflowTopic Topic = "overflow"
)

// A comment of ours has MaxComment characters at most. MaxRecord of them are kept
// for the record, so that it can be replaced without touching the words.
const (
	MaxComment = 60_000
	MaxRecord  = 20_000
)

const (
	hiddenStart    = "<!-- codex-review:"
	hiddenEnd      = " -->"
	advisoryPrefix = "advisory:"
	passPrefix     = "pass:"
)

// The hidden lines that follow a comment's words.
const (
	HeaderLine = "stamp:"
	RecordLine = "record:"
)

// PassTopic is the topic of a pass's comment.
func PassTopic(name string) Topic { return Topic(passPrefix + name) }

// ReplyTopic is the topic of our reply to a command.
func ReplyTopic(to string) Topic { return Topic("reply:" + to) }

// IsVerdict reports whether the topic is the aggregate or a pass.
func (t Topic) IsVerdict() bool {
	return t == AggregateTopic || strings.HasPrefix(string(t), passPrefix)
}

// HoldsRecord reports whether comments of this topic carry the record.
func (t Topic) HoldsRecord() bool { return t.IsVerdict() || t == StatusTopic || t == StateTopic }

// Marker is the comment's first line. An advisory run has markers of its own, so
// that it and the gate never read or edit each other's comments.
func (t Topic) Marker(advisory bool) string {
	if advisory {
		t = advisoryPrefix + t
	}
	return Hide("", string(t))
}

// A Header says what a comment shows, so that a later run can tell whether it is
// out of date. No verdict rests on it.
type Header struct {
	Head string `json:"head"`
	Run  int64  `json:"run,omitempty"`
	// Round is the number that is shown, and RoundID the round itself.
	Round   int    `json:"round,omitempty"`
	RoundID string `json:"round_id,omitempty"`
	Status  Status `json:"status"`
	// Blockers is a digest of those that stand.
	Blockers string `json:"blockers,omitempty"`
	// Answers is the digest of the last rebuttal that it answers.
	Answers string `json:"answers,omitempty"`
	// Fate is what a comment in a finding's thread says of that finding.
	Fate Fate `json:"fate,omitempty"`
}

// Body puts a comment together: the marker, the words and the header.
func (t Topic) Body(advisory bool, words string, h Header) string {
	raw, _ := json.Marshal(h) // plain fields cannot fail
	return t.Marker(advisory) + "\n" + words + "\n\n" + Hide(HeaderLine, string(raw))
}

// A Post is one of our own comments, or reviews.
type Post struct {
	Comment
	Topic  Topic
	Header Header
}

// Posts picks out the comments that one of our identities wrote, in their order.
func Posts(comments []Comment, advisory bool, ours func(User) bool) []Post {
	var found []Post
	for _, c := range comments {
		first, _, _ := strings.Cut(c.Body, "\n")
		topic, isAdvisory := strings.CutPrefix(Hidden(first, ""), advisoryPrefix)
		if topic == "" || isAdvisory != advisory || !ours(c.Author) {
			continue
		}
		post := Post{Comment: c, Topic: Topic(topic)}
		if json.Unmarshal([]byte(Hidden(c.Body, HeaderLine)), &post.Header) != nil {
			post.Header = Header{}
		}
		found = append(found, post)
	}
	return found
}

// Shown is the post's body without its record.
func (p Post) Shown() string {
	shown, _, _ := strings.Cut(p.Body, "\n"+hiddenStart+RecordLine)
	return shown
}

// Hide makes a line that GitHub does not show.
func Hide(name, content string) string { return hiddenStart + name + content + hiddenEnd }

// Hidden returns the content of a body's last hidden line of that name, or "".
func Hidden(body, name string) string {
	found := ""
	for line := range strings.Lines(body) {
		if rest, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n "), hiddenStart+name); ok && strings.HasSuffix(rest, hiddenEnd) {
			found = strings.TrimSuffix(rest, hiddenEnd)
		}
	}
	return found
}
