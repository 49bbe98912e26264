package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"time"
)

const (
	rerunWindow = 30 * 24 * time.Hour
	maxReruns   = 50
)

// Workflow is a workflow file. The zero value is .github/workflows/codex-review.yml,
// named Codex Review, with one job of that name.
type Workflow struct {
	Path, Name string
	Jobs       []string
	// Group is the value of its concurrency group, if any, and Queue that of `queue`.
	Group, Queue string
}

// Run is a workflow run. The fake runs nothing: a test starts the run, runs the
// program with Env, and finishes the run.
type Run struct {
	ID       int64
	Workflow Workflow
	// Event stays the same through reruns.
	Event Event
	// Status is "in_progress" at first, "queued" after a rerun, and then "completed".
	// It is "pending" while another run has its concurrency group.
	Status     string
	Conclusion string
	Attempt    int
	Created    time.Time
}

// StartupFailure is the conclusion of a run that a policy refused. It has no job.
const StartupFailure = "startup_failure"

// StartRun records a run. It is in progress, unless a policy refuses it or it must wait for its group.
func (r *Repo) StartRun(event Event, w Workflow) Run {
	defer r.s.lock()()
	w.Path, w.Name = cmp.Or(w.Path, ".github/workflows/codex-review.yml"), cmp.Or(w.Name, "Codex Review")
	if len(w.Jobs) == 0 {
		w.Jobs = []string{w.Name}
	}
	if r.workflowIDs[w.Path] == 0 {
		r.workflowIDs[w.Path] = r.s.nextID()
	}
	event.from, event.head = cmp.Or(event.from, r), cmp.Or(event.head, event.SHA) // for an Event of the test's own
	run := &Run{ID: r.s.nextID(), Workflow: w, Event: event, Status: "in_progress", Attempt: 1, Created: r.s.now()}
	if !r.allows(event.Name, w.Path) {
		run.Status, run.Conclusion, run.Workflow.Jobs = "completed", StartupFailure, nil
	} else if r.inGroup(w.Group, "in_progress") != nil {
		run.Status = "pending"
		// One run may wait. GitHub keeps either; the fake keeps the older, which does harm.
		if w.Queue != "max" && r.inGroup(w.Group, "pending") != nil {
			run.Status, run.Conclusion, run.Workflow.Jobs = "completed", "cancelled", nil
		}
	}
	r.runs = append(r.runs, run)
	return *run
}

// inGroup returns a concurrency group's oldest run with that status, or nil.
func (r *Repo) inGroup(group, status string) *Run {
	for _, run := range r.runs {
		if group != "" && run.Workflow.Group == group && run.Status == status {
			return run
		}
	}
	return nil
}

// FinishRun ends a run as "success", "failure" or "cancelled". The next of its group then starts.
func (r *Repo) FinishRun(id int64, conclusion string) {
	defer r.s.lock()()
	run := r.mustRun(id)
	run.Status, run.Conclusion = "completed", conclusion
	if next := r.inGroup(run.Workflow.Group, "pending"); next != nil {
		next.Status = "in_progress"
	}
}

// Rerun starts a run's next attempt, as a person does with the button.
func (r *Repo) Rerun(id int64) Run {
	defer r.s.lock()()
	run := r.mustRun(id)
	if objection := run.restart(r.s.now()); objection != "" {
		misuse("run %d: %s", id, objection)
	}
	return *run
}

// Run returns a run as it is now.
func (r *Repo) Run(id int64) Run {
	defer r.s.lock()()
	return *r.mustRun(id)
}

// Runs returns all runs, oldest first.
func (r *Repo) Runs() []Run {
	defer r.s.lock()()
	return copies(r.runs)
}

func (r *Repo) findRun(id int64) *Run {
	if i := slices.IndexFunc(r.runs, func(run *Run) bool { return run.ID == id }); i >= 0 {
		return r.runs[i]
	}
	return nil
}

func (r *Repo) mustRun(id int64) *Run {
	run := r.findRun(id)
	if run == nil {
		misuse("%s has no run %d", r.FullName, id)
	}
	return run
}

func (run *Run) restart(now time.Time) (objection string) {
	switch {
	case run.Status != "completed":
		return "This workflow is already running"
	case now.Sub(run.Created) > rerunWindow:
		return "Unable to retry this workflow run because it was created over a month ago"
	case run.Attempt > maxReruns, run.Conclusion == StartupFailure:
		return "This workflow run cannot be retried"
	}
	run.Status, run.Conclusion = "queued", ""
	run.Attempt++
	return ""
}

func (r *Repo) runJSON(run *Run) object {
	e, api := run.Event, r.api("/actions/runs/%d", run.ID)
	pulls := []object{}
	if p := e.pull; p != nil && p.from == r && p.open() {
		repo := object{"id": r.ID, "url": r.api(""), "name": r.name}
		pulls = append(pulls, object{
			"id": p.id, "number": p.Number, "url": r.api("/pulls/%d", p.Number),
			"head": object{"ref": p.branch, "sha": p.head, "repo": repo}, "base": object{"ref": p.target, "sha": p.base, "repo": repo},
		})
	}
	return object{
		"id": run.ID, "node_id": nodeID("WFR", run.ID), "run_number": slices.Index(r.runs, run) + 1, "run_attempt": run.Attempt,
		"workflow_id": r.workflowIDs[run.Workflow.Path], "path": run.Workflow.Path, "event": e.Name,
		"name": run.Workflow.Name, "display_title": run.Workflow.Name, "status": run.Status, "conclusion": orNull(run.Conclusion),
		"head_sha": e.head, "head_branch": e.branch, "head_commit": nil, "head_repository": e.from.json(), "repository": r.json(),
		"pull_requests": pulls, "url": api, "html_url": r.web("/actions/runs/%d", run.ID),
	}.all(run.Created, "created_at updated_at").links(api, "artifacts cancel check_suite jobs logs rerun workflow")
}

func listRuns(c *call) reply {
	head, event := c.query("head_sha"), c.query("event")
	runs := slices.DeleteFunc(slices.Clone(c.repo.runs), func(run *Run) bool {
		return (head != "" && run.Event.head != head) || (event != "" && run.Event.Name != event)
	})
	slices.Reverse(runs)
	return countedPage(c, "workflow_runs", runs, c.repo.runJSON)
}

func getRun(c *call) reply {
	run := c.repo.findRun(c.id())
	if run == nil {
		return notFound()
	}
	return ok(c.repo.runJSON(run))
}

// listJobs shows every job in the state of its run.
func listJobs(c *call) reply {
	r, run := c.repo, c.repo.findRun(c.id())
	if run == nil {
		return notFound()
	}
	return countedPage(c, "jobs", run.Workflow.Jobs, func(name string) object {
		id := checkRun{run, name}.id()
		return object{
			"id": id, "node_id": nodeID("CR", id), "name": name, "status": run.Status, "conclusion": orNull(run.Conclusion),
			"run_id": run.ID, "run_attempt": run.Attempt, "workflow_name": run.Workflow.Name, "labels": []string{},
			"head_sha": run.Event.head, "head_branch": run.Event.branch,
			"url": r.api("/actions/jobs/%d", id), "run_url": r.api("/actions/runs/%d", run.ID), "check_run_url": r.api("/check-runs/%d", id),
		}.all(run.Created, "created_at started_at").
			all(nil, "completed_at html_url runner_id runner_name runner_group_id runner_group_name")
	})
}

func rerun(c *call) reply {
	run := c.repo.findRun(c.id())
	if run == nil {
		return notFound()
	}
	if objection := run.restart(c.s.now()); objection != "" {
		return refuse(http.StatusForbidden, objection)
	}
	return created(object{})
}
