package pipeline

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// Described is the end of a run that has a description in place of a verdict.
const Described Undecided = "DESCRIBED"

// Describe posts a description of an open pull request, a draft too, and returns
// the comment's body if it is new. Content that is described costs nothing again.
func (p Pipeline) Describe(ctx context.Context, target Target) (_ Result, body string) {
	r := p.begin(target)
	r.Inputs.Sandbox, r.Inputs.PolicySource = "read-only", "base"
	var writes []publish.Write
	o := r.attempt(ctx, func() (_ review.Outcome, err error) {
		r.undecided = Described
		writes, err = r.describe(ctx)
		return review.Outcome{}, err
	})
	switch f := o.Failure; {
	case f == nil:
	case !r.observed, f.Kind == fault.Cancelled, f.Kind == fault.Superseded, f.Kind == fault.Deferred:
		return r.result(o), ""
	default:
		writes = r.facts(o).NoDescription(r.shown(f))
	}
	r.announced = true
	_ = r.apply(ctx, writes) // a comment warns for itself
	if len(writes) > 0 && o.Failure == nil {
		body = writes[0].Body
	}
	return r.result(o), body
}

func (r *run) describe(ctx context.Context) ([]publish.Write, error) {
	if err := r.prepareAny(ctx); err != nil || r.facts(review.Outcome{}).Described() {
		return nil, err
	}
	i := slices.IndexFunc(r.rules.Passes, func(p review.Pass) bool { return !p.Static() })
	if i < 0 {
		return nil, fault.New("no pass has a model to write a description").Hintf("add one to passes")
	}
	job := passes.Job{
		Prepared: r.prepared, Request: prepare.Request{PullRequest: r.snapshot.PullRequest},
		Root: r.root, Engines: r.engines, Info: r.Info, Warn: r.Warn,
	}
	for batch := range r.change.Batches {
		job.Tasks = append(job.Tasks, review.Task{Unit: review.Unit{Pass: r.rules.Passes[i].Name, Batch: batch + 1}})
	}
	if len(job.Tasks) == 0 {
		return r.facts(review.Outcome{}).Description(nil), nil
	}
	var err error
	if job.Meter, err = r.meter(ctx, job.Tasks); err != nil {
		return nil, err
	}
	parts, err := job.Describe(ctx, r.rules.Passes[i])
	for i := range parts {
		// Escaping would hide a secret from the scrubbing of the whole comment.
		r.scrub.Each(&parts[i].Summary)
		for j := range parts[i].Changes {
			r.scrub.Each(&parts[i].Changes[j])
		}
	}
	return r.facts(review.Outcome{}).Description(parts), err
}

// prepareAny is Observe and Prepare for an open pull request that need not be
// eligible for a verdict.
func (r *run) prepareAny(ctx context.Context) error {
	if err := r.lookUp(ctx); err != nil {
		return err
	}
	pr := r.snapshot.PullRequest
	pr.Draft, pr.Target = false, pr.Repository.DefaultBranch
	if err := gate.Eligible(pr, r.target.Head); err != nil {
		return err
	}
	if err := r.observe(ctx); err != nil {
		return err
	}
	if err := r.openRemote(); err != nil {
		return err
	}
	commits, err := prepare.LocateAny(ctx, r.repo, r.GitHub, r.snapshot.PullRequest, r.target.Head)
	if err != nil {
		return err
	}
	if err := r.loadConfig(ctx, commits.Base); err != nil {
		return err
	}
	return r.compare(ctx, commits)
}

// Decline tells someone who asked for a review why there is none, where no check
// shows it. It returns the comments written.
func (p Pipeline) Decline(ctx context.Context, number int, commentID int64, why *fault.Error) []int64 {
	r := p.begin(Target{Number: number})
	err := r.lookUp(ctx)
	if err == nil {
		err = r.observe(ctx)
	}
	if err == nil {
		err = r.apply(ctx, r.facts(review.Outcome{}).Reply(commentID, "Nothing was run: "+render.Inline(why.Cause)+"."))
	}
	if err != nil {
		r.Warn("could not say why nothing was run: " + explain(err))
	}
	return r.written
}
