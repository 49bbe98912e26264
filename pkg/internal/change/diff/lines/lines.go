// Package lines finds the edits between two sequences of lines.
//
// [Compare] is Myers's algorithm in linear space, which gives the fewest
// changed lines. Where that would take too long it anchors on the lines that
// occur once on each side, and between anchors settles for the best path so
// far. The bounds are on work, never on time, so equal input gives equal edits.
package lines

import (
	"slices"
	"strings"
)

// Edit replaces the old lines [OldStart, OldEnd) by the new lines
// [NewStart, NewEnd), counted from zero.
type Edit struct{ OldStart, OldEnd, NewStart, NewEnd int }

// Split cuts text after each newline.
func Split(text string) []string {
	return slices.AppendSeq(make([]string, 0, strings.Count(text, "\n")+1), strings.Lines(text))
}

// Compare returns the edits that turn before into after, in order.
func Compare(before, after []string) []Edit {
	a := &side{lines: before, changed: make([]bool, len(before))}
	b := &side{lines: after, changed: make([]bool, len(after))}
	start, tail := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for start+tail < min(len(before), len(after)) && before[len(before)-1-tail] == after[len(after)-1-tail] {
		tail++
	}
	symbols := number(a, b, start, tail)
	newSearch(a, b, symbols).run()
	a.slide(b)
	b.slide(a)
	return edits(a.changed, b.changed)
}

type side struct {
	lines   []string
	changed []bool
	// symbols stand for the lines that the search looks at, and at for where they are.
	symbols []int32
	at      []int32
}

// number gives equal lines equal symbols, and returns how many there are. A
// line that only one side has is changed for certain, and is spared the search.
func number(a, b *side, start, tail int) int {
	inA, inB := a.lines[start:len(a.lines)-tail], b.lines[start:len(b.lines)-tail]
	if len(inA) == 0 || len(inB) == 0 {
		fill(a.changed[start:][:len(inA)])
		fill(b.changed[start:][:len(inB)])
		return 0
	}
	symbolOf := make(map[string]int32, min(len(inA), 1<<19))
	all := make([]int32, len(inA))
	for i, line := range inA {
		symbol, ok := symbolOf[line]
		if !ok {
			symbol = int32(len(symbolOf))
			symbolOf[line] = symbol
		}
		all[i] = symbol
	}
	a.symbols, a.at = make([]int32, 0, len(inA)), make([]int32, 0, len(inA))
	b.symbols, b.at = make([]int32, 0, len(inB)), make([]int32, 0, len(inB))
	shared := make([]bool, len(symbolOf))
	for i, line := range inB {
		symbol, ok := symbolOf[line]
		if b.add(start+i, symbol, ok); ok {
			shared[symbol] = true
		}
	}
	for i, symbol := range all {
		a.add(start+i, symbol, shared[symbol])
	}
	return len(shared)
}

func (s *side) add(line int, symbol int32, shared bool) {
	if s.changed[line] = !shared; shared {
		s.symbols, s.at = append(s.symbols, symbol), append(s.at, int32(line))
	}
}

func fill(flags []bool) {
	for i := range flags {
		flags[i] = true
	}
}

func edits(a, b []bool) (list []Edit) {
	for i, j := 0, 0; i < len(a) || j < len(b); i, j = i+1, j+1 {
		e := Edit{OldStart: i, OldEnd: runEnd(a, i), NewStart: j, NewEnd: runEnd(b, j)}
		if e.OldEnd > i || e.NewEnd > j {
			list = append(list, e)
		}
		i, j = e.OldEnd, e.NewEnd
	}
	return list
}

func runEnd(changed []bool, i int) int {
	for i < len(changed) && changed[i] {
		i++
	}
	return i
}
