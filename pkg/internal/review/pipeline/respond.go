package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/publish"
)

// CheckName is the name of the required check, and so of its job.
const CheckName = "Codex Review"

const pushAnEmptyCommit = " Push an empty commit to start a new one."

// Respond acts on the command in a comment, by rerunning the head's check. Where
// the gate is a commit status there is no check, and this job does the review.
func (p Pipeline) Respond(ctx context.Context, number int, commentID int64) Result {
	r := p.begin(Target{Number: number})
	// The review's workflow has inputs of its own, and may keep its records in reviews.
	r.readsReviews = true
	reviews := false
	o := r.attempt(ctx, func() (_ review.Outcome, err error) {
		r.undecided = Skipped
		reviews, err = r.respond(ctx, commentID)
		return review.Outcome{}, err
	})
	if reviews {
		return p.PullRequest(ctx, Target{Number: number, Head: r.target.Head, Privileged: true})
	}
	return r.result(o)
}

// respond reports whether this job should review the head itself.
func (r *run) respond(ctx context.Context, commentID int64) (reviews bool, err error) {
	reacted := false
	for {
		if err := r.lookUp(ctx); err != nil {
			return false, err
		}
		if r.snapshot.PullRequest.Head != r.target.Head {
			r.Info("a push has started a new review, which needs no rerun")
			return false, nil
		}
		run, check, err := r.observeCheck(ctx)
		if err != nil {
			return false, err
		}
		response := gate.Respond(r.snapshot, commentID, check, r.rules)
		if response.Heard && !reacted {
			reacted = true
			_ = r.apply(ctx, []publish.Write{{Action: publish.React, ID: commentID}}) // it warns for itself
		}
		switch {
		case response.Wait:
			err = r.await(ctx, run)
		case response.Rerun && r.publishing.Status:
			return true, nil
		case response.Rerun:
			response.Reply, err = r.rerun(ctx, run)
		}
		if errors.Is(err, github.ErrRunActive) { // another command's job was quicker
			response.Wait, err = true, sleep(ctx, firstLook)
		}
		if err != nil {
			return false, err
		}
		if !response.Wait {
			return false, r.reply(ctx, commentID, response)
		}
	}
}

func (r *run) reply(ctx context.Context, commentID int64, response gate.Response) error {
	switch {
	case response.Reply != "":
		r.Info(response.Reply)
		return r.apply(ctx, r.facts(review.Outcome{}).Reply(commentID, response.Reply))
	case !response.Rerun:
		r.Info("nothing to do: the comment's author may not give this command, or it has been overtaken")
	}
	return nil
}

// observeCheck reads the run before the comments, so that a run that has ended
// is seen with all that it posted.
func (r *run) observeCheck(ctx context.Context) (run github.Run, check gate.Check, err error) {
	var runs []github.Run
	if !r.publishing.Status {
		if runs, err = r.GitHub.Runs(ctx, r.target.Head); err != nil {
			return run, check, err
		}
	}
	r.snapshot = gate.Snapshot{PullRequest: r.snapshot.PullRequest}
	if err := r.observe(ctx); err != nil {
		return run, check, err
	}
	if err := r.loadLiveConfig(ctx); err != nil && !fault.Is(err, fault.Usage) {
		return run, check, err
	}
	if r.publishing.Status {
		return run, gate.Check{None: true}, nil
	}
	if runs, err = r.ours(ctx, runs); err != nil || len(runs) == 0 {
		return run, check, err
	}
	run = runs[0]
	check = gate.Check{Active: run.Active(), Passed: run.Conclusion == "success", Since: runs[len(runs)-1].Created}
	for _, earlier := range runs {
		check.Reruns += earlier.Attempt - 1
	}
	return run, check, nil
}

func (r *run) loadLiveConfig(ctx context.Context) error {
	if r.repo == nil {
		if err := r.openRemote(); err != nil {
			return err
		}
	}
	branch := prepare.BranchRef(r.snapshot.PullRequest.Repository.DefaultBranch)
	refs, err := r.repo.Refs(ctx, branch)
	if err != nil {
		return err
	}
	return r.loadConfig(ctx, refs[branch])
}

// ours picks, newest first, the runs of the workflow that has the check: the one
// that our comments name, or else the one with a job of the check's name.
func (r *run) ours(ctx context.Context, runs []github.Run) ([]github.Run, error) {
	pr := r.snapshot.PullRequest
	runs = slices.DeleteFunc(runs, func(run github.Run) bool {
		// Another pull request can have the same head, from another branch or fork.
		return !strings.HasPrefix(run.Event, "pull_request") || strings.HasPrefix(run.Event, "pull_request_review") || run.HeadBranch != pr.HeadBranch ||
			run.HeadRepositoryID != pr.HeadRepositoryID && min(run.HeadRepositoryID, pr.HeadRepositoryID) > 0
	})
	stamped := r.snapshot.PostingRuns()
	i := slices.IndexFunc(runs, func(run github.Run) bool { return slices.Contains(stamped, run.ID) })
	for j := 0; i < 0 && j < len(runs); j++ {
		jobs, err := r.GitHub.Jobs(ctx, runs[j].ID)
		if err != nil {
			return nil, err
		}
		// A job that waits for others is not listed yet, and a called workflow's has a prefix.
		named := func(job github.Job) bool {
			return job.Name == CheckName || strings.HasSuffix(job.Name, " / "+CheckName)
		}
		if runs[j].Name == CheckName || slices.ContainsFunc(jobs, named) {
			i = j
		}
	}
	if i < 0 {
		return nil, nil
	}
	workflow := runs[i].WorkflowID
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.WorkflowID != workflow }), nil
}

// await waits for a run to end. The job's own time limit bounds it.
func (r *run) await(ctx context.Context, run github.Run) (err error) {
	r.Info(fmt.Sprintf("waiting for run %d to end", run.ID))
	for pause := time.Second; run.Active() && err == nil; pause = min(pause*3/2, 30*time.Second) {
		if err = sleep(ctx, pause); err == nil {
			run, err = r.GitHub.Run(ctx, run.ID)
		}
	}
	return err
}

// rerun returns the reply, if the run cannot be started again.
func (r *run) rerun(ctx context.Context, run github.Run) (reply string, err error) {
	if run.ID == 0 {
		return fmt.Sprintf("`%s` has no review run to rerun.", review.Short(r.target.Head)) + pushAnEmptyCommit, nil
	}
	err = r.apply(ctx, []publish.Write{{Action: publish.Rerun, ID: run.ID, Attempt: run.Attempt}})
	if errors.Is(err, github.ErrRunTooOld) {
		return "The review's run is too old to rerun." + pushAnEmptyCommit, nil
	}
	if err == nil && !r.Inputs.DryRun {
		r.Info(fmt.Sprintf("started run %d again", run.ID))
	}
	return "", err
}
