package githubtest

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

func (c *call) queryRoot() object {
	return object{
		"__typename": "Query",
		// Even a bot is a User here, and keeps the suffix of its login.
		"viewer":    object{"__typename": "User", "login": c.token.user.Login, "databaseId": c.token.user.ID},
		"node":      resolver(func(args object) any { return c.node(args.text("id")) }),
		"nodes":     resolver(c.nodes),
		"rateLimit": resolver(c.rateLimit),
		"repository": resolver(func(args object) any {
			name := args.text("owner") + "/" + args.text("name")
			if r := c.s.repo(name); c.token.sees(r) {
				return object{"__typename": "Repository", "pullRequest": c.pullByNumber(r), "mergeQueue": c.mergeQueue(r), "databaseId": r.ID, "pullRequests": c.pullRequests(r)}
			}
			return problem{"NOT_FOUND", "Could not resolve to a Repository with the name '" + name + "'."}
		}),
	}
}

func (c *call) mutationRoot() object {
	return object{
		"__typename":                  "Mutation",
		"minimizeComment":             resolver(c.minimizeComment),
		"enablePullRequestAutoMerge":  resolver(c.enableAutoMerge),
		"disablePullRequestAutoMerge": resolver(c.disableAutoMerge),
		"resolveReviewThread":         c.setResolved(true, "ResolveReviewThreadPayload"),
		"unresolveReviewThread":       c.setResolved(false, "UnresolveReviewThreadPayload"),
	}
}

func noNode(id string) problem {
	return problem{"NOT_FOUND", "Could not resolve to a node with the global id of '" + id + "'"}
}

func (c *call) forbidden() problem { return problem{"FORBIDDEN", c.token.denial()} }

// find looks a node up among the repositories that the token sees.
func (c *call) find(id string) (*Pull, *Comment) {
	for _, r := range c.s.repos {
		if !c.token.sees(r) {
			continue
		}
		for _, t := range r.threads {
			if t.NodeID == id {
				return t.pull, nil
			}
			if i := slices.IndexFunc(t.comments, func(c *Comment) bool { return c.NodeID == id }); i >= 0 {
				return nil, t.comments[i]
			}
		}
	}
	return nil, nil
}

func (c *call) node(id string) any {
	if t := c.findReviewThread(id); t != nil {
		return c.reviewThreadNode(t)
	}
	pull, comment := c.find(id)
	switch {
	case pull != nil:
		return c.pullNode(pull)
	case comment == nil:
		return noNode(id)
	case !c.token.may(comment.thread.repo, reading("pull-requests")),
		comment.thread.repo.settings.EditorsHidden && !c.token.may(comment.thread.repo, reading("issues")):
		return c.forbidden()
	}
	node := object{"__typename": "IssueComment", "id": id}
	if comment.Editor.ID != 0 {
		node["editor"], node["lastEditedAt"] = actorNode(comment.Editor), comment.Updated
	}
	return node
}

func (c *call) nodes(args object) any {
	ids := args.list("ids")
	if len(ids) > 100 {
		return problem{"ARGUMENT_LIMIT", "You may not provide more than 100 node ids."}
	}
	nodes := make([]any, len(ids))
	for i, id := range ids {
		nodes[i] = c.node(id)
	}
	return nodes
}

func actorNode(u review.User) object {
	return object{"__typename": userType(u), "login": strings.TrimSuffix(u.Login, "[bot]"), "databaseId": u.ID}
}

func (c *call) pullByNumber(r *Repo) resolver {
	return func(args object) any {
		number, _ := strconv.Atoi(fmt.Sprint(args["number"])) // nothing has the number 0
		if t := r.thread(number); t != nil && t.pull != nil {
			return c.pullNode(t.pull)
		}
		return problem{"NOT_FOUND", fmt.Sprintf("Could not resolve to a PullRequest with the number of %d.", number)}
	}
}

func (c *call) pullNode(p *Pull) any {
	if !c.token.may(p.repo, reading("pull-requests")) {
		return c.forbidden()
	}
	node := object{
		"__typename": "PullRequest", "id": p.NodeID, "number": p.Number, "headRefOid": p.head,
		"timelineItems": resolver(p.timelineItems), "closingIssuesReferences": c.closingIssues(p), "reviewThreads": c.reviewThreads(p),
	}
	if p.autoMerge != (AutoMerge{}) {
		node["autoMergeRequest"] = object{"__typename": "AutoMergeRequest", "enabledAt": p.autoMerge.At}
	}
	return node.with(p.conversation())
}

// closingIssues is empty unless the target is the default branch: only there do the keywords count.
func (c *call) closingIssues(p *Pull) resolver {
	return func(args object) any {
		var nodes []any
		for _, issue := range p.closes() {
			switch {
			case p.target != p.repo.defaultBranch || !c.token.sees(issue.repo):
			case !c.token.may(issue.repo, reading("issues")):
				nodes = append(nodes, c.forbidden())
			default:
				nodes = append(nodes, object{
					"__typename": "Issue", "number": issue.Number, "title": issue.title, "body": issue.body,
					"repository": object{"__typename": "Repository", "databaseId": issue.repo.ID},
				})
			}
		}
		return connection("IssueConnection", nodes, args)
	}
}

func (p *Pull) timelineItems(args object) any {
	wanted := args.list("itemTypes")
	var nodes []any
	for _, e := range p.timeline {
		isKind := func(itemType string) bool { return strings.EqualFold(strings.ReplaceAll(itemType, "_", ""), e.kind) }
		if wanted == nil || slices.ContainsFunc(wanted, isKind) {
			nodes = append(nodes, object{"__typename": e.kind, "actor": actorNode(e.actor), "createdAt": e.at, "reasonCode": orNull(e.reasonCode)})
		}
	}
	return connection("PullRequestTimelineItemsConnection", nodes, args)
}

// mergeQueue is null for a branch with nothing queued, unless its rules give it a queue.
func (c *call) mergeQueue(r *Repo) resolver {
	return func(args object) any {
		if r.settings.QueueHidden && c.token.only != nil {
			return c.forbidden()
		}
		var nodes []any
		branch := cmp.Or(args.text("branch"), r.defaultBranch)
		for i, e := range r.queueOf(branch) {
			nodes = append(nodes, object{
				"__typename": "MergeQueueEntry", "position": i + 1, "pullRequest": c.pullNode(e.Pull),
				"baseCommit": object{"__typename": "Commit", "oid": e.Base}, "headCommit": object{"__typename": "Commit", "oid": e.Head},
			})
		}
		if nodes == nil && !r.hasMergeQueue(branch) {
			return nil
		}
		return object{"__typename": "MergeQueue", "id": nodeID("MQ", r.ID), "entries": resolver(func(args object) any {
			return connection("MergeQueueEntryConnection", nodes, args)
		})}
	}
}

// connection is one page of nodes. A cursor is a count of the nodes before it.
func connection(typeName string, nodes []any, args object) any {
	first, _ := strconv.Atoi(fmt.Sprint(args["first"]))
	if first < 1 || first > 100 {
		return problem{"MISSING_PAGINATION_BOUNDARIES", "You must provide a `first` value from 1 to 100."}
	}
	start, _ := strconv.Atoi(args.text("after"))
	start = min(max(start, 0), len(nodes))
	end := min(start+first, len(nodes))
	return object{
		"__typename": typeName, "nodes": nodes[start:end],
		"pageInfo": object{"__typename": "PageInfo", "hasNextPage": end < len(nodes), "endCursor": strconv.Itoa(end)},
	}
}

func (c *call) minimizeComment(args object) any {
	id := args.input().text("subjectId")
	_, comment := c.find(id)
	if comment == nil {
		return noNode(id)
	}
	if !c.token.mayModerate(comment) {
		return c.forbidden()
	}
	comment.Minimized = args.input().text("classifier")
	return object{"__typename": "MinimizeCommentPayload"}
}

// changeAutoMerge hands on the pull request, if the token may merge it.
func (c *call) changeAutoMerge(args object, then func(*Pull) any) any {
	id := args.input().text("pullRequestId")
	p, _ := c.find(id)
	if p == nil {
		return noNode(id)
	}
	if !c.token.may(p.repo, writing("pull-requests")) || !c.token.may(p.repo, writing("contents")) {
		return c.forbidden()
	}
	return then(p)
}

func (c *call) enableAutoMerge(args object) any {
	return c.changeAutoMerge(args, func(p *Pull) any {
		method := Method(strings.ToLower(args.input().text("mergeMethod")))
		auto := AutoMerge{By: c.token.user, Method: cmp.Or(method, MergeCommit), Head: args.input().text("expectedHeadOid")}
		if objection := p.autoMergeObjection(auto); objection != "" {
			return problem{"UNPROCESSABLE", objection}
		}
		p.startAutoMerge(auto)
		return object{"__typename": "EnablePullRequestAutoMergePayload"}
	})
}

func (c *call) disableAutoMerge(args object) any {
	return c.changeAutoMerge(args, func(p *Pull) any {
		if p.autoMerge == (AutoMerge{}) {
			return problem{"UNPROCESSABLE", "Can't disable auto-merge for this pull request."}
		}
		p.stopAutoMerge(c.token.user, manuallyDisabled)
		return object{"__typename": "DisablePullRequestAutoMergePayload"}
	})
}
