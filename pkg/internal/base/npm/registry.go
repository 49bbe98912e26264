// Package npm fetches published packages without Node and without running them.
//
// [Find] gives the [Registry] that the operator's machine is set to use; this
// program names no host of its own. [Registry.Download] saves a tarball and
// fails unless it has the digest that the caller expects. [Unpack] writes a
// tarball's regular files under one directory, within bounds. Download first,
// then unpack: nothing is taken out of bytes that are not verified.
package npm

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/url"
	"os"
	"os/exec"
	"path"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

const registryHint = "set NPM_CONFIG_REGISTRY to the address of an npm registry or mirror, or install npm"

// Registry is an npm registry or a mirror of one. Credentials in its address
// are sent as basic authentication, and never printed.
type Registry struct{ base *url.URL }

// Find returns the registry named by the environment, or else by npm itself.
// npm is asked in the root directory, where no project's .npmrc applies.
func Find(ctx context.Context, env func(string) string) (Registry, error) {
	address := strings.TrimSpace(cmp.Or(env("NPM_CONFIG_REGISTRY"), env("npm_config_registry")))
	if address == "" {
		var err error
		if address, err = askClient(ctx, env); err != nil {
			return Registry{}, fault.New("cannot tell which npm registry to use: %w", err).Hintf(registryHint)
		}
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" || (base.Scheme != "https" && base.Scheme != "http") {
		return Registry{}, fault.New("the npm registry's address is not an http or https URL").Hintf(registryHint)
	}
	return Registry{base}, nil
}

func askClient(ctx context.Context, env func(string) string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec npm config get registry")
	cmd.Dir = string(os.PathSeparator)
	cmd.WaitDelay = time.Second
	cmd.Env = []string{"NPM_CONFIG_UPDATE_NOTIFIER=false", "NPM_CONFIG_LOGS_MAX=0"}
	for _, name := range []string{
		"PATH", "HOME", "NPM_CONFIG_USERCONFIG", "npm_config_userconfig",
		"NPM_CONFIG_GLOBALCONFIG", "npm_config_globalconfig", "NPM_CONFIG_PREFIX", "npm_config_prefix",
	} {
		if value := env(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	out, err := cmd.Output()
	const commandNotFound = 127
	exit, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case exited && exit.ExitCode() == commandNotFound:
		return "", errors.New("npm is not installed")
	case exited && bytes.Contains(exit.Stderr, []byte("is protected")):
		return "", errors.New("npm does not tell an address that holds a password")
	case err != nil:
		return "", fault.New("`npm config get registry` failed: %w", err)
	}
	return strings.TrimSpace(string(out)), nil
}

// tarball is where every registry serves a version, whatever a lock file says.
func (r Registry) tarball(p Package) *url.URL {
	return r.base.JoinPath(p.Name, "-", path.Base(p.Name)+"-"+p.Version+".tgz")
}
