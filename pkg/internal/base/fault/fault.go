// Package fault is the error that users read: one line that says what
// happened, and one that says what to do.
package fault

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// Kind marks the faults that a caller treats apart from the rest.
type Kind string

// The kinds. A fault without one is simply FAILED.
const (
	// Usage is a bad flag, input or base configuration: exit code 2.
	Usage Kind = "usage"
	// Ineligible is a pull request that may not be reviewed as it is now.
	Ineligible Kind = "ineligible"
	// SharedHead is a commit that two open pull requests take into different branches.
	SharedHead Kind = "shared-head"
	// NotAdmitted is a stranger's head that no writer has asked to have reviewed.
	NotAdmitted Kind = "not-admitted"
	// Superseded is a head that a push replaced. It draws no comment.
	Superseded Kind = "superseded"
	// Cancelled is a run that was told to stop. It draws no comment.
	Cancelled Kind = "cancelled"
	// Budget is one of our own spending limits.
	Budget Kind = "budget"
	// Deferred is a review that a budget puts off until it has room. It draws no comment.
	Deferred Kind = "deferred"
	// Quota is the provider's quota, or the usage limit of a plan.
	Quota Kind = "quota"
	// RateLimit is GitHub's rate limit, when it resets too late to wait for.
	RateLimit Kind = "rate-limit"
)

// Error is a failure with its remedy. It survives JSON, without its wrapped error.
type Error struct {
	Kind  Kind   `json:"kind,omitempty"`
	Cause string `json:"cause"`
	Hint  string `json:"hint,omitempty"`
	// Retry is set if the first remedy is to try again, and Hint is what comes after. How
	// to try again depends on where the failure is shown, so read both through Advice.
	Retry bool `json:"retry,omitempty"`
	// Detail is another program's or a server's own words, shown as a quotation.
	Detail string `json:"detail,omitempty"`
	// Until is when a limit resets, if that is known.
	Until time.Time `json:"until,omitzero"`

	wrapped error
}

// New formats a fault's cause as fmt.Errorf does, %w included.
func New(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Cause: err.Error(), wrapped: err}
}

// Usagef is New for a bad flag, input or configuration.
func Usagef(format string, args ...any) *Error { return New(format, args...).Of(Usage) }

// Of sets the kind.
func (e *Error) Of(kind Kind) *Error {
	e.Kind = kind
	return e
}

// Hintf sets what the user should do, in place of any earlier remedy.
func (e *Error) Hintf(format string, args ...any) *Error {
	e.Hint, e.Retry = fmt.Sprintf(format, args...), false
	return e
}

// Retryable marks a failure that may well not happen again. It goes after Hintf.
func (e *Error) Retryable() *Error {
	e.Retry = true
	return e
}

// Advice is all that the user should do, given the words for trying again where they are.
func (e *Error) Advice(retry string) string {
	switch {
	case !e.Retry:
		return e.Hint
	case e.Hint == "":
		return retry
	}
	return retry + "; " + e.Hint
}

// Quoting sets the detail.
func (e *Error) Quoting(detail string) *Error {
	e.Detail = detail
	return e
}

func (e *Error) Error() string { return e.Cause }

func (e *Error) Unwrap() error { return e.wrapped }

// From turns any error into a fault, and nil into nil. Context that was wrapped
// around a fault stays in the cause, and the fault's hint and kind are kept.
func From(err error) *Error {
	if err == nil {
		return nil
	}
	var out Error
	if inner, ok := errors.AsType[*Error](err); ok {
		out = *inner
	}
	if out.Kind == "" && errors.Is(err, context.Canceled) {
		out.Kind = Cancelled
	}
	out.Cause, out.wrapped = err.Error(), err
	return &out
}

// Is reports whether err is a fault of that kind.
func Is(err error, kind Kind) bool { return err != nil && From(err).Kind == kind }
