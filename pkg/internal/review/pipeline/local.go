package pipeline

import (
	"cmp"
	"context"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// Local reviews the work in a local repository, committed or not, against a base.
// An empty base is the repository's default branch.
func (p Pipeline) Local(ctx context.Context, dir, base string) Result {
	r := p.begin(Target{Preview: true})
	return r.conclude(ctx, func() (o review.Outcome, err error) {
		if r.repo, err = git.OpenLocal(dir); err != nil {
			return o, err
		}
		if base == "" {
			if base, err = r.repo.DefaultBase(); err != nil {
				return o, err
			}
		}
		r.snapshot.PullRequest = review.PullRequest{HeadBranch: cmp.Or(r.repo.Branch(), "HEAD"), Target: base}
		commits, err := Ends(r.repo, base, "HEAD")
		if err != nil {
			return o, err
		}
		if err := r.makeRoot(); err != nil {
			return o, err
		}
		r.engines.Warm(ctx, r.rules.Passes)
		if commits.Head, err = r.repo.Worktree(ctx); err != nil {
			return o, err
		}
		// In the middle of a merge, the work has the other side's history too.
		if commits.MergeBase, err = r.repo.MergeBase(commits.Base, commits.Head); err != nil {
			return o, err
		}
		commits.Merge = commits.Head
		if err := r.loadConfig(ctx, commits.Base); err != nil {
			return o, err
		}
		if err := r.compare(ctx, commits); err != nil {
			return o, err
		}
		r.triage()
		results, err := r.review(ctx, r.work.Missing(), nil)
		return gate.Decide(r.work, results, r.rules), err
	})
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
