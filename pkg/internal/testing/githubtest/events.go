package githubtest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// An Event is what starts a workflow, frozen at the moment that it was made.
type Event struct {
	Name    string
	Payload []byte
	// SHA and Ref are GITHUB_SHA and GITHUB_REF.
	SHA, Ref string
	Actor    review.User

	// These are what a run shows as its head.
	head, branch string
	from         *Repo
	// pull and target are set for the events of a pull request.
	pull   *Pull
	target string
}

func (r *Repo) event(name, action string, actor review.User, payload object) Event {
	payload.with(object{"action": action, "repository": r.json(), "sender": r.s.userJSON(actor)})
	tip := r.tip(r.defaultBranch)
	return Event{
		Name: name, Payload: must(json.Marshal(payload)), Actor: actor,
		SHA: tip, Ref: "refs/heads/" + r.defaultBranch, head: tip, branch: r.defaultBranch, from: r,
	}
}

// Event makes a pull_request or a pull_request_target event, with an action such
// as "opened" or "synchronize". With conflicts GitHub would send no pull_request
// event; this one then has the head as its SHA.
func (p *Pull) Event(name, action string) Event {
	defer p.repo.s.lock()()
	if name != "pull_request" && name != "pull_request_target" {
		misuse("%q is not pull_request or pull_request_target", name)
	}
	return p.event(name, action, p.author, object{"number": p.Number, "pull_request": p.pullJSON()})
}

// ReplyEvent makes a pull_request_review_comment event, with an action as for
// CommentEvent. Its run belongs to the pull request, as a pull_request run does.
func (p *Pull) ReplyEvent(action string, commentID int64) Event {
	defer p.repo.s.lock()()
	c := p.mustReviewComment(commentID)
	return p.event("pull_request_review_comment", action, c.actor(action), object{"pull_request": p.listJSON(), "comment": c.json()})
}

func (p *Pull) event(name, action string, actor review.User, payload object) Event {
	e := p.repo.event(name, action, actor, payload)
	e.head, e.branch, e.from, e.pull, e.target = p.head, p.branch, p.from, p, p.target
	if name != "pull_request_target" {
		e.SHA, e.Ref = cmp.Or(p.merge, p.head), p.ref("merge")
	}
	return e
}

// FromFork reports whether it is an event of a pull request from a fork.
func (e Event) FromFork() bool { return e.pull != nil && e.from != e.pull.repo }

// CommentEvent makes an issue_comment event; the action is "created", "edited" or
// "deleted". Make the last before deleting the comment.
func (t *Thread) CommentEvent(action string, commentID int64) Event {
	defer t.repo.s.lock()()
	c := t.mustComment(commentID)
	return t.repo.event("issue_comment", action, c.actor(action), object{"issue": t.issueJSON(), "comment": c.json()})
}

func (c *Comment) actor(action string) review.User {
	if action == "edited" && c.Editor.ID != 0 {
		return c.Editor
	}
	return c.Author
}

// Event makes the merge_group event for the group that ends with this entry.
func (q QueueEntry) Event() Event {
	r := q.Pull.repo
	defer r.s.lock()()
	e := r.event("merge_group", "checks_requested", q.Pull.author, object{"merge_group": object{
		"head_sha": q.Head, "head_ref": q.Ref, "base_sha": q.Base, "base_ref": "refs/heads/" + q.target,
		"head_commit": object{"id": q.Head, "message": q.Pull.mergeMessage()},
	}})
	e.SHA, e.Ref, e.head, e.branch = q.Head, q.Ref, q.Head, strings.TrimPrefix(q.Ref, "refs/heads/")
	return e
}

// Env returns the runner's variables for a run, as NAME=value, without a token.
// In dir it writes event.json, empties the files output and summary, and makes
// the directories temp and workspace.
func (r *Repo) Env(run Run, dir string) []string {
	e, in := run.Event, func(name string) string { return filepath.Join(dir, name) }
	for _, name := range []string{"temp", "workspace"} {
		check(os.MkdirAll(in(name), 0o700))
	}
	for name, content := range map[string][]byte{"event.json": e.Payload, "output": nil, "summary": nil} {
		check(os.WriteFile(in(name), content, 0o600))
	}
	headRef := ""
	if e.pull != nil {
		headRef = e.branch
	}
	return []string{
		"CI=true", "GITHUB_ACTIONS=true",
		"GITHUB_SERVER_URL=" + r.s.URL, "GITHUB_API_URL=" + r.s.APIURL, "GITHUB_GRAPHQL_URL=" + r.s.GraphQLURL,
		"GITHUB_REPOSITORY=" + r.FullName, fmt.Sprint("GITHUB_REPOSITORY_ID=", r.ID),
		"GITHUB_EVENT_NAME=" + e.Name, "GITHUB_EVENT_PATH=" + in("event.json"), "GITHUB_ACTOR=" + e.Actor.Login,
		"GITHUB_SHA=" + e.SHA, "GITHUB_REF=" + e.Ref, "GITHUB_HEAD_REF=" + headRef, "GITHUB_BASE_REF=" + e.target,
		fmt.Sprint("GITHUB_RUN_ID=", run.ID), fmt.Sprint("GITHUB_RUN_ATTEMPT=", run.Attempt),
		"GITHUB_WORKFLOW=" + run.Workflow.Name, "GITHUB_WORKFLOW_REF=" + r.FullName + "/" + run.Workflow.Path + "@" + e.Ref,
		"GITHUB_WORKSPACE=" + in("workspace"), "GITHUB_OUTPUT=" + in("output"), "GITHUB_STEP_SUMMARY=" + in("summary"),
		"RUNNER_TEMP=" + in("temp"), "RUNNER_NAME=test-runner",
	}
}
