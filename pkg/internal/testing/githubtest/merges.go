package githubtest

import (
	"slices"
	"strconv"
	"strings"
)

// mergedPulls serves a repository's pullRequests. The fake's schema has the merged
// ones alone, and one order.
func (c *call) mergedPulls(r *Repo) resolver {
	return func(args object) any {
		if !c.token.may(r, reading("pull-requests")) {
			return c.forbidden()
		}
		var nodes []any
		for _, p := range slices.Backward(r.pulls()) {
			if p.mergedAs != "" {
				nodes = append(nodes, p.mergedNode())
			}
		}
		return connection("PullRequestConnection", nodes, args)
	}
}

func (p *Pull) mergedNode() object {
	return object{
		"__typename": "PullRequest", "id": p.NodeID, "number": p.Number, "url": p.web(), "title": p.title, "body": p.body,
		"author": actorNode(p.author), "mergedAt": p.mergedAt, "mergeCommit": object{"__typename": "Commit", "oid": p.mergedAs},
		"additions": p.lineCount(0), "deletions": p.lineCount(1),
	}
}

// lineCount adds up a column of `git diff --numstat`, once a query selects it.
func (p *Pull) lineCount(column int) resolver {
	return func(object) any {
		total := 0
		for line := range strings.Lines(p.repo.git("diff", "--numstat", p.base+"..."+p.head)) {
			count, _ := strconv.Atoi(strings.Fields(line)[column]) // a binary file has "-"
			total += count
		}
		return total
	}
}
