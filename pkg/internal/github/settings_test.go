package github_test

import (
	"os"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

// settingsCalls is everyCall's part for rules and settings.
func (f *fixture) settingsCalls(c *github.Client) map[string]error {
	ctx := f.t.Context()
	f.repo.AddRuleset(strings.Replace(string(must(os.ReadFile("../../../examples/ruleset.json"))),
		`"bypass_actors": []`, `"bypass_actors": [{"actor_type": "Team", "actor_id": 7, "bypass_mode": "always"}]`, 1))
	f.repo.Protect(githubtest.Protection{Checks: map[string]int64{"ci": 0, "lint": 3}, CodeOwners: true})
	f.repo.AddPolicy(`{"name": "Events", "enforcement": "active", "rules": [{"type": "restrict_action_events", "parameters": {"allowed_events": ["pull_request"]}}]}`)
	f.repo.AddSecret("OWN")
	f.repo.LendSecret("LENT")
	f.repo.Commit("main", "Name an owner", githubtest.Write("CODEOWNERS", "* @stranger\n"))
	return map[string]error{
		"Settings":                errOf(c.Settings(ctx)),
		"Branches":                errOf(c.Branches(ctx, "fea")),
		"BranchRules":             errOf(c.BranchRules(ctx, "main")),
		"Ruleset":                 errOf(c.Ruleset(ctx, must(f.BranchRules(ctx, "main"))[0].RulesetID)),
		"Protection":              errOf(c.Protection(ctx, "main")),
		"ProtectionApprovals":     errOf(c.ProtectionApprovals(ctx, "main")),
		"HasMergeQueue":           errOf(c.HasMergeQueue(ctx, "main")),
		"SecretNames":             errOf(c.SecretNames(ctx)),
		"OrganizationSecretNames": errOf(c.OrganizationSecretNames(ctx)),
		"CodeownersErrors":        errOf(c.CodeownersErrors(ctx)),
		"ActionsPolicies":         errOf(c.ActionsPolicies(ctx)),
		"ActionsAppID":            errOf(c.ActionsAppID(ctx)),
	}
}

func TestBranchRulesComeInPagesAndOfAnyType(t *testing.T) {
	f := setUp(t)
	f.repo.AddRuleset(`{"enforcement": "active", "conditions": {"ref_name": {"include": ["refs/heads/release/1"]}}, "rules": [` +
		strings.Repeat(`{"type": "not_invented_yet", "parameters": {"level": 3}},`, 120) + `{"type": "merge_queue"}]}`)
	rules := must(f.BranchRules(t.Context(), "release/1"))
	equal(t, len(rules), 121)
	equal(t, rules[120].Type, github.RuleMergeQueue)
	equal(t, must(f.BranchRules(t.Context(), "main")), nil)
}

func TestAnEmptyAnswerIsNotTakenForNoRules(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Status: 200, Body: "{}", Times: githubtest.Always})
	ctx := t.Context()
	for _, err := range []error{
		errOf(f.Settings(ctx)), errOf(f.BranchRules(ctx, "main")), errOf(f.Ruleset(ctx, 1)), errOf(f.Protection(ctx, "main")),
		errOf(f.HasMergeQueue(ctx, "main")), errOf(f.SecretNames(ctx)), errOf(f.CodeownersErrors(ctx)), errOf(f.ActionsAppID(ctx)),
	} {
		fails(t, err, 0, "not what GitHub sends")
	}
}
