package github_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

var allPermissions = githubtest.Permissions{
	"contents": "write", "pull-requests": "write", "actions": "write", "statuses": "write", "issues": "read",
	"administration": "write", "secrets": "write",
}

// fixture is a repository with one pull request, which changes lines 5 and 25 of
// a file of 30, and a client with a job's token that may do everything.
type fixture struct {
	*github.Client
	t    *testing.T
	gh   *githubtest.Server
	repo *githubtest.Repo
	pr   *githubtest.Pull
}

func setUp(t *testing.T) *fixture {
	t.Parallel()
	gh := githubtest.New()
	t.Cleanup(gh.Close)
	f := &fixture{t: t, gh: gh, repo: gh.NewRepo("org/app")}
	lines := strings.Split("a b c d e f g h i j k l m n o p q r s t u v w x y z 1 2 3 4 ", " ")
	f.repo.Commit("main", "Add a file", githubtest.Write("a.txt", strings.Join(lines, "\n")))
	lines[4], lines[24] = "E", "Y"
	f.repo.Commit("feature", "Change it", githubtest.Write("a.txt", strings.Join(lines, "\n")))
	f.pr = f.repo.Open(githubtest.NewPull{Branch: "feature", Title: "Change it"})
	f.Client = f.client(github.Options{})
	return f
}

// client fills in what opts leaves out.
func (f *fixture) client(opts github.Options) *github.Client {
	f.t.Helper()
	if opts.APIURL == "" {
		opts.APIURL = f.gh.APIURL
	}
	if opts.Token == "" {
		opts.Token = f.repo.JobToken(allPermissions)
	}
	if opts.RetryDelay == 0 {
		opts.RetryDelay = time.Millisecond
	}
	opts.Repository = f.repo.FullName
	c, err := github.New(opts)
	succeeds(f.t, err)
	return c
}

func (f *fixture) failedRun() githubtest.Run {
	run := f.repo.StartRun(f.pr.Event("pull_request", "opened"), githubtest.Workflow{})
	f.repo.FinishRun(run.ID, "failure")
	return run
}

// must stops the tests at a call that has to succeed.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errOf[T any](_ T, err error) error { return err }

func succeeds(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v: %s", err, fault.From(err).Detail)
	}
}

// fails checks an error's status, and that its cause, hint or detail has each phrase.
func fails(t *testing.T, err error, status int, phrases ...string) {
	t.Helper()
	if err == nil {
		t.Fatal("no error")
	}
	f := fault.From(err)
	shown := f.Cause + "\n" + f.Hint + "\n" + f.Detail
	if github.Status(err) != status || f.Hint == "" {
		t.Errorf("status %d, want %d and a hint:\n%s", github.Status(err), status, shown)
	}
	for _, phrase := range phrases {
		if !strings.Contains(shown, phrase) {
			t.Errorf("%q is not in:\n%s", phrase, shown)
		}
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func each[T, U any](items []T, pick func(T) U) (out []U) {
	for _, item := range items {
		out = append(out, pick(item))
	}
	return out
}
