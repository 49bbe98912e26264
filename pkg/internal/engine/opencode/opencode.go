// Package opencode drives opencode.
//
// Each Ask is one `opencode run` behind the key proxy, in an empty home, with
// tools that read, search and list. opencode obeys the instruction files beside
// any file that it reads under the directory where it started, and has no switch
// against that. So it starts in an empty directory, and is given the request's
// as the one outside directory that it may read: the tree needs no copy, and
// its files keep their names. opencode compares paths without resolving
// symbolic links, so the request's directory must hold none.
package opencode

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/codex"
	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/engine/process"
	"github.com/org/review/pkg/internal/engine/proxy"
)

var switches = []string{
	// Nothing is loaded from the disk.
	"OPENCODE_DISABLE_PROJECT_CONFIG=1", "OPENCODE_DISABLE_CLAUDE_CODE=1", "OPENCODE_DISABLE_EXTERNAL_SKILLS=1",
	"OPENCODE_DISABLE_DEFAULT_PLUGINS=1", "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER=1", "OPENCODE_DISABLE_FFF=1",
	// Nothing goes anywhere but to the proxy.
	"OPENCODE_DISABLE_AUTOUPDATE=1", "OPENCODE_DISABLE_MODELS_FETCH=1", "OPENCODE_DISABLE_LSP_DOWNLOAD=1", "npm_config_offline=true",
	// The change is never swapped for a summary.
	"OPENCODE_DISABLE_AUTOCOMPACT=1", "OPENCODE_DISABLE_PRUNE=1",
}

// projectRoot stands in for git, and tells opencode that the start directory is
// the root of its project. Whatever the switches say, opencode runs the plug-ins
// of every directory up to that root, which without a repository is "/".
const projectRoot = `#!/bin/sh
case "$*" in
*--show-toplevel) echo . ;;
*--git-dir | *--git-common-dir) echo .git ;;
*) exit 1 ;;
esac
`

// Engine is an installed opencode.
type Engine struct {
	config  engine.Config
	program string
	ripgrep string
	// start is the empty directory. All conversations have the same, since opencode
	// names it before the prompt, where a difference would keep them from sharing a cache.
	start string
}

// Open finds or installs opencode, and the rg that it would otherwise download
// unchecked. The configuration is one that package engines has completed.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	e := &Engine{config: c, start: filepath.Join(c.Scratch, "start")}
	err := os.MkdirAll(filepath.Join(e.start, ".git"), 0o700)
	if err != nil {
		return nil, err
	}
	if e.program, err = program.Find(ctx, c); err != nil {
		return nil, err
	}
	if e.ripgrep, err = codex.Ripgrep(ctx, c); err != nil {
		return nil, err
	}
	return e, release.Check(ctx, c, e.program)
}

// Ask runs one conversation.
func (e *Engine) Ask(ctx context.Context, r engine.Request) (engine.Answer, error) {
	home, err := process.NewHome(e.config.Scratch)
	if err != nil {
		return engine.Answer{}, err
	}
	defer home.Remove()
	if err := e.furnish(home); err != nil {
		return engine.Answer{}, err
	}
	// Other servers may speak nothing but Chat Completions.
	wire := proxy.Chat
	if e.config.BaseURL == "" || models.NeedsResponses(r.Model) {
		wire = proxy.Responses
	}
	ctx, session, err := proxy.Start(ctx, e.config.Proxy(wire, r))
	if err != nil {
		return engine.Answer{}, err
	}
	env := append(home.Env(e.config.Env), switches...)
	env = append(env, "OPENCODE_CONFIG_CONTENT="+configure(r, wire, session),
		"PATH="+home.Path("bin")+":"+process.SearchPath(e.config.Env), "OPENCODE_MODELS_PATH="+home.Path("models.json"))
	t := &turn{request: r}
	err = process.Run(ctx, process.Command{
		// A title of ours saves the model call that would make one up.
		Path: e.program, Args: []string{"run", "--format", "json", "--pure", "--agent", ours, "--title", ours},
		Dir: e.start, Env: env, Stdin: r.Prompt,
		Line: t.event, MaxLine: r.MaxEventBytes(), Stdout: r.Events, Stderr: r.Stderr,
	})
	// The answer is the last response's text, which the proxy has whole.
	last, err := session.Close(t.conclude(err))
	return engine.Answer{Text: last.Text, Model: last.Model}, err
}

// furnish makes a home in which opencode finds nothing to download.
func (e *Engine) furnish(home process.Home) error {
	const installed = `{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`
	settings := home.Path("home/.config/opencode")
	return errors.Join(
		os.MkdirAll(filepath.Join(settings, "node_modules"), 0o700),
		os.WriteFile(filepath.Join(settings, "package-lock.json"), []byte(installed), 0o600),
		os.Mkdir(home.Path("bin"), 0o700),
		os.WriteFile(home.Path("bin/git"), []byte(projectRoot), 0o700),
		os.WriteFile(home.Path("models.json"), []byte("{}"), 0o600),
		os.Symlink(e.ripgrep, home.Path("bin/rg")),
	)
}

// turn follows one run of opencode.
type turn struct {
	request engine.Request
	// reason is why the latest step ended.
	reason  string
	failure string
}

type event struct {
	Type string `json:"type"`
	Part struct {
		Tool   string `json:"tool"`
		Reason string `json:"reason"`
		State  struct {
			Input json.RawMessage `json:"input"`
		} `json:"state"`
	} `json:"part"`
	Error json.RawMessage `json:"error"`
}

func (t *turn) event(line []byte, _ bool) error {
	var e event
	_ = json.Unmarshal(line, &e) // an event that we cannot read is none that we need, or leaves the run unfinished
	switch e.Type {
	case "tool_use":
		t.request.Step(e.Part.Tool + " " + string(e.Part.State.Input))
	case "step_start", "step_finish":
		t.reason = e.Part.Reason
	case "error":
		t.failure = cmp.Or(string(e.Error), "an error")
	}
	return nil
}

func (t *turn) conclude(err error) error {
	if exit, ok := errors.AsType[*process.ExitError](err); ok {
		return engine.Crashed(release.Title, exit.Status, cmp.Or(t.failure, exit.Stderr))
	}
	if err == nil && (t.failure != "" || t.reason != "stop") {
		return engine.Crashed(release.Title, "it ended before the model did", t.failure)
	}
	return err
}
