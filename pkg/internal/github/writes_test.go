package github_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestCommentLifeCycle(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	posted := must(f.CreateComment(ctx, 1, "first"))
	equal(t, must(f.Comments(ctx, 1)), []review.Comment{posted})
	equal(t, must(f.EditComment(ctx, posted.ID, "second")).Body, "second")
	succeeds(t, f.MinimizeComment(ctx, posted.NodeID))
	for range 2 {
		succeeds(t, f.ReactToComment(ctx, posted.ID, github.Eyes))
		succeeds(t, f.ReactToPullRequest(ctx, 1, github.ThumbsUp))
	}
	content := func(r githubtest.Reaction) string { return r.By.Login + " " + r.Content }
	got := f.pr.Comments()[0]
	equal(t, []string{got.Body, got.Minimized}, []string{"second", "OUTDATED"})
	equal(t, each(got.Reactions, content), []string{"github-actions[bot] eyes"})
	equal(t, each(f.pr.Reactions(), content), []string{"github-actions[bot] +1"})
	equal(t, f.Requests(), 8)
}

func TestCommentRefusals(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	succeeds(t, errOf(f.CreateComment(ctx, 1, strings.Repeat("é", 65536))))
	fails(t, errOf(f.CreateComment(ctx, 1, strings.Repeat("e", 65537))), 422, "too long")
	f.pr.SetLocked(true)
	fails(t, errOf(f.CreateComment(ctx, 1, "hello")), 403, "unlock")
	equal(t, f.Requests(), 3)
}

// Each call works with the permissions that its error names, and with no fewer.
func TestRefusalNamesThePermission(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	comment, run := f.pr.Comment(githubtest.ActionsBot, "ours"), must(f.Run(ctx, f.failedRun().ID))
	f.repo.OpenIssue("stranger", "Title", "")
	f.pr.SetBody("Fixes #2")
	f.repo.Configure(func(s *githubtest.Settings) { s.EditorsHidden = true })
	pr, head := must(f.PullRequest(ctx, 1)), f.pr.Head()
	thread := f.thread("Here.")
	for _, tc := range []struct {
		needs  string
		status int
		call   func(*github.Client) error
	}{
		{"pull-requests: read", 403, func(c *github.Client) error { return errOf(c.PullRequest(ctx, 1)) }},
		{"pull-requests: read,issues: read", 200, func(c *github.Client) error { return errOf(c.Editors(ctx, []string{comment.NodeID})) }},
		{"contents: read", 403, func(c *github.Client) error { return errOf(c.MergeBase(ctx, "main", head)) }},
		{"pull-requests: read,issues: read", 200, func(c *github.Client) error { return errOf(c.ClosingIssues(ctx, pr)) }},
		{"actions: read", 403, func(c *github.Client) error { return errOf(c.Runs(ctx, head)) }},
		{"actions: write", 403, func(c *github.Client) error { return c.Rerun(ctx, run) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return errOf(c.CreateComment(ctx, 1, "x")) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return errOf(c.EditComment(ctx, comment.ID, "x")) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return c.ReactToComment(ctx, comment.ID, github.Eyes) }},
		{"pull-requests: write", 200, func(c *github.Client) error { return c.MinimizeComment(ctx, comment.NodeID) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return errOf(c.SubmitReview(ctx, 1, f.review())) }},
		{"pull-requests: read", 200, func(c *github.Client) error { return errOf(c.Threads(ctx, 1)) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return errOf(c.ReplyInThread(ctx, 1, thread.Comments[0].ID, "x")) }},
		{"pull-requests: write", 403, func(c *github.Client) error { return c.ReactToReviewComment(ctx, thread.Comments[0].ID, github.Eyes) }},
		{"contents: write,pull-requests: write", 200, func(c *github.Client) error { return c.ResolveThread(ctx, thread.NodeID) }},
		{"contents: write,pull-requests: write", 200, func(c *github.Client) error { return c.UnresolveThread(ctx, thread.NodeID) }},
		{"statuses: write", 403, func(c *github.Client) error {
			return c.SetStatus(ctx, head, github.CommitStatus{Context: "c", State: github.StatePending})
		}},
		{"contents: write,pull-requests: write", 200, func(c *github.Client) error { return c.EnableAutoMerge(ctx, f.pr.NodeID, head) }},
	} {
		with := func(permissions githubtest.Permissions) error {
			return tc.call(f.client(github.Options{Token: f.repo.JobToken(permissions)}))
		}
		for lacking := range strings.SplitSeq(tc.needs, ",") {
			lower := strings.NewReplacer("write", "read", "read", "none").Replace(lacking)
			fails(t, with(parsePermissions(tc.needs+","+lower)), tc.status, lacking)
		}
		succeeds(t, with(parsePermissions(tc.needs)))
	}
}

func parsePermissions(list string) githubtest.Permissions {
	permissions := githubtest.Permissions{}
	for item := range strings.SplitSeq(list, ",") {
		scope, level, _ := strings.Cut(item, ": ")
		permissions[scope] = level
	}
	return permissions
}

func (f *fixture) review(comments ...github.InlineComment) github.NewReview {
	return github.NewReview{Commit: f.pr.Head(), State: github.ChangesRequested, Body: "No.", Comments: comments}
}

func TestWritesHappenOnce(t *testing.T) {
	faults := map[string]githubtest.Fault{
		"502 before":     {Status: 502, Times: 2},
		"502 after":      {Status: 502, AfterWrite: true},
		"dropped before": {Drop: true},
		"dropped after":  {Drop: true, AfterWrite: true},
		"cut":            {Cut: true},
	}
	for name, fault := range faults {
		t.Run(name, func(t *testing.T) {
			f, ctx := setUp(t), t.Context()
			failing := func(match string) {
				fault.Match = match
				f.gh.Inject(fault)
			}
			failing("^POST .*/comments$")
			equal(t, must(f.CreateComment(ctx, 1, "once\n")).ID, f.pr.Comments()[0].ID)
			failing("^POST .*/reviews$")
			review := must(f.SubmitReview(ctx, 1, f.review()))
			failing("/dismissals$")
			succeeds(t, f.DismissReview(ctx, 1, review.ID, "Fixed."))
			failing("/rerun$")
			run := must(f.Run(ctx, f.failedRun().ID))
			succeeds(t, f.Rerun(ctx, run))
			failing("disablePullRequestAutoMerge")
			f.pr.EnableAutoMerge("writer", githubtest.Squash)
			succeeds(t, f.DisableAutoMerge(ctx, f.pr.NodeID))

			equal(t, []int{len(f.pr.Comments()), len(f.pr.Reviews()), f.repo.Run(run.ID).Attempt}, []int{1, 1, 2})
			equal(t, f.pr.Reviews()[0].State, "DISMISSED")
			equal(t, f.pr.AutoMerge(), githubtest.AutoMerge{})

			thread := f.thread("once") // the same words, but no reply
			f.pr.Reply(f.thread("Elsewhere.").NodeID, githubtest.ActionsBot, "once")
			failing("/replies$")
			reply := must(f.ReplyInThread(ctx, 1, thread.Comments[0].ID, "once\n"))
			failing("resolveReviewThread")
			succeeds(t, f.ResolveThread(ctx, thread.NodeID))
			thread = f.pr.ReviewThreads()[0]
			equal(t, []any{len(thread.Comments), thread.Comments[1].ID, thread.Resolved}, []any{2, reply.ID, true})
		})
	}
}

func TestOnlyOurNewCommentCountsAsPosted(t *testing.T) {
	for name, skew := range map[string]time.Duration{"GitHub's clock is ahead": time.Hour, "behind": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t)
			f.gh.Advance(skew)
			f.pr.Comment(githubtest.ActionsBot, "same")
			f.gh.Advance(10 * time.Minute)
			f.pr.Comment("stranger", "same")
			f.gh.Inject(githubtest.Fault{Match: "^POST .*/comments$", Status: 502})
			f.gh.Inject(githubtest.Fault{Match: "^POST .*/comments$", Status: 502, AfterWrite: true})
			posted := must(f.CreateComment(t.Context(), 1, "same"))
			comments := f.pr.Comments()
			equal(t, len(comments), 3)
			equal(t, posted.ID, comments[len(comments)-1].ID)
		})
	}
}

func TestNoSecondPostWhileTheFirstIsInDoubt(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Match: "/comments$", Status: 502, AfterWrite: true, Times: githubtest.Always})
	fails(t, errOf(f.CreateComment(t.Context(), 1, "once")), 502, "comment on #1")
	equal(t, len(f.pr.Comments()), 1)
}

func TestPostingGivesUp(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Match: "^POST .*/comments$", Status: 503, Times: githubtest.Always})
	fails(t, errOf(f.CreateComment(t.Context(), 1, "never")), 503, "try again")
	equal(t, len(f.gh.Writes()), 4)
}

func TestRerunRefusals(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	run := must(f.Run(ctx, f.failedRun().ID))
	succeeds(t, f.Rerun(ctx, run))
	err := f.Rerun(ctx, run)
	fails(t, err, 403, "wait")
	equal(t, errors.Is(err, github.ErrRunActive), true)

	f.repo.FinishRun(run.ID, "cancelled")
	f.gh.Advance(31 * 24 * time.Hour)
	err = f.Rerun(ctx, run)
	fails(t, err, 403, "empty commit")
	equal(t, errors.Is(err, github.ErrRunTooOld), true)
}

func TestAutoMerge(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	old := f.pr.Head()
	head := f.pr.Push("Again")
	fails(t, f.EnableAutoMerge(ctx, f.pr.NodeID, old), 200, "new head")
	fails(t, f.EnableAutoMerge(ctx, f.pr.NodeID, ""), 200) // never unpinned
	for hint, settings := range map[string]githubtest.Settings{
		"Allow auto-merge": {AutoMergeOff: true}, "Allow squash merging": {SquashOff: true}, "ruleset": {NothingRequired: true},
	} {
		f.repo.Configure(func(s *githubtest.Settings) { *s = settings })
		fails(t, f.EnableAutoMerge(ctx, f.pr.NodeID, head), 200, hint)
	}
	equal(t, f.pr.AutoMerge(), githubtest.AutoMerge{})

	f.repo.Configure(func(s *githubtest.Settings) { *s = githubtest.Settings{} })
	succeeds(t, f.EnableAutoMerge(ctx, f.pr.NodeID, head))
	bot, got := f.gh.User(githubtest.ActionsBot), f.pr.AutoMerge()
	equal(t, got, githubtest.AutoMerge{By: bot, Method: githubtest.Squash, Head: head, At: got.At})
	f.pr.Push("A push leaves it on")
	equal(t, must(f.PullRequest(ctx, 1)).AutoMergeBy, bot)
	reader := f.client(github.Options{Token: f.repo.JobToken(githubtest.Permissions{"pull-requests": "read"})})
	fails(t, reader.DisableAutoMerge(ctx, f.pr.NodeID), 200, "contents: write")
	succeeds(t, f.DisableAutoMerge(ctx, f.pr.NodeID))
	equal(t, must(f.PullRequest(ctx, 1)).AutoMergeBy, review.User{})
	succeeds(t, f.DisableAutoMerge(ctx, f.pr.NodeID)) // a person was quicker
}

func TestSetStatus(t *testing.T) {
	f := setUp(t)
	status := github.CommitStatus{Context: "codex-review/verdict", State: github.StateFailure, Description: "🐛" + strings.Repeat("é", 200)}
	succeeds(t, f.SetStatus(t.Context(), f.pr.Head(), status))
	got := f.repo.Statuses(f.pr.Head())[0]
	equal(t, []string{got.Context, got.State}, []string{"codex-review/verdict", "failure"})
	equal(t, strings.HasSuffix(got.Description, "é…"), true)
}

func TestInlineCommentsMustBeInTheDiff(t *testing.T) {
	f := setUp(t)
	// The hunks are lines 2 to 8, and 22 to 28.
	for _, tc := range []struct {
		comment github.InlineComment
		refusal string
	}{
		{github.InlineComment{Path: "a.txt", Line: 5}, ""},
		{github.InlineComment{Path: "a.txt", StartLine: 5, Line: 5, Side: github.Left}, ""},
		{github.InlineComment{Path: "a.txt", StartLine: 22, Line: 28}, ""},
		{github.InlineComment{Path: "a.txt", Line: 9}, "Line could not be resolved"},
		{github.InlineComment{Path: "a.txt", StartLine: 5, Line: 25}, "same hunk"},
		{github.InlineComment{Path: "b.txt", Line: 5}, "Path could not be resolved"},
	} {
		tc.comment.Body = "Here."
		_, err := f.SubmitReview(t.Context(), 1, f.review(github.InlineComment{Path: "a.txt", Line: 2, Body: "Fine."}, tc.comment))
		if tc.refusal == "" {
			succeeds(t, err)
		} else {
			fails(t, err, 422, tc.refusal)
		}
	}
	reviews := f.pr.Reviews()
	equal(t, len(reviews), 3)
	equal(t, reviews[2].Comments[1], githubtest.InlineComment{Path: "a.txt", Body: "Here.", StartLine: 22, Line: 28, StartSide: "RIGHT", Side: "RIGHT"})
}

func TestReviewVerdicts(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	approval := github.NewReview{Commit: f.pr.Head(), State: github.Approved, Body: "Yes."}
	fails(t, errOf(f.SubmitReview(ctx, 1, approval)), 422, "Allow GitHub Actions")
	fails(t, errOf(f.SubmitReview(ctx, 1, github.NewReview{State: github.Approved})), 0, "without a commit")

	f.repo.SetRole("author", review.RoleWrite)
	author := f.client(github.Options{Token: f.gh.UserToken("author")})
	fails(t, errOf(author.SubmitReview(ctx, 1, approval)), 422, "own pull request")
	fails(t, errOf(author.SubmitReview(ctx, 1, f.review())), 422, "own pull request")

	f.repo.Configure(func(s *githubtest.Settings) { s.JobsMayApprove = true })
	f.pr.Push("Later")
	got := must(f.SubmitReview(ctx, 1, approval))
	equal(t, []any{got.Commit, got.State, got.Author.Bot}, []any{approval.Commit, github.Approved, true})
	equal(t, must(f.Reviews(ctx, 1)), []github.Review{got})
}
