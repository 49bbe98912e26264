package audit

import (
	"cmp"
	"fmt"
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
	// targets are read last, since the gates say where their configuration is.
	targets fact[targets]
}

// A candidate is a job of some workflow.
type candidate struct {
	job
	id string
	// workflow is the one that an event starts, and file the one that holds the job.
	// They differ for a job that has a caller.
	workflow, file *workflow
	caller         *candidate
	// unfollowed is why the workflow that this job calls could not be read.
	unfollowed error
	names      checkNames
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
	var started []*workflow
	for _, d := range a.demands {
		if w := f.required[d.workflow].value; w != nil && !slices.Contains(started, w) {
			started = append(started, w)
		}
	}
	for _, w := range append(started, f.workflows...) {
		for _, c := range f.jobsOf(w, action) {
			if c.decides() {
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
		case a.starts(d.workflow, c.workflow):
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

// starts reports whether a rule names that workflow.
func (f facts) starts(rule github.RequiredWorkflow, w *workflow) bool {
	if w.repository != "" {
		return rule == w.rule
	}
	return f.isOwn(rule) && rule.Path == w.path
}

// isOwn reports whether a required workflow is the file that the audit has read.
func (f facts) isOwn(w github.RequiredWorkflow) bool {
	return w.RepositoryID == f.ID && w.SHA == "" && slices.Contains([]string{"", f.DefaultBranch}, strings.TrimPrefix(w.Ref, "refs/heads/"))
}

func newCandidate(started, file *workflow, caller *candidate, id, action string) *candidate {
	c := &candidate{job: file.Jobs[id], id: id, workflow: started, file: file, caller: caller}
	if caller == nil {
		c.names = namesOf(id, c.job)
	} else {
		c.job = call{file, caller.job}.bind(c.job)
		c.names = caller.names.then(namesOf(id, c.job))
	}
	for i, s := range c.Steps {
		if s.runs(action) && (c.review == nil || !c.decides()) {
			c.review = &c.Steps[i]
		}
	}
	return c
}

func (c *candidate) String() string {
	if c.caller != nil {
		return fmt.Sprintf("job %s in %s (called by %s)", c.id, c.file, c.workflow)
	}
	return fmt.Sprintf("job %s in %s", c.id, c.file)
}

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

// elsewhere returns why the review might run where the audit could not follow.
func (a *audit) elsewhere() (found []Finding) {
	for _, d := range a.demands {
		if err := a.required[d.workflow].err; err != nil {
			found = append(found, unseen(fmt.Errorf("%s requires the workflow %s: %w", a.describe(d), d.workflow.Path, err))...)
		}
		if d.Context == publish.StatusContext && len(a.gates) == 0 {
			found = append(found, unknown("the status %q is required, and no workflow here sets it", d.Context).
				fix("if reviewd sets it, see that the rule names reviewd's App as its source; if not, add a workflow with `publish: status`")...)
		}
		for _, c := range a.others {
			if c.unfollowed != nil && a.demandsJob(d, c) {
				found = append(found, unseen(fmt.Errorf("%s is required, and calls a reusable workflow: %w", c, c.unfollowed))...)
			}
		}
	}
	return found
}

// demandsJob reports whether a demand is for a job's check, or for its whole workflow.
func (a *audit) demandsJob(d demand, c *candidate) bool {
	return d.Context != "" && c.names.may(d.Context) || a.starts(d.workflow, c.workflow)
}

func (a *audit) gate() Gate {
	i := slices.IndexFunc(a.gates, (*candidate).onPulls)
	switch {
	case i >= 0 && a.gates[i].pinned:
		return RequiredGate
	case len(a.ours) == 0 && a.elsewhere() != nil:
		return UnknownGate
	case i >= 0 && a.gates[i].caller != nil:
		return ReusableGate
	case i >= 0:
		return OwnGate
	case len(a.unread) > 0:
		return UnknownGate
	case slices.ContainsFunc(a.others, func(c *candidate) bool { return c.advisory() && c.onPulls() }):
		return AdvisoryGate
	}
	return NoGate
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
