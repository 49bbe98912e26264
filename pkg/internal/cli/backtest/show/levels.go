package show

import (
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"

	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/page"
	"github.com/org/review/pkg/internal/review"
)

// levelTable has a row for each strictness.
func levelTable(out io.Writer, levels []backtest.Level) {
	w := tabwriter.NewWriter(out, 0, 0, 3, ' ', 0)
	fmt.Fprint(w, "\nSTRICTNESS\tREGRESSIONS BLOCKED\tQUIET CHANGES BLOCKED\t")
	if levels[0].Flips != nil {
		fmt.Fprint(w, "VERDICT FLIPPED\t")
	}
	fmt.Fprintln(w, "COST OF A REVIEW")
	for _, l := range levels {
		fmt.Fprintf(w, "%s\t%s\t%s\t", l.Strictness, rate(l.Regressions), rate(l.Quiet))
		if l.Flips != nil {
			fmt.Fprintf(w, "%s\t", rate(*l.Flips))
		}
		fmt.Fprintln(w, meanCost(l))
	}
	_ = w.Flush() // into memory
	fmt.Fprintln(out, "Each range is a 95% confidence interval.")
}

func rate(r backtest.Rate) string {
	if r.Of == 0 {
		return "n/a"
	}
	return fmt.Sprintf("%d of %d, %s (%s)", r.Hits, r.Of, page.Percent(r.Hits, r.Of), interval(r))
}

func interval(r backtest.Rate) string { return fmt.Sprintf("%.0f-%.0f%%", 100*r.Low, 100*r.High) }

func meanCost(l backtest.Level) string {
	reviews := float64(l.Regressions.Of + l.Quiet.Of)
	if reviews == 0 {
		return "n/a"
	}
	return amount(int64(math.Round(float64(l.Usage.Tokens())/reviews)), l.Usage.CostUSD/reviews)
}

// result is a review's status, or in a test on regressions where it blocks and where its repeats disagree.
func result(r backtest.Review) string {
	words := status(r)
	if len(r.BlockedAt) > 0 {
		words = "blocked at " + levelNames(r.BlockedAt)
	}
	if len(r.FlipsAt) > 0 {
		words += "; flips at " + levelNames(r.FlipsAt)
	}
	return words
}

func levelNames(levels []review.Strictness) string {
	var names []string
	for _, level := range levels {
		names = append(names, string(level))
	}
	return strings.Join(names, ", ")
}

// repeatWords is "" without repeats.
func repeatWords(r backtest.Report) string {
	if r.Repeat < 2 {
		return ""
	}
	return fmt.Sprintf("A verdict flipped if the %d reviews of a pull request did not all agree. The other figures are of the first;\n"+
		"with the repeats, this took %s.", r.Repeat, spending(r.Spent))
}

// A dot is a rate on a scale from none to all, with its interval as a band.
type dot struct {
	Class, Label     string
	Rate             backtest.Rate
	At, From, Length page.Share
}

func dots(l backtest.Level) []dot {
	list := []dot{{Class: "regression", Label: "Regressions blocked", Rate: l.Regressions}, {Class: "quiet", Label: "Quiet changes blocked", Rate: l.Quiet}}
	if l.Flips != nil {
		list = append(list, dot{Class: "flip", Label: "Verdict flipped", Rate: *l.Flips})
	}
	for i, d := range list {
		list[i].At = page.ShareOf(float64(d.Rate.Hits), float64(d.Rate.Of))
		list[i].From, list[i].Length = page.ShareOf(d.Rate.Low, 1), page.ShareOf(d.Rate.High-d.Rate.Low, 1)
	}
	return list
}
