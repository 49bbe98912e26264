package render

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	delimiters = regexp.MustCompile(`\*+|_+`)
	// Emphasised words start and end as words or code do, and not as `*.go` or `dir/*` does.
	startsAsWords = regexp.MustCompile("^[*_]*[\"'“‘(\\[@#$-]{0,2}[\\pL\\pN\\p{So}`]")
	endsAsWords   = regexp.MustCompile("[\\pL\\pN\\p{So}`][\"'”’()\\].,:;!?%…。：！？]{0,4}[*_]*$")
)

// maxEdge is how many bytes of the emphasised words tell how they end.
const maxEdge = 24

// emphasised is Inline for one line, but keeps its bold and italic words.
//
// Markdown's own rules would eat the stars of a*b*c and the underscores of __init__,
// which a model often leaves outside code. So only whole words are emphasised here, by
// up to three stars or one underscore on each side.
func emphasised(line string) string {
	type run struct{ start, end, parentheses int }
	var open, paired []run
	plain, parentheses, seen := withoutCode(line), 0, 0
	for _, at := range delimiters.FindAllStringIndex(plain, -1) {
		parentheses += strings.Count(plain[seen:at[0]], "(") - strings.Count(plain[seen:at[0]], ")")
		seen = at[0]
		r, mark := run{at[0], at[1], parentheses}, plain[at[0]:at[1]]
		if len(mark) > 3 || strings.HasPrefix(mark, "__") {
			continue
		}
		before, _ := utf8.DecodeLastRuneInString(" " + plain[max(0, r.start-utf8.UTFMax):r.start])
		after, _ := utf8.DecodeRuneInString(plain[r.end:min(len(plain), r.end+utf8.UTFMax)] + " ")
		i := slices.IndexFunc(open, func(o run) bool { return plain[o.start:o.end] == mark })
		closes := i >= 0 && borders(after, `)]"'.,:;!?-*_`) && endsAsWords.MatchString(plain[max(open[i].end, r.start-maxEdge):r.start])
		opens := borders(before, `(["'*_`) && startsAsWords.MatchString(plain[r.end:])
		// The star of `(char*)` closes nothing that was opened outside its parentheses.
		if closes && open[i].parentheses == parentheses {
			paired, open = append(paired, open[i], r), open[:i]
			continue
		}
		if i >= 0 && (opens || mark == "_") { // the earlier one began a name, as in *ptr or _my_field
			open = slices.Delete(open, i, i+1)
		}
		if opens {
			open = append(open, r)
		}
	}
	slices.SortFunc(paired, func(a, b run) int { return a.start - b.start })
	var out strings.Builder
	done := 0
	for _, r := range paired {
		out.WriteString(inline(line[done:r.start]) + line[r.start:r.end])
		done = r.end
	}
	return out.String() + inline(line[done:])
}

// borders reports whether a word can end at r. Some scripts put no space between words.
func borders(r rune, punctuation string) bool {
	if r < utf8.RuneSelf {
		return r == ' ' || strings.ContainsRune(punctuation, r)
	}
	return unicode.In(r, unicode.Punct, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul)
}

// withoutCode overwrites each code span with backticks, so that all else keeps its place.
func withoutCode(s string) string {
	var out strings.Builder
	for s != "" {
		before, _, after := cutSpan(s)
		out.WriteString(before + strings.Repeat("`", len(s)-len(before)-len(after)))
		s = after
	}
	return out.String()
}
