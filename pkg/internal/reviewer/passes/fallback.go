package passes

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer"
)

// prepareFallback returns the function that opens the fallback's engine. That is left until a
// unit needs it, as it may be a download. A missing key is worth knowing of before that day.
func (j Job) prepareFallback(ctx context.Context, passes []review.Pass) func() (*engines.Engine, error) {
	spare := j.Inputs.WithFallback(passes)[len(passes):]
	if len(spare) == 0 {
		return nil
	}
	if f := fault.From(engines.Check(EngineConfig(j.Inputs, spare[0].Engine, j.Engines.Env))); f != nil {
		j.Warn("the fallback cannot take over: " + f.Cause + "; " + f.Advice(review.RetryHint))
	}
	return sync.OnceValues(func() (*engines.Engine, error) {
		j.Engines.Warm(ctx, spare)
		return j.Engines.opening[spare[0].Engine].wait()
	})
}

// runWithFallback is runUnit, and after an outage runUnit again for the fallback, with a deadline of its own.
func (j Job) runWithFallback(ctx context.Context, b *staged, pass review.Pass, task review.Task) (_ review.Result, err error) {
	defer Recover(&err)
	first, err := j.runUnit(ctx, b, pass, task)
	spare, ok := j.Inputs.FallbackFor(pass)
	if err != nil || !ok || !reviewer.MayFallBack(first) {
		return first, err
	}
	own := strings.TrimSpace(first.Engine + " " + first.Model)
	j.Warn(fmt.Sprintf("%s goes from %s to the fallback: %s", task.Unit, own, first.Failure.Cause))
	second := review.Result{Unit: task.Unit, Engine: spare.Engine, Model: j.Inputs.ModelOf(spare)}
	opened, err := b.openFallback()
	if err == nil {
		with := *b
		with.engines = map[string]engine.Engine{spare.Engine: opened}
		var result review.Result
		if result, err = j.runUnit(ctx, &with, spare, task); err == nil {
			second = result
		}
	}
	if failure := cmp.Or(fault.From(err), second.Failure); failure != nil {
		second.Failure = fault.From(fmt.Errorf("%s; and the fallback failed too: %w", first.Failure.Cause, failure))
	}
	second.InPlaceOf, second.Usage, second.Seconds = own, first.Usage.Plus(second.Usage), first.Seconds+second.Seconds
	return second, nil
}
