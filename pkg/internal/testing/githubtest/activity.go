package githubtest

import (
	"slices"
	"time"
)

// LimitPoints leaves that many points of GraphQL's rate limit. Each query that asks
// how many remain takes one. Without this the server has no limit, and says null.
func (s *Server) LimitPoints(remaining int) {
	defer s.lock()()
	s.points = &remaining
}

func (c *call) rateLimit(object) any {
	if c.s.points == nil {
		return nil
	}
	*c.s.points = max(*c.s.points-1, 0)
	return object{"__typename": "RateLimit", "remaining": *c.s.points, "resetAt": c.s.now().Add(time.Hour)}
}

// pullRequests serves a repository's pull requests, the latest first.
func (c *call) pullRequests(r *Repo) resolver {
	return func(args object) any {
		if !c.token.may(r, reading("pull-requests")) {
			return c.forbidden()
		}
		pulls := r.pulls()
		if order, _ := args["orderBy"].(map[string]any); order["field"] == "UPDATED_AT" {
			slices.SortStableFunc(pulls, func(a, b *Pull) int { return a.updated.Compare(b.updated) })
		}
		var nodes []any
		for _, p := range slices.Backward(pulls) {
			if states := args.list("states"); states == nil || slices.Contains(states, p.state()) {
				nodes = append(nodes, p.listedNode())
			}
		}
		return connection("PullRequestConnection", nodes, args)
	}
}

func (p *Pull) state() string {
	switch {
	case p.mergedAs != "":
		return "MERGED"
	case p.open():
		return "OPEN"
	}
	return "CLOSED"
}

// conversation is the fields of a pull request that list what was said on it.
func (p *Pull) conversation() object {
	return object{
		"comments": resolver(func(args object) any {
			var nodes []any
			for _, c := range p.comments {
				node := object{"__typename": "IssueComment", "body": c.Body, "createdAt": c.Created, "author": actorNode(c.Author)}
				if c.Editor.ID != 0 {
					node["lastEditedAt"] = c.Updated
				}
				nodes = append(nodes, node)
			}
			return connection("IssueCommentConnection", nodes, args)
		}),
		"reviews": resolver(func(args object) any {
			var nodes []any
			for _, r := range p.reviews {
				nodes = append(nodes, object{"__typename": "PullRequestReview", "body": r.Body, "createdAt": r.Submitted, "author": actorNode(r.Author)})
			}
			return connection("PullRequestReviewConnection", nodes, args)
		}),
	}
}
