package pipeline

import (
	"cmp"
	"context"
	"fmt"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// Admit finds out what is to be reviewed. With an error, the admission has as much
// as was learned before it.
func Admit(ctx context.Context, env Env) (a handoff.Admission, err error) {
	defer passes.Recover(&err)
	if a, err = env.identify(ctx); err != nil {
		return a, err
	}
	if !a.PullRequest.IntoDefault() && !env.Target.Preview {
		if a.Config, err = env.otherTarget(ctx, a); err != nil {
			return a, err
		}
	}
	state, err := env.Store.Load(ctx)
	if err != nil {
		return a, err
	}
	s := env.thread.snapshot()
	a.Self, a.Vouched = env.thread.Self, env.Target.Preview || s.Vouched()
	opening := publish.Reconcile(env.Opening, env.ending(publish.Started, a, gate.Step{}), env.thread.observed())
	if err := env.thread.apply(ctx, opening.Revoke); err != nil {
		return a, err
	}

	// An override passes a change that cannot be prepared, even under a broken
	// configuration; but not while the configuration, which can forbid it, is unknown.
	var broken error
	if a.Config, broken = env.Code.Open(ctx, a.PullRequest, a.Vouched); broken != nil && !fault.Is(broken, fault.Usage) {
		return a, broken
	}
	if a.PullRequest.IntoDefault() {
		if err := env.targeted(ctx, a); err != nil {
			return a, err
		}
	}
	switch {
	case gate.FindOverride(s, env.rules(a)) != nil:
		return a, nil
	case env.Inputs.Advisory && config.HasLabel(a.PullRequest.Labels, a.Config.SkipLabels...):
		env.Info("a label in skip-labels skips this advisory run")
		a.Skipped = true
		return a, nil
	}
	if err := cmp.Or(broken, env.authorise(s, env.rules(a))); err != nil {
		return a, err
	}
	if a, err = env.prepare(ctx, a); err != nil {
		return a, err
	}
	a.Rebuttals = s.Rebuttals(env.rules(a))
	if link := gate.Link(state, env.situation(a), env.rules(a)); link != nil && link.Round.Hashes != a.Change.Hashes && len(a.Change.Batches) > 0 {
		if a.Push, err = env.Code.Push(ctx, link.Round.Commits, link.Round.Hashes); err != nil {
			env.Info("this round reviews the whole change: " + err.Error())
		}
	}
	a.Work = env.work(ctx, a, state)
	return a, nil
}

// identify reads the pull request, and checks that it may have a verdict.
func (env Env) identify(ctx context.Context) (a handoff.Admission, err error) {
	a.Config = config.DefaultFile()
	if a.PullRequest, err = env.thread.look(ctx); err == nil && !env.Target.Preview {
		err = cmp.Or(gate.Eligible(a.PullRequest, env.thread.head), env.thread.retargeted())
	}
	a.PullRequest.Head, a.Change.Commits.Head = env.thread.head, env.thread.head
	return a, err
}

func (env Env) authorise(s gate.Snapshot, r gate.Rules) error {
	if !env.Target.Privileged {
		return nil
	}
	return gate.Admitted(s, r)
}

// prepare is the one place where a change is made. The code must be open.
func (env Env) prepare(ctx context.Context, a handoff.Admission) (handoff.Admission, error) {
	c, err := env.Code.Compare(ctx, a.PullRequest, env.thread.known)
	if err != nil {
		return a, err
	}
	a.Change, a.Passes, a.Anchors = c.Change, c.Passes, c.Anchors
	env.Info(fmt.Sprintf("%s changed since %s, in %s",
		text.Count(len(a.Change.Files), "file"), review.Short(a.Change.Commits.MergeBase), text.Count(len(a.Change.Batches), "batch")))
	return a, nil
}

// work returns what the gate wants reviewed, or nil. A verdict that stands is not
// handed on, since Settle must find it for itself.
func (env Env) work(ctx context.Context, a handoff.Admission, state history.State) *gate.Work {
	in := env.situation(a)
	in.Traces = env.Code.Trace(ctx, state)
	w := gate.Next(state, in, env.rules(a)).Work
	if w == nil {
		return nil
	}
	if env.thread.otherKey {
		env.Warn("the signature of the last record does not match this run's key, so no approval in it is reused; " +
			"if the api-key changes between runs, set signing-key to a secret that does not")
	}
	if n := len(w.Cached); n > 0 {
		env.Info(fmt.Sprintf("%d of %s are kept from an earlier run", n, text.Count(len(w.Tasks), "unit")))
	}
	return w
}
