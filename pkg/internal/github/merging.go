package github

import (
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/org/review/pkg/internal/review"
)

const enableMutation = `mutation($id: ID!, $head: GitObjectID!) {
	enablePullRequestAutoMerge(input: {pullRequestId: $id, expectedHeadOid: $head, mergeMethod: SQUASH}) { clientMutationId }
}`

// EnableAutoMerge turns squash auto-merge on, if the pull request's head is still
// head. It never merges by itself. A refusal's hint names the setting to change.
func (c *Client) EnableAutoMerge(ctx context.Context, nodeID, head string) error {
	err := c.graphQL(repeatable(ctx), enableMutation, variables{ID: nodeID, Head: head}, nil)
	return c.explain(err, writeMerges, "enable auto-merge for %.12s", head)
}

const (
	disableMutation = `mutation($id: ID!) { disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId } }`
	autoMergeQuery  = `query($id: ID!) { node(id: $id) { ... on PullRequest { id autoMergeRequest { enabledAt } } } }`
)

// DisableAutoMerge turns auto-merge off. It is no error if it already is.
func (c *Client) DisableAutoMerge(ctx context.Context, nodeID string) error {
	isOff := func() (bool, error) {
		var data struct {
			Node struct {
				ID               string
				AutoMergeRequest *struct{}
			}
		}
		err := c.graphQL(ctx, autoMergeQuery, variables{ID: nodeID}, &data)
		return data.Node.ID != "" && data.Node.AutoMergeRequest == nil, err
	}
	err := c.once(ctx, func() error { return c.graphQL(ctx, disableMutation, variables{ID: nodeID}, nil) }, isOff)
	if r := refusalOf(err); r != nil && r.status == http.StatusOK {
		if off, _ := isOff(); off { // if this fails too, the refusal is the better error
			return nil
		}
	}
	return c.explain(err, writeMerges, "disable auto-merge")
}

// An AutoMergeEvent is auto-merge being turned on or off.
type AutoMergeEvent struct {
	Enabled bool
	Actor   review.User
	At      time.Time
	// ReasonCode is why it was turned off. GitHub publishes no list of codes.
	ReasonCode string
}

// Each merge method has an event of its own for being enabled.
const historyQuery = `query($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequest {
		timelineItems(first: 100, after: $after, itemTypes: [
			AUTO_MERGE_ENABLED_EVENT, AUTO_SQUASH_ENABLED_EVENT, AUTO_REBASE_ENABLED_EVENT, AUTO_MERGE_DISABLED_EVENT
		]) {
			pageInfo { hasNextPage endCursor }
			nodes {
				__typename
				... on AutoMergeEnabledEvent { createdAt actor { ...actor } }
				... on AutoSquashEnabledEvent { createdAt actor { ...actor } }
				... on AutoRebaseEnabledEvent { createdAt actor { ...actor } }
				... on AutoMergeDisabledEvent { createdAt actor { ...actor } reasonCode }
			}
		}
	} }
}` + actorFragment

type connection[T any] struct {
	PageInfo pageInfo
	Nodes    []T
}

type timelineItem struct {
	Type       string `json:"__typename"`
	CreatedAt  time.Time
	Actor      actor
	ReasonCode string
}

// AutoMergeHistory lists a pull request's auto-merge events, oldest first.
func (c *Client) AutoMergeHistory(ctx context.Context, nodeID string) ([]AutoMergeEvent, error) {
	items, err := c.timeline(ctx, historyQuery, nodeID)
	var events []AutoMergeEvent
	for _, item := range items {
		events = append(events, AutoMergeEvent{item.Type != "AutoMergeDisabledEvent", item.Actor.user(), item.CreatedAt, item.ReasonCode})
	}
	return events, c.explain(err, readPulls, "read the history of auto-merge")
}

// timeline reads every page of a query for a pull request's timelineItems.
func (c *Client) timeline(ctx context.Context, query, nodeID string) (items []timelineItem, err error) {
	for vars := (variables{ID: nodeID}); ; {
		var data struct {
			Node struct{ TimelineItems *connection[timelineItem] }
		}
		err := c.graphQL(ctx, query, vars, &data)
		page := data.Node.TimelineItems
		if err == nil && page == nil {
			err = errors.New("it holds no timeline")
		}
		if err != nil {
			return nil, err
		}
		items = append(items, page.Nodes...)
		if vars.After = page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
			return items, nil
		}
	}
}
