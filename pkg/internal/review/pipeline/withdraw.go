package pipeline

import (
	"context"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
)

// Screen reads a pull request, and says why a review of it would not begin. It writes
// nothing. That is for a caller which, unlike a workflow, has no check that must answer.
func (p Pipeline) Screen(ctx context.Context, target Target) (review.PullRequest, error) {
	env := p.onGitHub(target)
	defer env.Code.Close()
	a, err := env.identify(ctx)
	if err == nil && !a.PullRequest.IntoDefault() {
		_, err = env.otherTarget(ctx, a)
	}
	return env.thread.live, err
}

// Withdraw takes back the status, approval and auto-merge that a pull request may have
// from a review against another target. It reads no code, and returns the comments edited.
func (p Pipeline) Withdraw(ctx context.Context, pr review.PullRequest, why error) ([]int64, error) {
	env := p.onGitHub(Target{Number: pr.Number, Head: pr.Head})
	state, err := env.Store.Load(ctx)
	if err != nil {
		return nil, err
	}
	a := handoff.Admission{PullRequest: pr, Config: config.DefaultFile()}
	a.Change.Commits.Head = pr.Head
	step := gate.Step{Outcome: review.Fail(why)}
	if state.Head(pr.Number, pr.Head).Holds(pr) { // there is no record to correct, so no comment is made to hold one
		return nil, env.thread.apply(ctx, publish.Reconcile(env.Sinks, env.ending(publish.Retargeted, a, step), env.thread.observed()).Revoke)
	}
	_, err = env.announce(ctx, publish.Retargeted, a, step)
	return env.thread.written, err
}
