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
	// Alone is set if no other sink posts the verdict. A comment then says what a review
	// cannot: a failure, or a verdict that GitHub refuses.
	Alone bool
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
		return e.dismiss(seen, false, func(old Review) bool { return old.Header.Head != e.head() || !seen.PullRequest.IntoDefault() })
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
	last := seen.newest(review.AggregateTopic)
	switch {
	case !r.Alone:
	case last != nil && last.Header.Head == e.head() && (seen.failedLast() || last.Header.RoundID == e.RoundID):
		comment = e.aggregate(last)
	default: // a review may have folded the last one, where nobody would see an edit
		comment = e.supersede(last)
	}
	if e.Outcome.Status == review.Failed || e.PullRequest.Author.Is(seen.Self) {
		return comment // GitHub takes no review of our own pull request
	}
	says := func(h review.Header) bool {
		sameRound := h.RoundID == e.RoundID || h.RoundID == "" && h.Round == e.Round // format 1 has only the number
		return h.Head == e.head() && sameRound && h.Status == e.Outcome.Status && h.Blockers == digest(e.Outcome.Blockers)
	}
	switch {
	case !r.Alone:
	case seen.failedLast(): // a failure must not outlast its cause
		writes, comment = comment, nil
	case last != nil && says(last.Header) && state != approved:
		return nil // a comment has taken the place of this very review
	case last != nil:
		writes = []Write{{Action: Fold, ID: last.ID, NodeID: last.NodeID}}
	}
	if n := len(seen.Reviews); n > 0 && says(seen.Reviews[n-1].Header) && seen.stands(seen.Reviews[n-1], state) {
		return slices.DeleteFunc(writes, func(w Write) bool { return w.Action == Fold })
	}
	submit := Write{Action: Submit, State: state, Otherwise: comment}
	if state == approved {
		submit.Effect = Grants
	}
	if len(comment) > 0 {
		submit.Then, writes = writes, nil // if the review is refused, that comment may be the one to edit
	}
	submit.Inline, e.Inlined = e.inline(seen)
	submit.Body = e.verdict(e.header())
	return append(writes, submit)
}

// stands reports whether a review with the right verdict is also in the state that is wanted.
// A person's dismissal holds. Our own, after a failed run or a change of target, does not.
func (seen Observed) stands(last Review, state string) bool {
	if last.State == review.Dismissed {
		return !seen.failedLast() && !seen.Retargeted
	}
	return state != approved || last.State == approved
}

func (e Ending) dismiss(seen Observed, vital bool, void func(Review) bool) (writes []Write) {
	for _, old := range seen.Reviews {
		if old.State == approved && void(old) {
			writes = append(writes, Write{Action: Dismiss, Effect: Revokes, Vital: vital, ID: old.ID, Body: "This approval does not hold for " + review.Short(e.head()) + "."})
		}
	}
	return writes
}

// inline opens a thread for each new finding that has none, and stands inside one hunk of
// the head's diff. One comment anywhere else would make GitHub refuse the whole review.
// It also returns the ids of all the findings that then have a thread.
func (e Ending) inline(seen Observed) (comments []Inline, ids []string) {
	o := e.Outcome
	for _, finding := range slices.Concat(o.Blockers, o.Followups) {
		anchored := finding.Commit == e.head() && slices.ContainsFunc(e.Hunks[finding.Path], func(hunk review.Span) bool {
			return hunk.First <= finding.Line && finding.Line <= finding.EndLine && finding.EndLine <= hunk.Last
		})
		switch {
		case slices.ContainsFunc(seen.Discussions, func(d review.Discussion) bool { return finding.Is(d.Finding) }):
		case anchored && o.Origin == nil && finding.Round == e.Round && len(comments) < maxInline:
			fate := review.Postponed
			if review.Index(o.Blockers, finding.ID) >= 0 {
				fate = review.Blocking
			}
			body := e.threadBody(review.FindingTopic(finding.ID), render.InlineFinding(finding, fate == review.Blocking), fate, "")
			comments = append(comments, Inline{finding.Path, review.Span{First: finding.Line, Last: finding.EndLine}, body})
		default:
			continue
		}
		ids = append(ids, finding.ID)
	}
	return comments, ids
}
