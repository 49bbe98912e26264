package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// Targets say which pull requests are reviewed, beside those into the default branch.
type Targets struct {
	// Listed reports whether `branches` names a branch. It is nil without that key.
	Listed func(branch string) bool
	// Stacked takes in a pull request that targets another open one's branch.
	Stacked bool
}

func (t Targets) lists(branch string) bool { return t.Listed != nil && t.Listed(branch) }

// NeedOthers reports whether Targeted has any use for the other open pull requests.
func (t Targets) NeedOthers(pr review.PullRequest) bool {
	return t.Listed != nil || t.Stacked && !pr.IntoDefault()
}

// Targeted says why a pull request cannot get a verdict against its target, or is nil.
// others are the repository's other open pull requests. Nothing overrides it.
func Targeted(pr review.PullRequest, others []review.PullRequest, t Targets) error {
	beneath := func(other review.PullRequest) bool {
		return other.HeadBranch == pr.Target && other.HeadRepositoryID == pr.Repository.ID
	}
	if !pr.IntoDefault() && !t.lists(pr.Target) && (!t.Stacked || !slices.ContainsFunc(others, beneath)) {
		return notReviewed(pr)
	}
	// GitHub ties a check to a commit. A green for the small diff against one target would
	// also show on a pull request that takes the same commit, and far more with it, into another.
	for _, other := range others {
		if other.Head == pr.Head && other.Target != pr.Target && (!pr.IntoDefault() || t.lists(other.Target)) {
			return fault.New("open pull request #%d takes the same commit into %s, and would pass with this one", other.Number, other.Target).Of(fault.SharedHead).
				Hintf("close one of the two, or open it again from a branch of its own with an empty commit on top; then rerun this check")
		}
	}
	return nil
}

func notReviewed(pr review.PullRequest) error {
	main := pr.Repository.DefaultBranch
	f := fault.New("pull request #%d targets %s, not the default branch %s", pr.Number, pr.Target, main).Of(fault.Ineligible)
	if pr.StackBase != "" { // a change of its base would break the stack
		return f.Hintf("to have each layer of a stack reviewed, set `stacked: true` in config.yml on %s", main)
	}
	return f.Hintf("change its base to %s, and the check runs by itself; or allow this target with `branches` or `stacked` in config.yml on %s", main, main)
}

// Retargeted is the failure of a run whose pull request has been given another target.
func Retargeted(target, current string) error {
	return fault.New("the pull request now targets %s, and this run reviewed it against %s", current, target).Of(fault.Ineligible).
		Hintf("the run for the new target decides the check; if none has started, add `edited` to the workflow's types, and rerun this one")
}
