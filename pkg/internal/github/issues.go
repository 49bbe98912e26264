package github

import (
	"context"
	"errors"

	"github.com/org/review/pkg/internal/review"
)

// Issue is the text of an issue.
type Issue struct {
	Number      int
	Title, Body string
}

const closingQuery = `query($id: ID!) {
	node(id: $id) { ... on PullRequest {
		closingIssuesReferences(first: 100, excludeUserLinked: true) { nodes { number title body repository { databaseId } } }
	} }
}`

type issueNode struct {
	Issue
	Repository struct{ DatabaseID int64 }
}

// ClosingIssues lists the issues that a pull request's body says it closes. It leaves
// out those of other repositories: the token may see what the author may not.
func (c *Client) ClosingIssues(ctx context.Context, pr review.PullRequest) ([]Issue, error) {
	var data struct {
		Node struct{ ClosingIssuesReferences *connection[issueNode] }
	}
	err := c.graphQL(ctx, closingQuery, variables{ID: pr.NodeID}, &data)
	if err == nil && data.Node.ClosingIssuesReferences == nil {
		err = errors.New("it holds no list")
	}
	if err != nil {
		return nil, c.explain(err, readIssues, "read the issues that #%d closes", pr.Number)
	}
	var issues []Issue
	for _, node := range data.Node.ClosingIssuesReferences.Nodes {
		if node.Repository.DatabaseID == pr.Repository.ID {
			issues = append(issues, node.Issue)
		}
	}
	return issues, nil
}
