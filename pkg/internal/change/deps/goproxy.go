package deps

import (
	"archive/zip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	modzip "golang.org/x/mod/zip"
)

var errNotOnProxy = errors.New("it does not have this version")

// goProxy is the operator's Go settings.
type goProxy struct {
	List    string `json:"GOPROXY"`
	Private string `json:"GOPRIVATE"`
	NoProxy string `json:"GONOPROXY"`
}

// findGoProxy asks go even if GOPROXY is set, since `go env -w` may hold GOPRIVATE.
// It asks in the root directory, where no go.mod can name a toolchain to download.
func findGoProxy(ctx context.Context, env func(string) string) (goProxy, error) {
	cmd := exec.CommandContext(ctx, "/bin/sh", "-c", "exec go env -json GOPROXY GOPRIVATE GONOPROXY")
	cmd.Dir, cmd.WaitDelay, cmd.Env = "/", time.Second, []string{"GOTOOLCHAIN=local", "GOWORK=off"}
	for _, name := range []string{"PATH", "HOME", "XDG_CONFIG_HOME", "GOENV", "GOROOT", "GOPROXY", "GOPRIVATE", "GONOPROXY"} {
		if value := env(name); value != "" {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	proxy := goProxy{List: env("GOPROXY"), Private: env("GOPRIVATE"), NoProxy: env("GONOPROXY")}
	out, err := cmd.Output()
	const commandNotFound = 127
	switch {
	case err == nil:
		return proxy, json.Unmarshal(out, &proxy)
	case cmd.ProcessState.ExitCode() != commandNotFound:
		return proxy, fmt.Errorf("`go env` failed: %w", err)
	case proxy.List == "":
		return proxy, errors.New("no module proxy is known: set GOPROXY, or install Go")
	}
	return proxy, nil
}

func (p goProxy) fetch(ctx context.Context, version module.Version, digest string, to destination) error {
	if module.MatchPrefixPatterns(strings.ToLower(p.Private+","+p.NoProxy), strings.ToLower(version.Path)) ||
		module.MatchPrefixPatterns(p.Private+","+p.NoProxy, version.Path) {
		return declined("GOPRIVATE or GONOPROXY covers it, so its name was sent nowhere")
	}
	if err := module.Check(version.Path, version.Version); err != nil {
		return err
	}
	archive := filepath.Join(to.scratch, "module.zip")
	if err := p.download(ctx, version, archive, to.maxBytes); err != nil {
		return err
	}
	// The size comes first, because hashing a zip bomb unpacks it.
	if err := checkUnpackedSize(archive, to.maxBytes); err != nil {
		return err
	}
	if got, err := dirhash.HashZip(archive, dirhash.Hash1); err != nil {
		return err
	} else if got != digest {
		return fmt.Errorf("the download has the digest %s, but go.sum says %s", got, digest)
	}
	return modzip.Unzip(to.dir, version, archive)
}

// download goes through GOPROXY as go does, but stops at "direct", which would
// contact whatever host the pull request put in a module's name.
func (p goProxy) download(ctx context.Context, version module.Version, file string, maxBytes int64) error {
	var err error = declined("GOPROXY names no proxy, and modules are never fetched directly")
	for rest := p.List; rest != ""; {
		end := strings.IndexAny(rest+",", ",|")
		address, pastAnyError := strings.TrimSpace(rest[:end]), strings.HasPrefix(rest[end:], "|")
		rest = rest[min(end+1, len(rest)):]
		if address == "direct" || address == "off" {
			break
		} else if address == "" {
			continue
		}
		err = downloadZip(ctx, address, version, file, maxBytes)
		if err == nil || !pastAnyError && !errors.Is(err, errNotOnProxy) {
			break
		}
	}
	return err
}

func downloadZip(ctx context.Context, address string, version module.Version, file string, maxBytes int64) error {
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	proxy, err := url.Parse(address)
	if err != nil || proxy.Scheme != "https" && proxy.Scheme != "http" {
		return errors.New("an entry of GOPROXY is not an http or https address")
	}
	escapedPath, err := module.EscapePath(version.Path)
	if err != nil {
		return err
	}
	escapedVersion, err := module.EscapeVersion(version.Version)
	if err != nil {
		return err
	}
	err = save(ctx, proxy.JoinPath(escapedPath, "@v", escapedVersion+".zip"), file, maxBytes)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the address can hold a secret
	}
	if err != nil {
		return fmt.Errorf("the module proxy: %w", err)
	}
	return nil
}

func save(ctx context.Context, address *url.URL, file string, maxBytes int64) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	switch {
	case resp.StatusCode == http.StatusNotFound || resp.StatusCode == http.StatusGone:
		return errNotOnProxy
	case resp.StatusCode != http.StatusOK:
		return fmt.Errorf("it answered HTTP %d", resp.StatusCode)
	case resp.ContentLength > maxBytes:
		return tooLarge(maxBytes)
	}
	out, err := os.Create(file)
	if err != nil {
		return err
	}
	n, err := io.Copy(out, io.LimitReader(resp.Body, maxBytes+1))
	if n > maxBytes {
		err = tooLarge(maxBytes)
	}
	return errors.Join(err, out.Close())
}

// checkUnpackedSize can trust the declared sizes: archive/zip fails a file that outgrows its own.
func checkUnpackedSize(archive string, maxBytes int64) error {
	reader, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer reader.Close()
	left, dirs := uint64(maxBytes), map[string]bool{}
	for _, f := range reader.File {
		cost := max(min(f.UncompressedSize64, left+1), minFileCost)
		for dir := filepath.Dir(f.Name); !dirs[dir]; dir = filepath.Dir(dir) {
			dirs[dir], cost = true, cost+minFileCost
		}
		if cost > left {
			return tooLarge(maxBytes)
		}
		left -= cost
	}
	return nil
}
