package github

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// An Activity is a pull request with all that was said on it.
type Activity struct {
	RepositoryID int64
	Number       int
	URL, Title   string
	// State is OPEN, CLOSED or MERGED.
	State string
	// Posts are its reviews and then its comments, without their ids and addresses.
	// Updated is when the text was written, which folding a comment does not change.
	Posts []review.Comment
}

// sparePoints are left of GraphQL's rate limit, since the gate may use the same token.
const sparePoints = 100

// A page costs one point. It is small, since a comment of ours can have 60,000
// characters, and GitHub gives up on a query after ten seconds.
const activityQuery = `query($owner: String!, $name: String!, $after: String) {
	rateLimit { remaining resetAt }
	repository(owner: $owner, name: $name) {
		databaseId
		pullRequests(first: 20, after: $after, orderBy: {field: UPDATED_AT, direction: DESC}) {
			pageInfo { hasNextPage endCursor }
			nodes { id number url title state updatedAt comments(first: 40) { ...comments } reviews(first: 40) { ...reviews } }
		}
	}
}` + commentsFragment + reviewsFragment + actorFragment

const moreCommentsQuery = `query($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequest { rest: comments(first: 100, after: $after) { ...comments } } }
}` + commentsFragment + actorFragment

const moreReviewsQuery = `query($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequest { rest: reviews(first: 100, after: $after) { ...reviews } } }
}` + reviewsFragment + actorFragment

const commentsFragment = `
fragment comments on IssueCommentConnection { pageInfo { hasNextPage endCursor } nodes { body createdAt lastEditedAt author { ...actor } } }`

const reviewsFragment = `
fragment reviews on PullRequestReviewConnection { pageInfo { hasNextPage endCursor } nodes { body createdAt lastEditedAt author { ...actor } } }`

type activityNode struct {
	ID, URL, Title, State string
	Number                int
	UpdatedAt             time.Time
	Comments, Reviews     connection[postNode]
}

type postNode struct {
	Body                    string
	CreatedAt, LastEditedAt time.Time
	Author                  actor
}

// Activity hands to visit each pull request that was updated at or after a time, the
// latest first. One that is updated meanwhile can come twice. It costs a request for
// each 20, and stops with a fault of the kind RateLimit before that limit is used up.
func (c *Client) Activity(ctx context.Context, since time.Time, visit func(Activity) error) error {
	began := time.Now()
	pages, err := c.walkActivity(ctx, since, visit)
	if err == nil && pages > 1 {
		// A pull request that was updated before its turn has moved to a page that we had read.
		_, err = c.walkActivity(ctx, c.notBefore(began), visit)
	}
	return err
}

func (c *Client) walkActivity(ctx context.Context, since time.Time, visit func(Activity) error) (pages int, _ error) {
	for vars := (variables{Owner: c.owner, Name: c.name}); ; {
		var data struct {
			// RateLimit is nil on an Enterprise Server that has none.
			RateLimit *struct {
				Remaining int
				ResetAt   time.Time
			}
			Repository struct {
				DatabaseID   int64
				PullRequests *connection[activityNode]
			}
		}
		err := c.graphQL(ctx, activityQuery, vars, &data)
		page := data.Repository.PullRequests
		if pages++; err == nil && page == nil {
			err = errors.New("it holds no list")
		}
		if err != nil {
			return pages, c.explain(err, readIssues, "read the pull requests of %s", c.fullName())
		}
		if limit := data.RateLimit; limit != nil && limit.Remaining < sparePoints {
			f := fault.New("GitHub's rate limit for this token is nearly used up, until %s", limit.ResetAt.UTC().Format("2006-01-02 15:04:05 UTC"))
			return pages, limited(f, limit.ResetAt)
		}
		for _, n := range page.Nodes {
			if n.UpdatedAt.Before(since) {
				return pages, nil
			}
			a := Activity{RepositoryID: data.Repository.DatabaseID, Number: n.Number, URL: n.URL, Title: n.Title, State: n.State}
			if a.Posts, err = c.posts(ctx, n); err != nil {
				return pages, c.explain(err, readIssues, "read the conversation of %s#%d", c.fullName(), n.Number)
			}
			if err := visit(a); err != nil {
				return pages, err
			}
		}
		if len(page.Nodes) == 0 || !page.PageInfo.HasNextPage {
			return pages, nil
		}
		vars.After = page.PageInfo.EndCursor
	}
}

// posts asks for those that did not fit on the pull request's own page.
func (c *Client) posts(ctx context.Context, n activityNode) (posts []review.Comment, _ error) {
	for _, list := range []struct {
		page *connection[postNode]
		more string
	}{{&n.Reviews, moreReviewsQuery}, {&n.Comments, moreCommentsQuery}} {
		for page := list.page; ; {
			for _, p := range page.Nodes {
				posts = append(posts, review.Comment{Author: p.Author.user(), Body: p.Body, Created: p.CreatedAt, Updated: cmp.Or(p.LastEditedAt, p.CreatedAt)})
			}
			if len(page.Nodes) == 0 || !page.PageInfo.HasNextPage {
				break
			}
			var data struct {
				Node struct{ Rest *connection[postNode] }
			}
			if err := c.graphQL(ctx, list.more, variables{ID: n.ID, After: page.PageInfo.EndCursor}, &data); err != nil {
				return nil, err
			}
			if page = data.Node.Rest; page == nil {
				return nil, errors.New("it holds no list")
			}
		}
	}
	return posts, nil
}
