package git

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestTheDefaultBaseIsTheRemoteThatTheWorkLeftLast(t *testing.T) {
	source := gittest.New(t)
	_, err := openLocal(t, source.Dir).DefaultBase()
	failsWith(t, err, "no commit yet")

	old := source.Commit("old", gittest.Files{"a": "1"})
	newer := source.Commit("newer", gittest.Files{"a": "2"}, old)
	side := source.Commit("side", gittest.Files{"b": "1"}, old)
	unrelated := source.Commit("unrelated", gittest.Files{"c": "1"})
	source.Git("symbolic-ref", "HEAD", "refs/heads/work")
	source.Commit("work", gittest.Files{"a": "3"}, newer, side)
	for _, c := range []struct{ name, origin, upstream, want string }{
		{"a fork that lags", old, newer, "upstream/main"},
		{"a fork that leads", newer, old, "origin/main"},
		{"a fork in step", newer, newer, "origin/main"},
		{"a fork that takes upstream in", side, newer, "origin/main"},
		{"another project", old, unrelated, "origin/main"},
	} {
		source.Git("update-ref", "refs/remotes/origin/main", c.origin)
		source.Git("update-ref", "refs/remotes/upstream/main", c.upstream)
		if got := must(openLocal(t, source.Dir).DefaultBase()); got != c.want {
			t.Errorf("%s: %s, want %s", c.name, got, c.want)
		}
	}
}

func TestTheDefaultBaseIsNotATagOfTheSameName(t *testing.T) {
	source := gittest.New(t)
	old := source.Commit("main", gittest.Files{"a": "1"})
	tip := source.Commit("main", gittest.Files{"a": "2"}, old)
	source.Git("tag", "main", old)
	source.Git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/deleted")
	r := openLocal(t, source.Dir)
	if base := must(r.DefaultBase()); must(r.Resolve(base)) != tip {
		t.Errorf("%s is not the branch", base)
	}
}

func TestTheEnvironmentNamesTheRepositoryOfTheCurrentDirectory(t *testing.T) {
	here, other := checkedOut(t, gittest.Files{"d/a": "1"}), checkedOut(t, gittest.Files{"b": "2"})
	hereGit, otherGit := filepath.Join(here.Dir, ".git"), filepath.Join(other.Dir, ".git")
	for _, c := range []struct {
		name, cwd, dir, gitDir, workTree string
		repo, root                       *gittest.Repo
	}{
		{"both", here.Dir, ".", otherGit, other.Dir, other, other},
		{"GIT_DIR alone", here.Dir, ".", otherGit, "", other, here},
		{"from outside", t.TempDir(), ".", otherGit, other.Dir, other, other},
		{"a hook in a subdirectory", filepath.Join(here.Dir, "d"), ".", hereGit, "", here, here},
		{"a directory that is named", other.Dir, here.Dir, otherGit, other.Dir, here, here},
		{"inside .git", hereGit, ".", "", "", here, here},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Chdir(c.cwd)
			t.Setenv("GIT_DIR", c.gitDir)
			t.Setenv("GIT_WORK_TREE", c.workTree)
			r := openLocal(t, c.dir)
			if head := must(r.Resolve("HEAD")); head != c.repo.Git("rev-parse", "HEAD") || r.Root() != c.root.Git("rev-parse", "--show-toplevel") {
				t.Errorf("HEAD is %s, in %s", head, r.Root())
			}
		})
	}
	t.Setenv("GIT_DIR", t.TempDir())
	_, err := OpenLocal(".")
	failsWith(t, err, "mend what Git reports")
}

func TestAPartialCloneExportsANoteForWhatItLacks(t *testing.T) {
	source := checkedOut(t, gittest.Files{"in/a": "1", "out/b": "2"})
	clone := gittest.At(t, t.TempDir())
	source.Git("clone", "-q", "--filter=blob:none", "--sparse", "file://"+source.Dir, clone.Dir)
	clone.Git("sparse-checkout", "set", "in")
	clone.Write("in/new", "3")
	before := onDisk(t, clone.Dir)
	r, dir := openLocal(t, clone.Dir), t.TempDir()
	work := must(r.Worktree(t.Context()))
	succeeds(t, r.Export(t.Context(), work, dir, NewBudget(0), false))
	for path, want := range map[string]string{"in/a": "1", "in/new": "3", "out/b": absentNote} {
		if got := string(must(os.ReadFile(filepath.Join(dir, path)))); got != want {
			t.Errorf("%s holds %q", path, got)
		}
	}
	if n := r.Absent.Load(); n != 1 {
		t.Errorf("%d are absent", n)
	}

	// A diff or a policy must never be read from the note.
	_, err := r.ReadFile(t.Context(), work, "out/b", 100)
	failsWith(t, err, "git fetch --refetch --no-filter")
	if !maps.Equal(before, onDisk(t, clone.Dir)) {
		t.Error("something was fetched")
	}

	// Nor may damage pass for a partial clone.
	clone.Git("config", "remote.origin.promisor", "false")
	failsWith(t, openLocal(t, clone.Dir).Export(t.Context(), clone.Git("rev-parse", "HEAD"), t.TempDir(), NewBudget(0), false), "git fsck")
}
