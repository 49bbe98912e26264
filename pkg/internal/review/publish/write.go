package publish

import (
	"fmt"

	"github.com/org/review/pkg/internal/review"
)

// Action is a kind of write.
type Action string

// The actions.
const (
	Create           Action = "create comment"
	Edit             Action = "edit comment"
	Fold             Action = "fold comment"
	SetStatus        Action = "set status"
	Submit           Action = "submit review"
	Dismiss          Action = "dismiss review"
	EnableAutoMerge  Action = "enable auto-merge"
	DisableAutoMerge Action = "disable auto-merge"
	React            Action = "react to comment"
	ReactInThread    Action = "react to reply"
	Answer           Action = "reply in thread"
	Resolve          Action = "resolve thread"
	Unresolve        Action = "unresolve thread"
	Rerun            Action = "rerun run"
)

// Effect is what a write does to a pull request's way to being merged.
type Effect int

// The effects.
const (
	Tells Effect = iota
	Revokes
	Grants
)

// A Write is one change to make on GitHub.
type Write struct {
	Action Action
	Effect Effect
	// Vital is set if the run must fail when the write does. A lost comment loses
	// words; a vital write would leave something green, or a command unanswered.
	Vital bool
	// ID and NodeID name the comment, review, thread or run that is acted on. A thread's ID is its first comment's.
	ID     int64
	NodeID string
	// Attempt is the run's latest, which tells a rerun that took effect from none.
	Attempt int
	// Topic is a comment's. Body is its text or a review's, or a status's description.
	Topic review.Topic
	Body  string
	// State is a status's or a review's, in GitHub's word.
	State string
	URL   string
	// Inline are a review's comments on lines.
	Inline []Inline
	// Then are made if this write is, and Otherwise if GitHub refuses it.
	Then, Otherwise []Write
}

// An Inline is a review comment on lines of the head.
type Inline struct {
	Path string
	review.Span
	Body string
}

func (w Write) String() string {
	s := string(w.Action)
	if w.ID != 0 {
		s += fmt.Sprintf(" %d", w.ID)
	}
	if w.State != "" {
		s += " (" + w.State + ")"
	}
	return s
}

// put makes a comment say that: the old one if there is one, and else a new one.
func put(old *review.Post, topic review.Topic, body string) []Write {
	switch {
	case old == nil:
		return []Write{{Action: Create, Topic: topic, Body: body}}
	case old.Shown() == body:
		return nil
	}
	return []Write{{Action: Edit, ID: old.ID, Topic: topic, Body: body}}
}
