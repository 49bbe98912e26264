// Package pipeline puts the stages in order:
//
//	Observe → Prepare → Triage → Review → Decide → Plan → Apply
//
// Each mode composes the same steps of one [run]. [Pipeline.PullRequest] is the
// whole flow. [Pipeline.Admit], [Pipeline.Review] and [Pipeline.Publish] are its
// thirds, for jobs with different permissions. [Pipeline.Queue] runs it for each
// pull request in a merge group, [Pipeline.Local] for a working tree, and
// [Pipeline.Respond] decides whether a comment runs it again.
//
// Only apply.go writes to GitHub.
package pipeline

import (
	"context"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
)

// A Pipeline is the settings and surroundings of reviews. It holds no state, and
// can run several at once.
type Pipeline struct {
	Inputs config.Inputs
	// GitHub, ServerURL and Repository are unset for a local review.
	GitHub     *github.Client
	ServerURL  string
	Repository string
	// Run is the workflow run, if this is one.
	Run review.Run
	// TempDir takes the run's root. Checkout may hold a clone to borrow objects from.
	TempDir, Checkout string
	Env               func(string) string
	// Info and Warn get text that is scrubbed, but not yet made safe to print.
	Info, Warn func(string)
	// Permit, if set, is asked before any model is, and gives the meter to use.
	Permit func(ctx context.Context, change review.Change, tasks []review.Task) (*meter.Meter, error)
	// Recall, if set, gives a preview the units that were reviewed before, and
	// UnitEnded hears of each new one as it ends, on that unit's goroutine.
	Recall    func(review.Change) review.Report
	UnitEnded func(review.Result)
}

// A Target is the pull request to review, and how far to trust it.
type Target struct {
	Number int
	// Head is the commit that the verdict is for; "" takes the current one.
	Head string
	// Privileged is set where the run has secrets whoever the author is, and so
	// reviews only what is admitted.
	Privileged bool
	// MergeCheckout is set where a checkout, if there is one, must be a merge of Head.
	MergeCheckout bool
	// Preview reviews a pull request in any state, with no history and no writes.
	Preview bool
	// PolicyAt is the commit that a preview reads policy from; "" takes the live tip.
	PolicyAt string
	queue    bool
}

// A Result is what came of a run.
type Result struct {
	// View has the outcome.
	render.View
	// Undecided is set by a run that ended well and had no verdict to give.
	Undecided Undecided
	// Group has each pull request's own view, in a merge queue.
	Group []render.View
	// Unsigned is set when a key would have let later runs reuse an acceptance.
	Unsigned bool
	// Written lists the comments and reviews that the run made or edited.
	Written []int64
	// Published is set if the outcome was posted, and no comment or status was lost.
	Published bool

	// Handoff is the file that a stage wrote for the next. Admission is the digest of
	// the admit stage's, and Units how many it left to review.
	Handoff, Admission string
	Units              int
}

// Undecided says why there is no verdict.
type Undecided string

// The reasons, as the status output gives them.
const (
	// Skipped is a run with nothing to review: a comment's job, or an advisory skip.
	Skipped Undecided = "SKIPPED"
	// Pending is a stage that leaves the verdict to a later one.
	Pending Undecided = "PENDING"
)

// Failed is the result of a run that could not begin.
func Failed(err error) Result { return Result{View: render.View{Outcome: review.Fail(err)}} }

// Report is the result as report.json.
func (r Result) Report() handoff.Report {
	return handoff.New(r.PullRequest, r.Change, r.Round, r.Outcome)
}

// ExitCode is the process's exit code.
func (r Result) ExitCode() int {
	if code := r.Outcome.ExitCode(); r.Undecided == "" && (!r.Advisory || code == 2) {
		return code
	}
	return 0
}

// PullRequest takes one pull request through every stage.
func (p Pipeline) PullRequest(ctx context.Context, target Target) Result {
	r := p.begin(target)
	return r.conclude(ctx, func() (review.Outcome, error) {
		if err := r.admit(ctx, true); err != nil || r.undecided != "" {
			return review.Outcome{}, err
		}
		results, err := r.review(ctx, r.work.Missing(), r.passEnded)
		return gate.Decide(r.work, results, r.rules), err
	})
}
