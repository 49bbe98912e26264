// Package passes is the Review stage: it runs the units of a change.
//
// [Engines] opens the engines early. [Job.Run] stages the files, waits until every
// engine has passed its preflight, and only then gives each unit to its reviewer,
// under a deadline and within a bound on how many run at once.
package passes

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/deps"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// heartbeat is the longest that the log stays silent during a unit.
const heartbeat = 30 * time.Second

// A Job is some units of one prepared change.
type Job struct {
	*prepare.Prepared
	Request prepare.Request
	Work    gate.Work
	Tasks   []review.Task

	Root    *workspace.Root
	Engines *Engines
	Meter   *meter.Meter
	Scrub   scrub.Scrubber
	// Sources says where dependencies may come from; the job fills in the rest.
	Sources    deps.Request
	Info, Warn func(string)
	// Ended is called after each unit with all results so far, one call at a time.
	// If it returns the task of weighing, that follows the others.
	Ended func(soFar review.Report) *review.Task
}

// Run reviews the tasks. An error means that no model was asked.
func (j Job) Run(ctx context.Context) (review.Report, error) {
	active := slices.DeleteFunc(slices.Clone(j.Passes), func(p review.Pass) bool { return len(j.tasksOf(p)) == 0 })
	weigher := j.weigher(active)
	needed := active
	if weigher.Name != "" && !slices.Contains(active, weigher) {
		needed = append(slices.Clone(active), weigher)
	}
	b, err := j.setUp(ctx, needed)
	if err != nil {
		return nil, err
	}
	var (
		mu       sync.Mutex
		report   review.Report
		all      sync.WaitGroup
		crash    error
		weighing = j.tasksOf(review.Pass{Name: review.WeighingPass})
	)
	ended := func(result review.Result) {
		mu.Lock()
		defer mu.Unlock()
		defer Recover(&crash)
		if report = append(report, result); ctx.Err() != nil {
			return
		}
		if next := j.Ended(slices.Clone(report)); next != nil {
			weighing = []review.Task{*next}
		}
	}
	slots := make(chan struct{}, j.slots(len(active)))
	for _, pass := range active {
		all.Go(func() { j.runTasks(ctx, b, pass, j.tasksOf(pass), slots, ended) })
		if !j.Inputs.ParallelPasses {
			all.Wait()
		}
	}
	all.Wait()
	j.runTasks(ctx, b, weigher, weighing, slots, ended)
	return report, crash
}

// weigher returns the pass whose engine and model weigh: one that this job opens anyway,
// and of those one that can read files. It is zero if no pass has a model.
func (j Job) weigher(active []review.Pass) review.Pass {
	choices := slices.DeleteFunc(slices.Clone(active), review.Pass.Static)
	if len(choices) == 0 {
		choices = slices.DeleteFunc(slices.Clone(j.Passes), review.Pass.Static)
	}
	if len(choices) == 0 {
		return review.Pass{}
	}
	return choices[max(0, slices.IndexFunc(choices, func(p review.Pass) bool {
		facts, _ := engines.Lookup(p.Engine) // the inputs are checked
		return facts.ReadsFiles
	}))]
}

func (j Job) slots(passes int) int {
	if j.Inputs.ParallelPasses {
		return max(j.Inputs.MaxConcurrency, passes)
	}
	return j.Inputs.MaxConcurrency
}

func (j Job) tasksOf(pass review.Pass) []review.Task {
	return slices.DeleteFunc(slices.Clone(j.Tasks), func(t review.Task) bool { return t.Pass != pass.Name })
}

func (j Job) runTasks(ctx context.Context, b *staged, pass review.Pass, tasks []review.Task, slots chan struct{}, ended func(review.Result)) {
	var units sync.WaitGroup
	for _, task := range tasks {
		slots <- struct{}{}
		units.Go(func() {
			defer func() { <-slots }()
			result, err := j.runWithFallback(ctx, b, pass, task)
			if err != nil {
				result = review.Result{Unit: task.Unit, Engine: pass.Engine, Model: j.Inputs.ModelOf(pass), Failure: fault.From(err)}
			}
			ended(result)
		})
	}
	units.Wait()
}

func (j Job) runUnit(ctx context.Context, b *staged, pass review.Pass, task review.Task) (result review.Result, err error) {
	defer Recover(&err)
	if ctx.Err() != nil {
		return result, context.Cause(ctx)
	}
	name := pass.Name
	if n := len(j.Change.Batches); task.Pass == review.WeighingPass {
		name = "weighing"
	} else if n > 1 && !pass.Static() {
		name = fmt.Sprintf("%s %d/%d", pass.Name, task.Batch, n)
	}
	say := func(what string) { j.Info(name + ": " + what) }
	timeout := time.Duration(j.Inputs.Timeout)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout,
		fault.New("pass %s timed out after %s", name, timeout).Hintf("if it happens again, raise timeout").Retryable())
	defer cancel()

	say("started with " + pass.Engine)
	start := time.Now()
	defer every(min(heartbeat, timeout/4), func() { say("still running after " + time.Since(start).Round(time.Second).String()) })()
	dir, err := b.dirFor(pass, task)
	if dir != b.work {
		defer os.RemoveAll(dir) // what resists goes with the root
	}
	if err != nil {
		return result, err
	}
	result = b.reviewer(pass, dir, say).Review(ctx, task)
	result.Seconds = time.Since(start).Round(time.Millisecond).Seconds()
	if !result.DiffOnly && !pass.Static() {
		result.Submodules = b.submodules
	}
	if result.Failure != nil {
		say("no verdict: " + result.Failure.Cause)
	} else {
		say(fmt.Sprintf("%s in %.1f s", cmp.Or(string(result.Decision), "done"), result.Seconds))
	}
	return result, nil
}

// every calls tick at that interval, until stop is called.
func every(interval time.Duration, tick func()) (stop func()) {
	done := make(chan struct{})
	var ticking sync.WaitGroup
	ticking.Go(func() {
		ticker := time.NewTicker(max(interval, time.Millisecond))
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				tick()
			case <-done:
				return
			}
		}
	})
	return func() { close(done); ticking.Wait() }
}

// Recover is deferred to turn a panic into a failure, so that the run still reports
// and cleans up.
func Recover(err *error) {
	if p := recover(); p != nil {
		*err = fault.New("the reviewer crashed: %v", p).Hintf("this is a bug in Codex Review, so please report it").Retryable().Quoting(string(debug.Stack()))
	}
}
