package static

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
)

// maxBuildsTried bounds the search for one cycle, which build tags can make exponential.
const maxBuildsTried = 20_000

// A step is an edge as taken by production files or by a package's own tests.
type step struct {
	edge *edge
	role role
}

// A cycle starts with a step that the change added.
type cycle struct {
	steps []step
	build build
}

// newCycles finds the cycles that the compiler would refuse at the head, in some
// build, through an import that the base did not have in that build.
func newCycles(ctx context.Context, base, head *graph) ([]cycle, error) {
	component := components(head)
	reported := map[*edge]bool{}
	var cycles []cycle
	for e := range head.edges() {
		if component[e.from] != component[head.importable(e)] || sameFiles(e, base.same(e)) {
			continue
		}
		for _, r := range []role{production, internalTest} {
			if reported[e] {
				break
			}
			search := cycleSearch{head: head, component: component, first: step{e, r}, before: base.same(e)}
			found, err := search.in(ctx, build{})
			if err != nil {
				return nil, err
			}
			if found == nil {
				continue
			}
			cycles = append(cycles, *found)
			for _, s := range found.steps {
				reported[s.edge] = true
			}
		}
	}
	return cycles, nil
}

func sameFiles(now, before *edge) bool {
	return before != nil && slices.EqualFunc(now.sites, before.sites, func(a, b site) bool {
		return a.file.blob == b.file.blob && a.file.name == b.file.name
	})
}

// importable returns an edge's target, or nil if it is outside the repository or
// is a command. A tools.go imports commands, and is never compiled.
func (g *graph) importable(e *edge) *pkg {
	if p := g.byDir[e.to.dir]; p != nil && p.library {
		return p
	}
	return nil
}

// components numbers the strongly connected components from 1 (Tarjan). No cycle leaves one.
func components(g *graph) map[*pkg]int {
	component, order := map[*pkg]int{}, map[*pkg]int{}
	var stack []*pkg
	var visit func(p *pkg) (low int)
	visit = func(p *pkg) int {
		low, depth := len(order)+1, len(stack)
		order[p], stack = low, append(stack, p)
		for _, e := range p.edges {
			switch next := g.importable(e); {
			case next == nil || component[next] != 0:
			case order[next] == 0:
				low = min(low, visit(next))
			default:
				low = min(low, order[next])
			}
		}
		if low == order[p] {
			for _, member := range stack[depth:] {
				component[member] = low
			}
			stack = stack[:depth]
		}
		return low
	}
	for _, p := range g.sorted {
		if order[p] == 0 {
			visit(p)
		}
	}
	return component
}

type cycleSearch struct {
	head      *graph
	component map[*pkg]int
	first     step
	before    *edge // the first step's edge at the base
	tried     int
}

// in looks for a cycle among the imports that a build may have. If what it finds
// depends on a tag not chosen yet, it tries each choice.
func (s *cycleSearch) in(ctx context.Context, b build) (*cycle, error) {
	if s.tried++; s.tried > maxBuildsTried {
		return nil, fault.New("too many build tags to tell whether the import of %s by %s makes a cycle", s.first.edge.to, s.first.edge.from).
			Hintf("simplify the build constraints of the files that link those packages")
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	made, _ := s.first.edge.in(b, s.first.role)
	shipped, _ := s.before.in(b, production)
	had, _ := s.before.in(b, s.first.role)
	certain := made.and(shipped.or(had).not())
	if !certain.possible() {
		return nil, nil
	}
	steps := s.shortest(b)
	if steps == nil {
		return nil, nil
	}
	for _, next := range steps {
		made, _ := next.edge.in(b, next.role)
		certain = certain.and(made)
	}
	if certain.holds {
		return &cycle{steps, b}, nil
	}
	for _, choice := range b.choose(certain.open) {
		if found, err := s.in(ctx, choice); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// shortest finds a way from the first step back to its package. It takes at most
// one step from a test, since only one package is under test at a time.
func (s *cycleSearch) shortest(b build) []step {
	type place struct {
		pkg    *pkg
		tested bool
	}
	start := place{s.head.importable(s.first.edge), s.first.role == internalTest}
	ways := map[place][]step{start: {s.first}}
	for queue := []place{start}; len(queue) > 0; queue = queue[1:] {
		here := queue[0]
		if here.pkg == s.first.edge.from {
			return ways[here]
		}
		for _, e := range here.pkg.edges {
			for _, r := range []role{production, internalTest} {
				next := place{s.head.importable(e), here.tested || r == internalTest}
				if s.component[next.pkg] != s.component[here.pkg] || ways[next] != nil || here.tested && r == internalTest {
					continue
				}
				if made, _ := e.in(b, r); made.possible() {
					ways[next], queue = append(slices.Clip(ways[here]), step{e, r}), append(queue, next)
				}
			}
		}
	}
	return nil
}
