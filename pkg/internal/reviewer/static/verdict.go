package static

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/verdict"
)

const (
	maxFollowups = 20
	maxListed    = 12
	maxNameBytes = 200
)

func (a *analysis) verdict() verdict.Verdict {
	v := verdict.Verdict{
		Verdict:                 verdict.Approve,
		BlockingIssues:          []verdict.Finding{},
		FollowupRecommendations: []verdict.Finding{},
		PriorFindings:           []verdict.PriorFinding{},
		Assessment:              verdict.Assessment{Effort: 1, Risk: verdict.Low, MergeAdvice: "Only structure was checked, not behaviour."},
	}
	for _, c := range a.cycles {
		v.BlockingIssues = append(v.BlockingIssues, c.finding())
	}
	for _, b := range a.breaches {
		v.BlockingIssues = append(v.BlockingIssues, b.finding())
	}
	if len(v.BlockingIssues) > 0 {
		v.Verdict = verdict.Reject
		v.Assessment = verdict.Assessment{Effort: 2, Risk: verdict.High, MergeAdvice: "Remove the imports named here first."}
	}
	for _, b := range a.broken {
		v.FollowupRecommendations = append(v.FollowupRecommendations, b.finding())
	}
	for _, c := range a.exportChanges {
		v.FollowupRecommendations = append(v.FollowupRecommendations, c.finding())
	}
	v.Summary = a.summary()
	if more := len(v.FollowupRecommendations) - maxFollowups; more > 0 {
		v.FollowupRecommendations = v.FollowupRecommendations[:maxFollowups]
		v.Summary += fmt.Sprintf(" Follow-ups not listed: %d.", more)
	}
	return v
}

func (a *analysis) summary() string {
	if !a.readable() {
		return "The change touches no Go source that can be parsed, so this pass checked nothing."
	}
	sentences := []string{fmt.Sprintf("Read the imports of %s: %s, and %s.", text.Count(a.packages, "Go package"),
		text.Count(len(a.cycles), "new import cycle"), text.Count(len(a.breaches), "newly forbidden import"))}
	note := func(what string, items []string) {
		if len(items) > 0 {
			sentences = append(sentences, what+": "+list(items)+".")
		}
	}
	note("New dependencies", arrows(a.added))
	note("Removed dependencies", arrows(a.removed))
	note("Import rules that bind no package", a.idleRules)
	note("Not checked for cycles, for want of a go.mod", a.withoutModule)
	return strings.Join(sentences, " ")
}

func arrows(edges []*edge) []string {
	var out []string
	for _, e := range edges {
		out = append(out, e.from.String()+" → "+e.to.String())
	}
	return out
}

// code shows a name from the change as inline code, whatever it holds.
func code(name string) string {
	return "`" + strings.ReplaceAll(text.Clip(text.Line(name), maxNameBytes), "`", "'") + "`"
}

func list(names []string) string {
	var shown []string
	for _, name := range names[:min(len(names), maxListed)] {
		shown = append(shown, code(name))
	}
	if more := len(names) - len(shown); more > 0 {
		shown = append(shown, fmt.Sprintf("and %d more", more))
	}
	return strings.Join(shown, ", ")
}

func (s site) blocker(category verdict.Category) verdict.Finding {
	return verdict.Finding{
		Severity: verdict.Blocker, Category: category,
		Path: s.file.origin, Line: s.line, EndLine: s.line, Evidence: s.quote,
	}
}

func (c cycle) finding() verdict.Finding {
	first := c.steps[0]
	_, at := first.edge.in(c.build, first.role)
	f := at.blocker(verdict.Correctness)
	f.Title = fmt.Sprintf("Importing %s from %s makes a cycle", code(first.edge.to.String()), code(first.edge.from.String()))
	var chain []string
	for _, s := range c.steps {
		_, at := s.edge.in(c.build, s.role)
		chain = append(chain, fmt.Sprintf("%s:%d imports %s", at.file.origin, at.line, s.edge.to))
	}
	f.Explanation = "Go refuses to compile an import cycle: " + list(chain) + "."
	if choices := c.build.String(); choices != "" {
		f.Explanation += " It shows in a build for " + code(choices) + "."
	}
	f.Suggestion = "Move what both sides need into a package that imports neither, or let one side take an interface."
	if slices.ContainsFunc(c.steps, func(s step) bool { return s.role == internalTest }) {
		f.Suggestion = "Move the test that takes part into an external `_test` package, or remove one of these imports."
	}
	return f
}

func (b breach) finding() verdict.Finding {
	f := b.site.blocker(verdict.Design)
	f.Title = fmt.Sprintf("%s may not import %s", code(b.edge.from.String()), code(b.edge.to.String()))
	f.Explanation = strings.TrimSpace(fmt.Sprintf("The import rule from %s in config.yml forbids it. %s", code(b.rule.From), b.rule.Reason))
	f.Suggestion = "Remove the import. If the rule is wrong, change it in a pull request of its own: rules are read from the base branch."
	return f
}

func (c exportChange) finding() verdict.Finding {
	f := verdict.Finding{
		Title:    fmt.Sprintf("%s removes or changes %s", code(c.pkg.String()), text.Count(len(c.removed)+len(c.changed), "exported name")),
		Severity: verdict.Important, Category: verdict.Design,
		Path: c.at.path, Line: c.at.line, EndLine: c.at.line, Evidence: c.at.quote,
		Suggestion: "If other modules use these names, keep the old ones as deprecated, or announce the break.",
	}
	if slices.Contains(strings.Split(c.pkg.dir, "/"), "internal") {
		f.Severity, f.Suggestion = verdict.Nit, "The package is internal: check only that its callers here were updated."
	}
	if len(c.changed) > 0 {
		f.Explanation = "Changed: " + list(c.changed) + ". "
	}
	if len(c.removed) > 0 {
		f.Explanation += "Removed: " + list(c.removed) + "."
	}
	f.Explanation = strings.TrimSpace(f.Explanation)
	return f
}

func (b brokenFile) finding() verdict.Finding {
	return verdict.Finding{
		Title:    code(b.path) + " does not parse",
		Severity: verdict.Important, Category: verdict.Correctness,
		Path: b.path, Line: b.line, EndLine: b.line, Evidence: b.quote,
		Explanation: "The parser says " + code(b.problem) + ". The file's imports were checked all the same; its package's exported names were not.",
		Suggestion:  "Fix the syntax, or move the file into a testdata directory.",
	}
}
