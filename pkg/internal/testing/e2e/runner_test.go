package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// A runner has the workflow run that the next `run` belongs to.
type runner struct {
	current githubtest.Run
	// review is the last run that was no comment's.
	review githubtest.Run
	// token is the review job's. A comment's job gets the permissions of its own workflow.
	token string
	jobs  int
	// requestsBefore is how many the model had when the last job began.
	requestsBefore int
}

func init() {
	define(map[string]verb{
		"engine": (*world).useEngine, "token": (*world).useToken, "event": (*world).event, "rerun": (*world).rerun,
		"run": (*world).run, "job": (*world).job, "finish": (*world).finish, "output": (*world).output, "summary": (*world).summary,
	})
}

// declared reads the permissions of a job in one of the project's workflows.
func declared(file, job string) githubtest.Permissions {
	var workflow struct {
		Jobs map[string]struct{ Permissions githubtest.Permissions }
	}
	must(0, yaml.Unmarshal(must(os.ReadFile(filepath.Join(project, file))), &workflow))
	if len(workflow.Jobs[job].Permissions) == 0 {
		panic(file + " declares no permissions for " + job)
	}
	return workflow.Jobs[job].Permissions
}

// engine codex: use the real Codex from here on. A quick run skips the script.
func (w *world) useEngine(ts *testscript.TestScript, _ bool, args []string) {
	if testing.Short() {
		panic("write `[short] skip` before `engine " + args[0] + "`")
	}
	ts.Setenv("INPUT_ENGINE", args[0])
	ts.Setenv("INPUT_ENGINE_PATH", testbed.NeedCodex(w.t))
}

// token job|app SCOPE=ACCESS..., token user LOGIN, token declared FILE JOB.
func (w *world) useToken(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "job":
		w.token = w.repo.JobToken(options(args[1:]))
	case "app":
		w.token = w.gh.AppToken("gate", options(args[1:]))
	case "user":
		w.token = w.gh.UserToken(args[1])
	case "declared":
		w.token = w.repo.JobToken(declared(args[1], args[2]))
	}
	ts.Setenv("TOKEN", w.token)
}

// event NAME ACTION [workflow=FILE job=NAME]: start a run for the pull request.
func (w *world) event(_ *testscript.TestScript, _ bool, args []string) {
	var workflow githubtest.Workflow
	if set := options(args[2:]); set["workflow"] != "" {
		workflow = githubtest.Workflow{Path: ".github/workflows/" + set["workflow"], Name: set["workflow"], Jobs: []string{set["job"]}}
	}
	w.start(w.pull.Event(args[0], args[1]), workflow)
}

func (w *world) start(event githubtest.Event, workflow githubtest.Workflow) {
	if w.current = w.repo.StartRun(event, workflow); !onComment(event) {
		w.review = w.current
	}
}

func onComment(event githubtest.Event) bool { return strings.HasSuffix(event.Name, "_comment") }

// rerun: take up the one run that was queued again. `! rerun` asserts that none
// was, and `rerun button` is a person rerunning the review.
func (w *world) rerun(ts *testscript.TestScript, neg bool, args []string) {
	if len(args) > 0 {
		w.repo.Rerun(w.review.ID)
	}
	queued := slices.DeleteFunc(w.repo.Runs(), func(r githubtest.Run) bool { return r.Status != "queued" })
	if neg && len(queued) > 0 || !neg && len(queued) != 1 {
		ts.Fatalf("%d runs are queued", len(queued))
	}
	if !neg {
		w.current, w.review = queued[0], queued[0]
		ts.Setenv("RERUN", fmt.Sprint(queued[0].ID))
	}
}

// finish CONCLUSION: end the review's run, without running the program.
func (w *world) finish(_ *testscript.TestScript, _ bool, args []string) {
	w.repo.FinishRun(w.review.ID, args[0])
}

// job: set the runner's variables, for a script that starts `review run` itself.
func (w *world) job(ts *testscript.TestScript, _ bool, _ []string) {
	for _, variable := range w.jobEnvironment() {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
	ts.Setenv("RUN", fmt.Sprint(w.current.ID))
}

func (w *world) jobEnvironment() []string {
	if w.current.Conclusion == githubtest.StartupFailure {
		panic("a policy refused this run, so it has no job")
	}
	w.jobs++
	dir := filepath.Join(w.dir, fmt.Sprint("job-", w.jobs))
	must(0, os.MkdirAll(dir, 0o755))
	token := w.token
	if event := w.current.Event; onComment(event) {
		job := map[string]string{"issue_comment": "command", "pull_request_review_comment": "thread"}[event.Name]
		permissions := declared(commandsWorkflow.Path, job)
		if event.FromFork() { // a reply in a thread, whose run is the fork's own
			for scope := range permissions {
				permissions[scope] = "read"
			}
		}
		token = w.repo.JobToken(permissions)
	}
	w.gh.ClearLog()
	w.requestsBefore = len(w.model.Requests())
	w.mu.Lock()
	defer w.mu.Unlock()
	w.chosen = nil // the same prompt in a new job is no retry of the old conversation
	return append(w.repo.Env(w.current, dir), "INPUT_GITHUB_TOKEN="+token)
}

// run CODE [NAME=VALUE...] [FLAG...]: run `review run` as the current run's job, and
// expect that exit code. Every job must write its outputs, and leave no files.
func (w *world) run(ts *testscript.TestScript, _ bool, args []string) {
	w.job(ts, false, nil)
	run, flags := w.current, args[1:]
	for len(flags) > 0 && !strings.HasPrefix(flags[0], "-") {
		name, value, _ := strings.Cut(flags[0], "=")
		ts.Setenv(name, value)
		flags = flags[1:]
	}
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("review", append([]string{"run"}, flags...)...)); ok {
		code = exit.ExitCode()
	}
	if want, _ := strconv.Atoi(args[0]); code != want {
		ts.Fatalf("exit code %d, want %d", code, want)
	}
	w.repo.FinishRun(run.ID, map[bool]string{true: "success", false: "failure"}[code == 0])
	outputs := w.outputs(ts)
	for _, name := range []string{"status", "basis", "head-sha", "blocking-issues", "followup-recommendations", "report-path"} {
		if _, ok := outputs[name]; !ok {
			ts.Fatalf("the output %s is missing", name)
		}
	}
	ts.ReadFile(outputs["report-path"])
	ts.Setenv("REPORT", outputs["report-path"])
	ts.Setenv("DIGEST", cmp.Or(outputs["admission-digest"], ts.Getenv("DIGEST")))
	if left := must(filepath.Glob(filepath.Join(ts.Getenv("RUNNER_TEMP"), "codex-review-*"))); len(left) > 0 {
		ts.Fatalf("the run left %s", left)
	}
}

func (w *world) outputs(ts *testscript.TestScript) map[string]string {
	outputs := map[string]string{}
	for line := range strings.Lines(ts.ReadFile(ts.Getenv("GITHUB_OUTPUT"))) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		outputs[name] = value
	}
	return outputs
}

// output NAME REGEXP
func (w *world) output(ts *testscript.TestScript, neg bool, args []string) {
	match(ts, neg, w.outputs(ts)[args[0]], args[1])
}

// summary REGEXP
func (w *world) summary(ts *testscript.TestScript, neg bool, args []string) {
	match(ts, neg, ts.ReadFile(ts.Getenv("GITHUB_STEP_SUMMARY")), args[0])
}

func match(ts *testscript.TestScript, neg bool, text, pattern string) {
	if found := regexp.MustCompile("(?m)" + pattern).MatchString(text); found == neg {
		ts.Fatalf("match of %q is %v in:\n%.6000s", pattern, found, text)
	}
}
