package github

import (
	"context"
	"net/http"
	"regexp"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// Listed is a repository in an organisation's list.
type Listed struct {
	review.Repository
	// Archived repositories can be read, but take no pull requests.
	Archived bool
}

var organizationName = regexp.MustCompile(`^[\w-]+$`)

// Repositories lists, by name, the repositories of an organisation that the token can
// see. It costs one request for each hundred, and does not read opts.Repository.
func Repositories(ctx context.Context, opts Options, organization string) ([]Listed, error) {
	if !organizationName.MatchString(organization) {
		return nil, fault.Usagef("%q is not an organisation's name", organization).
			Hintf("give the name alone: for github.com/acme, that is acme")
	}
	opts.Repository = organization + "/any" // no request names it
	c, err := New(opts)
	if err != nil {
		return nil, err
	}
	// In the default order, newest first, a repository created meanwhile would shift every page.
	listed, err := all(func(o gogithub.ListOptions) ([]*gogithub.Repository, *gogithub.Response, error) {
		return c.rest.Repositories.ListByOrg(ctx, organization, &gogithub.RepositoryListByOrgOptions{Sort: "full_name", ListOptions: o})
	}, func(r *gogithub.Repository) Listed { return Listed{repositoryOf(r), r.GetArchived()} })
	if r := refusalOf(err); r != nil && (r.forbidden || r.status == http.StatusNotFound) {
		return nil, fault.New("cannot list the repositories of %s: %w", organization, r).Quoting(detail(r)).
			Hintf("check that %s is an organisation, not a person, and that the token has access to it", organization)
	}
	return listed, c.explain(err, readMetadata, "list the repositories of %s", organization)
}
