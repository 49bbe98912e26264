package setup

import (
	"fmt"
	"slices"
	"strings"
)

// trialBranch carries the first pull request, which shows that the review works.
const trialBranch = "codex-review-trial"

// A Step is something that only the user can do. Its commands work from the checkout's
// root. One that ends in && goes on in the next.
type Step struct {
	Purpose  string
	Commands []string
}

// Steps lists what remains after Init, in order. A required check that never reports
// would stop every merge, so the rules come last, and only once the check has passed.
func (r Result) Steps() []Step {
	return slices.Concat(r.settingSteps(), r.fileSteps(), r.ruleSteps())
}

func (r Result) settingSteps() []Step {
	steps := []Step{{"Store the model provider's key; gh asks for it", []string{r.secret("OPENAI_API_KEY")}}}
	if r.MergeQueue {
		steps = append(steps, Step{"Make a signing key, so that the queue can trust an acceptance",
			[]string{"openssl rand -hex 32 | " + r.secret("CODEX_REVIEW_SIGNING_KEY")}})
	}
	if r.MergeQueue && r.AutoMerge {
		steps = append(steps, Step{"Store a machine account's token that can write contents, pull requests and actions; the job's own cannot start the queue's checks",
			[]string{r.secret("CODEX_REVIEW_TOKEN")}})
	}
	if r.AutoMerge {
		steps = append(steps, Step{"Allow squash auto-merge",
			[]string{r.api(" --method PATCH -F allow_auto_merge=true -F allow_squash_merge=true --silent")}})
	}
	if r.Forks && r.blocksForks() {
		steps = append(steps, Step{"Allow pull_request_target for this one workflow, unless the repository is private; a public one blocks it",
			[]string{fmt.Sprintf(`test "$(%s)" = true || %s`, r.api(" --jq .private"), r.api("/actions/policies --silent --input "+eventsPath))}})
	}
	return steps
}

func (r Result) fileSteps() (steps []Step) {
	paths := ".github/workflows/codex-review* " + strings.TrimSuffix(policyDir, "/")
	if owners := r.Files[len(r.Files)-1]; len(r.Owners) > 0 {
		paths += " " + owners.Path
		if owners.State == Kept {
			steps = append(steps, Step{"Name the owners of the review's own files",
				[]string{fmt.Sprintf(`printf '\n%%s\n' '%s' '/%s %s' >> %[2]s`, r.ownersLine(), owners.Path, strings.Join(r.Owners, " "))}})
		}
	}
	const title = "'Add the rules for Codex Review'"
	return append(steps,
		Step{"Get the workflows onto the default branch, by a pull request if need be",
			[]string{"git add " + paths, "git commit -m 'Add Codex Review'", "git push origin HEAD"}},
		Step{"Once they are there, try the review on a pull request that adds the remaining files", []string{
			"git switch -c " + trialBranch, "git add " + rulesetDir + "codex-review*", "git commit -m " + title, "git push origin HEAD",
			r.api(fmt.Sprintf(`/pulls -f title=%s -f head=%s -f base="$(%s)" --jq .html_url`, title, trialBranch, r.api(" --jq .default_branch"))),
		}})
}

func (r Result) ruleSteps() []Step {
	passed := r.api(`/commits/` + trialBranch + `/check-runs --paginate --jq '.check_runs[] | select(.name == "Codex Review") | .conclusion' | grep success &&`)
	steps := []Step{{"When its check has passed, require it; before that, this does nothing. A private repository needs GitHub Pro, Team or Enterprise",
		[]string{passed, r.requireCheck()}}}
	if r.MergeQueue {
		// A workflow that was kept may not answer the queue, and then nothing would leave it.
		answers := "grep merge_group " + r.Files[0].Path + " &&"
		steps = append(steps, Step{"Once every required check runs on merge_group, add the merge queue. " +
			"GitHub has one only for an organisation's repository, and for a private one only with Enterprise",
			[]string{answers, passed, r.createRuleset(queuePath)}})
	}
	audit := "review audit"
	if name, _, _ := strings.Cut(r.Action, "@"); name != ownRepository {
		audit += " --action " + name
	}
	merge := "Merge that pull request"
	if len(r.Owners) > 0 {
		merge += ", with another owner's approval"
	}
	return append(steps, Step{merge + ". Then check this machine, and that nothing can merge without the review",
		[]string{"git switch -", "git pull --ff-only", "review doctor", audit}})
}

// Warnings name what a new workflow leaves open.
func (r Result) Warnings() (warnings []string) {
	if r.Files[0].State != Written {
		return nil
	}
	if r.fromSource {
		warnings = append(warnings, "This program is no release, so the workflows use "+r.Action+", which must be on GitHub and is built in each run.\n"+
			"To use another, remove the files just written, and run this again with --action OWNER/NAME@REF.")
	}
	if !r.Forks && len(r.Owners) == 0 {
		warnings = append(warnings, "As it stands, a pull request can edit the workflow that reviews it, and `review audit` will say so.\n"+
			"To prevent that, remove the files just written, and run this again with --forks or --owners.")
	}
	return warnings
}
