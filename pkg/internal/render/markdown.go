package render

import (
	"html"
	"regexp"
	"strings"
	"unicode"

	"github.com/org/review/pkg/internal/base/text"
)

var (
	// live matches what GitHub turns into a notification, a reference or a link,
	// however it is escaped. Only inside code does it leave these alone.
	live = regexp.MustCompile(`(?i)[\w.+-]*@[\w][\w./-]*\w|[\w.+-]*@\w|[\w./-]*#\d+|\bGH-\d+|(?:[a-z]+://|www\.)[^\s<>]*[^\s<>.,;:)]`)
	// tag matches what a reader of the raw body could take for our own markup.
	tag       = regexp.MustCompile(`(?i)<!--|-->|</?(?:details|summary|sub|img)\b`)
	backticks = regexp.MustCompile("`+")
	fenceLine = regexp.MustCompile("^\\s*(`{3,})\\s*([\\w+#-]*)\\s*$")
	language  = regexp.MustCompile(`^[a-z0-9]{1,10}$`)
)

// Inline returns Markdown that shows s as it is, on one line. Its code spans stay
// code; nothing else in it is markup.
func Inline(s string) string { return inline(oneLine(s)) }

func oneLine(s string) string { return text.Line(strings.Join(strings.Fields(s), " ")) }

func inline(s string) string {
	var out strings.Builder
	for s != "" {
		before, span, after := cutSpan(s)
		last := 0
		for _, at := range live.FindAllStringIndex(before, -1) {
			out.WriteString(escape(before[last:at[0]]))
			writeCode(&out, before[at[0]:at[1]])
			last = at[1]
		}
		out.WriteString(escape(before[last:]))
		writeCode(&out, span)
		s = after
	}
	return out.String()
}

// cutSpan splits s around its first code span.
func cutSpan(s string) (before, span, after string) {
	runs := backticks.FindAllStringIndex(s, 64)
	for i, open := range runs {
		for _, end := range runs[i+1:] {
			if end[1]-end[0] == open[1]-open[0] {
				return s[:open[0]], s[open[1]:end[0]], s[end[1]:]
			}
		}
	}
	return s, "", ""
}

func writeCode(out *strings.Builder, s string) {
	if strings.TrimSpace(s) == "" {
		out.WriteString(s)
		return
	}
	if strings.HasSuffix(out.String(), "`") {
		out.WriteByte(' ') // or the two runs of backticks would read as one
	}
	out.WriteString(Code(s))
}

// escape returns Markdown that shows s with no markup at all.
func escape(s string) string {
	var out strings.Builder
	runes := []rune(s)
	word := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	for i, r := range runes {
		switch {
		case r == '<' || r == '>' || r == '&' || r == '`':
			out.WriteString(map[rune]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '`': "&#96;"}[r])
			continue
		case r == '_' && word(i-1) && word(i+1):
		case strings.ContainsRune(`\*_[]#|~$`, r), i == 0 && strings.ContainsRune("-+=", r):
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

// Code returns a code span that shows s, on one line.
func Code(s string) string {
	s = text.Line(s)
	ticks := strings.Repeat("`", longestRun(s)+1)
	switch {
	case strings.TrimSpace(s) == "":
		return `""`
	case tag.MatchString(s) || len(ticks) > 2:
		return "<code>" + strings.NewReplacer("://", `\://`, "www.", `www\.`).Replace(escape(s)) + "</code>"
	case len(ticks) > 1:
		return ticks + " " + s + " " + ticks
	}
	return ticks + s + ticks
}

// Block returns a code block that shows s.
func Block(info, s string) string {
	s = strings.Trim(text.Visible(text.Newlines(s)), "\n")
	if tag.MatchString(s) {
		// A fence would show it as well, but would leave a marker in the raw body.
		return "<pre><code>" + html.EscapeString(s) + "</code></pre>"
	}
	return fence(info, s)
}

func fence(info, s string) string {
	ticks := strings.Repeat("`", max(3, longestRun(s)+1))
	return ticks + info + "\n" + s + "\n" + ticks
}

func longestRun(s string) int {
	longest := 0
	for _, run := range backticks.FindAllString(s, -1) {
		longest = max(longest, len(run))
	}
	return longest
}

// highlighting returns the name of a language that GitHub only colours. Some
// names make it draw the block, or offer to commit it.
func highlighting(name string) string {
	name = strings.ToLower(name)
	switch name {
	case "suggestion", "mermaid", "math", "geojson", "topojson", "stl":
		return ""
	}
	if !language.MatchString(name) {
		return ""
	}
	return name
}

// A part is prose, or the inside of a code fence that was closed.
type part struct {
	code       bool
	info, text string
}

func split(s string) []part {
	var parts []part
	lines := strings.Split(text.Newlines(s), "\n")
	start, open := 0, -1
	var opening []string
	for i, line := range lines {
		match := fenceLine.FindStringSubmatch(line)
		switch {
		case match == nil:
		case open < 0:
			open, opening = i, match
		case match[2] == "" && len(match[1]) >= len(opening[1]):
			parts = append(parts,
				part{text: strings.Join(lines[start:open], "\n")},
				part{code: true, info: opening[2], text: strings.Join(lines[open+1:i], "\n")})
			start, open = i+1, -1
		}
	}
	return append(parts, part{text: strings.Join(lines[start:], "\n")})
}
