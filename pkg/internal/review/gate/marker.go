package gate

import (
	"encoding/json"
	"iter"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// A Topic is what one of our comments is about. Its marker opens the comment.
type Topic string

// The topics, beside those from PassTopic and ReplyTopic.
const (
	AggregateTopic Topic = "aggregate"
	StatusTopic    Topic = "status"
	AutoMergeTopic Topic = "auto-merge"
	// DescriptionTopic is the topic of the one comment that describes a change.
	DescriptionTopic Topic = "description"
)

const (
	markerPrefix   = "<!-- codex-review:"
	advisoryPrefix = "advisory:"
	passPrefix     = "pass:"
	headerPrefix   = "<!-- codex-review:stamp:"
	hiddenEnd      = " -->"
)

// PassTopic is the topic of a pass's comment.
func PassTopic(name string) Topic { return Topic(passPrefix + name) }

// ReplyTopic is the topic of our reply to a command.
func ReplyTopic(to string) Topic { return Topic("reply:" + to) }

// IsVerdict reports whether the topic is the aggregate or a pass.
func (t Topic) IsVerdict() bool {
	return t == AggregateTopic || strings.HasPrefix(string(t), passPrefix)
}

// Marker is the comment's first line. An advisory run has markers of its own, so
// that it and the gate never read or edit each other's comments.
func (t Topic) Marker(advisory bool) string {
	if advisory {
		t = advisoryPrefix + t
	}
	return markerPrefix + string(t) + hiddenEnd
}

// A Header says which run wrote a comment. It places comments, finds runs and
// bounds retries. It is not signed, so nothing in it counts in a change's favour.
type Header struct {
	Head   string        `json:"head"`
	Run    int64         `json:"run,omitempty"`
	Round  int           `json:"round,omitempty"`
	Status review.Status `json:"status"`
	// Blockers is a digest of those that stand.
	Blockers string `json:"blockers,omitempty"`
	// Failures counts the runs of this head that ended FAILED.
	Failures int `json:"failures,omitempty"`
	// Withheld is set when an acceptance got no successful status.
	Withheld bool `json:"withheld,omitempty"`
	// AutoMerge is set when the run meant to enable auto-merge.
	AutoMerge bool `json:"auto_merge,omitempty"`
}

// Line is the header as a hidden line.
func (s Header) Line() string {
	raw, _ := json.Marshal(s) // plain fields cannot fail
	return headerPrefix + string(raw) + hiddenEnd
}

// A Post is one of our own comments.
type Post struct {
	review.Comment
	Topic  Topic
	Header Header
}

// Posts picks out the comments that we wrote, in their order.
func Posts(comments []review.Comment, self review.User, advisory bool) []Post {
	return posts(comments, advisory, func(u review.User) bool { return u.ID == self.ID })
}

// Newest returns our newest comment on a topic, or nil.
func (s Snapshot) Newest(topic Topic, r Rules) *Post {
	for _, post := range slices.Backward(Posts(s.Comments, s.Self, r.Advisory)) {
		if post.Topic == topic {
			return &post
		}
	}
	return nil
}

// OurReviews yields the reviews that we submitted, oldest first, each with its header.
func (s Snapshot) OurReviews(r Rules) iter.Seq2[review.Review, Header] {
	return func(yield func(review.Review, Header) bool) {
		for _, posted := range s.Reviews {
			ours := Posts([]review.Comment{posted.Comment}, s.Self, r.Advisory)
			if len(ours) > 0 && !yield(posted, ours[0].Header) {
				return
			}
		}
	}
}

// LastWord returns the header of our latest outcome for the current head, in a
// comment or else in a review. It is zero if there is none.
func (s Snapshot) LastWord(r Rules) Header {
	if post := s.Newest(AggregateTopic, r); post != nil && post.Header.Head == s.PullRequest.Head {
		return post.Header
	}
	var last Header
	for _, header := range s.OurReviews(r) {
		last = header
	}
	if last.Head != s.PullRequest.Head {
		return Header{}
	}
	return last
}

func posts(comments []review.Comment, advisory bool, ours func(review.User) bool) []Post {
	var found []Post
	for _, c := range comments {
		first, _, _ := strings.Cut(c.Body, "\n")
		topic, isAdvisory := strings.CutPrefix(hiddenLine(first, markerPrefix), advisoryPrefix)
		if topic == "" || isAdvisory != advisory || !ours(c.Author) {
			continue
		}
		post := Post{Comment: c, Topic: Topic(topic)}
		if json.Unmarshal([]byte(hiddenLine(c.Body, headerPrefix)), &post.Header) != nil {
			post.Header = Header{}
		}
		found = append(found, post)
	}
	return found
}

// hiddenLine returns what follows the prefix in the last hidden line that has it.
func hiddenLine(body, prefix string) string {
	found := ""
	for line := range strings.Lines(body) {
		if rest, ok := strings.CutPrefix(strings.TrimRight(line, "\r\n "), prefix); ok && strings.HasSuffix(rest, hiddenEnd) {
			found = strings.TrimSuffix(rest, hiddenEnd)
		}
	}
	return found
}
