package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// maxInline is how many findings a review puts on their lines.
const maxInline = 10

// The states of a review.
const (
	approved         = "APPROVED"
	changesRequested = "CHANGES_REQUESTED"
	commented        = "COMMENTED"

	// withdrawApproval marks the dismissal of an approval.
	withdrawApproval = "approval"
)

// reviewable reports whether there is a verdict that GitHub would take as our review.
func (f Facts) reviewable() bool {
	return f.View.Outcome.Status != review.Failed && f.Snapshot.PullRequest.Author.ID != f.Snapshot.Self.ID
}

// FailedBefore reports whether our last word in the conversation is a failure.
func (f Facts) FailedBefore() bool {
	last := f.newest(gate.AggregateTopic)
	return last != nil && last.Header.Status == review.Failed
}

func (f Facts) reviewState() string {
	switch {
	case f.Rules.Advisory:
	case f.View.Outcome.Status == review.Reject:
		return changesRequested
	case f.Approve && f.mayMerge() && f.Snapshot.Writer(f.Snapshot.PullRequest.Author):
		return approved
	}
	return commented
}

// review submits the verdict, once for a head and round, and takes back what our
// earlier reviews say against it. hasComment is set if a comment has it too.
func (f Facts) review(hasComment bool) []Write {
	if !f.Publishing.Review {
		return nil
	}
	status, state := f.View.Outcome.Status, f.reviewState()
	// Without its approval, a pull request could not join the queue again after a failure there.
	writes := f.withdrawApprovals(func(gate.Header) bool { return state != approved && (!f.Rules.Queue || status != review.Failed) })
	blockers := f.blockers()
	says := func(s gate.Header) bool {
		return s.Head == f.head() && s.Round == f.View.Round && s.Status == status && s.Blockers == blockers
	}
	// A comment may have taken the place of a review that GitHub refused.
	fallback := f.newest(gate.AggregateTopic)
	submitted := false
	for posted, header := range f.Snapshot.OurReviews(f.Rules) {
		submitted = says(header) && (posted.State != review.Dismissed || !f.FailedBefore()) // a failed run takes our approval back
		if posted.State == changesRequested && status == review.Accept {
			writes = append(writes, Write{Action: Dismiss, ID: posted.ID, Body: "Accepted at " + review.Short(f.head()) + "."})
		}
	}
	if submitted || !f.reviewable() || !hasComment && state != approved && fallback != nil && says(fallback.Header) {
		return writes
	}
	view := f.View
	submit := Write{Action: Submit, State: state}
	submit.Inline, view.Inlined = f.inline()
	submit.Body = f.body(gate.AggregateTopic, status, nil, func(room int) string { return render.Aggregate(view, room) })
	if !hasComment {
		submit.Fallback = f.aggregateComment()
		writes = append(writes, f.folds()...)
	}
	return append(writes, submit)
}

func (f Facts) withdrawApprovals(void func(gate.Header) bool) (writes []Write) {
	for posted, header := range f.Snapshot.OurReviews(f.Rules) {
		if posted.State == approved && void(header) {
			writes = append(writes, Write{Action: Dismiss, ID: posted.ID, State: withdrawApproval, Body: "This approval does not hold for " + review.Short(f.head()) + "."})
		}
	}
	return writes
}

// inline picks the new findings that stand inside one hunk of the head's diff.
// One comment anywhere else would make GitHub refuse the whole review.
func (f Facts) inline() (comments []Inline, ids []string) {
	o := f.View.Outcome
	for i, finding := range slices.Concat(o.Blockers, o.Followups) {
		anchored := finding.Commit == f.head() && slices.ContainsFunc(f.Anchors[finding.Path], func(hunk review.Span) bool {
			return hunk.First <= finding.Line && finding.Line <= finding.EndLine && finding.EndLine <= hunk.Last
		})
		if anchored && o.Origin == nil && finding.Round == f.View.Round && len(comments) < maxInline {
			body := f.Scrub.Text(render.InlineFinding(finding, i < len(o.Blockers)))
			comments = append(comments, Inline{finding.Path, review.Span{First: finding.Line, Last: finding.EndLine}, body})
			ids = append(ids, finding.ID)
		}
	}
	return comments, ids
}
