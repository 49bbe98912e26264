package audit

import (
	"errors"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/review/pkg/internal/github"
)

// checkEvents asks whether GitHub lets the gate's events start it. If not, its check
// never reports, and the only way to merge is round it.
func (a *audit) checkEvents() []Finding {
	if errors.Is(a.policies.err, github.ErrNoPolicies) {
		return fine("%v", a.policies.err)
	}
	blockedByDefault := func(c *candidate) bool { return a.Public && c.workflow.On.has(pullRequestTarget) }
	if a.policies.err != nil {
		if slices.ContainsFunc(a.gates, blockedByDefault) {
			return unseen(a.policies.err)
		}
		// A policy that someone has made can stop the review, but cannot pass a change.
		return fine("GitHub blocks none of the review's events by default; the Actions policies could not be read")
	}
	return orFine(a.eachGate(func(c *candidate) (found []Finding) {
		ruled := false
		for _, policy := range a.policies.value {
			for _, rule := range policy.Rules {
				if rule.Type == github.PolicyEvents && binds(policy, c.workflow.path) {
					ruled, found = true, append(found, leftOut(c.workflow, policy, rule.Parameters.Events)...)
				}
			}
		}
		if !ruled && blockedByDefault(c) {
			return hole("a public repository blocks pull_request_target, and no Actions policy allows it for %s, so the review never runs", c.workflow).
				fix("allow it for that workflow under Settings → Actions → Policies; `review init --forks` writes the policy, and prints the command")
		}
		return found
	}), "no Actions policy blocks the review's events")
}

func binds(policy github.ActionsPolicy, workflow string) bool {
	matches := func(pattern string) bool { return pattern == "~ALL" || doublestar.MatchUnvalidated(pattern, workflow) }
	paths := policy.Conditions.Path
	return (len(paths.Include) == 0 || slices.ContainsFunc(paths.Include, matches)) && !slices.ContainsFunc(paths.Exclude, matches)
}

// leftOut finds the events that a gate answers, and a policy does not list.
func leftOut(w *workflow, policy github.ActionsPolicy, allowed []string) (found []Finding) {
	for _, event := range []string{pullRequest, pullRequestTarget, mergeGroup, issueComment, threadComment} {
		if w.On.has(event) && !slices.Contains(allowed, event) {
			found = append(found, hole("the Actions policy %q of %s does not let %s start %s", policy.Name, policy.Source, event, w).
				fix("add %s to its allowed events, or take that workflow out of it", event)...)
		}
	}
	return found
}
