package github_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

// thread starts one, as the job.
func (f *fixture) thread(body string) githubtest.ReviewThread {
	f.pr.ReviewInline(githubtest.ActionsBot, "COMMENTED", githubtest.InlineComment{Path: "a.txt", Line: 5, Body: body})
	threads := f.pr.ReviewThreads()
	return threads[len(threads)-1]
}

func bodies(t review.Thread) []string {
	return each(t.Comments, func(c review.Comment) string { return c.Body })
}

func TestThreadLifeCycle(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	equal(t, must(f.Threads(ctx, 1)), nil)
	must(f.SubmitReview(ctx, 1, f.review(github.InlineComment{Path: "a.txt", Line: 5, Body: "One."}, github.InlineComment{Path: "a.txt", Line: 25, Body: "Two."})))
	thread := must(f.Threads(ctx, 1))[0]
	theirs := f.pr.Reply(thread.NodeID, "author", "No.")
	ours := must(f.ReplyInThread(ctx, 1, thread.Comments[0].ID, "Withdrawn."))
	for range 2 {
		succeeds(t, f.ReactToReviewComment(ctx, theirs.ID, github.Eyes))
		succeeds(t, f.ResolveThread(ctx, thread.NodeID))
	}

	before := f.Requests()
	threads := must(f.Threads(ctx, 1))
	equal(t, f.Requests(), before+1)
	equal(t, each(threads, bodies), [][]string{{"One.", "No.", "Withdrawn."}, {"Two."}})
	equal(t, []bool{threads[0].Resolved, threads[1].Resolved}, []bool{true, false})
	equal(t, threads[0].Comments[2], ours) // GraphQL's account of it, and REST's
	equal(t, threads[0].Comments[0].Author, must(f.Viewer(ctx)))
	equal(t, len(f.pr.ReviewThreads()[0].Comments[1].Reactions), 1)

	succeeds(t, f.UnresolveThread(ctx, thread.NodeID))
	equal(t, must(f.Threads(ctx, 1))[0].Resolved, false)
}

func TestThreadsTellWhoEdited(t *testing.T) {
	f := setUp(t)
	thread := f.thread("Ours.")
	f.pr.EditReply(f.pr.Reply(thread.NodeID, "author", "Typo.").ID, "author", "Own edit.")
	f.pr.EditReply(f.pr.Reply(thread.NodeID, "author", "Mine.").ID, "writer", "Forged.")
	f.pr.EditReply(f.pr.Reply(thread.NodeID, githubtest.ActionsBot, "Ours.").ID, githubtest.ActionsBot, "Still ours.")
	got := must(f.Threads(t.Context(), 1))[0].Comments
	equal(t, each(got, func(c review.Comment) bool { return c.Tampered }), []bool{false, false, true, false})
}

func TestThreadsLeaveOutDrafts(t *testing.T) {
	f := setUp(t)
	f.repo.SetRole("writer", review.RoleWrite)
	f.pr.DraftReply(f.thread("Ours.").NodeID, "writer", "/rebuttal not sent")
	f.pr.ReviewInline("writer", "PENDING", githubtest.InlineComment{Path: "a.txt", Line: 25, Body: "Not sent."})
	writer := f.client(github.Options{Token: f.gh.UserToken("writer")})
	equal(t, each(must(writer.Threads(t.Context(), 1)), bodies), [][]string{{"Ours."}})
}

func TestThreadsAndTheirCommentsArePaged(t *testing.T) {
	f := setUp(t)
	f.pr.ReviewInline("writer", "COMMENTED", slices.Repeat([]githubtest.InlineComment{{Path: "a.txt", Line: 5, Body: "Here."}}, 100)...)
	last, want := f.thread("Last."), []string{"Last."}
	for i := range 200 {
		want = append(want, f.pr.Reply(last.NodeID, "author", fmt.Sprint(i)).Body)
	}
	threads := must(f.Threads(t.Context(), 1))
	equal(t, []int{len(threads), f.Requests()}, []int{101, 4})
	equal(t, bodies(threads[100]), want)
}

func TestThreadRefusals(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	thread := f.thread("Ours.")
	fails(t, errOf(f.Threads(ctx, 9)), 200, "review threads of #9")
	fails(t, f.ResolveThread(ctx, "PRRT_0"), 200, "Could not resolve")
	fails(t, errOf(f.ReplyInThread(ctx, 1, f.pr.Reply(thread.NodeID, "author", "No.").ID, "To a reply.")), 422, "Replies to replies")
	f.pr.SetLocked(true)
	fails(t, errOf(f.ReplyInThread(ctx, 1, thread.Comments[0].ID, "Locked.")), 403, "unlock")
	for _, pull := range []string{`null`, `{"reviewThreads":{"nodes":[null]}}`, `{"reviewThreads":{"nodes":[{"comments":{"nodes":[null]}}]}}`} {
		f.gh.Inject(githubtest.Fault{Match: "graphql", Status: 200, Body: `{"data":{"repository":{"pullRequest":` + pull + `}}}`})
		fails(t, errOf(f.Threads(ctx, 1)), 0, "not what GitHub sends")
	}
}

func TestNativeStack(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.repo.SetBranch("upper", "feature")
	head := f.repo.Commit("upper", "Build on it", githubtest.Write("b.txt", "b\n"))
	upper := f.repo.Open(githubtest.NewPull{Branch: "upper", Target: "feature"})
	upper.SetStack("main")
	got := must(f.PullRequest(ctx, 2))
	equal(t, []string{got.Target, got.StackBase}, []string{"feature", "main"})
	equal(t, each(must(f.Open(ctx)), func(pr review.PullRequest) string { return pr.StackBase }), []string{"main", ""})
	fails(t, f.EnableAutoMerge(ctx, upper.NodeID, head), 200, "by hand")
}
