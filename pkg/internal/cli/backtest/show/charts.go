package show

import (
	"fmt"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/cli/backtest"
)

// A share is a length in percent. Charts are drawn in these, so that they fit any
// width while their labels keep their size.
type share float64

func (s share) String() string { return fmt.Sprintf("%.2f%%", float64(s)) }

func shareOf(part, whole float64) share {
	if whole == 0 {
		return 0
	}
	return share(100 * part / whole)
}

// A bar is one rectangle of a chart.
type bar struct {
	X, Y, Width, Height share
	Status              backtest.Status
	Label               string
	Count               int
}

// outcomes stacks a configuration's reviews by status.
func outcomes(s backtest.Summary) (bars []bar) {
	total, x := float64(s.Blocked+s.Accepted+s.Failed+s.Pending), share(0)
	for _, b := range []bar{
		{Status: backtest.Blocked, Count: s.Blocked}, {Status: backtest.Accepted, Count: s.Accepted},
		{Status: backtest.Failed, Count: s.Failed}, {Status: backtest.Pending, Count: s.Pending},
	} {
		if b.Count > 0 {
			b.X, b.Width, b.Label = x, shareOf(float64(b.Count), total), statusWords[b.Status]
			bars, x = append(bars, b), x+b.Width
		}
	}
	return bars
}

// reasonBars draws one configuration's categories, on the scale of all.
func reasonBars(r backtest.Report, which int) (bars []bar) {
	most := 0
	for _, s := range r.Configurations {
		for _, reason := range s.Reasons {
			most = max(most, reason.Blockers)
		}
	}
	for _, reason := range r.Configurations[which].Reasons {
		bars = append(bars, bar{Width: shareOf(float64(reason.Blockers), float64(most)), Label: line(reason.Category), Count: reason.Blockers})
	}
	return bars
}

// A columnChart has a column for each pull request, from the table's last to its first.
type columnChart struct {
	Title, Top  string
	First, Last int
	Reverts     bool
	Columns     []column
}

type column struct {
	bar
	Number   int
	Reverted bool
	Middle   share
}

func tokenColumns(r backtest.Report, which int) columnChart {
	return columns("Tokens", r, which, func(v backtest.Review) float64 { return float64(v.Usage.Tokens()) },
		func(tokens float64) string { return humanize.Comma(int64(tokens)) })
}

func timeColumns(r backtest.Report, which int) columnChart {
	return columns("Time", r, which, func(v backtest.Review) float64 { return v.Seconds }, duration)
}

// columns draws one configuration, on the scale of all.
func columns(title string, r backtest.Report, which int, measure func(backtest.Review) float64, write func(float64) string) columnChart {
	top := 0.0
	for _, pull := range r.Pulls {
		for _, review := range pull.Reviews {
			top = max(top, measure(review))
		}
	}
	chart := columnChart{Title: title, Top: write(top), First: r.Pulls[len(r.Pulls)-1].Number, Last: r.Pulls[0].Number}
	step := shareOf(1, float64(len(r.Pulls)))
	width := min(step*0.76, 8)
	for _, pull := range slices.Backward(r.Pulls) {
		review := pull.Reviews[which]
		middle := step * (share(len(chart.Columns)) + 0.5)
		height := max(shareOf(measure(review), top), 2) // one that cost nothing still shows its colour
		chart.Reverts = chart.Reverts || pull.Reverted != nil
		chart.Columns = append(chart.Columns, column{
			bar{
				X: middle - width/2, Y: 100 - height, Width: width, Height: height, Status: review.Status,
				Label: fmt.Sprintf("#%d, %s, %s: %s", pull.Number, status(review), write(measure(review)), line(pull.Title)),
			},
			pull.Number, pull.Reverted != nil, middle,
		})
	}
	return chart
}
