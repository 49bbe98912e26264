package engines

import (
	"cmp"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/codex"
	"github.com/org/review/pkg/internal/github/actions"
)

// Check finds what would keep an engine from opening, as far as that shows without its program.
func Check(c engine.Config) error {
	facts, err := Lookup(c.Name)
	if err != nil {
		return err
	}
	c = withDefaults(c)
	if err := check(c, facts); err != nil || !facts.Login || c.Proxied() {
		return err
	}
	return codex.NeedLogin(c)
}

func withDefaults(c engine.Config) engine.Config {
	if c.Env == nil {
		c.Env = os.Getenv
	}
	if c.Log == nil {
		c.Log = func(string) {}
	}
	c.KeyInput = cmp.Or(c.KeyInput, "api-key")
	c.APIKey = strings.TrimSpace(c.APIKey)
	c.BaseURL = strings.TrimRight(strings.TrimSpace(c.BaseURL), "/")
	return c
}

// complete checks a configuration, fills in its defaults, and gives it a scratch directory of its own.
func complete(c engine.Config, facts Facts) (_ engine.Config, err error) {
	c = withDefaults(c)
	if err := check(c, facts); err != nil {
		return c, err
	}
	if c.Workload != nil {
		c.Workload.Mint = (&actions.Runner{Env: c.Env}).IDToken
	}
	if c.Scratch != "" {
		if err := os.MkdirAll(c.Scratch, 0o700); err != nil {
			return c, err
		}
	}
	scratch, err := os.MkdirTemp(c.Scratch, facts.Name+"-")
	if err != nil {
		return c, err
	}
	if c.Scratch, err = workspace.RealPath(scratch); err == nil {
		c.Expose, err = exposed(c)
	}
	if err != nil {
		_ = os.Remove(scratch) // it is empty
	}
	return c, err
}

func check(c engine.Config, facts Facts) error {
	base, err := url.Parse(c.BaseURL)
	switch {
	case c.BaseURL != "" && (err != nil || base.Host == "" || base.Scheme != "https" && base.Scheme != "http"):
		return fault.Usagef("base-url is not an http or https URL").Hintf("write it as https://HOST/v1")
	case strings.ContainsFunc(c.APIKey, func(r rune) bool { return r <= ' ' || r > '~' }):
		return fault.Usagef("the API key has a space, a line break or a character that is not ASCII inside it").
			Hintf("save the secret again, with the key alone")
	case c.Writable && !facts.Builds:
		return fault.Usagef("engine %s cannot build and run a change in a sandbox", facts.Name).
			Hintf("use engine codex, or sandbox: read-only")
	case c.Workload != nil:
		return (&actions.Runner{Env: c.Env}).NeedIDToken()
	// Headers need the proxy, which a login does not pass.
	case c.APIKey == "" && c.BaseURL == "" && (!facts.Login || len(c.Headers) > 0):
		hint := "set " + c.KeyInput + "; " + engine.ForkHint
		return fault.New("engine %s has no API key", facts.Name).Hintf("%s", cmp.Or(c.KeyHint, hint))
	}
	return nil
}

// exposed resolves the paths that a build may read. One that is missing is
// only noted: a dependency cache may be cold, and a missing tool is no blocker.
func exposed(c engine.Config) (paths []string, err error) {
	if !c.Writable {
		return nil, nil
	}
	for _, given := range c.Expose {
		if rest, ok := strings.CutPrefix(given, "~/"); ok && c.Env("HOME") != "" {
			given = c.Env("HOME") + "/" + rest
		}
		path, err := workspace.RealPath(given)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			c.Log("sandbox-paths: " + given + " does not exist, and is left out")
		case err != nil:
			return nil, fault.Usagef("sandbox-paths: %w", err)
		case holdsSecrets(c, path):
			return nil, fault.Usagef("sandbox-paths: %s would show the reviewer the runner's or this run's own files", given).
				Hintf("name the toolchain or the cache itself, such as the output of `go env GOROOT`")
		default:
			paths = append(paths, path)
		}
	}
	return paths, nil
}

func holdsSecrets(c engine.Config, path string) bool {
	for _, private := range []string{c.Scratch, c.Env("HOME"), c.Env("RUNNER_TEMP")} {
		if resolved, err := workspace.RealPath(private); private != "" && err == nil && engine.Within(resolved, path) {
			return true
		}
	}
	return engine.Within(path, "/proc")
}
