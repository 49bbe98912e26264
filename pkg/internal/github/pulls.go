package github

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

// pull adds what go-github does not know of a pull request.
type pull struct {
	gogithub.PullRequest
	Stack struct{ Base struct{ Ref string } }
}

func pullRequestOf(p pull) review.PullRequest {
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
		StackBase:        p.Stack.Base.Ref,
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
	var p pull
	_, err := c.get(ctx, fmt.Sprint("/pulls/", number), &p)
	if err == nil && (p.GetHead().GetSHA() == "" || p.GetBase().GetRepo().GetDefaultBranch() == "") {
		err = errors.New("it names no head or no default branch")
	}
	if err != nil {
		return review.PullRequest{}, c.explain(err, readPulls, "read pull request #%d", number)
	}
	return pullRequestOf(p), nil
}

func (c *Client) pulls(ctx context.Context, path string, filter url.Values) lister[pull] {
	return func(o gogithub.ListOptions) (page []pull, resp *gogithub.Response, err error) {
		filter.Set("page", strconv.Itoa(o.Page))
		filter.Set("per_page", strconv.Itoa(o.PerPage))
		resp, err = c.get(ctx, path+"?"+filter.Encode(), &page)
		return page, resp, err
	}
}

// FromBranch lists the pull requests, in any state, from an owner's
// branch, newest first.
func (c *Client) FromBranch(ctx context.Context, owner, branch string) ([]review.PullRequest, error) {
	if owner == "" { // a deleted account; GitHub would ignore the filter
		return nil, nil
	}
	found, err := all(c.pulls(ctx, "/pulls", url.Values{"state": {"all"}, "head": {owner + ":" + branch}}), pullRequestOf)
	found = slices.DeleteFunc(found, func(pr review.PullRequest) bool {
		return pr.HeadBranch != branch || !strings.EqualFold(pr.HeadOwner, owner)
	})
	return found, c.explain(err, readPulls, "list the pull requests from %s:%s", owner, branch)
}

// Merged lists the count pull requests that were merged last, newest first.
func (c *Client) Merged(ctx context.Context, count int) ([]review.PullRequest, error) {
	if count <= 0 {
		return nil, nil
	}
	// GitHub cannot sort by the time of merging, but a merge is an update: once
	// updates are older than our oldest merge, no later merge can follow.
	var found []review.PullRequest
	list := c.pulls(ctx, "/pulls", url.Values{"state": {"closed"}, "sort": {"updated"}, "direction": {"desc"}})
	err := walk(fullPage, list, func(p pull) bool {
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
	list := c.pulls(ctx, "/pulls", url.Values{"state": {"all"}, "sort": {"updated"}, "direction": {"desc"}})
	err := walk(pollPage, list, func(p pull) bool {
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

const targetChangedQuery = `query($id: ID!, $after: String) {
	node(id: $id) { ... on PullRequest {
		timelineItems(first: 100, after: $after, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT, BASE_REF_FORCE_PUSHED_EVENT]) {
			pageInfo { hasNextPage endCursor }
			nodes { ... on BaseRefChangedEvent { createdAt } ... on AutomaticBaseChangeSucceededEvent { createdAt } ... on BaseRefForcePushedEvent { createdAt } }
		}
	} }
}`

// TargetChanged is when a pull request's target last became another branch, or was force-pushed; or zero.
func (c *Client) TargetChanged(ctx context.Context, nodeID string) (time.Time, error) {
	return c.lastEvent(ctx, targetChangedQuery, nodeID)
}
