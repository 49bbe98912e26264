// Package gittest makes repositories with the real git program, for tests and
// benchmarks. A [Repo] runs commands and writes commits straight from a
// description of their files; [Repo.Handler] serves it through `git http-backend`.
package gittest

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// T is the part of testing.TB that a benchmark program can provide too.
type T interface {
	Helper()
	Fatalf(format string, args ...any)
	TempDir() string
}

// Repo is a repository with a working tree, whose branch is main.
type Repo struct {
	Dir string
	t   T
}

// New makes an empty repository that can be served with filters.
func New(t T) *Repo {
	t.Helper()
	r := At(t, t.TempDir())
	r.Git("init", "-q", "-b", "main", "--template=")
	r.Git("config", "uploadpack.allowFilter", "true")
	return r
}

// At returns the repository that is in dir.
func At(t T, dir string) *Repo { return &Repo{Dir: dir, t: t} }

// Env is an environment for git that owes nothing to the user's.
func Env() []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_TERMINAL_PROMPT=0",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
		"GIT_CONFIG_COUNT=2", "GIT_CONFIG_KEY_0=gc.auto", "GIT_CONFIG_VALUE_0=0", "GIT_CONFIG_KEY_1=maintenance.auto", "GIT_CONFIG_VALUE_1=false",
	}
}

// Command prepares a git command in the repository.
func (r *Repo) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("git", args...)
	cmd.Dir, cmd.Env = r.Dir, Env()
	return cmd
}

// Git runs a command that must succeed, and returns its output less the last newline.
func (r *Repo) Git(args ...string) string {
	r.t.Helper()
	return r.Pipe("", args...)
}

// Pipe is Git with input.
func (r *Repo) Pipe(input string, args ...string) string {
	r.t.Helper()
	var stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(input), &stderr
	out, err := cmd.Output()
	if err != nil {
		r.t.Fatalf("git %s: %v\n%s", strings.Join(args, " "), err, &stderr)
	}
	return strings.TrimSuffix(string(out), "\n")
}

// Write puts a file into the working tree.
func (r *Repo) Write(path, content string) {
	r.t.Helper()
	path = filepath.Join(r.Dir, path)
	err := os.MkdirAll(filepath.Dir(path), 0o755)
	if err == nil {
		err = os.WriteFile(path, []byte(content), 0o644)
	}
	if err != nil {
		r.t.Fatalf("%v", err)
	}
}

// Files is a commit's whole content by path. A value is a regular file's
// content, unless Executable, Symlink or Submodule made it.
type Files map[string]string

const modeMark = "\x00gittest mode "

// Executable is a file with the executable bit.
func Executable(content string) string { return modeMark + "100755" + content }

// Symlink is a symbolic link.
func Symlink(target string) string { return modeMark + "120000" + target }

// Submodule is a submodule at a commit.
func Submodule(commit string) string { return modeMark + "160000" + commit }

// Commit points a branch at a new commit of exactly these files, without
// touching the working tree, and returns its id.
func (r *Repo) Commit(branch string, files Files, parents ...string) string {
	r.t.Helper()
	var b strings.Builder
	fmt.Fprintf(&b, "commit refs/heads/%s\nmark :1\ncommitter author <author@example.com> 1700000000 +0000\ndata %d\n%s\n", branch, len(branch), branch)
	for i, parent := range parents {
		fmt.Fprintf(&b, "%s %s\n", []string{"from", "merge"}[min(i, 1)], parent)
	}
	b.WriteString("deleteall\n")
	escapes := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)
	for _, path := range slices.Sorted(maps.Keys(files)) {
		mode, content := "100644", files[path]
		if rest, ok := strings.CutPrefix(content, modeMark); ok {
			mode, content = rest[:6], rest[6:]
		}
		if mode == "160000" {
			fmt.Fprintf(&b, "M %s %s \"%s\"\n", mode, content, escapes.Replace(path))
		} else {
			fmt.Fprintf(&b, "M %s inline \"%s\"\ndata %d\n%s\n", mode, escapes.Replace(path), len(content), content)
		}
	}
	return r.Pipe(b.String()+"\nget-mark :1\n", "-c", "core.ignoreCase=false", "fast-import", "--quiet", "--force")
}

// Object stores any bytes as an object, even those that Git would refuse.
func (r *Repo) Object(kind, content string) string {
	r.t.Helper()
	return r.Pipe(content, "hash-object", "-w", "--literally", "-t", kind, "--stdin")
}
