package review

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
)

// Status is the check's result. Its zero value is Failed, so that a forgotten
// branch cannot approve.
type Status int

// The statuses.
const (
	Failed Status = iota
	Reject
	Accept
)

var statusWords = []string{"FAILED", "REJECT", "ACCEPT"}

func (s Status) String() string { return statusWords[s] }

// MarshalText writes the status word.
func (s Status) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads a status word.
func (s *Status) UnmarshalText(word []byte) error {
	i := slices.Index(statusWords, string(word))
	if i < 0 {
		return fmt.Errorf("unknown status %q", word)
	}
	*s = Status(i)
	return nil
}

// Basis is the ground on which a verdict rests. A failure has none.
type Basis string

// The bases.
const (
	Reviewed        Basis = "reviewed"
	Reused          Basis = "reused"
	Converged       Basis = "converged"
	Overridden      Basis = "override"
	NothingToReview Basis = "nothing-to-review"
)

// A Run is one attempt of a workflow run. Outside Actions it is zero.
type Run struct {
	ID      int64 `json:"id"`
	Attempt int   `json:"attempt"`
}

// An Outcome is the decision, with all that explains it.
type Outcome struct {
	Status  Status
	Basis   Basis
	Failure *fault.Error
	// Rejected is set once any pass rejects this content, even if another fails.
	Rejected bool

	// Blockers stand, whether they are new or carried over.
	Blockers  []Finding
	Followups []Finding
	// Fixed and Withdrawn are the earlier blockers that this round cleared.
	Fixed     []Finding
	Withdrawn []Finding

	// Overridden are the blockers that were open when an override passed the head.
	Overridden []Finding
	// Refuted are the blockers that the weighing showed to be wrong.
	Refuted []Finding
	// Unweighed are those that wait for it. With any, the status is FAILED.
	Unweighed []Finding

	// Passes has each pass's own share of the above.
	Passes []PassOutcome
	// Results has one result for each unit, in order.
	Results Report
	// ByModel is set when a model, not only the static pass, gave a verdict.
	ByModel bool
	// Fixes counts the signed rounds so far that each fixed a blocker.
	Fixes int

	// Converged is set once converge-after has let a blocker go, in this round or in one that it builds on.
	Converged bool
	// Scope is nil if this round read the whole change.
	Scope *Scope
	// Unasked counts the open blockers that an overlapping run raised on other content,
	// too late to be put to this round.
	Unasked int

	// Origin is the run that did the review, when this one reused it.
	Origin   *Run
	Override *Override
}

// A PassOutcome is one pass's verdict over all its batches.
type PassOutcome struct {
	Name      string
	Status    Status
	Failure   *fault.Error
	Blockers  []Finding
	Followups []Finding
	Results   Report
}

// Fail is the outcome of a run that could not reach a verdict.
func Fail(err error) Outcome { return Outcome{Failure: fault.From(err)} }

// Void turns an outcome into a failure, keeping its findings on show.
func (o Outcome) Void(err error) Outcome {
	o.Status, o.Basis, o.Override, o.Overridden, o.Failure = Failed, "", nil, nil, fault.From(err)
	return o
}

// Ended reports whether the outcome is a failure of that kind.
func (o Outcome) Ended(kind fault.Kind) bool { return o.Failure != nil && o.Failure.Kind == kind }

// ExitCode is the process's exit code for the outcome.
func (o Outcome) ExitCode() int {
	switch {
	case o.Status == Accept:
		return 0
	case o.Status == Reject:
		return 1
	case o.Ended(fault.Usage):
		return 2
	}
	return 3
}
