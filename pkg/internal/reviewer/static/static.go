// Package static is the review pass that needs no model. It compares the Go
// packages of two commits from their source, and never builds anything.
//
// [Review] lists each commit's Go files as the go command would (tree.go), scans
// each distinct file once for its imports (scan.go), and links them into a graph
// of packages (graph.go). Two things block, and only if the change brought them:
// an import that breaks a [Rule] (rule.go), and a cycle that some platform and
// set of tags would really meet (cycle.go, build.go). Changed dependencies and
// exported names (exports.go) are reported, and drawn (diagram.go).
package static

import (
	"context"
	"maps"
	"path"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/verdict"
)

// Result is the pass's answer.
type Result struct {
	Verdict verdict.Verdict
	// Diagram is Mermaid source without a code fence, or "" if no edge changed.
	Diagram string
	// Readable is false if the change touches no Go that parses, and nothing
	// blocks. The verdict is then an APPROVE that says nothing about the change.
	Readable bool
}

// Review compares two commits that repo has fetched. The rules must be valid.
func Review(ctx context.Context, repo *git.Repo, mergeBase, head string, rules []Rule) (Result, error) {
	before, err := readTree(ctx, repo, mergeBase)
	if err != nil {
		return Result{}, err
	}
	after, err := readTree(ctx, repo, head)
	if err != nil {
		return Result{}, err
	}
	a := &analysis{repo: repo, before: before, after: after}
	if !maps.Equal(before.sources, after.sources) || !maps.Equal(before.modules, after.modules) {
		if err := a.run(ctx, rules); err != nil {
			return Result{}, err
		}
	}
	return Result{Verdict: a.verdict(), Diagram: a.diagram(), Readable: a.readable()}, nil
}

type analysis struct {
	repo          *git.Repo
	before, after tree

	packages       int
	cycles         []cycle
	breaches       []breach
	added, removed []*edge
	exportChanges  []exportChange
	broken         []brokenFile
	idleRules      []string
	withoutModule  []string
	// parsedAChange is set once a file that the change touched has parsed.
	parsedAChange bool
}

func (a *analysis) readable() bool { return a.parsedAChange || len(a.cycles)+len(a.breaches) > 0 }

func (a *analysis) touched(name string) bool { return a.before.sources[name] != a.after.sources[name] }

func (a *analysis) run(ctx context.Context, rules []Rule) error {
	headers, err := scanAll(ctx, a.repo, a.before, a.after)
	if err != nil {
		return err
	}
	base, head := newGraph(a.before, headers), newGraph(a.after, headers)
	if a.cycles, err = newCycles(ctx, base, head); err != nil {
		return err
	}
	a.packages, a.breaches = len(head.sorted), newBreaches(base, head, rules)
	a.added, a.removed = head.missingFrom(base), base.missingFrom(head)
	for _, rule := range rules {
		if !slices.ContainsFunc(head.sorted, rule.binds) {
			a.idleRules = append(a.idleRules, rule.From)
		}
	}
	for _, dir := range a.touchedDirs() {
		if err := a.comparePackage(ctx, base.byDir[dir], head.byDir[dir]); err != nil {
			return err
		}
	}
	return nil
}

// scanAll reads each distinct file of the trees once.
func scanAll(ctx context.Context, repo *git.Repo, trees ...tree) (map[git.ID]header, error) {
	headers := map[git.ID]header{}
	var entries []git.Entry
	for _, t := range trees {
		for _, name := range slices.Sorted(maps.Keys(t.sources)) {
			src := t.sources[name]
			if _, listed := headers[src.blob]; !listed {
				headers[src.blob], entries = header{}, append(entries, src.entry())
			}
		}
	}
	return headers, repo.ReadAll(ctx, entries, maxFileBytes, func(f git.File) error {
		if f.TooLarge() {
			return fault.New("%q is larger than the %d MiB that the static pass reads", f.Path, maxFileBytes>>20).
				Hintf("split the file, or embed its data; or take the static pass out of `passes`")
		}
		headers[f.ID] = scanHeader(f.Data)
		return nil
	})
}

func (a *analysis) touchedDirs() []string {
	dirs := map[string]bool{}
	for _, t := range []tree{a.before, a.after} {
		for name := range t.sources {
			if a.touched(name) {
				dirs[path.Dir(name)] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(dirs))
}
