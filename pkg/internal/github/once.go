package github

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/text"
)

// once makes a write that must not happen twice. GitHub can fail after acting,
// so after a failure that leaves this open, took looks for the write's effect.
// If that cannot be told either, the write is not repeated.
func (c *Client) once(ctx context.Context, write func() error, took func() (bool, error)) error {
	var failure error
	writes := 0
	// Each look comes after a pause, to let a write that is still under way show. So
	// there is one more try than there are writes.
	_, err := retry(ctx, c.transport.opts, maxAttempts+1, func() (none struct{}, _ error) {
		if writes > 0 {
			switch done, err := took(); {
			case err == nil && done:
				return none, nil
			case err != nil || writes == maxAttempts:
				return none, backoff.Permanent(failure)
			}
		}
		writes++
		if failure = write(); !ambiguous(failure) {
			return none, backoff.Permanent(failure)
		}
		return none, errors.New("a write with no clear answer")
	})
	return err
}

func ambiguous(err error) bool {
	if _, limited := errors.AsType[*limitError](err); err == nil || limited {
		return false
	}
	status := Status(err)
	return status == 0 || status >= 500
}

// notBefore is the earliest time that GitHub can have stamped on a write that we
// began at started.
func (c *Client) notBefore(started time.Time) time.Time {
	return c.transport.serverTime(started).Add(-2 * time.Second)
}

// sameText compares a body that we sent with one that GitHub may have tidied.
func sameText(a, b string) bool {
	return strings.TrimSpace(text.Newlines(a)) == strings.TrimSpace(text.Newlines(b))
}
