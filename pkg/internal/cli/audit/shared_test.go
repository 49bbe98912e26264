package audit

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

const (
	reusablePath = workflowDir + "/review.yml"
	requiredPath = workflowDir + "/required-review.yml"
)

// ofOrg returns one of an organisation's examples, for this server and with each old text replaced by the new one after it.
func ofOrg(name string, oldAndNew ...string) string {
	source := strings.NewReplacer("acme/", "org/", "15368", fmt.Sprint(githubtest.ActionsAppID)).Replace(shipped("examples/org-" + name))
	for i := 0; i < len(oldAndNew); i += 2 {
		source = replace(source, oldAndNew[i], oldAndNew[i+1])
	}
	return source
}

func policyRepo(gh *githubtest.Server) *githubtest.Repo {
	if repo := gh.Repo("org/review-policy"); repo != nil {
		return repo
	}
	repo := gh.NewRepo("org/review-policy")
	repo.Commit("main", "Start the policy", githubtest.Write("policy.md", "Keep tenants apart.\n"))
	return repo
}

func shared(path, content string) change {
	return func(s *site) { policyRepo(s.gh).Commit("main", "Share a file", githubtest.Write(path, content)) }
}

// calling makes the gate a caller of the shipped reusable workflow, with these edits to the latter.
func calling(oldAndNew ...string) change {
	return all(shared(reusablePath, ofOrg("reusable.yml", oldAndNew...)), file(gateFile, ofOrg("caller.yml")),
		func(s *site) { s.rulesets = []string{ofOrg("caller-ruleset.json")} })
}

func requiredRuleset(gh *githubtest.Server) string {
	return ofOrg("required-ruleset.json", "123456789", fmt.Sprint(policyRepo(gh).ID))
}

// requiring leaves the repository no gate but the shipped required workflow, with these edits.
func requiring(oldAndNew ...string) change {
	return all(shared(requiredPath, ofOrg("required.yml", oldAndNew...)), func(s *site) {
		delete(s.files, gateFile)
		s.rulesets = []string{requiredRuleset(s.gh)}
	})
}

func onCaller(line string) change { return edit("  review:\n", "  review:\n    "+line+"\n") }

func TestReusableWorkflow(t *testing.T) {
	const jobName, with = "    name: Codex Review\n", "        with:\n"
	soft := func(byDefault string) change {
		return calling("    secrets:\n", "    inputs: {soft: {type: boolean"+byDefault+"}}\n    secrets:\n", with, with+"          advisory: ${{ inputs.soft }}\n")
	}
	// The branch then loses the review, so only what the ref names can pass.
	at := func(ref func(*githubtest.Repo) string) change {
		return all(calling(), func(s *site) { edit("@main", "@"+ref(policyRepo(s.gh)))(s) }, shared(reusablePath, "on: workflow_call\njobs: {a: {steps: [{run: 'true'}]}}"))
	}
	tag := func(args ...string) change {
		return at(func(r *githubtest.Repo) string {
			r.Git("", append(append([]string{"tag"}, args...), "v1", "main")...)
			return "v1"
		})
	}
	local := all(calling(), file(reusablePath, ofOrg("reusable.yml")), edit("org/review-policy/"+reusablePath+"@main", "./"+reusablePath))
	const noKey, notRead = "hole queue: .* no key to sign with", "unknown workflow: job review .* calls a reusable workflow: "
	run(t, []scenario{
		{"as shipped", calling(), ""},
		{"the name without its prefix is required", all(calling(), editRuleset("review / ", "")), `hole required + hole name: .* reports as "review / Codex Review"`},
		{"at a tag", tag(), ""},
		{"at an annotated tag", tag("-m", "One"), ""},
		{"at a commit", at(func(r *githubtest.Repo) string { return r.Resolve("main") }), ""},
		{"it has no review", at(func(*githubtest.Repo) string { return "main" }), "hole workflow: no workflow gates"},
		{"at no ref", at(func(*githubtest.Repo) string { return "v9" }), notRead + "there is no org/review-policy/.*@v9"},
		{"hidden from the token", all(calling(), as("writer")), notRead + "cannot read org/review-policy/"},
		{"not reusable", calling("  workflow_call:", "  workflow_dispatch:"), notRead + ".* cannot be called"},
		{"in this repository", local, ""},
		{"in this repository, written with a dollar", all(local, edit("uses: ./", "uses: $/")), ""},
		{"through another", all(calling(), shared(workflowDir+"/all.yml", "on: workflow_call\njobs: {inner: {uses: ./"+reusablePath+", secrets: inherit}}"),
			edit("/review.yml@", "/all.yml@"), editRuleset("review / ", "review / inner / "), queue, keyed), ""},
		{"in a circle", all(calling(), shared(reusablePath, "on: workflow_call\njobs: {a: {uses: ./"+reusablePath+"}}"), editRuleset("review / ", "review / "+strings.Repeat("a / ", 9))),
			"unknown workflow: .* in a circle"},
		{"the caller can be edited", all(calling(), plain), "hole protected: a pull request can edit " + gateFile},
		{"the caller is skipped", all(calling(), onCaller("if: github.actor != 'author'")), "hole skip: job review in " + gateFile + " is skipped .* never reports"},
		{"the caller filters", all(calling(), onTrigger("paths: [src]")), "hole skip: " + gateFile + " filters"},
		{"the called job is skipped", calling(jobName, jobName+"    if: inputs.enabled\n"), "hole skip: job review in org/review-policy/.* satisfies a required check"},
		{"an input that is left off", soft(""), ""},
		{"an input that the caller sets", all(soft(""), onCaller("with: {Soft: true}")), "hole workflow + hole advisory"},
		{"an input's default", soft(", default: true"), "hole workflow + hole advisory"},
		{"an input that the caller computes", all(soft(""), onCaller("with: {soft: '${{ vars.SOFT }}'}")), "unknown advisory"},
		{"a secret under another name", all(calling(), queue, secret("OURS"), edit("secrets.CODEX_REVIEW_SIGNING_KEY", "secrets.OURS")), ""},
		{"a secret that is not passed", all(calling(), queue, keyed, edit("      CODEX_REVIEW_SIGNING_KEY:", "      OTHER:")), noKey + ".* signing-key is not set"},
		{"the caller grants too little", calling(with, with+"          auto-merge: true\n", "contents: read", "contents: write"), "hole auto-merge: .* lacks"},
	})
}

func TestRequiredWorkflow(t *testing.T) {
	const jobName, with = "    name: Codex Review\n", "        with:\n"
	run(t, []scenario{
		{"as shipped", requiring(), ""},
		{"skipped", requiring(jobName, jobName+"    if: github.actor != 'author'\n"), "hole skip: job review in org/review-policy/.* is skipped"},
		{"skipped in its own repository alone", requiring(jobName, jobName+"    if: github.repository != 'org/review-policy'\n"), ""},
		{"its filters and other events are ignored", requiring("  pull_request:\n", "  pull_request: {paths: [src], types: [closed]}\n  push:\n"), ""},
		{"no event of a ruleset's", requiring("  pull_request:\n  merge_group:\n", "  workflow_call:\n"), "hole workflow: no workflow gates"},
		{"advisory", requiring(with, with+"          advisory: true\n"), "hole workflow + hole advisory: .* always passes"},
		{"not in the queue", all(requiring("  merge_group:\n", ""), queue, keyed), "hole queue: .* does not run in it"},
		{"it calls the reusable one", all(requiring(), shared(reusablePath, ofOrg("reusable.yml")),
			shared(requiredPath, "on: pull_request\njobs: {a: {uses: ./"+reusablePath+", secrets: inherit}}")), ""},
		{"at a commit", all(requiring(), func(s *site) {
			editRuleset(`"ref": `, `"sha": "`+policyRepo(s.gh).Resolve("main")+`", "ref": `)(s)
		}, shared(requiredPath, "")), ""},
		{"a file of that name here is not it", all(requiring(), shared(requiredPath, ""), file(requiredPath, ofOrg("required.yml"))), "hole required + hole protected"},
		{"missing", all(requiring(), editRuleset("required-review", "other")), "unknown workflow: .* requires the workflow .*: there is no "},
		{"hidden from the token", all(requiring(), as("writer")), "unknown workflow: .* this token does not see"},
		{"bypassed", all(requiring(), editRuleset(`"bypass_actors": []`, `"bypass_actors": [`+team+`]`)), "hole bypass"},
	})
}

func TestOrganization(t *testing.T) {
	if testing.Short() {
		t.Skip("it audits eight repositories twice")
	}
	gh := githubtest.New()
	defer gh.Close()
	policyRepo(gh).Commit("main", "Share", githubtest.Write(reusablePath, ofOrg("reusable.yml")), githubtest.Write(requiredPath, ofOrg("required.yml")))
	for name, c := range map[string]struct{ gate, ruleset string }{
		"called-1": {ofOrg("caller.yml"), ofOrg("caller-ruleset.json")},
		"called-2": {ofOrg("caller.yml"), ""},
		"broken":   {},
		"required": {"", requiredRuleset(gh)},
		"trial":    {shipped("examples/codex-review-advisory.yml"), ""},
		"web":      {},
	} {
		repo := gh.NewRepo("org/" + name)
		repo.Commit("main", "Add the gate", githubtest.Write(gateFile, c.gate))
		if c.ruleset != "" {
			repo.AddRuleset(c.ruleset)
		}
	}
	gh.NewRepo("org/old").Configure(func(s *githubtest.Settings) { s.Archived = true })
	gh.Inject(githubtest.Fault{Match: "/repos/org/broken$", Status: 451, Times: githubtest.Always})
	rows := func(ctx context.Context, progress func(string)) (rows []string) {
		all := must(auditorOf(t, gh, gh.UserToken("org")).Organization(ctx, "org", progress))
		for _, r := range all.Repositories {
			rows = append(rows, fmt.Sprint(r.Repository, " ", r.Status, " ", r.Gate))
		}
		return append(rows, fmt.Sprint(all.Status, all.Archived))
	}

	want := []string{
		"org/broken unknown unknown", "org/called-1 fine reusable", "org/called-2 hole reusable", "org/required fine required",
		"org/review-policy hole own", "org/trial hole advisory", "org/web hole none", "hole[org/old]",
	}
	if diff := cmp.Diff(want, rows(t.Context(), func(string) {})); diff != "" {
		t.Error(diff)
	}
	times := map[string]int{}
	for _, request := range gh.Requests() {
		if times[request.String()]++; times[request.String()] == 2 && request.Path != "/graphql" {
			t.Errorf("%s is asked for again", request)
		}
	}

	ctx, interrupt := context.WithCancel(t.Context())
	got := rows(ctx, func(at string) {
		if at == "org/called-2 (3 of 8)" {
			interrupt()
		}
	})
	if got[1] != want[1] || got[2] != "org/called-2 unknown unknown" || got[6] != "org/web unknown unknown" || got[7] != "unknown[org/old]" {
		t.Errorf("after an interruption: %q", got)
	}
}
