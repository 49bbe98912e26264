package prepare

import (
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestMergeCommitThatNeverCatchesUpIsNotUsed(t *testing.T) {
	server := githubtest.New()
	defer server.Close()
	remote, token := server.NewRepo("org/app"), server.UserToken("org")
	remote.Commit("feature", "Add a", githubtest.Write("a", "1"))
	pull := remote.Open(githubtest.NewPull{Branch: "feature"})
	pull.LagMerge(githubtest.Always)
	pull.Push("Change a", githubtest.Write("a", "2"))

	gh, err := github.New(github.Options{APIURL: server.APIURL, Token: token, Repository: remote.FullName})
	if err != nil {
		t.Fatal(err)
	}
	repo, err := git.Open(git.Remote{URL: remote.GitURL, Token: token, Dir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	pr, err := gh.PullRequest(t.Context(), pull.Number)
	if err != nil {
		t.Fatal(err)
	}
	_, err = locateWithin(t.Context(), repo, gh, pr, time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "has not made the merge commit") || !strings.Contains(fault.From(err).Hint, "push an empty commit") {
		t.Errorf("got %v", err)
	}
}
