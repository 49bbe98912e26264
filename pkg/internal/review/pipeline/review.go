package pipeline

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

var everything = config.Shard{Index: 1, Of: 1}

// Review runs one share of the admitted units, and then has their blockers weighed.
// With an error it still returns the results that it has.
func Review(ctx context.Context, env Env, a handoff.Admission, shard config.Shard) (_ review.Report, err error) {
	defer passes.Recover(&err)
	tasks := env.share(a, shard)
	if len(tasks) == 0 {
		return nil, nil
	}
	return env.Code.Review(ctx, a, tasks, func(ctx context.Context, soFar review.Report) (next *review.Task) {
		if len(soFar) >= len(tasks) {
			next = gate.Weighing(*a.Work, soFar, shard.Index, env.rules(a))
		}
		if env.checkpoints && (len(soFar) < len(tasks) || next != nil) { // Settle follows the last at once
			env.checkpoint(ctx, a, soFar)
		}
		return next
	})
}

// share returns the tasks that a job begins with. That is the weighing, if earlier runs have left nothing else.
func (env Env) share(a handoff.Admission, shard config.Shard) (tasks []review.Task) {
	if a.Work == nil {
		return nil
	}
	for i, task := range a.Work.Missing() {
		if i%shard.Of == shard.Index-1 {
			tasks = append(tasks, task)
		}
	}
	if len(tasks) == 0 {
		if weighing := gate.Weighing(*a.Work, nil, shard.Index, env.rules(a)); weighing != nil {
			return []review.Task{*weighing}
		}
	}
	return tasks
}

// checkpoint shows and saves the results so far. If the run is then killed, a
// rejection among them stands, and a rerun pays only for the rest.
func (env Env) checkpoint(ctx context.Context, a handoff.Admission, soFar review.Report) {
	step := env.progress(a, soFar)
	e := env.ending(publish.Running, a, step)
	e.Pending = true
	env.thread.learn(step.News)
	_ = env.thread.apply(ctx, publish.Reconcile(env.Sinks, e, env.thread.observed()).Tell) // Settle finds a push for itself
	env.save(ctx, step.News)
}

// ended returns the passes in which every unit has a result, or a failure of its own.
func ended(o review.Outcome, a handoff.Admission, results review.Report) []review.PassOutcome {
	missing := a.Work.Missing()
	return slices.DeleteFunc(slices.Clone(o.Passes), func(p review.PassOutcome) bool {
		return slices.ContainsFunc(missing, func(t review.Task) bool { return t.Pass == p.Name && !results.Has(t.Unit) })
	})
}
