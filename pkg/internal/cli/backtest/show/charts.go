package show

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/page"
)

// outcomes stacks a configuration's reviews by status.
func outcomes(s backtest.Summary) page.Stack {
	part := func(status backtest.Status, n int) page.Part {
		return page.Count(string(status), statusWords[status], n)
	}
	return page.Stack{Label: "Reviews by result", Parts: []page.Part{
		part(backtest.Blocked, s.Blocked), part(backtest.Accepted, s.Accepted), part(backtest.Failed, s.Failed), part(backtest.Pending, s.Pending),
	}}
}

// reasonBars draws one configuration's categories, on the scale of all.
func reasonBars(r backtest.Report, which int) (chart page.Ranking) {
	for _, s := range r.Configurations {
		for _, reason := range s.Reasons {
			chart.Top = max(chart.Top, float64(reason.Blockers))
		}
	}
	for _, reason := range r.Configurations[which].Reasons {
		chart.Parts = append(chart.Parts, page.Count(string(backtest.Blocked), reason.Category, reason.Blockers))
	}
	return chart
}

func tokenColumns(r backtest.Report, which int) page.Columns {
	return columns("Tokens", r, which, func(v backtest.Review) float64 { return float64(v.Usage.Tokens()) },
		func(tokens float64) string { return humanize.Comma(int64(tokens)) })
}

func timeColumns(r backtest.Report, which int) page.Columns {
	return columns("Time", r, which, func(v backtest.Review) float64 { return v.Seconds }, duration)
}

// columns draws one configuration on the scale of all, with a column for each pull
// request, from the table's last to its first.
func columns(title string, r backtest.Report, which int, measure func(backtest.Review) float64, write func(float64) string) page.Columns {
	chart := page.Columns{Title: title + " per pull request", First: fmt.Sprint("#", r.Pulls[len(r.Pulls)-1].Number), Last: fmt.Sprint("#", r.Pulls[0].Number)}
	for _, pull := range slices.Backward(r.Pulls) {
		for _, review := range pull.Reviews {
			chart.Top = max(chart.Top, measure(review))
		}
		if pull.Reverted != nil {
			chart.Aside = "● later reverted"
		}
		review := pull.Reviews[which]
		chart.Columns = append(chart.Columns, page.Column{
			Label: fmt.Sprintf("#%d, %s, %s: %s", pull.Number, status(review), write(measure(review)), page.Line(pull.Title)),
			Link:  fmt.Sprint("#pr-", pull.Number), Marked: pull.Reverted != nil,
			Parts: []page.Part{{Class: string(review.Status), Value: measure(review)}},
		})
	}
	chart.TopWords = write(chart.Top)
	return chart
}
