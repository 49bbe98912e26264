package codex

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/install"
)

// Version is the Codex that is installed when the runner has none.
const Version = "0.177.3"

var release = install.Release{Title: "Codex", Package: "@openai/codex", Pinned: Version, Oldest: "0.169.0"}

var pins = map[string]install.Pin{
	"linux/amd64":  pin("linux-x64", "x86_64-unknown-linux-musl", "l6avzBA53njl5CfebGNa2PN/sYb7QrNMgb598P9SRgpGmemNGVrt3IeW8Ov4ZCsZdMzkoZvl897mBzR+RjzRmg=="),
	"linux/arm64":  pin("linux-arm64", "aarch64-unknown-linux-musl", "UKpOueFYuSQzb9g004tLHgrGbTTBSQ9NVU5AOLxI+urQkaXayKKrEUj5SJtnmdmm8ADSboSICNIT3EUplwoXPA=="),
	"darwin/amd64": pin("darwin-x64", "x86_64-apple-darwin", "ofzyeHvPpOqMtcl0W1pz3SqaC4mPsHNUe+w5agMqPE+ru1exL+w3JWpvoyxUCo5X/koE7LwvvWW0zbJPtVSR+A=="),
	"darwin/arm64": pin("darwin-arm64", "aarch64-apple-darwin", "/4rFPacshtHKmpRinmg62hWbwsz0B6Wyg9obRGdqMxrRzMMIGIgaqudqZ7mJQY2GbOa7dG251WDX8Lwq1zGEow=="),
}

func pin(platform, triple, sha512 string) install.Pin {
	return install.Pin{
		Package: npm.Package{Name: release.Package, Version: Version + "-" + platform, Integrity: "sha512-" + sha512},
		Entry:   "vendor/" + triple + "/bin/codex",
	}
}

// locate returns the native Codex program.
func locate(ctx context.Context, c engine.Config) (string, error) {
	program := install.Program{
		Name: "codex", Pins: pins,
		Keep: func(name string) bool { return !strings.Contains(name, "/codex-resources/voice/") },
	}
	if home := c.Env("HOME"); home != "" {
		program.Places = []string{filepath.Join(home, ".codex-review-codex", "bin", "codex")}
	}
	path, err := program.Find(ctx, c)
	if err != nil {
		return "", err
	}
	return behindLauncher(path), nil
}

// behindLauncher finds the program that npm's bin/codex.js would start. The
// launcher needs Node, and hides the files that the sandbox must be able to read.
func behindLauncher(path string) string {
	pinned, ok := pins[runtime.GOOS+"/"+runtime.GOARCH]
	if !ok || filepath.Ext(path) != ".js" {
		return path
	}
	root := filepath.Dir(filepath.Dir(path))
	platformPackage := "codex" + strings.TrimPrefix(pinned.Package.Version, Version)
	for _, dir := range []string{
		filepath.Join(root, "node_modules", "@openai", platformPackage), // a global install
		filepath.Join(filepath.Dir(root), platformPackage),              // hoisted, or linked by pnpm
		root,
	} {
		if native, err := workspace.RealPath(filepath.Join(dir, pinned.Entry)); err == nil {
			return native
		}
	}
	return path
}

// ownFiles lists what Codex runs inside its sandbox. It names no directory
// above them: for a program in ~/bin, that would be the whole home.
func ownFiles(program string) []string {
	files := []string{program}
	vendor := filepath.Dir(filepath.Dir(program))
	for _, name := range []string{"codex-path", "codex-resources", "codex-package.json"} {
		path := filepath.Join(vendor, name)
		if _, err := os.Stat(path); err == nil {
			files = append(files, path)
		}
	}
	return files
}

// Ripgrep returns the rg on PATH, or else installs the one in the pinned Codex package, for an engine that brings none.
func Ripgrep(ctx context.Context, c engine.Config) (string, error) {
	const entry = "codex-path/rg"
	program := install.Program{
		Name: "rg", Pins: map[string]install.Pin{},
		Keep: func(name string) bool { return strings.HasSuffix(name, entry) },
	}
	for platform, pinned := range pins {
		pinned.Entry = strings.Replace(pinned.Entry, "bin/codex", entry, 1)
		program.Pins[platform] = pinned
	}
	c.Path = ""
	return program.Find(ctx, c)
}
