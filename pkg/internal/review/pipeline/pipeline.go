// Package pipeline takes a pull request through a review, in three steps:
//
//   - [Admit] reads the pull request and its history, prepares the change, and asks
//     the gate what is to be reviewed.
//   - [Review] runs those units, and saves each result as it ends.
//   - [Settle] reads the history again, asks the gate again, and publishes its answer.
//
// Every mode calls the same three. What differs between modes is resolved once, into
// an [Env]: where the history is kept, which outputs there are, and how the commits
// are found. [Pipeline.PullRequest] calls the steps in order, and split.go puts files
// between them. [Pipeline.Queue] reviews each pull request of a merge group,
// [Pipeline.Local] a working tree, and [Pipeline.Respond] decides whether a comment
// runs the review again.
//
// All that is read from or written to a pull request goes through thread.go, and all
// that touches its code through code.go.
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
	"github.com/org/review/pkg/internal/review/history"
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
	// Adopted, if set, hears the inputs once config.yml has filled in its defaults. That is before Permit.
	Adopted func(config.Reviewing)
	// Store, if set, keeps a preview's history. A gate's is in its comments.
	Store history.Store
}

// A Target is the pull request to review, and how far to trust it.
type Target struct {
	Number int
	// Head is the commit that the verdict is for; "" takes the current one.
	Head string
	// Into is the branch that the verdict is for; "" takes the current one.
	Into string
	// Privileged is set where the run has secrets whoever the author is, and so
	// reviews only what is admitted.
	Privileged bool
	// MergeCheckout is set where a checkout, if there is one, must be a merge of Head.
	MergeCheckout bool
	// Preview reviews a pull request in any state, without its history, and writes nothing.
	Preview bool
	// PolicyAt is the commit that a preview reads policy from; "" takes the live tip.
	PolicyAt string
	// Strictness, if set, takes the place of config.yml's.
	Strictness review.Strictness
	// queued is its place in a merge queue, if the run is the queue's.
	queued *gate.QueueEntry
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
	// Published is set if the outcome was posted, and GitHub refused no comment or status.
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
	if r.Undecided != "" || r.Advisory {
		return 0
	}
	return r.Outcome.ExitCode()
}

// PullRequest takes one pull request through every step.
func (p Pipeline) PullRequest(ctx context.Context, target Target) Result {
	return whole(ctx, p.onGitHub(target))
}

func whole(ctx context.Context, env Env) Result {
	defer env.Code.Close()
	a, err := Admit(ctx, env)
	var results review.Report
	if err == nil {
		results, err = Review(ctx, env, a, everything)
	}
	return Settle(ctx, env, a, results, err)
}
