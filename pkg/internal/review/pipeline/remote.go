package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

const (
	// The head is looked at after firstLook, and then ever more rarely, up to lastLook.
	firstLook, lastLook = 2 * time.Second, 20 * time.Second
	maxIssues           = 10
)

func cold(bool) bool { return false }

// remoteCode is the code of a pull request on GitHub, in a bare repository.
func (p Pipeline) remoteCode(target Target) *workbench {
	s := source{
		open: func(dir string) (*git.Repo, error) {
			return git.Open(git.Remote{
				URL: p.ServerURL + "/" + p.Repository + ".git", Token: string(p.Inputs.GitHubToken),
				Dir: dir, MaxBytes: int64(p.Inputs.MaxGitBytes), Checkout: p.Checkout,
			})
		},
		locate: func(ctx context.Context, repo *git.Repo, pr review.PullRequest) (review.Commits, error) {
			if target.MergeCheckout {
				if err := checkCheckout(p.Checkout, pr.Head); err != nil {
					return review.Commits{}, err
				}
			}
			return prepare.Locate(ctx, repo, p.GitHub, pr)
		},
		trusted: func(review.PullRequest) bool { return !target.Privileged },
		warm:    func(vouched bool) bool { return vouched || !target.Privileged },
		watched: true,
	}
	switch {
	case target.Preview:
		s.locate, s.watched = p.locateAny(target.PolicyAt), false
	case target.queued != nil:
		// A fork's pull request had a pull_request_target run, whose verdict is to be reused.
		s.trusted = func(pr review.PullRequest) bool { return pr.HeadRepositoryID == pr.Repository.ID }
		s.landing = target.queued
	}
	if target.queued != nil || p.Store != nil || p.Inputs.Stage == config.StageAdmit { // these seldom ask a model, or never
		s.warm = cold
	}
	return &workbench{Pipeline: p, source: s, number: target.Number}
}

// locateAny finds the commits of a pull request in any state, for a review that gates nothing.
func (p Pipeline) locateAny(policyAt string) func(context.Context, *git.Repo, review.PullRequest) (review.Commits, error) {
	return func(ctx context.Context, repo *git.Repo, pr review.PullRequest) (review.Commits, error) {
		commits, err := prepare.LocateAny(ctx, repo, p.GitHub, pr)
		commits.Policy = cmp.Or(policyAt, commits.Policy)
		return commits, err
	}
}

// checkCheckout catches a workflow that believes it has another commit reviewed.
func checkCheckout(dir, head string) error {
	if dir == "" {
		return nil
	}
	commit, err := git.CheckoutHead(dir)
	if err == nil && (commit.ID == "" || prepare.IsMergeOf(commit, head)) {
		return nil
	}
	err = cmp.Or(err, fmt.Errorf("it is at %s", review.Short(commit.ID)))
	return fault.New("the checkout is not a merge of head %s: %w", review.Short(head), err).Of(fault.Ineligible).
		Hintf("remove the checkout step, which the review does not need, or remove its `ref`")
}

// watch ends the context when a push replaces the head. It asks Git, which costs
// none of the token's API requests, and the API only to confirm.
func (b *workbench) watch(ctx context.Context, head string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		ref := prepare.PullRef(b.number, "head")
		for pause := firstLook; wait.For(ctx, pause) == nil; pause = min(2*pause, lastLook) {
			if refs, err := b.repo.Refs(ctx, ref); err != nil || refs[ref] == head {
				continue // the check after the passes does not depend on this one
			}
			if live, err := b.GitHub.PullRequest(ctx, b.number); err == nil && live.Head != head {
				cancel(gate.Superseded(head, live.Head))
			}
		}
	})
	return ctx, func() { cancel(nil); watching.Wait() }
}

// closedIssues reads the issues of this repository that the pull request closes.
// They only add context, so it is a warning if they cannot be read.
func (b *workbench) closedIssues(ctx context.Context, pr review.PullRequest) (issues []prepare.Issue) {
	if !strings.Contains(pr.Body, "#") && !strings.Contains(pr.Body, "/issues/") {
		return nil // it names no issue, which saves the request
	}
	closed, err := b.GitHub.ClosingIssues(ctx, pr)
	if err != nil {
		b.Warn("the passes are not given the issues that this pull request closes: " + explain(err))
	}
	if len(closed) > maxIssues {
		b.Warn(fmt.Sprintf("the passes are given only the first %d of the %d issues that this pull request closes", maxIssues, len(closed)))
	}
	for _, issue := range closed[:min(len(closed), maxIssues)] {
		issues = append(issues, prepare.Issue(issue))
	}
	return issues
}
