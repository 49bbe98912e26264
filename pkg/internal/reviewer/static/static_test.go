package static

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
	"github.com/org/review/pkg/verdict"
)

type files = gittest.Files

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// src is a Go file whose imports start on line 2. "~/" stands for the module.
func src(name string, imports ...string) string {
	text := []byte("package " + name + "\n")
	for _, path := range imports {
		text = fmt.Appendf(text, "import _ %q\n", strings.Replace(path, "~/", "example.com/m/", 1))
	}
	return string(text)
}

func when(constraint, file string) string { return "//go:build " + constraint + "\n\n" + file }

// review applies edits to a module, where "" deletes a file. It checks that every
// finding quotes its file at its line.
func review(t *testing.T, base, edits files, rules ...Rule) Result {
	t.Helper()
	before := files{"go.mod": "module example.com/m\n"}
	maps.Copy(before, base)
	after := maps.Clone(before)
	maps.Copy(after, edits)
	for _, tree := range []files{before, after} {
		maps.DeleteFunc(tree, func(_, content string) bool { return content == "" })
	}
	clone := gittest.New(t)
	from := clone.Commit("main", before)
	to := clone.Commit("feature", after, from)
	repo, err := git.OpenLocal(clone.Dir)
	must(t, err)
	defer repo.Close()
	got, err := Review(t.Context(), repo, from, to, rules)
	must(t, err)

	v := got.Verdict
	if (v.Verdict == verdict.Reject) != (len(v.BlockingIssues) > 0) {
		t.Errorf("%s with %d blockers", v.Verdict, len(v.BlockingIssues))
	}
	for _, f := range slices.Concat(v.BlockingIssues, v.FollowupRecommendations) {
		quotes := func(tree files) bool {
			lines := strings.Split(tree[f.Path], "\n")
			return f.Evidence != "" && f.Line <= len(lines) && strings.Contains(lines[f.Line-1], f.Evidence)
		}
		if !quotes(after) && (f.Severity == verdict.Blocker || !quotes(before)) {
			t.Errorf("%s:%d does not hold %q", f.Path, f.Line, f.Evidence)
		}
	}
	return got
}

func blockers(r Result) string {
	var places []string
	for _, f := range r.Verdict.BlockingIssues {
		places = append(places, fmt.Sprintf("%s:%d", f.Path, f.Line))
	}
	return strings.Join(places, " ")
}

func TestCycles(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	aToB := files{"a/a.go": src("a", "~/b"), "b/b.go": src("b")}
	with := func(name, content string) files {
		tree := maps.Clone(aToB)
		tree[name] = content
		return tree
	}
	back, onLinux := src("b", "~/a"), files{"a/a_linux.go": src("a", "~/b"), "b/b.go": src("b")}
	for name, c := range map[string]struct {
		base, edits files
		want        string
	}{
		"new":                    {aToB, files{"b/b.go": back}, "b/b.go:2"},
		"three long, told once":  {nil, files{"a/a.go": src("a", "~/b"), "b/b.go": src("b", "~/c"), "c/c.go": src("c", "~/a")}, "a/a.go:2"},
		"of one package":         {aToB, files{"b/b.go": src("b", "~/b")}, "b/b.go:2"},
		"already there":          {with("b/b.go", back), files{"b/more.go": back}, ""},
		"beside an old one":      {with("b/b.go", src("b", "~/a", "~/c")), files{"c/c.go": src("c", "~/b")}, "b/b.go:3"},
		"an external test":       {aToB, files{"b/b_test.go": src("b_test", "~/a", "~/b")}, ""},
		"an internal test":       {aToB, files{"b/b_test.go": back}, "b/b_test.go:2"},
		"through an old test":    {files{"a/a_test.go": src("a", "~/b"), "b/b.go": src("b")}, files{"b/b.go": back}, "b/b.go:2"},
		"two packages' tests":    {files{"a/a_test.go": src("a", "~/b")}, files{"b/b_test.go": back}, ""},
		"an ignored file":        {aToB, files{"b/gen.go": when("ignore", src("main", "~/a"))}, ""},
		"an old-style ignore":    {aToB, files{"b/gen.go": "// +build ignore\n\n" + back}, ""},
		"+build in the doc":      {aToB, files{"b/doc.go": "// +build ignore\n" + back}, "b/doc.go:3"},
		"a constraint too late":  {aToB, files{"b/b.go": back + "//go:build ignore\n"}, "b/b.go:2"},
		"no longer ignored":      {with("b/x.go", when("ignore", back)), files{"b/x.go": back}, "b/x.go:2"},
		"exclusive systems":      {onLinux, files{"b/b_windows_amd64.go": back}, ""},
		"unix and windows":       {with("a/a.go", when("unix", src("a", "~/b"))), files{"b/b_windows.go": back}, ""},
		"android is linux":       {onLinux, files{"b/b_android.go": back}, "b/b_android.go:2"},
		"exclusive tags":         {with("a/a.go", when("fast", src("a", "~/b"))), files{"b/b.go": when("!fast", back)}, ""},
		"compatible tags":        {with("a/a.go", when("fast && arm64", src("a", "~/b"))), files{"b/b.go": when("!fast || darwin", back)}, "b/b.go:4"},
		"cgo and its absence":    {with("a/a.go", src("a", "C", "~/b")), files{"b/b.go": when("!cgo", back)}, ""},
		"a constraint widened":   {files{"a/a_linux.go": src("a", "~/b"), "b/b.go": when("windows", back)}, files{"b/b.go": when("!darwin", back)}, "b/b.go:4"},
		"a tools file":           {files{"gen/main.go": src("main", "example.com/m")}, files{"tools.go": when("tools", src("m", "~/gen"))}, ""},
		"what go skips":          {aToB, files{"b/_x.go": back, "b/.x.go": back, "testdata/c/c.go": src("c", "~/testdata/c"), "vendor/d/d.go": src("d", "~/vendor/d")}, ""},
		"across modules":         {files{"a/a.go": src("a", "other.org/n"), "n/go.mod": "module other.org/n"}, files{"n/n.go": src("n", "~/a")}, "a/a.go:2"},
		"modules of one name":    {with("x/go.mod", "module example.com/m"), files{"x/b/b.go": back, "x/a/a.go": src("a")}, ""},
		"behind a symlink":       {with("testdata/b.txt", src("b")), files{"testdata/b.txt": back, "b/l.go": gittest.Symlink("../testdata/b.txt")}, "testdata/b.txt:2"},
		"a symlink to itself":    {aToB, files{"b/l.go": gittest.Symlink("l.go")}, ""},
		"a module named as std":  {files{"go.mod": "module log", "a/a.go": src("a")}, files{"l.go": src("log", "log/a")}, ""},
		"no package clause":      {aToB, files{"b/b.go": `import "example.com/m/a"`}, "b/b.go:1"},
		"after a syntax error":   {aToB, files{"b/b.go": "package b\nfunc {{ ]\nimport x `example.com/m/a`"}, "b/b.go:3"},
		"after an open comment":  {aToB, files{"b/b.go": "package b /* ` /*\nimport (\n\"example.com/m/\\x61\""}, "b/b.go:3"},
		"after a line directive": {aToB, files{"b/b.go": "//line other.go:99\n" + back}, "b/b.go:3"},
		"only in text":           {aToB, files{"b/b.go": "package b\n/*\n" + back + "*/\nconst s = `\n" + back + "`"}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			if got := review(t, c.base, c.edits); blockers(got) != c.want {
				t.Errorf("blockers at %q, want %q\n%+v", blockers(got), c.want, got.Verdict)
			}
		})
	}
}

func TestRules(t *testing.T) {
	layers := Rule{From: "core/**", Deny: []string{"db/**", "net/http"}, Allow: []string{"db/types"}, Reason: "The core does no I/O."}
	withTests, onlyTypes := layers, Rule{From: "example.com/m/core", Allow: []string{"example.com/m/db/types"}}
	withTests.Tests = true
	for name, c := range map[string]struct {
		rule        Rule
		base, edits files
		want        string
	}{
		"by directory":        {layers, nil, files{"core/x/x.go": src("x", "fmt", "~/db")}, "core/x/x.go:3"},
		"by import path":      {layers, nil, files{"core/c.go": src("core", "net/http")}, "core/c.go:2"},
		"an exception":        {layers, nil, files{"core/c.go": src("core", "~/db/types")}, ""},
		"another package":     {layers, nil, files{"web/w.go": src("web", "~/db")}, ""},
		"already there":       {layers, files{"core/c.go": src("core", "~/db")}, files{"core/d.go": src("core", "~/db")}, ""},
		"a renamed module":    {layers, files{"core/c.go": src("core", "~/db")}, files{"go.mod": "module n.org/n", "core/c.go": src("core", "n.org/n/db")}, ""},
		"a test":              {layers, nil, files{"core/c_test.go": src("core", "~/db")}, ""},
		"out of a test":       {layers, files{"core/c_test.go": src("core", "~/db")}, files{"core/d.go": src("core", "~/db")}, "core/d.go:2"},
		"a test, when bound":  {withTests, nil, files{"core/c_test.go": src("core_test", "~/db")}, "core/c_test.go:2"},
		"on another platform": {layers, nil, files{"core/c_plan9.go": src("core", "~/db")}, "core/c_plan9.go:2"},
		"only allow":          {onlyTypes, nil, files{"core/c.go": src("core", "net/http", "~/db/types", "other.org/lib")}, "core/c.go:4"},
		"without a go.mod":    {layers, files{"go.mod": ""}, files{"core/c.go": src("core", "net/http")}, "core/c.go:2"},
		"on a very long line": {layers, nil, files{"core/c.go": "package core;" + strings.Repeat(" ", 999) + `import "net/http"`}, "core/c.go:1"},
	} {
		t.Run(name, func(t *testing.T) {
			must(t, c.rule.Validate())
			base := files{"db/db.go": src("db"), "db/types/t.go": src("types")}
			maps.Copy(base, c.base)
			got := review(t, base, c.edits, c.rule)
			if blockers(got) != c.want {
				t.Fatalf("blockers at %q, want %q", blockers(got), c.want)
			}
			if c.want != "" && !strings.Contains(got.Verdict.BlockingIssues[0].Explanation, c.rule.Reason) {
				t.Error("the finding does not give the reason")
			}
		})
	}
}

func TestValidateRefusesRulesThatCannotApply(t *testing.T) {
	deny := []string{"db"}
	for _, rule := range []Rule{
		{Deny: deny}, {From: "core"}, {From: "./core", Deny: deny}, {From: "core/", Deny: deny},
		{From: "core/...", Deny: deny}, {From: ".", Deny: []string{"[db"}}, {From: ".", Allow: []string{""}},
	} {
		if rule.Validate() == nil {
			t.Errorf("accepted %+v", rule)
		}
	}
	must(t, Rule{From: ".", Deny: deny}.Validate())
}

func TestReadable(t *testing.T) {
	base := files{"a/a.go": src("a"), "b/b.go": src("b")}
	for name, c := range map[string]struct {
		edits files
		want  bool
	}{
		"prose":            {files{"README.md": "text"}, false},
		"go.mod":           {files{"go.mod": "module example.com/m\ngo 1.26"}, false},
		"testdata":         {files{"a/testdata/x.go": src("x")}, false},
		"a syntax error":   {files{"a/a.go": "package a\nfunc {\n\n"}, false},
		"one that blocks":  {files{"a/a.go": src("a", "~/a") + "func {"}, true},
		"Go":               {files{"a/a.go": src("a", "fmt")}, true},
		"a test":           {files{"a/a_test.go": src("a_test")}, true},
		"a deleted source": {files{"b/b.go": ""}, true},
	} {
		got := review(t, base, c.edits)
		if got.Readable != c.want || strings.Contains(got.Verdict.Summary, "checked nothing") == c.want {
			t.Errorf("%s: Readable = %v; %s", name, got.Readable, got.Verdict.Summary)
		}
	}
}

func TestExportedNames(t *testing.T) {
	before := `package a
func Gone() {}
func Moved(a, b int, f func(x string)) (err error) { return }
func Wider(int) {}
func hidden() {}
type T[K comparable] struct { Kept, Dropped int; Retyped int; secret int }
func (t T[K]) Method(interface{}) {}
func (t T[K]) Receiver() {}
type Whole struct { Field int }
type I interface { A(); B() }
type J interface { A() }
const ( One Kind = iota; Two )
`
	after := `package a
func Wider(int, int) {}
func Added() {}
type T[E comparable] struct { Retyped string; Kept int; More int }
func (x T[E]) Method(v any) {}
func (t *T[E]) Receiver() {}
type I interface { B(); A() }
type J interface { A(); B() }
const One Kind = 5
const Two Kind = 6
`
	got := review(t, files{"a/a.go": before, "internal/b/b.go": "package b\nvar V int", "cmd/main.go": "package main\nvar V int", "c/c.go": "package c\nvar V int"},
		files{
			"a/a.go": after, "a/moved.go": "package a\nfunc Moved(c int, d int, g func(string)) error { return nil }",
			"internal/b/b.go": "", "cmd/main.go": "package main", "c/c.go": "package c\nvar V in t",
		})
	var told []string
	for _, f := range got.Verdict.FollowupRecommendations {
		told = append(told, fmt.Sprintf("%s %s:%d %s", f.Severity, f.Path, f.Line, f.Explanation))
	}
	want := []string{
		"important c/c.go:2 The parser says `expected ';', found t`. The file's imports were checked all the same; its package's exported names were not.",
		"important a/a.go:8 Changed: `J`, `T.Receiver`, `T.Retyped`, `Wider`. Removed: `Gone`, `T.Dropped`, `Whole`.",
		"nit internal/b/b.go:2 Removed: `V`.",
	}
	if !slices.Equal(told, want) || got.Verdict.Verdict != verdict.Approve {
		t.Errorf("%s:\n%s", got.Verdict.Verdict, strings.Join(told, "\n"))
	}
}

func TestSummaryAndDiagram(t *testing.T) {
	got := review(t,
		files{"a/a.go": src("a", "~/b", "old.org/lib"), "b/b.go": src("b")},
		files{"a/a.go": src("a", "~/b", "os", "new.org/`\"]\nclick"), "b/b.go": src("b", "~/a", "net")},
		Rule{From: "b", Deny: []string{"net"}}, Rule{From: "typo/**", Deny: []string{"net"}})
	const diagram = `flowchart LR
  p0["b"]
  p1["a"]
  p2["net"]
  p3["new.org/????click"]
  p4["old.org/lib"]
  p0 == cycle ==> p1
  p1 == cycle ==> p0
  p0 == forbidden ==> p2
  p1 -- new --> p3
  p1 -. removed .-> p4
`
	if got.Diagram != diagram {
		t.Errorf("the diagram is:\n%s", got.Diagram)
	}
	for _, part := range []string{
		"2 Go packages: 1 new import cycle, and 1 newly forbidden import.", "`b → a`",
		"Removed dependencies: `a → old.org/lib`.", "bind no package: `typo/**`",
	} {
		if summary := got.Verdict.Summary; !strings.Contains(summary, part) || strings.Contains(summary, "\n") {
			t.Errorf("the summary lacks %q: %s", part, summary)
		}
	}
}

func TestAWideChangeHasABoundedReport(t *testing.T) {
	base, edits := files{}, files{}
	for i := range 100 {
		name := fmt.Sprintf("p%d/p.go", i)
		base[name], edits[name] = src("p")+"var V int", src("p", "other.org/"+strings.Repeat("long", 500))
	}
	got := review(t, base, edits)
	if !strings.HasSuffix(got.Diagram, "more[\"and 60 more\"]\n") || len(got.Diagram) > 4000 ||
		len(got.Verdict.Summary) > 4000 || len(got.Verdict.FollowupRecommendations) != maxFollowups {
		t.Errorf("%s\n%s", got.Diagram, got.Verdict.Summary)
	}
}

// The two imports exclude each other, but that shows only after 16 other tags are chosen.
func TestASearchWithoutEndFailsThePass(t *testing.T) {
	var tags []string
	for i := range 16 {
		tags = append(tags, fmt.Sprintf("(t%d || !t%[1]d)", i))
	}
	all := strings.Join(tags, " && ")
	clone := gittest.New(t)
	head := clone.Commit("main", files{
		"go.mod": "module example.com/m\n", "a/a.go": when(all+" && x", src("a", "~/b")), "b/b.go": when("!x", src("b", "~/a")),
	})
	repo, err := git.OpenLocal(clone.Dir)
	must(t, err)
	defer repo.Close()
	if _, err := Review(t.Context(), repo, git.EmptyTree, head, nil); err == nil || !strings.Contains(err.Error(), "too many build tags") {
		t.Errorf("Review: %v", err)
	}
}
