package github

import (
	"context"
	"errors"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// A Merge is a merged pull request with its size, which REST's lists leave out.
type Merge struct {
	Number           int
	URL, Title, Body string
	Author           review.User
	Merged           time.Time
	// Commit is what it was merged as.
	Commit string
	// Lines counts those added and those deleted.
	Lines int
}

// A page is half the largest, since GitHub counts the lines while we wait, and gives
// up on a query after ten seconds.
const mergesQuery = `query($owner: String!, $name: String!, $after: String) {
	repository(owner: $owner, name: $name) {
		pullRequests(first: 50, after: $after, states: [MERGED], orderBy: {field: CREATED_AT, direction: DESC}) {
			pageInfo { hasNextPage endCursor }
			nodes { number url title body mergedAt additions deletions mergeCommit { oid } author { ...actor } }
		}
	}
}` + actorFragment

type mergeNode struct {
	Number, Additions, Deletions int
	URL, Title, Body             string
	MergedAt                     time.Time
	MergeCommit                  struct{ OID string }
	Author                       actor
}

// Merges lists up to limit merged pull requests, the last to be opened first.
func (c *Client) Merges(ctx context.Context, limit int) ([]Merge, error) {
	var merges []Merge
	for vars := (variables{Owner: c.owner, Name: c.name}); ; {
		var data struct {
			Repository struct{ PullRequests *connection[mergeNode] }
		}
		err := c.graphQL(ctx, mergesQuery, vars, &data)
		page := data.Repository.PullRequests
		if err == nil && page == nil {
			err = errors.New("it holds no list")
		}
		if err != nil {
			return nil, c.explain(err, readPulls, "list the merged pull requests")
		}
		for _, n := range page.Nodes {
			merges = append(merges, Merge{
				Number: n.Number, URL: n.URL, Title: n.Title, Body: n.Body, Author: n.Author.user(),
				Merged: n.MergedAt, Commit: n.MergeCommit.OID, Lines: n.Additions + n.Deletions,
			})
		}
		if len(merges) >= limit || len(page.Nodes) == 0 || !page.PageInfo.HasNextPage {
			return merges[:min(len(merges), limit)], nil
		}
		vars.After = page.PageInfo.EndCursor
	}
}
