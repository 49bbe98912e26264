// Package publish says what GitHub must show, as a list of writes. It makes none of
// them itself, so a dry run is a printed plan.
//
// There is one [Sink] for each output: comments, the sticky comment, reviews, their threads,
// the commit status, auto-merge, and the refusal of a head that is not admitted. Each
// compares how the run stands, the [Ending], with what GitHub shows now, and returns
// the difference. No sink knows of another, and none knows of the history: whoever
// carries out the writes adds the record to them.
//
// [Reconcile] asks all the sinks, and puts their writes in the order that is safe.
package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// Phase is how far a run has come.
type Phase int

// The phases. In the zero Phase nothing is written.
const (
	// Stopped is a run that was cancelled, or whose pull request was merged meanwhile.
	Stopped Phase = iota
	Started
	// Running has the results so far, and in its outcome only the passes that have ended.
	Running
	// Ended has a verdict, or a failure that people should read of.
	Ended
	// NotAdmitted is a stranger's head that waits for a writer.
	NotAdmitted
	// Retargeted is a pull request that can have no verdict, and may show an old one.
	Retargeted
	// Overtaken is a run whose head a push has replaced. It may add, and edits nothing.
	Overtaken
	// Deferred is a review that a budget has put off.
	Deferred
)

// Final reports whether the phase has the run's last word on whether the change may merge.
func (p Phase) Final() bool { return p == Ended || p == NotAdmitted || p == Retargeted }

// An Ending is how a run stands.
type Ending struct {
	Phase Phase
	// View has the outcome. Its pull request has the head that the run is for.
	render.View
	RoundID string
	// Appealed is set if an appeal opened the round.
	Appealed bool
	// Open are the blockers that no round has answered for, be they on this content or not.
	Open []review.Finding
	// NoMerge says why the outcome is not enough to merge on, or is "".
	NoMerge string
	// Approvable is set if the repository lets us approve this author's changes.
	Approvable bool
	// Repeat is set when a merge queue only confirms a verdict that was given before.
	Repeat bool
	Scrub  scrub.Scrubber
}

func (e Ending) head() string { return e.PullRequest.Head }

func (e Ending) accepted() bool { return e.Phase == Ended && e.Outcome.Status == review.Accept }

func (e Ending) mayMerge() bool { return e.accepted() && e.NoMerge == "" }

// Observed is what GitHub shows.
type Observed struct {
	PullRequest review.PullRequest
	Self        review.User
	// Posts are our own comments, and Reviews our own reviews, oldest first.
	Posts   []review.Post
	Reviews []Review
	// Discussions are the threads of our findings.
	Discussions []review.Discussion
	// Written lists the comments that this very run has made or edited.
	Written []int64
	// Passed is set if an earlier run gave this head green. Armed is set if any run
	// of ours has meant to enable auto-merge here.
	Passed, Armed bool
	// Retargeted is set if the last run for this head had another target.
	Retargeted bool
	// Declined is set once a person has turned auto-merge off here, and Doubted if
	// GitHub would not say whether one has.
	Declined, Doubted bool
	// SharedWith lists the other open pull requests that have this head.
	SharedWith []int
}

// A Review is one of our own reviews, with GitHub's word for its state.
type Review struct {
	review.Post
	State string
}

// newest returns our newest comment on a topic, or nil.
func (seen Observed) newest(topic review.Topic) *review.Post {
	for _, post := range slices.Backward(seen.Posts) {
		if post.Topic == topic {
			return &post
		}
	}
	return nil
}

// A Sink is one output. It returns the writes that bring that output in line with the ending.
type Sink interface {
	Reconcile(Ending, Observed) []Write
}

// A remarker is a sink that can hold green back from an acceptance, and says why.
type remarker interface {
	remark(Ending, Observed) string
}

// A Plan is some writes, in the order in which they are to be made. Whatever could
// leave the pull request wrongly green is undone first, and whatever lets it merge
// comes last, so a run that dies half-way leaves it red.
type Plan struct {
	Revoke, Tell, Grant []Write
	// Notes are the sinks' remarks, as the comments have them.
	Notes []string
}

// Reconcile returns the plan for all outputs.
func Reconcile(sinks []Sink, e Ending, seen Observed) (p Plan) {
	for _, sink := range sinks {
		if r, ok := sink.(remarker); ok && e.accepted() && r.remark(e, seen) != "" {
			p.Notes = append(p.Notes, r.remark(e, seen))
		}
	}
	e.Notes = slices.Concat(e.Notes, p.Notes)
	lists := [...]*[]Write{Tells: &p.Tell, Revokes: &p.Revoke, Grants: &p.Grant}
	for _, sink := range sinks {
		for _, w := range sink.Reconcile(e, seen) {
			*lists[w.Effect] = append(*lists[w.Effect], w)
		}
	}
	return p
}

// MayShowGreen reports whether an acceptance may have left something on the pull
// request that outlasts its check: a status, an approval or auto-merge.
func MayShowGreen(sinks []Sink, pr review.PullRequest) bool {
	return slices.ContainsFunc(sinks, func(s Sink) bool {
		switch s.(type) {
		case Status, Reviews:
			return true
		case AutoMerge:
			return pr.AutoMergeBy.ID != 0
		}
		return false
	})
}
