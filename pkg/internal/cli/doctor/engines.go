package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// standInKey gets an engine past its need for a key. Opening sends it nowhere.
const standInKey = "not-a-key"

func (d Doctor) engines(ctx context.Context) {
	root, err := workspace.Create(d.tempDir(), workspace.Options{Owner: "review doctor"})
	if err != nil {
		d.Report(skipped("engine", errors.New("it needs the disk")))
		return
	}
	defer root.Remove() //nolint:errcheck // `review gc` takes what is left
	list, _ := d.Inputs.ParsePasses()
	var seen []string
	for _, pass := range list {
		if !pass.Static() && !slices.Contains(seen, pass.Engine) {
			seen = append(seen, pass.Engine)
			c := passes.EngineConfig(d.Inputs, pass.Engine, d.Env)
			c.Scratch, c.Log = root.Path("engines"), d.Log
			d.engine(ctx, c)
		}
	}
	if seen == nil {
		d.Report(skipped("engine", errors.New("no pass uses a model")))
	}
}

// engine reports on the program and on the key apart. Opening stops at a missing
// key, which would hide a broken program until the next run.
func (d Doctor) engine(ctx context.Context, c engine.Config) {
	facts, _ := engines.Lookup(c.Name)
	var found string
	c.Found = func(path, version string) {
		found = c.Name + " " + cmp.Or(version, "of an unknown version") + " at " + path
	}
	program := open(ctx, c)
	var key error
	if program != nil {
		own, standIn := program, c
		standIn.APIKey = standInKey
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
	case c.APIKey != "":
		d.Report(result("key", key, "%s has an API key; only a review shows whether the provider takes it", c.Name))
	case facts.Login:
		d.Report(result("key", key, "%s has a login; only a review shows whether it has expired", c.Name))
	default:
		d.Report(result("key", key, "%s has none, and relies on base-url to need none", c.Name))
	}
}

func open(ctx context.Context, c engine.Config) error {
	opened, err := engines.Open(ctx, c)
	if err != nil {
		return err
	}
	return opened.Close()
}
