package github

import (
	"context"
	"errors"
	"strings"

	gogithub "github.com/google/go-github/v66/github"
)

// Branches lists the branches whose names start with prefix, in one request.
func (c *Client) Branches(ctx context.Context, prefix string) (names []string, err error) {
	const heads = "refs/heads/"
	refs, _, err := c.rest.Git.ListMatchingRefs(ctx, c.owner, c.name, &gogithub.ReferenceListOptions{Ref: heads + prefix})
	if err == nil && refs == nil {
		err = errors.New("it holds no list")
	}
	if err != nil {
		return nil, c.explain(err, readContents, "list the branches")
	}
	for _, ref := range refs {
		names = append(names, strings.TrimPrefix(ref.GetRef(), heads))
	}
	return names, nil
}
