package github_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func (f *fixture) activity(c *github.Client, since time.Time) (list []github.Activity, err error) {
	err = c.Activity(f.t.Context(), since, func(a github.Activity) error {
		list = append(list, a)
		return nil
	})
	return list, err
}

func TestActivityHasAllOfALongConversation(t *testing.T) {
	f := setUp(t)
	var want []string
	for i := range 41 {
		want = append(want, f.pr.Review("writer", "COMMENTED", fmt.Sprint("review ", i)).Body)
	}
	for i := range 141 {
		want = append(want, f.pr.Comment("gate[bot]", fmt.Sprint("comment ", i)).Body)
	}
	last := f.pr.Comments()[140]
	f.gh.Advance(time.Hour)
	last = f.pr.EditComment(last.ID, "writer", last.Body)

	a := must(f.activity(f.Client, time.Time{}))[0]
	var got []string
	for _, post := range a.Posts {
		got = append(got, post.Body)
	}
	equal(t, got, want)
	equal(t, []any{a.RepositoryID, a.State, a.Posts[181].Author, a.Posts[181].Updated, a.Posts[0].Updated}, []any{f.repo.ID, "OPEN", last.Author, last.Updated, a.Posts[0].Created})
	equal(t, f.Requests(), 4)
}

func TestActivityMissesNoneThatMovesAndKeepsWithinTheLimit(t *testing.T) {
	if testing.Short() {
		t.Skip("it opens 23 pull requests")
	}
	f := setUp(t)
	f.gh.Advance(time.Hour)
	since := f.gh.Now()
	for range 22 {
		f.repo.Open(githubtest.NewPull{Branch: "feature"})
	}
	f.gh.Advance(time.Hour)
	f.gh.Before("graphql", 2, func() { f.repo.Pull(2).Comment("writer", "This moves it to the first page.") })
	numbers := each(must(f.activity(f.Client, since)), func(a github.Activity) int { return a.Number })
	slices.Sort(numbers)
	numbers = slices.Compact(numbers)
	equal(t, []int{len(numbers), numbers[0], f.Requests()}, []int{22, 2, 3})

	f.gh.LimitPoints(101)
	list, err := f.activity(f.Client, since)
	equal(t, []any{len(list), fault.Is(err, fault.RateLimit)}, []any{20, true})
}
