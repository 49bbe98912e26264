package install

import (
	"context"
	"errors"
	"regexp"

	"golang.org/x/mod/semver"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
)

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// Release says which versions of a program take our flags.
type Release struct {
	// Title is the program's name in a sentence.
	Title string
	// Package is what a person installs with npm.
	Package        string
	Pinned, Oldest string
}

// Check fails if the program at path does not start, or is too old.
func (r Release) Check(ctx context.Context, c engine.Config, path string) error {
	home, err := process.NewHome(c.Scratch)
	if err != nil {
		return err
	}
	defer home.Remove()
	out, err := process.Output(ctx, process.Command{Path: path, Args: []string{"--version"}, Dir: home.Dir, Env: home.Env(c.Env)})
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err != nil {
		failed := r.reinstall(c, fault.New("%s at %s does not run on %s: %w", r.Title, path, c.Runner(), err))
		if exit, ok := errors.AsType[*process.ExitError](err); ok {
			failed.Detail = exit.Stderr
		}
		return failed
	}
	version := versionNumber.FindString(out)
	if c.Found != nil {
		c.Found(path, version)
	}
	// A build from source calls itself 0.0.0, and is judged by whether it takes the flags.
	if version != "" && version != "0.0.0" && semver.Compare("v"+version, "v"+r.Oldest) < 0 {
		return r.reinstall(c, fault.New("%s %s at %s on %s is too old: %s or later is needed", r.Title, version, path, c.Runner(), r.Oldest))
	}
	return nil
}

// Mismatch is the failure of a program that turned down one of our flags.
func (r Release) Mismatch(c engine.Config, path string) *fault.Error {
	return r.reinstall(c, fault.New("%s at %s on %s does not take our flags: it is too old, or too new", r.Title, path, c.Runner()))
}

func (r Release) reinstall(c engine.Config, e *fault.Error) *fault.Error {
	return e.Hintf("on %s run `npm install -g %s@%s`, or remove that program and engine-path to have the pinned version installed",
		c.Runner(), r.Package, r.Pinned)
}
