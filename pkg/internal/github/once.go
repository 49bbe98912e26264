package github

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/text"
)

// once makes a write that must not happen twice. GitHub can fail after acting,
// so after a failure that leaves this open, took looks for the write's effect.
// If that cannot be told either, the write is not repeated.
func (c *Client) once(ctx context.Context, write func() error, took func() (bool, error)) error {
	pauses := c.transport.pauses()
	for attempt := 1; ; attempt++ {
		err := write()
		if !ambiguous(err) || ctx.Err() != nil {
			return err
		}
		// The pause comes first, to let a write that is still under way show.
		if err := c.transport.pause(ctx, "a write with no clear answer", pauses.NextBackOff()); err != nil {
			return err
		}
		done, lookErr := took()
		if lookErr == nil && done {
			return nil
		}
		if lookErr != nil || attempt == maxAttempts {
			return err
		}
	}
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
