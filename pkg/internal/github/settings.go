package github

import (
	"context"
	"errors"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// Settings are a repository's.
type Settings struct {
	review.Repository
	// Organization is whether one owns it, and so may lend it secrets.
	Organization bool
	Public       bool
	// AutoMerge and Squash are nil for a token that cannot write.
	AutoMerge, Squash *bool
}

// Settings reads the repository with its settings.
func (c *Client) Settings(ctx context.Context) (Settings, error) {
	repo, _, err := c.rest.Repositories.Get(ctx, c.owner, c.name)
	if err := identified(repo.GetID(), err); err != nil {
		return Settings{}, c.explain(err, readMetadata, "read the repository %s", c.fullName())
	}
	return Settings{repositoryOf(repo), repo.GetOwner().GetType() == "Organization", !repo.GetPrivate(), repo.AllowAutoMerge, repo.AllowSquashMerge}, nil
}

// SecretNames lists the repository's own secrets for Actions.
func (c *Client) SecretNames(ctx context.Context) ([]string, error) {
	return c.secretNames(ctx, c.rest.Actions.ListRepoSecrets)
}

// OrganizationSecretNames lists the secrets for Actions that the organisation lends the repository.
func (c *Client) OrganizationSecretNames(ctx context.Context) ([]string, error) {
	return c.secretNames(ctx, c.rest.Actions.ListRepoOrgSecrets)
}

type secretLister func(ctx context.Context, owner, name string, page *gogithub.ListOptions) (*gogithub.Secrets, *gogithub.Response, error)

func (c *Client) secretNames(ctx context.Context, list secretLister) ([]string, error) {
	names, err := all(func(o gogithub.ListOptions) ([]*gogithub.Secret, *gogithub.Response, error) {
		page, resp, err := list(ctx, c.owner, c.name, &o)
		if err != nil {
			return nil, resp, err
		}
		return page.Secrets, resp, nil
	}, func(s *gogithub.Secret) string { return s.Name })
	return names, c.explain(err, readMetadata, "list the names of the secrets")
}

// CodeownersErrors lists the lines of the default branch's CODEOWNERS that GitHub
// objects to, such as those that name someone who cannot write.
func (c *Client) CodeownersErrors(ctx context.Context) (lines []int, err error) {
	found, _, err := c.rest.Repositories.GetCodeownersErrors(ctx, c.owner, c.name, nil)
	if err == nil && found.Errors == nil {
		err = errors.New("it holds no list")
	}
	if err != nil {
		return nil, c.explain(err, readContents, "have CODEOWNERS checked")
	}
	for _, e := range found.Errors {
		lines = append(lines, e.Line)
	}
	return lines, nil
}

// ActionsAppID returns the id of the App behind GitHub Actions, which differs between servers.
func (c *Client) ActionsAppID(ctx context.Context) (int64, error) {
	app, _, err := c.rest.Apps.Get(ctx, "github-actions")
	return app.GetID(), c.explain(identified(app.GetID(), err), readMetadata, "look up the GitHub Actions App")
}
