package e2e

import (
	"errors"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

func init() {
	define(map[string]verb{
		"at-terminal": (*world).atTerminal, "typed": (*world).typed, "merge": (*world).merge, "revert": (*world).revert,
		"clone": (*world).clone, "copy-comment": (*world).copyComment,
	})
}

// terminalEnvironment is that of a person who has logged in with gh, in a clone of org/app.
func (w *world) terminalEnvironment(login string) []string {
	return []string{"GH_ENTERPRISE_TOKEN=" + w.gh.UserToken(login), "GH_REPO=" + w.gh.URL + "/org/app", "GH_HOST=" + w.gh.URL}
}

// at-terminal LOGIN
func (w *world) atTerminal(ts *testscript.TestScript, _ bool, args []string) {
	for _, variable := range w.terminalEnvironment(args[0]) {
		name, value, _ := strings.Cut(variable, "=")
		ts.Setenv(name, value)
	}
}

// clone DIR BRANCH: clone the repository for its author, who is logged in. Its remote is the
// fake's address; pushes, which the fake does not serve, go to its directory.
func (w *world) clone(ts *testscript.TestScript, _ bool, args []string) {
	token := w.gh.UserToken("author")
	ts.Check(ts.Exec("git", "clone", "-q", "--branch", args[1], strings.Replace(w.repo.GitURL, "://", "://author:"+token+"@", 1), args[0]))
	ts.Check(ts.Exec("git", "-C", args[0], "remote", "set-url", "--push", "origin", w.repo.Dir))
	ts.Setenv("GH_ENTERPRISE_TOKEN", token)
	ts.Setenv("GH_HOST", w.gh.URL)
}

// copy-comment LOGIN: that person posts each of our comments as their own, and ours are deleted.
func (w *world) copyComment(_ *testscript.TestScript, _ bool, args []string) {
	for _, c := range w.ours("*") {
		w.pull.Comment(args[0], c.Body)
		w.pull.DeleteComment(c.ID)
	}
}

// typed CODE ARG...: run `review`, and expect that exit code. `asked` and `show`
// then tell of this command alone.
func (w *world) typed(ts *testscript.TestScript, _ bool, args []string) {
	w.gh.ClearLog()
	if ts.Getenv("GH_ENTERPRISE_TOKEN") != "" {
		ts.Setenv("INPUT_GITHUB_TOKEN", "") // an earlier job's would come before the person's own
	}
	w.mu.Lock()
	w.requestsBefore, w.chosen = len(w.model.Requests()), nil // the same prompt may now get another reply
	w.mu.Unlock()
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("review", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if want := must(strconv.Atoi(args[0])); code != want {
		ts.Fatalf("exit code %d, want %d", code, want)
	}
}

// merge merge|squash|rebase: merge the pull request, as $MERGED.
func (w *world) merge(ts *testscript.TestScript, _ bool, args []string) {
	w.gh.Advance(time.Minute)
	ts.Setenv("MERGED", w.pull.Merge(githubtest.Method(args[0])))
}

// revert BRANCH REVISION: commit the message that `git revert` writes.
func (w *world) revert(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("COMMIT", w.repo.Commit(args[0], "Revert\n\nThis reverts commit "+w.repo.Resolve(args[1])+"."))
}
