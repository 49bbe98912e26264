package e2e

import (
	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func init() {
	define(map[string]verb{"in": (*world).in, "work-in": (*world).workIn, "tag": (*world).tag, "policy-token": (*world).policyToken})
}

// named returns a repository, and makes a private one if there is none. Those who can write org/app can write it.
func (w *world) named(name string) *githubtest.Repo {
	repo := w.gh.Repo(name)
	if repo == nil {
		repo = w.gh.NewRepo(name)
		repo.SetRole("author", review.RoleWrite)
		repo.SetRole("maintainer", review.RoleMaintain)
	}
	return repo
}

// in OWNER/NAME COMMAND...: run one command on another repository.
func (w *world) in(ts *testscript.TestScript, neg bool, args []string) {
	defer func(own *githubtest.Repo) { w.repo = own }(w.repo)
	w.repo = w.named(args[0])
	verbs[args[1]](w, ts, neg, args[2:])
}

// work-in OWNER/NAME: all that follows is about that repository, and has its job's token.
func (w *world) workIn(_ *testscript.TestScript, _ bool, args []string) {
	w.repo = w.named(args[0])
	w.token = w.repo.JobToken(declared(".github/workflows/codex-review.yml", "review"))
}

// tag NAME REVISION: make an annotated tag.
func (w *world) tag(ts *testscript.TestScript, _ bool, args []string) {
	ts.Check(ts.Exec("git", "--git-dir", w.repo.Dir, "tag", "-a", "-m", args[0], args[0], args[1]))
}

// policy-token OWNER/NAME: give a policy-token that can read that repository alone.
func (w *world) policyToken(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("INPUT_POLICY_TOKEN", w.named(args[0]).JobToken(githubtest.Permissions{"contents": "read"}))
}
