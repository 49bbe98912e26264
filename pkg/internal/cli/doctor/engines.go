package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// standInKey gets an engine past its need for a key. Opening sends it nowhere.
const standInKey = "not-a-key"

// engines checks each pass's engine, and returns the passes whose engines could be opened.
func (d Doctor) engines(ctx context.Context) (ready []review.Pass) {
	root, err := workspace.Create(d.tempDir(), workspace.Options{Owner: "review doctor"})
	if err != nil {
		d.Report(skipped("engine", errors.New("it needs the disk")))
		return nil
	}
	defer root.Remove() //nolint:errcheck // `review gc` takes what is left
	list, _ := d.Inputs.ParsePasses()
	opens := map[string]bool{}
	for _, pass := range slices.DeleteFunc(d.Inputs.WithFallback(list), review.Pass.Static) {
		if _, seen := opens[pass.Engine]; !seen {
			c := passes.EngineConfig(d.Inputs, pass.Engine, d.Env)
			c.Scratch, c.Log = root.Path("engines"), d.Log
			opens[pass.Engine] = d.engine(ctx, c)
		}
		if opens[pass.Engine] {
			ready = append(ready, pass)
		}
	}
	if len(opens) == 0 {
		d.Report(skipped("engine", errors.New("no pass uses a model")))
	}
	return ready
}

// engine reports on the program and on the key apart. Opening stops at a missing
// key, which would hide a broken program until the next run.
func (d Doctor) engine(ctx context.Context, c engine.Config) (opens bool) {
	facts, _ := engines.Lookup(c.Name)
	var found string
	c.Found = func(path, version string) {
		found = c.Name + " " + cmp.Or(version, "of an unknown version") + " at " + path
	}
	program := open(ctx, c)
	var key error
	if program != nil {
		own, standIn := program, c
		standIn.APIKey, standIn.Workload = standInKey, nil
		if program = open(ctx, standIn); program == nil || program.Error() != own.Error() {
			key = own
		}
	}
	switch {
	case facts.Builds:
		d.Report(result("engine", program, "%s runs, and its sandbox can read", found))
	case facts.Version != "":
		d.Report(result("engine", program, "%s runs", found))
	default:
		d.Report(result("engine", program, "%s needs no program", c.Name))
	}
	switch {
	case c.Workload != nil:
		d.Report(result("key", key, "%s has the job's identity; --live shows whether the provider takes it", c.Name))
	case c.APIKey != "":
		d.Report(result("key", key, "%s has an API key; --live shows whether the provider takes it", c.Name))
	case c.Proxied():
		d.Report(result("key", key, "%s has api-headers; --live shows whether the provider takes them", c.Name))
	case facts.Login:
		d.Report(result("key", key, "%s has a login; --live shows whether it has expired", c.Name))
	default:
		d.Report(result("key", key, "%s has none, and relies on base-url to need none", c.Name))
	}
	return program == nil && key == nil
}

func open(ctx context.Context, c engine.Config) error {
	opened, err := engines.Open(ctx, c)
	if err != nil {
		return err
	}
	return opened.Close()
}
