package github_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func number(pr review.PullRequest) int { return pr.Number }

func TestPullRequest(t *testing.T) {
	f := setUp(t)
	base := f.repo.Resolve("main")
	f.repo.Commit("main", "Move on")
	f.pr.SetLabels("deep-review")
	f.pr.SetDraft(true)

	got := must(f.PullRequest(t.Context(), 1))
	repo := review.Repository{ID: f.repo.ID, FullName: "org/app", URL: f.gh.URL + "/org/app", DefaultBranch: "main"}
	equal(t, got, review.PullRequest{
		Repository: repo, Number: 1, NodeID: f.pr.NodeID, URL: repo.URL + "/pull/1", Title: "Change it",
		Author: f.gh.User("author"), Labels: []string{"deep-review"}, Open: true, Draft: true,
		Target: "main", Base: base, Head: f.pr.Head(), HeadBranch: "feature", HeadOwner: "org", HeadRepositoryID: f.repo.ID,
		Created: got.Created, Updated: got.Updated,
	})
	equal(t, got.Created.IsZero() || got.Updated.Before(got.Created), false)
	equal(t, f.Requests(), 1)
	equal(t, must(f.Repository(t.Context())), repo)
	fails(t, errOf(f.PullRequest(t.Context(), 9)), 404, "#9", "org/app")
}

func TestConflictsOnlyOnceKnown(t *testing.T) {
	f := setUp(t)
	f.pr.LagMerge(githubtest.Always)
	f.repo.Commit("main", "Rewrite", githubtest.Write("a.txt", "other\n"))
	equal(t, must(f.PullRequest(t.Context(), 1)).Conflicts, false)
	f.pr.LagMerge(0)
	equal(t, must(f.PullRequest(t.Context(), 1)).Conflicts, true)
}

func TestOpenPullRequestsAndThoseOfABranch(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	fork := f.repo.Fork("stranger")
	twin := f.repo.Open(githubtest.NewPull{Author: "stranger", From: fork, Branch: "feature"})
	f.repo.Commit("other", "Other")
	f.repo.Open(githubtest.NewPull{Branch: "other"})
	equal(t, each(must(f.Open(ctx)), number), []int{3, 2, 1})

	equal(t, each(must(f.FromBranch(ctx, "stranger", "feature")), number), []int{2})

	twin.Close()
	f.pr.Close()
	equal(t, each(must(f.Open(ctx)), number), []int{3})
	closed := must(f.FromBranch(ctx, "stranger", "feature"))
	equal(t, each(closed, number), []int{2})
	equal(t, closed[0].HeadRepositoryID, fork.ID)
	equal(t, len(must(f.FromBranch(ctx, "", "feature"))), 0)

	fork.Delete()
	got := must(f.PullRequest(ctx, 2))
	equal(t, []any{got.HeadRepositoryID, got.HeadOwner, got.Head}, []any{int64(0), "stranger", twin.Head()})
}

func TestMergedIsInOrderOfMerging(t *testing.T) {
	f := setUp(t)
	var pulls []*githubtest.Pull
	for _, branch := range []string{"x", "y", "z"} {
		f.repo.Commit(branch, branch, githubtest.Write(branch, branch))
		pulls = append(pulls, f.repo.Open(githubtest.NewPull{Branch: branch}))
	}
	var tip string
	for _, i := range []int{1, 2, 0} {
		f.gh.Advance(time.Minute)
		tip = pulls[i].Merge(githubtest.Squash)
	}
	f.gh.Advance(time.Minute)
	pulls[1].Comment("writer", "This makes the first merge the latest update.")
	f.pr.Close()

	merged := must(f.Merged(t.Context(), 2))
	equal(t, each(merged, number), []int{2, 4})
	equal(t, merged[0].MergedAs, tip)
	equal(t, each(must(f.Merged(t.Context(), 10)), number), []int{2, 4, 3})
}

func TestViewer(t *testing.T) {
	f := setUp(t)
	for login, token := range map[string]string{
		githubtest.ActionsBot: f.repo.JobToken(nil), "gate[bot]": f.gh.AppToken("gate", nil), "writer": f.gh.UserToken("writer"),
	} {
		c := f.client(github.Options{Token: token + "\n"})
		equal(t, must(c.Viewer(t.Context())), f.gh.User(login))
		equal(t, must(c.Viewer(t.Context())), f.gh.User(login))
		equal(t, c.Requests(), 1)
	}
}

func TestRole(t *testing.T) {
	f := setUp(t)
	for role := review.RoleNone; role <= review.RoleAdmin; role++ {
		f.repo.SetRole("member", role)
		equal(t, must(f.Role(t.Context(), "member")), role)
		f.repo.SetCustomRole("member", "release-captain", role)
		equal(t, must(f.Role(t.Context(), "member")), role)
	}
	for _, login := range []string{"unknown", githubtest.ActionsBot, "../../pulls/1?", ""} {
		equal(t, must(f.Role(t.Context(), login)), review.RoleNone)
	}
	f.gh.Inject(githubtest.Fault{Status: 403})
	fails(t, errOf(f.Role(t.Context(), "member")), 403)
}

func TestMergeBase(t *testing.T) {
	f := setUp(t)
	base := f.repo.Resolve("main")
	f.repo.Commit("release/1.x", "Move on")
	equal(t, must(f.MergeBase(t.Context(), "release/1.x", f.pr.Head())), base)

	_, err := f.MergeBase(t.Context(), "main", f.repo.Orphan("alone"))
	fails(t, err, 404, "rebase")
	equal(t, errors.Is(err, github.ErrNoCommonAncestor), true)
	_, err = f.MergeBase(t.Context(), "main", "missing")
	fails(t, err, 404)
	equal(t, errors.Is(err, github.ErrNoCommonAncestor), false)
}

func TestClosingIssuesAreThisRepositorysAlone(t *testing.T) {
	f := setUp(t)
	f.repo.OpenIssue("stranger", "It crashes", "Often.")
	f.gh.NewRepo("org/secret").OpenIssue("org", "Private", "")
	f.pr.SetBody("Fixes #1, fixes org/secret#1 and closes #2.")
	c := f.client(github.Options{Token: f.gh.AppToken("gate", allPermissions)})
	equal(t, must(c.ClosingIssues(t.Context(), must(c.PullRequest(t.Context(), 1)))), []github.Issue{{Number: 2, Title: "It crashes", Body: "Often."}})
}

func TestHiddenQueueIsReadFromItsBranches(t *testing.T) {
	f := setUp(t)
	f.repo.Commit("second", "Add b", githubtest.Write("b.txt", "b\n"))
	second := f.repo.Open(githubtest.NewPull{Branch: "second"})
	front, back := f.pr.Enqueue(githubtest.Squash), second.Enqueue(githubtest.Rebase)
	want := []github.QueueEntry{
		{Base: front.Base, Head: front.Head, Number: 1, PullRequestHead: f.pr.Head()},
		{Base: front.Head, Head: back.Head, Number: 2, PullRequestHead: second.Head()},
	}
	// Neither a stray name nor that of a pull request which is not open is an entry.
	f.repo.SetBranch("gh-readonly-queue/main/pr-notes", front.Head)
	f.repo.SetBranch("gh-readonly-queue/main/pr-9-"+front.Base, "feature")

	f.gh.Inject(githubtest.Fault{Match: "graphql", Status: 200, Body: `{"data":{"repository":{"mergeQueue":null}}}`})
	equal(t, must(f.MergeQueue(t.Context(), "main")), want)
	f.repo.Configure(func(s *githubtest.Settings) { s.QueueHidden = true })
	equal(t, must(f.MergeQueue(t.Context(), "main")), want)

	f.gh.Inject(githubtest.Fault{Match: "matching-refs", Status: 403})
	fails(t, errOf(f.MergeQueue(t.Context(), "main")), 403, "contents: read")
	f.repo.SetBranch("gh-readonly-queue/main/pr-9-"+front.Base, back.Head)
	fails(t, errOf(f.MergeQueue(t.Context(), "main")), 0, "both claim commit")
}

func TestMergeBaseOfALargeChange(t *testing.T) {
	f := setUp(t)
	var files []githubtest.Edit
	for i := range 301 {
		files = append(files, githubtest.Write(fmt.Sprint("many/", i), "x"))
	}
	equal(t, must(f.MergeBase(t.Context(), "main", f.pr.Push("Add many", files...))), f.repo.Resolve("main"))
}

func TestLongConversation(t *testing.T) {
	f := setUp(t)
	for i := 1; i <= 300; i++ {
		f.pr.Comment("stranger", fmt.Sprint(i))
	}
	comments := must(f.Comments(t.Context(), 1))
	equal(t, []any{len(comments), comments[249].Body, f.Requests()}, []any{300, "250", 3})

	f.pr.EditComment(comments[0].ID, "writer", "edited")
	f.pr.EditComment(comments[249].ID, "gate[bot]", "edited")
	ids := each(comments, func(c review.Comment) string { return c.NodeID })
	equal(t, must(f.Editors(t.Context(), ids)), map[string]review.User{ids[0]: f.gh.User("writer"), ids[249]: f.gh.User("gate[bot]")})

	f.pr.DeleteComment(comments[0].ID)
	fails(t, errOf(f.Editors(t.Context(), ids)), 200, ids[0])

	f.gh.Inject(githubtest.Fault{Skip: 2, Status: 500, Times: githubtest.Always})
	part, err := f.Comments(t.Context(), 1)
	fails(t, err, 500)
	equal(t, len(part), 0)
}

func TestEditByDeletedAccountShows(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Status: 200, Body: `{"data":{"nodes":[{"id":"IC_1","lastEditedAt":"2024-01-01T00:00:00Z","editor":null}]}}`})
	equal(t, must(f.Editors(t.Context(), []string{"IC_1"})), map[string]review.User{"IC_1": {}})
}

func TestAutoMergeHistory(t *testing.T) {
	f := setUp(t)
	for range 50 { // a whole page
		f.pr.EnableAutoMerge("writer", githubtest.MergeCommit)
		f.pr.DisableAutoMerge("writer")
	}
	succeeds(t, f.EnableAutoMerge(t.Context(), f.pr.NodeID, f.pr.Head()))
	f.pr.DisableAutoMerge("maintainer")

	events := must(f.AutoMergeHistory(t.Context(), f.pr.NodeID))
	equal(t, events[0].Enabled && !events[0].At.IsZero(), true)
	equal(t, events[100:], []github.AutoMergeEvent{
		{Enabled: true, Actor: f.gh.User(githubtest.ActionsBot), At: events[100].At},
		{Actor: f.gh.User("maintainer"), At: events[101].At, ReasonCode: "manually_disabled"},
	})
}

func TestMergeQueue(t *testing.T) {
	f := setUp(t)
	equal(t, len(must(f.MergeQueue(t.Context(), "main"))), 0)
	f.repo.Commit("second", "Second", githubtest.Write("b.txt", "b\n"))
	second := f.repo.Open(githubtest.NewPull{Branch: "second"})
	front, back := second.Enqueue(githubtest.Squash), f.pr.Enqueue(githubtest.Squash)
	equal(t, must(f.MergeQueue(t.Context(), "main")), []github.QueueEntry{
		{Position: 1, Base: f.repo.Resolve("main"), Head: front.Head, Number: 2, PullRequestHead: second.Head()},
		{Position: 2, Base: front.Head, Head: back.Head, Number: 1, PullRequestHead: f.pr.Head()},
	})
}

func TestRuns(t *testing.T) {
	f := setUp(t)
	f.failedRun() // of the head before
	head := f.pr.Push("Again")
	first := f.failedRun()
	ci := f.repo.StartRun(f.pr.Event("pull_request_target", "edited"),
		githubtest.Workflow{Path: ".github/workflows/ci.yml", Name: "CI", Jobs: []string{"lint", "test"}})

	runs := must(f.Runs(t.Context(), head))
	equal(t, each(runs, func(r github.Run) int64 { return r.ID }), []int64{ci.ID, first.ID})
	equal(t, runs[1], github.Run{
		ID: first.ID, WorkflowID: runs[1].WorkflowID, Path: ".github/workflows/codex-review.yml", Name: "Codex Review",
		Event: "pull_request", Head: head, HeadBranch: "feature", HeadRepositoryID: f.repo.ID, PullRequests: []int{1}, Status: "completed",
		Conclusion: "failure", Attempt: 1, URL: fmt.Sprint(f.gh.URL, "/org/app/actions/runs/", first.ID), Created: first.Created,
	})
	equal(t, runs[0].Active() && !runs[1].Active() && runs[0].WorkflowID != runs[1].WorkflowID, true)
	equal(t, must(f.Run(t.Context(), ci.ID)), runs[0])
	equal(t, must(f.Jobs(t.Context(), ci.ID)), []github.Job{{Name: "lint", Status: "in_progress"}, {Name: "test", Status: "in_progress"}})
}
