package pipeline

import (
	"cmp"
	"context"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
)

// Local reviews the work in a local repository, committed or not, against a base.
// An empty base is the repository's default branch.
func (p Pipeline) Local(ctx context.Context, dir, base string) Result {
	p = p.scrubbing()
	clone := &clone{dir: dir, base: base}
	defer clone.close()
	code := &workbench{Pipeline: p, source: source{
		open: clone.handOver, locate: locateWork,
		trusted: func(review.PullRequest) bool { return true }, warm: func(bool) bool { return true },
	}}
	return whole(ctx, p.resolve(Target{Preview: true}, clone, code))
}

// A clone is the Host of work that has no pull request yet. A preview asks it for nothing else.
type clone struct {
	Host
	dir, base string
	repo      *git.Repo
}

func (c *clone) PullRequest(context.Context) (_ review.PullRequest, err error) {
	if c.repo, err = git.OpenLocal(c.dir); err != nil {
		return review.PullRequest{}, err
	}
	if c.base == "" {
		c.base, err = c.repo.DefaultBase()
	}
	return review.PullRequest{HeadBranch: cmp.Or(c.repo.Branch(), "HEAD"), Target: c.base}, err
}

// handOver gives the repository to the code, which closes it.
func (c *clone) handOver(string) (repo *git.Repo, err error) {
	if repo, c.repo = c.repo, nil; repo == nil {
		return git.OpenLocal(c.dir)
	}
	return repo, nil
}

func (c *clone) close() {
	if c.repo != nil {
		_ = c.repo.Close() // it was only read
	}
}

func locateWork(ctx context.Context, repo *git.Repo, pr review.PullRequest) (review.Commits, error) {
	commits, err := Ends(repo, pr.Target, "HEAD")
	if err == nil {
		commits.Head, err = repo.Worktree(ctx)
	}
	if err == nil {
		// In the middle of a merge, the work has the other side's history too.
		commits.MergeBase, err = repo.MergeBase(commits.Base, commits.Head)
	}
	if err != nil {
		return review.Commits{}, err
	}
	commits.Merge = commits.Head
	return commits, nil
}

// Ends resolves two revisions of a local repository, and their merge base.
func Ends(repo *git.Repo, base, head string) (c review.Commits, err error) {
	if c.Base, err = repo.Resolve(base); err != nil {
		return c, err
	}
	if c.Head, err = repo.Resolve(head); err != nil {
		return c, err
	}
	c.MergeBase, err = repo.MergeBase(c.Base, c.Head)
	return c, err
}
