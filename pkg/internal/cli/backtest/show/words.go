// Package show writes a backtest for people: its estimate and table for the
// terminal, and one HTML page that needs no script and fetches nothing.
//
// Titles, paths and findings are other people's and a model's. The terminal gets
// them through page.Line, and the page through that and html/template.
package show

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/page"
	"github.com/org/review/pkg/internal/review"
)

var statusWords = map[backtest.Status]string{
	backtest.Blocked: "blocked", backtest.Accepted: "passed", backtest.Failed: "failed", backtest.Pending: "not run",
}

func status(r backtest.Review) string {
	if r.Basis == review.NothingToReview {
		return "nothing to review"
	}
	return statusWords[r.Status]
}

func amount(tokens int64, usd float64) string {
	words := humanize.Comma(tokens) + " tokens"
	if usd > 0 {
		words += " (" + page.Dollars(usd) + ")"
	}
	return words
}

func spending(u review.Usage) string { return amount(u.Tokens(), u.CostUSD) }

func duration(seconds float64) string {
	if seconds < 10 {
		return fmt.Sprintf("%.1fs", seconds)
	}
	return time.Duration(seconds * float64(time.Second)).Round(time.Second).String()
}

func ratio(r backtest.Ratio) string {
	return fmt.Sprintf("%s (%d of %d)", page.Percent(r.Hits, r.Of), r.Hits, r.Of)
}

func blocked(s backtest.Summary) backtest.Ratio {
	return backtest.Ratio{Hits: s.Blocked, Of: s.Blocked + s.Accepted}
}

func scored(s backtest.Score) string {
	words := "on " + text.Count(s.PullRequests, "pull request")
	if s.Unscored > 0 {
		words += fmt.Sprintf("; %d more in the file had no verdict", s.Unscored)
	}
	return words
}

func numbers(list []int) string {
	var words []string
	for _, number := range list {
		words = append(words, fmt.Sprintf("#%d", number))
	}
	return cmp.Or(strings.Join(words, ", "), "none")
}
