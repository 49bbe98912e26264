package diff

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openLocal(t *testing.T, source *gittest.Repo) *git.Repo {
	repo := must(git.OpenLocal(source.Dir))
	t.Cleanup(func() { repo.Close() })
	return repo
}

func serve(t *testing.T, source *gittest.Repo) string {
	server := httptest.NewServer(source.Handler())
	t.Cleanup(server.Close)
	return server.URL
}

func openRemote(t *testing.T, source *gittest.Repo) *git.Repo {
	repo := must(git.Open(git.Remote{URL: serve(t, source), Dir: t.TempDir()}))
	t.Cleanup(func() { repo.Close() })
	return repo
}

func patchOf(t *testing.T, d *Diff) string {
	var patch strings.Builder
	if err := d.WritePatch(&patch); err != nil {
		t.Fatal(err)
	}
	return patch.String()
}

// roundTrip has Git apply the patch to from, and expects to's tree.
func roundTrip(t *testing.T, source *gittest.Repo, d *Diff, from, to string) {
	t.Helper()
	source.Git("read-tree", from)
	if patch := patchOf(t, d); patch != "" {
		source.Pipe(patch, "apply", "--cached", "--whitespace=nowarn")
	}
	if differences := source.Git("diff-index", "--cached", to); differences != "" {
		t.Fatalf("the patch does not lead to the head:\n%s\n%.5000s", differences, patchOf(t, d))
	}
}

func inUTF16(s string, bigEndian bool) string {
	var b []byte
	for _, unit := range utf16.Encode([]rune(s)) {
		if bigEndian {
			unit = unit<<8 | unit>>8
		}
		b = append(b, byte(unit), byte(unit>>8))
	}
	return string(b)
}

// author makes random trees and random changes to them.
type author struct{ *rand.Rand }

var oddNames = []string{
	"a", "b", "a.go", "a_test.go", "A", "a b", " lead", "trail ", "é", "漢字", "tab\t", `quo"te`, "new\nline", "-dash", `back\slash`,
	"\xff\xfe", "a b/c", "b/a b", "dev/null", "*", "cr\r", "'", "x.png",
}

func (a author) path() string {
	parts := make([]string, 1+a.IntN(3))
	for i := range parts {
		parts[i] = oddNames[a.IntN(len(oddNames))]
	}
	return strings.Join(parts, "/")
}

func (a author) line() string {
	common := []string{"", "}", "-- a", "++ b", "@@ -1 +1 @@", `\ No newline at end of file`, "diff --git a/a b/a", "\t", "caf\xe9", "nul\x00", "\u202e"}
	if a.IntN(4) == 0 {
		return common[a.IntN(len(common))] + "\n"
	}
	return fmt.Sprintf("line %x\n", a.Uint64())
}

func (a author) content() string {
	lines := make([]string, 20+a.IntN(40))
	for i := range lines {
		lines[i] = a.line()
	}
	body := strings.Join(lines, "")
	switch a.IntN(14) {
	case 0:
		return ""
	case 1:
		return gittest.Executable(body)
	case 2:
		return gittest.Symlink(a.path())
	case 3:
		return gittest.Submodule(fmt.Sprintf("%040x", 1+a.IntN(3)))
	case 4:
		return strings.ReplaceAll(body, "\n", "\r\n")
	case 5:
		return inUTF16("\ufeff"+strings.ReplaceAll(body, "\x00", ""), a.IntN(2) == 0)
	case 6:
		return body + "end"
	case 7:
		return "\x89PNG\r\n\x00" + body
	case 8:
		return a.line()
	}
	return body
}

func (a author) edit(content string) string {
	lines := strings.SplitAfter(content, "\n")
	if len(lines) < 10 {
		return a.content()
	}
	for range 1 + a.IntN(3) {
		i := 1 + a.IntN(len(lines)-2)
		lines = slices.Replace(lines, i, i+a.IntN(2), []string{a.line(), a.line()}[:a.IntN(3)]...)
	}
	return strings.Join(lines, "")
}

func (a author) change(before gittest.Files) gittest.Files {
	after := maps.Clone(before)
	put := func(path, content string) {
		maps.DeleteFunc(after, func(other, _ string) bool {
			return strings.HasPrefix(other, path+"/") || strings.HasPrefix(path, other+"/")
		})
		after[path] = content
	}
	for _, path := range slices.Sorted(maps.Keys(before)) {
		switch content := before[path]; a.IntN(16) {
		case 0:
			delete(after, path)
		case 1, 2, 3:
			put(path, a.edit(content))
		case 4:
			put(path, a.content())
		case 5:
			delete(after, path)
			put(a.path(), content)
		case 6:
			delete(after, path)
			put(a.path(), a.edit(content))
			if a.IntN(3) == 0 {
				put(a.path(), a.edit(content))
			}
		case 7:
			if !strings.HasPrefix(content, "\x00") {
				put(path, gittest.Executable(content))
			}
		case 8:
			put(path+"/"+oddNames[a.IntN(5)], content)
		case 9:
			if !strings.HasPrefix(content, "\x00") {
				put(path, strings.TrimSuffix(content, "\n"))
			}
		}
	}
	for range 2 + a.IntN(6) {
		put(a.path(), a.content())
	}
	return after
}

func TestRandomHistoriesAgreeWithGit(t *testing.T) {
	seeds := uint64(12)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			a, source := author{rand.New(rand.NewPCG(seed, 0))}, gittest.New(t)
			files := a.change(a.change(gittest.Files{}))
			commits := []string{git.EmptyTree, source.Commit("main", files)}
			for range 10 {
				files = a.change(files)
				commits = append(commits, source.Commit("main", files, commits[len(commits)-1]))
			}
			if seed%4 < 2 {
				source.Git("repack", "-adfq")
			}
			repo := []func(*testing.T, *gittest.Repo) *git.Repo{openLocal, openRemote}[seed%2](t, source)
			for i, to := range commits[1:] {
				d := must(Compare(t.Context(), repo, commits[i], to, Options{}))
				roundTrip(t, source, d, commits[i], to)
				if delta := cmp.Diff(gitsPairs(source, commits[i], to), pairs(d)); delta != "" {
					t.Errorf("commit %d: files differ from Git's (-) :\n%s", i, delta)
				}
				checkBatches(t, d, 1500+a.IntN(3000))
			}
		})
	}
}

func pairs(d *Diff) (list []string) {
	for _, f := range d.Files() {
		list = append(list, fmt.Sprintf("%q %q", f.Old.Path, f.New.Path))
	}
	slices.Sort(list)
	return list
}

func gitsPairs(source *gittest.Repo, from, to string) (list []string) {
	for fields := strings.Split(source.Git("diff", "-M", "--name-status", "-z", from, to), "\x00"); len(fields) > 1; {
		before, after, used := fields[1], fields[1], 2
		switch fields[0][0] {
		case 'A':
			before = ""
		case 'D':
			after = ""
		case 'R':
			after, used = fields[2], 3
		}
		list, fields = append(list, fmt.Sprintf("%q %q", before, after)), fields[used:]
	}
	slices.Sort(list)
	return list
}
