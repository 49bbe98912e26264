package engines_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// eachCredential runs a test of Codex behind the proxy, and on a login.
func eachCredential(t *testing.T, script modeltest.Script, test func(*testing.T, *rig)) {
	slow(t)
	for _, credential := range []string{"key", "login"} {
		t.Run(credential, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "codex", script)
			if credential == "login" {
				r.useLogin()
			}
			test(t, r)
		})
	}
}

func wantProof(t *testing.T, text string) {
	t.Helper()
	if !strings.Contains(text, proof) {
		t.Errorf("no read proof in %.300q", text)
	}
}

func TestCodexCompactionIsAFailure(t *testing.T) {
	full := modeltest.Read("tree/main.go").Using(review.Usage{Input: 5_000_000, Output: 1})
	eachCredential(t, inTurn(full), func(_ *testing.T, r *rig) { r.fails("", "context window") })
}

func TestCodexUsageLimitSaysUntilWhen(t *testing.T) {
	resets := time.Now().Add(72 * time.Hour).Truncate(time.Second)
	eachCredential(t, always(modeltest.UsageLimit(resets)), func(t *testing.T, r *rig) {
		r.env["TZ"] = "Asia/Tokyo"
		if late := r.fails(fault.Quota, "usage limit", "until").Until.Sub(resets); late < 0 || late > time.Minute {
			t.Errorf("the reset time is off by %v", late)
		}
	})
}

func TestCodexInterimApprovalIsNoAnswer(t *testing.T) {
	approval := modeltest.JSON(modeltest.Approval())
	for name, first := range map[string]modeltest.Reply{
		"before a command":   modeltest.Run("true").Saying(approval),
		"on a broken stream": modeltest.Say(approval).ThenBreak(),
	} {
		t.Run(name, func(t *testing.T) {
			eachCredential(t, inTurn(first, modeltest.Reply{}), func(t *testing.T, r *rig) {
				if text := r.answer().Text; text != "" {
					t.Errorf("got %q", text)
				}
			})
		})
	}
}

func TestCodexAnswersConcurrently(t *testing.T) {
	eachCredential(t, approve, func(t *testing.T, r *rig) {
		e := r.open()
		var asks sync.WaitGroup
		for range 4 {
			asks.Go(func() {
				answer, err := e.Ask(t.Context(), r.request)
				if err != nil || answer.Usage != (review.Usage{Requests: 2, Input: 2000, Cached: 400, Output: 100, Unpriced: 2100}) || answer.Model == "" {
					t.Errorf("got %+v, %#v", answer, err)
				}
				wantProof(t, answer.Text)
			})
		}
		asks.Wait()
		if n := r.model.Conversations(); n != 4 {
			t.Errorf("%d conversations", n)
		}
	})
}

func TestCodexOlderModelsUseAnotherTool(t *testing.T) {
	slow(t)
	r := newRig(t, "codex", approve)
	var events, progress bytes.Buffer
	r.request.Model, r.request.Events = "gpt-5.5", &events
	r.request.Progress = func(line string) { fmt.Fprintln(&progress, line) }
	wantProof(t, r.answer().Text)
	if !strings.Contains(events.String(), "turn.completed") || !strings.Contains(progress.String(), "read-proof.txt") {
		t.Errorf("events:\n%s\nprogress:\n%s", &events, &progress)
	}
}

func TestCodexLoginFailures(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		reply   modeltest.Reply
		kind    fault.Kind
		phrases []string
	}{
		"expired":            {modeltest.Status(401, ""), "", []string{`runner "build-7"`, `c'\''s $d/login' `, "codex login --device-auth"}},
		"quota":              {modeltest.Quota(), fault.Quota, []string{"quota"}},
		"over the allowance": {modeltest.Reply{}.ThenFail("rate_limit_exceeded", "Request too large for m. Please try again in 1ms."), "", []string{"waiting cannot help"}},
		"flagged":            {modeltest.Reply{}.ThenFail("cyber_policy", "This request has been flagged for possible cybersecurity risk."), "", []string{"refused to answer", "defects in your own code"}},
		"broken stream":      {modeltest.Blind(modeltest.Approval()).ThenBreak(), "", []string{"broke off"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "codex", always(c.reply))
			r.config.APIKey, r.config.CodexHome = "", r.path("login")
			r.must(modeltest.WriteKeyLogin(r.config.CodexHome, "sk-login"))
			r.fails(c.kind, c.phrases...)
		})
	}
}

func TestCodexLoginIsFoundAndOutlastsARateLimit(t *testing.T) {
	slow(t)
	r := newRig(t, "codex", inTurn(modeltest.Status(429, "").WithoutRetryAfter()))
	r.config.APIKey, r.env["HOME"] = "", r.path("home")
	token, err := modeltest.WriteLogin(r.path("home/.codex-review-auth"))
	r.must(errors.Join(err, modeltest.WriteKeyLogin(r.path("home/.codex"), "sk-personal")))
	wantProof(t, r.answer().Text)
	if got := r.lastRequest().Credential; got != token {
		t.Errorf("the credential is %q", got)
	}
}

func TestCodexLoginIsLockedUntilTheFirstResponse(t *testing.T) {
	slow(t)
	var starting, overlaps atomic.Int32
	bothStarted := make(chan struct{})
	r := newRig(t, "codex", func(q modeltest.Request) modeltest.Reply {
		if q.Turn > 0 {
			select {
			case <-bothStarted: // which a lock held for the whole pass would prevent
			case <-t.Context().Done():
			}
			return approve(q)
		}
		if starting.Add(1) > 1 {
			overlaps.Add(1)
		}
		time.Sleep(700 * time.Millisecond)
		starting.Add(-1)
		if q.Conversation == 1 {
			close(bothStarted)
		}
		return approve(q)
	})
	r.useLogin()
	var jobs sync.WaitGroup
	for range 2 {
		jobs.Go(func() {
			if _, err := r.ask(); err != nil {
				t.Error(err)
			}
		})
	}
	jobs.Wait()
	if overlaps.Load() > 0 {
		t.Error("two jobs started on the login at once")
	}
}

func TestCodexLoginIsMeteredByEvents(t *testing.T) {
	slow(t)
	for name, reply := range map[string]modeltest.Reply{
		"commands":              modeltest.Run("true"),
		"calls without a trace": modeltest.Call("exec", "text(1)"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, "codex", always(reply))
			r.useLogin()
			m := meter.New(meter.Limits{Requests: 3})
			r.request.Meter = m.Unit("")
			r.fails(fault.Budget, "max-requests")
			if m.Measured() {
				t.Error("a run that was cut short reported no tokens, yet they count as measured")
			}
		})
	}
	t.Run("tokens between units", func(t *testing.T) {
		t.Parallel()
		r := newRig(t, "codex", approve)
		r.useLogin()
		m := meter.New(meter.Limits{Tokens: 2100})
		r.request.Meter = m.Unit("")
		wantProof(t, r.answer().Text)
		r.request.Meter = m.Unit("")
		r.fails(fault.Budget, "max-tokens")
		if n := r.model.Conversations(); n != 1 {
			t.Errorf("%d conversations", n)
		}
	})
}

func TestCodexBehindTheLauncherOfNpm(t *testing.T) {
	slow(t)
	r := newRig(t, "codex", approve)
	launcher := r.write("prefix/lib/node_modules/@openai/codex/bin/codex.js", "#!/bin/sh\nexit 9\n")
	platform := "codex-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	nested := r.path("prefix/lib/node_modules/@openai/codex/node_modules/@openai")
	r.must(errors.Join(
		os.MkdirAll(nested, 0o755), os.Symlink(filepath.Dir(filepath.Dir(codexVendor(t))), filepath.Join(nested, platform)),
		os.Mkdir(r.path("prefix/bin"), 0o755), os.Symlink(launcher, r.path("prefix/bin/codex")),
	))
	r.config.Path, r.env["PATH"] = "", r.path("prefix/bin")+":/usr/bin:/bin"
	wantProof(t, r.answer().Text)
}

func TestCodexUsesTheModelsWholeWindow(t *testing.T) {
	eachCredential(t, func(q modeltest.Request) modeltest.Reply {
		return approve(q).Using(review.Usage{Input: 400_000, Output: 1})
	}, func(t *testing.T, r *rig) {
		wantProof(t, r.answer().Text)
		r.request.ContextWindow = 300_000
		r.fails("", "context window")
	})
}

func TestCodexIsToldNothingOfTheRun(t *testing.T) {
	eachCredential(t, approve, func(t *testing.T, r *rig) {
		r.answer()
		if told := r.model.Requests()[0].Text; strings.Contains(told, "c's") || strings.Contains(told, "c&apos;s") || len(told) > 2000 {
			t.Errorf("the model is told %d bytes, or this run's directory:\n%.3000s", len(told), told)
		}
	})
}
