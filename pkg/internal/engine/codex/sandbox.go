package codex

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
)

// namespaceSettings let an unprivileged process make the user namespace that the sandbox needs.
var namespaceSettings = []string{"kernel.unprivileged_userns_clone=1", "kernel.apparmor_restrict_unprivileged_userns=0"}

var namespaceDenied = regexp.MustCompile(`(?i)namespace|uid.map|RTM_NEW|operation not permitted|permission denied`)

// access maps paths to "read" or "write". The sandbox shows no other.
type access map[string]string

func profile(a access) string { return "permissions." + profileName + ".filesystem=" + table(a) }

func (e *Engine) readAccess(dir string) access {
	a := access{":minimal": "read", dir: "read"}
	for _, path := range ownFiles(e.program) {
		a[path] = "read"
	}
	return a
}

func (e *Engine) allowBuilding(a access, writable ...string) {
	for _, path := range e.config.Expose {
		a[path] = "read"
	}
	for _, path := range writable {
		a[path] = "write"
	}
}

// buildEnvironment leads the model's commands to the exposed toolchains, and to a home that they can write.
func buildEnvironment(c engine.Config, home process.Home) map[string]string {
	tmp := home.Path("tmp")
	env := map[string]string{
		"HOME": home.Path("home"), "TMPDIR": tmp, "TMP": tmp, "TEMP": tmp,
		"GOTOOLCHAIN": "local", "GOPROXY": "off", // fail at once, and say why
		"GOFLAGS": "-buildvcs=false", // the sandbox puts an empty .git in the tree, which `go build` would trip on
	}
	for _, exposed := range c.Expose {
		for suffix, name := range map[string]string{"/pkg/mod": "GOMODCACHE", "/.cargo": "CARGO_HOME", "/.rustup": "RUSTUP_HOME"} {
			if strings.HasSuffix(exposed, suffix) {
				env[name] = exposed
			}
		}
	}
	for _, name := range []string{"GOROOT", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME", "JAVA_HOME", "NODE_PATH", "VIRTUAL_ENV"} {
		if value, err := workspace.RealPath(c.Env(name)); c.Env(name) != "" && err == nil && engine.Within(value, c.Expose...) {
			env[name] = value
		}
	}
	return env
}

// preflight proves that the sandbox works. With a broken one Codex reads nothing, and still exits 0.
func (e *Engine) preflight(ctx context.Context) error {
	err := cmp.Or(e.missingHost(), e.probe(ctx))
	exit, failed := errors.AsType[*process.ExitError](err)
	if !failed {
		return err
	}
	denied := runtime.GOOS == "linux" && namespaceDenied.MatchString(exit.Stderr)
	// A hosted runner is this job's alone, and is thrown away after it.
	if denied && e.config.Env("RUNNER_ENVIRONMENT") == "github-hosted" {
		e.allowNamespaces(ctx)
		err = e.probe(ctx)
		if exit, failed = errors.AsType[*process.ExitError](err); !failed {
			return err
		}
	}
	broken := fault.New("the Codex sandbox cannot start on %s, so a reviewer could read nothing", e.config.Runner()).Quoting(exit.Stderr)
	if denied {
		return broken.Hintf("allow user namespaces there: `sudo sysctl -e -w %s`; a container needs `--security-opt seccomp=unconfined --security-opt apparmor=unconfined`",
			strings.Join(namespaceSettings, " "))
	}
	return broken.Hintf("install the whole package there with `npm install -g %s@%s`, and let engine-path name that program, not a wrapper", release.Package, Version)
}

// missingHost catches a package without the program through which newer models call tools, which the probe does not use.
func (e *Engine) missingHost() error {
	bin := filepath.Dir(e.program)
	_, noPackage := os.Stat(filepath.Join(bin, "..", "codex-package.json"))
	if _, err := os.Stat(filepath.Join(bin, "codex-code-mode-host")); err != nil && noPackage == nil {
		return &process.ExitError{Stderr: "codex-code-mode-host is missing from " + bin}
	}
	return nil
}

// probe reads a file through the sandbox, and makes sure that the login is out of its sight.
func (e *Engine) probe(ctx context.Context) error {
	home, err := process.NewHome(e.config.Scratch)
	if err != nil {
		return err
	}
	defer home.Remove()
	dir, secret := home.Path("work"), rand.Text()
	if err := errors.Join(os.Mkdir(dir, 0o700), os.WriteFile(filepath.Join(dir, "probe"), []byte(secret), 0o600)); err != nil {
		return err
	}
	a := e.readAccess(dir)
	e.allowBuilding(a)
	out, err := process.Output(ctx, process.Command{
		Path: e.program, Dir: dir, Env: e.environment(home),
		Args: []string{
			"sandbox", "-c", profile(a), "-P", profileName, "-C", dir, "--",
			"/bin/sh", "-c", `/bin/cat probe && if [ -r "$0" ]; then echo " exposed"; fi`, filepath.Join(e.home, loginFile),
		},
	})
	switch {
	case err != nil || out == secret:
		return err
	case out == secret+" exposed":
		return fault.Usagef("the Codex login in %s would be readable inside the sandbox", e.home).
			Hintf("keep codex-home out of sandbox-paths, and out of system directories such as /etc and /usr")
	}
	return &process.ExitError{Stderr: cmp.Or(out, "the probe read nothing")}
}

func (e *Engine) allowNamespaces(ctx context.Context) {
	e.config.Log("allowing user namespaces on this hosted runner, for the Codex sandbox")
	// -e skips a setting that this kernel lacks. The next probe says whether it helped.
	_, _ = process.Output(ctx, process.Command{
		Path: "/usr/bin/env", Args: append([]string{"sudo", "-n", "sysctl", "-e", "-w"}, namespaceSettings...),
		Dir: "/", Env: []string{"PATH=" + process.SearchPath(e.config.Env)},
	})
}
