package github_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

// statuses empties the log, and returns the statuses in it.
func (f *fixture) statuses() []int {
	defer f.gh.ClearLog()
	return each(f.gh.Requests(), func(r githubtest.Request) int { return r.Status })
}

func TestIdlePollsAreFree(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	f.pr.Comment("writer", "old")
	f.repo.Commit("second", "Second")
	f.repo.Open(githubtest.NewPull{Branch: "second"})
	issue := f.repo.OpenIssue("stranger", "Title", "")
	f.gh.Advance(time.Hour)
	since, c := f.gh.Now(), f.client(github.Options{CacheBytes: 1 << 20})
	poll := func() (seen []string) {
		for _, pr := range must(c.UpdatedSince(ctx, since)) {
			seen = append(seen, fmt.Sprint("pull ", pr.Number))
		}
		for _, comment := range must(c.CommentsSince(ctx, since)) {
			seen = append(seen, fmt.Sprintln(comment.Number, comment.OnPullRequest, comment.Body))
		}
		return seen
	}
	equal(t, append(poll(), poll()...), nil)
	equal(t, f.statuses(), []int{200, 200, 304, 304})

	issue.Comment("stranger", "new")
	f.gh.Advance(time.Minute)
	f.pr.EditComment(f.pr.Comments()[0].ID, "writer", "edited")
	want := []string{"pull 1", "1 true edited\n", "3 false new\n"}
	equal(t, poll(), want)
	equal(t, poll(), want)
	equal(t, f.statuses(), []int{200, 200, 304, 304})
}

func TestCachedFullPageHidesNoComment(t *testing.T) {
	f := setUp(t)
	c := f.client(github.Options{CacheBytes: 1 << 20})
	for range 100 {
		f.pr.Comment("stranger", "filler")
	}
	equal(t, len(must(c.Comments(t.Context(), 1))), 100)
	f.pr.Comment("stranger", "on a new page")
	equal(t, len(must(c.Comments(t.Context(), 1))), 101)
	equal(t, f.statuses(), []int{200, 304, 200})
}

func TestChangeBetweenPagesSkipsNoComment(t *testing.T) {
	f := setUp(t)
	for range 150 {
		f.pr.Comment("stranger", "filler")
	}
	f.gh.Before("/issues/comments$", 2, func() { f.pr.Comment("stranger", "for the next poll") })
	equal(t, len(must(f.CommentsSince(t.Context(), time.Time{}))), 150)
}

func TestCacheIsBounded(t *testing.T) {
	f := setUp(t)
	c := f.client(github.Options{CacheBytes: 4 << 10})
	const issues = 20
	for n := 2; n < 2+issues; n++ {
		f.repo.OpenIssue("stranger", "Title", "").Comment("stranger", "Text")
		succeeds(t, errOf(c.Comments(t.Context(), n)))
		succeeds(t, errOf(c.Comments(t.Context(), 1)))
	}
	f.gh.ClearLog()
	for _, n := range []int{1, 1 + issues, 2} { // used all along, newest, oldest
		succeeds(t, errOf(c.Comments(t.Context(), n)))
	}
	equal(t, f.statuses(), []int{304, 304, 200})
}
