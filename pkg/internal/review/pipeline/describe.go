package pipeline

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// Described is the end of a run that has a description in place of a verdict.
const Described Undecided = "DESCRIBED"

// Describe posts a description of an open pull request, a draft too, and returns
// the comment's body if it is new. Content that is described costs nothing again.
func (p Pipeline) Describe(ctx context.Context, target Target) (_ Result, body string) {
	p = p.scrubbing()
	p.Inputs.Sandbox, p.Inputs.PolicySource = "read-only", "base"
	code := p.remoteCode(target)
	code.locate, code.warm = p.locateAny(""), cold
	defer code.Close()
	env := p.resolve(target, p.host(target.Number), code)

	a, writes, err := env.describe(ctx, code)
	if ctx.Err() != nil {
		err = cancelled(ctx)
	}
	switch {
	case err == nil && len(writes) > 0:
		body = writes[0].Body
	case err == nil:
	case !env.thread.loaded, fault.Is(err, fault.Cancelled), fault.Is(err, fault.Superseded), fault.Is(err, fault.Deferred):
		return env.unpublished(Described, a, nil, err), ""
	default:
		writes = publish.NoDescription(env.notice(a), env.thread.observed(), env.shown(fault.From(err)))
	}
	_ = env.thread.apply(ctx, writes) // a comment warns for itself
	result := env.unpublished(Described, a, nil, err)
	result.Published = !env.thread.refused
	return result, body
}

// notice is the ending of a run that gives no verdict, and has one comment to write.
func (env Env) notice(a handoff.Admission) publish.Ending {
	return env.ending(publish.Stopped, a, gate.Step{})
}

func (env Env) describe(ctx context.Context, code *workbench) (a handoff.Admission, _ []publish.Write, err error) {
	defer passes.Recover(&err)
	if a, err = env.identify(ctx); fault.Is(err, fault.Ineligible) {
		pr := env.thread.live
		pr.Draft = false
		err = gate.Eligible(pr, env.thread.head)
	}
	if err == nil {
		_, err = env.Store.Load(ctx)
	}
	if err == nil {
		a.Config, err = code.Open(ctx, a.PullRequest, false)
	}
	if err == nil {
		a, err = env.prepare(ctx, a)
	}
	if err != nil || publish.Described(env.notice(a), env.thread.observed()) {
		return a, nil, err
	}
	parts, err := code.describe(ctx, a)
	for i := range parts {
		// Escaping would hide a secret from the scrubbing of the whole comment.
		env.scrub.Each(&parts[i].Summary)
		for j := range parts[i].Changes {
			env.scrub.Each(&parts[i].Changes[j])
		}
	}
	return a, publish.Description(env.notice(a), env.thread.observed(), parts), err
}

func (b *workbench) describe(ctx context.Context, a handoff.Admission) ([]review.Description, error) {
	i := slices.IndexFunc(a.Passes, func(p review.Pass) bool { return !p.Static() })
	if i < 0 {
		return nil, fault.New("no pass has a model to write a description").Hintf("add one to passes")
	}
	var tasks []review.Task
	for batch := range a.Change.Batches {
		tasks = append(tasks, review.Task{Unit: review.Unit{Pass: a.Passes[i].Name, Batch: batch + 1}})
	}
	if len(tasks) == 0 {
		return nil, nil
	}
	job, err := b.job(ctx, a.PullRequest, tasks)
	if err != nil {
		return nil, err
	}
	return job.Describe(ctx, a.Passes[i])
}

// Decline tells someone who asked for a review why there is none, where no check
// shows it. It returns the comments written.
func (p Pipeline) Decline(ctx context.Context, number int, commentID int64, why *fault.Error) []int64 {
	env := p.onGitHub(Target{Number: number})
	if _, err := env.Store.Load(ctx); err != nil {
		env.Warn("could not say why nothing was run: " + explain(err))
		return nil
	}
	env.reply(ctx, gate.Said{ID: commentID}, "Nothing was run: "+render.Inline(why.Cause)+".")
	return env.thread.written
}
