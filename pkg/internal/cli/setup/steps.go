package setup

import (
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/github/host"
)

// publicActionsID is the App behind Actions on github.com, as in the ruleset's template.
const publicActionsID = "15368"

// A Step is something that only the user can do. Its commands work from the checkout's root.
type Step struct {
	Purpose  string
	Commands []string
}

// Steps lists what remains after Init, in order. With the zero Address, gh finds the repository.
func (r Result) Steps(at host.Address) []Step {
	gh := newGh(at)
	steps := []Step{{"Store the model provider's key; gh asks for it", []string{gh.secret("OPENAI_API_KEY")}}}
	if r.MergeQueue {
		steps = append(steps, Step{"Make a signing key, so that the queue can trust an acceptance",
			[]string{"openssl rand -hex 32 | " + gh.secret("CODEX_REVIEW_SIGNING_KEY")}})
	}
	if r.MergeQueue && r.AutoMerge {
		steps = append(steps, Step{"Store a machine account's token that can write contents, pull requests and actions; the job's own cannot start the queue's checks",
			[]string{gh.secret("CODEX_REVIEW_TOKEN")}})
	}
	if r.AutoMerge {
		steps = append(steps, Step{"Allow squash auto-merge",
			[]string{gh.api("repos/" + gh.repo + " --method PATCH -F allow_auto_merge=true -F allow_squash_merge=true --silent")}})
	}
	paths := ".github/workflows/codex-review* " + strings.TrimSuffix(policyDir, "/") + " " + rulesetPath
	if owners := r.Files[len(r.Files)-1]; len(r.Owners) > 0 {
		paths += " " + owners.Path
		if owners.State == Kept {
			steps = append(steps, Step{"Name the owners of the review's own files",
				[]string{fmt.Sprintf(`printf '\n%%s\n' '%s' '/%s %s' >> %[2]s`, r.ownersLine(), owners.Path, strings.Join(r.Owners, " "))}})
		}
	}
	return append(steps,
		Step{"Get the files onto the default branch, by a pull request if need be",
			[]string{"git add " + paths, "git commit -m 'Add Codex Review'", "git push origin HEAD"}},
		Step{"Once they are there, require the check", []string{gh.createRuleset()}},
		Step{"Check this machine, and that nothing can merge without the review", []string{"review doctor", "review audit"}})
}

// Warning names the hole that a new workflow leaves, or is "".
func (r Result) Warning() string {
	if r.Forks || len(r.Owners) > 0 || r.Files[0].State != Written {
		return ""
	}
	return "As it stands, a pull request can edit the workflow that reviews it, and `review audit` will say so.\n" +
		"To prevent that, remove the files just written, and run this again with --forks or --owners."
}

// gh writes command lines for the gh program.
type gh struct {
	program, repo string
	enterprise    bool
}

func newGh(at host.Address) gh {
	switch at.Host() {
	case "":
		return gh{program: "gh", repo: "{owner}/{repo}"}
	case "github.com":
		return gh{program: "gh", repo: at.Name}
	}
	return gh{"GH_HOST='" + strings.ReplaceAll(at.Host(), "'", `'\''`) + "' gh", at.Name, true}
}

func (g gh) api(arguments string) string { return g.program + " api " + arguments }

func (g gh) secret(name string) string {
	if strings.HasPrefix(g.repo, "{") {
		return g.program + " secret set " + name
	}
	return g.program + " secret set " + name + " --repo " + g.repo
}

func (g gh) createRuleset() string {
	create := g.api("repos/" + g.repo + "/rulesets --silent --input ")
	if !g.enterprise {
		return create + rulesetPath
	}
	// Each server has its own id for Actions.
	return fmt.Sprintf(`sed "s/%s/$(%s)/" %s | %s-`, publicActionsID, g.api("apps/github-actions --jq .id"), rulesetPath, create)
}
