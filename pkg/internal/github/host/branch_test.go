package host_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestPullOf(t *testing.T) {
	if testing.Short() {
		t.Skip("runs Git many times")
	}
	gh := githubtest.New()
	defer gh.Close()
	app := gh.NewRepo("org/app")
	app.Commit("main", "Start", githubtest.Write("a", "1"))
	app.Configure(func(s *githubtest.Settings) { s.Public = true })
	fork := app.Fork("stranger")
	app.Commit("fix", "Ours", githubtest.Write("a", "2"))
	fork.Commit("fix", "Theirs", githubtest.Write("a", "3"))
	app.Open(githubtest.NewPull{Branch: "fix"})
	app.Open(githubtest.NewPull{Branch: "fix", From: fork, Author: "stranger"})
	for name, c := range map[string]struct {
		branch string
		config []string
		want   int
	}{
		"its own branch":        {"fix", []string{"remote.origin.url=" + app.GitURL}, 1},
		"origin is a fork":      {"fix", []string{"remote.origin.url=" + fork.GitURL, "remote.upstream.url=" + app.GitURL}, 2},
		"pushed to an address":  {"fix", []string{"remote.origin.url=" + app.GitURL, "branch.fix.pushRemote=" + fork.GitURL}, 2},
		"checked out by gh":     {"theirs", []string{"remote.origin.url=" + app.GitURL, "branch.theirs.merge=refs/pull/2/head"}, 2},
		"pushed by other name":  {"mine", []string{"remote.origin.url=" + app.GitURL, "branch.mine.merge=refs/heads/fix", "push.default=upstream"}, 1},
		"only started from one": {"mine", []string{"remote.origin.url=" + app.GitURL, "branch.mine.merge=refs/heads/fix"}, 0},
	} {
		clone := gittest.New(t)
		clone.Git("symbolic-ref", "HEAD", "refs/heads/"+c.branch)
		for _, setting := range c.config {
			clone.Git(append([]string{"config"}, strings.SplitN(setting, "=", 2)...)...)
		}
		repo, errFind := host.Find(t.Context(), clone.Dir, host.Flags{}, variables(""))
		client, errClient := repo.Client(github.Options{})
		checkout, errOpen := git.OpenLocal(clone.Dir)
		if err := errors.Join(errFind, errClient, errOpen); err != nil {
			t.Fatal(err)
		}
		if pr, err := repo.PullOf(t.Context(), client, checkout); pr.Number != c.want || errors.Is(err, host.ErrNoPull) != (c.want == 0) {
			t.Errorf("%s: #%d, %v", name, pr.Number, err)
		}
		checkout.Close()
	}
}
