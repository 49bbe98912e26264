package github

import (
	"context"
	"errors"
	"strings"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

func repositoryOf(r *gogithub.Repository) review.Repository {
	return review.Repository{ID: r.GetID(), FullName: r.GetFullName(), URL: r.GetHTMLURL(), DefaultBranch: r.GetDefaultBranch()}
}

// Repository reads the repository. A pull request carries it too.
func (c *Client) Repository(ctx context.Context) (review.Repository, error) {
	repo, _, err := c.rest.Repositories.Get(ctx, c.owner, c.name)
	if err == nil && repo.GetDefaultBranch() == "" {
		err = errors.New("it names no default branch")
	}
	return repositoryOf(repo), c.explain(err, readMetadata, "read the repository %s", c.fullName())
}

// MergeBase returns the merge base of two commits or branches, or ErrNoCommonAncestor.
func (c *Client) MergeBase(ctx context.Context, base, head string) (string, error) {
	// The first page carries the patches, which GitHub can fail to make for a large
	// change. Every page has the merge base, even one past the last commit.
	comparison, _, err := c.rest.Repositories.CompareCommits(ctx, c.owner, c.name, base, head,
		&gogithub.ListOptions{PerPage: 1, Page: 2})
	if says(err, "no common ancestor") {
		return "", explainAs(err, ErrNoCommonAncestor, "compare %s with %s", head, base).
			Hintf("rebase the change onto the target branch")
	}
	sha := comparison.GetMergeBaseCommit().GetSHA()
	if err == nil && sha == "" {
		err = errors.New("it names no merge base")
	}
	return sha, c.explain(err, readContents, "compare %s with %s", head, base)
}

// State is the state of a commit status.
type State string

// The states.
const (
	StatePending State = "pending"
	StateSuccess State = "success"
	StateFailure State = "failure"
	StateError   State = "error"
)

// CommitStatus is one line among a commit's checks.
type CommitStatus struct {
	Context     string
	State       State
	Description string
	TargetURL   string // optional
}

const maxStatusDescription = 140

// SetStatus sets a commit status, with its description cut to what GitHub takes.
func (c *Client) SetStatus(ctx context.Context, sha string, status CommitStatus) error {
	// GitHub refuses a description with a character of four bytes.
	description := strings.Map(func(r rune) rune {
		if r > 0xFFFF {
			return '\uFFFD'
		}
		return r
	}, status.Description)
	_, _, err := c.rest.Repositories.CreateStatus(repeatable(ctx), c.owner, c.name, sha, &gogithub.RepoStatus{
		Context:     &status.Context,
		State:       new(string(status.State)),
		Description: new(text.Clip(description, maxStatusDescription)),
		TargetURL:   optional(status.TargetURL),
	})
	return c.explain(err, writeStatuses, "set the status of %.12s", sha)
}

// optional leaves a zero value out of a request.
func optional[T comparable](value T) *T {
	var zero T
	if value == zero {
		return nil
	}
	return &value
}
