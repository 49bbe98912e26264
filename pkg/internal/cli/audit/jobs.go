package audit

import (
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

func (a *audit) checkWorkflow() (found []Finding) {
	for _, err := range a.unread {
		found = append(found, unseen(err)...)
	}
	if i := slices.IndexFunc(a.gates, (*candidate).onPulls); i >= 0 {
		return orFine(found, "%s decides the review", a.gates[i])
	}
	if found = append(found, a.elsewhere()...); found != nil {
		return found
	}
	if len(a.gates) > 0 {
		return hole("%s runs only in the merge queue", a.gates[0]).fix("add pull_request to its `on`")
	}
	return hole("no workflow gates pull requests with %s", a.action).
		fix("run `review init`, and get its files onto %s; if you use a copy of the action, name it with --action", a.DefaultBranch)
}

func (a *audit) checkAdvisory() (found []Finding) {
	for _, c := range a.others {
		if !c.advisory() || len(c.workflow.On.onHeads()) == 0 {
			continue
		}
		name := a.sharedName(c)
		// Beside a gate, a required advisory job of another name does no harm.
		if i := slices.IndexFunc(a.demands, func(d demand) bool { return a.demandsJob(d, c) }); i >= 0 && len(a.ours) == 0 {
			if name = a.demands[i].Context; name == "" {
				found = append(found, hole("%s is advisory, so the workflow that %s requires always passes", c, a.describe(a.demands[i])).
					fix("remove `advisory: true`")...)
			}
		}
		if name != "" {
			found = append(found, hole("%s is advisory, so it always passes, and it carries the name %q", c, name).
				fix("rename it, or remove `advisory: true`")...)
		}
	}
	found = append(found, a.eachGate(func(c *candidate) []Finding {
		return setTo(c, "advisory", c.review.input("advisory"), "it always passes")
	})...)
	if len(a.gates) == 0 {
		return found
	}
	return orFine(found, "no advisory job carries the review's name")
}

// setTo is the finding for a switch that must be off.
func setTo(c *candidate, name, value, effect string) []Finding {
	switch toggleOf(value) {
	case on:
		return hole("%s has %s, so %s", c, name, effect).fix("remove %s", name)
	case computed:
		return unknown("%s computes %s when it runs; if that is true, %s", c, name, effect).fix("remove %s", name)
	}
	return nil
}

func (a *audit) checkSkip() []Finding {
	return orFine(a.eachGate(func(c *candidate) []Finding {
		found := setTo(c, "dry-run", c.review.input("dry-run"), "no verdict is recorded, and a rerun can undo a rejection")
		if isExpression(string(c.stage())) {
			found = append(found, unknown("%s computes its stage when it runs; admit and review pass without a verdict", c).fix("write the stage out")...)
		}
		if !c.pinned { // a required workflow's filters are ignored
			found = append(found, a.filters(c)...)
		}
		if c.byJob { // a status that is never set blocks the merge
			found = append(found, a.conditions(c)...)
		}
		return found
	}), "nothing lets a pull request pass without the review")
}

func (a *audit) conditions(c *candidate) (found []Finding) {
	mayFail := func(condition string, needsAlways bool) bool {
		return slices.ContainsFunc(c.workflow.On.onHeads(), func(event string) bool {
			return !holds(condition, occasion{event: event, repository: a.FullName}, needsAlways)
		})
	}
	for _, link := range c.chain() {
		passes := "and a skipped job satisfies a required check"
		if link != c && !c.pinned { // its check then has another name
			passes = "and the review's check then never reports"
		}
		switch {
		case mayFail(link.If, false):
			found = append(found, hole("%s is skipped unless `%s`, %s", link, oneLine(link.If), passes).
				fix("remove the condition; after `needs`, write `if: always()`")...)
		case len(link.Needs) > 0 && mayFail(link.If, true):
			found = append(found, hole("%s is skipped when %s fails, %s", link, strings.Join(link.Needs, " or "), passes).fix("give it `if: always()`")...)
		}
	}
	if mayFail(c.review.If, false) {
		found = append(found, hole("%s passes without its review step unless `%s`", c, oneLine(c.review.If)).fix("remove that step's condition")...)
	}
	return slices.Concat(found, setTo(c, "continue-on-error", c.ContinueOnError, "a rejection does not fail the workflow"),
		setTo(c, "continue-on-error", c.review.ContinueOnError, "a rejection does not fail it"))
}

func oneLine(condition string) string { return strings.Join(strings.Fields(bare(condition)), " ") }

func (a *audit) filters(c *candidate) (found []Finding) {
	const stuck = "; they get no verdict, and can merge only by a way round the check"
	for _, event := range []string{pullRequest, pullRequestTarget, mergeGroup} {
		f := c.workflow.On[event]
		if f.byPath() {
			found = append(found, hole("%s filters %s by path, which leaves out some changes"+stuck, c.workflow, event).
				fix("remove the filter, and use `exclude` in config.yml")...)
		}
		if f.leavesOut(a.name) {
			found = append(found, hole("%s filters %s by branch, which leaves out changes to %s"+stuck, c.workflow, event, a.name).
				fix("remove the filter")...)
		}
		for _, needed := range []string{"opened", "synchronize"} {
			if event != mergeGroup && f.Types != nil && !slices.Contains(f.Types, needed) {
				found = append(found, hole("%s does not run on %s, which leaves out some heads"+stuck, c.workflow, needed).
					fix("add %s to the types of %s", needed, event)...)
			}
		}
	}
	return found
}

func (f filter) byPath() bool { return len(f.Paths)+len(f.PathsIgnore) > 0 }

func (f filter) leavesOut(branch string) bool {
	return f.Branches != nil && !selects(f.Branches, branch) || selects(f.BranchesIgnore, branch)
}

// selects applies a list of branch patterns, in which the last that matches decides.
func selects(patterns []string, branch string) (selected bool) {
	for _, pattern := range patterns {
		pattern, negated := strings.CutPrefix(pattern, "!")
		if doublestar.MatchUnvalidated(pattern, branch) {
			selected = !negated
		}
	}
	return selected
}
