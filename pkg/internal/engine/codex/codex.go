// Package codex drives the Codex program.
//
// [Open] finds Codex or installs it, checks its version, and proves that its
// sandbox can read, all before any model is called. Each Ask is one `codex
// exec` under a permission profile that shows it the request's directory and the
// system's programs, and nothing else. With a key, Codex talks to the key proxy.
// With a login it talks to the provider itself, and is metered by its events.
//
// Codex exits 0 in several ways that are no review. An answer therefore needs
// exit 0, a completed turn, a message after the last command, and a history
// that was never compacted.
package codex

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// maxPromptChars is where Codex stops reading its input.
const maxPromptChars = 1 << 20

// Engine is an installed Codex with a working sandbox.
type Engine struct {
	config  engine.Config
	program string
	// home is CODEX_HOME: the login's, or with a key an empty one of ours.
	home string
}

// Open prepares Codex. The configuration is one that package engines has completed.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	e := &Engine{config: c, home: filepath.Join(c.Scratch, "codex-home")}
	var err error
	if !c.Proxied() {
		e.home, err = findLogin(c)
	} else {
		err = os.Mkdir(e.home, 0o700)
	}
	if err != nil {
		return nil, err
	}
	if e.program, err = locate(ctx, c); err != nil {
		return nil, err
	}
	var tooOld error
	var checking sync.WaitGroup
	checking.Go(func() { tooOld = release.Check(ctx, c, e.program) })
	blind := e.preflight(ctx)
	checking.Wait()
	return e, cmp.Or(tooOld, blind)
}

// Ask runs one conversation.
func (e *Engine) Ask(ctx context.Context, r engine.Request) (engine.Answer, error) {
	if n := utf8.RuneCountInString(r.Prompt); n > maxPromptChars {
		return engine.Answer{}, fault.New("the prompt has %d characters, and Codex reads %d at most", n, maxPromptChars).
			Hintf("shorten the project's prompts, or lower max-metadata-bytes")
	}
	if !e.config.Proxied() {
		return e.askWithLogin(ctx, r)
	}
	route := e.config.Proxy(proxy.Responses, r)
	route.Screen = refuseCompaction
	ctx, session, err := proxy.Start(ctx, route)
	if err != nil {
		return engine.Answer{}, err
	}
	t := &turn{request: r}
	last, err := session.Close(e.exec(ctx, t, proxyProvider(session.URL), tokenVariable+"="+session.Token))
	// A message that only Codex remembers came before the model's last, wordless response.
	if last.Text == "" {
		t.message = ""
	}
	return engine.Answer{Text: t.message, Model: cmp.Or(t.model, last.Model)}, err
}

// exec runs Codex once, with the settings and variables that lead it to its provider.
func (e *Engine) exec(ctx context.Context, t *turn, provider []string, env ...string) error {
	r := t.request
	home, err := process.NewHome(e.config.Scratch)
	if err != nil {
		return err
	}
	defer home.Remove()
	args, err := e.arguments(r, home, provider)
	if err != nil {
		return err
	}
	err = process.Run(ctx, process.Command{
		Path: e.program, Args: args, Dir: r.Dir, Stdin: r.Prompt,
		Env:  append(append(e.environment(home), "RUST_LOG="+traceFilter), env...),
		Line: t.event, MaxLine: r.MaxEventBytes(), Trace: t.trace, Stdout: r.Events, Stderr: r.Stderr,
	})
	return e.explain(t, err)
}

func (e *Engine) environment(home process.Home) []string {
	var inherit []string
	if !e.config.Proxied() {
		inherit = networkVariables
	}
	path := []string{process.SearchPath(e.config.Env)}
	for _, toolchain := range e.config.Expose {
		path = append(path, filepath.Join(toolchain, "bin"))
	}
	return append(home.Env(e.config.Env, inherit...), "CODEX_HOME="+e.home, "PATH="+strings.Join(path, ":"))
}
