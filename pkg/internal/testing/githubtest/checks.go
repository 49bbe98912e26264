package githubtest

import (
	"cmp"
	"maps"
	"slices"
)

// A MergeState is what a head's checks and statuses allow.
type MergeState string

// The states. An unstable pull request can merge: what has not passed is not required.
const (
	Blocked  MergeState = "blocked"
	Unstable MergeState = "unstable"
	Clean    MergeState = "clean"
)

// MergeState holds the head to the checks that its target requires, or its stack's
// base. It looks at no other rule, and not at who reported a check.
func (p *Pull) MergeState() MergeState {
	defer p.repo.s.lock()()
	return p.mergeState()
}

func (p *Pull) mergeState() MergeState {
	r := p.repo
	required, passed := r.requiredChecks(cmp.Or(p.stackBase, p.target)), r.passed(p.head)
	switch {
	case len(required) == 0 && !r.settings.NothingRequired, slices.ContainsFunc(required, func(name string) bool { return !passed[name] }):
		return Blocked
	case slices.Contains(slices.Collect(maps.Values(passed)), false):
		return Unstable
	}
	return Clean
}

func (r *Repo) requiredChecks(branch string) (names []string) {
	if p := r.protectionOf(branch); p != nil {
		names = slices.Collect(maps.Keys(p.Checks))
	}
	for _, rule := range r.rulesOf(branch) {
		parameters, _ := rule["parameters"].(map[string]any)
		checks, _ := parameters["required_status_checks"].([]any)
		for _, check := range checks {
			fields, _ := check.(map[string]any)
			names = append(names, object(fields).text("context"))
		}
	}
	return names
}

// passed has each name that is reported on a commit. A check and a status of one name must both pass.
func (r *Repo) passed(sha string) map[string]bool {
	passed := map[string]bool{}
	for _, status := range r.statuses {
		if status.SHA == sha {
			passed[status.Context] = status.State == "success"
		}
	}
	for _, check := range r.checksOf(sha) {
		others, reported := passed[check.name]
		passed[check.name] = check.run.Conclusion == "success" && (others || !reported)
	}
	return passed
}

// A checkRun is one job of a run.
type checkRun struct {
	run  *Run
	name string
}

func (c checkRun) id() int64 { return c.run.ID*1000 + int64(slices.Index(c.run.Workflow.Jobs, c.name)) }

// checksOf lists the jobs of each workflow's newest run for a commit. Older runs do not count.
func (r *Repo) checksOf(sha string) (checks []checkRun) {
	seen := map[string]bool{}
	for _, run := range slices.Backward(r.runs) {
		if run.Event.head != sha || seen[run.Workflow.Path] {
			continue
		}
		seen[run.Workflow.Path] = true
		for _, name := range run.Workflow.Jobs {
			checks = append(checks, checkRun{run, name})
		}
	}
	return checks
}

func listCheckRuns(c *call) reply {
	sha := c.repo.resolve(c.PathValue("sha"))
	if sha == "" {
		return notFound()
	}
	return countedPage(c, "check_runs", c.repo.checksOf(sha), func(check checkRun) object {
		return object{"id": check.id(), "name": check.name, "head_sha": sha, "status": check.run.Status, "conclusion": orNull(check.run.Conclusion)}
	})
}
