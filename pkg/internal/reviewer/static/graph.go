package static

import (
	"cmp"
	"go/build/constraint"
	"iter"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
)

// A node is a package. One from outside the repository has no directory, and
// one outside every module has no import path.
type node struct{ dir, path string }

// key identifies a package across commits, even if its module is renamed.
func (n node) key() node {
	if n.dir != "" {
		return node{dir: n.dir}
	}
	return n
}

func (n node) standard() bool {
	first, _, _ := strings.Cut(n.path, "/")
	return n.dir == "" && !strings.Contains(first, ".")
}

func (n node) String() string {
	if n.dir == "" || n.dir == "." {
		return cmp.Or(n.path, n.dir)
	}
	return n.dir
}

type role int

const (
	production   role = iota
	internalTest      // compiled into its package, for that package's own tests
	externalTest      // package x_test, which nothing can import
)

type file struct {
	source
	name string
	role role
	when constraint.Expr
}

// A site is one import declaration.
type site struct {
	file *file
	importLine
}

// An edge is all the imports of one package by another.
type edge struct {
	from  *pkg
	to    node
	sites []site
}

// in says whether a file with that role makes the import in a build, and where.
func (e *edge) in(b build, r role) (made truth, at site) {
	if e == nil {
		return made, at
	}
	for _, s := range e.sites {
		if s.file.role != r {
			continue
		}
		if next := made.or(b.eval(s.file.when)); next != made {
			made, at = next, s
		}
	}
	return made, at
}

// shipped is whether the edge is there outside tests.
func (e *edge) shipped() bool {
	made, _ := e.in(build{}, production)
	return made.possible()
}

type pkg struct {
	node
	module  string // the directory of its go.mod
	library bool   // not package main
	files   []*file
	edges   []*edge // in order of first import
	edgeTo  map[node]*edge
}

// A graph is the packages of one commit.
type graph struct {
	byDir  map[string]*pkg
	sorted []*pkg
}

func newGraph(t tree, headers map[git.ID]header) *graph {
	g := &graph{byDir: map[string]*pkg{}}
	byPath := map[string][]*pkg{}
	for _, name := range slices.Sorted(maps.Keys(t.sources)) {
		src := t.sources[name]
		h := headers[src.blob]
		f := &file{source: src, name: name, role: roleOf(name, h), when: and(h.when, nameConstraint(path.Base(name)))}
		if slices.ContainsFunc(h.imports, func(i importLine) bool { return i.path == "C" }) {
			f.when = and(f.when, &constraint.TagExpr{Tag: "cgo"})
		}
		if !(build{}).eval(f.when).possible() {
			continue
		}
		p := g.byDir[path.Dir(name)]
		if p == nil {
			p = &pkg{node: node{dir: path.Dir(name)}, edgeTo: map[node]*edge{}}
			p.module, p.path = t.importPath(p.dir)
			g.byDir[p.dir], g.sorted, byPath[p.path] = p, append(g.sorted, p), append(byPath[p.path], p)
		}
		p.files = append(p.files, f)
		p.library = p.library || f.role != externalTest && h.name != "main"
	}
	for _, p := range g.sorted {
		for _, f := range p.files {
			for _, line := range headers[f.blob].imports {
				p.link(resolve(line.path, p, byPath[line.path]), site{f, line})
			}
		}
	}
	return g
}

func roleOf(name string, h header) role {
	switch {
	case !strings.HasSuffix(name, "_test.go"):
		return production
	case strings.HasSuffix(h.name, "_test"):
		return externalTest
	}
	return internalTest
}

// resolve finds an import among the packages with its path. Modules can share a
// name, as examples often do; then only the importer's own module is certain.
func resolve(importPath string, importer *pkg, candidates []*pkg) node {
	for _, p := range candidates {
		if p.module == importer.module {
			return p.node
		}
	}
	outside := node{path: importPath}
	if len(candidates) == 1 && (!outside.standard() || strings.Contains(importPath, "/")) {
		return candidates[0].node
	}
	return outside
}

func (p *pkg) link(to node, s site) {
	if to == p.node && s.file.role == externalTest {
		return
	}
	e := p.edgeTo[to.key()]
	if e == nil {
		e = &edge{from: p, to: to}
		p.edgeTo[to.key()], p.edges = e, append(p.edges, e)
	}
	e.sites = append(e.sites, s)
}

func (g *graph) edges() iter.Seq[*edge] {
	return func(yield func(*edge) bool) {
		for _, p := range g.sorted {
			for _, e := range p.edges {
				if !yield(e) {
					return
				}
			}
		}
	}
}

// same returns this graph's counterpart of another's edge, or nil.
func (g *graph) same(e *edge) *edge {
	if p := g.byDir[e.from.dir]; p != nil {
		return p.edgeTo[e.to.key()]
	}
	return nil
}

// missingFrom lists the dependencies, outside tests and the standard library, that other lacks.
func (g *graph) missingFrom(other *graph) []*edge {
	var missing []*edge
	for e := range g.edges() {
		if !e.to.standard() && e.shipped() && !other.same(e).shipped() {
			missing = append(missing, e)
		}
	}
	return missing
}
