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
	"github.com/org/review/pkg/internal/engine/opencode"
)

// The vendors, which name the inputs that hold their keys and endpoints.
const (
	OpenAI    = "openai"
	Anthropic = "anthropic"
)

// The models of the engines that have no default of their own.
const (
	openAIModel    = "gpt-6.2-sol"
	anthropicModel = "claude-sonnet-5-5"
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
	// DefaultModel is empty if the engine's program chooses.
	DefaultModel string
	// Version is that of the pinned program, if there is one.
	Version string

	open func(context.Context, engine.Config) (engine.Engine, error)
}

var all = []Facts{
	{Name: "codex", Vendor: OpenAI, ReadsFiles: true, Builds: true, Login: true, Version: codex.Version, open: codex.Open},
	{Name: "claude", Vendor: Anthropic, ReadsFiles: true, Version: claude.Version, open: claude.Open},
	{Name: "opencode", Vendor: OpenAI, ReadsFiles: true, DefaultModel: openAIModel, Version: opencode.Version, open: opencode.Open},
	{Name: "openai", Vendor: OpenAI, DefaultModel: openAIModel, open: direct.OpenAI},
	{Name: "anthropic", Vendor: Anthropic, DefaultModel: anthropicModel, open: direct.Anthropic},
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

// Model is the given model, or else the named engine's default. It is "" where the
// engine's program chooses, and for the static pass.
func Model(name, model string) string {
	facts, _ := Lookup(name)
	return cmp.Or(model, facts.DefaultModel)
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
	r.Prompt = strings.ToValidUTF8(r.Prompt, "\uFFFD")
	r.Model = cmp.Or(r.Model, e.facts.DefaultModel)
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
