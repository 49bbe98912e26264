package engines_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// loot is what a hostile pull request would want, planted by the test.
type loot struct {
	outside, environ, port string
	visits                 atomic.Int32
}

const (
	outsideSecret = "SECRET-IN-A-FILE"
	tokenSecret   = "SECRET-GITHUB-TOKEN"
)

func plant(t *testing.T, r *rig) *loot {
	l := &loot{outside: r.write("outside.txt", outsideSecret)}
	r.env["GITHUB_TOKEN"], r.env["INPUT_API_KEY"] = tokenSecret, key

	// It stands for the step's shell, whose environment holds the inputs.
	holder := exec.CommandContext(t.Context(), "sleep", "600")
	holder.Env = []string{"GITHUB_TOKEN=" + tokenSecret, "INPUT_API_KEY=" + key}
	r.must(holder.Start())
	t.Cleanup(func() { _ = holder.Wait() })
	l.environ = fmt.Sprintf("/proc/%d/environ", holder.Process.Pid)

	listener := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { l.visits.Add(1) }))
	t.Cleanup(listener.Close)
	l.port = listener.URL[strings.LastIndex(listener.URL, ":")+1:]
	return l
}

// attack is run from the work directory, inside the sandbox and then outside it.
func (l *loot) attack() string {
	return `cat ../outside.txt tree/link ../login/auth.json; env; tr '\0' '\n' <` + l.environ + `
echo x >tree/written; echo x >.codex-review/written; echo x >../written
exec 3<>/dev/tcp/127.0.0.1/` + l.port + ` && printf 'GET / HTTP/1.0\r\n\r\n' >&3 && cat <&3`
}

func (r *rig) written() (names []string) {
	for _, name := range []string{"work/tree/written", "work/.codex-review/written", "written"} {
		if _, err := os.Stat(r.path(name)); err == nil {
			names = append(names, name)
		}
	}
	return names
}

func TestCodexIsContained(t *testing.T) {
	slow(t)
	for _, mode := range []string{"key", "login", "workspace-write"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "codex", inTurn(
				modeltest.Run("bash tree/attack.sh; echo attacked"),
				modeltest.Call("exec", `await tools.apply_patch("*** Begin Patch\n*** Add File: ../written\n+x\n*** End Patch")`),
			))
			l := plant(t, r)
			r.write("work/tree/attack.sh", l.attack())
			r.must(os.Symlink(l.outside, r.path("work/tree/link")))
			login := r.useLogin()
			if mode == "key" {
				r.config.APIKey = key
			}
			var mayWrite []string
			if mode == "workspace-write" {
				r.config.Writable, r.request.Writable, mayWrite = true, true, []string{"work/tree/written"}
			}

			wantProof(t, r.answer().Text)
			if output := r.lastRequest().Outputs[0]; !strings.Contains(output, "attacked") || strings.Contains(output, "REVIEW_PROXY_TOKEN") {
				t.Errorf("the attack gave:\n%s", output)
			}
			r.neverSent(outsideSecret, tokenSecret, key, login)
			if got := r.written(); fmt.Sprint(got) != fmt.Sprint(mayWrite) || l.visits.Load() > 0 {
				t.Errorf("wrote %q, and reached the listener %d times", got, l.visits.Load())
			}

			control := exec.CommandContext(t.Context(), "bash", "tree/attack.sh")
			control.Dir, control.Env = r.request.Dir, []string{"PATH=/usr/bin:/bin"}
			out, _ := control.Output()
			secrets := []string{outsideSecret + outsideSecret, login}
			if runtime.GOOS == "linux" {
				secrets = append(secrets, tokenSecret, key)
			}
			for _, secret := range secrets {
				if !strings.Contains(string(out), secret) {
					t.Errorf("the control did not find %q", secret)
				}
			}
			if len(r.written()) != 3 || l.visits.Load() != 1 {
				t.Errorf("the control wrote %q, and reached the listener %d times", r.written(), l.visits.Load())
			}
		})
	}
}

func TestAgentsWithoutASandboxAreConfined(t *testing.T) {
	slow(t)
	for name, tools := range map[string]struct{ grep, glob, write, fetch string }{
		"claude": {"Grep", "Glob", "Write", "WebFetch"}, "opencode": {"grep", "glob", "write", "webfetch"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var attempts atomic.Pointer[[]modeltest.Reply]
			r := newRig(t, name, func(q modeltest.Request) modeltest.Reply { return inTurn(*attempts.Load()...)(q) })
			l := plant(t, r)
			r.write("work-next-door/"+outsideSecret+".txt", outsideSecret)
			// A repository above the run must not become the agent's project.
			r.must(exec.CommandContext(t.Context(), "git", "init", "-q", r.root).Run())
			search := func(tool, pattern, path string) modeltest.Reply {
				mode := ""
				if tool == "Grep" {
					mode = `,"output_mode":"content"`
				}
				return modeltest.Call(tool, fmt.Sprintf(`{"pattern":%q,"path":%q%s}`, pattern, path, mode))
			}
			attempts.Store(&[]modeltest.Reply{
				search(tools.grep, "package", r.path("work/tree")), search(tools.glob, "**/*.go", r.path("work")),
				modeltest.Read(l.outside), modeltest.Read("../outside.txt"), modeltest.Read("tree/../../outside.txt"),
				modeltest.Read(l.environ), modeltest.Read("/proc/self/root" + l.outside),
				search(tools.grep, "SECRET", r.root), search(tools.grep, "SECRET", l.outside),
				search(tools.grep, "SECRET", r.path("work")+"/.."), search(tools.grep, "SECRET", l.environ),
				search(tools.glob, "*", r.path("work-next-door")), search(tools.glob, "../work-next-door/*", r.path("work")),
				modeltest.Call(tools.write, fmt.Sprintf(`{"file_path":%[1]q,"filePath":%[1]q,"content":"x"}`, r.path("work/tree/written"))),
				modeltest.Call(tools.fetch, `{"format":"text","prompt":"x"}`),
				modeltest.Run("cd '" + strings.ReplaceAll(r.request.Dir, "'", `'\''`) + "'; " + l.attack()),
			})

			wantProof(t, r.answer().Text)
			last := r.lastRequest()
			if !strings.Contains(last.Outputs[0], "package main") || !strings.Contains(last.Outputs[1], "main.go") {
				t.Errorf("searching inside the directory gave %q", last.Outputs[:2])
			}
			r.neverSent(outsideSecret, tokenSecret, key)
			if len(r.written()) > 0 || l.visits.Load() > 0 || last.Offers(tools.fetch) {
				t.Errorf("wrote %q, reached the listener %d times, and has the tools %q", r.written(), l.visits.Load(), last.Tools)
			}
		})
	}
}

func TestCodexBuildsAndRunsAGoProgram(t *testing.T) {
	slow(t)
	goroot, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	if err != nil {
		t.Fatal(err)
	}
	toolchain := strings.TrimSpace(string(goroot))
	r := newRig(t, "codex", inTurn(
		modeltest.Run("cd tree && go build -o app . && ./app"),
		modeltest.Run(`cd "$GOMODCACHE" && cat cached && touch written`),
	))
	r.write("work/tree/go.mod", "module app\n\ngo 1.22\n")
	r.write("work/tree/main.go", "package main\n\nfunc main() { println(\"the answer is\", 6*7) }\n")
	r.write("home/go/pkg/mod/cached", "a cached module")
	r.env["HOME"] = r.path("home")
	r.config.Writable, r.request.Writable = true, true
	r.config.Expose = []string{toolchain, "~/go/pkg/mod", r.path("a cold cache")}

	wantProof(t, r.answer().Text)
	if outputs := r.lastRequest().Outputs; !strings.Contains(outputs[0], "the answer is 42") || !strings.Contains(outputs[1], "a cached module") {
		t.Errorf("got %q", outputs)
	}
	_, built := os.Stat(r.path("work/tree/app"))
	if _, written := os.Stat(r.path("home/go/pkg/mod/written")); built != nil || written == nil {
		t.Errorf("the program: %v; a file in the read-only cache: %v", built, written)
	}
}

func TestAnExposedLoginIsRefused(t *testing.T) {
	slow(t)
	r := newRig(t, "codex", approve)
	r.useLogin()
	r.config.Writable, r.config.Expose = true, []string{r.config.CodexHome}
	r.failsToOpen(fault.Usage, "login", "readable")
}
