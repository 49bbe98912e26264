package audit

import (
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

const (
	configFile = ".github/codex-review/config.yml"
	oldGreen   = "hole targets: a change of target leaves the old green in place, since "
)

var (
	stacked  = file(configFile, "stacked: true\ninputs: {model: some-model}\n")
	noEdited = edit("edited, ", "")
)

func TestChangeOfTarget(t *testing.T) {
	const noEdit = oldGreen + ".* does not run on `edited`"
	const filtered = oldGreen + ".* has a filter"
	sharedStacks := shared("config.yml", "stacked: true\n")
	run(t, []scenario{
		{"as shipped", stacked, ""},
		{"without edited", all(stacked, noEdited), noEdit},
		{"without edited, and one target", noEdited, ""},
		{"the default types", all(stacked, edit("    types:", "    # types:")), noEdit},
		{"a merge queue closes it", all(stacked, noEdited, queue, keyed), ""},
		{"a merge queue that skips the review", all(stacked, noEdited, queue, keyed, edit("  merge_group:\n", "")), noEdit + " + hole queue"},
		{"the queue is hidden", all(stacked, noEdited, refuse("/graphql", 403)), "unknown targets + unknown queue"},
		{"only the default branch", all(stacked, onTrigger("branches: [main]")), filtered},
		{"no branch with a slash", all(stacked, onTrigger("branches: ['*']")), filtered},
		{"all but one branch", all(stacked, onTrigger("branches-ignore: gh-pages")), ""},
		{"by path", all(stacked, onTrigger("paths: [src]")), "hole skip + " + filtered},
		{"skipped on edited", all(stacked, onJob("if: github.event.action != 'edited'")), "hole skip + " + oldGreen + ".* can skip it"},
		{"skipped on another action", all(stacked, onJob("if: github.event.action != 'labeled'")), "hole skip"},
		{"on request", all(stacked, onRequest), oldGreen + "only a comment"},
		{"called", all(stacked, calling()), ""},
		{"called without edited", all(stacked, calling(), noEdited), noEdit},
		{"required", all(stacked, requiring()), oldGreen + "a ruleset never starts"},
		{"required, with a queue", all(stacked, requiring(), queue, keyed), ""},
		{"required, beside a check", all(stacked, requiring(), file(gateFile, shipped("examples/codex-review-forks.yml")),
			rule("required_status_checks", `"required_status_checks": [{"context": "Codex Review", "integration_id": 15}]`)), ""},

		{"from the input extends", all(requiring(), sharedStacks), oldGreen},
		{"from the key extends", all(sharedStacks, file(configFile, "extends: org/review-policy\n"), noEdited), noEdit},
		{"the key loses to the file", all(sharedStacks, file(configFile, "extends: org/review-policy\nstacked: false\n"), noEdited), ""},
		{"from an earlier job's policy-dir", all(example("three-jobs"), input("policy-dir: rules"), file("rules/config.yml", "stacked: true\n"), noEdited), noEdit},
		{"the shared policy is missing", input("extends: org/nothing"), "unknown targets: the shared policy org/nothing cannot be read"},
		{"extends is computed", input("extends: ${{ vars.POLICY }}"), "unknown targets: .* computes"},
		{"config.yml is broken", file(configFile, "stacked: perhaps\n"), "unknown targets: .*config.yml"},
	})
}

func TestReleaseBranches(t *testing.T) {
	cut := func(name string, edits ...githubtest.Edit) change {
		return func(s *site) { s.Commit(name, "Release", edits...) }
	}
	listed := all(file(configFile, "branches: ['release/*']\n"), cut("release/1"), cut("release/1.x/fix"), cut("released"))
	protected := editRuleset(`"~DEFAULT_BRANCH"`, `"~DEFAULT_BRANCH", "refs/heads/release/1"`)
	// On pull_request the gate is the branch's own copy, which owners must guard.
	copied := func(more change) change {
		return all(plain, file(".github/CODEOWNERS", "* @writer\n"), rule("pull_request", `"require_code_owner_review": true, "dismiss_stale_reviews_on_push": true`),
			listed, protected, more)
	}
	copyOf := func(old, replacement string) change {
		return func(s *site) {
			cut("release/1", githubtest.Write(gateFile, replace(s.files[gateFile], old, replacement)))(s)
		}
	}
	const release = "hole targets: release/1: "
	run(t, []scenario{
		{"protected", all(listed, protected), ""},
		{"not protected", listed, release + `no rule requires "Codex Review"`},
		{"none exists yet", file(configFile, "branches: ['release/*', main]\n"), ""},
		{"many are not protected", all(listed, cut("release/2"), cut("release/3"), cut("release/4"), cut("release/5")),
			release + " + hole targets: release/2 + hole targets: release/3 + hole targets: more .*: release/4, release/5"},
		{"its rule can be bypassed", all(listed, rule("required_status_checks", `"required_status_checks": [{"context": "Codex Review", "integration_id": 15}]`, team)),
			release + ".* bypassed by Team 7"},
		{"filtered out", all(listed, protected, onTrigger("branches: [main]")), release + ".* by branch + " + release + ".* has a filter"},
		{"the default branch's queue does not guard it", all(listed, protected, noEdited, keyed, classic(githubtest.Protection{HasMergeQueue: true})),
			release + ".* does not run on `edited`"},
		{"the required workflow is not required there", all(listed, requiring(), queue, keyed), release + "no workflow reviews"},
		{"with its copy of the gate", copied(copyOf("name: Codex Review\n", "name: Review\n")), ""},
		{"older than the gate", copied(all()), release + "no workflow reviews"},
		{"with an old copy of the gate", copied(copyOf("edited, ", "")), release + ".* does not run on `edited`"},
		{"the branches are hidden", all(listed, refuse("/matching-refs/", 403)), "unknown targets: cannot list the branches"},
		{"its rules are hidden", all(listed, refuse("/rules/branches/release", 403)), "unknown targets: release/1: cannot read the rules"},
	})
}
