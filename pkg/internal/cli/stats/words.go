package stats

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/page"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// The terminal and the page show this many rules, paths and pull requests. The JSON has all.
const shown = 10

// The classes give the parts of a chart their colours.
const (
	red, blue, amber, grey, green = "REJECT", "ACCEPT", "FAILED", "PENDING", "good"
)

const nothing = "The gate has left no record in this period. Try a longer --since, or run “review audit” to see whether it is set up."

var causeWords = map[fault.Kind]string{
	history.Unanswered: "a pass gave no verdict",
	"error":            "Git, GitHub or anything else", unrecorded: "not recorded", fault.Usage: "a bad input or configuration",
	fault.Ineligible: "not eligible for review", fault.NotAdmitted: "not yet admitted", fault.Superseded: "replaced by a push",
	fault.Cancelled: "cancelled", fault.Budget: "a spending limit", fault.Deferred: "put off by a budget",
	fault.Quota: "the provider's quota", fault.RateLimit: "GitHub's rate limit", fault.SharedHead: "a head shared with another pull request",
}

func period(r Report) string {
	return r.Since.Format(time.DateOnly) + " to " + r.Until.Format(time.DateOnly)
}

func fates(a AfterBlock) page.Stack {
	return page.Stack{Label: "Blocked pull requests by what became of them", Parts: []page.Part{
		page.Count(green, "turned green", a.Green), page.Count(amber, "overridden", a.Overridden), page.Count(blue, "still open", a.Open),
		page.Count(grey, "closed", a.Closed), page.Count(red, "merged while red", a.Merged),
	}}
}

func waysOut(b Blockers) page.Stack {
	return page.Stack{Label: "Blockers by how they were cleared", Parts: []page.Part{
		page.Count(green, "fixed", b.Fixed), page.Count(red, "withdrawn", b.Withdrawn), page.Count(amber, "overridden", b.Overridden),
	}}
}

func causes(r Report) (chart page.Ranking) {
	for _, f := range r.Failures {
		chart.Parts = append(chart.Parts, page.Count(amber, cmp.Or(causeWords[fault.Kind(f.Cause)], f.Cause), f.Runs))
	}
	return chart
}

func rules(r Report) (chart page.Ranking) {
	for _, w := range first(r.WithdrawnRules) {
		label := "“" + text.Clip(w.Rule, 160) + "”"
		if w.Source != "" {
			label += " in " + w.Source
		}
		chart.Parts = append(chart.Parts, page.Count(red, label, w.Findings))
	}
	return chart
}

func paths(r Report) (chart page.Ranking) {
	for _, w := range first(r.WithdrawnPaths) {
		if organization(r) {
			w.Path = w.Repository + ": " + w.Path
		}
		chart.Parts = append(chart.Parts, page.Count(red, w.Path, w.Findings))
	}
	return chart
}

func organization(r Report) bool { return !strings.Contains(r.Scope, "/") }

// costliest ranks by tokens, which every run has.
func costliest(r Report) []Pull {
	pulls := slices.DeleteFunc(slices.Clone(r.Pulls), func(p Pull) bool { return p.Usage.Tokens() == 0 })
	slices.SortStableFunc(pulls, func(a, b Pull) int { return cmp.Compare(b.Usage.Tokens(), a.Usage.Tokens()) })
	return first(pulls)
}

func first[T any](list []T) []T { return list[:min(len(list), shown)] }

// cost never shows tokens without a price as free.
func cost(u review.Usage) string {
	switch {
	case u.CostUSD == 0 && u.Unpriced > 0:
		return "no price"
	case u.CostUSD == 0:
		return "0 USD"
	case u.Unpriced > 0:
		return fmt.Sprintf("at least %.2f USD", u.CostUSD)
	}
	return page.Dollars(u.CostUSD)
}

// costWords are what a total needs beside it to be understood.
func costWords(f Figures) (words []string) {
	if u := f.Usage; u.CostUSD > 0 {
		for _, each := range []struct {
			n    int
			noun string
		}{{f.Reviewed, "pull request reviewed"}, {f.Blockers.Fixed, "blocker fixed"}} {
			if each.n > 0 {
				words = append(words, cost(review.Usage{CostUSD: u.CostUSD / float64(each.n), Unpriced: u.Unpriced})+" for each "+each.noun)
			}
		}
	}
	if f.Usage.Unpriced > 0 {
		words = append(words, page.Short(f.Usage.Unpriced)+" tokens had no price")
	}
	return words
}

func toGreen(rounds, seconds int) string { return text.Count(rounds, "round") + ", " + span(seconds) }

func span(seconds int) string {
	switch d := time.Duration(seconds) * time.Second; {
	case d < time.Minute:
		return fmt.Sprintf("%d s", seconds)
	case d < 2*time.Hour:
		return fmt.Sprintf("%.0f min", d.Minutes())
	case d < 48*time.Hour:
		return fmt.Sprintf("%.1f h", d.Hours())
	default:
		return fmt.Sprintf("%.1f days", d.Hours()/24)
	}
}

// A table has a row of figures for each week or repository.
type table struct {
	Headings []string
	Rows     [][]string
}

func newTable(heading string) table {
	return table{Headings: []string{heading, "Reviewed", "Blocked", "Raised", "Fixed", "Withdrawn", "Overridden", "Lowered", "Refuted", "Failed", "Tokens", "Cost"}}
}

func (t *table) add(name string, f Figures) {
	row, b := []string{page.Line(name)}, f.Blockers
	for _, n := range []int{f.Reviewed, f.Blocked, b.Raised, b.Fixed, b.Withdrawn, b.Overridden, b.Lowered, b.Refuted, f.FailedRuns} {
		row = append(row, fmt.Sprint(n))
	}
	t.Rows = append(t.Rows, append(row, page.Short(f.Usage.Tokens()), cost(f.Usage)))
}

func tables(r Report) []table {
	weeks, repositories := newTable("Week of"), newTable("Repository")
	for _, w := range r.Weeks {
		weeks.add(w.Start, w.Figures)
	}
	if !organization(r) {
		return []table{weeks}
	}
	for _, repository := range r.Repositories {
		repositories.add(repository.Name, repository.Figures)
	}
	return []table{weeks, repositories}
}
