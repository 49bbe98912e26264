package engines_test

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

const (
	key    = "sk-planted-0123456789abcdefghijklmnopqrstuv"
	proof  = "00112233445566778899aabbccddeeff"
	prompt = "Review the change in tree/. Return the content of `.codex-review/read-proof.txt` as read_proof."
	schema = `{"type":"object","properties":{"verdict":{"type":"string","enum":["APPROVE","REJECT"]}},"required":["verdict"]}`
)

// rig is a run's directories, a scripted model, and an engine's configuration for them.
type rig struct {
	t       testing.TB
	root    string
	model   *modeltest.Server
	env     map[string]string
	config  engine.Config
	request engine.Request
}

// newRig sets up for the real program of an engine, in a directory whose name a careless quoting would break.
func newRig(t testing.TB, name string, script modeltest.Script) *rig {
	t.Helper()
	r := &rig{t: t, root: filepath.Join(t.TempDir(), `a "b" c's $d`), model: modeltest.Start(script)}
	t.Cleanup(r.model.Close)
	r.env = map[string]string{"PATH": "/usr/bin:/bin", "RUNNER_NAME": "build-7"}
	r.config = engine.Config{
		Name: name, Access: engine.Access{APIKey: key, BaseURL: r.model.URL}, Scratch: r.path("scratch"),
		Env: func(name string) string { return r.env[name] },
	}
	r.request = engine.Request{Prompt: prompt, Schema: []byte(schema), Effort: "high", Dir: r.path("work"), MaxOutputBytes: 1 << 20}
	switch name {
	case "codex":
		r.config.Path = filepath.Join(codexVendor(t), "bin", "codex")
	case "claude":
		r.config.Path = testbed.Path(t, "claude/claude")
	case "opencode":
		r.config.Path = opencodeProgram(t)
		r.env["PATH"] += ":" + filepath.Join(codexVendor(t), "codex-path") // for rg
	}
	r.write("work/.codex-review/read-proof.txt", proof+"\n")
	r.write("work/tree/main.go", "package main\n")
	return r
}

func codexVendor(t testing.TB) string {
	t.Helper()
	found, _ := filepath.Glob(filepath.Join(testbed.Path(t, "codex/vendor"), "*"))
	if len(found) != 1 {
		t.Fatalf("the test bed's Codex has these platforms: %q", found)
	}
	return found[0]
}

func opencodeProgram(t testing.TB) string {
	t.Helper()
	if runtime.GOOS != "linux" {
		return testbed.Program(t, "opencode") // none is pinned here
	}
	return testbed.Path(t, "opencode/bin/opencode")
}

// slow marks a test that runs a real agent, or more than a moment.
func slow(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("runs a real engine program")
	}
	t.Parallel()
}

func always(reply modeltest.Reply) modeltest.Script {
	return func(modeltest.Request) modeltest.Reply { return reply }
}

func approve(r modeltest.Request) modeltest.Reply { return modeltest.Honest(r, modeltest.Approval()) }

// inTurn gives one reply a request, then approves.
func inTurn(replies ...modeltest.Reply) modeltest.Script {
	return func(r modeltest.Request) modeltest.Reply {
		if r.Number < len(replies) {
			return replies[r.Number]
		}
		return approve(r)
	}
}

func (r *rig) path(name string) string { return filepath.Join(r.root, name) }

func (r *rig) write(name, content string) string {
	r.t.Helper()
	path := r.path(name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o755))
	r.must(os.WriteFile(path, []byte(content), 0o755))
	return path
}

func (r *rig) must(err error) {
	r.t.Helper()
	if f := fault.From(err); f != nil {
		r.t.Fatalf("%s\n%s\n%s", f.Cause, f.Hint, f.Detail)
	}
}

// useLogin swaps the key for a ChatGPT login, and returns its token.
func (r *rig) useLogin() string {
	r.t.Helper()
	r.config.APIKey, r.config.CodexHome = "", r.path("login")
	token, err := modeltest.WriteLogin(r.config.CodexHome)
	r.must(err)
	return token
}

func (r *rig) open() *engines.Engine {
	r.t.Helper()
	e, err := engines.Open(r.t.Context(), r.config)
	r.must(err)
	r.t.Cleanup(func() { r.must(e.Close()) })
	return e
}

// ask opens the engine and asks, with a deadline that only a broken test meets.
func (r *rig) ask() (engine.Answer, error) {
	r.t.Helper()
	ctx, cancel := context.WithTimeout(r.t.Context(), 3*time.Minute)
	defer cancel()
	return r.open().Ask(ctx, r.request)
}

func (r *rig) answer() engine.Answer {
	r.t.Helper()
	answer, err := r.ask()
	r.must(err)
	return answer
}

// fails asks, and wants no answer but a fault of that kind whose words hold the phrases.
func (r *rig) fails(kind fault.Kind, phrases ...string) fault.Error {
	r.t.Helper()
	answer, err := r.ask()
	if answer.Text != "" {
		r.t.Errorf("got the answer %.200q", answer.Text)
	}
	return wantFault(r.t, err, kind, phrases...)
}

// failsToOpen is fails for a fault that must come before any model call.
func (r *rig) failsToOpen(kind fault.Kind, phrases ...string) {
	r.t.Helper()
	_, err := engines.Open(r.t.Context(), r.config)
	wantFault(r.t, err, kind, phrases...)
	if n := len(r.model.Requests()); n > 0 {
		r.t.Errorf("the model was called %d times", n)
	}
	if left, _ := os.ReadDir(r.config.Scratch); len(left) > 0 {
		r.t.Errorf("left behind: %v", left)
	}
}

func wantFault(t testing.TB, err error, kind fault.Kind, phrases ...string) fault.Error {
	t.Helper()
	f := cmp.Or(fault.From(err), &fault.Error{Cause: "no error"})
	words := f.Cause + "\n" + f.Hint + "\n" + f.Detail
	if err == nil || f.Kind != kind || f.Hint == "" || strings.Contains(words, key) {
		t.Fatalf("want a fault of kind %q with a hint and without the key; got kind %q:\n%s", kind, f.Kind, words)
	}
	for _, phrase := range phrases {
		if !strings.Contains(words, phrase) {
			t.Errorf("want %q in:\n%s", phrase, words)
		}
	}
	return *f
}

// lastRequest is the model's last call, which holds the whole conversation.
func (r *rig) lastRequest() modeltest.Request {
	r.t.Helper()
	all := r.model.Requests()
	if len(all) == 0 {
		r.t.Fatal("the model was never called")
	}
	return all[len(all)-1]
}

// neverSent fails if any request's body holds one of the texts.
func (r *rig) neverSent(texts ...string) {
	r.t.Helper()
	for _, request := range r.model.Requests() {
		for _, text := range texts {
			if strings.Contains(string(request.Raw), text) {
				r.t.Errorf("request %d holds %q", request.Number, text)
			}
		}
	}
}
