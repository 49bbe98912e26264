package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/wire"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// failsWith expects a fault that says so, and has a hint.
func failsWith(t *testing.T, err error, words string) {
	t.Helper()
	if f := fault.From(err); f == nil || f.Hint == "" || !strings.Contains(f.Cause+"\n"+f.Hint, words) {
		t.Fatalf("error = %#v, want a fault with %q", f, words)
	}
}

func noise(seed byte, n int) string {
	data := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(data)
	return string(data)
}

// testServer is Git's own server, with its traffic counted and open to tampering.
type testServer struct {
	*httptest.Server
	posts, sent atomic.Int64
	// tamper may replace the answer to a POST.
	tamper atomic.Pointer[func(w http.ResponseWriter, answer []byte)]
}

func serve(t *testing.T, source *gittest.Repo) *testServer {
	s, backend := &testServer{}, source.Handler()
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		answer := httptest.NewRecorder()
		backend.ServeHTTP(answer, r)
		s.sent.Add(int64(answer.Body.Len()))
		if r.Method == http.MethodPost {
			s.posts.Add(1)
			if tamper := s.tamper.Load(); tamper != nil {
				(*tamper)(w, answer.Body.Bytes())
				return
			}
		}
		w.WriteHeader(answer.Code)
		_, _ = io.Copy(w, answer.Body)
	}))
	t.Cleanup(s.Close)
	return s
}

func (s *testServer) tamperOnce(tamper func(w http.ResponseWriter, answer []byte)) {
	once := func(w http.ResponseWriter, answer []byte) {
		s.tamper.Store(nil)
		tamper(w, answer)
	}
	s.tamper.Store(&once)
}

func open(t *testing.T, remote Remote) *Repo {
	remote.Dir = filepath.Join(t.TempDir(), "objects")
	r := must(Open(remote))
	t.Cleanup(func() { r.Close() })
	return r
}

// onDisk reads a directory back, and expects only plain files in it.
func onDisk(t *testing.T, dir string) gittest.Files {
	files := gittest.Files{}
	succeeds(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		mode := must(entry.Info()).Mode()
		if !mode.IsRegular() {
			t.Fatalf("%s is a %v", path, mode)
		}
		if files[path] = string(must(os.ReadFile(filepath.Join(dir, path)))); mode&0o111 != 0 {
			files[path] = gittest.Executable(files[path])
		}
		return nil
	}))
	return files
}

func exports(t *testing.T, r *Repo, commit string, want gittest.Files, keepExecutable ...bool) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "tree")
	succeeds(t, r.Export(t.Context(), commit, dir, NewBudget(0), slices.Contains(keepExecutable, true)))
	got := onDisk(t, dir)
	for path, content := range want {
		if have, ok := got[path]; !ok || have != content {
			t.Errorf("%s holds %.40q, want %.40q", path, have, content)
		}
	}
	if len(got) != len(want) {
		t.Errorf("%d files, want %d", len(got), len(want))
	}
}

// project has files that Git stores as deltas, twice, and streamed.
func project() gittest.Files {
	files := gittest.Files{"empty": "", "twin/a": "same", "twin/b": "same", "large": noise(1, 10) + strings.Repeat("large\n", 500_000)}
	for i := range 40 {
		files[fmt.Sprintf("src/%d/file", i)] = noise(byte(i/4), 10_000) + fmt.Sprint(i)
	}
	return files
}

func TestRefsAreNotListed(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{"a": "1"})
	var packed strings.Builder
	packed.WriteString("# pack-refs with: peeled fully-peeled sorted \n")
	for i := range 100_000 {
		fmt.Fprintf(&packed, "%s refs/pull/%d/head\n", commit, 100_000+i)
	}
	source.Write(".git/packed-refs", packed.String())
	source.Git("branch", "main-too", commit)
	server := serve(t, source)
	r := open(t, Remote{URL: server.URL})

	got := must(r.Refs(t.Context(), "refs/heads/main", "refs/pull/100007/head", "refs/pull/100007/merge"))
	if delta := cmp.Diff(map[string]string{"refs/heads/main": commit, "refs/pull/100007/head": commit}, got); delta != "" {
		t.Error(delta)
	}
	succeeds(t, r.Fetch(t.Context(), commit))
	if none := must(r.Refs(t.Context())); len(none) > 0 || server.sent.Load() > 2000 || server.posts.Load() != 2 {
		t.Errorf("%d bytes in %d requests", server.sent.Load(), server.posts.Load())
	}
}

func TestFetchBringsNoHistoryAndNoFiles(t *testing.T) {
	source := gittest.New(t)
	first := source.Commit("main", gittest.Files{"a": noise(1, 50_000)})
	side := source.Commit("side", gittest.Files{"b": "2"}, first)
	merge := source.Commit("main", gittest.Files{"a": noise(2, 50_000)}, first, side)
	server := serve(t, source)
	r := open(t, Remote{URL: server.URL})
	succeeds(t, r.Fetch(t.Context(), merge, merge))
	succeeds(t, r.Fetch(t.Context(), merge))
	want := Commit{Message: "main", ID: merge, Tree: source.Git("rev-parse", merge+"^{tree}"), Parents: []string{first, side}}
	if delta := cmp.Diff(want, must(r.Commit(merge))); delta != "" {
		t.Error(delta)
	}
	if _, err := r.Commit(first); err == nil || server.sent.Load() > 2000 || server.posts.Load() != 1 {
		t.Errorf("parent: %v; %d bytes in %d requests", err, server.sent.Load(), server.posts.Load())
	}
	if err := r.Fetch(t.Context(), strings.Repeat("1", 40)); !errors.Is(err, wire.ErrNotOnServer) {
		t.Errorf("an unknown commit: %v", err)
	}
	failsWith(t, r.Fetch(t.Context(), want.Tree), "is a tree where a commit is needed")
}

func TestGitAcceptsTheRunsRepository(t *testing.T) {
	source, files := gittest.New(t), project()
	first := source.Commit("main", gittest.Files{"old": "never fetched"})
	base := source.Commit("main", gittest.Files{"a": "read", "b": "never fetched"}, first)
	head := source.Commit("main", files, base)
	run := gittest.At(t, t.TempDir())
	r := must(Open(Remote{URL: serve(t, source).URL, Dir: run.Dir}))
	defer r.Close()
	for _, step := range []func(){
		func() {},
		func() { succeeds(t, r.Fetch(t.Context(), base, head)) },
		func() { must(r.ReadFile(t.Context(), base, "a", 10)) },
		func() { exports(t, r, head, files) },
	} {
		step()
		run.Git("fsck", "--full", "--strict")
	}
	if got := run.Git("rev-parse", "--is-bare-repository", "--is-shallow-repository"); got != "true\ntrue" {
		t.Errorf("bare and shallow: %q", got)
	}
	if got := run.Git("show", base+":a", head+":twin/a"); got != "readsame" {
		t.Errorf("Git reads %q", got)
	}
	// It is the marks of a partial clone that excuse the missing file.
	for _, mark := range must(filepath.Glob(filepath.Join(run.Dir, "objects/pack/*.promisor"))) {
		succeeds(t, os.Remove(mark))
	}
	if run.Command("fsck").Run() == nil {
		t.Error("fsck misses nothing")
	}
}

func TestBrokenTransfersAreRetried(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	source, files := gittest.New(t), project()
	commit := source.Commit("main", files)
	source.Git("repack", "-adfq")
	oneCopy := int64(len(source.Git("pack-objects", "--all", "--stdout", "-q")))
	for name, tamper := range map[string]func(http.ResponseWriter, []byte){
		"half-way": func(w http.ResponseWriter, answer []byte) {
			_, _ = w.Write(answer[:len(answer)*3/4])
			_ = http.NewResponseController(w).Flush()
			panic(http.ErrAbortHandler)
		},
		"ended early": func(w http.ResponseWriter, answer []byte) { _, _ = w.Write(answer[:len(answer)/2]) },
		"502":         func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusBadGateway) },
		"a web page":  func(w http.ResponseWriter, _ []byte) { _, _ = io.WriteString(w, "<html>") },
		"one byte wrong": func(w http.ResponseWriter, answer []byte) {
			answer[len(answer)/2] ^= 1
			_, _ = w.Write(answer)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := serve(t, source)
			r := open(t, Remote{URL: server.URL, MaxBytes: oneCopy * 5 / 4})
			succeeds(t, r.Fetch(t.Context(), commit))
			server.tamperOnce(tamper)
			exports(t, r, commit, files)
			if posts := server.posts.Load(); posts != 3 {
				t.Errorf("%d requests, want 3", posts)
			}
		})
	}
}

func TestAServerThatStaysBroken(t *testing.T) {
	if testing.Short() {
		t.Skip("waits between attempts")
	}
	t.Parallel()
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{"a": "1"})
	server := serve(t, source)
	broken := func(w http.ResponseWriter, _ []byte) { w.WriteHeader(http.StatusServiceUnavailable) }
	server.tamper.Store(&broken)
	r := open(t, Remote{URL: server.URL})
	failsWith(t, r.Fetch(t.Context(), commit), "failed 4 times: the Git server answered 503")

	ctx, cancel := context.WithCancel(t.Context())
	server.tamperOnce(func(http.ResponseWriter, []byte) { cancel() })
	if err := r.Fetch(ctx, commit); !fault.Is(err, fault.Cancelled) {
		t.Errorf("cancelled: %v", err)
	}
}

func TestTheTokenStaysWithItsServer(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{"a": "1"})
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the redirect was followed") }))
	defer elsewhere.Close()
	backend := source.Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, token, _ := r.BasicAuth()
		switch dir, endpoint, _ := strings.Cut(r.URL.Path[1:], "/"); {
		case token != "secret":
			http.Error(w, "bad credentials "+token, http.StatusUnauthorized)
		case dir == "renamed":
			http.Redirect(w, r, "/"+endpoint, http.StatusMovedPermanently)
		case dir == "away":
			http.Redirect(w, r, elsewhere.URL, http.StatusTemporaryRedirect)
		case dir == "loop":
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		case dir == "busy":
			w.Header().Set("Retry-After", "3600")
			w.WriteHeader(http.StatusTooManyRequests)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	defer server.Close()
	fetch := func(path, token string) error {
		return open(t, Remote{URL: server.URL + path, Token: token}).Fetch(t.Context(), commit)
	}
	succeeds(t, fetch("/renamed", "secret\n"))
	failsWith(t, fetch("/away", "secret"), "where the token is not sent")
	failsWith(t, fetch("/loop", "secret"), "in a loop")
	failsWith(t, fetch("/busy", "secret"), "wait 3600 seconds")
	err := fetch("", "wrong")
	if failsWith(t, err, "401"); fault.From(err).Detail != "bad credentials ***" {
		t.Errorf("detail = %q", fault.From(err).Detail)
	}
	_, err = Open(Remote{URL: "git@example.com:a/b"})
	failsWith(t, err, "SSH is not supported")
}

func TestLesserServers(t *testing.T) {
	source, files := gittest.New(t), gittest.Files{"a": "1"}
	commit := source.Commit("main", files)
	source.Git("config", "uploadpack.allowFilter", "false")
	exports(t, open(t, Remote{URL: serve(t, source).URL}), commit, files)

	backend := source.Handler()
	old := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Git-Protocol")
		backend.ServeHTTP(w, r)
	}))
	defer old.Close()
	failsWith(t, open(t, Remote{URL: old.URL}).Fetch(t.Context(), commit), "does not speak version 2")
}

func TestLimits(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{"a": noise(1, 100_000), "b": noise(1, 100_000), "d/tiny": "1"})
	server := serve(t, source)
	export := func(maxGit int64, budget *Budget) error {
		return open(t, Remote{URL: server.URL, MaxBytes: maxGit}).Export(t.Context(), commit, t.TempDir(), budget, false)
	}
	const exact = 200_000 + 2*4096
	failsWith(t, export(50_000, NewBudget(0)), "max-git-bytes (49 KiB)")
	failsWith(t, export(0, NewBudget(exact-1)), "max-snapshot-bytes")
	budget := NewBudget(exact + 4096)
	succeeds(t, export(0, budget))
	succeeds(t, budget.Charge(1))
	failsWith(t, budget.Charge(1), "max-snapshot-bytes")
}

func TestReadingFiles(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{
		"d/run": gittest.Executable("12345"), "d/e/f": "f", "link": gittest.Symlink("d"), "sub": gittest.Submodule(strings.Repeat("1", 40)),
	})
	server := serve(t, source)
	for _, r := range []*Repo{open(t, Remote{URL: server.URL}), openLocal(t, source.Dir)} {
		if f := must(r.ReadFile(t.Context(), commit, "d/run", 5)); string(f.Data) != "12345" || f.Mode != ModeExecutable {
			t.Errorf("d/run = %+v", f)
		}
		for path, want := range map[string]error{
			"none": fs.ErrNotExist, "d/run/x": fs.ErrNotExist, "../d/run": fs.ErrNotExist, "d": ErrDirectory, "d/run": ErrTooLarge,
			"link": ErrSymlink, "link/run": ErrSymlink, "sub": ErrSubmodule, "sub/x": ErrSubmodule,
		} {
			if _, err := r.ReadFile(t.Context(), commit, path, 4); !errors.Is(err, want) {
				t.Errorf("%s: %v, want %v", path, err, want)
			}
		}
		if list := must(r.List(t.Context(), commit, "d")); len(list) != 2 || list[0].Path != "d/e" || list[0].Mode != ModeDir {
			t.Errorf("List = %+v", list)
		}
		var entries []Entry
		var got []string
		succeeds(t, r.Walk(t.Context(), commit, "", func(e Entry) error { entries = append(entries, e); return nil }))
		succeeds(t, r.ReadAll(t.Context(), entries, 4, func(f File) error {
			got = append(got, fmt.Sprintf("%s %q %v", f.Path, f.Data, f.TooLarge()))
			return nil
		}))
		if want := []string{`d/e/f "f" false`, `d/run "" true`, `link "d" false`}; len(entries) != 4 || !slices.Equal(got, want) {
			t.Errorf("of %d entries, read %q", len(entries), got)
		}
	}
	if posts := server.posts.Load(); posts != 3 {
		t.Errorf("%d requests, want one each for the trees, d/run and the rest", posts)
	}
}

func TestExportIsInert(t *testing.T) {
	source := gittest.New(t)
	commit := source.Commit("main", gittest.Files{
		"run": gittest.Executable("x"), "plain": "x", "out": gittest.Symlink("/etc"), "sub": gittest.Submodule(strings.Repeat("1", 40)),
	})
	r := open(t, Remote{URL: serve(t, source).URL})
	exports(t, r, commit, gittest.Files{"run": "x", "plain": "x", "out": "/etc"})
	exports(t, r, commit, gittest.Files{"run": gittest.Executable("x"), "plain": "x", "out": "/etc"}, true)

	// A name that is taken is what a case-insensitive disk reports.
	dir, outside := t.TempDir(), filepath.Join(t.TempDir(), "outside")
	succeeds(t, os.Symlink(outside, filepath.Join(dir, "plain")))
	failsWith(t, r.Export(t.Context(), commit, dir, NewBudget(0), false), "differ only in case")
	if _, err := os.Stat(outside); err == nil {
		t.Error("the link was followed")
	}
}

func TestExportRunsBesideReads(t *testing.T) {
	source, files := gittest.New(t), project()
	commit := source.Commit("main", files)
	r := open(t, Remote{URL: serve(t, source).URL})
	var readers sync.WaitGroup
	for _, path := range []string{"large", "src/1/file", "src/2/file", "empty"} {
		readers.Go(func() {
			if f, err := r.ReadFile(t.Context(), commit, path, 1<<30); err != nil || string(f.Data) != files[path] {
				t.Errorf("%s: %v", path, err)
			}
		})
	}
	exports(t, r, commit, files)
	readers.Wait()
}

func TestACheckoutsBlobsAreNotDownloaded(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	source, files := gittest.New(t), project()
	source.Commit("main", files, source.Commit("main", gittest.Files{"old": "1"}))
	files["new"] = "new"
	next := source.Commit("next", files)
	for name, c := range map[string]struct {
		flags []string
		most  int64
	}{
		"full":     {nil, 5000},
		"shallow":  {[]string{"--depth=1"}, 5000},
		"treeless": {[]string{"--filter=tree:0"}, 5000},
		"sparse":   {[]string{"--filter=blob:none", "--sparse"}, 500_000},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			checkout := t.TempDir()
			source.Git(slices.Concat([]string{"clone", "-q", "--single-branch"}, c.flags, []string{"file://" + source.Dir, checkout})...)
			before, server := onDisk(t, checkout), serve(t, source)
			exports(t, open(t, Remote{URL: server.URL, Checkout: checkout}), next, files)
			if sent := server.sent.Load(); sent > c.most || !cmp.Equal(before, onDisk(t, checkout)) {
				t.Errorf("downloaded %d bytes, or the checkout was written", sent)
			}
		})
	}
}

func TestAForgedCheckoutIsNotBelieved(t *testing.T) {
	if testing.Short() {
		t.Skip("large inputs")
	}
	source, checkout := gittest.New(t), gittest.New(t)
	large := strings.Repeat("large\n", 500_000)
	files := gittest.Files{"a": "true", "large": large, "again": large}
	commit := source.Commit("main", files)
	loose := func(id string) string { return ".git/objects/" + id[:2] + "/" + id[2:] }
	forge := func(rev, kind, content string) {
		forged := must(os.ReadFile(filepath.Join(checkout.Dir, loose(checkout.Object(kind, content)))))
		checkout.Write(loose(source.Git("rev-parse", rev)), string(forged))
	}
	forge("main:a", "blob", "false")
	forge("main:large", "blob", large+"false")
	forge("main^{tree}", "tree", "")
	remote := Remote{URL: serve(t, source).URL, Checkout: checkout.Dir}
	exports(t, open(t, remote), commit, files)
	for path, want := range files {
		if got := must(open(t, remote).ReadFile(t.Context(), commit, path, 1<<30)); string(got.Data) != want {
			t.Errorf("%s is forged", path)
		}
	}
}
