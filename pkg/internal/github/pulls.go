package github

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

func pullRequestOf(p *gogithub.PullRequest) review.PullRequest {
	pr := review.PullRequest{
		Repository:       repositoryOf(p.GetBase().GetRepo()),
		Number:           p.GetNumber(),
		NodeID:           p.GetNodeID(),
		URL:              p.GetHTMLURL(),
		Title:            p.GetTitle(),
		Body:             p.GetBody(),
		Author:           userOf(p.GetUser()),
		Open:             p.GetState() == "open",
		Draft:            p.GetDraft(),
		Conflicts:        p.Mergeable != nil && !*p.Mergeable,
		Target:           p.GetBase().GetRef(),
		Base:             p.GetBase().GetSHA(),
		Head:             p.GetHead().GetSHA(),
		HeadBranch:       p.GetHead().GetRef(),
		HeadOwner:        p.GetHead().GetUser().GetLogin(),
		HeadRepositoryID: p.GetHead().GetRepo().GetID(),
		AutoMergeBy:      userOf(p.GetAutoMerge().GetEnabledBy()),
		Merged:           p.GetMergedAt().Time,
		Created:          p.GetCreatedAt().Time,
		Updated:          p.GetUpdatedAt().Time,
	}
	if !pr.Merged.IsZero() { // until then this is a trial merge
		pr.MergedAs = p.GetMergeCommitSHA()
	}
	for _, label := range p.Labels {
		pr.Labels = append(pr.Labels, label.GetName())
	}
	return pr
}

// PullRequest reads a pull request, and with it the repository. Only this call
// sets Conflicts; GitHub's lists do not tell.
func (c *Client) PullRequest(ctx context.Context, number int) (review.PullRequest, error) {
	p, _, err := c.rest.PullRequests.Get(ctx, c.owner, c.name, number)
	if err == nil && (p.GetHead().GetSHA() == "" || p.GetBase().GetRepo().GetDefaultBranch() == "") {
		err = errors.New("it names no head or no default branch")
	}
	if err != nil {
		return review.PullRequest{}, c.explain(err, readPulls, "read pull request #%d", number)
	}
	return pullRequestOf(p), nil
}

func (c *Client) pulls(ctx context.Context, filter gogithub.PullRequestListOptions) lister[*gogithub.PullRequest] {
	return func(page gogithub.ListOptions) ([]*gogithub.PullRequest, *gogithub.Response, error) {
		filter.ListOptions = page
		return c.rest.PullRequests.List(ctx, c.owner, c.name, &filter)
	}
}

// FromBranch lists the pull requests, in any state, from an owner's
// branch, newest first.
func (c *Client) FromBranch(ctx context.Context, owner, branch string) ([]review.PullRequest, error) {
	if owner == "" { // a deleted account; GitHub would ignore the filter
		return nil, nil
	}
	found, err := all(c.pulls(ctx, gogithub.PullRequestListOptions{State: "all", Head: owner + ":" + branch}), pullRequestOf)
	found = slices.DeleteFunc(found, func(pr review.PullRequest) bool {
		return pr.HeadBranch != branch || !strings.EqualFold(pr.HeadOwner, owner)
	})
	return found, c.explain(err, readPulls, "list the pull requests from %s:%s", owner, branch)
}

// OpenWithHead lists the open pull requests whose head is a commit. It reads all
// open ones, as GitHub's lookup by commit can miss those from forks.
func (c *Client) OpenWithHead(ctx context.Context, sha string) ([]review.PullRequest, error) {
	found, err := c.Open(ctx)
	return slices.DeleteFunc(found, func(pr review.PullRequest) bool { return pr.Head != sha }), err
}

// Merged lists the count pull requests that were merged last, newest first.
func (c *Client) Merged(ctx context.Context, count int) ([]review.PullRequest, error) {
	if count <= 0 {
		return nil, nil
	}
	// GitHub cannot sort by the time of merging, but a merge is an update: once
	// updates are older than our oldest merge, no later merge can follow.
	var found []review.PullRequest
	list := c.pulls(ctx, gogithub.PullRequestListOptions{State: "closed", Sort: "updated", Direction: "desc"})
	err := walk(fullPage, list, func(p *gogithub.PullRequest) bool {
		pr := pullRequestOf(p)
		if !pr.Merged.IsZero() && !hasNumber(found, pr.Number) {
			found = append(found, pr)
			slices.SortStableFunc(found, func(a, b review.PullRequest) int { return b.Merged.Compare(a.Merged) })
			found = found[:min(len(found), count)]
		}
		return len(found) < count || pr.Updated.After(found[count-1].Merged)
	})
	if err != nil {
		return nil, c.explain(err, readPulls, "list the merged pull requests")
	}
	return found, nil
}

// UpdatedSince lists the pull requests, open or not, that were updated at or
// after a time, newest first. With a cache, an idle repository answers 304.
func (c *Client) UpdatedSince(ctx context.Context, since time.Time) ([]review.PullRequest, error) {
	var found []review.PullRequest
	list := c.pulls(ctx, gogithub.PullRequestListOptions{State: "all", Sort: "updated", Direction: "desc"})
	err := walk(pollPage, list, func(p *gogithub.PullRequest) bool {
		pr := pullRequestOf(p)
		recent := !pr.Updated.Before(since.Truncate(time.Second))
		if recent && !hasNumber(found, pr.Number) {
			found = append(found, pr)
		}
		return recent
	})
	if err != nil {
		return nil, c.explain(err, readPulls, "list the pull requests of %s", c.fullName())
	}
	return found, nil
}

// hasNumber finds a pull request that an update pushed onto the next page too.
func hasNumber(prs []review.PullRequest, number int) bool {
	return slices.ContainsFunc(prs, func(pr review.PullRequest) bool { return pr.Number == number })
}
