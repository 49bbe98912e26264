package stats

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/cli/page"
)

// Terminal writes the totals, the tables, and last what they leave out.
func Terminal(r Report) string {
	var out strings.Builder
	fmt.Fprintf(&out, "Codex Review in %s, %s\n", page.Line(r.Scope), period(r))
	if r.Stopped != nil {
		fmt.Fprintf(&out, "INCOMPLETE: %s\n", page.Line(r.Stopped.Cause))
	}
	if len(r.Pulls) > 0 {
		totals(&out, r)
		for _, t := range tables(r) {
			t.print(&out)
		}
		ranking(&out, "FAILED runs by cause", causes(r))
		ranking(&out, "Rules withdrawn most", rules(r))
		ranking(&out, "Paths withdrawn most", paths(r))
	} else if r.Stopped == nil {
		fmt.Fprintf(&out, "\n%s\n", nothing)
	}
	if len(r.Notes) > 0 {
		fmt.Fprintln(&out)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "Note: %s\n", page.Line(note))
	}
	return out.String()
}

func totals(out io.Writer, r Report) {
	row := func(label, format string, args ...any) {
		fmt.Fprintf(out, "%-15s%s\n", label, fmt.Sprintf(format, args...))
	}
	t, b, a := r.Total, r.Total.Blockers, r.AfterBlock
	fmt.Fprintln(out)
	row("Pull requests", "%d reviewed, %d blocked (%s)", t.Reviewed, t.Blocked, page.Percent(t.Blocked, t.Reviewed))
	if t.Blocked > 0 {
		row("After a block", "%s", listed(fates(a)))
	}
	if a.Green > 0 {
		row("To green", "median %s; nine in ten within %s", toGreen(a.Rounds.Median, a.Seconds.Median), toGreen(a.Rounds.P90, a.Seconds.P90))
	}
	row("Blockers", "%d raised; %s", b.Raised, cmp.Or(listed(waysOut(b)), "none cleared"))
	row("Weighed out", "%d lowered, %d refuted", b.Lowered, b.Refuted)
	row("FAILED runs", "%d", t.FailedRuns)
	row("Spent", "%s tokens, %s", humanize.Comma(t.Usage.Tokens()), cost(t.Usage))
	for _, words := range costWords(t) {
		row("", "%s", words)
	}
}

func listed(s page.Stack) string {
	var words []string
	for _, bar := range s.Bars() {
		words = append(words, fmt.Sprint(bar.Whole(), " ", bar.Label))
	}
	return strings.Join(words, ", ")
}

func (t table) print(out io.Writer) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "\n%s\n", strings.ToUpper(strings.Join(t.Headings, "\t")))
	for _, row := range t.Rows {
		fmt.Fprintln(w, strings.Join(row, "\t"))
	}
	_ = w.Flush() // into memory
}

func ranking(out io.Writer, heading string, chart page.Ranking) {
	if len(chart.Parts) > 0 {
		fmt.Fprintf(out, "\n%s:\n", heading)
	}
	for _, p := range chart.Parts {
		fmt.Fprintf(out, "%5d  %s\n", p.Whole(), page.Line(p.Label))
	}
}
