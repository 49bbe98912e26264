package actions

import (
	"encoding/json"
	"os"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
)

// The events that the action answers.
const (
	PullRequest       = "pull_request"
	PullRequestTarget = "pull_request_target"
	IssueComment      = "issue_comment"
	ReviewComment     = "pull_request_review_comment"
	MergeGroup        = "merge_group"
)

// An Event is the little that we take from a payload. A rerun keeps its first
// payload, so all else is looked up live.
type Event struct {
	Name   string
	Action string
	// Number is the pull request's. It is 0 for a merge group, or a comment on an issue.
	Number int
	// Head is the pull request's head, or the merge group's commit. A comment has none.
	Head string
	// Target is the branch that a merge group is for.
	Target      string
	CommentID   int64
	CommentBody string
}

// OnComment reports whether a comment started the run, in the conversation or in a review thread.
func (e Event) OnComment() bool { return e.Name == IssueComment || e.Name == ReviewComment }

type payload struct {
	Action      string `json:"action"`
	PullRequest struct {
		Number int `json:"number"`
		Head   struct {
			SHA string `json:"sha"`
		} `json:"head"`
	} `json:"pull_request"`
	Issue struct {
		Number      int       `json:"number"`
		PullRequest *struct{} `json:"pull_request"`
	} `json:"issue"`
	Comment struct {
		ID   int64  `json:"id"`
		Body string `json:"body"`
	} `json:"comment"`
	MergeGroup struct {
		HeadSHA string `json:"head_sha"`
		BaseRef string `json:"base_ref"`
	} `json:"merge_group"`
}

// Event reads the event that started the workflow.
func (r *Runner) Event() (Event, error) {
	event := Event{Name: r.Env("GITHUB_EVENT_NAME")}
	switch event.Name {
	case PullRequest, PullRequestTarget, IssueComment, ReviewComment, MergeGroup:
	case "":
		return event, fault.Usagef("GITHUB_EVENT_NAME is not set").Hintf("`review run` is for GitHub Actions; in a terminal, use `review local` or `review pr`")
	default:
		return event, fault.Usagef("the %s event has no pull request to review", event.Name).
			Hintf("run on %s, %s, %s, %s or %s", PullRequest, PullRequestTarget, IssueComment, ReviewComment, MergeGroup)
	}
	var p payload
	data, err := os.ReadFile(r.Env("GITHUB_EVENT_PATH"))
	if err == nil {
		err = json.Unmarshal(data, &p)
	}
	if err != nil {
		return event, fault.Usagef("reading the event at GITHUB_EVENT_PATH: %w", err).Hintf("leave that variable as the runner sets it")
	}
	event.Action = p.Action
	var complete bool
	switch event.Name {
	case IssueComment:
		event.CommentID, event.CommentBody, complete = p.Comment.ID, p.Comment.Body, p.Comment.ID != 0
		if p.Issue.PullRequest != nil {
			event.Number = p.Issue.Number
		}
	case ReviewComment:
		event.Number, event.CommentID, event.CommentBody = p.PullRequest.Number, p.Comment.ID, p.Comment.Body
		complete = event.Number > 0 && event.CommentID != 0
	case MergeGroup:
		event.Head, event.Target = p.MergeGroup.HeadSHA, strings.TrimPrefix(p.MergeGroup.BaseRef, "refs/heads/")
		complete = event.Head != "" && event.Target != ""
	default:
		event.Number, event.Head = p.PullRequest.Number, p.PullRequest.Head.SHA
		complete = event.Number > 0 && event.Head != ""
	}
	if !complete {
		return event, fault.Usagef("the payload at GITHUB_EVENT_PATH is not that of a %s event", event.Name).Hintf("leave that variable as the runner sets it")
	}
	return event, nil
}
