// Package testbed finds the real programs and published descriptions that tests
// run against. Tests never download: scripts/fetch-testbed.sh does, beforehand.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Dir is where scripts/fetch-testbed.sh puts what it fetches.
func Dir() string {
	if dir := os.Getenv("REVIEW_TESTBED"); dir != "" {
		return dir
	}
	home, _ := os.UserHomeDir() // without a home, Path reports what is missing
	return filepath.Join(home, ".cache", "codex-review-dev")
}

// Path returns a file or directory of the test bed. A quick run (-short) skips
// a test that lacks one; a full run fails.
func Path(t testing.TB, name string) string {
	t.Helper()
	path := filepath.Join(Dir(), name)
	if _, err := os.Stat(path); err != nil {
		if testing.Short() {
			t.Skipf("%s is not fetched", name)
		}
		t.Fatalf("%v\nhint: run `make testbed`", err)
	}
	return path
}

// Codex returns the real Codex, or "" if it is not fetched.
func Codex() string {
	found, _ := filepath.Glob(filepath.Join(Dir(), "codex", "vendor", "*", "bin", "codex")) // the pattern is valid
	if len(found) == 0 {
		return ""
	}
	return found[0]
}

// NeedCodex is Codex for a test, which it skips or fails as Path does.
func NeedCodex(t testing.TB) string {
	t.Helper()
	Path(t, filepath.Join("codex", "vendor"))
	codex := Codex()
	if codex == "" {
		t.Fatal("the fetched Codex package has no program")
	}
	return codex
}

// FirstRelease returns where the first release's `review` is built.
func FirstRelease() string { return filepath.Join(Dir(), "first-release", "review") }

// Program returns a program that .ci/run installs and `make test` does without,
// such as act. A test that lacks it is skipped, except in CI.
func Program(t testing.TB, name string) string {
	t.Helper()
	for _, candidate := range []string{filepath.Join(Dir(), "tools", "bin", name), name} {
		if path, err := exec.LookPath(candidate); err == nil {
			return path
		}
	}
	if os.Getenv("REVIEW_REQUIRE_TOOLS") != "" {
		t.Fatalf("%s is not installed", name)
	}
	t.Skipf("%s is not installed; .ci/run installs it", name)
	return ""
}
