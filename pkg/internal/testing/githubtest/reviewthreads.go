package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"

	"github.com/org/review/pkg/internal/review"
)

// firstReviewCommentID puts these ids beyond 32 bits, where GitHub's are.
const firstReviewCommentID = 1 << 32

// A ReviewThread is an inline comment of a review, and the replies to it.
type ReviewThread struct {
	NodeID   string
	Path     string
	Line     int
	Resolved bool
	Comments []Comment // oldest first
}

type reviewThread struct {
	nodeID   string
	pull     *Pull
	at       InlineComment
	resolved bool
	comments []*reviewComment
}

type reviewComment struct {
	Comment
	in     *reviewThread
	review *Review
}

func (c *reviewComment) pending() bool { return c.review.State == "PENDING" }

// ReviewThreads returns the threads, oldest first, without what is not yet submitted.
func (p *Pull) ReviewThreads() (threads []ReviewThread) {
	defer p.repo.s.lock()()
	for _, t := range p.reviewThreads {
		shown := ReviewThread{NodeID: t.nodeID, Path: t.at.Path, Line: t.at.Line, Resolved: t.resolved}
		for _, c := range t.shownTo(review.User{}) {
			shown.Comments = append(shown.Comments, c.Comment)
		}
		if len(shown.Comments) > 0 {
			threads = append(threads, shown)
		}
	}
	return threads
}

// ReviewInline adds a review with inline comments, as any account. They need not be
// in the diff. With the state PENDING, only that account is shown them.
func (p *Pull) ReviewInline(login, state string, comments ...InlineComment) Review {
	defer p.repo.s.lock()()
	return *p.addReview(&Review{Author: p.repo.s.user(login), State: state, Commit: p.head, Comments: comments})
}

// Reply adds to a thread, as any account. A resolved thread stays resolved.
func (p *Pull) Reply(threadID, login, body string) Comment {
	defer p.repo.s.lock()()
	return p.mustReviewThread(threadID).reply(p.repo.s.user(login), "COMMENTED", body).Comment
}

// DraftReply is Reply in a review that is never submitted.
func (p *Pull) DraftReply(threadID, login, body string) {
	defer p.repo.s.lock()()
	p.mustReviewThread(threadID).reply(p.repo.s.user(login), "PENDING", body)
}

// EditReply replaces the body of any comment in a thread, as any account.
func (p *Pull) EditReply(id int64, login, body string) Comment {
	defer p.repo.s.lock()()
	c := p.mustReviewComment(id)
	c.edit(p.repo.s.user(login), body)
	return c.Comment
}

// DeleteReply deletes any comment in a thread. The thread goes with its last comment.
func (p *Pull) DeleteReply(id int64) {
	defer p.change()()
	gone := p.mustReviewComment(id)
	gone.in.comments = slices.DeleteFunc(gone.in.comments, func(c *reviewComment) bool { return c == gone })
}

// SetResolved resolves a thread or opens it again, as a person does.
func (p *Pull) SetResolved(threadID string, resolved bool) {
	defer p.repo.s.lock()()
	p.mustReviewThread(threadID).resolved = resolved
}

func (p *Pull) startThreads(r *Review) {
	for _, inline := range r.Comments {
		t := &reviewThread{nodeID: nodeID("PRRT", p.repo.s.nextID()), pull: p, at: inline}
		t.add(r, inline.Body)
		p.reviewThreads = append(p.reviewThreads, t)
	}
}

// reply makes a review with no body to hold the reply, as GitHub does.
func (t *reviewThread) reply(author review.User, state, body string) *reviewComment {
	return t.add(t.pull.addReview(&Review{Author: author, State: state, Commit: t.pull.head}), body)
}

func (t *reviewThread) add(r *Review, body string) *reviewComment {
	p := t.pull
	id := firstReviewCommentID + p.repo.s.nextID()
	c := &reviewComment{in: t, review: r, Comment: Comment{
		ID: id, NodeID: nodeID("PRRC", id), URL: fmt.Sprintf("%s#discussion_r%d", p.web(), id),
		Author: r.Author, Body: body, Created: r.Submitted, Updated: r.Submitted, thread: p.Thread,
	}}
	t.comments = append(t.comments, c)
	return c
}

func (t *reviewThread) shownTo(user review.User) []*reviewComment {
	return slices.DeleteFunc(slices.Clone(t.comments), func(c *reviewComment) bool { return c.pending() && !c.Author.Is(user) })
}

func (r *Repo) reviewThread(id string) *reviewThread {
	for _, p := range r.pulls() {
		if i := slices.IndexFunc(p.reviewThreads, func(t *reviewThread) bool { return t.nodeID == id }); i >= 0 {
			return p.reviewThreads[i]
		}
	}
	return nil
}

func (r *Repo) reviewComment(id int64) *reviewComment {
	for _, p := range r.pulls() {
		for _, t := range p.reviewThreads {
			if i := slices.IndexFunc(t.comments, func(c *reviewComment) bool { return c.ID == id && !c.pending() }); i >= 0 {
				return t.comments[i]
			}
		}
	}
	return nil
}

func (p *Pull) mustReviewThread(id string) *reviewThread {
	t := p.repo.reviewThread(id)
	if t == nil || t.pull != p {
		misuse("#%d has no review thread %s", p.Number, id)
	}
	return t
}

func (p *Pull) mustReviewComment(id int64) *reviewComment {
	c := p.repo.reviewComment(id)
	if c == nil || c.in.pull != p {
		misuse("#%d has no review comment %d", p.Number, id)
	}
	return c
}

func (c *reviewComment) json() object {
	p, first := c.in.pull, c.in.comments[0]
	api, pull := p.repo.api("/pulls/comments/%d", c.ID), p.repo.api("/pulls/%d", p.Number)
	o := object{
		"id": c.ID, "node_id": c.NodeID, "pull_request_review_id": c.review.ID, "body": c.Body,
		"user": p.repo.s.userJSON(c.Author), "author_association": p.repo.association(c.Author),
		"path": c.in.at.Path, "line": c.in.at.Line, "diff_hunk": "", "commit_id": p.head, "original_commit_id": first.review.Commit,
		"url": api, "html_url": c.URL, "pull_request_url": pull, "created_at": c.Created, "updated_at": c.Updated,
		"_links": object{"self": object{"href": api}, "html": object{"href": c.URL}, "pull_request": object{"href": pull}},
	}
	if c != first {
		o["in_reply_to_id"] = first.ID
	}
	return o
}

func listReviewComments(c *call) reply {
	var comments []*Comment
	for _, p := range c.repo.pulls() {
		for _, t := range p.reviewThreads {
			for _, shown := range t.shownTo(review.User{}) {
				comments = append(comments, &shown.Comment)
			}
		}
	}
	return pageOfComments(c, sortComments(c, comments), func(listed *Comment) object { return c.repo.reviewComment(listed.ID).json() })
}

func createReply(c *call) reply {
	first := c.repo.reviewComment(c.id())
	switch {
	case first == nil || first.thread != c.thread:
		return notFound()
	case c.thread.lockedTo(c.token):
		return refuse(http.StatusForbidden, "Issue is locked")
	case first != first.in.comments[0]:
		return invalid("in_reply_to", "Replies to replies are not supported")
	}
	return withBody(c, func(body string) reply { return created(first.in.reply(c.token.user, "COMMENTED", body).json()) })
}

func reactToReviewComment(c *call) reply {
	comment := c.repo.reviewComment(c.id())
	if comment == nil {
		return notFound()
	}
	return react(c, comment.thread, &comment.Reactions)
}

func (c *call) findReviewThread(id string) *reviewThread {
	for _, r := range c.s.repos {
		if t := r.reviewThread(id); t != nil && c.token.sees(r) {
			return t
		}
	}
	return nil
}

func (c *call) reviewThreads(p *Pull) resolver {
	return func(args object) any {
		var nodes []any
		for _, t := range p.reviewThreads {
			if len(t.shownTo(c.token.user)) > 0 {
				nodes = append(nodes, c.reviewThreadNode(t))
			}
		}
		return connection("PullRequestReviewThreadConnection", nodes, args)
	}
}

func (c *call) reviewThreadNode(t *reviewThread) any {
	if !c.token.may(t.pull.repo, reading("pull-requests")) {
		return c.forbidden()
	}
	var nodes []any
	for _, comment := range t.shownTo(c.token.user) {
		nodes = append(nodes, comment.node())
	}
	return object{
		"__typename": "PullRequestReviewThread", "id": t.nodeID, "isResolved": t.resolved,
		"comments": resolver(func(args object) any { return connection("PullRequestReviewCommentConnection", nodes, args) }),
	}
}

func (c *reviewComment) node() object {
	node := object{
		"__typename": "PullRequestReviewComment", "id": c.NodeID, "fullDatabaseId": strconv.FormatInt(c.ID, 10), "url": c.URL,
		"state": "SUBMITTED", "body": c.Body, "author": actorNode(c.Author), "createdAt": c.Created, "updatedAt": c.Updated,
	}
	if c.pending() {
		node["state"] = "PENDING"
	}
	if c.Editor.ID != 0 {
		node["editor"], node["lastEditedAt"] = actorNode(c.Editor), c.Updated
	}
	return node
}

// setResolved asks for what merging needs, as GitHub is reported to.
func (c *call) setResolved(resolved bool, payload string) resolver {
	return func(args object) any {
		id := args.input().text("threadId")
		t := c.findReviewThread(id)
		if t == nil {
			return noNode(id)
		}
		if !c.token.may(t.pull.repo, writing("pull-requests")) || !c.token.may(t.pull.repo, writing("contents")) {
			return c.forbidden()
		}
		t.resolved = resolved
		return object{"__typename": payload}
	}
}
