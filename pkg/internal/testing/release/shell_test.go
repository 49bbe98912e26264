package release

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const (
	projectRoot = "../../../.."
	repository  = "org/review"
	token       = "release-test-token"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t *testing.T, path, content string) string {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, []byte(content), 0o755))
	return path
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

var jobSettings = []string{"GITHUB", "GH", "GIT", "INPUT", "RUNNER", "ACTION"}

// attempt runs a command without any of the settings of a job that runs the tests.
func attempt(t *testing.T, dir string, env []string, args ...string) (log string, exit int) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
	cmd.Dir = dir
	for _, pair := range os.Environ() {
		if prefix, _, _ := strings.Cut(pair, "_"); !slices.Contains(jobSettings, prefix) {
			cmd.Env = append(cmd.Env, pair)
		}
	}
	cmd.Env = append(cmd.Env, "no_proxy=127.0.0.1", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1",
		"GIT_AUTHOR_NAME=maintainer", "GIT_AUTHOR_EMAIL=maintainer@example.com",
		"GIT_COMMITTER_NAME=maintainer", "GIT_COMMITTER_EMAIL=maintainer@example.com")
	cmd.Env = append(cmd.Env, env...)
	out, err := cmd.CombinedOutput()
	if _, exited := errors.AsType[*exec.ExitError](err); !exited {
		must(t, err)
	}
	return strings.TrimSpace(string(out)), cmd.ProcessState.ExitCode()
}

func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	log, exit := attempt(t, dir, env, args...)
	if exit != 0 {
		t.Fatalf("%v: exit %d\n%s", args, exit, log)
	}
	return log
}

// smallProject has our scripts around a program that builds in a moment.
func smallProject(t *testing.T) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "the action")
	for _, name := range []string{
		".gitignore", "dist/install.sh", "scripts/dist.sh", "scripts/release.sh", "pkg/internal/base/version/version.go",
	} {
		write(t, filepath.Join(dir, name), read(t, filepath.Join(projectRoot, name)))
	}
	write(t, filepath.Join(dir, "dist/VERSION"), "dev\n")
	write(t, filepath.Join(dir, "dist/SHA256SUMS"), "")
	write(t, filepath.Join(dir, "go.mod"), "module github.com/org/review\n\ngo 1.26.0\n")
	write(t, filepath.Join(dir, "cmd/review/main.go"),
		`package main; import "github.com/org/review/pkg/cli"; func main() { cli.Main() }`)
	write(t, filepath.Join(dir, "pkg/cli/cli.go"),
		`package cli; import "github.com/org/review/pkg/internal/base/version"; func Main() { println(version.String()) }`)
	return dir
}

// installation is how one run of install.sh ended.
type installation struct {
	log, outputs, path string
	exit               int
}

func install(t *testing.T, action string, env ...string) installation {
	t.Helper()
	temp := t.TempDir()
	outputs := write(t, filepath.Join(temp, "outputs"), "")
	// The script's second source is github.com. This proxy keeps every test from reaching it.
	wall := httptest.NewServer(http.NotFoundHandler())
	defer wall.Close()
	env = append([]string{"GITHUB_OUTPUT=" + outputs, "RUNNER_TEMP=" + temp, "https_proxy=" + wall.URL}, env...)
	var got installation
	got.log, got.exit = attempt(t, action, env, "bash", "dist/install.sh")
	got.outputs = read(t, outputs)
	if path, ok := strings.CutPrefix(got.outputs, "path="); ok {
		got.path = strings.TrimSuffix(path, "\n")
	}
	return got
}

// wantBinary runs the installed program.
func (i installation) wantBinary(t *testing.T, prints string) {
	t.Helper()
	if i.exit != 0 || i.path == "" {
		t.Fatalf("install.sh: %+v", i)
	}
	if got := run(t, "/", nil, i.path); got != prints {
		t.Fatalf("the installed program prints %q, want %q", got, prints)
	}
}

func (i installation) wantFailure(t *testing.T, exit int, says string) {
	t.Helper()
	if i.exit != exit || !strings.Contains(i.log, says) || !strings.Contains(i.log, "hint: ") ||
		!strings.HasPrefix(i.outputs, "status=FAILED\n") || strings.Contains(i.outputs, "path=") {
		t.Fatalf("install.sh: %+v\nwant exit %d, saying %q", i, exit, says)
	}
}
