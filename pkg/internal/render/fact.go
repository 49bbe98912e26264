package render

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

const maxFacts, maxFactBytes = 10, 600

var (
	globMark = regexp.MustCompile(`[*?\[\]{},!]`)
	// plainURL has nothing that could end a Markdown link.
	plainURL = regexp.MustCompile(`^https?://[\w.:/%~?=#-]{1,1000}$`)
)

// facts offers the lines that would keep withdrawn findings from coming back on other pull requests.
func (p *page) facts(withdrawn []review.Finding) {
	var entries []string
	for _, f := range withdrawn {
		if entry := p.fact(f); entry != "" && !slices.Contains(entries, entry) && len(entries) < min(p.items, maxFacts) {
			entries = append(entries, entry)
		}
	}
	if len(entries) == 0 {
		return
	}
	p.folded("Keep this from coming back", func() {
		p.add("Other pull requests do not know why this was withdrawn. If the reason is a lasting fact, check its wording and add these lines to "+
			Code(cmp.Or(p.Change.ConfigPath, "config.yml"))+". If that has `rules:` already, add only the lines below it. They take effect once they are merged.",
			Block("yaml", "rules:\n"+strings.Join(entries, "\n")))
	})
}

// fact returns an entry of `rules`, or "" if the finding has no reason, or no file that a pattern can name.
// Go's quoting is also YAML's, so the model's words stay one string.
func (p *page) fact(f review.Finding) string {
	reason := text.Clip(text.Line(review.Squeeze(f.Note)), min(p.textBytes, maxFactBytes))
	nameable := f.Verified && f.Path == text.Line(strings.TrimSpace(f.Path)) && !strings.Contains(f.Path, `\`) && len(f.Path) <= maxTitle
	if reason == "" || f.Static || !nameable {
		return ""
	}
	return "  - paths: [" + strconv.Quote("./"+globMark.ReplaceAllString(f.Path, `\$0`)) + "]\n    text: " + strconv.Quote(reason)
}

// rule quotes the rule that a finding rests on, with a link to it.
func (p *page) rule(f review.Finding) string {
	quote, source := p.inline(f.Rule), Code(text.Clip(f.RuleSource, maxTitle))
	switch {
	case quote == "" || f.RuleSource == "":
		return quote
	case plainURL.MatchString(f.RuleURL):
		source = "[" + source + "](" + f.RuleURL + ")"
	}
	return quote + " (" + source + ")"
}

// ruleNotes says which rule files the passes did not get in their prompts.
func (p *page) ruleNotes() {
	if notes := p.Change.RuleNotes; len(notes) > 0 {
		p.folded("Rule files not given in full", func() { bullets(p, notes, "note", p.inline) })
	}
}
