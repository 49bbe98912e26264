package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// A Tally is what one run did, in numbers. Comments are edited in place and closed
// entries are cut short, so this is all that `review stats` finds of an old round.
// No verdict rests on it.
type Tally struct {
	// Entry is the id of the run's entry, which it has even if it reviewed nothing.
	Entry       string `json:"entry"`
	PullRequest int    `json:"pull_request"`
	// At is when the run ended, in Unix seconds.
	At    int64  `json:"at"`
	Head  string `json:"head"` // abbreviated
	Round int    `json:"round,omitempty"`

	Status review.Status `json:"status"`
	Basis  review.Basis  `json:"basis,omitempty"`
	// Cause is the kind of a FAILED run's failure, if it has one.
	Cause fault.Kind `json:"cause,omitempty"`
	// Usage is what this run paid for.
	Usage review.Usage `json:"usage,omitzero"`

	// These count blockers. Only the run that finishes a round, or overrides one, has any.
	Raised     int `json:"raised,omitempty"`
	Fixed      int `json:"fixed,omitempty"`
	Lowered    int `json:"lowered,omitempty"`
	Withdrawn  int `json:"withdrawn,omitempty"`
	Refuted    int `json:"refuted,omitempty"`
	Overridden int `json:"overridden,omitempty"`
}

// Unanswered is the cause of a failure that has no kind, and in which a pass gave no verdict.
const Unanswered fault.Kind = "reviewer"

// Counting returns the tally with the numbers of its run's outcome.
func (t Tally) Counting(o review.Outcome) Tally {
	t.Status, t.Basis, t.Usage, t.Overridden = o.Status, o.Basis, o.Results.Spent(), len(o.Overridden)
	if o.Failure != nil {
		t.Cause = o.Failure.Kind
		if t.Cause == "" && slices.ContainsFunc(o.Results, func(r review.Result) bool { return r.Failure != nil && r.Failure.Cause == o.Failure.Cause }) {
			t.Cause = Unanswered
		}
	}
	if o.Status == review.Failed || o.Origin != nil {
		return t
	}
	t.Fixed, t.Withdrawn, t.Refuted = len(o.Fixed), len(o.Withdrawn), len(o.Refuted)
	for _, f := range o.Blockers {
		if f.Round == t.Round {
			t.Raised++
		}
	}
	for _, f := range o.Followups {
		if f.Round == t.Round && f.Holds != "" {
			t.Lowered++
		}
	}
	return t
}

func (t Tally) key() string { return fmt.Sprint(t.PullRequest, ":", t.Entry) }

// lastTally picks the one of two that a run noted last. It notes a second only when
// publishing its verdict has failed.
func lastTally(a, b Tally) Tally {
	return greater(a, b, cmp.Or(cmp.Compare(b.Status, a.Status), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))))
}

func latestRuns(runs []Tally, n int) []Tally {
	runs = slices.SortedStableFunc(slices.Values(runs), func(a, b Tally) int { return cmp.Compare(a.At, b.At) })
	return runs[max(0, len(runs)-n):]
}
