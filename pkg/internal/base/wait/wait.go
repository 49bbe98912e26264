// Package wait has the one pause that a context can end.
package wait

import (
	"context"
	"time"
)

// For returns nil after the pause, or the context's cause if that ends first.
func For(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
