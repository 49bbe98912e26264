package engines_test

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/codex"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// These tests put a shell script in the place of Codex, to do what the real one does only by accident.

const (
	saysApproved = `echo '{"type":"item.completed","item":{"id":"1","type":"agent_message","text":"APPROVE"}}'` + "\n"
	completes    = `echo '{"type":"turn.completed","usage":{"input_tokens":7,"output_tokens":1}}'` + "\n"
	sandboxWorks = `read -r probe <probe; echo "$probe"`
	// namespacesDenied is what the real sandbox says where it may make no user namespace.
	namespacesDenied = `echo 'bwrap: Creating new namespace failed' >&2; exit 1`
)

type impostor struct{ version, sandbox, exec string }

func (i impostor) rig(t *testing.T) *rig {
	r := newRig(t, "openai", approve)
	r.config.Name = "codex"
	r.useLogin()
	if i.sandbox == "" {
		i.sandbox = sandboxWorks
	}
	if i.version == "" {
		i.version = codex.Version
	}
	r.config.Path = r.write("impostor/bin/codex",
		"#!/bin/sh\ncase $1 in\n--version) echo codex-cli "+i.version+";;\nsandbox) "+i.sandbox+";;\nexec) "+i.exec+"\n;;\nesac\n")
	return r
}

func TestHugeOutputTakesLittleMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("writes 200 MiB through pipes")
	}
	r := impostor{exec: `for size in 12 100; do
printf '{"type":"item.completed","item":{"type":"command_execution","aggregated_output":"'
head -c $((size << 20)) /dev/zero | tr '\0' x; echo '"}}'
done
head -c 104857600 /dev/zero >&2
` + saysApproved + completes}.rig(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	answer := r.answer()
	runtime.ReadMemStats(&after)
	if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; answer.Text != "APPROVE" || allocated > 64 {
		t.Errorf("got %.80q, having allocated %d MiB", answer.Text, allocated)
	}
}

func TestAVerdictNeedsAGoodEnd(t *testing.T) {
	long := func(size string) string {
		return `printf '{"type":"item.completed","item":{"type":"agent_message","text":"'; head -c ` + size + ` /dev/zero | tr '\0' x; echo '"}}'` + "\n"
	}
	for name, c := range map[string]struct{ exec, phrase string }{
		"no completed turn":  {saysApproved, "without completing"},
		"a failed turn":      {saysApproved + `echo '{"type":"turn.failed","error":{"message":"it fell over"}}'` + "\n" + completes, "it fell over"},
		"exit 1":             {saysApproved + completes + "echo 'a panic' >&2; exit 1", "a panic"},
		"killed":             {saysApproved + completes + "kill -9 $$", "signal: killed"},
		"an unknown flag":    {`echo "error: unexpected argument '--ignore-rules' found" >&2; exit 2`, "on runner \"build-7\" run `npm install -g @openai/codex@" + codex.Version},
		"a long answer":      {saysApproved + long("101") + completes, "max-output-bytes"},
		"a very long answer": {saysApproved + long("2000000") + completes, "max-output-bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			r := impostor{exec: c.exec}.rig(t)
			r.request.MaxOutputBytes = 100
			r.fails("", c.phrase)
		})
	}
}

func TestCodexGetsAMinimalEnvironment(t *testing.T) {
	for _, withKey := range []bool{false, true} {
		r := impostor{exec: "env >&2"}.rig(t)
		want := "CODEX_HOME HOME HTTPS_PROXY LANG PATH RUST_LOG TEMP TMP TMPDIR TZ"
		if withKey {
			r.config.APIKey, want = key, "CODEX_HOME HOME LANG PATH REVIEW_PROXY_TOKEN RUST_LOG TEMP TMP TMPDIR"
		}
		r.env = map[string]string{"PATH": ".:/usr/bin::/bin", "LANG": "C", "HTTPS_PROXY": "http://127.0.0.1:1", "GITHUB_TOKEN": "t", "OPENAI_API_KEY": key}
		var env strings.Builder
		r.request.Stderr = &env
		r.fails("")
		var names []string
		for line := range strings.Lines(env.String()) {
			if name, _, _ := strings.Cut(line, "="); !slices.Contains([]string{"PWD", "OLDPWD", "SHLVL", "_"}, name) {
				names = append(names, name)
			}
		}
		slices.Sort(names)
		if strings.Join(names, " ") != want || !strings.Contains(env.String(), "PATH=/usr/bin:/bin\n") {
			t.Errorf("want %s; got:\n%s", want, &env)
		}
	}
}

func TestCodexThatCannotReviewDoesNotOpen(t *testing.T) {
	t.Run("too old", func(t *testing.T) {
		impostor{version: "0.42.0", sandbox: "exit 2"}.rig(t).failsToOpen("", "0.42.0", "too old", `runner "build-7"`, "npm install -g @openai/codex@")
	})
	t.Run("a sandbox that reads nothing", func(t *testing.T) {
		impostor{sandbox: "exit 0"}.rig(t).failsToOpen("", "sandbox cannot start")
	})
	t.Run("half a package", func(t *testing.T) {
		r := impostor{}.rig(t)
		r.write("impostor/codex-package.json", "{}")
		r.failsToOpen("", "codex-code-mode-host is missing")
	})
	t.Run("no key and no login", func(t *testing.T) {
		r := impostor{}.rig(t)
		r.config.CodexHome = ""
		r.failsToOpen("", "no api-key", "no Codex login")
		r.config.CodexHome = r.path("empty")
		r.failsToOpen("", "codex login --device-auth")
	})
}

func TestOnlyAHostedRunnerIsReconfigured(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("user namespaces are Linux's")
	}
	const settings = "sysctl -e -w kernel.unprivileged_userns_clone=1 kernel.apparmor_restrict_unprivileged_userns=0"
	r := impostor{sandbox: `if [ -e "${0%/*}/sudo.log" ]; then ` + sandboxWorks + `; else ` + namespacesDenied + `; fi`}.rig(t)
	sudo := r.write("impostor/bin/sudo", "#!/bin/sh\necho \"$*\" >\"$0.log\"\n")
	r.env["PATH"] = r.path("impostor/bin") // alone, so that the real sudo cannot be found

	r.env["RUNNER_ENVIRONMENT"] = "self-hosted"
	r.failsToOpen("", "sandbox cannot start", "sudo "+settings, "bwrap: Creating")
	r.env["RUNNER_ENVIRONMENT"] = "github-hosted"
	r.open()
	if called, err := os.ReadFile(sudo + ".log"); string(called) != "-n "+settings+"\n" {
		t.Errorf("sudo got %q, %v", called, err)
	}
}

func TestBadConfigurationsDoNotOpen(t *testing.T) {
	for name, c := range map[string]struct {
		spoil  func(*rig)
		kind   fault.Kind
		phrase string
	}{
		"name":             {func(r *rig) { r.config.Name = "gemini" }, fault.Usage, "codex, claude, opencode, openai, anthropic"},
		"base URL":         {func(r *rig) { r.config.BaseURL = "localhost:8080/v1" }, fault.Usage, "base-url"},
		"key":              {func(r *rig) { r.config.APIKey = key + "\nmore" }, fault.Usage, "line break"},
		"no key":           {func(r *rig) { r.config.Name, r.config.BaseURL = "anthropic", "" }, "", "set api-key"},
		"engine path":      {func(r *rig) { r.config.Path = r.root }, fault.Usage, "engine-path"},
		"writable":         {func(r *rig) { r.config.Name, r.config.Writable = "claude", true }, fault.Usage, "cannot build"},
		"exposing the run": {func(r *rig) { r.config.Writable, r.config.Expose = true, []string{"/"} }, fault.Usage, "sandbox-paths"},
	} {
		t.Run(name, func(t *testing.T) {
			r := impostor{}.rig(t)
			c.spoil(r)
			r.failsToOpen(c.kind, c.phrase)
		})
	}
}

func TestAPromptThatCodexWouldCutIsRefused(t *testing.T) {
	r := impostor{exec: saysApproved + completes}.rig(t)
	r.request.Prompt = strings.Repeat("é", 1<<20)
	r.answer()
	r.request.Prompt += "."
	r.fails("", "1048577 characters")
}

func TestAServerThatLacksAnOptionIsAskedWithout(t *testing.T) {
	for name, option := range map[string]string{"openai": "response_format", "anthropic": "output_config.format"} {
		r := newRig(t, name, inTurn(
			modeltest.Status(400, `{"error":{"message":"This model does not support the effort parameter."}}`),
			modeltest.Status(400, `{"error":{"message":"`+option+`: not supported"}}`),
		))
		r.config.APIKey = "" // as a server of one's own may have none
		wantVerdict(t, r.answer().Text, modeltest.Approval())
		if last := r.lastRequest(); last.Number != 2 || last.Effort != "" || last.Credential != "" ||
			strings.Contains(string(last.Raw), "json_schema") || !strings.Contains(last.Text, schema) {
			t.Errorf("%s: request %d was %s", name, last.Number, last.Raw)
		}
		newRig(t, name, always(modeltest.Status(400, `{"error":{"message":"no effort helps"}}`))).fails("", "HTTP 400", "no effort helps")
	}
}

func TestAnthropicGetsASchemaWithoutRanges(t *testing.T) {
	r := newRig(t, "anthropic", approve)
	r.request.Schema = []byte(`{"properties": {"z": {"type": "integer", "maximum": 5, "minimum": -1, "description": "a \"minimum\":1"},
		"minimum": {"minimum": 1, "maximum": 2, "type": "integer"}}}`)
	r.answer()
	const want = `"schema":{"properties":{"z":{"type":"integer","description":"a \"minimum\":1"},"minimum":{"type":"integer"}}}`
	if raw := string(r.lastRequest().Raw); !strings.Contains(raw, want) {
		t.Error(raw)
	}
}

func TestAModelThatWritesLessIsAskedForLess(t *testing.T) {
	tooMany := modeltest.Status(400, `{"error":{"message":"max_tokens: 64000 > 8192, which is the maximum allowed number of output tokens"}}`)
	r := newRig(t, "anthropic", inTurn(tooMany))
	r.answer()
	if raw := string(r.lastRequest().Raw); !strings.Contains(raw, `"max_tokens":8192`) {
		t.Error(raw)
	}
	newRig(t, "anthropic", always(tooMany)).fails("", "HTTP 400", "8192")
}

func TestAServerThatCutsThePromptGivesNoAnswer(t *testing.T) {
	reading := func(name string, tokens int64) *rig {
		r := newRig(t, name, always(modeltest.Blind(modeltest.Approval()).Using(review.Usage{Input: tokens, Output: 1})))
		r.request.Prompt = strings.Repeat("word +     }\n", 5000)
		return r
	}
	for _, name := range []string{"openai", "anthropic"} {
		reading(name, 4096).fails("", "only 4096 tokens of a prompt of 5000 words", "context window")
		reading(name, 5000).answer()
		reading(name, 1).answer()
	}
}
