package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// A Commit is one entry of a branch's history.
type Commit struct{ ID, URL, Message string }

// History hands a branch's commits to visit, newest first, until that returns false.
func (c *Client) History(ctx context.Context, branch string, visit func(Commit) bool) error {
	list := func(page gogithub.ListOptions) ([]*gogithub.RepositoryCommit, *gogithub.Response, error) {
		return c.rest.Repositories.ListCommits(ctx, c.owner, c.name, &gogithub.CommitsListOptions{SHA: branch, ListOptions: page})
	}
	err := walk(fullPage, list, func(commit *gogithub.RepositoryCommit) bool {
		return visit(Commit{commit.GetSHA(), commit.GetHTMLURL(), commit.GetCommit().GetMessage()})
	})
	return c.explain(err, readContents, "list the commits of %s", branch)
}

// MergedWith lists the merged pull requests that brought a commit in. A commit that
// the repository does not have came with none.
func (c *Client) MergedWith(ctx context.Context, sha string) ([]review.PullRequest, error) {
	found, err := all(c.pulls(ctx, "/commits/"+sha+"/pulls", url.Values{}), pullRequestOf)
	if err = c.explain(err, readPulls, "list the pull requests of commit %.12s", sha); Status(err) == http.StatusUnprocessableEntity {
		return nil, nil
	}
	return slices.DeleteFunc(found, func(pr review.PullRequest) bool { return pr.Merged.IsZero() }), err
}
