// Package poll turns what has changed in a repository into triggers.
//
// A poll is two conditional requests: the pull requests by update, and the
// comments since a watermark. It compares each pull request with its last known
// state, and each comment with those already heard, so seeing something twice
// changes nothing. That lets every poll reach back before its watermark, for what
// GitHub was slow to list.
package poll

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/mention"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/gate"
)

// overlap is how far a poll reaches back before its watermarks.
const overlap = 5 * time.Minute

// ourMarker opens every comment that we write. The token may be a person's, whose
// own words count, so the author does not tell.
const ourMarker = "<!-- codex-review:"

// A Poller polls one repository.
type Poller struct {
	Repository config.Repository
	GitHub     *github.Client
	Store      *store.Store
	Settings   *config.Settings
}

// Poll queues the triggers that are new, and returns what it found. A poll that
// fails stores nothing.
func (p Poller) Poll(ctx context.Context) (store.Sighting, error) {
	before, err := p.Store.Repository(string(p.Repository))
	if err != nil {
		return store.Sighting{}, err
	}
	seen := store.Sighting{Repository: before, States: map[int]store.State{}}
	seen.Problem = ""
	if before.Began.IsZero() {
		err = p.begin(ctx, &seen)
	} else if err = p.pulls(ctx, &seen); err == nil {
		err = p.comments(ctx, &seen)
	}
	if err != nil {
		return store.Sighting{}, err
	}
	if seen.Repository == before && len(seen.States)+len(seen.Remarks) == 0 {
		return seen, nil
	}
	return seen, p.Store.Note(time.Now(), seen)
}

// begin notes the pull requests that are open already, which are no triggers.
func (p Poller) begin(ctx context.Context, seen *store.Sighting) error {
	started := time.Now()
	open, err := p.GitHub.Open(ctx)
	for _, pr := range open {
		seen.States[pr.Number] = stateOf(pr)
	}
	seen.Began = p.GitHub.Now().Add(-time.Since(started)).Truncate(time.Second)
	seen.Pulls, seen.Comments = seen.Began, seen.Began
	return err
}

func stateOf(pr review.PullRequest) store.State {
	return store.State{Open: pr.Open, Ready: gate.Eligible(pr, pr.Head) == nil, Head: pr.Head, Merged: !pr.Merged.IsZero()}
}

func later(a, b time.Time) time.Time {
	if b.After(a) {
		return b.UTC()
	}
	return a
}

func (p Poller) pull(number int) store.Pull {
	return store.Pull{Repository: string(p.Repository), Number: number}
}

func (p Poller) pulls(ctx context.Context, seen *store.Sighting) error {
	updated, err := p.GitHub.UpdatedSince(ctx, seen.Pulls.Add(-overlap))
	if err != nil {
		return err
	}
	watermark := seen.Pulls
	for _, pr := range slices.Backward(updated) {
		seen.Pulls = later(seen.Pulls, pr.Updated)
		was, err := p.Store.State(p.pull(pr.Number))
		if err != nil {
			return err
		}
		if is := stateOf(pr); is != was {
			seen.States[pr.Number] = is
		}
		if due, err := p.due(ctx, pr, was, watermark); err != nil {
			return err
		} else if due {
			seen.Triggers = append(seen.Triggers, store.Trigger{Pull: p.pull(pr.Number), Task: store.Review, Person: pr.Author.ID})
		}
	}
	return nil
}

// due reports whether what has happened to a pull request since the last poll calls for a review.
func (p Poller) due(ctx context.Context, pr review.PullRequest, was store.State, watermark time.Time) (bool, error) {
	switch {
	case !stateOf(pr).Ready || !p.Settings.Allow.Author(pr.Author.ID):
		return false, nil
	case !was.Ready, pr.Head != was.Head && slices.Contains(p.Settings.ReviewPushes, p.Repository):
		return true, nil
	case !pr.Updated.After(watermark):
		return false, nil
	}
	// If it was closed and reopened between two polls, or was a draft for as long, only its timeline tells.
	readied, err := p.GitHub.Readied(ctx, pr.NodeID)
	return readied.After(watermark), err
}

func (p Poller) comments(ctx context.Context, seen *store.Sighting) error {
	changed, err := p.GitHub.CommentsSince(ctx, later(seen.Began, seen.Comments.Add(-overlap)))
	if err != nil {
		return err
	}
	for _, c := range slices.Backward(changed) {
		seen.Comments = later(seen.Comments, c.Updated)
		if !c.OnPullRequest || c.Author.Bot || !p.Settings.Allow.Asker(c.Author.ID) || strings.HasPrefix(c.Body, ourMarker) {
			continue
		}
		for _, a := range asks(c.Body, string(p.Settings.Name)) {
			if err := p.hear(ctx, seen, c, a); err != nil {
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

func (p Poller) hear(ctx context.Context, seen *store.Sighting, c github.RepositoryComment, a ask) error {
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
	// A writer can edit anyone's comment, and it keeps its author.
	editors, err := p.GitHub.Editors(ctx, []string{c.NodeID})
	if editor, edited := editors[c.NodeID]; err != nil || edited && editor.ID != c.Author.ID {
		return err
	}
	trigger := store.Trigger{Pull: p.pull(c.Number), Task: a.task, Person: c.Author.ID, Comment: c.ID}
	if !p.Settings.Allow.Author(pr.Author.ID) {
		// Asking vouches for this head, not for whatever its author pushes next.
		if trigger.Head = pr.Head; !strings.HasPrefix(pr.Head, a.sha) {
			return nil
		}
	}
	seen.Triggers = append(seen.Triggers, trigger)
	return nil
}
