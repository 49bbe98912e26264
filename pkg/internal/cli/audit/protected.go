package audit

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
)

const protect = "use pull_request_target (`review init --forks`), or require a code owner's approval for .github/ (`review init --owners`), " +
	"or require the workflow in an organisation's ruleset"

// checkProtected asks whether a pull request can change its own review.
func (a *audit) checkProtected() []Finding {
	why := "it runs from the default branch, where a pull request cannot edit it"
	found := a.eachGate(func(c *candidate) (found []Finding) {
		if source := c.review.input("policy-source"); strings.EqualFold(source, string(config.FromMerge)) || isExpression(source) {
			found = hole("%s has policy-source %s, so a pull request can write its own reviewer's instructions", c, source).fix("remove policy-source")
		}
		if c.workflow.repository != "" {
			why = "a ruleset starts it from " + c.workflow.repository + ", where a pull request here cannot edit it"
		}
		// For these events, GitHub runs the pull request's own copy of each file.
		if c.pinned || !c.workflow.On.has(pullRequest, threadComment) {
			return found
		}
		why = "a change to it needs a code owner's approval"
		for _, link := range c.chain() {
			if link.file.repository == "" {
				found = append(found, a.ownersGuard(link.file.path)...)
			}
		}
		if len(found) > 0 && c.workflow.On.has(threadComment) {
			return hole("%s also runs on %s, from a copy that the pull request can edit", c, threadComment).
				fix("take that event out, and leave it to the commands workflow, whose job for it has no secret")
		}
		return found
	})
	return orFine(found, "%s", why)
}

// ownersGuard returns nothing if no change to the workflow can merge without an owner.
func (a *audit) ownersGuard(path string) []Finding {
	editable := "a pull request can edit " + path + ", and so pass its own check"
	if a.owners.err != nil {
		return unseen(a.owners.err)
	}
	if a.owners.value.Path == "" {
		return hole("%s", editable).fix(protect)
	}
	// A new workflow could carry the check's name.
	for _, guarded := range []string{path, workflowDir + "/any-new-workflow.yml", a.owners.value.Path} {
		if !a.owned(guarded) {
			return hole("%s: %s gives %s no valid owner", editable, a.owners.value.Path, guarded).
				fix("end it with lines that give /.github/ and the file itself to people who can write")
		}
	}
	approvals := a.approvals.value
	for _, rule := range a.rulesOf(github.RulePullRequest) {
		p := rule.Parameters
		approvals.CodeOwners = approvals.CodeOwners || p.CodeOwners
		approvals.DismissStale = approvals.DismissStale || p.DismissStale || p.LastPush
	}
	switch unread := cmp.Or(a.rules.err, a.protection.err, a.approvals.err); {
	case approvals.CodeOwners && (approvals.DismissStale || approvals.LastPush):
		if a.ownerErrors.err != nil {
			return unseen(a.ownerErrors.err)
		}
		return a.ownersBypass()
	case unread != nil:
		return unseen(unread)
	case approvals.CodeOwners:
		return hole("%s: an owner's approval outlasts a later push", editable).fix("turn on the dismissal of stale approvals")
	}
	return hole("%s: no rule requires a code owner's approval", editable).fix(protect)
}

// ownersBypass returns nothing if some rule that asks for an owner binds everyone.
func (a *audit) ownersBypass() []Finding {
	var sources []demand
	for _, rule := range a.rulesOf(github.RulePullRequest) {
		if rule.Parameters.CodeOwners {
			sources = append(sources, demand{ruleset: rule.RulesetID})
		}
	}
	if a.approvals.value.CodeOwners {
		sources = append(sources, demand{})
	}
	found := best(sources, a.bypass)
	if found[0].Status == Fine {
		return nil
	}
	found[0].Message = "the workflow is guarded by a code owner's approval, but " + found[0].Message
	return found
}

// owned reports whether the last line of CODEOWNERS that matches a path names an
// owner, and is one that GitHub does not object to.
func (a *audit) owned(path string) bool {
	names, line := a.owners.value.Of(path)
	return len(names) > 0 && !slices.Contains(a.ownerErrors.value, line)
}
