package audit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

var public = settings(githubtest.Settings{Public: true})

// allowing adds the shipped policy, with each old text replaced by the new one after it.
func allowing(oldAndNew ...string) change {
	return func(s *site) {
		s.AddPolicy(strings.NewReplacer(oldAndNew...).Replace(shipped("examples/actions-policy.json")))
	}
}

func TestEvents(t *testing.T) {
	const blocked = "hole events: a public repository blocks pull_request_target"
	inherited := func(s *site) {
		s.AddPolicy(`{"name": "Strict", "enforcement": "active", "source_type": "Organization",
			"rules": [{"type": "restrict_action_events", "parameters": {"allowed_events": ["push", "merge_group"]}}]}`)
	}
	run(t, []scenario{
		{"public, with the policy", all(public, allowing()), ""},
		{"public, without it", public, blocked},
		{"only evaluated", all(public, allowing(`"active"`, `"evaluate"`)), blocked},
		{"for another workflow", all(public, allowing("codex-review.y", "ci.y")), blocked},
		{"for all but ours", all(public, allowing(`"exclude": []`, `"exclude": [".github/workflows/codex-*"]`)), blocked},
		{"only about who starts it", all(public, allowing("restrict_action_events", "restrict_actions_actors")), blocked},
		{"without the queue's event", allowing(`"merge_group", `, ""), "hole events: .* does not let merge_group start"},
		{"the organisation's is stricter", all(public, allowing(), inherited), `hole events: the Actions policy "Strict" of org does not let pull_request_target`},
		{"on request", all(public, onRequest), ""},
		{"Enterprise Server", all(public, func(s *site) { s.gh.BecomeEnterpriseServer() }), ""},
		{"hidden by a 404", all(public, refuse("/policies$", 404)), "unknown events: cannot list the Actions policies"},
		{"one is hidden", all(public, allowing(), refuse(`/policies/\d`, 403)), "unknown events: cannot read the Actions policy"},
		{"hidden, where nothing is blocked by default", refuse("/policies$", 403), ""},
	})
}

func TestFreePlanIsNamed(t *testing.T) {
	run(t, []scenario{
		{"private", all(noRuleset, settings(githubtest.Settings{FreePlan: true})), "hole required: nothing can require .* the Free plan"},
		{"public", all(allowing(), settings(githubtest.Settings{FreePlan: true, Public: true})), ""},
	})
}

// The project's own .github, in a public repository that has its secrets.
func TestOwnGatePasses(t *testing.T) {
	report := auditWith(t, all(public, keyed, secret("OPENAI_API_KEY"), secret("CODEX_REVIEW_TOKEN"), func(s *site) {
		for _, entry := range must(os.ReadDir(filepath.Join("../../../..", workflowDir))) {
			s.files[workflowDir+"/"+entry.Name()] = shipped(workflowDir + "/" + entry.Name())
		}
		s.rulesets = []string{
			replace(shipped(".github/rulesets/codex-review.json"), "15368", fmt.Sprint(githubtest.ActionsAppID)),
			shipped(".github/rulesets/codex-review-queue.json"),
		}
		s.AddPolicy(shipped(".github/rulesets/codex-review-events.json"))
	}))
	if report.Status != Fine {
		t.Errorf("%+v", report.Findings)
	}
}
