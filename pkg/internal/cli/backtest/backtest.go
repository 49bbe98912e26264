// Package backtest tells what the gate would have done to past pull requests. It
// writes nothing to GitHub, and has no stage of its own: each review is a preview
// by package pipeline.
//
// [Backtest.Survey] prepares every review and asks no model, which gives the
// [Estimate]. [Backtest.Run] reviews what is missing, within the [Budget], and
// returns the [Report].
//
// Each unit goes into the [Journal] as it ends, under a key made of the change,
// the policy and the reviewers. Resuming is therefore no special case: the same
// backtest finds its units there, and a changed one finds none.
//
// Package defects reads known defects, which score.go holds the findings against.
// Package regressions finds past regressions and quiet changes, which levels.go counts
// for each strictness. Package show writes a report for people.
package backtest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest/defects"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
)

const (
	surveyors = 4
	// patience is how many reviews may fail before a configuration's first verdict.
	patience = 3
	// again is the remedy for a backtest that stopped.
	again = "run the same command again; what is finished is kept"
)

var errSurveyed = errors.New("only the size was asked for")

// A Backtest is some pull requests under one configuration or two.
type Backtest struct {
	// Pipeline has the repository, and takes the progress. Its reviewing inputs are
	// replaced by each configuration's.
	Pipeline       pipeline.Pipeline
	Configurations []Configuration
	Sample         Sample
	Journal        *Journal
	Budget         Budget
	// Known, if not nil, is what the findings are scored against. A finding may be
	// Tolerance lines away from its defect.
	Known     defects.Known
	Tolerance int
	// Repeat is how many times each review is made, to see how often its verdict flips.
	Repeat int
	// Ended hears of each review that Run finishes.
	Ended func(string)

	// trials are in the order of the pull requests, so that two configurations have
	// come equally far when a backtest stops. The repeats come after all first reviews.
	trials []*trial
	// policyAt keeps a push to the default branch from changing the policy half-way.
	policyAt string
}

// A trial is one pull request under one configuration.
type trial struct {
	pull          review.PullRequest
	configuration *Configuration
	// repeat is 0 for the first review.
	repeat int
	change review.Change
	// key is where its units are in the journal, once the change is known.
	key     string
	missing []review.Task
	// outcome is nil until it has been reviewed.
	outcome *review.Outcome
}

// Survey finds the size of every review, and completes those that the journal holds.
func (b *Backtest) Survey(ctx context.Context) (Estimate, error) {
	for i := range b.Configurations {
		b.Configurations[i].Inputs.PricesKept = b.Budget.USD > 0
	}
	for repeat := range max(b.Repeat, 1) {
		for _, pull := range b.Sample.Pulls {
			for i := range b.Configurations {
				b.trials = append(b.trials, &trial{pull: pull, configuration: &b.Configurations[i], repeat: repeat})
			}
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(surveyors)
	for _, t := range b.trials {
		if b.policyAt != "" && t.configuration.adopted {
			group.Go(func() error { return b.survey(ctx, t) })
			continue
		}
		if err := b.survey(ctx, t); err != nil {
			return Estimate{}, err
		}
		if b.policyAt == "" { // once it is set, other surveys may be reading it
			b.policyAt = t.change.Commits.Policy
		}
	}
	if err := group.Wait(); err != nil {
		return Estimate{}, err
	}
	for _, c := range b.Configurations {
		if err := b.Budget.check(c); err != nil {
			return Estimate{}, err
		}
	}
	return b.estimate(), nil
}

func (b *Backtest) survey(ctx context.Context, t *trial) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	b.Pipeline.Info("measuring " + b.name(t))
	p := b.pipeline(t)
	p.Info = func(string) {}
	p.Permit = func(_ context.Context, _ review.Change, tasks []review.Task) (*meter.Meter, error) {
		t.missing = tasks
		return nil, errSurveyed
	}
	var adopted config.Reviewing
	p.Adopted = func(in config.Reviewing) { adopted = in }
	result := p.PullRequest(ctx, b.target(t))
	if c := t.configuration; !c.adopted && result.Change.Hashes.Policy != "" { // until then, its trials go one by one
		adopted.OutputDir, adopted.SharedAt = c.Inputs.OutputDir, result.Change.Shared
		c.Inputs, c.adopted = adopted, true
	}
	o := result.Outcome
	t.change, t.key = result.Change, b.shelf(t).key(result.Change.Hashes)
	if endsAll(o.Failure) {
		return fmt.Errorf("%s: %w", b.name(t), o.Failure)
	}
	if t.missing == nil {
		t.outcome = &o
		if o.Failure != nil {
			// The estimate would otherwise pass it off as costing nothing.
			b.Pipeline.Warn(b.name(t) + " cannot be reviewed, and is left out of the estimate: " + o.Failure.Cause)
		}
	}
	return nil
}

// endsAll tells a failure that the next pull request would meet too.
func endsAll(f *fault.Error) bool {
	return f != nil && slices.Contains([]fault.Kind{fault.Usage, fault.Quota, fault.RateLimit, fault.Cancelled}, f.Kind)
}

func (b *Backtest) name(t *trial) string {
	name := fmt.Sprintf("#%d", t.pull.Number)
	if len(b.Configurations) > 1 {
		name += " with " + t.configuration.Name
	}
	if t.repeat > 0 {
		name += fmt.Sprintf(" (review %d)", t.repeat+1)
	}
	return name
}

func (b *Backtest) target(t *trial) pipeline.Target {
	target := pipeline.Target{Number: t.pull.Number, Head: t.pull.Head, Preview: true, PolicyAt: b.policyAt}
	if b.Sample.Selection != nil {
		// Every blocker is then weighed, and its grades tell what each strictness would do.
		target.Strictness = review.Normal
	}
	return target
}

func (b *Backtest) pipeline(t *trial) pipeline.Pipeline {
	p := b.Pipeline
	p.Inputs.Reviewing = t.configuration.inputsFor(t.pull.Number, t.repeat)
	p.Warn = func(message string) { b.Pipeline.Warn(b.name(t) + ": " + message) }
	p.Store = b.shelf(t)
	return p
}

func (b *Backtest) shelf(t *trial) *shelf {
	id := review.Hash(b.Pipeline.ServerURL, strconv.FormatInt(t.pull.Repository.ID, 10), strconv.Itoa(t.pull.Number), t.pull.Head, t.configuration.fingerprint())
	if t.repeat > 0 { // a repeat must not find the first review's answers
		id = review.Hash(id, strconv.Itoa(t.repeat))
	}
	return &shelf{journal: b.Journal, trial: id, saved: map[review.Unit]bool{}}
}

// Run reviews what the survey left. A backtest that stops early says why in its report.
func (b *Backtest) Run(ctx context.Context) Report {
	b.Pipeline.Info("looking for reverts")
	reverts, doubt := findReverts(ctx, b.Pipeline.GitHub, b.Sample)
	return b.report(reverts, doubt, fault.From(b.reviewAll(ctx)))
}

func (b *Backtest) reviewAll(ctx context.Context) error {
	left := slices.DeleteFunc(slices.Clone(b.trials), func(t *trial) bool { return t.outcome != nil })
	failures := map[*Configuration]int{}
	for i, t := range left {
		label := fmt.Sprintf("[%d/%d] %s", len(b.trials)-len(left)+i+1, len(b.trials), b.name(t))
		if err := b.review(ctx, t, label); err != nil {
			return err
		}
		b.Ended(label + " " + render.Headline(*t.outcome))
		if t.outcome.Failure == nil || b.works(t.configuration) {
			continue
		}
		if failures[t.configuration]++; failures[t.configuration] == patience {
			return fmt.Errorf("%s failed before any had a verdict: %w", text.Count(patience, "review"), t.outcome.Failure)
		}
	}
	return nil
}

func (b *Backtest) works(c *Configuration) bool {
	return slices.ContainsFunc(b.trials, func(t *trial) bool {
		return t.configuration == c && t.outcome != nil && t.outcome.Basis == review.Reviewed
	})
}

// review gives a trial its outcome, or says why the backtest cannot go on.
func (b *Backtest) review(ctx context.Context, t *trial, label string) error {
	before := b.spent()
	if err := b.Budget.admit(before); err != nil {
		return err
	}
	var stopped atomic.Pointer[fault.Error]
	stop := func(err error) error {
		stopped.CompareAndSwap(nil, fault.From(err))
		return err
	}
	p := b.pipeline(t)
	p.Info = func(message string) { b.Pipeline.Info(label + ": " + message) }
	p.Permit = func(context.Context, review.Change, []review.Task) (*meter.Meter, error) {
		limits := b.Budget.limits(t.configuration.Inputs)
		limits.Gate = func(total review.Usage) error {
			if err := stopped.Load(); err != nil {
				return err
			}
			return stop(b.Budget.admit(before.Plus(total)))
		}
		return meter.New(limits), nil
	}
	store := b.shelf(t)
	store.failed, p.Store = stop, store
	o := p.PullRequest(ctx, b.target(t)).Outcome
	switch err := stopped.Load(); {
	case ctx.Err() != nil:
		return fault.New("the backtest was interrupted").Of(fault.Cancelled).Hintf(again)
	case endsAll(o.Failure):
		return fmt.Errorf("%s: %w", b.name(t), o.Failure)
	case err != nil:
		return err
	}
	t.outcome = &o
	return nil
}

// spent is all that this backtest has cost, earlier runs and failed units included.
func (b *Backtest) spent() review.Usage {
	var total review.Usage
	counted := map[string]bool{} // two configurations may not differ for a pull request
	for _, t := range b.trials {
		if !counted[t.key] {
			usage, _ := b.Journal.spent(t.key)
			total, counted[t.key] = total.Plus(usage), true
		}
	}
	return total
}
