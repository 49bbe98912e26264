package githubtest

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/review"
)

const maxBodyCharacters = 65536

// Comment is a comment in a conversation, or in a review thread.
type Comment struct {
	ID      int64
	NodeID  string
	URL     string
	Author  review.User
	Body    string
	Created time.Time
	Updated time.Time
	// Editor made the latest edit; the zero User if there was none.
	Editor review.User
	// Minimized is why it is folded away, such as "OUTDATED", or "".
	Minimized string
	Reactions []Reaction

	thread *Thread
}

// Reaction is one account's emoji.
type Reaction struct {
	By      review.User
	Content string // such as "eyes"

	id int64
}

// Comment adds a comment by any account.
func (t *Thread) Comment(login, body string) Comment {
	defer t.repo.s.lock()()
	return *t.addComment(t.repo.s.user(login), body)
}

// Comments returns the conversation, oldest first.
func (t *Thread) Comments() []Comment {
	defer t.repo.s.lock()()
	return copies(t.comments)
}

// EditComment replaces a comment's body, as any account. The author stays. Times
// have whole seconds, so a quick edit leaves Updated equal to Created.
func (t *Thread) EditComment(id int64, login, body string) Comment {
	defer t.repo.s.lock()()
	c := t.mustComment(id)
	c.edit(t.repo.s.user(login), body)
	return *c
}

// DeleteComment deletes a comment.
func (t *Thread) DeleteComment(id int64) {
	defer t.change()()
	gone := t.mustComment(id)
	t.comments = slices.DeleteFunc(t.comments, func(c *Comment) bool { return c == gone })
}

func (t *Thread) addComment(author review.User, body string) *Comment {
	t.touch()
	id := t.repo.s.nextID()
	c := &Comment{
		ID: id, NodeID: nodeID("IC", id), URL: fmt.Sprintf("%s#issuecomment-%d", t.web(), id),
		Author: author, Body: body, Created: t.updated, Updated: t.updated, thread: t,
	}
	t.comments = append(t.comments, c)
	return c
}

func (c *Comment) edit(editor review.User, body string) {
	c.thread.touch()
	c.Body, c.Editor, c.Updated = body, editor, c.thread.updated
}

func (c *Comment) json() object { return c.thread.commentJSON(c) }

func (t *Thread) mustComment(id int64) *Comment {
	c := t.repo.comment(id)
	if c == nil || c.thread != t {
		misuse("#%d has no comment %d", t.Number, id)
	}
	return c
}

func (r *Repo) comments() []*Comment {
	var all []*Comment
	for _, t := range r.threads {
		all = append(all, t.comments...)
	}
	return all
}

func (r *Repo) comment(id int64) *Comment {
	for _, c := range r.comments() {
		if c.ID == id {
			return c
		}
	}
	return nil
}

// mayModerate reports whether a token may edit or fold a comment.
func (t *token) mayModerate(c *Comment) bool {
	return t.may(c.thread.repo, writing("pull-requests")) || (t.person() && t.user == c.Author)
}

func listComments(c *call) reply {
	return pageOfComments(c, slices.Clone(c.thread.comments), (*Comment).json)
}

func listRepositoryComments(c *call) reply {
	return pageOfComments(c, sortComments(c, c.repo.comments()), (*Comment).json)
}

func sortComments(c *call, comments []*Comment) []*Comment {
	slices.SortFunc(comments, func(a, b *Comment) int { return int(a.ID - b.ID) })
	if c.query("sort") == "updated" {
		slices.SortStableFunc(comments, func(a, b *Comment) int { return a.Updated.Compare(b.Updated) })
	}
	if c.query("sort") != "" && c.query("direction") == "desc" {
		slices.Reverse(comments)
	}
	return comments
}

func pageOfComments(c *call, comments []*Comment, json func(*Comment) object) reply {
	if c.query("since") != "" {
		since, err := time.Parse(time.RFC3339, c.query("since"))
		if err != nil {
			return invalid("since", "The since parameter needs to be in ISO 8601 format")
		}
		comments = slices.DeleteFunc(comments, func(c *Comment) bool { return c.Updated.Before(since) })
	}
	return page(c, comments, json)
}

// withBody hands on a comment's body, if GitHub would take it.
func withBody(c *call, then func(body string) reply) reply {
	var in struct{ Body string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case strings.TrimSpace(in.Body) == "":
		return invalid("body", "Body cannot be blank")
	case utf8.RuneCountInString(in.Body) > maxBodyCharacters:
		return invalid("body", "Body is too long (maximum is 65536 characters)")
	}
	return then(in.Body)
}

func createComment(c *call) reply {
	if c.thread.lockedTo(c.token) {
		return refuse(http.StatusForbidden, "Unable to create comment because issue is locked.")
	}
	return withBody(c, func(body string) reply { return created(c.thread.addComment(c.token.user, body).json()) })
}

func editComment(c *call) reply {
	comment := c.repo.comment(c.id())
	if comment == nil {
		return notFound()
	}
	if !c.token.mayModerate(comment) {
		return refuse(http.StatusForbidden, c.token.denial())
	}
	return withBody(c, func(body string) reply {
		comment.edit(c.token.user, body)
		return ok(comment.json())
	})
}

func reactToIssue(c *call) reply { return react(c, c.thread, &c.thread.reactions) }

func reactToComment(c *call) reply {
	comment := c.repo.comment(c.id())
	if comment == nil {
		return notFound()
	}
	return react(c, comment.thread, &comment.Reactions)
}

func react(c *call, t *Thread, reactions *[]Reaction) reply {
	var in struct{ Content string }
	switch {
	case !c.decode(&in):
		return badJSON()
	case t.lockedTo(c.token):
		return refuse(http.StatusForbidden, "Issue is locked")
	case !slices.Contains(strings.Fields("+1 -1 laugh confused heart hooray rocket eyes"), in.Content):
		return invalid("content", "content is not included in the list")
	}
	answer := ok
	i := slices.IndexFunc(*reactions, func(r Reaction) bool { return r.By == c.token.user && r.Content == in.Content })
	if i < 0 {
		answer, i = created, len(*reactions)
		*reactions = append(*reactions, Reaction{c.token.user, in.Content, c.s.nextID()})
	}
	id := (*reactions)[i].id
	return answer(object{
		"id": id, "node_id": nodeID("RE", id), "content": in.Content, "user": c.s.userJSON(c.token.user), "created_at": c.s.now(),
	})
}
