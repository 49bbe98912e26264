package show

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/cli/page"
	"github.com/org/review/pkg/internal/render"
)

// tableTitle is how many bytes of a title fit beside the columns.
const tableTitle = 60

// Estimate says what is left to do, and what that may cost.
func Estimate(e backtest.Estimate) string {
	var out strings.Builder
	out.WriteString(selection(e.Selection))
	fmt.Fprintf(&out, "%s: %d of %s left, in %s to a model.\n",
		text.Count(e.PullRequests, "pull request"), e.Left, text.Count(e.Reviews, "review"), text.Count(e.Units, "question"))
	if e.Units > 0 {
		fmt.Fprintf(&out, "Estimate: about %s for the prompts, plus the answers.\n", amount(e.Prompts.Tokens, e.Prompts.USD))
	}
	switch {
	case e.Projected.Tokens > 0:
		fmt.Fprintf(&out, "Going by what is finished, about %s in all.\n", amount(e.Projected.Tokens, e.Projected.USD))
	case e.Agents:
		out.WriteString("An agent reads files over many turns, and can take many times that. A first run with --last 2 makes this estimate better.\n")
	}
	if e.Spent.Requests > 0 {
		fmt.Fprintf(&out, "Spent so far: %s.\n", spending(e.Spent))
	}
	if e.Budget.Tokens > 0 {
		fmt.Fprintf(&out, "It stops at %s in all.\n", amount(e.Budget.Tokens, 0))
	}
	if e.Budget.USD > 0 {
		fmt.Fprintf(&out, "It stops at %v USD in all.\n", e.Budget.USD)
	}
	return out.String()
}

// Terminal writes a row for each pull request, the reasons, and last the totals.
func Terminal(r backtest.Report) string {
	var out strings.Builder
	table(&out, r)
	for _, pull := range r.Pulls {
		reasons(&out, r, pull)
	}
	for _, s := range r.Configurations {
		totals(&out, s, r.Comparison != nil)
	}
	if c := r.Comparison; c != nil {
		fmt.Fprintf(&out, "\nBoth block %d, and neither blocks %d.\nOnly %s blocks: %s\nOnly %s blocks: %s\n", c.Both, c.Neither,
			page.Line(r.Configurations[0].Name), numbers(c.OnlyFirst), page.Line(r.Configurations[1].Name), numbers(c.OnlySecond))
	}
	if words := repeatWords(r); words != "" {
		fmt.Fprintln(&out, words)
	}
	for _, note := range r.Notes {
		fmt.Fprintf(&out, "Note: %s\n", page.Line(note))
	}
	return out.String()
}

// table has the title last, where characters of any width cannot shift a column.
func table(out io.Writer, r backtest.Report) {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, "PR\t")
	if r.Selection != nil {
		fmt.Fprint(w, "KIND\t")
	}
	for _, s := range r.Configurations {
		heading := "RESULT"
		if r.Comparison != nil {
			heading = page.Line(s.Name)
		}
		fmt.Fprintf(w, "%s\tTOKENS\tTIME\t", heading)
	}
	fmt.Fprintln(w, "REVERTED\tTITLE")
	for _, pull := range r.Pulls {
		fmt.Fprintf(w, "#%d\t", pull.Number)
		if r.Selection != nil {
			fmt.Fprintf(w, "%s\t", group(r.Selection.Of(pull.Number)))
		}
		for _, review := range pull.Reviews {
			fmt.Fprintf(w, "%s\t%s\t%s\t", result(review), humanize.Comma(review.Usage.Tokens()), duration(review.Seconds))
		}
		reverted := "-"
		if pull.Reverted != nil {
			reverted = page.Line(pull.Reverted.By)
		}
		fmt.Fprintf(w, "%s\t%s\n", reverted, text.Clip(text.Line(pull.Title), tableTitle))
	}
	_ = w.Flush() // into memory
}

func reasons(out io.Writer, r backtest.Report, pull backtest.Pull) {
	for i, review := range pull.Reviews {
		if review.Status != backtest.Blocked && review.Status != backtest.Failed {
			continue
		}
		fmt.Fprintf(out, "\n#%d %s", pull.Number, status(review))
		if r.Comparison != nil {
			fmt.Fprintf(out, " with %s", page.Line(r.Configurations[i].Name))
		}
		fmt.Fprintln(out, ":")
		if review.Failure != nil {
			fmt.Fprintf(out, "  %s\n", strings.Join(render.Fault(review.Failure), "\n  "))
		}
		for _, f := range review.Blockers {
			fmt.Fprintf(out, "  %s: %s [%s]\n", page.Line(render.Location(f)), page.Line(f.Title), page.Line(string(f.Category)))
		}
	}
}

func totals(out io.Writer, s backtest.Summary, named bool) {
	fmt.Fprintln(out)
	if named {
		fmt.Fprintf(out, "%s (%s)\n", page.Line(s.Name), page.Line(s.Reviewers))
	}
	fmt.Fprintf(out, "Blocked:   %s", ratio(blocked(s)))
	if s.Levels != nil {
		fmt.Fprint(out, " at normal")
	}
	if s.Failed+s.Pending > 0 {
		fmt.Fprintf(out, "; without a verdict: %d failed, %d not run", s.Failed, s.Pending)
	}
	var why []string
	for _, reason := range s.Reasons {
		why = append(why, fmt.Sprintf("%d %s", reason.Blockers, page.Line(reason.Category)))
	}
	if len(why) > 0 {
		fmt.Fprintf(out, "\nBlockers:  %s", strings.Join(why, ", "))
	}
	fmt.Fprintf(out, "\nReverted:  %d, of which %d blocked\nSpent:     %s, %s\n", s.Reverted, s.Caught, spending(s.Usage), duration(s.Seconds))
	if score := s.Score; score != nil {
		fmt.Fprintf(out, "Against the known defects, %s:\n", scored(*score))
		fmt.Fprintf(out, "  blockers:      precision %s, recall %s\n", ratio(score.Blockers.Precision), ratio(score.Blockers.Recall))
		fmt.Fprintf(out, "  all findings:  precision %s, recall %s\n", ratio(score.All.Precision), ratio(score.All.Recall))
	}
	if s.Levels != nil {
		levelTable(out, s.Levels)
	}
}
