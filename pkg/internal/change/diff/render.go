package diff

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/org/review/pkg/internal/base/text"
)

// contextBytes is the most that is shown of one unchanged line.
const contextBytes = 1000

// passage is a hunk, or a part of one, as a model reads it.
type passage struct {
	extent
	function string
	// body is valid UTF-8, and each of its lines starts with " ", "-", "+" or "\".
	body string
	// above and below are the hunk's wider context, at its own ends only.
	above, below string
	// list marks a lock file's list of packages. Its lines are not the file's, so its
	// extent is zero and they have no numbers. They can also start with "~".
	list bool
}

func (p passage) title() string {
	if p.list {
		return listTitle
	}
	return strings.TrimSuffix(p.heading()+" "+p.function, " ") + "\n"
}

// numbered reports whether a line of a body is in the new version, and so has a number.
func numbered(line string) bool { return line[0] == ' ' || line[0] == '+' }

// size is the length of what write writes.
func (p passage) size() int {
	size := len(p.title()) + len(p.body)
	// Each number from 1 on has a digit, each from 10 on has another, and so on.
	for from, last := 1, p.newStart+p.newCount; from <= last; from *= 10 {
		size += last - max(from-1, p.newStart)
	}
	return size
}

// write puts each line of the new version after its number. The mark that follows
// sets the number apart, so no byte goes on padding.
func (p passage) write(out *strings.Builder) {
	out.WriteString(p.title())
	var digits []byte
	number := int64(p.newStart)
	for line := range strings.Lines(p.body) {
		if numbered(line) && !p.list {
			number++
			digits = strconv.AppendInt(digits[:0], number, 10)
			out.Write(digits)
		}
		out.WriteString(line)
	}
}

// preamble names a file to a model. Unlike the patch, it keeps a path's letters.
func (f *file) preamble() string {
	var b strings.Builder
	section{Change: f.Change, similarity: f.similarity}.writeIdentity(&b, func(path string) string { return text.Line(toUTF8(path)) })
	for _, note := range f.notes {
		b.WriteString("note: " + note + "\n")
	}
	return b.String()
}

func (f *file) passages() []passage {
	passages := make([]passage, 0, len(f.shown)+1)
	for _, h := range f.shown {
		passages = append(passages, passage{h.extent, text.Line(toUTF8(h.function)), f.visibleBody(h.body), h.above, h.below, false})
	}
	if f.packages != "" {
		passages = append(passages, passage{body: f.packages, list: true})
	}
	return passages
}

// visibleBody copies only a body that has something to spell out, as few do.
func (f *file) visibleBody(body string) string {
	var out strings.Builder
	copied, at := 0, 0
	for line := range strings.Lines(body) {
		if shown := f.visible(line); shown != line {
			out.WriteString(body[copied:at])
			out.WriteString(shown)
			copied = at + len(line)
		}
		at += len(line)
	}
	return out.String() + body[copied:]
}

// visible renders one line of a patch, its mark and newline included.
func (f *file) visible(line string) string {
	if body, ok := strings.CutSuffix(line, "\r\n"); ok && f.crlf {
		line = body + "\n"
	}
	if line[0] == ' ' && len(line) > contextBytes {
		kept := clipBytes(line, contextBytes)
		line = fmt.Sprintf("%s<%d more bytes of this unchanged line>\n", kept, len(line)-len(kept)-1)
	}
	for i := range len(line) {
		if !printable(line[i]) || line[i] == '\r' {
			return text.Visible(countNULs(toUTF8(line)))
		}
	}
	return line
}

// clipBytes cuts to at most n bytes, and not within a character.
func clipBytes(s string, n int) string {
	if len(s) <= n {
		return s
	}
	for end := n; end > max(n-utf8.UTFMax, 0); end-- {
		if utf8.RuneStart(s[end]) {
			return s[:end]
		}
	}
	return s[:n]
}

// toUTF8 reads each byte that is not UTF-8 as Windows-1252, so that one stray
// byte does not garble the rest.
func toUTF8(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var b strings.Builder
	for s != "" {
		r, width := utf8.DecodeRuneInString(s)
		if r == utf8.RuneError && width == 1 {
			if r = charmap.Windows1252.DecodeByte(s[0]); r == utf8.RuneError {
				r = rune(s[0])
			}
		}
		b.WriteRune(r)
		s = s[width:]
	}
	return b.String()
}

// countNULs writes padding as a count, where spelling each NUL out would cost eight bytes.
func countNULs(s string) string {
	var b strings.Builder
	for {
		start := strings.Index(s, "\x00\x00\x00\x00")
		if start < 0 {
			return b.String() + s
		}
		rest := strings.TrimLeft(s[start:], "\x00")
		fmt.Fprintf(&b, "%s<%d × U+0000>", s[:start], len(s)-start-len(rest))
		s = rest
	}
}

// Wide renders the batch for an engine that cannot open files: the same changed
// lines, and up to 20 more lines of context, while the text stays within twice
// the batch limit.
func (b Batch) Wide() string {
	for extra := wideLines; ; extra /= 2 {
		var out strings.Builder
		for _, p := range b.pieces {
			out.WriteString(p.preamble)
			for _, passage := range p.passages {
				p.file.widen(passage, extra).write(&out)
			}
		}
		if extra == 0 || out.Len() <= 2*b.limit {
			return out.String()
		}
	}
}

func (f *file) widen(p passage, extra int) passage {
	render := func(context string, fromEnd bool) (string, int) {
		var lines []string
		for line := range strings.Lines(context) {
			lines = append(lines, f.visible(" "+strings.TrimSuffix(line, "\n")+"\n"))
		}
		n := min(len(lines), extra)
		if fromEnd {
			lines = lines[len(lines)-n:]
		}
		return strings.Join(lines[:n], ""), n
	}
	above, up := render(p.above, true)
	below, down := render(p.below, false)
	p.extent = extent{p.oldStart - up, p.oldCount + up + down, p.newStart - up, p.newCount + up + down}
	p.body = above + p.body + below
	return p
}
