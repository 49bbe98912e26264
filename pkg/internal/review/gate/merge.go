package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// MayMerge says why the outcome is not enough to merge or approve on, or is "".
// A model can be talked into approving, so it never is for a stranger's change.
func MayMerge(s Snapshot, c review.Change, o review.Outcome, r Rules) string {
	author := s.PullRequest.Author
	switch {
	case o.Status != review.Accept:
		return "the change was not accepted"
	case o.Basis != review.Reviewed && o.Basis != review.Reused:
		return "the basis is " + string(o.Basis)
	case !s.PullRequest.IntoDefault():
		return "the target is not the default branch"
	case !o.ByModel:
		return "no model reviewed the change"
	case c.Opaque(o.Results) != "":
		return "no reviewer could see what is in " + c.Opaque(o.Results)
	case o.Unasked > 0:
		return "an overlapping run on another head raised " + text.Count(o.Unasked, "blocker") + " too late for this round; the next push takes them up"
	case !s.Writer(author) && (!r.AutoMergeBots || !slices.Contains(r.Bots, author.ID)):
		return "the author has no write access"
	case !s.PullRequest.OwnBranch():
		return "the branch is in a fork that is not the author's"
	}
	return ""
}
