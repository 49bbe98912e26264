package backtest

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/cli/backtest/defects"
	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
)

// A Sample is the pull requests of a backtest. It is never empty.
type Sample struct {
	// Pulls have the head that is to be reviewed, which need not be their last.
	Pulls []review.PullRequest
	// latest is set if nothing was merged after these that is not among them.
	latest bool
	// Selection, if not nil, says which are regressions and which are quiet.
	Selection *regressions.Selection
}

// Choose returns the pull requests with these numbers, or with none the last ones
// that were merged. Where known defects name a commit, that is the head.
func Choose(ctx context.Context, gh *github.Client, numbers []int, last int, known defects.Known) (s Sample, err error) {
	if s.latest = len(numbers) == 0; s.latest {
		if s.Pulls, err = gh.Merged(ctx, last); err != nil {
			return s, err
		}
	}
	for _, number := range slices.Backward(slices.Compact(slices.Sorted(slices.Values(numbers)))) {
		pull, err := gh.PullRequest(ctx, number)
		if err != nil {
			return s, err
		}
		s.Pulls = append(s.Pulls, pull)
	}
	if len(s.Pulls) == 0 {
		return s, fault.Usagef("the repository has no merged pull request").Hintf("name another with --repo, or open ones with --pr")
	}
	for i, pull := range s.Pulls {
		s.Pulls[i].Head = cmp.Or(known[pull.Number].Commit, pull.Head)
	}
	return s, nil
}

// ChooseRegressions returns up to count regressions, each followed by a quiet change.
func ChooseRegressions(ctx context.Context, gh *github.Client, count int, info func(string)) (s Sample, err error) {
	if s.Selection, err = regressions.Find(ctx, gh, count, info); err != nil {
		return s, err
	}
	for _, choice := range s.Selection.Choices {
		pull, err := gh.PullRequest(ctx, choice.Number)
		if err != nil {
			return s, err
		}
		s.Pulls = append(s.Pulls, pull)
	}
	return s, nil
}
