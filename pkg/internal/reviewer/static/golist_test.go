package static

import (
	"bytes"
	"encoding/json"
	"flag"
	"go/parser"
	"go/token"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

var clonePath = flag.String("clone", "", "a clean clone of a Go module, to use in place of the small one")

func smallModule(t testing.TB) string {
	t.Helper()
	clone := gittest.New(t)
	for name, content := range (files{
		"go.mod": "module example.com/m\n\ngo 1.26\n", "m.go": src("m", "~/a", "fmt"),
		"a/a.go": src("a", "~/b"), "a/a_test.go": src("a", "os"), "a/x_test.go": src("a_test", "io", "~/a"),
		"a/a_linux.go": src("a", "syscall"), "a/a_windows_test.go": src("a", "unsafe"), "a/linux.go": src("a", "sort"),
		"a/a_arm64.go": src("a", "math"), "a/a_unix.go": when("unix && !darwin", src("a", "net")),
		"a/gen.go": when("ignore", src("main", "flag")), "a/_draft.go": src("a", "log"),
		"b/b.go": src("b"), "b/cgo.go": src("b", "C", "time"), "b/old.go": "// +build windows,!386 js\n\n" + src("b", "path"),
		"b/new.go": when("go1.21 && !purego", src("b", "slices")), "b/vendor/v.go": src("v", "bytes"),
		"b/testdata/t.go": src("t", "bufio"), "_examples/e.go": src("e", "bufio"),
		"nested/go.mod": "module other.org/nested\n", "nested/n.go": src("nested", "strings"),
	}) {
		clone.Write(name, content)
	}
	clone.Git("add", "-A")
	clone.Git("commit", "-qm", "Add a module")
	return clone.Dir
}

func openClone(t testing.TB) (dir string, repo *git.Repo, head string) {
	t.Helper()
	if dir = *clonePath; dir == "" {
		dir = smallModule(t)
	}
	repo, err := git.OpenLocal(dir)
	if err == nil {
		t.Cleanup(func() { _ = repo.Close() })
		head, err = repo.Resolve("HEAD")
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir, repo, head
}

func describeEdge(from, to string, r role) string {
	return from + " " + strconv.Itoa(int(r)) + " " + to
}

func listedEdges(t *testing.T, dir, port string) []string {
	t.Helper()
	system, architecture, _ := strings.Cut(port, "/")
	cmd := exec.CommandContext(t.Context(), "go", "list", "-e", "-json=ImportPath,Imports,TestImports,XTestImports", "./...")
	cmd.Dir, cmd.Stderr = dir, t.Output()
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0", "GOPROXY=off", "GOFLAGS=", "GOWORK=off", "GOTOOLCHAIN=local")
	out, err := cmd.Output()
	must(t, err)
	var edges []string
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var p struct {
			ImportPath                         string
			Imports, TestImports, XTestImports []string
		}
		must(t, decoder.Decode(&p))
		for r, imports := range [][]string{production: p.Imports, internalTest: p.TestImports, externalTest: p.XTestImports} {
			for _, to := range imports {
				if to != p.ImportPath {
					edges = append(edges, describeEdge(p.ImportPath, to, role(r)))
				}
			}
		}
	}
	slices.Sort(edges)
	return edges
}

// scannedEdges lists the root module's edges on a port, with no tag set.
func scannedEdges(g *graph, port string) []string {
	var edges []string
	for e := range g.edges() {
		for _, r := range []role{production, internalTest, externalTest} {
			b := build{port: port}
			made, _ := e.in(b, r)
			for ; made.open != ""; made, _ = e.in(b, r) {
				b = b.choose(made.open)[0]
			}
			if made.holds && e.from.module == "." {
				edges = append(edges, describeEdge(e.from.path, e.to.path, r))
			}
		}
	}
	slices.Sort(edges)
	return edges
}

func TestEdgesAgreeWithGoList(t *testing.T) {
	dir, repo, head := openClone(t)
	tree, err := readTree(t.Context(), repo, head)
	must(t, err)
	headers, err := scanAll(t.Context(), repo, tree)
	must(t, err)
	g := newGraph(tree, headers)
	for _, port := range []string{"linux/amd64", "darwin/arm64", "windows/amd64"} {
		want, got := listedEdges(t, dir, port), scannedEdges(g, port)
		t.Logf("%s: %d files, %d packages, %d edges from go list, %d of ours", port, len(tree.sources), len(g.sorted), len(want), len(got))
		if len(want) == 0 {
			t.Fatal("go list found no edge")
		}
		for _, edge := range slices.Concat(want, got) {
			_, listed := slices.BinarySearch(want, edge)
			if _, scanned := slices.BinarySearch(got, edge); listed != scanned {
				t.Errorf("%s: %s: from go list %v, ours %v", port, edge, listed, scanned)
			}
		}
	}
}

// BenchmarkReview takes the whole module as new, which is the most that a change can be.
func BenchmarkReview(b *testing.B) {
	_, repo, head := openClone(b)
	for b.Loop() {
		got, err := Review(b.Context(), repo, git.EmptyTree, head, []Rule{{From: "**", Deny: []string{"plugin"}}})
		if err != nil || !got.Readable || len(got.Verdict.BlockingIssues) > 0 {
			b.Fatalf("%v: %+v", err, got.Verdict.BlockingIssues)
		}
	}
}

// FuzzScanHeader holds the scanner to the parser, on whatever the parser accepts.
func FuzzScanHeader(f *testing.F) {
	f.Add("//go:build a\n\npackage p; import (x \"a\"; . `b`\n/**/ _ \"c\"); import \"d\"\nfunc F[T any](a, b T) {}\ntype S struct{ *F }")
	f.Add("package p /* ` import \"a")
	f.Fuzz(func(t *testing.T, text string) {
		var got, want []string
		for _, line := range scanHeader([]byte(text)).imports {
			got = append(got, line.path)
		}
		if _, err := parse("", []byte(text)); err != nil {
			describe("", []byte(text), err)
			return
		}
		file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.ImportsOnly)
		must(t, err)
		for _, spec := range file.Imports {
			if path, _ := strconv.Unquote(spec.Path.Value); path != "" {
				want = append(want, path)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("imports = %q, want %q", got, want)
		}
	})
}
