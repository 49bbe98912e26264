package pipeline

import (
	"context"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
)

// otherTarget asks config.yml whether a target other than the default branch is reviewed.
// Most are not, so that comes before the pull request's own commits are fetched.
func (env Env) otherTarget(ctx context.Context, a handoff.Admission) (_ config.File, err error) {
	if a.Config, err = env.Code.Peek(ctx, a.PullRequest); fault.Is(err, fault.Usage) {
		err = fault.From(err).Of(fault.Ineligible)
	} else if err == nil {
		err = env.targeted(ctx, a)
	}
	return a.Config, err
}

// targeted says why the pull request can have no verdict against its target now, or is nil.
func (env Env) targeted(ctx context.Context, a handoff.Admission) error {
	if env.Target.Preview {
		return nil
	}
	targets := env.rules(a).Targets
	if err := env.thread.readOthers(ctx, targets); err != nil {
		return err
	}
	err := gate.Targeted(a.PullRequest, env.thread.others, targets)
	if env.Target.queued != nil && fault.Is(err, fault.SharedHead) {
		return nil // the queue's check is on a commit of the queue's own
	}
	return err
}

func (b *workbench) Peek(ctx context.Context, pr review.PullRequest) (config.File, error) {
	tip := &workbench{Pipeline: b.Pipeline, source: b.source, number: b.number}
	tip.locate, tip.warm, tip.Adopted, tip.Warn = locateTip, cold, nil, func(string) {} // Open gives the same warnings
	defer tip.Close()
	return tip.Open(ctx, pr, true)
}

// locateTip finds only the default branch's tip, which has the configuration.
func locateTip(ctx context.Context, repo *git.Repo, pr review.PullRequest) (review.Commits, error) {
	branch := prepare.BranchRef(pr.Repository.DefaultBranch)
	refs, err := repo.Refs(ctx, branch)
	return review.Commits{Policy: refs[branch]}, err
}
