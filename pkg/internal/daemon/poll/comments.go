package poll

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/daemon/mention"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// ourMarker opens every comment that we write. The token may be a person's, whose
// own words count, so the author does not tell.
const ourMarker = "<!-- codex-review:"

// A place is where people comment.
type place struct {
	inThread bool
	list     func(context.Context, time.Time) ([]github.RepositoryComment, error)
	asks     func(body string) []ask
	// counts reports whether a review would listen to a comment. A writer can edit
	// anyone's, and it keeps its author.
	counts func(context.Context, github.RepositoryComment) (bool, error)
}

func (p Poller) inConversations() place {
	return place{
		list: p.GitHub.CommentsSince,
		asks: func(body string) []ask { return asks(body, string(p.Settings.Name)) },
		counts: func(ctx context.Context, c github.RepositoryComment) (bool, error) {
			editors, err := p.GitHub.Editors(ctx, []string{c.NodeID})
			editor, edited := editors[c.NodeID]
			return !edited || editor.ID == c.Author.ID, err
		},
	}
}

func (p Poller) inThreads() place {
	return place{inThread: true, list: p.GitHub.ReviewCommentsSince, asks: asksInThread, counts: p.answersFinding}
}

// answersFinding reports whether a comment is its author's own reply to a finding of ours.
func (p Poller) answersFinding(ctx context.Context, c github.RepositoryComment) (bool, error) {
	self, err := p.GitHub.Viewer(ctx)
	if err != nil {
		return false, err
	}
	threads, err := p.GitHub.Threads(ctx, c.Number)
	return slices.ContainsFunc(review.Discussions(threads, p.Settings.Advisory(), self.Is), func(d review.Discussion) bool {
		return slices.ContainsFunc(d.Comments[1:], func(reply review.Comment) bool { return reply.ID == c.ID && !reply.Tampered })
	}), err
}

func (p Poller) comments(ctx context.Context, seen *store.Sighting, since time.Time, in place) error {
	changed, err := in.list(ctx, since)
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(changed) {
		seen.Comments = later(seen.Comments, c.Updated)
		if !c.OnPullRequest || c.Author.Bot || !p.Settings.Allow.Asker(c.Author.ID) || strings.HasPrefix(c.Body, ourMarker) {
			continue
		}
		for _, a := range in.asks(c.Body) {
			if err := p.hear(ctx, seen, in, c, a); err != nil {
				return err
			}
		}
	}
	return nil
}

// An ask is one request in a comment. An edit that keeps its digest asks nothing new.
type ask struct {
	task   store.Task
	digest string
	// sha is the head that a command names, or "".
	sha string
}

// asks reads a comment. Every command only starts a review: whether its author
// may give it is for that review to say.
func asks(body, name string) (found []ask) {
	mentioned := mention.Parse(body, name)
	if cmd, ok := command.Parse(body); ok {
		found = append(found, ask{store.Review, review.Hash(string(cmd.Name), cmd.SHA, review.Squeeze(cmd.Text))[:24], cmd.SHA})
	} else if mentioned.Review {
		found = append(found, ask{task: store.Review, digest: string(store.Review)})
	}
	if mentioned.Describe {
		found = append(found, ask{task: store.Describe, digest: string(store.Describe)})
	}
	return found
}

// asksInThread reads a reply. A thread is about one finding, so nothing there can
// override or admit a head, and a mention is only talk.
func asksInThread(body string) []ask {
	if cmd, ok := command.Parse(body); ok && (cmd.Name == command.Rebuttal || cmd.Name == command.Retry) {
		// The digest is unlike any in a conversation, where another comment can have this id.
		return []ask{{task: store.Review, digest: review.Hash("reply", string(cmd.Name), review.Squeeze(cmd.Text))[:24]}}
	}
	return nil
}

func (p Poller) hear(ctx context.Context, seen *store.Sighting, in place, c github.RepositoryComment, a ask) error {
	remark := store.Remark{Comment: c.ID, Digest: a.digest}
	if heard, err := p.Store.Heard(remark); heard || err != nil {
		return err
	}
	seen.Remarks = append(seen.Remarks, remark)
	pr, err := p.GitHub.PullRequest(ctx, c.Number)
	if github.Status(err) == http.StatusNotFound || err == nil && !pr.Open {
		return nil
	} else if err != nil {
		return err
	}
	if counts, err := in.counts(ctx, c); !counts || err != nil {
		return err
	}
	trigger := store.Trigger{Pull: p.pull(c.Number), Task: a.task, Person: c.Author.ID, Comment: c.ID, InThread: in.inThread}
	if !p.Settings.Allow.Author(pr.Author.ID) {
		// Asking vouches for this head, not for whatever its author pushes next.
		if trigger.Head = pr.Head; !strings.HasPrefix(pr.Head, a.sha) {
			return nil
		}
	}
	seen.Triggers, seen.Reactions = append(seen.Triggers, trigger), append(seen.Reactions, trigger.Reaction())
	return nil
}
