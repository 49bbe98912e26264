// Package install finds an engine's program on the runner, or installs the
// pinned version from its makers' npm package, checked against a digest in our
// source. An installed program is cached under that digest, appears whole or
// not at all, and is downloaded once however many jobs want it.
package install

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
)

const maxPackageBytes = 2 << 30

// Pin is a program as published for one platform.
type Pin struct {
	Package npm.Package
	// Entry is the program's path in the package.
	Entry string
}

// Program says how to come by a program.
type Program struct {
	// Name is its name on PATH.
	Name string
	// Places are tried before PATH.
	Places []string
	// Pins are by platform, such as "linux/amd64".
	Pins map[string]Pin
	// Keep, if set, chooses the files of the package that are needed.
	Keep func(name string) bool
}

// Find returns the real path of c.Path, or else of the program in one of its
// places or on PATH, or else of the pinned version, which it installs if need be.
func (p Program) Find(ctx context.Context, c engine.Config) (string, error) {
	if c.Path != "" {
		candidates := []string{c.Path}
		if filepath.Base(c.Path) == c.Path {
			candidates = onPath(c, c.Path)
		}
		if path, ok := firstExecutable(candidates); ok {
			return path, nil
		}
		return "", fault.Usagef("engine-path %q is not an executable file", c.Path).
			Hintf("point it at the %s program, or leave it empty to have one installed", p.Name)
	}
	if path, ok := firstExecutable(append(p.Places[:len(p.Places):len(p.Places)], onPath(c, p.Name)...)); ok {
		return path, nil
	}
	platform := runtime.GOOS + "/" + runtime.GOARCH
	pin, ok := p.Pins[platform]
	if !ok {
		return "", fault.New("%s is not on %s, and no version is pinned for %s", p.Name, c.Runner(), platform).
			Hintf("install %s in an earlier step, so that it is on PATH", p.Name)
	}
	return p.install(ctx, c, pin)
}

func onPath(c engine.Config, name string) (candidates []string) {
	for _, dir := range filepath.SplitList(process.SearchPath(c.Env)) {
		candidates = append(candidates, filepath.Join(dir, name))
	}
	return candidates
}

func firstExecutable(candidates []string) (string, bool) {
	for _, candidate := range candidates {
		if path, err := workspace.RealPath(candidate); err == nil {
			if _, err := exec.LookPath(path); err == nil {
				return path, true
			}
		}
	}
	return "", false
}

func (p Program) install(ctx context.Context, c engine.Config, pin Pin) (string, error) {
	digest := sha256.Sum256([]byte(pin.Package.Integrity))
	name := fmt.Sprintf("%s-%s-%x", p.Name, pin.Package.Version, digest[:8])
	var failures error
	for _, cache := range []string{c.CacheDir, c.Scratch} {
		if cache == "" {
			continue
		}
		dir := filepath.Join(cache, name)
		entry := []string{filepath.Join(dir, pin.Entry)}
		if path, ok := firstExecutable(entry); ok {
			return path, nil
		}
		lock, err := lockBeside(ctx, dir)
		if err != nil {
			failures = errors.Join(failures, err)
			continue
		}
		if _, done := firstExecutable(entry); !done { // by the job that we waited for
			err = p.unpack(ctx, c, pin, dir)
		}
		if err = errors.Join(err, lock.Unlock()); err != nil {
			return "", fmt.Errorf("cannot install %s: %w", p.Name, err)
		}
		return workspace.RealPath(entry[0])
	}
	return "", fault.New("cannot install %s: %w", p.Name, failures).Hintf("make the cache directory writable, or set engine-path")
}

func lockBeside(ctx context.Context, dir string) (*flock.Flock, error) {
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return nil, err
	}
	lock := flock.New(dir+".lock", flock.SetFlag(os.O_CREATE|os.O_RDWR))
	_, err := lock.TryLockContext(ctx, 50*time.Millisecond)
	return lock, err
}

// unpack fills dir, whose lock is held. What a killed job left half done has the same name, and is replaced.
func (p Program) unpack(ctx context.Context, c engine.Config, pin Pin, dir string) error {
	c.Log(fmt.Sprintf("installing %s", pin.Package))
	registry, err := npm.Find(ctx, c.Env)
	if err != nil {
		return err
	}
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.RemoveAll(dir), os.Mkdir(partial, 0o700)); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	tarball, files := filepath.Join(partial, "package.tgz"), filepath.Join(partial, "files")
	if err := registry.Download(ctx, pin.Package, tarball, maxPackageBytes); err != nil {
		return err
	}
	if err := npm.Unpack(ctx, tarball, files, npm.Selection{MaxBytes: maxPackageBytes, Keep: p.Keep, Executable: true}); err != nil {
		return err
	}
	return os.Rename(files, dir)
}
