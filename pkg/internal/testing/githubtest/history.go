package githubtest

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// replay copies a branch's commits onto base, each under a new id as on GitHub.
func (r *Repo) replay(base, head string) string {
	tip := base
	for commit := range strings.FieldsSeq(r.git("rev-list", "--reverse", "--no-merges", base+".."+head)) {
		tree := r.git("merge-tree", "--write-tree", "--no-messages", base, commit)
		tip = r.commitTree(tree, r.git("log", "-1", "--format=%B", commit), "-p", tip)
	}
	return tip
}

func listCommits(c *call) reply {
	tip := c.repo.resolve(cmp.Or(c.query("sha"), c.repo.defaultBranch))
	if tip == "" {
		return notFound()
	}
	return page(c, strings.Fields(c.repo.git("rev-list", tip)), c.repo.commitJSON)
}

// listCommitPulls gives the merged pull request that brought a commit in.
func listCommitPulls(c *call) reply {
	sha := c.repo.resolve(c.PathValue("sha"))
	if sha == "" {
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.PathValue("sha"))
	}
	pulls := slices.DeleteFunc(c.repo.pulls(), func(p *Pull) bool {
		return p.mergedAs == "" || !strings.Contains(c.repo.git("rev-list", p.base+".."+p.mergedAs), sha)
	})
	return page(c, pulls, (*Pull).listJSON)
}
