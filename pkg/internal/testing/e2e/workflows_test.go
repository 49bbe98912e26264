package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

type concurrency struct{ Group, Queue string }

// A shippedJob is a job that runs the action, in a workflow that users copy.
type shippedJob struct {
	Uses        string
	Permissions githubtest.Permissions
	Concurrency concurrency
	Steps       []struct{ Uses string }
}

// shippedWorkflows returns the text of each workflow that users copy, by its file.
func shippedWorkflows() map[string]string {
	sources := map[string]string{"README.md": example("README.md", "name")}
	for _, pattern := range []string{"examples/*.yml", ".github/workflows/codex-review*.yml"} {
		for _, path := range must(filepath.Glob(filepath.Join(project, pattern))) {
			name := must(filepath.Rel(project, path))
			sources[name] = page(name)
		}
	}
	return sources
}

func shippedJobs(t *testing.T) map[string]shippedJob {
	jobs := map[string]shippedJob{}
	for name, source := range shippedWorkflows() {
		var workflow struct {
			Concurrency concurrency
			Jobs        map[string]shippedJob
		}
		must(0, yaml.Unmarshal([]byte(source), &workflow))
		for id, job := range workflow.Jobs {
			if job.Uses == "" && !slices.ContainsFunc(job.Steps, func(s struct{ Uses string }) bool { return strings.HasPrefix(s.Uses, "org/review@") }) {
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

// GitHub refuses to start a call that grants too little, or passes a secret that is not declared.
func TestCallerFitsTheReusableWorkflow(t *testing.T) {
	const caller, called = "examples/org-caller.yml", "examples/org-reusable.yml"
	if diff := cmp.Diff(declared(called, "review"), declared(caller, "review")); diff != "" {
		t.Errorf("permissions (-needed +granted):\n%s", diff)
	}
	// actionlint checks a call only within one repository.
	dir := t.TempDir()
	must(0, os.MkdirAll(dir+"/.git", 0o755))
	must(0, os.MkdirAll(dir+"/.github/workflows", 0o755))
	must(0, os.WriteFile(dir+"/.github/workflows/review.yml", []byte(page(called)), 0o644))
	local := strings.Replace(page(caller), "acme/review-policy/.github/workflows/review.yml@main", "./.github/workflows/review.yml", 1)
	for source, valid := range map[string]bool{local: true, strings.Replace(local, "OPENAI_API_KEY:", "OTHER:", 1): false} {
		must(0, os.WriteFile(dir+"/.github/workflows/caller.yml", []byte(source), 0o644))
		lint := exec.Command(testbed.Program(t, "actionlint"), "-config-file", must(filepath.Abs(project+"/.github/actionlint.yaml")))
		lint.Dir = dir
		if out, err := lint.CombinedOutput(); (err == nil) != valid {
			t.Errorf("valid: %v, but actionlint ended with %v\n%s", valid, err, out)
		}
	}
}

const threadEvent = "pull_request_review_comment"

// GitHub runs a pull request's own copy of a workflow for a reply in a thread.
func TestNoSecretReachesAThreadsJob(t *testing.T) {
	seen := 0
	for name, source := range shippedWorkflows() {
		var workflow struct {
			On, Jobs map[string]yaml.Node
			Env      map[string]string
		}
		must(0, yaml.Unmarshal([]byte(source), &workflow))
		if _, ok := workflow.On[threadEvent]; !ok {
			continue
		}
		seen++
		for id, node := range workflow.Jobs {
			var job struct{ If string }
			must(0, node.Decode(&job))
			// That event has no issue.
			runs := !strings.HasPrefix(job.If, "github.event.issue.pull_request && ")
			if runs && strings.Contains(string(must(yaml.Marshal(&node)))+fmt.Sprint(workflow.Env), "secrets") {
				t.Errorf("job %s in %s has a secret", id, name)
			}
		}
	}
	if seen != 2 {
		t.Errorf("%d workflows hear a thread", seen)
	}
}

// act evaluates the conditions. It opens a socket towards a public address to learn its
// own, so it runs in a network namespace that has nothing but loopback.
func TestWhichJobACommentStarts(t *testing.T) {
	if testing.Short() {
		t.Skip("runs act")
	}
	t.Parallel()
	repository := t.TempDir()
	must(0, os.MkdirAll(repository+"/.github/workflows", 0o755))
	steps := regexp.MustCompile(`(?m)^    steps:\n(?:      .*\n)+`)
	for _, name := range []string{".github/workflows/codex-review-rebuttal.yml", "examples/org-commands.yml"} {
		source := steps.ReplaceAllLiteralString(page(name), "    steps: [{run: 'echo started=${{ github.job }}'}]\n")
		source = strings.Replace(source, "name: Codex Review commands", "name: "+filepath.Base(name), 1)
		must(0, os.WriteFile(repository+"/.github/workflows/"+filepath.Base(name), []byte(source), 0o644))
	}
	const (
		onPull   = `"issue": {"pull_request": {"url": "a"}}`
		inThread = `"pull_request": {"head": {"repo": {"full_name": "org/app"}}}`
		quoted   = "> A coupon makes the charge negative\r\n\r\n/Rebuttal：it is capped"
	)
	for _, c := range []struct{ event, where, body, want string }{
		{"issue_comment", onPull, quoted, "command command"},
		{"issue_comment", `"issue": {"number": 1}`, quoted, ""},
		{threadEvent, inThread, quoted, "thread thread"},
		{threadEvent, inThread, "Fixed, thanks.", ""},
		{threadEvent, inThread, "<!-- codex-review:reply -->\nComment `/rebuttal <why>`.", ""},
		{threadEvent, strings.Replace(inThread, "org/", "stranger/", 1), quoted, ""},
	} {
		home := t.TempDir()
		must(0, os.WriteFile(home+"/event.json", fmt.Appendf(nil, `{%s, "comment": {"body": %q}}`, c.where, c.body), 0o644))
		act := exec.Command(testbed.Program(t, "unshare"), "--map-root-user", "--net", "sh", "-c", `"$0" link set lo up && exec "$@"`, testbed.Program(t, "ip"),
			testbed.Program(t, "act"), c.event, "-C", repository, "-e", home+"/event.json", "-P", "ubuntu-latest=-self-hosted",
			"--no-cache-server", "--container-daemon-socket", "-", "-s", "GITHUB_TOKEN=fake", "--env", "GITHUB_REPOSITORY=org/app")
		act.Env = []string{"PATH=/usr/bin:/bin", "HOME=" + home, "ACT_DISABLE_VERSION_CHECK=1"}
		out, err := act.CombinedOutput()
		var started []string
		for _, m := range regexp.MustCompile(`\| started=(\w+)`).FindAllStringSubmatch(string(out), -1) {
			started = append(started, m[1])
		}
		if got := strings.Join(started, " "); err != nil || got != c.want {
			t.Errorf("%+v: started %q, and ended with %v\n%s", c, got, err, out)
		}
	}
}
