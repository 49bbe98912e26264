package lines

import "sort"

const (
	// patient is how many edits one search may go deep from each end, which
	// takes about its square in steps.
	patient = 1024
	// Once a comparison has spent its allowance of steps, searches go only
	// hasty deep. The whole is then linear in the number of lines.
	hasty         = 24
	baseAllowance = 16 << 20
	lineAllowance = 64
)

// region is the symbols [x0, x1) of one side against [y0, y1) of the other.
type region struct{ x0, x1, y0, y1 int }

type point struct{ x, y int }

type search struct {
	a, b              *side
	symbols           int
	forward, backward []int
	allowance         int
}

func newSearch(a, b *side, symbols int) *search {
	lines := len(a.symbols) + len(b.symbols)
	width := 2*min(lines, patient) + 5
	return &search{a, b, symbols, make([]int, width), make([]int, width), baseAllowance + lineAllowance*lines}
}

func (s *search) run() {
	anchored := false
	for todo := []region{{0, len(s.a.symbols), 0, len(s.b.symbols)}}; len(todo) > 0; {
		r := s.trim(todo[len(todo)-1])
		todo = todo[:len(todo)-1]
		if r.x0 == r.x1 || r.y0 == r.y1 {
			s.markChanged(r)
			continue
		}
		middle, shortest := s.middle(r)
		cuts := []point{middle}
		if !shortest && !anchored {
			if anchors := s.anchors(r); len(anchors) > 0 {
				cuts = anchors
			}
			anchored = true
		}
		for _, cut := range cuts {
			todo = append(todo, region{r.x0, cut.x, r.y0, cut.y})
			r.x0, r.y0 = cut.x, cut.y
		}
		todo = append(todo, r)
	}
}

func (s *search) trim(r region) region {
	a, b := s.a.symbols, s.b.symbols
	for r.x0 < r.x1 && r.y0 < r.y1 && a[r.x0] == b[r.y0] {
		r.x0, r.y0 = r.x0+1, r.y0+1
	}
	for r.x0 < r.x1 && r.y0 < r.y1 && a[r.x1-1] == b[r.y1-1] {
		r.x1, r.y1 = r.x1-1, r.y1-1
	}
	return r
}

func (s *search) markChanged(r region) {
	for _, line := range s.a.at[r.x0:r.x1] {
		s.a.changed[line] = true
	}
	for _, line := range s.b.at[r.y0:r.y1] {
		s.b.changed[line] = true
	}
}

// middle searches a trimmed region from both ends. If the two meet, the point
// is on a shortest path; if not, it is the furthest that either came.
//
// forward[zero+k] is how far along the old side the search has come on the
// diagonal x-y = k, or -1; backward is the same in the region turned round.
func (s *search) middle(r region) (p point, shortest bool) {
	depth, zero := patient, len(s.forward)/2
	if s.allowance < 0 {
		depth = hasty
	}
	s.forward[zero], s.backward[zero] = 0, 0
	progress := 0
	for d := 1; d <= depth; d++ {
		for _, reversed := range [2]bool{false, true} {
			far, met := s.advance(r, d, reversed)
			if met || far.x+far.y > progress {
				if progress, p = far.x+far.y, (point{r.x0 + far.x, r.y0 + far.y}); reversed {
					p = point{r.x1 - far.x, r.y1 - far.y}
				}
			}
			if met {
				return p, true
			}
		}
	}
	return p, false
}

// advance takes one of the two searches to depth d. It returns where that met
// the other, or else came furthest, counted from its own end.
func (s *search) advance(r region, d int, reversed bool) (far point, met bool) {
	a, b := s.a.symbols[r.x0:r.x1], s.b.symbols[r.y0:r.y1]
	n, m, zero := len(a), len(b), len(s.forward)/2
	reach, opposite, oppositeDepth := s.forward, s.backward, d-1
	if reversed {
		reach, opposite, oppositeDepth = s.backward, s.forward, d
	}
	reach[zero-d-1], reach[zero+d+1] = -1, -1
	for k := -d; k <= d; k += 2 {
		x := step(reach[zero+k-1], reach[zero+k+1], k, n, m)
		if reach[zero+k] = x; x < 0 {
			continue
		}
		run := snake(a, b, x, x-k, reversed)
		x += run
		reach[zero+k] = x
		s.allowance -= 1 + run
		facing := n - m - k
		if (facing+oppositeDepth)%2 == 0 && max(facing, -facing) <= oppositeDepth && x+opposite[zero+facing] >= n {
			return point{x, x - k}, true
		}
		if 2*x-k > far.x+far.y {
			far = point{x, x - k}
		}
	}
	return far, false
}

// step makes one edit onto diagonal k, from either neighbour, within n by m.
func step(left, above, k, n, m int) int {
	x := -1
	if left >= 0 && left < n {
		x = left + 1
	}
	if above > x && above-k <= m {
		x = above
	}
	return x
}

// snake counts the equal symbols from (x, y) on, from the far end if reversed.
func snake(a, b []int32, x, y int, reversed bool) (run int) {
	limit := min(len(a)-x, len(b)-y)
	if reversed {
		for run < limit && a[len(a)-1-x-run] == b[len(b)-1-y-run] {
			run++
		}
		return run
	}
	for run < limit && a[x+run] == b[y+run] {
		run++
	}
	return run
}

// anchors returns the longest rising sequence of the symbols that occur once
// on each side. Too few to trust are none: a single moved line would otherwise
// pull everything else out of step.
func (s *search) anchors(r region) []point {
	once := func(symbols []int32, from, to int) []int32 {
		where := make([]int32, s.symbols) // position + 1; 0 if absent, -1 if repeated
		for i := from; i < to; i++ {
			if where[symbols[i]] == 0 {
				where[symbols[i]] = int32(i) + 1
			} else {
				where[symbols[i]] = -1
			}
		}
		return where
	}
	inA, inB := once(s.a.symbols, r.x0, r.x1), once(s.b.symbols, r.y0, r.y1)
	var pairs []point
	for x := r.x0; x < r.x1; x++ {
		if symbol := s.a.symbols[x]; inA[symbol] > 0 && inB[symbol] > 0 {
			pairs = append(pairs, point{x, int(inB[symbol]) - 1})
		}
	}
	if len(pairs) < min(r.x1-r.x0, r.y1-r.y0)/50 {
		return nil
	}
	return longestRising(pairs)
}

func longestRising(pairs []point) []point {
	var ends []int // of the best sequence of each length
	previous := make([]int, len(pairs))
	for i, p := range pairs {
		length := sort.Search(len(ends), func(j int) bool { return pairs[ends[j]].y > p.y })
		if length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	rising := make([]point, len(ends))
	for length := len(ends); length > 0; length-- {
		last := ends[length-1]
		if rising[length-1] = pairs[last]; length > 1 {
			ends[length-2] = previous[last]
		}
	}
	return rising
}
