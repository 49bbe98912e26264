package audit

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

const team = `{"actor_type": "Team", "actor_id": 7, "bypass_mode": "pull_request"}`

var (
	pinnedCheck = map[string]int64{"Codex Review": githubtest.ActionsAppID}
	plain       = edit("  pull_request_target:", "  pull_request:")
	queue       = rule("merge_queue", "")
	keyed       = secret("CODEX_REVIEW_SIGNING_KEY")
	autoMerge   = all(input("auto-merge: true"), edit("contents: read", "contents: write"))
	onRequest   = all(example("on-request"), require("codex-review/verdict"))
)

func jobNamed(event, name, more string) change {
	return other(fmt.Sprintf("on: %s\njobs:\n  twin: {name: '%s', %s steps: [{run: 'true'}]}\n", event, name, more))
}

func TestWorkflow(t *testing.T) {
	const reusable = "on: pull_request\njobs: {gate: {uses: org/shared/.github/workflows/review.yml@v1}}"
	run(t, []scenario{
		{"as shipped", all(), ""},
		{"three jobs", example("three-jobs"), ""},
		{"on request", onRequest, ""},
		{"beside the project's other workflows", all(other(shipped(workflowDir+"/ci.yml")), file(workflowDir+"/release.yml", shipped(workflowDir+"/release.yml"))), ""},
		{"pinned, in other letters", edit("org/review@v1", "Org/Review@0123456789abcdef0123456789abcdef01234567"), ""},
		{"anchors", file(gateFile, "on: {schedule: [{cron: '0 0 * * *'}], pull_request_target: ~}\nenv: {N: &n Codex Review}\njobs: {a: {name: *n, steps: [{uses: org/review@v1}]}}"), ""},
		{"none", func(s *site) { clear(s.files) }, "hole workflow: no workflow gates"},
		{"another action", edit("org/review@", "org/review-lite@"), "hole workflow: no workflow gates"},
		{"only in the queue", edit("  pull_request_target:", "  workflow_call:"), "hole workflow: .* only in the merge queue"},
		{"broken", edit("jobs:", "jobs: ["), "unknown workflow: .*codex-review.yml is not a workflow: line"},
		{"pasted with its fence", edit("# The gate", "```yaml\n# The gate"), "unknown workflow: .* is not a workflow: line 1:"},
		{"empty", file(gateFile, ""), "hole workflow: no workflow gates"},
		{"saved on Windows", func(s *site) { s.files[gateFile] = "\uFEFF" + strings.ReplaceAll(s.files[gateFile], "\n", "\r\n") }, ""},
		{"another is commented out", other("# on: push\n# jobs: {}\n"), ""},
		{"another is broken", other("jobs: 3"), "unknown workflow: .*other.yml is not a workflow"},
		{"Git is refused", refuse(`\.git/`, 403), "unknown workflow"},
		{"reusable", all(file(gateFile, reusable), require("gate / Codex Review")), "unknown workflow: .* reusable"},
		{"the daemon's status", all(func(s *site) { clear(s.files) }, require("codex-review/verdict")), "unknown workflow: .* no workflow here sets it"},
	})
}

func TestRequired(t *testing.T) {
	const missing = `hole required: nothing requires "Codex Review" on main`
	requiredWorkflow := func(from string) change {
		return all(noRuleset, plain, rule("workflows", `"workflows": [{"path": "`+gateFile+`", `+from+`}]`))
	}
	run(t, []scenario{
		{"no rule", noRuleset, missing},
		{"only evaluated", editRuleset(`"active"`, `"evaluate"`), missing},
		{"on another branch", editRuleset("~DEFAULT_BRANCH", "refs/heads/release"), missing},
		{"another check", require("ci"), missing},
		{"classic", all(noRuleset, classic(githubtest.Protection{Checks: pinnedCheck, EnforceAdmins: true})), ""},
		{"classic, without checks", all(noRuleset, classic(githubtest.Protection{EnforceAdmins: true})), missing},
		{"the workflow itself", all(requiredWorkflow(`"repository_id": $REPO, "ref": "refs/heads/main"`), onTrigger("paths: [src]")), ""},
		{"another repository's workflow", requiredWorkflow(`"repository_id": 1`), "unknown required: .* repository 1, which this token does not see in org + hole protected"},
		{"on request, with its job required", all(example("on-request"), require("Review on request")),
			`hole required: nothing requires "codex-review/verdict" + hole name: .* reports as "codex-review/verdict"`},
		{"rules are hidden", refuse("/rules/", 403), "unknown required: cannot read the rules"},
		{"protection is hidden", all(noRuleset, refuse("/app/branches/", 403)), "unknown required: cannot read the protection"},
	})
}

func TestSource(t *testing.T) {
	anySource := editRuleset(`, "integration_id": 15`, "")
	run(t, []scenario{
		{"any", anySource, "hole source: .* from any source"},
		{"github.com's id on another server", editRuleset(": 15 ", ": 15368 "), "hole source: .* from App 15368, but GitHub Actions is App 15"},
		{"classic", all(noRuleset, classic(githubtest.Protection{Checks: map[string]int64{"Codex Review": 0}, EnforceAdmins: true})), "hole source: branch protection"},
		{"pinned by a second rule", all(anySource, classic(githubtest.Protection{Checks: pinnedCheck})), ""},
		{"an App's status", all(onRequest, editRuleset(": 15 ", ": 99 "), input("github-token: ${{ steps.app.outputs.token }}")), "unknown source"},
		{"the App is hidden", refuse("/apps/", 404), "unknown source"},
	})
}

func TestName(t *testing.T) {
	const differs = "hole required + hole name: .* reports as "
	matrix := onJob("strategy: {matrix: {engine: [codex, claude]}}")
	second := rule("required_status_checks", `"required_status_checks": [{"context": "Codex Review (claude)", "integration_id": 15}]`)
	run(t, []scenario{
		{"renamed", edit("    name: Codex Review", "    name: AI review"), differs + `"AI review"`},
		{"unnamed", edit("    name: Codex Review\n", ""), differs + `"review"`},
		{"the id is required", require("review"), differs + `"Codex Review"`},
		{"a matrix", matrix, differs + `"Codex Review \(codex\)", "Codex Review \(claude\)"`},
		{"half of a matrix", all(matrix, require("Codex Review (codex)")), `hole required: .* nothing requires "Codex Review \(claude\)"`},
		{"all of a matrix", all(matrix, require("Codex Review (codex)"), second), ""},
		{"a computed matrix", all(onJob("strategy: {matrix: '${{ fromJSON(vars.M) }}'}"), require("Codex Review (a)")), "unknown required: .* computed"},
		{"a computed name", edit("    name: Codex Review", "    name: ${{ vars.NAME }}"), "unknown required: .* computed"},
		{"a stage is required", all(example("three-jobs"), require("Admit")), "hole required"},
		{"a stage has the name", all(example("three-jobs"), edit("name: Admit", "name: Codex Review")), "hole name: job admit .* also named"},
		{"a twin", jobNamed("[push]", "codex review", ""), "hole name: job twin .* also named"},
		{"a twin from a matrix", jobNamed("push", "Codex ${{ matrix.a }}", "strategy: {matrix: {a: [Lint, Review]}},"), "hole name: job twin"},
		{"a possible twin", jobNamed("push", "${{ github.ref_name }}", ""), "unknown name: .* could be"},
		{"a possible twin from a matrix", jobNamed("push", "${{ matrix.a }}", "strategy: {matrix: {include: [{a: Codex Review}]}},"), "unknown name: .* could be"},
		{"no twin in a matrix", jobNamed("push", "${{ matrix.a }}", "strategy: {matrix: {include: [{a: Lint}]}},"), ""},
		{"a twin in a thread", jobNamed(threadComment, "Codex Review", ""), "hole name: job twin"},
		{"a namesake on the default branch", jobNamed("issue_comment", "Codex Review", ""), ""},
	})
}

func TestSkip(t *testing.T) {
	const skipped = "hole skip: .* is skipped unless"
	noComments := onJob("if: github.event_name != 'issue_comment'")
	three := func(condition string) change {
		return all(example("three-jobs"), edit("    if: always()\n    runs-on", condition+"    runs-on"))
	}
	run(t, []scenario{
		{"a condition", onJob("if: ${{ !github.event.pull_request.draft }}"), skipped},
		{"false", onJob("if: false"), skipped},
		{"always, and more", onJob("if: always() && github.actor != 'author'"), skipped},
		{"a condition that holds on every head", all(noComments, edit("  merge_group:", "  issue_comment:")), ""},
		{"skipped on another event", all(onJob("if: github.event_name == 'pull_request_target'"), edit("  merge_group:", "  workflow_dispatch:")), skipped},
		{"needs", three(""), "hole skip: .* skipped when admit or review fails"},
		{"needs, unless cancelled", three("    if: ${{ !cancelled() }}\n"), skipped},
		{"needs, and true", three("    if: true\n"), "hole skip: .* skipped when admit"},
		{"needs, and always in a string", three("    if: github.actor == 'always()' || true\n"), skipped},
		{"needs, in braces", three("    if: ${{ always() }}\n"), ""},
		{"a step's condition", onStep("if: env.KEY != ''"), "hole skip: .* without its review step"},
		{"continue-on-error on the step", onStep("continue-on-error: true"), "hole skip: .* continue-on-error"},
		{"continue-on-error on the job", onJob("continue-on-error: true"), "hole skip: .* continue-on-error"},
		{"continue-on-error, computed", onStep("continue-on-error: ${{ vars.SOFT == 'yes' }}"), "unknown skip"},
		{"continue-on-error off", onStep("continue-on-error: false"), ""},
		{"dry-run", input("Dry-Run: ' TRUE '"), "hole skip: .* dry-run"},
		{"a computed stage", input("stage: ${{ vars.STAGE }}"), "unknown skip: .* stage"},
		{"paths", onTrigger("paths: ['src/**']"), "hole skip: .* by path"},
		{"paths-ignore", onTrigger("paths-ignore: '**.md'"), "hole skip: .* by path"},
		{"branches", onTrigger("branches: ['**', '!ma*']"), "hole skip: .* by branch"},
		{"branches-ignore", onTrigger("branches-ignore: main"), "hole skip: .* by branch"},
		{"the default branch alone", onTrigger("branches: [main]"), ""},
		{"types", edit("synchronize, ", ""), "hole skip: .* does not run on synchronize"},
	})
}

func TestBypass(t *testing.T) {
	bypass := editRuleset(`"bypass_actors": []`, `"bypass_actors": [`+team+`, {"actor_type": "DeployKey", "actor_id": null}]`)
	run(t, []scenario{
		{"a team and a key", bypass, "hole bypass: .* by Team 7, DeployKey"},
		{"administrators", all(noRuleset, classic(githubtest.Protection{Checks: pinnedCheck})), "hole bypass: administrators"},
		{"a second rule binds them", all(bypass, classic(githubtest.Protection{Checks: pinnedCheck, EnforceAdmins: true})), ""},
		{"of an unrelated ruleset", rule("deletion", "", team), ""},
		{"an empty list is hidden", as("writer"), "unknown bypass: this token may not see"},
		{"a full list is hidden", all(bypass, as("writer")), "unknown bypass"},
		{"the token's own", all(as("writer"), func(s *site) {
			editRuleset(`"bypass_actors": []`, fmt.Sprintf(`"bypass_actors": [{"actor_type": "User", "actor_id": %d}]`, s.gh.User("writer").ID))(s)
		}), "hole bypass: .* this token's owner"},
		{"the ruleset is hidden", refuse("/rulesets/", 404), "unknown bypass: cannot read ruleset"},
	})
}

func TestQueue(t *testing.T) {
	const noTrigger, noKey = "hole queue: .* does not run in it", "hole queue: .* no key to sign with"
	inQueue := func(key string) change {
		return other("on: merge_group\njobs: {q: {name: Codex Review, steps: [{uses: org/review@v1, with: {signing-key: '${{ secrets." + key + " }}'}}]}}")
	}
	run(t, []scenario{
		{"sound", all(queue, keyed), ""},
		{"no trigger", all(queue, keyed, edit("  merge_group:\n", "")), noTrigger},
		{"no trigger, under classic protection", all(classic(githubtest.Protection{HasMergeQueue: true}), keyed, edit("  merge_group:\n", "")), noTrigger},
		{"three jobs", all(queue, keyed, example("three-jobs")), noTrigger},
		{"three jobs and a fourth", all(queue, keyed, example("three-jobs"), inQueue("CODEX_REVIEW_SIGNING_KEY")), ""},
		{"two keys", all(queue, keyed, secret("OTHER"), example("three-jobs"), inQueue("OTHER")), "hole queue: .* different keys"},
		{"no secret", queue, noKey + ".* CODEX_REVIEW_SIGNING_KEY does not exist"},
		{"a login and no key", all(queue, keyed, edit("api-key:", "codex-home:"), edit("signing-key:", "effort:")), noKey + ".* signing-key is not set"},
		{"derived", all(queue, secret("OPENAI_API_KEY")), ""},
		{"derived from a gateway's key", all(queue, secret("OPENAI_API_KEY"), input("base-url: https://llm.example.com/v1")), "unknown queue: .* 32 characters"},
		{"the organisation's", all(queue, func(s *site) { s.LendSecret("CODEX_REVIEW_SIGNING_KEY") }), ""},
		{"an environment's", all(queue, onJob("environment: review")), "unknown queue: .* environment"},
		{"secrets are hidden", all(queue, keyed, as("writer")), "unknown bypass + unknown queue: cannot list"},
		{"the queue is hidden", refuse("/graphql", 403), "unknown queue"},
	})
}

func TestAdvisory(t *testing.T) {
	advice := shipped("examples/codex-review-advisory.yml")
	run(t, []scenario{
		{"beside the gate", other(advice), ""},
		{"with the gate's name", other(replace(advice, "    name: Codex Advice", "    name: Codex Review")), `hole advisory: job advise .* "Codex Review"`},
		{"in the gate's place", input("advisory: true"), `hole workflow + hole advisory: job review .* "Codex Review"`},
		{"required in the gate's place", all(other(advice), require("Codex Advice")), `hole required + hole name + hole advisory: .* "Codex Advice"`},
		{"computed", input("advisory: ${{ github.actor == 'author' }}"), "unknown advisory"},
	})
}

func TestAutoMerge(t *testing.T) {
	ownToken := input("github-token: ${{ secrets.BOT || github.token }}")
	run(t, []scenario{
		{"allowed", autoMerge, ""},
		{"not allowed", all(autoMerge, settings(githubtest.Settings{AutoMergeOff: true})), "hole auto-merge: the workflow has auto-merge"},
		{"not allowed, and not used", settings(githubtest.Settings{AutoMergeOff: true}), ""},
		{"no squash", all(autoMerge, settings(githubtest.Settings{SquashOff: true})), "hole auto-merge: auto-merge squashes, which the repository"},
		{"no squash, by a rule", all(autoMerge, rule("pull_request", `"allowed_merge_methods": ["merge"]`)), "hole auto-merge: auto-merge squashes, which ruleset"},
		{"no permission", input("auto-merge: true"), "hole auto-merge: .* lacks `contents: write`"},
		{"a queue and the job's token", all(autoMerge, queue, keyed, ownToken), "hole auto-merge: .* BOT does not exist"},
		{"a queue and another token", all(autoMerge, queue, keyed, ownToken, secret("BOT")), ""},
		{"hidden", all(autoMerge, as("reader")), "unknown bypass + unknown auto-merge"},
	})
}

func TestProtected(t *testing.T) {
	const editable = "hole protected: a pull request can edit .*"
	const strict = `"require_code_owner_review": true, "dismiss_stale_reviews_on_push": true`
	owners := func(lines string) change { return all(plain, file(".github/CODEOWNERS", lines)) }
	owned, approval := owners("/.github/ @writer\n"), rule("pull_request", strict)
	run(t, []scenario{
		{"pull_request", plain, editable},
		{"both events", edit("  merge_group:", "  pull_request:"), editable},
		{"owners", all(owned, approval), ""},
		{"owners, under classic protection", all(owned, classic(githubtest.Protection{Checks: pinnedCheck, EnforceAdmins: true, CodeOwners: true, DismissStale: true})), ""},
		{"owners who need not approve", owned, editable + "no rule requires"},
		{"an approval that outlasts a push", all(owned, rule("pull_request", `"require_code_owner_review": true`)), editable + "outlasts"},
		{"an approval that can be bypassed", all(owned, rule("pull_request", strict, team)), "hole protected: .* bypassed by Team 7"},
		{"a later line disowns it", all(owners("* @writer\n*.yml\n"), approval), editable + "no valid owner"},
		{"an owner who cannot write", all(owners("# Ours\n* @reader\n"), approval), editable + "no valid owner"},
		{"CODEOWNERS is not owned", all(owners("/.github/workflows/ @writer\n"), approval), editable + "gives .github/CODEOWNERS no"},
		{"a new workflow is not owned", all(owners("CODEOWNERS @writer\ncodex-review.yml @writer\n"), approval), editable + "any-new-workflow"},
		{"approvals are hidden", all(owned, classic(githubtest.Protection{CodeOwners: true}), as("writer")), "unknown bypass + unknown protected"},
		{"the owners cannot be checked", all(owned, approval, refuse("/codeowners/", 403)), "unknown protected"},
		{"started from a thread", all(onRequest, edit("  issue_comment:", "  pull_request_review_comment:\n  issue_comment:")), "hole protected: .* also runs on pull_request_review_comment"},
		{"the policy is the pull request's", input("policy-source: merge"), "hole protected: .* policy-source"},
	})
}

func TestConditions(t *testing.T) {
	for condition, want := range map[string]bool{
		"github.event_name == 'pull_request' || github.actor == 'author'": true,
		"${{ Always() && github.event_name != 'push' }}":                  true,
		"github.event_name == 'pull_request' && github.actor == 'author'": false,
		"github.actor == 'a || true || b'":                                false,
		"false && (false || true || false)":                               false,
		"github.repository != 'org/policy'":                               true,
		"github.repository != 'org/app'":                                  false,
		"github.event.action != 'edited'":                                 false,
		"!always()":                                                       false,
	} {
		if got := holds(condition, occasion{event: pullRequest, repository: "Org/App"}, false); got != want {
			t.Errorf("%s: %v", condition, got)
		}
	}
}

// No workflow makes an audit panic, or pass where no rule requires anything.
func FuzzWorkflow(f *testing.F) {
	for _, name := range []string{"forks", "three-jobs", "on-request", "advisory"} {
		f.Add(shipped("examples/codex-review-" + name + ".yml"))
	}
	f.Add("on: [pull_request]\njobs: {a: {name: '${{ matrix.a }} (', strategy: {matrix: {a: [], include: [{a: 1}]}}, if: '${{}}', steps: [{uses: org/review@v1}]}}")
	f.Add("on: [pull_request, workflow_call]\njobs: {a: &a {uses: ./" + gateFile + ", with: {x: '${{ inputs.x }}'}, secrets: inherit}, b: *a}")
	f.Fuzz(func(t *testing.T, source string) {
		w, err := parseWorkflow(location{path: gateFile}, []byte(source))
		if err != nil {
			return
		}
		self := map[location]fact[*workflow]{w.location: {value: w}}
		for _, finding := range newAudit(facts{workflows: []*workflow{w}, called: self, branch: branch{queue: fact[bool]{value: true}}}, "org/review").findings() {
			if finding.Status == Hole && (finding.Check == "workflow" || finding.Check == "required") {
				return
			}
		}
		t.Error("no hole")
	})
}
