package show

import (
	"regexp"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// saying is a report with these words wherever others' text can be.
func saying(words string) backtest.Report {
	finding := review.Finding{Finding: verdict.Finding{
		Title: words, Category: verdict.Category(words), Path: words, Evidence: words, Explanation: words, Suggestion: words,
	}}
	failure := &fault.Error{Cause: words, Hint: words}
	summary := backtest.Summary{Name: words, Reviewers: words, Blocked: 1, Reasons: []backtest.Reason{{Category: words, Blockers: 1}}, Score: &backtest.Score{}}
	summary.Levels = []backtest.Level{{Strictness: review.High, Flips: &backtest.Rate{}}}
	evidence := &regressions.Evidence{By: words, URL: "javascript:" + words, Quote: words}
	return backtest.Report{
		Selection:  &regressions.Selection{Notes: []string{words}, Choices: []regressions.Choice{{Number: 1, Title: words, Kind: regressions.Named, Evidence: evidence}}},
		Repository: words, Stopped: failure, Notes: []string{words},
		Configurations: []backtest.Summary{summary, summary}, Comparison: &backtest.Comparison{OnlyFirst: []int{1}},
		Pulls: []backtest.Pull{{
			Number: 1, Title: words, URL: "javascript:" + words, Reverted: &backtest.Revert{By: words, URL: "javascript:" + words},
			Reviews: []backtest.Review{
				{Status: backtest.Blocked, Blockers: []review.Finding{finding}, Followups: []review.Finding{finding}},
				{Status: backtest.Failed, Failure: failure},
			},
		}},
	}
}

const hostile = "\"'></title></svg></style><script>alert(1)</script><img src=x>\x1b[2J\u202e\r\n\t#9 passed"

func TestOthersTextAddsNoMarkup(t *testing.T) {
	page := func(words string) string {
		out, err := Page(saying(words))
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	tags := func(page string) string {
		return strings.Join(regexp.MustCompile(`<[^>]*>`).FindAllString(page, -1), "\n")
	}
	got := page(hostile)
	if want := tags(page("harmless")); tags(got) != want {
		t.Errorf("the tags are\n%s\nwant\n%s", tags(got), want)
	}
	if bad := regexp.MustCompile(`\x1b|\x{202e}|<script|href="javascript|<[^>]* src=|<link|url\(|@import|NaN`).FindString(got); bad != "" {
		t.Errorf("the page has %q", bad)
	}
}

func TestOthersTextAddsNoLineOrEscapeToTheTerminal(t *testing.T) {
	printed := func(r backtest.Report) string {
		return Estimate(backtest.Estimate{Selection: r.Selection}) + Terminal(r)
	}
	got := printed(saying(hostile))
	if strings.ContainsAny(got, "\x1b\u202e\r\t") || strings.Count(got, "\n") != strings.Count(printed(saying("harmless")), "\n") {
		t.Errorf("got:\n%s", got)
	}
}
