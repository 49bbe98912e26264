package pipeline

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// CheckName is the name of the required check, and so of its job.
const CheckName = "Codex Review"

// check finds the newest of a head's runs that is this pull request's review.
func (c commandJob) check(ctx context.Context, runs []github.Run) (run github.Run, check gate.Check, err error) {
	if runs, err = c.reviewRuns(ctx, runs); err != nil || len(runs) == 0 {
		return run, check, err
	}
	run = runs[0]
	check = gate.Check{Active: run.Active(), Passed: run.Conclusion == "success", Since: runs[len(runs)-1].Created}
	for _, earlier := range runs {
		check.Reruns += earlier.Attempt - 1
	}
	return run, check, nil
}

// reviewRuns picks, newest first, the runs of the workflow that has the check: the one
// that our comments name, or else the one with a job of the check's name.
func (c commandJob) reviewRuns(ctx context.Context, runs []github.Run) ([]github.Run, error) {
	posts := c.thread.posts(c.thread.Comments...)
	for _, posted := range c.thread.Reviews {
		posts = append(posts, c.thread.posts(posted.Comment)...)
	}
	named := func(run github.Run) bool {
		return slices.ContainsFunc(posts, func(p review.Post) bool { return p.Header.Run == run.ID })
	}
	runs = slices.DeleteFunc(runs, func(run github.Run) bool {
		// A command in a thread has a run on the head too, which our reply may name.
		return strings.HasPrefix(run.Event, "pull_request_review") || !named(run) && !startedBy(run, c.thread.live, c.thread.Siblings)
	})
	i := slices.IndexFunc(runs, named)
	for j := 0; i < 0 && j < len(runs); j++ {
		jobs, err := c.GitHub.Jobs(ctx, runs[j].ID)
		if err != nil {
			return nil, err
		}
		// A job that waits for others is not listed yet, and a called workflow's has a prefix.
		isCheck := func(job github.Job) bool {
			return job.Name == CheckName || strings.HasSuffix(job.Name, " / "+CheckName)
		}
		if runs[j].Name == CheckName || slices.ContainsFunc(jobs, isCheck) {
			i = j
		}
	}
	if i < 0 {
		return nil, nil
	}
	workflow := runs[i].WorkflowID
	return slices.DeleteFunc(runs, func(run github.Run) bool { return run.WorkflowID != workflow }), nil
}

// startedBy reports whether only this pull request can have started a run of its head.
// GitHub does not say which did: another can have the same head, from another branch or
// fork, or from this very branch into another target.
func startedBy(run github.Run, pr review.PullRequest, siblings []review.PullRequest) bool {
	byPullRequest := strings.HasPrefix(run.Event, "pull_request")
	sameBranch := run.HeadBranch == pr.HeadBranch && (run.HeadRepositoryID == pr.HeadRepositoryID || min(run.HeadRepositoryID, pr.HeadRepositoryID) == 0)
	return byPullRequest && sameBranch && !slices.ContainsFunc(siblings, func(other review.PullRequest) bool {
		openThen := !run.Created.Before(other.Created) && (other.Open || !run.Created.After(other.Updated))
		ruledOut := other.Open && slices.Equal(run.PullRequests, []int{pr.Number})
		return other.Head == pr.Head && openThen && !ruledOut
	})
}

// await waits for a run to end. The job's own time limit bounds it.
func (c commandJob) await(ctx context.Context, run github.Run) (err error) {
	c.Info(fmt.Sprintf("waiting for run %d to end", run.ID))
	for pause := time.Second; run.Active() && err == nil; pause = min(pause*3/2, 30*time.Second) {
		if err = wait.For(ctx, pause); err == nil {
			run, err = c.GitHub.Run(ctx, run.ID)
		}
	}
	return err
}
