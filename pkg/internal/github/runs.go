package github

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v66/github"
)

// Run is a workflow run, as of its latest attempt.
type Run struct {
	ID         int64
	WorkflowID int64
	Path       string // the workflow's file, such as .github/workflows/ci.yml
	Name       string
	Event      string
	Head       string
	HeadBranch string
	// HeadRepositoryID tells a fork's branch from one of the same name.
	HeadRepositoryID int64
	// PullRequests are the open ones that have this head branch. A fork's are never listed.
	PullRequests []int
	Status       string // "completed", or one of several words for active
	Conclusion   string // "" while it is active
	Attempt      int
	URL          string
	Created      time.Time // of the first attempt
}

// Active reports whether the run has yet to end.
func (r Run) Active() bool { return r.Status != "completed" }

func runOf(r *gogithub.WorkflowRun) Run {
	path, _, _ := strings.Cut(r.GetPath(), "@") // some paths end in @ref
	var numbers []int
	for _, pr := range r.PullRequests {
		numbers = append(numbers, pr.GetNumber())
	}
	return Run{
		PullRequests: numbers,
		ID:           r.GetID(), WorkflowID: r.GetWorkflowID(), Path: path, Name: r.GetName(), Event: r.GetEvent(),
		Head: r.GetHeadSHA(), HeadBranch: r.GetHeadBranch(), HeadRepositoryID: r.GetHeadRepository().GetID(),
		Status: r.GetStatus(), Conclusion: r.GetConclusion(), Attempt: r.GetRunAttempt(),
		URL: r.GetHTMLURL(), Created: r.GetCreatedAt().Time,
	}
}

// Runs lists the runs of every workflow for a head commit, newest first.
func (c *Client) Runs(ctx context.Context, head string) ([]Run, error) {
	if head == "" { // GitHub would list every run
		return nil, nil
	}
	runs, err := all(func(page gogithub.ListOptions) ([]*gogithub.WorkflowRun, *gogithub.Response, error) {
		list, resp, err := c.rest.Actions.ListRepositoryWorkflowRuns(ctx, c.owner, c.name,
			&gogithub.ListWorkflowRunsOptions{HeadSHA: head, ListOptions: page})
		if err != nil || list == nil {
			return nil, nil, err
		}
		return list.WorkflowRuns, resp, nil
	}, runOf)
	slices.SortFunc(runs, func(a, b Run) int { return cmp.Or(b.Created.Compare(a.Created), cmp.Compare(b.ID, a.ID)) })
	return runs, c.explain(err, readActions, "list the workflow runs of %.12s", head)
}

// Run reads one run.
func (c *Client) Run(ctx context.Context, id int64) (Run, error) {
	run, _, err := c.rest.Actions.GetWorkflowRunByID(ctx, c.owner, c.name, id)
	if err := identified(run.GetID(), err); err != nil {
		return Run{}, c.explain(err, readActions, "read workflow run %d", id)
	}
	return runOf(run), nil
}

// Job is one job of a run. Its name is also its check's.
type Job struct{ Name, Status, Conclusion string }

// Jobs lists the jobs of a run's latest attempt.
func (c *Client) Jobs(ctx context.Context, runID int64) ([]Job, error) {
	jobs, err := all(func(page gogithub.ListOptions) ([]*gogithub.WorkflowJob, *gogithub.Response, error) {
		list, resp, err := c.rest.Actions.ListWorkflowJobs(ctx, c.owner, c.name, runID,
			&gogithub.ListWorkflowJobsOptions{ListOptions: page})
		if err != nil || list == nil {
			return nil, nil, err
		}
		return list.Jobs, resp, nil
	}, func(j *gogithub.WorkflowJob) Job { return Job{j.GetName(), j.GetStatus(), j.GetConclusion()} })
	return jobs, c.explain(err, readActions, "list the jobs of workflow run %d", runID)
}

// Rerun starts one new attempt of all of a run's jobs. It can fail with
// ErrRunActive or ErrRunTooOld.
func (c *Client) Rerun(ctx context.Context, run Run) error {
	err := c.once(ctx, func() error {
		_, err := c.rest.Actions.RerunWorkflowByID(ctx, c.owner, c.name, run.ID)
		return err
	}, func() (bool, error) {
		now, err := c.Run(ctx, run.ID)
		return now.Attempt > run.Attempt, err
	})
	switch {
	case says(err, "already running"):
		return explainAs(err, ErrRunActive, "rerun workflow run %d", run.ID).Hintf("wait for it to end")
	case says(err, "unable to retry", "cannot be retried", "cannot be rerun"):
		return explainAs(err, ErrRunTooOld, "rerun workflow run %d", run.ID).Hintf("push an empty commit to start a new run")
	}
	return c.explain(err, writeActions, "rerun workflow run %d", run.ID)
}
