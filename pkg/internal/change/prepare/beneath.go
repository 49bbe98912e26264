package prepare

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// Beneath returns the commit that a change begins after. That is nearly always its merge base.
//
// But once the layer beneath it in a stack is squashed into the target, the merge base falls
// back, and the diff has both layers. An earlier round then knows where this layer began. We
// take that commit only if what follows it touches the very files that the merge would, and each
// either as the merge would, or as the whole diff does. So it does not matter who wrote the
// round's record, and any doubt leaves the merge base.
func Beneath(ctx context.Context, repo *git.Repo, c review.Commits, s history.State) string {
	var earlier []string
	for _, e := range slices.Backward(s.Open()) {
		if base := e.Round.Commits.MergeBase; base != "" && base != c.MergeBase && !slices.Contains(earlier, base) {
			earlier = append(earlier, base)
		}
	}
	if len(earlier) == 0 || c.Merge == c.Head {
		return c.MergeBase
	}
	merge, err := repo.Commit(c.Merge)
	if err != nil || merge.Parents[0] == c.MergeBase {
		return c.MergeBase
	}
	landing, err := repo.Changes(ctx, merge.Parents[0], c.Merge)
	if err != nil || len(landing) == 0 {
		return c.MergeBase
	}
	whole, err := repo.Changes(ctx, c.MergeBase, c.Head)
	if err != nil || slices.Equal(whole, landing) {
		return c.MergeBase
	}
	inWhole := map[git.Change]bool{}
	for _, change := range whole {
		inWhole[change] = true
	}
	// The target may since have edited a file of this layer. checkMerge sees to that, as for any pull request.
	lands := func(change, landed git.Change) bool {
		return change == landed || change.Path() == landed.Path() && inWhole[change]
	}
	for _, base := range earlier[:min(len(earlier), 3)] {
		if changes, err := repo.Changes(ctx, base, c.Head); err == nil && slices.EqualFunc(changes, landing, lands) {
			return base
		}
	}
	return c.MergeBase
}
