package lines

import "strings"

// maxChoices bounds the positions that are weighed for one run.
const maxChoices = 100

// slide moves each run of changed lines to where it reads best, among the
// positions that mean the same: joined to its neighbours, opposite the other
// side's change, or else as a whole block.
func (s *side) slide(other *side) {
	// opposite[i] is whether the other side has a change after its i-th kept line.
	opposite := []bool{false}
	for _, changed := range other.changed {
		if changed {
			opposite[len(opposite)-1] = true
		} else {
			opposite = append(opposite, false)
		}
	}
	for r := (run{side: s}); r.start < len(s.lines); r.start, r.kept = r.end+1, r.kept+1 {
		if r.end = runEnd(s.changed, r.start); r.end > r.start {
			r.settle(opposite)
		}
	}
}

// run is the changed lines [start, end), with kept unchanged lines before them.
type run struct {
	*side
	start, end, kept int
}

func (r *run) settle(opposite []bool) {
	var highest int
	for size := 0; size != r.end-r.start; {
		size = r.end - r.start
		for r.start > 0 && r.lines[r.start-1] == r.lines[r.end-1] {
			r.up()
		}
		for highest = r.start; r.end < len(r.lines) && r.lines[r.start] == r.lines[r.end]; {
			r.down()
		}
	}
	best, bestCost := 0, 0
	for shift := 0; highest < r.start && shift <= min(r.start-highest, maxChoices); shift++ {
		if opposite[r.kept-shift] {
			best = shift
			break
		}
		if cost := r.cutCost(r.start-shift) + r.cutCost(r.end-shift); shift == 0 || cost < bestCost {
			best, bestCost = shift, cost
		}
	}
	for range best {
		r.up()
	}
}

func (r *run) up() {
	r.start, r.end, r.kept = r.start-1, r.end-1, r.kept-1
	r.changed[r.start], r.changed[r.end] = true, false
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
}

func (r *run) down() {
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end, r.kept = r.start+1, runEnd(r.changed, r.end), r.kept+1
}

// cutCost is lowest for a cut beside a blank line and before a shallow one.
func (s *side) cutCost(before int) int {
	if before == len(s.lines) {
		return 0
	}
	indent := func(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }
	blank := func(line string) bool { return strings.TrimSpace(line) == "" }
	switch line := s.lines[before]; {
	case blank(line):
		return 1
	case before == 0 || blank(s.lines[before-1]):
		return indent(line)
	default:
		return 4 + indent(line)
	}
}
