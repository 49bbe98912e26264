package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// maxInline is how many findings a review puts on their lines.
const maxInline = 10

// The states of a review.
const (
	approved         = "APPROVED"
	changesRequested = "CHANGES_REQUESTED"
	commented        = "COMMENTED"
)

// Reviews submits the verdict as a review, once for a head and round, and takes back
// what our earlier reviews say against it.
type Reviews struct {
	// Instead says what a review cannot: a failure, or a verdict that GitHub refuses.
	// It is nil if another sink posts every verdict as a comment anyway.
	Instead Sink
	// Powerless reviews neither approve nor request changes.
	Powerless bool
	// KeepApproval leaves our approval through a failure. Without it, a pull request
	// that a failure has thrown out of the merge queue could not join it again.
	KeepApproval bool
}

// Reconcile implements Sink.
func (r Reviews) Reconcile(e Ending, seen Observed) []Write {
	if e.Phase == Started {
		// This head may be approved in its turn, so a refusal is no failure yet.
		return e.dismiss(seen, false, func(old Review) bool { return old.Header.Head != e.head() })
	}
	if !e.Phase.Final() || e.repeats(seen) {
		return nil
	}
	status, state := e.Outcome.Status, r.state(e)
	writes := e.dismiss(seen, true, func(Review) bool { return state != approved && (!r.KeepApproval || status != review.Failed) })
	if e.Phase != Ended {
		return writes
	}
	for _, old := range seen.Reviews {
		if old.State == changesRequested && status == review.Accept {
			writes = append(writes, Write{Action: Dismiss, Effect: Grants, ID: old.ID, Body: "Accepted at " + review.Short(e.head()) + "."})
		}
	}
	return append(writes, r.say(e, seen, state)...)
}

func (r Reviews) state(e Ending) string {
	switch {
	case r.Powerless:
	case e.Outcome.Status == review.Reject:
		return changesRequested
	case e.Approvable && e.mayMerge():
		return approved
	}
	return commented
}

// say puts the verdict in a review, or in a comment where a review will not do.
func (r Reviews) say(e Ending, seen Observed, state string) (writes []Write) {
	var comment []Write
	if r.Instead != nil {
		comment = r.Instead.Reconcile(e, seen)
	}
	if e.Outcome.Status == review.Failed || e.PullRequest.Author.Is(seen.Self) {
		return comment // GitHub takes no review of our own pull request
	}
	says := func(h review.Header) bool {
		return h.Head == e.head() && h.RoundID == e.RoundID && h.Status == e.Outcome.Status && h.Blockers == digest(e.Outcome.Blockers)
	}
	last := seen.newest(review.AggregateTopic)
	switch {
	case r.Instead == nil:
	case seen.failedLast(): // a failure must not outlast its cause
		writes, comment = comment, nil
	case last != nil && says(last.Header) && state != approved:
		return nil // a comment has taken the place of this very review
	case last != nil:
		writes = []Write{{Action: Fold, ID: last.ID, NodeID: last.NodeID}}
	}
	// A person's dismissal holds. Our own, after a failed run, does not.
	if n := len(seen.Reviews); n > 0 && says(seen.Reviews[n-1].Header) && (seen.Reviews[n-1].State != review.Dismissed || !seen.failedLast()) {
		return slices.DeleteFunc(writes, func(w Write) bool { return w.Action == Fold })
	}
	submit := Write{Action: Submit, State: state, Otherwise: comment}
	if state == approved {
		submit.Effect = Grants
	}
	if len(comment) > 0 {
		submit.Then, writes = writes, nil // if the review is refused, that comment may be the one to edit
	}
	submit.Inline, e.Inlined = e.inline()
	submit.Body = e.aggregateBody()
	return append(writes, submit)
}

func (e Ending) dismiss(seen Observed, vital bool, void func(Review) bool) (writes []Write) {
	for _, old := range seen.Reviews {
		if old.State == approved && void(old) {
			writes = append(writes, Write{Action: Dismiss, Effect: Revokes, Vital: vital, ID: old.ID, Body: "This approval does not hold for " + review.Short(e.head()) + "."})
		}
	}
	return writes
}

// inline picks the new findings that stand inside one hunk of the head's diff.
// One comment anywhere else would make GitHub refuse the whole review.
func (e Ending) inline() (comments []Inline, ids []string) {
	o := e.Outcome
	for i, finding := range slices.Concat(o.Blockers, o.Followups) {
		anchored := finding.Commit == e.head() && slices.ContainsFunc(e.Hunks[finding.Path], func(hunk review.Span) bool {
			return hunk.First <= finding.Line && finding.Line <= finding.EndLine && finding.EndLine <= hunk.Last
		})
		if anchored && o.Origin == nil && finding.Round == e.Round && len(comments) < maxInline {
			body := e.Scrub.Text(render.InlineFinding(finding, i < len(o.Blockers)))
			comments = append(comments, Inline{finding.Path, review.Span{First: finding.Line, Last: finding.EndLine}, body})
			ids = append(ids, finding.ID)
		}
	}
	return comments, ids
}
