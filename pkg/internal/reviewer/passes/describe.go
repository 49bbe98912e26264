package passes

import (
	"context"
	"os"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/reviewer"
)

// Describe has one pass's model describe each batch, from the diff alone.
func (j Job) Describe(ctx context.Context, pass review.Pass) ([]review.Description, error) {
	j.Engines.Warm(ctx, []review.Pass{pass})
	pass.Model = j.Inputs.ModelOf(pass)
	model := reviewer.Model{
		Pass: pass, Effort: string(j.Inputs.Effort), Dir: j.Root.Path("work"),
		Meter: j.Meter, Progress: j.Info, MaxOutputBytes: int(j.Inputs.MaxOutputBytes),
	}
	err := os.MkdirAll(model.Dir, 0o755)
	if err != nil {
		return nil, err
	}
	if model.Brief, err = j.Brief(ctx, j.Request, gate.Work{}, j.Warn); err != nil {
		return nil, err
	}
	if model.Engine, err = j.Engines.opening[pass.Engine].wait(); err != nil {
		return nil, err
	}
	timeout := time.Duration(j.Inputs.Timeout)
	parts := make([]review.Description, len(j.Tasks))
	for i, task := range j.Tasks {
		ctx, cancel := context.WithTimeoutCause(ctx, timeout, fault.New("the description timed out after %s", timeout).Hintf("ask again, or raise timeout"))
		parts[i], err = model.Describe(ctx, task.Batch)
		if cancel(); err != nil {
			return nil, err
		}
	}
	return parts, nil
}
