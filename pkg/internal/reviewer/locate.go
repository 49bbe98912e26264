package reviewer

import (
	"context"
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

const (
	// aroundLines are shown on each side of an open blocker, of maxLineBytes each.
	aroundLines, maxLineBytes = 6, 300
	// maxSearched bounds the files in which a quote is looked for once its own file is gone.
	maxSearched = 300
)

// A Location is where an earlier finding's quote stands now.
type Location struct {
	Path string
	Line int
	// Code is the numbered lines around it. Where the quote is gone, they are those at its old line.
	Code string
}

// Locate follows an earlier finding to the code as it is now. A push may have moved
// its lines, or its whole file.
func (e *Evidence) Locate(ctx context.Context, f review.Finding) Location {
	quote := strings.TrimSuffix(f.Evidence, "…") // a record may have cut it short
	commits := e.Change.Commits
	for _, commit := range []string{commits.Head, commits.Merge} {
		if src := e.source(ctx, place{commit, f.Path}); src != nil {
			span, _, found := src.find(quote, f.Line)
			if !found {
				span = review.Span{First: f.Line, Last: f.Line}
			}
			return Location{f.Path, span.First, src.around(span)}
		}
	}
	for _, file := range e.Change.Files[:min(len(e.Change.Files), maxSearched)] {
		if file.New.Path == "" || file.Binary {
			continue
		}
		if src := e.source(ctx, place{commits.Head, file.New.Path}); src != nil {
			if span, _, found := src.find(quote, f.Line); found {
				return Location{file.New.Path, span.First, src.around(span)}
			}
		}
	}
	return Location{f.Path, f.Line, "(the file is gone)"}
}

func (s *source) around(span review.Span) string {
	var out strings.Builder
	first := max(min(span.First, len(s.lines))-aroundLines, 1)
	for n := first; n <= min(span.Last+aroundLines, len(s.lines)); n++ {
		fmt.Fprintf(&out, "%d %s\n", n, text.Clip(s.lines[n-1], maxLineBytes))
	}
	return out.String()
}
