package pipeline

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/publish"
)

// A Host is where one pull request lives. Beside GitHub there is a dry run's, a
// working tree's, and the story test's.
type Host interface {
	PullRequest(ctx context.Context) (review.PullRequest, error)
	Conversation(ctx context.Context, pr review.PullRequest) (Conversation, error)
	// Comments is the quick part of Conversation.
	Comments(ctx context.Context) ([]review.Comment, error)
	// Others lists the repository's other open pull requests.
	Others(ctx context.Context) ([]review.PullRequest, error)
	// Declined reports whether a person has ever turned auto-merge off here by hand.
	Declined(ctx context.Context, pr review.PullRequest) (bool, error)
	// Write returns the comment or review that it made, if any. pr has the head that the run is for.
	Write(ctx context.Context, pr review.PullRequest, w publish.Write) (review.Comment, error)
}

// A Conversation is all that has been said on a pull request.
type Conversation struct {
	// Self is the identity behind our token. Only its comments hold records.
	Self     review.User
	Comments []review.Comment
	Reviews  []review.Review
	// Threads are read only once a review of the gate's has been submitted.
	Threads []review.Thread
	// TargetChanged is read only if someone has commented an override.
	TargetChanged time.Time
	// Roles has the role of the author, and of those who gave commands.
	Roles map[int64]review.Role
	// Siblings are the other unmerged pull requests from the same branch, and Earlier
	// their comments and reviews. A verdict follows the branch.
	Siblings []review.PullRequest
	Earlier  []review.Conversation
}

// gitHub is a pull request on GitHub.
type gitHub struct {
	client     *github.Client
	number     int
	info, warn func(string)
	// ownReviews is set if we submit reviews, which can then change during a run.
	ownReviews bool
	// mayNotResolve is set once GitHub has refused to resolve a thread.
	mayNotResolve bool
	// first is the first Conversation. Later ones read again only what can have changed.
	first *Conversation
}

func (p Pipeline) host(number int) *gitHub {
	to, _ := p.Inputs.Publishing() // the inputs are checked
	return &gitHub{client: p.GitHub, number: number, info: p.Info, warn: p.Warn, ownReviews: to.Review}
}

func (g *gitHub) PullRequest(ctx context.Context) (review.PullRequest, error) {
	return g.client.PullRequest(ctx, g.number)
}

func (g *gitHub) Comments(ctx context.Context) ([]review.Comment, error) {
	return g.client.Comments(ctx, g.number)
}

func (g *gitHub) Others(ctx context.Context) ([]review.PullRequest, error) {
	open, err := g.client.Open(ctx)
	return slices.DeleteFunc(open, func(pr review.PullRequest) bool { return pr.Number == g.number }), err
}

// Declined leaves out the times that GitHub turned auto-merge off by itself, which it
// does in the name of whoever caused that.
func (g *gitHub) Declined(ctx context.Context, pr review.PullRequest) (bool, error) {
	events, err := g.client.AutoMergeHistory(ctx, pr.NodeID)
	return slices.ContainsFunc(events, func(e github.AutoMergeEvent) bool {
		byHand := e.ReasonCode == "" || strings.Contains(strings.ToLower(e.ReasonCode), "manual")
		return !e.Enabled && byHand && !e.Actor.Bot && !e.Actor.Is(g.first.Self)
	}), err
}

func (g *gitHub) Write(ctx context.Context, pr review.PullRequest, w publish.Write) (made review.Comment, err error) {
	switch gh := g.client; w.Action {
	case publish.Create:
		return gh.CreateComment(ctx, g.number, w.Body)
	case publish.Edit:
		if made, err = gh.EditComment(ctx, w.ID, w.Body); github.Status(err) == http.StatusNotFound {
			return gh.CreateComment(ctx, g.number, w.Body) // someone deleted it meanwhile
		}
	case publish.Fold:
		err = gh.MinimizeComment(ctx, w.NodeID)
	case publish.SetStatus:
		err = gh.SetStatus(ctx, pr.Head, github.CommitStatus{Context: publish.StatusContext, State: github.State(w.State), Description: w.Body, TargetURL: w.URL})
	case publish.Submit:
		return g.submit(ctx, pr, w)
	case publish.Dismiss:
		err = gh.DismissReview(ctx, g.number, w.ID, w.Body)
	case publish.EnableAutoMerge:
		err = g.enableAutoMerge(ctx, pr)
	case publish.DisableAutoMerge:
		if err = gh.DisableAutoMerge(ctx, pr.NodeID); err == nil {
			g.info("turned off the auto-merge that an earlier run enabled")
		}
	case publish.React:
		err = gh.ReactToComment(ctx, w.ID, github.Eyes)
	case publish.ReactInThread:
		err = gh.ReactToReviewComment(ctx, w.ID, github.Eyes)
	case publish.Answer:
		_, err = gh.ReplyInThread(ctx, g.number, w.ID, w.Body)
	case publish.Resolve:
		g.resolve(ctx, gh.ResolveThread, w.NodeID)
	case publish.Unresolve:
		g.resolve(ctx, gh.UnresolveThread, w.NodeID)
	case publish.Rerun:
		if err = gh.Rerun(ctx, github.Run{ID: w.ID, Attempt: w.Attempt}); err == nil {
			g.info(fmt.Sprintf("started run %d again", w.ID))
		}
	default:
		err = fmt.Errorf("unknown action %q", w.Action)
	}
	return made, err
}

// resolve takes `contents: write`, which most workflows do well not to give. The reply in
// the thread has said what there is to say, so a refusal is no warning.
func (g *gitHub) resolve(ctx context.Context, set func(context.Context, string) error, thread string) {
	if g.mayNotResolve {
		return
	}
	if err := set(ctx, thread); err != nil {
		g.mayNotResolve = true
		g.info("threads are left for a person to resolve: " + explain(err))
	}
}

func (g *gitHub) submit(ctx context.Context, pr review.PullRequest, w publish.Write) (review.Comment, error) {
	draft := github.NewReview{Commit: pr.Head, State: github.ReviewState(w.State), Body: w.Body}
	for _, c := range w.Inline {
		draft.Comments = append(draft.Comments, github.InlineComment{Path: c.Path, StartLine: c.First, Line: c.Last, Body: c.Body})
	}
	submitted, err := g.client.SubmitReview(ctx, g.number, draft)
	return reviewOf(submitted).Comment, err
}

func (g *gitHub) enableAutoMerge(ctx context.Context, pr review.PullRequest) error {
	if err := g.client.EnableAutoMerge(ctx, pr.NodeID, pr.Head); err != nil {
		return err
	}
	g.info("enabled squash auto-merge for " + review.Short(pr.Head))
	if strings.TrimSuffix(g.first.Self.Login, "[bot]") == "github-actions" {
		g.warn("auto-merge uses the job's token, whose merges start no workflow, so no deploy or merge queue follows; set github-token to an App's token")
	}
	return nil
}

// printing is the host of a dry run. It reads, and shows each write in place of making it.
type printing struct {
	Host
	info func(string)
}

func (p printing) Write(_ context.Context, _ review.PullRequest, w publish.Write) (review.Comment, error) {
	p.info("dry run: would " + w.String())
	for line := range strings.Lines(w.Body) {
		p.info("  " + strings.TrimSuffix(line, "\n"))
	}
	for _, c := range w.Inline {
		p.info(fmt.Sprintf("  with a comment on %s:%d", c.Path, c.First))
	}
	return review.Comment{}, nil
}
