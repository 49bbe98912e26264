package diff

import (
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/change/diff/lines"
)

const (
	contextLines = 3
	// wideLines more are kept on each side for Batch.Wide, of wideBytes at most.
	wideLines     = 20
	wideBytes     = 2 << 10
	functionBytes = 120
	noNewline     = "\\ No newline at end of file\n"
)

// extent is where some lines of a patch lie. The starts count from zero.
type extent struct{ oldStart, oldCount, newStart, newCount int }

// heading is the "@@" line, without its end.
func (e extent) heading() string {
	span := func(start, count int) string {
		switch count {
		case 0:
			return strconv.Itoa(start) + ",0"
		case 1:
			return strconv.Itoa(start + 1)
		}
		return strconv.Itoa(start+1) + "," + strconv.Itoa(count)
	}
	return "@@ -" + span(e.oldStart, e.oldCount) + " +" + span(e.newStart, e.newCount) + " @@"
}

// hunk owns its strings, so that a diff does not keep whole files alive.
type hunk struct {
	extent
	added, deleted int
	// function is the nearest line above that starts a definition.
	function string
	// body is the lines as a patch has them.
	body string
	// above and below are further unchanged lines, which no other hunk has.
	above, below string
}

func patchBytes(hunks []hunk) (n int) {
	for _, h := range hunks {
		n += len(h.heading()) + 1 + len(h.body)
	}
	return n
}

func hunks(oldText, newText string) []hunk {
	return compareLines(lines.Split(oldText), lines.Split(newText)).hunks()
}

// A comparison is two versions' lines, and the edits between them.
type comparison struct {
	before, after []string
	edits         []lines.Edit
}

func compareLines(before, after []string) comparison {
	return comparison{before, after, lines.Compare(before, after)}
}

func (c comparison) hunks() []hunk {
	list := c.group(contextLines)
	surround(list, c.before)
	return list
}

// group puts the edits into hunks that have so many lines of context.
func (c comparison) group(context int) (list []hunk) {
	for edits := c.edits; len(edits) > 0; {
		n := 1
		for n < len(edits) && edits[n].OldStart-edits[n-1].OldEnd <= 2*context {
			n++
		}
		list, edits = append(list, newHunk(c.before, c.after, edits[:n], context)), edits[n:]
	}
	return list
}

func newHunk(before, after []string, edits []lines.Edit, context int) (h hunk) {
	var body strings.Builder
	write := func(mark byte, lines []string) {
		for _, line := range lines {
			body.WriteByte(mark)
			if body.WriteString(line); !strings.HasSuffix(line, "\n") {
				body.WriteString("\n" + noNewline)
			}
		}
	}
	lead := min(context, edits[0].OldStart)
	h.oldStart, h.newStart = edits[0].OldStart-lead, edits[0].NewStart-lead
	last := edits[len(edits)-1]
	end := min(last.OldEnd+context, len(before))
	length := patchLength(before[h.oldStart:end])
	for _, e := range edits {
		length += patchLength(after[e.NewStart:e.NewEnd])
	}
	body.Grow(length)
	at := h.oldStart
	for _, e := range edits {
		write(' ', before[at:e.OldStart])
		write('-', before[e.OldStart:e.OldEnd])
		write('+', after[e.NewStart:e.NewEnd])
		h.deleted, h.added, at = h.deleted+e.OldEnd-e.OldStart, h.added+e.NewEnd-e.NewStart, e.OldEnd
	}
	write(' ', before[at:end])
	h.oldCount = end - h.oldStart
	h.newCount, h.body = h.oldCount-h.deleted+h.added, body.String()
	return h
}

func patchLength(lines []string) (n int) {
	for _, line := range lines {
		n += 1 + len(line)
	}
	return n
}

// surround gives each hunk its function line and its wider context.
func surround(list []hunk, before []string) {
	function, searched, taken := "", 0, 0
	for i := range list {
		h := &list[i]
		for line := h.oldStart - 1; line >= searched; line-- {
			if startsDefinition(before[line]) {
				function = strings.Clone(clipBytes(strings.TrimSpace(before[line]), functionBytes))
				break
			}
		}
		h.function, searched = function, h.oldStart

		first := h.oldStart
		for room := wideBytes; first > max(taken, h.oldStart-wideLines) && len(before[first-1]) <= room; first-- {
			room -= len(before[first-1])
		}
		end, stop := h.oldStart+h.oldCount, len(before)
		if i+1 < len(list) {
			stop = (end + list[i+1].oldStart) / 2
		}
		taken = end
		for room := wideBytes; taken < min(stop, end+wideLines) && len(before[taken]) <= room; taken++ {
			room -= len(before[taken])
		}
		h.above, h.below = join(before[first:h.oldStart]), join(before[end:taken])
	}
}

// join copies even a single line, which strings.Join would share.
func join(lines []string) string {
	if len(lines) == 1 {
		return strings.Clone(lines[0])
	}
	return strings.Join(lines, "")
}

// startsDefinition is Git's default rule, a line that starts with a letter,
// plus the indented methods of the languages that keep them in classes.
func startsDefinition(line string) bool {
	if c := line[0]; c == '_' || c == '$' || 'a' <= c|0x20 && c|0x20 <= 'z' {
		return true
	}
	word, rest, _ := strings.Cut(strings.TrimLeft(line, " \t"), " ")
	switch word {
	case "def", "defp", "fn", "fun", "func", "function":
		return true
	case "async", "pub", "pub(crate)", "public", "private", "protected", "internal", "static", "override":
		return strings.Contains(rest, "(") && !strings.HasSuffix(strings.TrimSpace(rest), ";")
	}
	return false
}

// Range is the lines First to Last of a file's new version, counted from one.
type Range struct{ First, Last int }

// Ranges returns the new lines of each of a file's hunks, context included:
// those that an inline comment can be put on.
func (d *Diff) Ranges(path string) (ranges []Range) {
	f := d.find(path)
	if f == nil {
		return nil
	}
	for _, s := range f.sections {
		for _, h := range s.hunks {
			// Git takes a file with a NUL for binary, so a forge shows no lines of it.
			if strings.Contains(h.body, "\x00") {
				return nil
			}
			if h.newCount > 0 {
				ranges = append(ranges, Range{h.newStart + 1, h.newStart + h.newCount})
			}
		}
	}
	return ranges
}

// ChangedLines returns the lines of after that were added or altered. Where
// lines were only removed, it returns those on both sides of the gap.
func ChangedLines(before, after []byte) (ranges []Range) {
	split := func(data []byte) []string {
		if order, ok := utf16Order(data); ok {
			return lines.Split(decodeUTF16(string(data), order))
		}
		return lines.Split(string(data))
	}
	newLines := split(after)
	for _, e := range lines.Compare(split(before), newLines) {
		r := Range{e.NewStart + 1, e.NewEnd}
		if e.NewStart == e.NewEnd {
			r = Range{max(e.NewStart, 1), min(e.NewStart+1, len(newLines))}
		}
		if n := len(ranges); n > 0 && r.First <= ranges[n-1].Last {
			ranges[n-1].Last = r.Last
		} else if r.First <= r.Last {
			ranges = append(ranges, r)
		}
	}
	return ranges
}
