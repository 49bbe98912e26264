package github

import (
	"context"
	"net/url"
	"path"
	"strconv"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// Open lists the open pull requests.
func (c *Client) Open(ctx context.Context) ([]review.PullRequest, error) {
	found, err := all(c.pulls(ctx, "/pulls", url.Values{"state": {"open"}}), pullRequestOf)
	return found, c.explain(err, readPulls, "list the open pull requests")
}

// ReviewCommentsSince is CommentsSince for the comments in review threads. One that
// changes while the pages are read can be listed twice.
func (c *Client) ReviewCommentsSince(ctx context.Context, since time.Time) ([]RepositoryComment, error) {
	filter := gogithub.PullRequestListCommentsOptions{Sort: "updated", Direction: "desc", Since: since.UTC()}
	found, err := all(func(page gogithub.ListOptions) ([]*gogithub.PullRequestComment, *gogithub.Response, error) {
		filter.ListOptions = page
		return c.rest.PullRequests.ListComments(ctx, c.owner, c.name, 0, &filter)
	}, func(c *gogithub.PullRequestComment) RepositoryComment {
		number, _ := strconv.Atoi(path.Base(c.GetPullRequestURL()))
		return RepositoryComment{reviewCommentOf(c), number, true}
	})
	return found, c.explain(err, readPulls, "list the review comments of %s", c.fullName())
}

const readiedQuery = `query($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequest {
		timelineItems(first: 100, after: $after, itemTypes: [REOPENED_EVENT, READY_FOR_REVIEW_EVENT]) {
			pageInfo { hasNextPage endCursor }
			nodes { ... on ReopenedEvent { createdAt } ... on ReadyForReviewEvent { createdAt } }
		}
	} }
}`

// Readied is when a pull request was last reopened or marked ready, or zero.
func (c *Client) Readied(ctx context.Context, nodeID string) (time.Time, error) {
	return c.lastEvent(ctx, readiedQuery, nodeID)
}

func (c *Client) lastEvent(ctx context.Context, query, nodeID string) (last time.Time, err error) {
	items, err := c.timeline(ctx, query, nodeID)
	if len(items) > 0 {
		last = items[len(items)-1].CreatedAt
	}
	return last, c.explain(err, readPulls, "read a pull request's timeline")
}

// Now reads GitHub's clock, as its latest answer showed it. It errs early.
func (c *Client) Now() time.Time { return c.transport.serverTime(time.Now()) }
