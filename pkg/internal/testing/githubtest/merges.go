package githubtest

import (
	"strconv"
	"strings"
)

// listedNode is a pull request as a repository's list has it.
func (p *Pull) listedNode() object {
	node := object{
		"__typename": "PullRequest", "id": p.NodeID, "number": p.Number, "url": p.web(), "title": p.title, "body": p.body,
		"author": actorNode(p.author), "state": p.state(), "updatedAt": p.updated, "additions": p.lineCount(0), "deletions": p.lineCount(1),
	}
	if p.mergedAs != "" {
		node["mergedAt"], node["mergeCommit"] = p.mergedAt, object{"__typename": "Commit", "oid": p.mergedAs}
	}
	return node.with(p.conversation())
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
