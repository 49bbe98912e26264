package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	gogithub "github.com/google/go-github/v66/github"
)

// ErrNoPolicies is a server that has no Actions policies, and so blocks no event by default.
var ErrNoPolicies = errors.New("this server has no Actions policies")

// PolicyEvents is the type of rule that lists the events which may start a workflow.
const PolicyEvents = "restrict_action_events"

// An ActionsPolicy limits what may start some workflows.
type ActionsPolicy struct {
	ID          int64
	Name        string
	Enforcement string
	// Source is the repository, organisation or enterprise that has it.
	Source     string
	Conditions struct {
		// Path has patterns for the workflows' files. With none to include, it includes all.
		Path struct{ Include, Exclude []string } `json:"workflow_path"`
	}
	Rules []struct {
		Type       string
		Parameters struct {
			Events []string `json:"allowed_events"`
		}
	}
}

// ActionsPolicies lists the active policies that bind the repository, those of its
// organisation and enterprise included. It needs an administrator's token.
func (c *Client) ActionsPolicies(ctx context.Context) ([]ActionsPolicy, error) {
	listed, err := all(func(o gogithub.ListOptions) ([]ActionsPolicy, *gogithub.Response, error) {
		var page struct{ Policies []ActionsPolicy }
		resp, err := c.get(ctx, fmt.Sprintf("/actions/policies?has_parents=true&per_page=%d&page=%d", o.PerPage, o.Page), &page)
		if Status(err) == http.StatusNotFound && resp.Header.Get("X-GitHub-Enterprise-Version") != "" {
			err = ErrNoPolicies
		}
		return page.Policies, resp, err
	}, func(p ActionsPolicy) ActionsPolicy { return p })
	if errors.Is(err, ErrNoPolicies) {
		return nil, err
	}
	var active []ActionsPolicy
	for _, summary := range listed { // the list leaves out the conditions and the rules
		if summary.Enforcement != "active" {
			continue
		}
		var policy ActionsPolicy
		_, err := c.get(ctx, fmt.Sprint("/actions/policies/", summary.ID), &policy)
		if err := identified(policy.ID, err); err != nil {
			return nil, c.explain(err, readMetadata, "read the Actions policy %q", summary.Name)
		}
		active = append(active, policy)
	}
	return active, c.explain(err, readMetadata, "list the Actions policies")
}
