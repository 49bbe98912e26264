package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

const (
	blockerNoun  = "blocker"
	followupNoun = "follow-up"
)

var icons = map[review.Status]string{review.Accept: "✅", review.Reject: "❌", review.Failed: "⚠️"}

// Aggregate is the visible part of the aggregate comment, within the limit.
func Aggregate(v View, limit int) string { return fit(v, limit, true, (*page).aggregate) }

// Summary is the whole review, for the step summary or a file.
func Summary(v View, limit int) string { return fit(v, limit, false, (*page).aggregate) }

// Pass is the visible part of one pass's comment: a line or two, and the rest folded. It only
// lists its findings, since the aggregate has them in full.
func Pass(v View, pass review.PassOutcome, limit int) string {
	// The comment is written before the weighing, and stays if that upholds its blockers.
	// So it must not say that they still wait for it.
	pass.Blockers = slices.Clone(pass.Blockers)
	for i := range pass.Blockers {
		pass.Blockers[i].Unweighed = false
	}
	return fit(v, limit, true, func(p *page) {
		heading := p.heading(pass.Status.String(), pass.Status, Inline(pass.Name)+" pass", pass.Blockers, pass.Followups)
		if pass.Failure != nil {
			heading += "\n" + p.trouble(pass.Failure)
		}
		p.add(heading)
		p.folded("Details", func() {
			p.detail(pass.Failure)
			p.listed("Blockers", blockerNoun, pass.Blockers)
			p.listed("Follow-ups", followupNoun, pass.Followups)
			p.remarks(pass.Results, "Summary", func(r review.Result) string { return r.Summary })
			p.rebuttal(pass.Results)
			p.findingsAsData(pass.Status, pass.Blockers, pass.Followups)
			p.add(small(spending(pass.Results)))
		})
	})
}

func (p *page) aggregate() {
	o := p.Outcome
	word := o.Status.String()
	if p.Pending {
		word = "RUNNING"
	}
	p.add(p.heading(word, o.Status, "Codex Review", o.Blockers, o.Followups) + "\n" + p.next())
	if !p.Pending {
		p.detail(o.Failure)
	}
	p.add(p.ground())
	p.findings(o.Blockers, blockerNoun)
	p.listed("Overridden", blockerNoun, o.Overridden)
	p.cleared("Fixed", o.Fixed)
	p.cleared("Withdrawn", o.Withdrawn)
	p.facts(o.Withdrawn)
	p.cleared("Refuted by the weighing", o.Refuted)
	p.rebuttal(o.Results)
	p.followups(o.Followups)
	if o.Status != review.Failed {
		p.remarks(o.Results, "Summary", func(r review.Result) string { return r.Summary })
	}
	p.assessment()
	p.remarks(o.Results, "Tried", func(r review.Result) string { return r.Tried })
	p.diagrams()
	p.owners()
	p.unreviewed()
	p.ruleNotes()
	p.findingsAsData(o.Status, o.Blockers, o.Followups)
	p.add(p.Notes...)
	p.add(p.wayOut(), small(p.footer()))
}

func (p *page) heading(word string, status review.Status, who string, blockers, followups []review.Finding) string {
	if p.Advisory {
		who += " (advisory)"
	}
	parts := []string{fmt.Sprintf("### %s %s: %s", icons[status], who, word)}
	if head := cmp.Or(p.Change.Commits.Head, p.PullRequest.Head); head != "" {
		parts[0] += " at " + Code(review.Short(head))
	}
	if len(blockers) > 0 {
		parts = append(parts, text.Count(len(blockers), blockerNoun))
	}
	if len(followups) > 0 {
		parts = append(parts, text.Count(len(followups), followupNoun))
	}
	return strings.Join(parts, " · ")
}

// next is the second line: what to do now.
func (p *page) next() string {
	o := p.Outcome
	switch {
	case p.Pending:
		return "Some passes have yet to end; this comment will be updated."
	case o.Status == review.Failed:
		return p.trouble(o.Failure)
	case o.Status == review.Reject && p.Advisory:
		return "This review is advisory, and does not hold up the merge."
	case o.Status == review.Reject && p.MayRebut:
		return "Push a fix, or comment `/rebuttal <why>` if a blocker is wrong."
	case o.Status == review.Reject && p.MayOverride:
		return "Push a fix, or ask a maintainer for an override: this content gets no more rebuttals."
	case o.Status == review.Reject:
		return "Push a fix."
	case o.Override != nil:
		return fmt.Sprintf("Not reviewed: %s [overrode the check](%s) for this head, until the next push.", Code(o.Override.By.Login), o.Override.URL)
	case o.Basis == review.NothingToReview && len(p.Change.Files) == 0:
		return "Nothing to review: the change is empty, so no model was asked."
	case o.Basis == review.NothingToReview:
		return "Nothing to review: every changed file is excluded, so no model was asked."
	case o.Basis == review.Converged:
		return "The review has converged: new blockers on unchanged lines became follow-ups. Read them before you merge."
	case len(o.Followups) > 0:
		return "No blocker stands. The follow-ups can wait until after the merge."
	}
	return "No blocker stands; there is nothing for you to do."
}

func (p *page) trouble(f *fault.Error) string {
	if f == nil {
		return "**No verdict.** Rerun the job."
	}
	line := "**No verdict:** " + sentence(p.inline(f.Cause))
	if !f.Until.IsZero() {
		line += " The limit resets at " + f.Until.UTC().Format("2006-01-02 15:04 MST") + "."
	}
	return line + " **Next:** " + sentence(p.inline(cmp.Or(f.Advice(review.RetryHint), review.RetryHint)))
}

func sentence(s string) string { return strings.TrimSuffix(s, ".") + "." }

func (p *page) detail(f *fault.Error) {
	if f != nil && strings.TrimSpace(f.Detail) != "" {
		p.add(Block("text", p.clip(f.Detail)))
	}
}

// ground says where a verdict comes from, when not from this run's review.
func (p *page) ground() string {
	o := p.Outcome
	switch {
	case o.Override != nil:
		return labelled("Reason", p.prose(o.Override.Reason))
	case o.Origin == nil:
		return ""
	}
	from := "an earlier run"
	if link := p.RunURL(o.Origin.ID); link != "" {
		from = fmt.Sprintf("[run %d](%s)", o.Origin.ID, link)
	}
	return "This verdict is reused from " + from + ", which reviewed the same content. No model was asked."
}

func (p *page) wayOut() string {
	if p.Outcome.Status == review.Accept || !p.MayOverride || p.Pending || p.Advisory {
		return ""
	}
	return "A maintainer can pass this head without a review: `/override " + p.PullRequest.Head + " <reason>`"
}

// remarks lists what the units said under one heading. Those of many batches are folded.
func (p *page) remarks(results review.Report, heading string, said func(review.Result) string) {
	results = slices.DeleteFunc(slices.Clone(results), func(r review.Result) bool { return strings.TrimSpace(said(r)) == "" })
	if len(results) == 0 {
		return
	}
	p.add("#### " + heading)
	write := func() {
		each(p, results, "remark", func(_ int, r review.Result) {
			who := r.Pass
			if len(p.Change.Batches) > 1 && r.Engine != review.StaticEngine {
				who = r.String()
			}
			p.add(labelled(Inline(who), p.prose(said(r))))
		})
	}
	if len(results) > 4 {
		p.folded("By pass and batch", write)
	} else {
		write()
	}
}

func (p *page) rebuttal(results review.Report) {
	var links []string
	for i, r := range p.Rebuttals[:min(len(p.Rebuttals), p.items)] {
		links = append(links, fmt.Sprintf("[%d](%s)", i+1, r.URL))
	}
	heading := "Response to the rebuttal"
	if len(p.Rebuttals) > 1 {
		heading = "Response to rebuttals " + strings.Join(links, ", ")
	} else if len(p.Rebuttals) == 1 && p.Rebuttals[0].URL != "" {
		heading = "Response to [the rebuttal](" + p.Rebuttals[0].URL + ")"
	}
	p.remarks(results, heading, func(r review.Result) string { return r.RebuttalResponse })
}

// listed gives each finding one line.
func (p *page) listed(heading, noun string, list []review.Finding) {
	if len(list) > 0 {
		p.add("#### " + heading)
		bullets(p, list, noun, p.brief)
	}
}

// cleared is listed, with the reason for each.
func (p *page) cleared(heading string, list []review.Finding) {
	if len(list) > 0 {
		p.add("#### " + heading)
		bullets(p, list, "finding", func(f review.Finding) string { return strings.TrimSuffix(p.brief(f)+": "+p.inline(f.Note), ": ") })
	}
}

func (p *page) brief(f review.Finding) string {
	return fmt.Sprintf("%s (%s, %s)", title(f), Code(f.ShortID()), p.place(f))
}

func (p *page) followups(list []review.Finding) {
	if len(list) > 0 {
		p.folded(text.Count(len(list), followupNoun), func() { p.findings(list, followupNoun) })
	}
}

func (p *page) findingsAsData(status review.Status, blockers, followups []review.Finding) {
	p.machineReadable("blocking_issues", blockers)
	if status == review.Accept {
		p.machineReadable("followup_recommendations", followups)
	}
}

func (p *page) diagrams() {
	for _, r := range p.Outcome.Results {
		if r.Diagram != "" && r.Engine == review.StaticEngine && len(r.Diagram) <= 8*p.textBytes && inertDiagram(r.Diagram) {
			p.add("#### Dependencies that changed", fence("mermaid", strings.TrimSpace(r.Diagram)))
		}
	}
}

// inertDiagram refuses Mermaid that could link or load anything. The static pass
// writes none, but a result can come from another job.
func inertDiagram(source string) bool {
	return !strings.ContainsAny(source, "<{`@") && !strings.Contains(source, "//") && !strings.Contains(source, "click ")
}

// assessment shows the gravest one.
func (p *page) assessment() {
	risks := []verdict.Risk{verdict.Low, verdict.Medium, verdict.High}
	var worst verdict.Assessment
	for _, r := range p.Outcome.Results {
		effort := max(worst.Effort, r.Assessment.Effort)
		if slices.Index(risks, r.Assessment.Risk) > slices.Index(risks, worst.Risk) {
			worst = r.Assessment
		}
		worst.Effort = effort
	}
	if worst.Risk != "" && p.Outcome.Status != review.Failed {
		p.add(strings.TrimSpace(fmt.Sprintf("**Assessment:** %s risk, review effort %d of 5. %s", worst.Risk, worst.Effort, p.inline(worst.MergeAdvice))))
	}
}
