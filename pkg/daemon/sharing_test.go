package daemon

import (
	"testing"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

func TestASharedPolicyShapesTheReviewButLiftsNoBudget(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.extends: acme/policy", "secret-files.policy-token: policy-token")
	shared := r.gh.NewRepo("acme/policy")
	shared.Commit("main", "Add the policy", githubtest.Write("policy.md", "Money is never a float.\n"),
		githubtest.Write("config.yml", "inputs: {deep-model: large, effort: low, max-requests: 9000, prices: large=0/0/0}\n"))
	r.write("policy-token", r.repo.JobToken(githubtest.Permissions{"contents": "read"}))
	r.contains(r.reviewd(3, "doctor"), "FAIL org/app: the shared policy acme/policy cannot be read")
	r.write("policy-token", shared.JobToken(githubtest.Permissions{"contents": "read"}))
	r.answer(func(q modeltest.Request) modeltest.Reply {
		r.contains(q.Prompt, "Money is never a float.")
		r.contains(q.Effort, "low")
		return approve(q)
	})
	pr := r.start().open("author")
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.asked(1)
	r.contains(posts(pr, review.AggregateTopic)[0].Body, "policy acme/policy at ")
	r.contains(r.log(), "max-requests in config.yml is not taken", "prices in config.yml is not taken")
}
