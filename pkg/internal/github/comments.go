package github

import (
	"context"
	"errors"
	"path"
	"slices"
	"strconv"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

func commentOf(c *gogithub.IssueComment) review.Comment {
	return review.Comment{
		ID: c.GetID(), NodeID: c.GetNodeID(), URL: c.GetHTMLURL(), Author: userOf(c.GetUser()),
		Body: c.GetBody(), Created: c.GetCreatedAt().Time, Updated: c.GetUpdatedAt().Time,
	}
}

// comments lists one conversation, or with number 0 the whole repository's.
func (c *Client) comments(ctx context.Context, number int, filter gogithub.IssueListCommentsOptions) lister[*gogithub.IssueComment] {
	return func(page gogithub.ListOptions) ([]*gogithub.IssueComment, *gogithub.Response, error) {
		filter.ListOptions = page
		return c.rest.Issues.ListComments(ctx, c.owner, c.name, number, &filter)
	}
}

// Comments reads a pull request's whole conversation, oldest first.
func (c *Client) Comments(ctx context.Context, number int) ([]review.Comment, error) {
	if number <= 0 {
		return nil, fault.Usagef("%d is not a pull request's number", number).Hintf("numbers start at 1")
	}
	found, err := all(c.comments(ctx, number, gogithub.IssueListCommentsOptions{}), commentOf)
	return found, c.explain(err, readPulls, "read the comments of #%d", number)
}

// A RepositoryComment is a comment and where it stands.
type RepositoryComment struct {
	review.Comment
	Number        int
	OnPullRequest bool // and not on an issue
}

// CommentsSince lists the repository's comments that were made or edited at or
// after a time, most recently changed first. With a cache, asking an idle
// repository about the same time again gets a 304.
func (c *Client) CommentsSince(ctx context.Context, since time.Time) ([]RepositoryComment, error) {
	// In this order a change between two pages repeats a comment and skips none.
	filter := gogithub.IssueListCommentsOptions{Sort: new("updated"), Direction: new("desc"), Since: optional(since.UTC())}
	found, err := all(c.comments(ctx, 0, filter), func(c *gogithub.IssueComment) RepositoryComment {
		number, _ := strconv.Atoi(path.Base(c.GetIssueURL()))
		return RepositoryComment{commentOf(c), number, path.Base(path.Dir(c.GetHTMLURL())) == "pull"}
	})
	seen := map[int64]bool{}
	found = slices.DeleteFunc(found, func(c RepositoryComment) bool {
		repeated := seen[c.ID]
		seen[c.ID] = true
		return repeated
	})
	return found, c.explain(err, readPulls, "list the comments of %s", c.fullName())
}

const editorsQuery = `query($ids: [ID!]!) {
	nodes(ids: $ids) { ... on IssueComment { id lastEditedAt editor { ...actor } } }
}` + actorFragment

// Editors tells who last edited each of these comments, by node id. A comment
// that was never edited is left out; a deleted account is the zero User. A
// comment that is gone is an error.
func (c *Client) Editors(ctx context.Context, nodeIDs []string) (map[string]review.User, error) {
	editors := map[string]review.User{}
	for ids := range slices.Chunk(nodeIDs, fullPage) {
		var data struct{ Nodes []editedComment }
		err := c.graphQL(ctx, editorsQuery, variables{IDs: ids}, &data)
		if err == nil && !slices.EqualFunc(data.Nodes, ids, func(n editedComment, id string) bool { return n.ID == id }) {
			err = errors.New("it leaves a comment out")
		}
		if err != nil {
			return nil, c.explain(err, readIssues, "learn who edited the comments")
		}
		for _, node := range data.Nodes {
			if node.edited() {
				editors[node.ID] = node.Editor.user()
			}
		}
	}
	return editors, nil
}

type editedComment struct {
	ID           string
	LastEditedAt time.Time
	Editor       actor
}

func (n editedComment) edited() bool { return !n.LastEditedAt.IsZero() || n.Editor != (actor{}) }

// CreateComment posts a comment once, even if GitHub fails after creating it.
func (c *Client) CreateComment(ctx context.Context, number int, body string) (review.Comment, error) {
	posted, err := c.postOnce(ctx, body, func() (review.Comment, error) {
		comment, _, err := c.rest.Issues.CreateComment(ctx, c.owner, c.name, number, &gogithub.IssueComment{Body: &body})
		return commentOf(comment), err
	}, func() ([]review.Comment, error) { return c.Comments(ctx, number) })
	return posted, c.explain(err, writePulls, "comment on #%d", number)
}

// postOnce is once for a comment. Where post has no clear answer, it looks in list
// for a new comment of ours with that body.
func (c *Client) postOnce(ctx context.Context, body string, post func() (review.Comment, error), list func() ([]review.Comment, error)) (review.Comment, error) {
	var posted review.Comment
	started := time.Now()
	err := c.once(ctx, func() (err error) {
		posted, err = post()
		return identified(posted.ID, err)
	}, func() (bool, error) {
		self, err := c.Viewer(ctx)
		if err != nil {
			return false, err
		}
		comments, err := list()
		for _, comment := range comments {
			if comment.Author.Is(self) && sameText(comment.Body, body) && !comment.Created.Before(c.notBefore(started)) {
				posted = comment
			}
		}
		return posted.ID != 0, err
	})
	return posted, err
}

// EditComment replaces a comment's body.
func (c *Client) EditComment(ctx context.Context, id int64, body string) (review.Comment, error) {
	comment, _, err := c.rest.Issues.EditComment(repeatable(ctx), c.owner, c.name, id, &gogithub.IssueComment{Body: &body})
	return commentOf(comment), c.explain(identified(comment.GetID(), err), writePulls, "edit comment %d", id)
}

const minimizeMutation = `mutation($id: ID!) {
	minimizeComment(input: {subjectId: $id, classifier: OUTDATED}) { clientMutationId }
}`

// MinimizeComment folds a comment away as outdated.
func (c *Client) MinimizeComment(ctx context.Context, nodeID string) error {
	err := c.graphQL(repeatable(ctx), minimizeMutation, variables{ID: nodeID}, nil)
	return c.explain(err, writePulls, "fold an outdated comment")
}

// Reaction is GitHub's name for an emoji.
type Reaction string

// The reactions that we use.
const (
	Eyes     Reaction = "eyes"
	ThumbsUp Reaction = "+1"
)

// ReactToComment adds our reaction to a comment, unless it is there.
func (c *Client) ReactToComment(ctx context.Context, id int64, reaction Reaction) error {
	_, _, err := c.rest.Reactions.CreateIssueCommentReaction(repeatable(ctx), c.owner, c.name, id, string(reaction))
	return c.explain(err, writePulls, "react to comment %d", id)
}

// ReactToPullRequest adds our reaction to a pull request, unless it is there.
func (c *Client) ReactToPullRequest(ctx context.Context, number int, reaction Reaction) error {
	_, _, err := c.rest.Reactions.CreateIssueReaction(repeatable(ctx), c.owner, c.name, number, string(reaction))
	return c.explain(err, writePulls, "react to #%d", number)
}
