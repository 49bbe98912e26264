package pipeline

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
)

// lastWords is how long a cancelled run has to save its results. The runner sends
// its second signal after 7.5 s.
const lastWords = 5 * time.Second

// Settle gives the verdict, and publishes it. err is whatever has stopped the run so
// far. Even then the results are saved: they hold for the content, whatever has
// happened to the run or the pull request.
func Settle(ctx context.Context, env Env, a handoff.Admission, results review.Report, err error) Result {
	if ctx.Err() != nil {
		err = cancelled(ctx)
		var done context.CancelFunc
		ctx, done = context.WithTimeout(context.WithoutCancel(ctx), lastWords)
		defer done()
	}
	if a.Skipped && err == nil {
		return env.unpublished(Skipped, a, nil, nil)
	}
	var step gate.Step
	if a.Work != nil {
		step = env.progress(a, results)
	}
	phase := env.phase(a, err)
	if phase == publish.Ended || phase == publish.NotAdmitted || phase == publish.Retargeted {
		var doubt error
		step, doubt = env.confirm(ctx, a, step, err == nil)
		phase, err = env.revise(phase, err, doubt)
	}
	if err != nil {
		step.Outcome = step.Outcome.Void(err)
	}
	e, err := env.announce(ctx, phase, a, step)
	if err != nil && step.Outcome.Status != review.Failed {
		phase, err = env.revise(phase, nil, err)
		step.Outcome = step.Outcome.Void(err)
		e, _ = env.announce(ctx, phase, a, step) // the run is red whether or not this is said
	}
	result := env.result(e.View)
	result.Published = (phase == publish.Ended || phase == publish.NotAdmitted) && len(env.Sinks) > 0 && !env.thread.refused
	return result
}

func cancelled(ctx context.Context) error {
	return fault.New("the run was cancelled: %w", context.Cause(ctx)).Of(fault.Cancelled).Retryable()
}

// progress is what the results so far amount to, and what the history learns from them.
func (env Env) progress(a handoff.Admission, results review.Report) gate.Step {
	in, rules, known := env.situation(a), env.rules(a), env.thread.known
	o := gate.Decide(*a.Work, results, rules)
	news := gate.Remember(in, *a.Work, o)
	if !news.Entries[0].Empty() {
		news = news.Join(known.Noting(in.Head(known, rules)))
	}
	o.Passes = ended(o, a, results)
	return gate.Step{Outcome: o, Round: a.Work.Round, News: news}
}

// phase tells how a run ends that was stopped by err, if by anything.
func (env Env) phase(a handoff.Admission, err error) publish.Phase {
	pr := a.PullRequest
	switch {
	case err == nil:
		return publish.Ended
	case pr.Number == 0, fault.Is(err, fault.Cancelled):
		return publish.Stopped
	case fault.Is(err, fault.Superseded):
		return publish.Overtaken
	case fault.Is(err, fault.Deferred):
		return publish.Deferred
	case fault.Is(err, fault.NotAdmitted):
		return publish.NotAdmitted
	case !fault.Is(err, fault.Ineligible):
		return publish.Ended
	case pr.Open && !pr.IntoDefault() && publish.MayShowGreen(env.Sinks, pr):
		// The job's check turns red by itself. A status, an approval and auto-merge would stay.
		return publish.Retargeted
	}
	return publish.Stopped
}

// revise takes in a doubt that a later look at GitHub has raised.
func (env Env) revise(phase publish.Phase, err, doubt error) (publish.Phase, error) {
	switch {
	case doubt == nil:
		return phase, err
	case fault.Is(doubt, fault.Superseded):
		return publish.Overtaken, doubt
	case !env.thread.loaded, !env.thread.live.Merged.IsZero(), fault.Is(doubt, fault.Cancelled):
		return publish.Stopped, cmp.Or(err, doubt)
	case err == nil && fault.Is(doubt, fault.NotAdmitted):
		return publish.NotAdmitted, doubt
	}
	return phase, cmp.Or(err, doubt)
}

// confirm reads the history and the pull request again, since another run may have
// ended during this one. If this run is sound, the gate then has the last word.
func (env Env) confirm(ctx context.Context, a handoff.Admission, step gate.Step, sound bool) (gate.Step, error) {
	state, err := env.Store.Load(ctx)
	if err == nil && !env.Target.Preview {
		err = env.thread.recheck(ctx)
	}
	if err != nil {
		return step, err
	}
	s, rules := env.thread.snapshot(), env.rules(a)
	step.News = step.News.Join(gate.EndedOverrides(s))
	if !sound {
		return step, nil
	}
	if err := env.targeted(ctx, a); err != nil {
		return step, err
	}
	in := env.situation(a)
	if in.Override = gate.FindOverride(s, rules); in.Override == nil {
		if err := env.authorise(s, rules); err != nil {
			return step, err
		}
	}
	next := gate.Next(state.Join(step.News), in, rules)
	switch {
	case next.Work == nil:
		next.News = next.News.Join(step.News)
		return next, nil
	case a.Work == nil:
		return step, fault.New("the pull request's history has changed since this head was admitted").Retryable()
	}
	return step, nil // a unit has no verdict, and the outcome says which
}

// announce brings GitHub in line with the step, and saves the history. Its error is
// one that must fail the run.
func (env Env) announce(ctx context.Context, phase publish.Phase, a handoff.Admission, step gate.Step) (publish.Ending, error) {
	t := env.thread
	t.learn(step.News)
	e := env.ending(phase, a, step)
	seen, err := env.observe(ctx, e)
	if err != nil {
		return e, err
	}
	plan := publish.Reconcile(env.Sinks, e, seen)
	e.Notes = plan.Notes
	err = t.apply(ctx, plan.Revoke)
	if err == nil || step.Outcome.Status == review.Failed {
		t.learn(env.tallied(env.noteHead(e, a, seen), e))
		err = cmp.Or(err, t.apply(ctx, plan.Tell))
	}
	if step.Outcome.Status == review.Accept { // an edit reads the pull request once more
		err = cmp.Or(err, t.retargeted())
	}
	env.save(ctx, step.News)
	for _, w := range plan.Grant {
		if err != nil {
			break
		}
		if refusal := t.write(ctx, w); fatal(w, refusal) {
			err = refusal
		} else if refusal != nil && w.Action == publish.EnableAutoMerge {
			env.autoMergeRefused(ctx, e, refusal)
		}
	}
	return e, err
}

// observe adds to what GitHub shows the facts that only an acceptance needs.
func (env Env) observe(ctx context.Context, e publish.Ending) (seen publish.Observed, err error) {
	t := env.thread
	if seen = t.observed(); e.Outcome.Status != review.Accept {
		return seen, nil
	}
	if slices.Contains(env.Sinks, publish.Sink(publish.Status{})) {
		others, err := t.host.Others(ctx) // GitHub's lookup by commit can miss those from forks
		if err != nil {
			return seen, err
		}
		for _, other := range others {
			if other.Head == t.head {
				seen.SharedWith = append(seen.SharedWith, other.Number)
			}
		}
	}
	if env.mergesOn(e) {
		declined, err := t.host.Declined(ctx, t.live)
		if seen.Declined, seen.Doubted = declined, err != nil; err != nil {
			env.Warn("auto-merge was not enabled: " + explain(err))
			env.autoMergeRefused(ctx, e, err)
		}
	}
	return seen, nil
}

func (env Env) mergesOn(e publish.Ending) bool {
	return e.NoMerge == "" && slices.Contains(env.Sinks, publish.Sink(publish.AutoMerge{Enable: true}))
}

func (env Env) autoMergeRefused(ctx context.Context, e publish.Ending, err error) {
	failure := env.shown(fault.From(err))
	failure.Cause = env.diagnostic(failure.Cause)
	_ = env.thread.apply(ctx, publish.AutoMergeRefused(e, env.thread.observed(), failure)) // a comment warns for itself
}

// noteHead is the news of how the head's check now stands. A merge queue's run is not
// that check, and tells only of a verdict of its own.
func (env Env) noteHead(e publish.Ending, a handoff.Admission, seen publish.Observed) history.State {
	known, status := env.thread.known, e.Outcome.Status
	h := env.situation(a).Head(known, env.rules(a))
	switch queued := env.Target.queued != nil; {
	case !e.Phase.Final(), queued && (e.Repeat || status == review.Failed):
		return history.State{}
	case h.Version > 0 && env.thread.retargeted() != nil: // that is for the new target's run to say
		return history.State{}
	case queued:
		h.Status = status
	default:
		h = h.Into(a.PullRequest)
		h.Status, h.Passed = status, status == review.Accept && len(seen.SharedWith) == 0
		h.AutoMerge = h.AutoMerge || env.mergesOn(e) && !seen.Declined
		if status == review.Failed && e.Phase == publish.Ended {
			h.Failures++
		}
	}
	return known.Noting(h)
}

// tallied adds the run's tally to the news. A tally is worth no write of its own, so a
// run that has nothing else to record gets none.
func (env Env) tallied(news history.State, e publish.Ending) history.State {
	if len(news.Heads) > 0 || env.thread.loaded && !env.thread.stored.Covers(env.thread.known) {
		t := history.Tally{Entry: env.entry, PullRequest: e.PullRequest.Number, At: time.Now().Unix(), Head: review.Short(e.PullRequest.Head), Round: e.Round}
		news.Runs = []history.Tally{t.Counting(e.Outcome)}
	}
	return news
}

// save warns if the history cannot be stored. The verdict holds all the same.
func (env Env) save(ctx context.Context, news history.State) {
	if err := env.Store.Save(ctx, news); err != nil {
		env.Warn("could not save the review's record, so a later run will not know of this one: " + explain(err))
	}
}

// ending puts together what the sinks need to know.
func (env Env) ending(phase publish.Phase, a handoff.Admission, step gate.Step) publish.Ending {
	s, rules := env.thread.snapshot(), env.rules(a)
	e := publish.Ending{
		Phase: phase, View: env.view(a, step), RoundID: step.Round.ID, Scrub: env.scrub,
		Appealed: len(step.Round.Appeals) > 0, Open: history.Blockers(s.State.Open()),
		NoMerge:    gate.MayMerge(s, a.Change, step.Outcome, rules),
		Approvable: a.Config.Merge == config.ByAgent && s.Writer(a.PullRequest.Author),
		Repeat:     env.Target.queued != nil && a.Work == nil && step.Outcome.Status != review.Failed,
	}
	if env.thread.loaded {
		e.MayOverride = rules.Override != review.RoleNone && !step.Outcome.Ended(fault.Ineligible) && !step.Outcome.Ended(fault.SharedHead)
		e.MayRebut = gate.MayRebut(s.State, step.Round.ContentKey, rules)
	}
	return e
}
