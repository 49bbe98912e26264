package e2e

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
	"github.com/org/review/pkg/verdict"
)

// opened returns a world with one pull request, whose run is due.
func opened(t *testing.T) *world {
	w := newWorld(t.TempDir())
	t.Cleanup(w.close)
	w.t = t
	w.open("feature", nil)
	w.start(w.pull.Event("pull_request", "opened"), githubtest.Workflow{})
	return w
}

func withCodex(t *testing.T) []string {
	if testing.Short() {
		t.Skip("runs the real Codex")
	}
	return []string{"INPUT_ENGINE=codex", "INPUT_ENGINE_PATH=" + testbed.NeedCodex(t)}
}

// A process is one job of the built binary.
type process struct {
	*exec.Cmd
	log bytes.Buffer
}

func (w *world) launch(env ...string) *process {
	p := &process{Cmd: exec.CommandContext(w.t.Context(), binary, "run")}
	p.Env = append(append(w.environment(), w.jobEnvironment()...), env...)
	p.Stdout, p.Stderr, p.Dir = &p.log, &p.log, w.dir
	must(0, p.Start())
	return p
}

func (p *process) getenv(name string) (value string) {
	for _, variable := range p.Env {
		if v, ok := strings.CutPrefix(variable, name+"="); ok {
			value = v
		}
	}
	return value
}

func (p *process) file(variable string) string { return string(must(os.ReadFile(p.getenv(variable)))) }

func (p *process) expect(t testing.TB, code int) *process {
	t.Helper()
	_ = p.Wait() // the exit code tells
	if got := p.ProcessState.ExitCode(); got != code {
		t.Fatalf("exit code %d, want %d\n%s", got, code, &p.log)
	}
	return p
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain until " + what)
		}
	}
}

func roots(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "codex-review-*"))) }

// running reports whether any process was started on a file below dir.
func running(dir string) bool {
	return bytes.Contains(must(exec.Command("ps", "-A", "-ww", "-o", "args").Output()), []byte(dir))
}

func (w *world) waitForPass(t *testing.T, pass string) {
	t.Helper()
	eventually(t, "the model is asked", func() bool { return len(w.lastRequests(pass)) > 0 })
}

func TestSignalLeavesNothingAndTheRejectionStands(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			codex, w := withCodex(t), opened(t)
			w.setModel(nil, false, []string{"standard", "reject"})
			w.setModel(nil, false, []string{"adversarial", "hang"})
			p := w.launch(codex...)
			w.waitForPass(t, "adversarial")
			temp := p.getenv("RUNNER_TEMP")
			if !running(temp) || len(roots(temp)) != 1 {
				t.Fatal("the engine and its root cannot be seen, so their end would prove nothing")
			}
			must(0, p.Process.Signal(signal))
			p.expect(t, 3)
			if running(temp) || len(roots(temp)) > 0 || !strings.Contains(p.file("GITHUB_OUTPUT"), "status=FAILED") {
				t.Fatalf("left behind: processes %v, roots %v; outputs:\n%s", running(temp), roots(temp), p.file("GITHUB_OUTPUT"))
			}

			w.setModel(nil, false, []string{"*", "approve"})
			w.launch(codex...).expect(t, 1)
			if n := len(w.lastRequests("standard")); n > 0 {
				t.Errorf("the pass that had rejected made %d more requests", n)
			}
		})
	}
}

func TestACancelledWeighingLeavesItsBlockerOpenAndTheRerunOnlyWeighs(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		w := opened(t)
		w.setModel(nil, false, []string{"adversarial", "reject"})
		w.weigh(nil, false, []string{"hang"})
		p := w.launch()
		w.waitForPass(t, weighing)
		must(0, p.Process.Signal(signal))
		p.expect(t, map[syscall.Signal]int{syscall.SIGTERM: 3, syscall.SIGKILL: -1}[signal])

		w.setModel(nil, false, []string{"*", "approve"})
		w.weigh(nil, false, nil)
		w.launch().expect(t, 1)
		if passes, weighings := len(w.lastRequests("*")), len(w.lastRequests(weighing)); passes != 0 || weighings != 1 {
			t.Errorf("after %s: %d requests of passes, and %d of the weighing", signal, passes, weighings)
		}
	}
}

func TestGCAfterSIGKILL(t *testing.T) {
	t.Parallel()
	codex, w := withCodex(t), opened(t)
	w.setModel(nil, false, []string{"*", "hang"})
	temp, target := t.TempDir(), t.TempDir()
	env := slices.Concat(codex, []string{"RUNNER_TEMP=" + temp})
	live := w.launch(env...)
	w.waitForPass(t, "standard")
	liveRoot := roots(temp)[0]
	killed := w.launch(env...)
	w.waitForPass(t, "standard")
	killedRoot := slices.DeleteFunc(roots(temp), func(root string) bool { return root == liveRoot })[0]
	must(0, killed.Process.Kill())
	killed.expect(t, -1)
	eventually(t, "the killed run's engine is gone", func() bool { return !running(killedRoot) })

	kept := []string{filepath.Join(target, "precious"), filepath.Join(temp, "codex-review-unmarked", "precious")}
	for _, path := range kept {
		must(0, os.MkdirAll(path, 0o755))
	}
	must(0, os.Symlink(target, filepath.Join(killedRoot, "link")))
	must(0, os.Symlink(target, filepath.Join(temp, "codex-review-link")))
	gc := exec.Command(binary, "gc")
	gc.Env = []string{"RUNNER_TEMP=" + temp}
	if out := string(must(gc.Output())); strings.Count(out, "\n") != 1 || !strings.Contains(out, killedRoot) {
		t.Errorf("gc printed %q", out)
	}
	if _, err := os.Lstat(killedRoot); err == nil {
		t.Error("the killed run's root is still there")
	}
	for _, path := range append(kept, liveRoot) {
		if _, err := os.Stat(path); err != nil {
			t.Error(err)
		}
	}
	must(0, live.Process.Signal(syscall.SIGTERM))
	live.expect(t, 3)
}

// The built binary has no way to be made to panic, so this runs its pipeline here.
func TestPanicIsFailedAndLeavesNothing(t *testing.T) {
	for _, at := range []string{"changed since", "standard: started", "adversarial: APPROVE"} {
		w, temp := opened(t), t.TempDir()
		inputs := map[string]string{"engine": "openai", "base-url": w.model.URL, "github-token": w.token, "min-free-bytes": "0"}
		crash := func(message string) {
			if strings.Contains(message, at) {
				panic("planted")
			}
		}
		result := pipeline.Pipeline{
			Inputs: must(config.ParseInputs(func(name string) string { return inputs[name] })),
			GitHub: must(github.New(github.Options{APIURL: w.gh.APIURL, Token: w.token, Repository: "org/app"})), ServerURL: w.gh.URL, Repository: "org/app",
			TempDir: temp, Env: func(string) string { return "" }, Info: crash, Warn: crash,
		}.PullRequest(context.Background(), pipeline.Target{Number: 1})
		if result.Outcome.Status != review.Failed || result.ExitCode() != 3 || !strings.Contains(result.Outcome.Failure.Cause, "planted") || len(roots(temp)) > 0 {
			t.Errorf("a panic at %q gave %+v, and left %v", at, result.Outcome, roots(temp))
		}
	}
}

func TestAwkwardRunner(t *testing.T) {
	t.Parallel()
	codex, w := withCodex(t), opened(t)
	temp := filepath.Join(t.TempDir(), `it's "a" $path`)
	for _, home := range []string{"", "/proc/read-only"} {
		w.launch(append(codex, "HOME="+home, "RUNNER_TEMP="+temp, "INPUT_API_KEY="+apiKey+"\n", "INPUT_REUSE=false")...).expect(t, 0)
		if got := w.lastRequests("*")[0].Credential; got != apiKey {
			t.Errorf("the provider got the key %q", got)
		}
	}
}

func TestRunnersLogin(t *testing.T) {
	t.Parallel()
	codex, w := withCodex(t), opened(t)
	must(0, modeltest.WriteKeyLogin(filepath.Join(w.dir, "home", ".codex-review-auth"), "the-logins-own-key"))
	env := slices.Concat(codex, []string{"INPUT_API_KEY=", "INPUT_PARALLEL_PASSES=true"})
	w.launch(env...).expect(t, 0)
	if got := w.lastRequests("*")[0].Credential; got != "the-logins-own-key" {
		t.Errorf("the provider got the key %q", got)
	}
	w.setModel(nil, false, []string{"*", "http", "401"})
	if log := w.launch(env...).expect(t, 3).log.String(); !strings.Contains(log, "test-runner") || !strings.Contains(log, " login") {
		t.Errorf("an expired login names no runner, or no command:\n%s", log)
	}
}

func TestRebuttalDuringAReviewIsHeardByARerun(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	w := opened(t)
	release := make(chan struct{})
	finish := sync.OnceFunc(func() { close(release) })
	defer finish()
	w.custom = func(r modeltest.Request) modeltest.Reply {
		<-release
		return modeltest.Honest(r, modeltest.Rejection(divisionByZero(verdict.Blocker)))
	}
	review := w.launch()
	w.waitForPass(t, "standard")
	w.say(nil, false, []string{"author", "/rebuttal written early"})
	command := w.launch()
	eventually(t, "the comment's job waits", func() bool {
		return strings.Contains(fmt.Sprint(w.gh.Requests()), fmt.Sprint("/actions/runs/", w.review.ID))
	})
	finish()
	review.expect(t, 1)
	w.repo.FinishRun(w.review.ID, "failure")
	command.expect(t, 0)

	if w.current = w.repo.Run(w.review.ID); w.current.Attempt != 2 {
		t.Fatalf("the review was not rerun:\n%s", &command.log)
	}
	w.launch().expect(t, 1)
	if !strings.Contains(w.lastRequests("standard")[0].Prompt, "written early") {
		t.Error("the rerun did not hear the rebuttal")
	}
}
