package reviewer

import (
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// decorations are what models leave on a quote although told not to: a code
// fence, diff markers, line numbers, or both of those.
var decorations = []*regexp.Regexp{
	regexp.MustCompile("\\A\\s*```.*\n|\n```\\s*\\z"),
	regexp.MustCompile(`(?m)^[+-]`),
	regexp.MustCompile(`(?m)^ *\d+(?:[:|\t+]| \+?|$)`),
}

// A source is a file's text, made ready for finding quotes whatever their spacing.
type source struct {
	content string
	lines   []string
	// flat is the squeezed lines, joined by spaces. starts has the offset of each
	// line that is not blank, and numbers its line number.
	flat            string
	starts, numbers []int
}

func newSource(content string) *source {
	s := &source{content: content, lines: strings.Split(content, "\n")}
	var flat strings.Builder
	for i, line := range s.lines {
		if line = flatten(line); line != "" {
			s.starts, s.numbers = append(s.starts, flat.Len()), append(s.numbers, i+1)
			flat.WriteString(line + " ")
		}
	}
	s.flat = flat.String()
	return s
}

// flatten gives the same text for a file's line and for the diff's rendering of it.
func flatten(s string) string {
	return review.Squeeze(strings.ReplaceAll(text.Visible(s), "<U+000D>", " "))
}

// find returns the place of a quote that is nearest to a line, and the quote
// without its decorations.
func (s *source) find(quote string, near int) (span review.Span, bare string, ok bool) {
	candidates := []string{quote}
	for _, decoration := range decorations {
		for _, c := range candidates {
			if stripped := decoration.ReplaceAllString(c, ""); stripped != c {
				candidates = append(candidates, stripped)
			}
		}
	}
	for _, candidate := range candidates {
		if span, ok := s.nearest(flatten(candidate), near); ok {
			return span, candidate, true
		}
	}
	return review.Span{}, quote, false
}

func (s *source) nearest(flat string, near int) (best review.Span, found bool) {
	distance := func(span review.Span) int { return max(span.First-near, near-span.First) }
	for from := 0; flat != ""; {
		i := strings.Index(s.flat[from:], flat)
		if i < 0 {
			break
		}
		span := review.Span{First: s.lineAt(from + i), Last: s.lineAt(from + i + len(flat) - 1)}
		if !found || distance(span) < distance(best) {
			best, found = span, true
		}
		if span.First >= near {
			break
		}
		from += i + len(flat)
	}
	return best, found
}

func (s *source) lineAt(offset int) int {
	i, exact := slices.BinarySearch(s.starts, offset)
	if !exact {
		i--
	}
	return s.numbers[i]
}

func (s *source) text(span review.Span) string {
	return strings.Join(s.lines[span.First-1:span.Last], "\n")
}
