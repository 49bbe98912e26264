package github

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
)

// A QueueEntry is a pull request in a merge queue.
type QueueEntry struct {
	// Position counts from 1. It is 0 where GitHub does not tell.
	Position int
	// Base is the commit that the entry builds on, and Head the one that the queue
	// made for it. Both are "" until the queue has got that far.
	Base, Head      string
	Number          int
	PullRequestHead string
}

const queueQuery = `query($owner: String!, $name: String!, $branch: String!, $after: String) {
	repository(owner: $owner, name: $name) { mergeQueue(branch: $branch) {
		entries(first: 100, after: $after) {
			pageInfo { hasNextPage endCursor }
			nodes { position baseCommit { oid } headCommit { oid } pullRequest { number headRefOid } }
		}
	} }
}`

type queueNode struct {
	Position               int
	BaseCommit, HeadCommit struct{ OID string }
	PullRequest            struct {
		Number     int
		HeadRefOID string
	}
}

// MergeQueue lists a branch's merge queue, front first. A branch without one has no
// entries. A job's token may be refused the queue, or shown none. The entries then
// come from the queue's branches, in no order.
func (c *Client) MergeQueue(ctx context.Context, branch string) ([]QueueEntry, error) {
	var entries []QueueEntry
	for vars := (variables{Owner: c.owner, Name: c.name, Branch: branch}); ; {
		var data struct {
			Repository struct {
				MergeQueue *struct{ Entries connection[queueNode] }
			}
		}
		err := c.graphQL(ctx, queueQuery, vars, &data)
		if r := refusalOf(err); r != nil && r.forbidden || err == nil && data.Repository.MergeQueue == nil {
			return c.queueFromBranches(ctx, branch)
		}
		if err != nil {
			return nil, c.explain(err, readPulls, "read the merge queue of %s", branch)
		}
		page := data.Repository.MergeQueue.Entries
		for _, n := range page.Nodes {
			entries = append(entries, QueueEntry{n.Position, n.BaseCommit.OID, n.HeadCommit.OID, n.PullRequest.Number, n.PullRequest.HeadRefOID})
		}
		if vars.After = page.PageInfo.EndCursor; !page.PageInfo.HasNextPage {
			slices.SortFunc(entries, func(a, b QueueEntry) int { return cmp.Compare(a.Position, b.Position) })
			return entries, nil
		}
	}
}

var queueBranchName = regexp.MustCompile(`^pr-(\d{1,9})-([0-9a-f]{40})$`)

// queueFromBranches reads the branches that a queue keeps for its entries, each named
// gh-readonly-queue/TARGET/pr-NUMBER-BASE. A push takes a pull request out of the
// queue, so its present head is the one that was queued.
//
// A name proves less than the queue's own list, since a writer may be able to make such
// a branch. But a commit that can still merge has the queue's branch too, so a false
// name shows as a second claim to it, which is an error.
func (c *Client) queueFromBranches(ctx context.Context, target string) ([]QueueEntry, error) {
	prefix := "refs/heads/gh-readonly-queue/" + target + "/"
	refs, _, err := c.rest.Git.ListMatchingRefs(ctx, c.owner, c.name, &gogithub.ReferenceListOptions{Ref: prefix + "pr-"})
	if err != nil || len(refs) == 0 {
		return nil, c.explain(err, readContents, "list the branches of the merge queue of %s", target)
	}
	open, err := c.Open(ctx)
	if err != nil {
		return nil, err
	}
	heads := map[int]string{}
	for _, pr := range open {
		heads[pr.Number] = pr.Head
	}
	var entries []QueueEntry
	claims := map[string]string{}
	for _, ref := range refs {
		name, commit := queueBranchName.FindStringSubmatch(strings.TrimPrefix(ref.GetRef(), prefix)), ref.GetObject().GetSHA()
		if name == nil {
			continue
		}
		if rival := claims[commit]; rival != "" {
			return nil, fault.New("the merge queue's branches %s and %s both claim commit %.12s", rival, name[0], commit).
				Hintf("delete the one under %s that the queue did not make", prefix)
		}
		claims[commit] = name[0]
		// One that is no longer open was merged, or else leaves its commit unexplained.
		if number, _ := strconv.Atoi(name[1]); heads[number] != "" { // nine digits at most
			entries = append(entries, QueueEntry{Base: name[2], Head: commit, Number: number, PullRequestHead: heads[number]})
		}
	}
	return entries, nil
}
