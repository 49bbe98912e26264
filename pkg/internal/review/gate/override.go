package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// FindOverride returns the override in force for the current head, or nil. It
// needs no Change, because a change that cannot be prepared can be overridden.
func FindOverride(s Snapshot, r Rules) *review.Override {
	for _, o := range slices.Backward(s.orders(command.Override)) {
		if s.refuse(o, r) == "" && !s.ended(o) {
			return &review.Override{By: o.Author, Reason: o.Text, URL: o.URL}
		}
	}
	return nil
}

// ended reports whether the override was given for another diff than the present one.
func (s Snapshot) ended(o order) bool {
	return !s.TargetChanged.IsZero() && !o.Created.After(s.TargetChanged) || slices.ContainsFunc(s.State.Ended, func(e history.EndedOverride) bool { return e.Head == review.Short(o.SHA) && o.ID <= e.Comment })
}

// EndedOverrides is the news that a push has replaced the heads that some overrides
// name. The pull request must have been read after its comments, or the override of
// a head that was pushed in between would be taken for an old one.
func EndedOverrides(s Snapshot) (news history.State) {
	for _, o := range s.orders(command.Override) {
		replaced := func(h history.Head) bool { return h.SHA != s.PullRequest.Head && o.Names(h.SHA) }
		if o.about == "" && slices.ContainsFunc(s.State.Heads, replaced) {
			news.Ended = append(news.Ended, history.EndedOverride{Head: review.Short(o.SHA), Comment: o.ID})
		}
	}
	return news
}
