package pipeline

import (
	"cmp"
	"context"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
)

// A WorkKeeper is a Store that also keeps the Git objects of uncommitted work, which
// the repository does not get. A later round needs them, to see what was edited.
type WorkKeeper interface {
	// KeepWork takes a commit's own objects from a directory, and adds the last round's.
	KeepWork(ctx context.Context, objects, commit string)
}

// Local reviews the work in a local repository, committed or not, against a base.
// An empty base is the repository's default branch. Policy is read at policyAt, or else at the base.
func (p Pipeline) Local(ctx context.Context, dir, base, policyAt string) Result {
	p = p.scrubbing()
	clone := &clone{dir: dir, base: base}
	defer clone.close()
	code := &workbench{Pipeline: p, source: source{
		open: clone.handOver, locate: func(ctx context.Context, repo *git.Repo, pr review.PullRequest) (review.Commits, error) {
			return p.locateWork(ctx, repo, pr.Target, cmp.Or(policyAt, pr.Target))
		},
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

func (p Pipeline) locateWork(ctx context.Context, repo *git.Repo, base, policyAt string) (review.Commits, error) {
	commits, err := Ends(repo, base, "HEAD")
	if err == nil {
		commits.Policy, err = repo.Resolve(policyAt)
	}
	if err == nil {
		commits.Head, err = repo.Worktree(ctx)
	}
	if keeper, keeps := p.Store.(WorkKeeper); keeps && err == nil {
		keeper.KeepWork(ctx, repo.ScratchObjects(), commits.Head)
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
