package github

import (
	"context"
	"errors"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const maxAttempts = 4

// retry calls try until it succeeds or returns a [backoff.Permanent] error, with a
// pause that doubles. Its error is the last try's, or the context's.
func retry[T any](ctx context.Context, opts Options, tries uint, try backoff.Operation[T]) (T, error) {
	pauses := &backoff.ExponentialBackOff{InitialInterval: opts.RetryDelay, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: time.Minute}
	result, err := backoff.Retry(ctx, try, backoff.WithBackOff(pauses), backoff.WithMaxTries(tries), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, pause time.Duration) {
			if opts.OnRetry != nil {
				opts.OnRetry(err.Error(), pause)
			}
		}))
	// The last try's error comes back as it is. A caller's own retries must not take it for theirs.
	if last, ok := errors.AsType[*backoff.PermanentError](err); ok {
		err = last.Err
	}
	if err != nil && ctx.Err() != nil {
		var none T
		return none, ctx.Err()
	}
	return result, err
}
