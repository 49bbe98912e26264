package githubtest

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// A Thread is an issue, or the part of a pull request that is like one.
type Thread struct {
	Number int
	NodeID string

	repo        *Repo
	pull        *Pull // nil for an issue
	id          int64
	author      review.User
	title, body string
	labels      []string
	locked      bool
	comments    []*Comment
	reactions   []Reaction

	created, updated, closed time.Time
}

// OpenIssue opens an issue.
func (r *Repo) OpenIssue(author, title, body string) *Thread {
	defer r.s.lock()()
	return r.newThread("I", author, title, body)
}

func (r *Repo) newThread(kind, author, title, body string) *Thread {
	t := &Thread{Number: len(r.threads) + 1, repo: r, id: r.s.nextID(), author: r.s.user(author), title: title, body: body}
	t.NodeID, t.created = nodeID(kind, t.id), r.s.now()
	t.updated = t.created
	r.threads = append(r.threads, t)
	return t
}

func (r *Repo) thread(number int) *Thread {
	if number < 1 || number > len(r.threads) {
		return nil
	}
	return r.threads[number-1]
}

func (t *Thread) open() bool { return t.closed.IsZero() }

func (t *Thread) touch() { t.updated = t.repo.s.now() }

// change is the server's lock, for a control that counts as an update.
func (t *Thread) change() (unlock func()) {
	unlock = t.repo.s.lock()
	t.touch()
	return unlock
}

// SetTitle edits the title.
func (t *Thread) SetTitle(title string) {
	defer t.change()()
	t.title = title
}

// SetBody edits the body. An empty one is null.
func (t *Thread) SetBody(body string) {
	defer t.change()()
	t.body = body
}

// SetLabels replaces the labels.
func (t *Thread) SetLabels(labels ...string) {
	defer t.change()()
	t.labels = slices.Clone(labels)
}

// SetLocked locks or unlocks the conversation. Once it is locked, only a person
// with write access can add to it.
func (t *Thread) SetLocked(locked bool) {
	defer t.change()()
	t.locked = locked
}

func (t *Thread) lockedTo(tok *token) bool {
	return t.locked && (!tok.person() || t.repo.role(tok.user) < review.RoleWrite)
}

// Reactions returns the reactions to the issue or pull request itself.
func (t *Thread) Reactions() []Reaction {
	defer t.repo.s.lock()()
	return slices.Clone(t.reactions)
}

var closingPhrase = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +(?:https?://[^/ ]+/)?([\w.-]+/[\w.-]+)?(?:#|/issues/)(\d+)\b`)

// closes lists the issues that the body closes by a keyword, in any repository.
func (t *Thread) closes() (issues []*Thread) {
	for _, m := range closingPhrase.FindAllStringSubmatch(t.body, -1) {
		number, _ := strconv.Atoi(m[2]) // too large a number is no issue's
		if r := t.repo.s.repo(cmp.Or(m[1], t.repo.FullName)); r != nil {
			if issue := r.thread(number); issue != nil && issue.pull == nil && !slices.Contains(issues, issue) {
				issues = append(issues, issue)
			}
		}
	}
	return issues
}
