package governor

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
)

// withdrawn is the result of a job that withdraws.
const withdrawn pipeline.Undecided = "WITHDRAWN"

// A Request is a job, and the surroundings of its run.
type Request struct {
	store.Job
	// Full and Economy are the inputs below the ladder's first rung, and from it.
	Full, Economy      config.Inputs
	GitHub             *github.Client
	ServerURL, TempDir string
	Env                func(string) string
	Info, Warn         func(string)
	// Refusal, if set, is published as the failure, in place of asking a model.
	Refusal error
}

// An Ending is what came of a job.
type Ending struct {
	// Entry is the run's, and zero if the job was deferred without one.
	Entry store.Entry
	// Failure is nil after a verdict or a description. A fault.Deferred means that
	// the job is to wait, and then needs Need tokens.
	Failure *fault.Error
	Need    int64
	// Published is set if GitHub has all that the run had to say.
	Published bool
	// Began is set if a review got past the screening of its pull request, and Ready if
	// that was open and no draft.
	Began, Ready bool
}

// Run takes a job through the pipeline, within the budget. Its error is the store's.
func (g Governor) Run(ctx context.Context, req Request) (Ending, error) {
	// A job that is known to need a model waits without a request to GitHub.
	if most := g.Budget().Ceiling(req.Full.MaxTokens); req.Need > 0 {
		if err := g.foresee(claim{req.Trigger, min(req.Need, most), most}); err != nil {
			return Ending{Failure: fault.From(err), Need: req.Need}, nil
		}
	}
	mode, err := g.firstMode(req.Job)
	if err != nil {
		return Ending{}, err
	}
	end, err := g.attempt(ctx, req, mode)
	if err == nil && end.Failure != nil && errors.Is(end.Failure, errOtherMode) {
		return g.attempt(ctx, req, map[string]string{fullMode: economyMode, economyMode: fullMode}[mode])
	}
	return end, err
}

// firstMode is that of the pull request's last paid run, whatever the rung is now:
// an acceptance is reused only under the settings that gave it.
func (g Governor) firstMode(job store.Job) (string, error) {
	entries, err := g.Store.Entries(store.Filter{Pull: job.Pull})
	if err != nil {
		return "", err
	}
	if i := slices.IndexFunc(entries, func(e store.Entry) bool { return e.Task == job.Task && e.Reserved > 0 }); i >= 0 {
		return entries[i].Mode, nil
	}
	standing, err := g.Standing()
	return standing.mode(), err
}

// An attempt is one run of the pipeline, and its entry.
type attempt struct {
	Governor
	Request
	inputs  config.Inputs
	entry   store.Entry
	held    *reservation
	refused *fault.Error
	// began is set once the screening is passed, and edited lists what a withdrawal wrote.
	began  bool
	edited []int64
}

func (g Governor) attempt(ctx context.Context, req Request, mode string) (end Ending, err error) {
	a := &attempt{Governor: g, Request: req, inputs: req.Full}
	if mode == economyMode {
		a.inputs = req.Economy
	}
	a.entry = store.Entry{Pull: req.Pull, Task: req.Task, Person: req.Person, Mode: mode, Billing: billing(a.inputs), Started: g.Now()}
	a.name(modelPasses(a.inputs))
	if err := g.Store.Begin(&a.entry); err != nil {
		return end, err
	}
	content, cutOff := "", true
	a.entry.Result = store.Interrupted
	defer func() { // after a panic too
		err = errors.Join(g.settle(&a.entry, a.held, cutOff, content), err)
		end.Entry = a.entry
	}()
	result, content := a.perform(ctx)
	a.record(result)
	cutOff = ctx.Err() != nil || failureOf(result.Outcome, fault.Superseded) != nil
	// A write that failed or was cut off may have reached GitHub all the same.
	silent := a.held == nil && (a.refused != nil || failureOf(result.Outcome, fault.Ineligible) != nil)
	a.entry.Traced = ctx.Err() == nil && (result.Published || silent)
	return a.ending(result)
}

// perform is the only place where the daemon makes a pipeline.
func (a *attempt) perform(ctx context.Context) (result pipeline.Result, content string) {
	p := pipeline.Pipeline{
		Inputs: a.inputs, GitHub: a.GitHub, ServerURL: a.ServerURL, Repository: a.Repository,
		TempDir: a.TempDir, Env: a.Env, Info: a.Info, Warn: a.Warn, Permit: a.permit, Adopted: a.adopted,
	}
	target := pipeline.Target{Number: a.Number, Head: a.Head}
	if a.Head != "" {
		p.Inputs.PolicySource = "base" // its author is not among the allowed
	}
	switch a.Task {
	case store.Describe:
		result, content = p.Describe(ctx, target)
	case store.Withdraw:
		result.Undecided, result.Published = withdrawn, true
		if err := a.takeBack(ctx, p); err != nil {
			result = pipeline.Failed(err)
		}
	case store.Review:
		result, content = a.review(ctx, p, target)
	}
	if f := result.Outcome.Failure; f != nil && f.Kind == fault.Ineligible && a.Comment != 0 && result.PullRequest.Open && !a.began {
		result.Written = append(result.Written, p.Decline(ctx, a.Number, a.Comment, f)...)
	}
	return result, scrub.New(a.inputs.Secrets()...).Text(content)
}

func (a *attempt) review(ctx context.Context, p pipeline.Pipeline, target pipeline.Target) (result pipeline.Result, content string) {
	pr, err := a.screen(ctx, p, target)
	if a.began = err == nil; err != nil {
		result = pipeline.Failed(err)
		result.PullRequest, a.entry.Head = pr, pr.Head
		return result, ""
	}
	target.Head, target.Into = pr.Head, pr.Target // what is on record, and nothing else
	if result = p.PullRequest(ctx, target); a.held != nil {
		report, _ := json.MarshalIndent(result.Report(), "", "  ") // plain values
		content = string(report)
	}
	if result.Outcome.Status == review.Accept {
		// Another pull request with this commit may have begun a review meanwhile, but this status is the later.
		if err := a.Store.Reviewing(a.Pull, pr.Head, pr.StoredTarget()); err != nil {
			result.Outcome.Failure, result.Published = fault.From(err), false
		}
	}
	return result, content
}

// adopted has the estimate, the limits and the ledger follow the repository's own inputs.
func (a *attempt) adopted(in config.Reviewing) {
	a.inputs.Reviewing = in
	a.name(modelPasses(a.inputs))
}

func (a *attempt) permit(_ context.Context, change review.Change, tasks []review.Task) (*meter.Meter, error) {
	limits, err := a.inputs.Limits()
	if err := cmp.Or(a.Refusal, err); err != nil {
		return nil, err
	}
	a.entry.Head, a.entry.Estimate = change.Commits.Head, estimate(change, tasks, a.inputs)
	if a.held, err = a.reserve(a.entry, a.Job, limits); err != nil {
		if fault.Is(err, fault.Deferred) {
			a.refused = fault.From(err)
		}
		return nil, err
	}
	return a.held.meter, nil
}

func (a *attempt) record(result pipeline.Result) {
	e, o := &a.entry, result.Outcome
	e.Head, e.Comments, e.Result = cmp.Or(result.Change.Commits.Head, e.Head), slices.Concat(a.edited, result.Written), o.Status.String()
	switch {
	case o.Failure != nil && o.Failure.Kind != "":
		e.Result += " (" + string(o.Failure.Kind) + ")"
	case o.Failure == nil && result.Undecided != "":
		e.Result = string(result.Undecided)
	case o.Basis != "":
		e.Result += " (" + string(o.Basis) + ")"
	}
	var ran []review.Pass
	for _, r := range o.Results {
		ran = append(ran, review.Pass{Engine: r.Engine, Model: r.Model})
	}
	a.name(ran)
}

// name sets the entry's engines and models, as far as the passes tell them.
func (a *attempt) name(passes []review.Pass) {
	var engines, models []string
	for _, pass := range passes {
		engines, models = append(engines, pass.Engine), append(models, pass.Model)
	}
	join := func(names []string) string {
		slices.Sort(names)
		return strings.TrimPrefix(strings.Join(slices.Compact(names), ","), ",")
	}
	a.entry.Engine, a.entry.Model = cmp.Or(join(engines), a.entry.Engine), cmp.Or(join(models), a.entry.Model, "default")
}

// ending turns the limits that a later attempt may not meet into deferrals.
func (a *attempt) ending(result pipeline.Result) (end Ending, err error) {
	end = Ending{Failure: result.Outcome.Failure, Published: result.Published, Need: max(1, a.Need, a.entry.Estimate)}
	end.Began, end.Ready = a.began, result.PullRequest.Open && !result.PullRequest.Draft
	if a.held == nil {
		end.Failure = cmp.Or(a.refused, end.Failure)
		return end, nil
	}
	if limit := failureOf(result.Outcome, fault.Quota); limit != nil {
		until, err := a.trip(limit)
		end.Failure = deferral(until, "the breaker is open: %s", limit.Cause)
		return end, err
	}
	most := a.Budget().Ceiling(a.inputs.MaxTokens)
	if failureOf(result.Outcome, fault.Budget) != nil && a.held.tokens < most && a.held.meter.Total().Tokens() >= a.held.tokens {
		end.Failure, end.Need = deferral(time.Time{}, "the run used all the room that the budget had left"), most
	}
	return end, nil
}

func failureOf(o review.Outcome, kind fault.Kind) *fault.Error {
	failures := []*fault.Error{o.Failure}
	for _, r := range o.Results {
		failures = append(failures, r.Failure)
	}
	for _, f := range failures {
		if f != nil && f.Kind == kind {
			return f
		}
	}
	return nil
}
