// Package clone asks the git program about a user's own clone, so that every
// ignore rule, filter and format means what it means to the user.
//
// A [Clone] resolves revisions, makes a commit of the uncommitted work
// ([Clone.Worktree]) and reads objects. It fetches nothing, and all that Git
// writes goes to a scratch repository that borrows the clone's objects.
package clone

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
)

// ErrNoRepository is wrapped by the fault for a directory that is outside every repository.
var ErrNoRepository = errors.New("is not in a Git repository")

// Clone is a repository on this machine. It is safe for concurrent use.
type Clone struct {
	dir     string   // where Git runs. It finds the repository itself, as includeIf depends on how
	env     []string // added to ours, less the variables that locate a repository
	root    string
	gitDir  string // has this working tree's index and MERGE_HEAD
	scratch *workspace.Root

	mu    sync.Mutex
	batch *process // the `git cat-file --batch` that serves all small objects, once it is started
}

// Open opens the repository that contains dir. For ".", GIT_DIR and GIT_WORK_TREE come first.
func Open(dir string) (*Clone, error) {
	if _, err := os.Stat(dir); err != nil {
		return nil, fault.Usagef("cannot open the repository: %w", err).Hintf("name a directory of a clone")
	}
	c := &Clone{dir: dir}
	if err := c.locate(); err != nil {
		return nil, err
	}
	if format := c.answer("rev-parse", "--show-object-format"); format != "sha1" {
		return nil, fault.Usagef("the repository at %s uses %.20s object ids", dir, format).Hintf("only SHA-1 repositories can be reviewed")
	}
	objects, err := c.ask("rev-parse", "--path-format=absolute", "--git-path", "objects")
	if err != nil {
		return nil, err
	}
	if c.scratch, err = workspace.Create(cmp.Or(os.Getenv("RUNNER_TEMP"), os.TempDir()), workspace.Options{Owner: "reading " + dir}); err != nil {
		return nil, err
	}
	// The .gitignore is for a temporary directory that lies inside the clone.
	for name, content := range map[string]string{".gitignore": "*", "HEAD": "ref: refs/heads/main", "refs/.keep": "", "objects/info/alternates": objects} {
		path := c.scratch.Path(name)
		err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content+"\n"), 0o600))
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	c.env = append(c.env, "GIT_OBJECT_DIRECTORY="+c.ScratchObjects())
	return c, nil
}

func (c *Clone) locate() error {
	gitDir, err := c.ask("rev-parse", "--absolute-git-dir")
	if c.dir == "." {
		// Git sets GIT_DIR for a hook, which may since have gone into a subdirectory.
		// Passed on, it would make that subdirectory the top of the working tree.
		named := os.Getenv("GIT_DIR")
		if resolved, _ := workspace.RealPath(named); named != "" && (err != nil || resolved != gitDir) {
			c.env = append(c.env, "GIT_DIR="+named)
		}
		if named := os.Getenv("GIT_WORK_TREE"); named != "" {
			c.env = append(c.env, "GIT_WORK_TREE="+named)
		}
		gitDir, err = c.ask("rev-parse", "--absolute-git-dir")
	}
	if f := fault.From(err); f != nil && strings.Contains(f.Detail, "not a git repository (or any") {
		return fault.Usagef("%s %w", c.dir, ErrNoRepository).Hintf("run this in a clone, or name its directory")
	} else if f != nil {
		return f.Of(fault.Usage)
	}
	if c.answer("rev-parse", "--is-inside-git-dir") == "true" && filepath.Base(gitDir) == ".git" {
		c.dir = filepath.Dir(gitDir)
	}
	c.gitDir, c.root = gitDir, c.answer("rev-parse", "--show-toplevel") // a bare repository has no top
	return nil
}

// Close removes the scratch repository.
func (c *Clone) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endBatch()
	return c.scratch.Remove()
}

// Root is the top of the working tree, or "" for a bare repository.
func (c *Clone) Root() string { return c.root }

// ScratchObjects is the directory that gets the objects of [Clone.Worktree].
func (c *Clone) ScratchObjects() string { return c.scratch.Path("objects") }

// RemoteURL is a remote's address after url.*.insteadOf, or "" if there is none.
func (c *Clone) RemoteURL(name string) string { return c.answer("remote", "get-url", name) }

// Config is the value of a key of Git's configuration, or "".
func (c *Clone) Config(key string) string { return c.answer("config", "--get", key) }

// locating are the variables that a hook inherits, and that would lead Git to another repository.
var locating = []string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"}

func (c *Clone) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir, cmd.WaitDelay = c.dir, time.Second
	inherited := slices.DeleteFunc(cmd.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(locating, name) || strings.HasSuffix(name, "_PATHSPECS")
	})
	// No fetch, no refreshed index in a submodule, no replaced commits, and messages that locate can read.
	cmd.Env = slices.Concat(inherited, c.env, []string{"GIT_ALLOW_PROTOCOL=none", "GIT_OPTIONAL_LOCKS=0", "GIT_NO_REPLACE_OBJECTS=1", "LANGUAGE=en"})
	return cmd
}

// ask runs a command that ends at once.
func (c *Clone) ask(args ...string) (string, error) {
	return output(c.command(context.Background(), args...))
}

// answer is ask for a question to which Git fails when there is no answer.
func (c *Clone) answer(args ...string) string {
	out, _ := c.ask(args...)
	return out
}

// output returns what a command printed, less the last newline. Its error quotes Git.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if errors.Is(err, exec.ErrNotFound) {
		return "", fault.Usagef("reading a clone needs the git program").Hintf("install Git 2.34 or later, and put it on PATH")
	} else if err != nil {
		return "", fault.New("Git cannot read the clone: %w", err).Quoting(text.Clip(text.Visible(strings.TrimSpace(stderr.String())), 2000)).
			Hintf("mend what Git reports; it must be version 2.34 or later")
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}
