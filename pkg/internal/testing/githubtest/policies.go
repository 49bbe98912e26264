package githubtest

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/bmatcuk/doublestar/v4"
)

// A policy says which events may start some workflows.
type policy struct {
	id          int64
	Name        string
	Enforcement string
	// SourceType is "Repository" unless the JSON says that it is inherited.
	SourceType string `json:"source_type"`
	Conditions struct {
		Path struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"workflow_path"`
	}
	Rules []struct {
		Type       string `json:"type"`
		Parameters struct {
			Events []string `json:"allowed_events,omitzero"`
			Actors []object `json:"allowed_actors,omitzero"`
		} `json:"parameters"`
	}
}

// AddPolicy creates an Actions policy from the JSON that GitHub's API takes.
func (r *Repo) AddPolicy(source string) {
	defer r.s.lock()()
	must(r.addPolicy([]byte(source)))
}

func (r *Repo) addPolicy(source []byte) (*policy, error) {
	p := &policy{id: r.s.nextID(), SourceType: "Repository"}
	p.Conditions.Path.Include, p.Conditions.Path.Exclude = []string{"~ALL"}, []string{}
	if err := json.Unmarshal(source, p); err != nil {
		return nil, err
	}
	r.policies = append(r.policies, p)
	return p, nil
}

// BecomeEnterpriseServer makes the server one that has no Actions policies, and names its version in each answer.
func (s *Server) BecomeEnterpriseServer() { s.enterprise.Store(true) }

func (p *policy) binds(path string) bool {
	matches := func(pattern string) bool { return pattern == "~ALL" || doublestar.MatchUnvalidated(pattern, path) }
	paths := p.Conditions.Path
	return p.Enforcement == "active" && (len(paths.Include) == 0 || slices.ContainsFunc(paths.Include, matches)) && !slices.ContainsFunc(paths.Exclude, matches)
}

// allows reports whether an event may start a workflow. Every rule must list the event.
// Without any, a public repository refuses pull_request_target.
func (r *Repo) allows(event, path string) bool {
	allowed := event != "pull_request_target" || !r.settings.Public || r.s.enterprise.Load()
	for _, p := range r.policies {
		for _, rule := range p.Rules {
			if rule.Type != "restrict_action_events" || !p.binds(path) {
				continue
			}
			if allowed = slices.Contains(rule.Parameters.Events, event); !allowed {
				return false
			}
		}
	}
	return allowed
}

func withPolicies(handle func(*call) reply) func(*call) reply {
	return func(c *call) reply {
		switch {
		case c.s.enterprise.Load():
			return notFound()
		case !c.administers("administration"):
			return refuse(http.StatusForbidden, c.token.denial())
		}
		return handle(c)
	}
}

// summary is a policy as the list shows it, without its conditions and rules.
func (p *policy) summary() object {
	return object{"id": p.id, "name": p.Name, "target": "actions", "source_type": p.SourceType, "source": "org", "enforcement": p.Enforcement}
}

func (p *policy) json() object {
	return p.summary().with(object{"conditions": p.Conditions, "rules": p.Rules})
}

func listPolicies(c *call) reply {
	policies := slices.DeleteFunc(slices.Clone(c.repo.policies), func(p *policy) bool {
		return p.SourceType != "Repository" && c.query("has_parents") == "false"
	})
	return countedPage(c, "policies", policies, (*policy).summary)
}

func getPolicy(c *call) reply {
	for _, p := range c.repo.policies {
		if p.id == c.id() {
			return ok(p.json())
		}
	}
	return notFound()
}

func createPolicy(c *call) reply {
	source, _ := io.ReadAll(c.Body) // a part of it does not parse
	p, err := c.repo.addPolicy(source)
	if err != nil {
		return badJSON()
	}
	return created(p.json())
}
