package reviewer

import (
	"errors"

	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/review"
)

// outageError is the failure of a provider that was down or out of quota before its model had judged anything.
type outageError struct{ error }

func (e outageError) Unwrap() error { return e.error }

// markOutage is for the failure of a unit's first question. An outage during the repair, or
// after a rejection that the engine asked for again, gets no mark: another model
// could then approve what this one had rejected.
func (c *conversation) markOutage(err error) error {
	if c.rejection == "" && proxy.Unavailable(err) {
		return outageError{err}
	}
	return err
}

// MayFallBack reports whether another model may review a unit that has just ended so.
func MayFallBack(r review.Result) bool {
	return r.Failure != nil && errors.As(r.Failure, new(outageError))
}
