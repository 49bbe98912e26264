package pipeline

import (
	"context"
	"fmt"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// Queue decides on a merge group: every pull request in it needs a signed
// acceptance or an override, or else is reviewed now.
func (p Pipeline) Queue(ctx context.Context, branch, commit string) Result {
	r := p.begin(Target{Head: commit})
	var views []render.View
	o := r.attempt(ctx, func() (review.Outcome, error) {
		group, err := r.group(ctx, branch, commit)
		if err != nil {
			return review.Outcome{}, err
		}
		var outcomes []review.Outcome
		skipped := 0 // by an advisory run
		for _, entry := range group {
			r.Info(fmt.Sprintf("pull request #%d at %s", entry.Number, review.Short(entry.Head)))
			result := p.PullRequest(ctx, Target{Number: entry.Number, Head: entry.Head, queue: true})
			r.written = append(r.written, result.Written...)
			switch {
			case !result.PullRequest.Merged.IsZero():
				r.Info("it was merged meanwhile, and so is part of the base")
			case result.Undecided == Skipped:
				skipped++
			default:
				views, outcomes = append(views, result.View), append(outcomes, result.Outcome)
			}
		}
		if skipped == len(group) {
			r.undecided = Skipped
		}
		return gate.Together(outcomes), nil
	})
	if err := r.apply(ctx, r.facts(o).FinalStatus()); err != nil {
		o = o.Void(err)
	}
	result := r.result(o)
	result.Group = views
	return result
}

// group lists the pull requests that a queue's commit is made of.
func (r *run) group(ctx context.Context, branch, commit string) ([]gate.QueueEntry, error) {
	listed, err := r.GitHub.MergeQueue(ctx, branch)
	if err != nil {
		return nil, err
	}
	var queue []gate.QueueEntry
	for _, e := range listed {
		queue = append(queue, gate.QueueEntry{Number: e.Number, Head: e.PullRequestHead, Parent: e.Base, Commit: e.Head})
	}
	group, beneath := gate.Group(queue, commit)
	merged, err := prepare.OnBranch(ctx, r.GitHub, beneath, branch)
	if err == nil && (!merged || len(group) == 0) {
		err = fault.New("no entry of the merge queue explains commit %s", review.Short(beneath)).
			Hintf("the queue has probably moved on; if the pull request has left it, add it again")
	}
	return group, err
}
