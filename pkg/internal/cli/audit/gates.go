package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review/publish"
)

// An audit is the facts, sorted for the checks.
type audit struct {
	facts
	action string
	// gates are the jobs that decide a review: those that are required, or else all.
	gates []*candidate
	// others are the jobs that decide none.
	others []*candidate
	// demands are all that the branch requires, and ours those that a gate meets.
	demands, ours []demand
}

// A candidate is a job of some workflow.
type candidate struct {
	job
	id       string
	workflow *workflow
	names    checkNames
	// review is the step that runs the action, or nil.
	review *step
	// byJob is set if the job's own result is required, and not only its commit status.
	byJob bool
	// pinned is set if a ruleset requires the workflow itself.
	pinned bool
}

// A demand is one thing that must pass before a merge: a check, or a workflow.
type demand struct {
	github.RequiredCheck
	workflow github.RequiredWorkflow
	// ruleset is 0 for classic protection.
	ruleset int64
}

func newAudit(f facts, action string) *audit {
	a := &audit{facts: f, action: action, demands: f.listDemands()}
	var all []*candidate
	for _, w := range f.workflows {
		for _, id := range slices.Sorted(maps.Keys(w.Jobs)) {
			if c := newCandidate(w, id, action); c.decides() {
				all = append(all, c)
			} else {
				a.others = append(a.others, c)
			}
		}
	}
	for _, c := range all {
		if a.claim(c) {
			a.gates = append(a.gates, c)
		}
	}
	if a.gates == nil {
		for _, c := range all {
			c.byJob = len(c.workflow.On.onHeads()) > 0
		}
		a.gates = all
	}
	return a
}

func (f facts) listDemands() (demands []demand) {
	for _, rule := range f.rulesOf(github.RuleStatusChecks) {
		for _, check := range rule.Parameters.Checks {
			demands = append(demands, demand{RequiredCheck: check, ruleset: rule.RulesetID})
		}
	}
	for _, rule := range f.rulesOf(github.RuleWorkflows) {
		for _, w := range rule.Parameters.Workflows {
			demands = append(demands, demand{workflow: w, ruleset: rule.RulesetID})
		}
	}
	for _, check := range f.protection.value.Checks {
		demands = append(demands, demand{RequiredCheck: check})
	}
	return demands
}

// claim notes the demands that a gate meets, and reports whether there are any.
func (a *audit) claim(c *candidate) bool {
	before := len(a.ours)
	for _, d := range a.demands {
		switch {
		case a.isOwn(d.workflow) && d.workflow.Path == c.workflow.path:
			c.byJob, c.pinned = true, true
		case d.Context != "" && c.names.may(d.Context) && len(c.workflow.On.onHeads()) > 0:
			c.byJob = true
		case d.Context != publish.StatusContext || !c.setsStatus():
			continue
		}
		a.ours = append(a.ours, d)
	}
	return len(a.ours) > before
}

// isOwn reports whether a required workflow is the file that the audit has read.
func (a *audit) isOwn(w github.RequiredWorkflow) bool {
	return w.RepositoryID == a.ID && w.SHA == "" && slices.Contains([]string{"", a.DefaultBranch}, strings.TrimPrefix(w.Ref, "refs/heads/"))
}

func newCandidate(w *workflow, id, action string) *candidate {
	c := &candidate{job: w.Jobs[id], id: id, workflow: w, names: namesOf(id, w.Jobs[id])}
	for i, s := range c.Steps {
		if s.runs(action) && (c.review == nil || !c.decides()) {
			c.review = &c.Steps[i]
		}
	}
	return c
}

func (c *candidate) String() string { return fmt.Sprintf("job %s in %s", c.id, c.workflow.path) }

func (c *candidate) advisory() bool {
	return c.review != nil && toggleOf(c.review.input("advisory")) == on
}

func (c *candidate) stage() config.Word {
	return cmp.Or(config.Word(strings.ToLower(c.review.input("stage"))), config.StageAll)
}

func (c *candidate) setsStatus() bool {
	publishing, _ := config.Gating{Publish: config.List(c.review.input("publish"))}.Publishing()
	return publishing.Status
}

// decides reports whether the job gives a verdict that a rule could require.
func (c *candidate) decides() bool {
	if c.review == nil || c.advisory() || c.stage() == config.StageAdmit || c.stage() == config.StageReview {
		return false
	}
	return c.onPulls() || c.workflow.On.has(mergeGroup)
}

// onPulls reports whether the job answers for a pull request, unasked or on request.
func (c *candidate) onPulls() bool {
	return c.workflow.On.has(pullRequest, pullRequestTarget) || c.workflow.On.has(issueComment) && c.setsStatus()
}

// wanted returns the names that a rule must require for this gate.
func (c *candidate) wanted() []string {
	switch {
	case !c.byJob:
		return []string{publish.StatusContext}
	case c.names.exact == nil:
		return []string{cmp.Or(c.Name, c.id)}
	}
	return c.names.exact
}

// eachGate collects what a test finds in every gate.
func (a *audit) eachGate(test func(*candidate) []Finding) (found []Finding) {
	for _, c := range a.gates {
		found = append(found, test(c)...)
	}
	return found
}

// elsewhere returns why the review might run where the audit cannot follow.
func (a *audit) elsewhere() (found []Finding) {
	const look = "check there that it runs the review and cannot be skipped"
	for _, d := range a.demands {
		if d.workflow.Path != "" && !a.isOwn(d.workflow) {
			found = append(found, unknown("%s requires the workflow %s from another repository or revision, which the audit does not read",
				a.describe(d), d.workflow.Path).fix(look)...)
		}
		if d.Context == publish.StatusContext && len(a.gates) == 0 {
			found = append(found, unknown("the status %q is required, and no workflow here sets it", d.Context).
				fix("if reviewd sets it, see that the rule names reviewd's App as its source; if not, add a workflow with `publish: status`")...)
		}
		for _, c := range a.others {
			if c.Uses != "" && c.names.may(d.Context) && a.mayReview(c.Uses) {
				found = append(found, unknown("%q is required, and comes from the reusable workflow %s, which the audit does not follow", d.Context, c.Uses).fix(look)...)
			}
		}
	}
	return found
}

// mayReview is false for a reusable workflow that is here, and has no review in it.
func (a *audit) mayReview(uses string) bool {
	path, local := strings.CutPrefix(uses, "./")
	return !local || slices.ContainsFunc(a.others, func(c *candidate) bool { return c.workflow.path == path && c.review != nil })
}

// describe names where a demand comes from.
func (a *audit) describe(d demand) string {
	if d.ruleset == 0 {
		return "branch protection"
	}
	if set := a.rulesets[d.ruleset]; set.err == nil {
		return fmt.Sprintf("ruleset %q", set.value.Name)
	}
	return fmt.Sprintf("ruleset %d", d.ruleset)
}

func quoted(names []string) string {
	var out []string
	for _, name := range names {
		out = append(out, fmt.Sprintf("%q", name))
	}
	return strings.Join(out, ", ")
}
