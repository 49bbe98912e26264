package git

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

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
	for config, want := range map[string]string{"objectFormat = sha256": "sha256 object ids", "refStorage = reftable": "git refs migrate", "refStorage = new": "in the new format"} {
		source := gittest.New(t)
		source.Write(".git/config", "[extensions]\n"+config)
		_, err = OpenLocal(source.Dir)
		failsWith(t, err, want)
	}
	source := checkedOut(t, gittest.Files{"a": "1"})
	source.Git("update-index", "--split-index")
	_, err = openLocal(t, source.Dir).Worktree(t.Context())
	failsWith(t, err, "--no-split-index")
}

func TestCheckoutHead(t *testing.T) {
	source := gittest.New(t)
	for _, dir := range []string{"", t.TempDir(), source.Dir} {
		if _, err := CheckoutHead(dir); !errors.Is(err, ErrNoCheckout) {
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
	if _, err := CheckoutHead(filepath.Join(shallow, "d")); !errors.Is(err, ErrNoCheckout) {
		t.Errorf("a directory inside a checkout: %v", err)
	}
	_, err := openLocal(t, shallow).MergeBase(merge, head)
	failsWith(t, err, "--unshallow")
}

func TestMergeBaseAgreesWithGit(t *testing.T) {
	const commits = 150
	rng, source := rand.New(rand.NewPCG(1, 1)), gittest.New(t)
	var script strings.Builder
	for i := 1; i <= commits; i++ {
		// One clock in ten is wrong.
		date := 1_000_000 + 1000*i - 20_001*(rng.IntN(10)/9)
		fmt.Fprintf(&script, "commit refs/heads/b%d\nmark :%d\ncommitter author <author@example.com> %d +0000\ndata 0\n", i, i, date)
		for _, word := range []string{"from", "merge"}[:1+rng.IntN(3)/2] {
			if i > 3 {
				fmt.Fprintf(&script, "%s :%d\n", word, i-1-rng.IntN(min(i-1, 8)))
			}
		}
		fmt.Fprintf(&script, "\nget-mark :%d\n", i)
	}
	ids := strings.Fields(source.Pipe(script.String(), "fast-import", "--quiet"))
	r := openLocal(t, source.Dir)
	for i := range 80 {
		a, b := ids[rng.IntN(commits)], ids[rng.IntN(commits)]
		if i == 0 {
			a, b = ids[0], ids[1]
		}
		want, _ := source.Command("merge-base", a, b).Output()
		if got, err := r.MergeBase(a, b); got != strings.TrimSpace(string(want)) || (got == "") != errors.Is(err, ErrUnrelated) {
			t.Errorf("%s %s: %s, %v; want %s", a, b, got, err, want)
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
	succeeds(t, r.Export(t.Context(), commit, t.TempDir(), NewBudget(0)))
	source.Git("add", "--all", "--sparse")
	if tree := source.Git("write-tree"); tree != must(r.Commit(commit)).Tree {
		t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), source.Git("ls-tree", "-r", tree))
	}
}

func TestWorktreeAgreesWithGit(t *testing.T) {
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

func TestWorktreeTrustsTheIndexForUntouchedFiles(t *testing.T) {
	source := checkedOut(t, gittest.Files{"a": "stored"})
	// A filter that we cannot run makes the file differ from its blob.
	source.Git("config", "filter.x.clean", "printf stored")
	source.Write(".git/info/attributes", "a filter=x\n")
	source.Write("a", "smudge")
	past := time.Now().Add(-time.Hour)
	succeeds(t, os.Chtimes(filepath.Join(source.Dir, "a"), past, past))
	source.Git("add", "a")
	r := openLocal(t, source.Dir)
	exports(t, r, must(r.Worktree(t.Context())), gittest.Files{"a": "stored"})
}

func TestWorktreeKeepsLFSPointers(t *testing.T) {
	pointer := func(content string) string {
		return fmt.Sprintf("%soid sha256:%x\nsize %d\n", lfsVersion, sha256.Sum256([]byte(content)), len(content))
	}
	big := noise(1, 5000)
	files := gittest.Files{".gitattributes": "*.psd filter=lfs -text\n", "same.psd": pointer(big), "edited.psd": pointer(big), "unfetched.psd": pointer("other")}
	source := checkedOut(t, files)
	source.Write("same.psd", big)
	source.Write("edited.psd", "small")
	files["edited.psd"] = pointer("small")
	r := openLocal(t, source.Dir)
	exports(t, r, must(r.Worktree(t.Context())), files)
}

func TestALargeFileThatChangesMeanwhileIsAnError(t *testing.T) {
	if testing.Short() {
		t.Skip("hashes a large file")
	}
	source := checkedOut(t, gittest.Files{"a": "1"})
	source.Write("large", "first")
	path := filepath.Join(source.Dir, "large")
	succeeds(t, os.Truncate(path, maxConverted+1))
	r := openLocal(t, source.Dir)
	commit := must(r.Worktree(t.Context()))
	source.Write("large", "other")
	succeeds(t, os.Truncate(path, maxConverted+1))
	_, err := r.ReadFile(t.Context(), commit, "large", 1<<30)
	failsWith(t, err, "if files were changing")
}
