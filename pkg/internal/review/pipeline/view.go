package pipeline

import (
	"cmp"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
)

func (env Env) result(v render.View) Result {
	v.PullRequest.Merged = env.thread.live.Merged
	return Result{View: v, Written: env.thread.written, Unsigned: env.thread.key == nil && env.Inputs.Reuse && !env.Inputs.Advisory}
}

// unpublished is the result of a run that leaves the verdict to another, unless it failed.
func (env Env) unpublished(why Undecided, a handoff.Admission, results review.Report, err error) Result {
	step := gate.Step{Outcome: review.Outcome{Results: results, Failure: fault.From(err)}}
	if a.Work != nil {
		step.Round = a.Work.Round
	}
	result := env.result(env.view(a, step))
	if err == nil {
		result.Undecided = why
	}
	return result
}

func (env Env) view(a handoff.Admission, step gate.Step) render.View {
	return render.View{
		PullRequest: a.PullRequest, Change: a.Change, Round: step.Round.Number, Outcome: env.presentable(step.Outcome),
		Advisory: env.Inputs.Advisory, RunID: env.Run.ID, Elapsed: time.Since(env.began), Hunks: a.Anchors,
		Rebuttals: gate.Heard(step.Round, a.Rebuttals),
	}
}

// presentable scrubs and bounds the failures, which quote other programs.
func (env Env) presentable(o review.Outcome) review.Outcome {
	o.Failure, o.Results, o.Passes = env.shown(o.Failure), slices.Clone(o.Results), slices.Clone(o.Passes)
	for i := range o.Results {
		o.Results[i].Failure = env.shown(o.Results[i].Failure)
	}
	for i := range o.Passes {
		o.Passes[i].Failure = env.shown(o.Passes[i].Failure)
	}
	if o.Override != nil {
		o.Override = &review.Override{By: o.Override.By, URL: o.Override.URL, Reason: env.scrub.Text(o.Override.Reason)}
	}
	return o
}

func (env Env) shown(f *fault.Error) *fault.Error {
	if f == nil {
		return nil
	}
	// The cause and the hint are mostly our own words, which a small bound must not lose.
	ours := func(s string) string {
		return text.Clip(env.scrub.Text(s), max(int(env.Inputs.MaxDiagnosticBytes), 500))
	}
	hint := cmp.Or(f.Advice(env.retry), env.retry)
	return &fault.Error{Kind: f.Kind, Until: f.Until, Cause: ours(f.Cause), Hint: ours(hint), Detail: env.diagnostic(f.Detail)}
}

func (env Env) diagnostic(s string) string {
	return text.Clip(env.scrub.Text(s), int(env.Inputs.MaxDiagnosticBytes))
}

// explain puts an error and its hint on one line.
func explain(err error) string {
	f := fault.From(err)
	if advice := f.Advice("try again"); advice != "" {
		return f.Cause + "; " + advice
	}
	return f.Cause
}
