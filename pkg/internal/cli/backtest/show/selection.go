package show

import (
	"fmt"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/cli/page"
)

// maxQuote holds all the words that package regressions keeps around a reference.
const maxQuote = 500

// selection says which pull requests were chosen as regressions and as quiet, and why.
func selection(s *regressions.Selection) string {
	if s == nil {
		return ""
	}
	var out strings.Builder
	fmt.Fprintf(&out, "%s\n\n", searched(s))
	for _, c := range s.Choices {
		fmt.Fprintf(&out, "%-10s #%d, %s: %s\n           %s", group(c), c.Number, text.Count(c.Lines, "line"), page.Line(c.Title), why(c))
		if e := c.Evidence; e != nil {
			fmt.Fprintf(&out, " %s: %s", page.Line(e.By), quote(e.Quote))
		}
		out.WriteString("\n")
	}
	for _, note := range s.Notes {
		fmt.Fprintf(&out, "Note: %s\n", page.Line(note))
	}
	return out.String() + "\n"
}

func searched(s *regressions.Selection) string {
	return fmt.Sprintf("Found %s in %s and %s. A quiet change was merged before %s, and nothing later mentions it.",
		text.Count(s.Found, "regression"), text.Count(s.PullRequests, "merged pull request"), text.Count(s.Commits, "commit"),
		s.QuietBefore.Format(time.DateOnly))
}

func group(c regressions.Choice) string {
	if c.Kind == regressions.Quiet {
		return "quiet"
	}
	return "regression"
}

// why leaves a regression's sentence open, for the pull request or commit that says so.
func why(c regressions.Choice) string {
	switch c.Kind {
	case regressions.Named:
		return "named as a cause by"
	case regressions.Reverted:
		return "reverted by"
	}
	return fmt.Sprintf("matched by size with #%d", c.Like)
}

func quote(words string) string { return "“" + text.Clip(text.Line(words), maxQuote) + "”" }
