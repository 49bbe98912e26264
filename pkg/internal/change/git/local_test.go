package git

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestMain(m *testing.M) {
	// The developer's own Git configuration must not reach the tests.
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	m.Run()
}

func openLocal(t *testing.T, dir string) *Repo {
	r := must(OpenLocal(dir))
	t.Cleanup(func() { r.Close() })
	return r
}

func checkedOut(t *testing.T, files gittest.Files) *gittest.Repo {
	source := gittest.New(t)
	source.Commit("main", files)
	source.Git("reset", "-q", "--hard")
	return source
}

func TestRevisionsAgreeWithGit(t *testing.T) {
	source := gittest.New(t)
	first := source.Commit("main", gittest.Files{"d/a": "1"})
	second := source.Commit("main", gittest.Files{"d/a": "2"}, first)
	side := source.Commit("config", gittest.Files{"d/a": "3"}, first)
	source.Commit("main", gittest.Files{"d/a": "4"}, second, side)
	source.Git("tag", "-a", "-m", "v1", "v1", second)
	source.Git("config", "url.https://example.com/.insteadOf", "short:")
	clone := gittest.At(t, t.TempDir())
	source.Git("clone", "-q", "--shared", source.Dir, clone.Dir)
	source.Git("gc", "-q")
	source.Git("remote", "add", "Fork", "short:a/b")
	linked := gittest.At(t, filepath.Join(t.TempDir(), "linked"))
	clone.Git("worktree", "add", "-q", "--detach", linked.Dir, "HEAD")
	clone.Git("branch", "config", "origin/config")

	common := []string{"HEAD", "@", "main", "config", "v1", "v1^{}", "tags/v1~", "HEAD~2", "HEAD^2", "HEAD^2^", "HEAD^0", "refs/heads/main", first[:7], strings.ToUpper(side[:9]), second}
	for _, c := range []struct {
		repo         *gittest.Repo
		branch, base string
		more         []string
	}{
		{source, "main", "main", nil},
		{clone, "main", "origin/main", []string{"origin", "origin/config", "@{u}", "config@{upstream}~1"}},
		{linked, "", "origin/main", []string{"origin/HEAD"}},
	} {
		succeeds(t, os.MkdirAll(filepath.Join(c.repo.Dir, "d"), 0o755))
		r := openLocal(t, filepath.Join(c.repo.Dir, "d"))
		if r.Root() != c.repo.Git("rev-parse", "--show-toplevel") || r.Branch() != c.branch || must(r.DefaultBase()) != c.base {
			t.Errorf("root %s, branch %q, base %s", r.Root(), r.Branch(), must(r.DefaultBase()))
		}
		for _, rev := range slices.Concat(common, c.more) {
			if got, err := r.Resolve(rev); err != nil || got != c.repo.Git("rev-parse", rev+"^{commit}") {
				t.Errorf("%s = %s, %v", rev, got, err)
			}
		}
		for _, rev := range []string{"", "nothing", "HEAD~9", "HEAD^3", "HEAD^{tree}", "../../HEAD", "main..HEAD", strings.Repeat("1", 40)} {
			_, err := r.Resolve(rev)
			failsWith(t, err, "")
		}
	}
	if got := openLocal(t, source.Dir).RemoteURL("Fork"); got != "https://example.com/a/b" {
		t.Errorf("RemoteURL = %q", got)
	}
}

func TestRepositoriesThatCannotBeRead(t *testing.T) {
	_, err := OpenLocal(t.TempDir())
	failsWith(t, err, "is not in a Git repository")
	_, err = OpenLocal(filepath.Join(t.TempDir(), "absent"))
	failsWith(t, err, "no such file")
	long := gittest.At(t, t.TempDir())
	long.Git("init", "-q", "--object-format=sha256")
	_, err = OpenLocal(long.Dir)
	failsWith(t, err, "sha256 object ids")

	broken := gittest.New(t)
	broken.Write(".git/config", "[oops")
	if _, err = OpenLocal(broken.Dir); errors.Is(err, ErrNoRepository) || !strings.Contains(fault.From(err).Detail, "bad config line") {
		t.Errorf("Git's own words are lost: %#v", err)
	}
	t.Setenv("PATH", t.TempDir())
	_, err = OpenLocal(long.Dir)
	failsWith(t, err, "needs the git program")
}

func TestCheckoutHead(t *testing.T) {
	source := gittest.New(t)
	for _, dir := range []string{t.TempDir(), source.Dir} {
		if c, err := CheckoutHead(dir); err != nil || c.ID != "" {
			t.Errorf("%q: %v", dir, err)
		}
	}
	base, head := source.Commit("main", gittest.Files{"a": "1"}), source.Commit("head", gittest.Files{"d/b": "2"})
	merge := source.Commit("main", gittest.Files{"d/b": "2"}, base, head)
	shallow := t.TempDir()
	source.Git("clone", "-q", "--depth=1", "--no-single-branch", "file://"+source.Dir, shallow)
	if c := must(CheckoutHead(shallow)); c.ID != merge || !slices.Equal(c.Parents, []string{base, head}) {
		t.Errorf("HEAD = %+v", c)
	}
	if c, err := CheckoutHead(filepath.Join(shallow, "d")); err != nil || c.ID != "" {
		t.Errorf("a directory inside a checkout: %v", err)
	}
	_, err := openLocal(t, shallow).MergeBase(merge, head)
	failsWith(t, err, "--unshallow")
	_, err = openLocal(t, source.Dir).MergeBase(base, head)
	failsWith(t, err, "no common ancestor")

	borrower, linked := gittest.At(t, t.TempDir()), filepath.Join(t.TempDir(), "linked")
	source.Git("clone", "-q", "--shared", source.Dir, borrower.Dir)
	borrower.Git("worktree", "add", "-q", "-b", "other", linked, head)
	borrower.Git("pack-refs", "--all")
	t.Setenv("PATH", "") // the action runs no Git
	for dir, want := range map[string]string{borrower.Dir: merge, linked: head} {
		if c, err := CheckoutHead(dir); c.ID != want {
			t.Errorf("%s is at %s, %v", dir, c.ID, err)
		}
	}
}

// likeAddAll expects the tree that Git itself would commit.
func likeAddAll(t *testing.T, source *gittest.Repo) {
	t.Helper()
	gitDir := source.Git("rev-parse", "--absolute-git-dir")
	before, r := onDisk(t, gitDir), openLocal(t, source.Dir)
	commit := must(r.Worktree(t.Context()))
	if !cmp.Equal(before, onDisk(t, gitDir)) {
		t.Error("the repository was written")
	}
	var got []string
	succeeds(t, r.Walk(t.Context(), commit, "", func(e Entry) error {
		got = append(got, fmt.Sprintf("%06o %s %s", e.Mode, e.ID, e.Path))
		return nil
	}))
	succeeds(t, r.Export(t.Context(), commit, t.TempDir(), NewBudget(0), false))
	source.Git("add", "--all", "--sparse")
	if tree := source.Git("write-tree"); tree != must(r.Commit(commit)).Tree {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), source.Git("ls-tree", "-r", tree))
	}
}

func TestWorktreeAgreesWithGit(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	type repo = *gittest.Repo
	remove := func(r repo, path string) { succeeds(t, os.RemoveAll(filepath.Join(r.Dir, path))) }
	writeAll := func(r repo, content, paths string) {
		for path := range strings.SplitSeq(paths, "|") {
			r.Write(path, content)
		}
	}
	for name, work := range map[string]func(r repo){
		"clean": func(repo) {},
		"staged, unstaged and untracked": func(r repo) {
			writeAll(r, "staged\n", "a|staged|then-deleted|promised")
			r.Git("add", "a", "staged", "then-deleted")
			r.Git("add", "-N", "promised")
			r.Git("rm", "-q", "--cached", "run")
			writeAll(r, "unstaged\n", "a|d/b|new/deep/file|d.x|d0")
			remove(r, "then-deleted")
			remove(r, "d/e/c")
		},
		"the same size and time": func(r repo) {
			path := filepath.Join(r.Dir, "a")
			written := must(os.Stat(path)).ModTime()
			r.Write("a", "b\n")
			succeeds(t, os.Chtimes(path, written, written))
			succeeds(t, os.Chtimes(filepath.Join(r.Dir, ".git/index"), written, written))
		},
		"types and modes": func(r repo) {
			remove(r, "d")
			remove(r, "a")
			remove(r, "link")
			writeAll(r, "x", "a/now-a-directory|link")
			succeeds(t, os.Symlink("a", filepath.Join(r.Dir, "d")))
			succeeds(t, os.Chmod(filepath.Join(r.Dir, "run"), 0o644))
		},
		"ignored": func(r repo) {
			r.Write(".gitignore", "\ufeff*.log\r\n!keep.log\n/top\nbuild/\nd/e/\n!d/e/back\ndoc/**\n!doc/in\n**/x/y\n[[:digit:]]n\n[!a]z\n{b,c}\n\\#hash\nspace\\ \ntrail  \n# comment\n")
			r.Write("d/.gitignore", "!*.log\n/own\n")
			r.Write(".git/info/exclude", "private\n!allowed\n")
			r.Write(".git/mine", "*.env\nallowed\n")
			r.Write(".git/more config", "[Core] excludesFile = \""+r.Dir+"/.git/mine\" ; comment\n")
			r.Git("config", "includeIf.gitdir:**/.git.path", "more config")
			writeAll(r, "x", "a.log|keep.log|d/a.log|top|d/top|build/x|n/build|d/e/new|d/e/back|d/e/c|doc/out|doc/in|p/x/y|1n|an|az|bz|{b,c}|b|#hash|space |space|trail|d/own|d/n/own|private|allowed|d/a.env")
		},
		"autocrlf": func(r repo) {
			r.Git("config", "core.autocrlf", "true")
			writeAll(r, "a\r\n", "a|new")
			writeAll(r, "dos\r\nmore\r\n", "d/b|dos")
			r.Write("binary", "\x00\r\n")
			r.Write("lone", "a\rb\r\n")
		},
		"attributes": func(r repo) {
			r.Write(".gitattributes", "[attr]mine text\n* text=auto\n*.bat eol=crlf\n*.raw binary\n\"a b\" -text\ndos mine\n")
			r.Write("d/.gitattributes", "b -text\n")
			r.Write(".git/info/attributes", "last -text\n")
			writeAll(r, "a\r\nb\r\n", "a|x.bat|x.raw|a b|dos|d/b|last")
		},
		"no file modes or links": func(r repo) {
			r.Git("config", "core.fileMode", "false")
			r.Git("config", "core.symlinks", "false")
			remove(r, "link")
			writeAll(r, "a", "link|new")
			for path, mode := range map[string]os.FileMode{"a": 0o755, "new": 0o755, "run": 0o644} {
				succeeds(t, os.Chmod(filepath.Join(r.Dir, path), mode))
			}
		},
		"sparse": func(r repo) {
			r.Git("sparse-checkout", "set", "other")
			r.Write("a", "edited\n")
		},
		"a sparse index": func(r repo) {
			r.Git("sparse-checkout", "set", "--sparse-index", "other")
			r.Write("d/stray", "new\n")
		},
		"index version 4": func(r repo) {
			r.Git("update-index", "--index-version", "4", "--assume-unchanged", "a")
			writeAll(r, "edited\n", "a|d/b")
		},
		"a conflict": func(r repo) {
			r.Commit("theirs", gittest.Files{"a": "theirs\n"}, r.Git("rev-parse", "HEAD"))
			r.Write("a", "ours\n")
			r.Git("commit", "-qam", "ours")
			if r.Command("merge", "theirs").Run() == nil {
				t.Error("no conflict")
			}
		},
		"repositories inside": func(r repo) {
			for _, dir := range []string{"sub", "nested"} {
				r.Git("init", "-q", dir)
				r.Git("-C", dir, "commit", "-q", "--allow-empty", "-m", dir)
				r.Write(dir+"/theirs", "x")
			}
		},
		"ignored for one remote": func(r repo) {
			r.Write(".git/mine", ".env.local\n")
			r.Write(".git/work", "[core]\nexcludesFile = "+r.Dir+"/.git/mine\n")
			r.Git("remote", "add", "origin", "https://example.com/work/app")
			r.Git("config", "includeIf.hasconfig:remote.*.url:https://example.com/work/**.path", "work")
			writeAll(r, "x", ".env.local|new")
		},
		"a split index": func(r repo) {
			r.Git("config", "core.splitIndex", "true")
			r.Git("update-index", "--split-index")
			writeAll(r, "edited\n", "a|d/b|new|more")
		},
		"filters": func(r repo) {
			r.Git("config", "filter.crypt.clean", "tr a-z n-za-m")
			r.Write(".gitattributes", "a filter=crypt\nid ident\nwide working-tree-encoding=UTF-16LE\n")
			r.Write("a", "the secret\n")
			r.Write("id", "$Id: 123 $\n")
			r.Write("wide", "a\x00\n\x00")
		},
		"a hook": func(r repo) {
			r.Write(".git/hooks/post-index-change", "#!/bin/sh\necho >>.git/hook-ran\n")
			succeeds(t, os.Chmod(filepath.Join(r.Dir, ".git/hooks/post-index-change"), 0o755))
			r.Write("new", "x")
		},
		"unborn": func(r repo) { r.Git("checkout", "-q", "--orphan", "fresh") },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			source := checkedOut(t, gittest.Files{
				"a": "a\n", "d/b": "b\n", "d/e/c": "c\n", "dos": "dos\r\n", "run": gittest.Executable("x"),
				"link": gittest.Symlink("a"), "sub": gittest.Submodule(strings.Repeat("1", 40)),
			})
			work(source)
			likeAddAll(t, source)
		})
	}
}

func TestWorktreeOfALinkedCheckout(t *testing.T) {
	source := checkedOut(t, gittest.Files{"a": "1"})
	linked := gittest.At(t, filepath.Join(t.TempDir(), "linked"))
	source.Git("worktree", "add", "-q", linked.Dir)
	r := openLocal(t, linked.Dir)
	if got := must(r.Worktree(t.Context())); got != must(r.Resolve("HEAD")) {
		t.Errorf("a clean tree is %s, not HEAD", got)
	}
	source.Write(".git/info/exclude", "secret\n")
	linked.Write("secret", "x")
	linked.Write("b", "2")
	exports(t, r, must(r.Worktree(t.Context())), gittest.Files{"a": "1", "b": "2"})
}

func TestWorktreeGoesOnWhereGitAddWouldStop(t *testing.T) {
	source := checkedOut(t, gittest.Files{"d/a": "1"})
	source.Git("init", "-q", "no [commit]")
	source.Write("no [commit]/theirs", "x")
	source.Git("config", "core.autocrlf", "input")
	source.Git("config", "core.safecrlf", "true")
	source.Write("dos", "a\r\n")
	t.Setenv("RUNNER_TEMP", filepath.Join(source.Dir, "tmp"))
	r := openLocal(t, filepath.Join(source.Dir, "d"))
	work := must(r.Worktree(t.Context()))
	exports(t, r, work, gittest.Files{"d/a": "1", "dos": "a\n"})
	if again := must(r.Worktree(t.Context())); again != work {
		t.Errorf("the same work is %s, then %s", work, again)
	}
	if succeeds(t, r.Close()); len(onDisk(t, filepath.Join(source.Dir, "tmp"))) > 0 {
		t.Error("the scratch repository is left")
	}
}

func TestAFilterThatFailsEndsTheReview(t *testing.T) {
	source := checkedOut(t, gittest.Files{"a": "1"})
	source.Git("config", "filter.crypt.clean", "echo locked >&2; false")
	source.Git("config", "filter.crypt.required", "true")
	source.Write(".gitattributes", "a filter=crypt\n")
	source.Write("a", "the secret")
	_, err := openLocal(t, source.Dir).Worktree(t.Context())
	if failsWith(t, err, "Git cannot read the clone"); !strings.Contains(fault.From(err).Detail, "locked") {
		t.Errorf("detail = %q", fault.From(err).Detail)
	}
}

func TestLargeAndSmallFilesOfAClone(t *testing.T) {
	source, files := gittest.New(t), project()
	commit := source.Commit("main", files)
	r := openLocal(t, source.Dir)
	if f, err := r.ReadFile(t.Context(), commit, "large", 10); !errors.Is(err, ErrTooLarge) || f.Size != int64(len(files["large"])) {
		t.Errorf("%d bytes, %v", f.Size, err)
	}
	exports(t, r, commit, files)
}
