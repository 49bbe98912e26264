package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	gogithub "github.com/google/go-github/v66/github"
)

// The types of rule that bear on a review.
const (
	RuleStatusChecks = "required_status_checks"
	RuleWorkflows    = "workflows"
	RulePullRequest  = "pull_request"
	RuleMergeQueue   = "merge_queue"
)

// A Rule is one rule of an active ruleset.
type Rule struct {
	Type       string
	RulesetID  int64 `json:"ruleset_id"`
	Parameters struct {
		Checks       []RequiredCheck `json:"required_status_checks"`
		Workflows    []RequiredWorkflow
		CodeOwners   bool     `json:"require_code_owner_review"`
		DismissStale bool     `json:"dismiss_stale_reviews_on_push"`
		LastPush     bool     `json:"require_last_push_approval"`
		MergeMethods []string `json:"allowed_merge_methods"`
	}
}

// A RequiredCheck is a check or a status that must pass.
type RequiredCheck struct {
	Context string
	// AppID is the only App that may report it. Below 1, anyone may.
	AppID int64 `json:"integration_id"`
}

// A RequiredWorkflow is a workflow that must pass, as it stands in some repository.
type RequiredWorkflow struct {
	Path, Ref, SHA string
	RepositoryID   int64 `json:"repository_id"`
}

// get reads a path below the repository, where go-github's own types lose too much.
func (c *Client) get(ctx context.Context, path string, into any) (*gogithub.Response, error) {
	req, err := c.rest.NewRequest(http.MethodGet, "repos/"+c.fullName()+path, nil)
	if err != nil {
		return nil, err
	}
	return c.rest.Do(ctx, req, into)
}

// BranchRules lists the rules in force on a branch, the organisation's included. It can
// fail with ErrNotOnPlan.
func (c *Client) BranchRules(ctx context.Context, branch string) ([]Rule, error) {
	rules, err := all(func(o gogithub.ListOptions) (page []Rule, resp *gogithub.Response, err error) {
		resp, err = c.get(ctx, fmt.Sprintf("/rules/branches/%s?per_page=%d&page=%d", url.PathEscape(branch), o.PerPage, o.Page), &page)
		return page, resp, err
	}, func(r Rule) Rule { return r })
	if says(err, "make this repository public") {
		return nil, explainAs(err, ErrNotOnPlan, "read the rules of %s", branch).
			Hintf("make the repository public, or move to GitHub Pro or Team")
	}
	return rules, c.explain(err, readMetadata, "read the rules of %s", branch)
}

// A Ruleset says who is above its rules.
type Ruleset struct {
	ID   int64
	Name string
	// Bypass is nil, not empty, for a token that may not edit the ruleset.
	Bypass []BypassActor `json:"bypass_actors"`
	// ViewerBypass is "never", "" if GitHub does not say, or when this token may bypass.
	ViewerBypass string `json:"current_user_can_bypass"`
}

// A BypassActor is a role, team, App, key or person that a ruleset does not bind.
type BypassActor struct {
	Type string `json:"actor_type"`
	ID   int64  `json:"actor_id"`
}

// Ruleset reads a ruleset of the repository or of its organisation.
func (c *Client) Ruleset(ctx context.Context, id int64) (Ruleset, error) {
	var set Ruleset
	_, err := c.get(ctx, fmt.Sprintf("/rulesets/%d?includes_parents=true", id), &set)
	return set, c.explain(identified(set.ID, err), readMetadata, "read ruleset %d", id)
}

// Protection is the part of classic branch protection that any reader sees.
type Protection struct {
	Enabled bool
	Checks  []RequiredCheck
	// Enforcement is whom the checks bind: "everyone", "non_admins", or "" if GitHub does not say.
	Enforcement string
}

// Protection reads a branch's classic protection.
func (c *Client) Protection(ctx context.Context, branch string) (Protection, error) {
	var answer struct {
		Name       string
		Protected  bool
		Protection *struct {
			Enabled  bool
			Required struct {
				Enforcement string `json:"enforcement_level"`
				Checks      []gogithub.RequiredStatusCheck
			} `json:"required_status_checks"`
		}
	}
	_, err := c.get(ctx, "/branches/"+url.PathEscape(branch), &answer)
	if err == nil && (answer.Name == "" || answer.Protected && answer.Protection == nil) {
		err = errors.New("it leaves the protection out")
	}
	if err != nil || answer.Protection == nil || !answer.Protection.Enabled {
		return Protection{}, c.explain(err, readContents, "read the protection of %s", branch)
	}
	required := answer.Protection.Required
	if required.Enforcement == "off" {
		return Protection{Enabled: true}, nil
	}
	p := Protection{Enabled: true, Enforcement: required.Enforcement}
	for _, check := range required.Checks {
		p.Checks = append(p.Checks, RequiredCheck{check.Context, check.GetAppID()})
	}
	return p, nil
}

// Approvals is what classic branch protection asks of reviews.
type Approvals struct{ CodeOwners, DismissStale, LastPush bool }

// ProtectionApprovals reads the part of a protected branch's settings that only an administrator sees.
func (c *Client) ProtectionApprovals(ctx context.Context, branch string) (Approvals, error) {
	p, _, err := c.rest.Repositories.GetBranchProtection(ctx, c.owner, c.name, branch)
	reviews := p.GetRequiredPullRequestReviews()
	if err != nil || reviews == nil {
		return Approvals{}, c.explain(err, readMetadata, "read which approvals %s needs", branch)
	}
	return Approvals{reviews.RequireCodeOwnerReviews, reviews.DismissStaleReviews, reviews.RequireLastPushApproval}, nil
}

// HasMergeQueue reports whether a branch has a merge queue, by a ruleset or by classic protection.
func (c *Client) HasMergeQueue(ctx context.Context, branch string) (bool, error) {
	var data struct {
		Repository *struct{ MergeQueue *struct{ ID string } }
	}
	err := c.graphQL(ctx, `query($owner: String!, $name: String!, $branch: String!) {
		repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) { id } } }`,
		variables{Owner: c.owner, Name: c.name, Branch: branch}, &data)
	if err == nil && data.Repository == nil {
		err = errors.New("it names no repository")
	}
	return err == nil && data.Repository.MergeQueue != nil, c.explain(err, readMetadata, "learn whether %s has a merge queue", branch)
}
