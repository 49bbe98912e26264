package reviewer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/review"
)

// ruleSections is the data of prompts/rules.md.
type ruleSections struct {
	Rules, Conventions rules.Set
	// StagedRules and StagedConventions list the files of those that did not fit.
	StagedRules, StagedConventions string
}

// HasPolicy reports whether the project has given rules. The templates call it.
func (p prompt) HasPolicy() bool { return p.Policy != "" || len(p.Rules) > 0 || p.StagedRules != "" }

// rulesFor returns the passages for a task: its batch's, or those of the batches that its findings are in.
func (m Model) rulesFor(task review.Task) rules.Set {
	if task.Pass != review.WeighingPass {
		return m.Brief.Rules.For(m.Brief.Batches[task.Batch-1].Paths)
	}
	var paths []string
	for _, f := range distinct(task) {
		paths = append(append(paths, f.Path), m.Brief.Batches[m.Evidence.Change.BatchOf(f.Path, f.Line)-1].Paths...)
	}
	slices.Sort(paths)
	return m.Brief.Rules.For(slices.Compact(paths))
}

func (m Model) ruleSections(task review.Task) (s ruleSections) {
	shown, left := m.rulesFor(task).Fit(m.Brief.Policy.RuleRoom())
	for _, p := range shown {
		if p.Source = text.Line(p.Source); p.Kind == rules.Convention {
			s.Conventions = append(s.Conventions, p)
		} else {
			s.Rules = append(s.Rules, p)
		}
	}
	if !m.Tools {
		return s
	}
	for _, p := range left {
		list := &s.StagedRules
		if p.Kind == rules.Convention {
			list = &s.StagedConventions
		}
		*list += fmt.Sprintf("- `%s/%s`: from %s, for %s\n", m.Brief.ReviewDir, p.File(), text.Line(p.Source), text.Clip(p.Scope.String(), 200))
	}
	return s
}

func (c *conversation) citable() rules.Set { return slices.Concat(c.Brief.Project, c.rulesFor(c.task)) }

// citeBreach records the rule that the weighing says is breached, which makes the finding
// block whatever its grades. A convention does not do that. Words that we find nowhere
// may be a rule retold, so they count, with no source, unless only conventions were given.
func (c *conversation) citeBreach(w *review.Weight, said string) {
	if said = strings.TrimSpace(said); said == "" {
		return
	}
	given := c.citable()
	found, ok := given.Cite(append([]string{said}, rules.Quotes(said)...)...)
	onlyConventions := len(given) > 0 && given[0].Kind == rules.Convention // rules come first
	switch {
	case ok && found.Kind != rules.Convention:
		w.Rule, w.RuleSource, w.RuleURL = found.Quote, found.Source, found.URL
	case !ok && !onlyConventions:
		w.Rule = said
	}
}

// citeExplanations links each finding to the rule that its explanation quotes. That
// decides nothing, and a weighing replaces it.
func (c *conversation) citeExplanations(r review.Result) {
	given := slices.DeleteFunc(c.citable(), func(p rules.Passage) bool { return p.Kind == rules.Convention })
	for _, list := range [][]review.Finding{r.Blockers, r.Followups} {
		for i := range list {
			found, _ := given.Cite(rules.Quotes(list[i].Explanation)...)
			list[i].Rule, list[i].RuleSource, list[i].RuleURL = found.Quote, found.Source, found.URL
		}
	}
}
