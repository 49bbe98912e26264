// Package engines lists the model engines by name, and opens one.
//
// [Lookup] gives the [Facts] that are known without opening anything. [Open]
// checks and completes a configuration, then has the engine install and test
// itself. The [Engine] that it returns does for every engine what they all must:
// it completes a request, bounds the answer, and reports what was spent.
package engines

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/claude"
	"github.com/org/review/pkg/internal/engine/codex"
	"github.com/org/review/pkg/internal/engine/direct"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/engine/opencode"
)

// The vendors, which name the inputs that hold their keys and endpoints.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// Facts describe an engine.
type Facts struct {
	Name   string
	Vendor string
	// ReadsFiles is true of an agent, which must then give the read proof.
	ReadsFiles bool
	// Builds is true if it may have a Writable tree.
	Builds bool
	// Login is true if it can do without a key or an endpoint.
	Login bool
	// DefaultModel serves a request that names none, but for a login: there the program
	// chooses, since only it knows which models the plan has.
	DefaultModel string
	// Version is that of the pinned program, if there is one.
	Version string

	open func(context.Context, engine.Config) (engine.Engine, error)
}

var all = []Facts{
	{Name: "codex", Vendor: OpenAI, ReadsFiles: true, Builds: true, Login: true, DefaultModel: models.Astra, Version: codex.Version, open: codex.Open},
	{Name: "claude", Vendor: Anthropic, ReadsFiles: true, DefaultModel: models.Opus, Version: claude.Version, open: claude.Open},
	{Name: "opencode", Vendor: OpenAI, ReadsFiles: true, DefaultModel: models.Sol, Version: opencode.Version, open: opencode.Open},
	{Name: "openai", Vendor: OpenAI, DefaultModel: models.Sol, open: direct.OpenAI},
	{Name: "anthropic", Vendor: Anthropic, DefaultModel: models.Sonnet, open: direct.Anthropic},
}

// Names lists the engines, the default first.
func Names() (names []string) {
	for _, f := range all {
		names = append(names, f.Name)
	}
	return names
}

// Lookup returns the facts of an engine, or a usage fault that lists the names.
func Lookup(name string) (Facts, error) {
	if i := slices.Index(Names(), name); i >= 0 {
		return all[i], nil
	}
	return Facts{}, fault.Usagef("there is no engine %q", name).Hintf("choose one of %s", strings.Join(Names(), ", "))
}

// Model is the named model, or else the default. It is "" where the engine's program chooses.
func (f Facts) Model(named string, a engine.Access) string {
	if f.Login && !a.Proxied() {
		return named
	}
	return cmp.Or(named, f.DefaultModel)
}

// Engine is an open engine.
type Engine struct {
	facts  Facts
	config engine.Config
	inner  engine.Engine
}

// Open makes an engine ready. It calls no model, and needs no request's directory yet.
func Open(ctx context.Context, c engine.Config) (*Engine, error) {
	facts, err := Lookup(c.Name)
	if err != nil {
		return nil, err
	}
	if c, err = complete(c, facts); err != nil {
		return nil, err
	}
	e := &Engine{facts: facts, config: c}
	if e.inner, err = facts.open(ctx, c); err != nil {
		_ = e.Close() // the failure to open is the one to report
		return nil, cmp.Or(context.Cause(ctx), err)
	}
	return e, nil
}

// Close removes the engine's scratch files. No Ask may be running.
func (e *Engine) Close() error { return os.RemoveAll(e.config.Scratch) }

// Ask implements [engine.Engine].
func (e *Engine) Ask(ctx context.Context, r engine.Request) (engine.Answer, error) {
	r, err := e.prepare(r)
	if err != nil {
		return engine.Answer{}, err
	}
	before := r.Meter.Usage()
	answer, err := e.inner.Ask(ctx, r)
	answer.Usage = r.Meter.Since(before)
	answer.Model = cmp.Or(r.Model, answer.Model)
	if err == nil && r.MaxOutputBytes > 0 && len(answer.Text) > r.MaxOutputBytes {
		err = r.TooLong()
	}
	if err != nil {
		answer.Text = ""
		return answer, cmp.Or(context.Cause(ctx), err)
	}
	return answer, nil
}

func (e *Engine) prepare(r engine.Request) (_ engine.Request, err error) {
	if r.Writable && !e.config.Writable {
		return r, fault.Usagef("engine %s was not opened for sandbox: workspace-write", e.facts.Name)
	}
	shared := strings.ToValidUTF8(r.Prompt[:r.SharedBytes], "\uFFFD")
	r.Prompt, r.SharedBytes = shared+strings.ToValidUTF8(r.Prompt[r.SharedBytes:], "\uFFFD"), len(shared)
	if tokens := len(r.Prompt) / meter.BytesPerToken; r.ContextWindow > 0 && tokens > r.ContextWindow {
		return r, fault.New("the prompt has about %d tokens, more than context-window (%d)", tokens, r.ContextWindow).
			Hintf("lower batch-bytes in config.yml, or shorten the project's prompts")
	}
	r.Model = e.facts.Model(r.Model, e.config.Access)
	if r.Effort == engine.NoEffort {
		r.Effort = ""
	}
	if r.Meter == nil {
		r.Meter = meter.New(meter.Limits{}).Unit(r.Model)
	}
	if r.Progress == nil {
		r.Progress = func(string) {}
	}
	if e.facts.ReadsFiles {
		if r.Dir, err = workspace.RealPath(r.Dir); err == nil && engine.Within(e.config.Scratch, r.Dir) {
			err = fault.New("the engine's scratch directory is inside the directory that the reviewer reads")
		}
	}
	return r, err
}
