// Package publish decides what to write to GitHub, as data. It writes nothing
// itself, so a dry run is a printed plan.
package publish

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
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
	Rerun            Action = "rerun run"
)

// StatusContext names our commit status.
const StatusContext = "codex-review/verdict"

// A Write is one change to make on GitHub.
type Write struct {
	Action Action
	// ID and NodeID name the comment, review or run that is acted on.
	ID     int64
	NodeID string
	// Attempt is the run's latest, which tells a rerun that took effect from none.
	Attempt int
	// Body is a comment's or review's text, or a status's description.
	Body string
	// State is a status's or a review's, in GitHub's word.
	State string
	URL   string
	// Inline are a review's comments on lines.
	Inline []Inline
	// Fallback takes the place of a review that GitHub refuses.
	Fallback []Write
}

// An Inline is a review comment on lines of the head.
type Inline struct {
	Path string
	review.Span
	Body string
}

// Greens reports whether the write can let the pull request merge, and so needs
// one more look at the live head and target.
func (w Write) Greens() bool {
	return w.Action == EnableAutoMerge || w.State == success || w.State == approved
}

// Vital reports whether the run must fail if the write does. A lost comment
// loses words; these would leave something green that should not be, or a command
// unanswered.
func (w Write) Vital() bool {
	return w.Action == SetStatus || w.Action == Rerun || w.Action == DisableAutoMerge || w.Action == Dismiss && w.State == withdrawApproval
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

// Facts are what a plan is made from.
type Facts struct {
	Snapshot   gate.Snapshot
	Rules      gate.Rules
	Publishing config.Publishing
	View       render.View
	// Record is nil when the outcome belongs to no round.
	Record *gate.Record
	Scrub  scrub.Scrubber
	// Written lists the comments that this run has made or edited.
	Written []int64

	// AutoMerge is the input. Declined is set once a person has turned it off here.
	AutoMerge, Declined bool
	// Approve is set under `merge: agent`.
	Approve bool
	// SharedWith lists the other open pull requests that have this head.
	SharedWith []int
	// Anchors are the lines of the diff, by path.
	Anchors map[string][]review.Span
}

// Start returns what is written before a review begins.
func (f Facts) Start() []Write {
	var writes []Write
	if f.Snapshot.LastWord(f.Rules).Head == "" {
		writes = f.disableAutoMerge()
	}
	approvals := f.withdrawApprovals(func(s gate.Header) bool { return s.Head != f.head() })
	for i := range approvals {
		approvals[i].State = "" // not vital yet: this head may be approved too
	}
	return slices.Concat(writes, approvals, f.status(pending, "The review is running"))
}

// PassEnded returns what is written when one pass has covered all its batches.
func (f Facts) PassEnded(pass review.PassOutcome) []Write {
	switch {
	case f.Publishing.Comments:
		return f.passComment(pass)
	case f.Publishing.Sticky && f.View.Pending:
		return f.aggregateComment() // so that a rejection counts from now
	}
	return nil
}

// End returns what is written for the outcome. Whatever could leave the pull
// request wrongly green is undone first, and whatever lets it merge comes last.
func (f Facts) End() []Write {
	o := f.View.Outcome
	var writes []Write
	if o.Ended(fault.Superseded) {
		return nil
	}
	if !f.mayMerge() {
		writes = f.disableAutoMerge()
	}
	if o.Ended(fault.NotAdmitted) {
		writes = append(writes, f.notice(gate.StatusTopic, render.Refusal(f.head(), o.Failure))...)
		return append(writes, f.FinalStatus()...)
	}
	writes = append(writes, f.admitted()...)
	for _, pass := range o.Passes {
		// Split jobs post these only now; and a round can converge after a pass rejected.
		if post := f.passPost(pass.Name); f.Publishing.Comments && !f.current(post, pass.Status) {
			writes = append(writes, f.passComment(pass)...)
		}
	}
	hasComment := f.Publishing.Comments || f.Publishing.Sticky
	// Beside reviews, a comment holds only a failure, which must not outlast its cause.
	hasComment = hasComment || f.Publishing.Review && (!f.reviewable() || f.FailedBefore())
	if hasComment {
		writes = append(writes, f.aggregateComment()...)
		writes = append(writes, f.folds()...)
	}
	writes = append(writes, f.review(hasComment)...)
	writes = append(writes, f.FinalStatus()...)
	if f.enablesAutoMerge() && f.Snapshot.PullRequest.AutoMergeBy == (review.User{}) {
		writes = append(writes, Write{Action: EnableAutoMerge})
	}
	return writes
}

// Revoke returns what undoes an acceptance, for a pull request that can have none.
func (f Facts) Revoke() []Write {
	return slices.Concat(f.disableAutoMerge(), f.review(false), f.FinalStatus())
}

// Rejections returns a new comment for each pass whose rejection is not on record.
// It edits none, since the next head's run may have written them by now.
func (f Facts) Rejections() (writes []Write) {
	o, to := f.View.Outcome, f.Publishing
	if !to.Comments && !to.Sticky && !to.Review || to.Sticky && o.Status == review.Failed && len(f.Written) > 0 {
		return nil // no records are kept, or the sticky comment had every pass that ended
	}
	for _, pass := range o.Passes {
		said := func(p gate.Post) bool {
			return p.Topic == gate.PassTopic(pass.Name) && p.Header.Head == f.head() && p.Header.Round == f.View.Round && p.Header.Status == pass.Status
		}
		if len(pass.Blockers) > 0 && !slices.ContainsFunc(f.posts(), said) {
			writes = append(writes, Write{Action: Create, Body: f.passBody(pass, nil)})
		}
	}
	return writes
}

func (f Facts) head() string { return f.Snapshot.PullRequest.Head }
