package prepare

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

const (
	// mergeWait is how long GitHub gets to bring the merge commit up to date. In a busy
	// repository that can take over two minutes.
	mergeWait = 3 * time.Minute
	// longestPause is short, so that the last look comes near the end of that time.
	longestPause = 15 * time.Second
)

var errLagging = errors.New("the merge commit is out of date")

// BranchRef is a branch's full name.
func BranchRef(branch string) string { return "refs/heads/" + branch }

// PullRef is the full name of a pull request's "head" or "merge" ref.
func PullRef(number int, which string) string { return fmt.Sprintf("refs/pull/%d/%s", number, which) }

// Locate fetches and verifies the commits of an eligible pull request. Even with
// an error it returns the policy's, if it got that far.
func Locate(ctx context.Context, repo *git.Repo, gh *github.Client, pr review.PullRequest) (review.Commits, error) {
	return locateWithin(ctx, repo, gh, pr, mergeWait)
}

func locateWithin(ctx context.Context, repo *git.Repo, gh *github.Client, pr review.PullRequest, wait time.Duration) (review.Commits, error) {
	var commits review.Commits
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = longestPause
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		if commits, err = locate(ctx, repo, gh, pr); !errors.Is(err, errLagging) {
			return struct{}{}, backoff.Permanent(err)
		}
		// Asking for the pull request is also what makes GitHub compute the merge.
		live, err := gh.PullRequest(ctx, pr.Number)
		if err == nil {
			pr.Conflicts, err = live.Conflicts, gate.Eligible(live, pr.Head)
		}
		return struct{}{}, cmp.Or(backoff.Permanent(err), errLagging)
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(wait))
	if errors.Is(err, errLagging) {
		err = fault.New("GitHub has not made the merge commit of %s into %s", review.Short(pr.Head), pr.Target).
			Hintf("if it is still not made, push an empty commit").Retryable()
	}
	return commits, err
}

func locate(ctx context.Context, repo *git.Repo, gh *github.Client, pr review.PullRequest) (review.Commits, error) {
	c := review.Commits{Head: pr.Head}
	policy, target, mergeRef := BranchRef(pr.Repository.DefaultBranch), BranchRef(pr.Target), PullRef(pr.Number, "merge")
	refs, err := repo.Refs(ctx, policy, target, mergeRef)
	if err != nil {
		return c, err
	}
	c.Policy, c.Base, c.Merge = refs[policy], refs[target], refs[mergeRef]
	for _, branch := range []string{pr.Repository.DefaultBranch, pr.Target} {
		if refs[BranchRef(branch)] == "" {
			return c, fault.New("the server has no branch %s", branch).Retryable()
		}
	}
	if c.MergeBase, err = mergeBase(ctx, gh, c.Base, pr); err != nil {
		return c, err
	}
	if pr.Conflicts {
		return c, fault.New("pull request #%d has conflicts with %s", pr.Number, pr.Target).Hintf("resolve them and push")
	}
	if c.Merge == "" {
		return c, errLagging
	}
	if err := repo.Fetch(ctx, c.Policy, c.Base, c.MergeBase, c.Head, c.Merge); err != nil {
		return c, err
	}
	merge, err := repo.Commit(c.Merge)
	if err != nil {
		return c, err
	}
	if !IsMergeOf(merge, c.Head) {
		return c, errLagging
	}
	if on, err := OnBranch(ctx, gh, merge.Parents[0], c.Base); !on {
		if err != nil {
			return c, err
		}
		return c, mergedElsewhere(ctx, gh, merge.Parents[0], c, pr)
	}
	return c, nil
}

// mergedElsewhere is the error for a merge commit whose parent is not on the target,
// as after a change of target. GitHub makes a new one if that moved the merge base.
// Otherwise it takes a push or twelve hours, so there is no use in waiting or in a retry.
func mergedElsewhere(ctx context.Context, gh *github.Client, parent string, c review.Commits, pr review.PullRequest) error {
	earlier, err := gh.MergeBase(ctx, parent, c.Head)
	switch {
	case err != nil && !errors.Is(err, github.ErrNoCommonAncestor):
		return err
	case earlier != c.MergeBase:
		return errLagging
	}
	return fault.New("GitHub's merge commit of %s is still that for an earlier target, not for %s", review.Short(c.Head), pr.Target).
		Hintf("push an empty commit, which has GitHub make a new one")
}

func mergeBase(ctx context.Context, gh *github.Client, base string, pr review.PullRequest) (string, error) {
	id, err := gh.MergeBase(ctx, base, pr.Head)
	if errors.Is(err, github.ErrNoCommonAncestor) {
		err = fault.New("pull request #%d has no common ancestor with %s", pr.Number, pr.Target).Hintf("rebase it on %s and push", pr.Target)
	}
	return id, err
}

// IsMergeOf reports whether a commit merges that head into something.
func IsMergeOf(merge git.Commit, head string) bool {
	return len(merge.Parents) == 2 && merge.Parents[1] == head
}

// OnBranch reports whether a commit is in the history of a branch's tip.
func OnBranch(ctx context.Context, gh *github.Client, commit, tip string) (bool, error) {
	if commit == tip {
		return true, nil
	}
	common, err := gh.MergeBase(ctx, tip, commit)
	if errors.Is(err, github.ErrNoCommonAncestor) {
		return false, nil
	}
	return err == nil && common == commit, err
}

// LocateAny fetches one head of a pull request in any state, for a review that
// gates nothing. Such a one may have no merge commit, so the passes read the head.
func LocateAny(ctx context.Context, repo *git.Repo, gh *github.Client, pr review.PullRequest) (review.Commits, error) {
	policy, target := BranchRef(pr.Repository.DefaultBranch), BranchRef(pr.Target)
	refs, err := repo.Refs(ctx, policy, target)
	if err != nil {
		return review.Commits{}, err
	}
	c := review.Commits{Policy: refs[policy], Base: refs[policy], Head: pr.Head, Merge: pr.Head}
	// Once it is merged, the target's tip may hold all of it. GitHub's base can be
	// older than the commit that it branched from, and so is the last resort.
	best := refs[target]
	if !pr.Open {
		if best, err = beforeMerge(ctx, repo, pr); err != nil {
			return c, err
		}
	}
	for _, against := range []string{best, pr.Base} {
		if against == "" {
			continue
		}
		if c.MergeBase, err = mergeBase(ctx, gh, against, pr); err != nil {
			return c, err
		}
		if c.MergeBase != pr.Head || pr.Open {
			return c, repo.Fetch(ctx, c.Base, c.MergeBase, c.Head)
		}
	}
	// The diff would be empty, and pass as nothing to review.
	return c, fault.New("%s held all of pull request #%d before it was closed, so what it changed is unknown", pr.Target, pr.Number).
		Hintf("check out its head, and run `review local --base` with the commit that it started from")
}

// beforeMerge returns the first parent of the commit that merged a pull request. That
// has all that the target had and none of its own commits, whether it was merged,
// squashed or rebased. After a fast-forward there is no such commit.
func beforeMerge(ctx context.Context, repo *git.Repo, pr review.PullRequest) (string, error) {
	if pr.MergedAs == "" || pr.MergedAs == pr.Head {
		return "", nil
	}
	if err := repo.Fetch(ctx, pr.MergedAs); err != nil {
		return "", err
	}
	merged, err := repo.Commit(pr.MergedAs)
	if err != nil || len(merged.Parents) == 0 {
		return "", err
	}
	return merged.Parents[0], nil
}
