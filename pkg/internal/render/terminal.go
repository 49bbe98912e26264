package render

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// A style is an ANSI graphic rendition.
type style string

const (
	bold   style = "1"
	faint  style = "2"
	red    style = "1;31"
	green  style = "1;32"
	yellow style = "1;33"
)

// A screen is plain text under construction. Only it writes escape sequences.
type screen struct {
	strings.Builder
	colour bool
}

func (s *screen) paint(st style, words string) string {
	if !s.colour {
		return text.Line(words)
	}
	return "\x1b[" + string(st) + "m" + text.Line(words) + "\x1b[0m"
}

func (s *screen) indent(prefix, words string) {
	for line := range strings.Lines(strings.Trim(text.Visible(text.Newlines(words)), "\n")) {
		s.WriteString(strings.TrimRight(prefix+line, " \n") + "\n")
	}
}

func (s *screen) finding(st style, kind string, f review.Finding) {
	if !f.Verified {
		kind += ", unverified"
	}
	fmt.Fprintf(s, "%s: %s: %s %s\n", s.paint(bold, Location(f)), s.paint(st, kind), text.Line(f.Title),
		s.paint(faint, fmt.Sprintf("[%s; %s] id %s", f.Category, strings.Join(f.Passes, ", "), f.ShortID())))
	s.indent("    | ", f.Evidence)
	s.indent("    ", f.Explanation)
	if f.Trigger != "" {
		s.indent("    ", fmt.Sprintf("Trigger (%s, %s): %s", f.Reach, f.Harm, f.Trigger))
		s.indent("    $ ", f.Reproduction)
	}
	if f.RuleSource != "" {
		s.indent("    ", fmt.Sprintf("Rule (%s): %s", f.RuleSource, f.Rule))
	} else if f.Rule != "" {
		s.indent("    ", "Rule: "+f.Rule)
	}
	if f.Note != "" {
		s.indent("    ", "This round: "+f.Note)
	}
	fix := "Fix:"
	for _, part := range split(f.Suggestion) {
		switch {
		case strings.TrimSpace(part.text) == "":
			continue
		case part.code:
			s.indent("    ", fix)
			s.indent("    > ", part.text)
		default:
			s.indent("    ", strings.TrimSpace(fix+" "+part.text))
		}
		fix = ""
	}
	s.WriteString("\n")
}

func (s *screen) findings(o review.Outcome) {
	for _, f := range o.Blockers {
		s.finding(red, blockerNoun, f)
	}
	for _, f := range o.Followups {
		s.finding(yellow, followupNoun, f)
	}
	cleared := func(how string, list []review.Finding) {
		for _, f := range list {
			s.WriteString(text.Line(fmt.Sprintf("%s: %s (%s, id %s)", how, f.Title, Location(f), f.ShortID())) + "\n")
		}
	}
	cleared("Fixed", o.Fixed)
	cleared("Withdrawn", o.Withdrawn)
	cleared("Overridden", o.Overridden)
}

// end writes the last line, and returns all the text.
func (s *screen) end(status review.Status, headline string, facts []string) string {
	s.WriteString(s.paint(map[review.Status]style{review.Accept: green, review.Reject: red, review.Failed: yellow}[status], headline))
	if len(facts) > 0 {
		s.WriteString(s.paint(faint, " · "+strings.Join(facts, " · ")))
	}
	return s.String() + "\n"
}

// Listing is Terminal for an outcome that was only read: its findings, some lines, and a headline.
func Listing(o review.Outcome, lines []string, headline string, facts []string, colour bool) string {
	s := &screen{colour: colour}
	s.findings(o)
	for _, line := range lines {
		s.WriteString(text.Line(line) + "\n")
	}
	return s.end(o.Status, headline, facts)
}

// Terminal writes the outcome as a compiler would: each finding starts with
// path:line, and the status comes last.
func Terminal(v View, colour bool) string {
	s, o := &screen{colour: colour}, v.Outcome
	s.findings(o)
	for _, r := range o.Results {
		if r.Summary != "" && (len(v.Change.Batches) == 1 || r.Engine == review.StaticEngine) {
			s.indent("", r.Pass+": "+r.Summary)
		}
		if r.Tried != "" {
			s.indent("", r.Pass+" tried: "+r.Tried)
		}
	}
	for _, g := range v.gaps() {
		s.WriteString(s.paint(faint, fmt.Sprintf("not reviewed: %s (%s)", g.path, g.why)) + "\n")
	}
	for _, g := range shortened(v.Change) {
		s.WriteString(s.paint(faint, fmt.Sprintf("shortened: %s (%s)", g.path, g.why)) + "\n")
	}
	headline := Headline(o)
	if o.Status == review.Failed {
		headline = "FAILED" // the cause goes to standard error
	}
	return s.end(o.Status, headline, v.footer())
}

// Fault writes a failure as lines of plain text: the cause, the quoted detail,
// and the hint. The first has no indent.
func Fault(f *fault.Error) []string {
	lines := []string{text.Line(f.Cause)}
	for line := range strings.Lines(strings.TrimSpace(text.Newlines(f.Detail))) {
		lines = append(lines, "  | "+text.Visible(strings.TrimSuffix(line, "\n")))
	}
	if !f.Until.IsZero() {
		lines = append(lines, "  the limit resets at "+f.Until.UTC().Format("2006-01-02 15:04 MST"))
	}
	if hint := f.Advice("run the command again"); hint != "" {
		lines = append(lines, "  hint: "+text.Line(hint))
	}
	return lines
}
