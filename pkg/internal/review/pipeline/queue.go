package pipeline

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
)

// queueAgain is the remedy for a failure in a merge queue, where the pull request's own check is green.
const queueAgain = "add the pull request to the merge queue again"

// Queue decides on a merge group: every pull request in it needs a signed
// acceptance or an override, or else is reviewed now.
func (p Pipeline) Queue(ctx context.Context, branch, commit string) Result {
	env := p.onGitHub(Target{Head: commit})
	env.retry = queueAgain
	a := handoff.Admission{Change: review.Change{Commits: review.Commits{Head: commit}}}
	group, err := env.group(ctx, branch, commit)
	var views []render.View
	var outcomes []review.Outcome
	var written []int64
	skipped := 0 // by an advisory run
	for _, entry := range group {
		env.Info(fmt.Sprintf("pull request #%d at %s", entry.Number, review.Short(entry.Head)))
		result := p.PullRequest(ctx, Target{Number: entry.Number, Head: entry.Head, queued: &entry})
		written = append(written, result.Written...)
		switch {
		case !result.PullRequest.Merged.IsZero():
			env.Info("it was merged meanwhile, and so is part of the base")
		case result.Undecided == Skipped:
			skipped++
		default:
			views, outcomes = append(views, result.View), append(outcomes, result.Outcome)
		}
	}
	if ctx.Err() != nil {
		err = cancelled(ctx)
	}
	if err == nil && skipped == len(group) {
		return env.unpublished(Skipped, a, nil, nil)
	}
	o := gate.Together(outcomes)
	if err != nil {
		o = o.Void(err)
	}
	if err := env.setGroupStatus(ctx, a, o); err != nil {
		o = o.Void(err)
	}
	return Result{View: env.view(a, gate.Step{Outcome: o}), Group: views, Written: written}
}

// setGroupStatus needs no look at a pull request first: the commit is the queue's, and never moves.
func (env Env) setGroupStatus(ctx context.Context, a handoff.Admission, o review.Outcome) error {
	if !slices.Contains(env.Sinks, publish.Sink(publish.Status{})) {
		return nil
	}
	_, err := env.thread.send(ctx, publish.Status{}.Reconcile(env.ending(publish.Ended, a, gate.Step{Outcome: o}), publish.Observed{})[0])
	return err
}

// group lists the pull requests that a queue's commit is made of.
func (env Env) group(ctx context.Context, branch, commit string) ([]gate.QueueEntry, error) {
	listed, err := env.GitHub.MergeQueue(ctx, branch)
	if err != nil {
		return nil, err
	}
	var queue []gate.QueueEntry
	for _, e := range listed {
		queue = append(queue, gate.QueueEntry{Number: e.Number, Head: e.PullRequestHead, Parent: e.Base, Commit: e.Head})
	}
	group, beneath := gate.Group(queue, commit)
	merged, err := prepare.OnBranch(ctx, env.GitHub, beneath, branch)
	if err == nil && (!merged || len(group) == 0) {
		err = fault.New("no entry of the merge queue explains commit %s", review.Short(beneath)).
			Hintf("the queue has probably moved on; if the pull request has left it, add it again")
	}
	if err != nil {
		return nil, err
	}
	return group, nil
}
