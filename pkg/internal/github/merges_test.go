package github_test

import (
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestMergesFollowsTheCursorUpToItsLimit(t *testing.T) {
	f := setUp(t)
	f.repo.Commit("older", "Older", githubtest.Write("older.txt", "1\n2\n3\n"))
	older := f.repo.Open(githubtest.NewPull{Branch: "older"})
	commit := older.Merge(githubtest.Squash)
	f.repo.Commit("newer", "Newer", githubtest.Write("newer.txt", "1\n"))
	f.repo.Open(githubtest.NewPull{Branch: "newer"}).Merge(githubtest.Squash)
	// A page of one, whose author's account is gone, stands in for the newer.
	firstPage := githubtest.Fault{Status: 200, Body: `{"data": {"repository": {"pullRequests": {
		"pageInfo": {"hasNextPage": true, "endCursor": "1"}, "nodes": [{"number": 99, "author": null, "mergeCommit": null}]}}}}`}

	f.gh.Inject(firstPage)
	equal(t, len(must(f.Merges(t.Context(), 1))), 1)
	equal(t, f.Requests(), 1)

	f.gh.Inject(firstPage)
	merges := must(f.Merges(t.Context(), 10))
	equal(t, len(merges), 2)
	equal(t, []int{merges[0].Number, merges[1].Number, merges[1].Lines}, []int{99, older.Number, 3})
	equal(t, merges[1].Commit, commit)
}
