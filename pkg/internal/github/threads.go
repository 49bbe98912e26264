package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// The ids of review comments have outgrown databaseId, which has 32 bits.
const threadFragment = `
fragment thread on PullRequestReviewThread {
	id isResolved
	comments(first: 100, after: $commentsAfter) {
		pageInfo { hasNextPage endCursor }
		nodes { id fullDatabaseId url state body createdAt updatedAt lastEditedAt author { ...actor } editor { ...actor } }
	}
}` + actorFragment

const threadsQuery = `query($owner: String!, $name: String!, $number: Int!, $after: String, $commentsAfter: String) {
	repository(owner: $owner, name: $name) { pullRequest(number: $number) {
		reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor } nodes { ...thread } }
	} }
}` + threadFragment

const threadQuery = `query($id: ID!, $commentsAfter: String) { node(id: $id) { ...thread } }` + threadFragment

type threadNode struct {
	ID         string
	IsResolved bool
	Comments   connection[threadComment]
}

type threadComment struct {
	editedComment
	FullDatabaseID       int64 `json:",string"`
	URL, State, Body     string
	Author               actor
	CreatedAt, UpdatedAt time.Time
}

func (n threadComment) comment() review.Comment {
	author := n.Author.user()
	return review.Comment{
		ID: n.FullDatabaseID, NodeID: n.ID, URL: n.URL, Author: author, Body: n.Body,
		Created: n.CreatedAt, Updated: n.UpdatedAt, Tampered: n.edited() && !n.Editor.user().Is(author),
	}
}

// Threads reads a pull request's review threads, oldest first. That takes one request,
// up to 100 threads of 100 comments each. GitHub shows a token the comments of its own
// unsubmitted review; those are left out.
func (c *Client) Threads(ctx context.Context, number int) ([]review.Thread, error) {
	threads, err := c.threads(ctx, number)
	return threads, c.explain(err, readPulls, "read the review threads of #%d", number)
}

func (c *Client) threads(ctx context.Context, number int) ([]review.Thread, error) {
	var threads []review.Thread
	for vars := (variables{Owner: c.owner, Name: c.name, Number: number}); ; {
		var data struct {
			Repository struct {
				PullRequest struct{ ReviewThreads connection[threadNode] }
			}
		}
		if err := c.graphQL(ctx, threadsQuery, vars, &data); err != nil {
			return nil, err
		}
		page := data.Repository.PullRequest.ReviewThreads
		if page.Nodes == nil { // not even []: this must not pass for "there are none"
			return nil, errors.New("it holds no list")
		}
		for _, node := range page.Nodes {
			thread, err := c.wholeThread(ctx, node)
			if err != nil {
				return nil, err
			}
			if len(thread.Comments) > 0 {
				threads = append(threads, thread)
			}
		}
		if vars.After = page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
			return threads, nil
		}
	}
}

// wholeThread takes a thread with its first page of comments, and reads the rest.
func (c *Client) wholeThread(ctx context.Context, node threadNode) (review.Thread, error) {
	thread := review.Thread{NodeID: node.ID, Resolved: node.IsResolved}
	for page := node.Comments; ; {
		if page.Nodes == nil || slices.ContainsFunc(page.Nodes, func(n threadComment) bool { return n.FullDatabaseID == 0 }) {
			return thread, errors.New("it leaves a comment out")
		}
		for _, n := range page.Nodes {
			if n.State != "PENDING" {
				thread.Comments = append(thread.Comments, n.comment())
			}
		}
		if !page.PageInfo.HasNextPage {
			return thread, nil
		}
		var data struct{ Node threadNode }
		if err := c.graphQL(ctx, threadQuery, variables{ID: node.ID, CommentsAfter: page.PageInfo.EndCursor}, &data); err != nil {
			return thread, err
		}
		page = data.Node.Comments
	}
}

func reviewCommentOf(c *gogithub.PullRequestComment) review.Comment {
	return review.Comment{
		ID: c.GetID(), NodeID: c.GetNodeID(), URL: c.GetHTMLURL(), Author: userOf(c.GetUser()),
		Body: c.GetBody(), Created: c.GetCreatedAt().Time, Updated: c.GetUpdatedAt().Time,
	}
}

// ReplyInThread replies once, even if GitHub fails after taking the reply. GitHub
// files each reply under a review of its own, which is COMMENTED and has no body.
func (c *Client) ReplyInThread(ctx context.Context, number int, firstCommentID int64, body string) (review.Comment, error) {
	posted, err := c.postOnce(ctx, body, func() (review.Comment, error) {
		var reply gogithub.PullRequestComment // go-github has no call for this path
		path := fmt.Sprintf("repos/%s/pulls/%d/comments/%d/replies", c.fullName(), number, firstCommentID)
		req, err := c.rest.NewRequest(http.MethodPost, path, gogithub.PullRequestComment{Body: &body})
		if err == nil {
			_, err = c.rest.Do(ctx, req, &reply)
		}
		return reviewCommentOf(&reply), err
	}, func() ([]review.Comment, error) {
		threads, err := c.threads(ctx, number)
		for _, thread := range threads {
			if thread.Comments[0].ID == firstCommentID {
				return thread.Comments[1:], nil
			}
		}
		return nil, err
	})
	return posted, c.explain(err, writePulls, "reply to review comment %d of #%d", firstCommentID, number)
}

const (
	resolveMutation   = `mutation($id: ID!) { resolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
	unresolveMutation = `mutation($id: ID!) { unresolveReviewThread(input: {threadId: $id}) { clientMutationId } }`
)

// ResolveThread marks a thread as resolved, unless it is.
func (c *Client) ResolveThread(ctx context.Context, nodeID string) error {
	err := c.graphQL(repeatable(ctx), resolveMutation, variables{ID: nodeID}, nil)
	return c.explain(err, writeMerges, "resolve a review thread")
}

// UnresolveThread opens a thread again, unless it is open.
func (c *Client) UnresolveThread(ctx context.Context, nodeID string) error {
	err := c.graphQL(repeatable(ctx), unresolveMutation, variables{ID: nodeID}, nil)
	return c.explain(err, writeMerges, "reopen a review thread")
}

// ReactToReviewComment adds our reaction to a comment in a thread, unless it is there.
func (c *Client) ReactToReviewComment(ctx context.Context, id int64, reaction Reaction) error {
	_, _, err := c.rest.Reactions.CreatePullRequestCommentReaction(repeatable(ctx), c.owner, c.name, id, string(reaction))
	return c.explain(err, writePulls, "react to review comment %d", id)
}
