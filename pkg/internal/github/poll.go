package github

import (
	"context"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// Open lists the open pull requests.
func (c *Client) Open(ctx context.Context) ([]review.PullRequest, error) {
	found, err := all(c.pulls(ctx, gogithub.PullRequestListOptions{State: "open"}), pullRequestOf)
	return found, c.explain(err, readPulls, "list the open pull requests")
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
func (c *Client) Readied(ctx context.Context, nodeID string) (last time.Time, err error) {
	items, err := c.timeline(ctx, readiedQuery, nodeID)
	if len(items) > 0 {
		last = items[len(items)-1].CreatedAt
	}
	return last, c.explain(err, readPulls, "read a pull request's timeline")
}

// Now reads GitHub's clock, as its latest answer showed it. It errs early.
func (c *Client) Now() time.Time { return c.transport.serverTime(time.Now()) }
