package passes

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
)

// Engines opens each engine once, in the background, so that installing and the
// preflight overlap the diff and the export. Its methods are for one goroutine.
type Engines struct {
	// Inputs decide each engine's key, endpoint and sandbox.
	Inputs  config.Reviewing
	Scratch string
	Env     func(string) string
	Log     func(string)

	opening map[string]*opening
}

type opening struct {
	cancel context.CancelFunc
	wait   func() (*engines.Engine, error)
}

// Warm starts to open the passes' engines.
func (e *Engines) Warm(ctx context.Context, passes []review.Pass) {
	for _, pass := range passes {
		if pass.Static() || e.opening[pass.Engine] != nil {
			continue
		}
		ctx, cancel := context.WithCancel(ctx)
		c := EngineConfig(e.Inputs, pass.Engine, e.Env)
		c.Scratch, c.Log = e.Scratch, e.Log
		o := &opening{cancel, sync.OnceValues(func() (opened *engines.Engine, err error) {
			defer Recover(&err)
			return engines.Open(ctx, c)
		})}
		go o.wait() //nolint:errcheck // whoever needs the engine gets the error
		if e.opening == nil {
			e.opening = map[string]*opening{}
		}
		e.opening[pass.Engine] = o
	}
}

// Close stops what is still opening, and closes the rest.
func (e *Engines) Close() {
	for _, o := range e.opening {
		o.cancel()
		if opened, err := o.wait(); err == nil {
			_ = opened.Close() // its files are in the run's root, which goes next
		}
	}
	e.opening = nil
}

// EngineConfig is how the inputs have an engine opened.
func EngineConfig(in config.Reviewing, name string, env func(string) string) engine.Config {
	facts, _ := engines.Lookup(name) // opening reports an unknown name
	c := engine.Config{
		Name: name, Access: in.Access(name), CodexHome: in.CodexHome, CacheDir: cacheDir(env), Env: env,
		Writable: in.Sandbox == config.WorkspaceWrite && facts.Builds, Expose: in.SandboxPaths.Items(),
	}
	if in.AtTerminal {
		c.KeyHint = keyHint(config.Variable(c.KeyInput), strings.ToUpper(facts.Vendor)+"_API_KEY", env)
	}
	if name == string(in.Engine) {
		c.Path = in.EnginePath
	}
	return c
}

// keyHint says how to give a key in a shell, which may hold one that is not known to be for this address.
func keyHint(ours, theirs string, env func(string) string) string {
	if env(theirs) != "" {
		return fmt.Sprintf("%s is read only where no other address is set; to use it all the same, run `export %s=\"$%[1]s\"`", theirs, ours)
	}
	return fmt.Sprintf("run `export %s=KEY`", ours)
}

func cacheDir(env func(string) string) string {
	dir := cmp.Or(env("RUNNER_TOOL_CACHE"), env("XDG_CACHE_HOME"))
	if home := env("HOME"); dir == "" && home != "" {
		dir = filepath.Join(home, ".cache")
	}
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "codex-review")
}
