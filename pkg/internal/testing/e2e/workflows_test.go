package e2e

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

type concurrency struct{ Group, Queue string }

// A shippedJob is a job that runs the action, in a workflow that users copy.
type shippedJob struct {
	Permissions githubtest.Permissions
	Concurrency concurrency
	Steps       []struct{ Uses string }
}

func shippedJobs(t *testing.T) map[string]shippedJob {
	sources := map[string]string{"README.md": example("README.md")}
	for _, pattern := range []string{"examples/*.yml", ".github/workflows/codex-review*.yml"} {
		for _, path := range must(filepath.Glob(filepath.Join(project, pattern))) {
			name := must(filepath.Rel(project, path))
			sources[name] = page(name)
		}
	}
	jobs := map[string]shippedJob{}
	for name, source := range sources {
		var workflow struct {
			Concurrency concurrency
			Jobs        map[string]shippedJob
		}
		must(0, yaml.Unmarshal([]byte(source), &workflow))
		for id, job := range workflow.Jobs {
			if !slices.ContainsFunc(job.Steps, func(s struct{ Uses string }) bool { return strings.HasPrefix(s.Uses, "org/review@") }) {
				t.Errorf("job %s in %s does not run the action", id, name)
			}
			if job.Concurrency.Group == "" {
				job.Concurrency = workflow.Concurrency
			}
			jobs["job "+id+" in "+name] = job
		}
	}
	return jobs
}

// Opening a pull request with two labels starts three runs, and only the newest counts.
func TestNewestOfThreeRunsReports(t *testing.T) {
	t.Parallel()
	w := opened(t)
	w.repo.Protect(githubtest.Protection{Checks: map[string]int64{"Codex Review": 0}})
	threeRuns := func(c concurrency) githubtest.MergeState {
		var runs []githubtest.Run
		for _, action := range []string{"opened", "labeled", "labeled"} {
			runs = append(runs, w.repo.StartRun(w.pull.Event("pull_request", action), githubtest.Workflow{Group: c.Group, Queue: c.Queue}))
		}
		for _, run := range runs {
			if w.repo.Run(run.ID).Status == "in_progress" {
				w.repo.FinishRun(run.ID, "success")
			}
		}
		return w.pull.MergeState()
	}
	if state := threeRuns(concurrency{Group: "control"}); state != githubtest.Blocked {
		t.Errorf("without a queue the pull request is %s", state)
	}
	for name, job := range shippedJobs(t) {
		if state := threeRuns(job.Concurrency); state != githubtest.Clean {
			t.Errorf("with %s the pull request is %s", name, state)
		}
	}
}

// A private repository may hide a comment's editor from any other job.
func TestEveryJobMayReadIssues(t *testing.T) {
	for name, job := range shippedJobs(t) {
		if job.Permissions["issues"] != "read" {
			t.Errorf("%s lacks issues: read", name)
		}
	}
}
