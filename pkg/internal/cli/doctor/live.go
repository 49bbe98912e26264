package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
	"github.com/org/review/pkg/internal/reviewer"
)

// live tries each engine and model of the passes, once.
func (d Doctor) live(ctx context.Context, ready []review.Pass) {
	if len(ready) == 0 {
		d.Report(skipped("access", errors.New("there is no engine to ask")))
	}
	var tried []review.Pass
	for _, pass := range ready {
		if pass = (review.Pass{Engine: pass.Engine, Model: d.Inputs.ModelOf(pass)}); !slices.Contains(tried, pass) {
			tried = append(tried, pass)
			limits, _ := d.Inputs.Limits()
			trial{d, pass, meter.New(limits)}.run(ctx)
		}
	}
}

// A trial is one model's review of the faulty change, and then of the sound one.
type trial struct {
	Doctor
	reviewer review.Pass
	account  *meter.Meter
}

func (t trial) name() string { return strings.TrimSpace(t.reviewer.Engine + " " + t.reviewer.Model) }

func (t trial) run(ctx context.Context) {
	t.Log(t.name() + " reviews two small changes")
	faulty, sound := t.review(ctx, "faulty", faultyChange), review.Outcome{}
	failure := faulty.Failure
	if failure == nil {
		sound = t.review(ctx, "sound", soundChange)
		failure = sound.Failure
	}
	if t.reportSteps(failure) {
		t.Report(t.verdicts(faulty.Status, sound))
		t.Report(t.usage())
		t.Report(t.cache())
	}
	t.Report(t.cost())
}

// review is `review local` with the two built-in passes and no policy, so that only the model is on trial.
func (t trial) review(ctx context.Context, name, content string) review.Outcome {
	root, err := workspace.Create(t.tempDir(), workspace.Options{Owner: "review doctor"})
	if err != nil {
		return review.Fail(err)
	}
	defer root.Remove() //nolint:errcheck // `review gc` takes what is left
	if err := writeSample(root.Path("sample"), content); err != nil {
		return review.Fail(err)
	}
	in := t.Inputs
	in.Passes = config.List(fmt.Sprintf("standard=%s:%s,adversarial=%[1]s:%[2]s", t.reviewer.Engine, t.reviewer.Model))
	// One pass after the other, so that the second can find the first in the cache.
	in.ParallelPasses = false
	in.Model, in.Fallback, in.Extends = "", "", ""
	in.PolicyDir, in.PolicySource = config.DefaultPolicyDir, "base"
	if in.OutputDir != "" {
		in.OutputDir = filepath.Join(in.OutputDir, url.PathEscape(t.reviewer.Engine+"-"+t.reviewer.Model), name)
	}
	return pipeline.Pipeline{
		Inputs: config.Inputs{Reviewing: in}, TempDir: t.tempDir(), Env: t.Env, Info: t.Log, Warn: t.Log,
		Permit: func(context.Context, review.Change, []review.Task) (*meter.Meter, error) { return t.account, nil },
	}.Local(ctx, root.Path("sample"), "main", "").Outcome
}

// reportSteps reports what a review needs, up to the step that failed, and whether none did.
func (t trial) reportSteps(failure *fault.Error) (passed bool) {
	fails := func(step, hint string) bool {
		t.Report(Check{Name: step, Failure: fault.New("%s: %s", t.name(), failure.Cause).Hintf("%s", hint).Quoting(failure.Detail)})
		return false
	}
	// An outcome keeps only the words of a failure.
	is := func(cause error) bool { return failure != nil && strings.Contains(failure.Cause, cause.Error()) }
	badAnswer, readNothing := is(reviewer.ErrNoVerdict), is(reviewer.ErrNoProof)
	if failure != nil && !badAnswer && !readNothing {
		return fails("access", failure.Advice("run the command again"))
	}
	t.Report(result("access", nil, "%s answers", t.name()))
	if badAnswer {
		return fails("schema", "choose a model, and a server, that can be held to a JSON schema")
	}
	t.Report(result("schema", nil, "its answers are valid verdicts"))
	switch facts, _ := engines.Lookup(t.reviewer.Engine); {
	case readNothing:
		return fails("tools", "choose a model that can call tools, or the engine openai or anthropic, which needs none")
	case facts.ReadsFiles:
		t.Report(result("tools", nil, "it read a file with the engine's tools"))
	default:
		t.Report(skipped("tools", fmt.Errorf("engine %s has none", t.reviewer.Engine)))
	}
	return true
}

func (t trial) verdicts(faulty review.Status, sound review.Outcome) Check {
	const hint = "choose a stronger model, or raise effort; --output-dir keeps its answers"
	var err error
	switch {
	case faulty != review.Reject:
		err = fault.New("%s approved a change with a plain defect: %s", t.name(), plantedDefect).Hintf(hint)
	case sound.Status != review.Accept:
		var titles []string
		for _, blocker := range sound.Blockers {
			titles = append(titles, blocker.Title)
		}
		err = fault.New("%s rejected the change without the defect too", t.name()).Hintf(hint).Quoting(strings.Join(titles, "\n"))
	}
	return result("verdict", err, "it rejected %s, and accepted the same change without that", plantedDefect)
}

func (t trial) usage() Check {
	if !t.account.Measured() {
		return Check{Name: "usage", Warning: true, Found: "the provider did not count every call's tokens, so budgets and costs rest on an estimate"}
	}
	total := t.account.Total()
	return result("usage", nil, "the provider counted %s tokens in and %s out", humanize.Comma(total.Input), humanize.Comma(total.Output))
}

func (t trial) cache() Check {
	total := t.account.Total()
	if total.Cached == 0 {
		return Check{Name: "cache", Warning: true, Found: "no token came from the provider's cache, so each pass may pay for the whole diff"}
	}
	return result("cache", nil, "%d %% of the input came from the provider's cache", 100*total.Cached/total.Input)
}

func (t trial) cost() Check {
	total := t.account.Total()
	spent := text.Count(total.Requests, "request") + ", " + humanize.Comma(total.Tokens()) + " tokens"
	if total.Unpriced > 0 {
		return result("cost", nil, "%s; for dollars, name the model and add it to prices", spent)
	}
	return result("cost", nil, "%s, %.4f USD", spent, total.CostUSD)
}
