package review

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/verdict"
)

// A Unit is one pass over one batch.
type Unit struct {
	Pass  string `json:"pass"`
	Batch int    `json:"batch"` // from 1
}

func (u Unit) String() string { return fmt.Sprintf("%s, batch %d", u.Pass, u.Batch) }

// A Result is what came of one unit: a verdict, or the failure to get one.
type Result struct {
	Unit
	// Key is its task's.
	Key     string       `json:"key,omitempty"`
	Failure *fault.Error `json:"failure,omitempty"`

	Decision         verdict.Decision       `json:"verdict,omitempty"`
	Summary          string                 `json:"summary,omitempty"`
	Blockers         []Finding              `json:"blocking_issues,omitempty"`
	Followups        []Finding              `json:"followup_recommendations,omitempty"`
	Answers          []verdict.PriorFinding `json:"prior_findings,omitempty"`
	RebuttalResponse string                 `json:"rebuttal_response,omitempty"`
	Assessment       verdict.Assessment     `json:"assessment,omitzero"`
	Tried            string                 `json:"tried,omitempty"`
	// Weighings is the whole answer of a weighing.
	Weighings []Weighing `json:"weighings,omitempty"`
	// Abstained is set by a pass that had nothing it could read.
	Abstained bool `json:"abstained,omitempty"`
	// Diagram is Mermaid source from the static pass.
	Diagram string `json:"diagram,omitempty"`

	Engine string `json:"engine,omitempty"`
	Model  string `json:"model,omitempty"`
	// InPlaceOf names the pass's own engine and model, when the fallback reviewed for them.
	InPlaceOf string `json:"in_place_of,omitempty"`
	// DiffOnly is set when the reviewer could not read the tree.
	DiffOnly bool `json:"diff_only,omitempty"`
	// Submodules are those whose new source it was given.
	Submodules []string `json:"submodules,omitempty"`
	Usage      Usage    `json:"usage,omitzero"`
	Seconds    float64  `json:"seconds,omitempty"`
	// Cached is set when an earlier run paid for it.
	Cached bool `json:"kept,omitempty"`
}

// A Report is the results of some units, in any order.
type Report []Result

// defect says why the result is no verdict on the task, or is nil if it is one.
// A report can come from another job, so the reviewer's own checks are not relied on.
func (r Result) defect(task Task) *fault.Error {
	stands := len(r.Blockers) > 0 || slices.ContainsFunc(r.Answers, func(p verdict.PriorFinding) bool {
		return p.Status == verdict.Standing && Index(task.Open, p.ID) >= 0
	})
	switch {
	case r.Failure != nil:
		return r.Failure
	case r.Decision == verdict.Approve && !stands, r.Decision == verdict.Reject && stands:
		return nil
	}
	return fault.New("the result of %s holds no verdict that agrees with its findings", r.Unit).Retryable()
}

// RetryHint is how to try again on a pull request, for a fault's Advice.
const RetryHint = "comment `/retry`, or rerun the job"

// Of returns a task's one result. None, or more than one, is a failure.
func (r Report) Of(task Task) Result {
	unit := task.Unit
	var found []Result
	for _, result := range r {
		if result.Unit == unit {
			found = append(found, result)
		}
	}
	if len(found) != 1 {
		return Result{Unit: unit, Failure: fault.New("%s has %d results, not one", unit, len(found)).Retryable()}
	}
	found[0].Key, found[0].Failure = task.Key, found[0].defect(task)
	return found[0]
}

// Has reports whether the unit has a result, or a failure.
func (r Report) Has(unit Unit) bool {
	return slices.ContainsFunc(r, func(result Result) bool { return result.Unit == unit })
}

// Spent is the usage of the results that this run paid for.
func (r Report) Spent() Usage {
	var total Usage
	for _, result := range r {
		if !result.Cached {
			total = total.Plus(result.Usage)
		}
	}
	return total
}
