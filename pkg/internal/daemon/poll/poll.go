// Package poll turns what has changed in a repository into triggers.
//
// A poll is two conditional requests: the pull requests by update, and the
// comments since a watermark. Where findings get review threads, a third lists the
// replies since that watermark. It compares each pull request with its last known
// state, and each comment with those already heard, so seeing something twice
// changes nothing. That lets every poll reach back before its watermark, for what
// GitHub was slow to list.
package poll

import (
	"context"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// overlap is how far a poll reaches back before its watermarks.
const overlap = 5 * time.Minute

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
	} else {
		err = p.follow(ctx, &seen)
	}
	if err != nil {
		return store.Sighting{}, err
	}
	if seen.Repository == before && len(seen.States)+len(seen.Remarks)+len(seen.Triggers) == 0 {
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

// follow notes what has happened since the last poll.
func (p Poller) follow(ctx context.Context, seen *store.Sighting) error {
	if err := p.place(ctx, seen.Repository); err != nil {
		return err
	}
	if err := p.pulls(ctx, seen); err != nil {
		return err
	}
	since := later(seen.Began, seen.Comments.Add(-overlap))
	if p.Settings.Threads() {
		if err := p.comments(ctx, seen, since, p.inThreads()); err != nil {
			return err
		}
	}
	return p.comments(ctx, seen, since, p.inConversations())
}

// place fills in the targets that a database of format 1 lacks, once. There, a pull request
// into another branch never counted as ready, and it would now seem to have just become so.
func (p Poller) place(ctx context.Context, r store.Repository) error {
	unplaced, err := p.Store.Unplaced(r.Name)
	if err != nil || len(unplaced) == 0 {
		return err
	}
	open, err := p.GitHub.Open(ctx)
	if err != nil {
		return err
	}
	placed := store.Sighting{Repository: r, States: map[int]store.State{}}
	for _, number := range unplaced {
		state, err := p.Store.State(p.pull(number))
		if err != nil {
			return err
		}
		state.Target = ""
		if i := slices.IndexFunc(open, func(pr review.PullRequest) bool { return pr.Number == number && !pr.IntoDefault() }); i >= 0 {
			state.Target, state.Ready = open[i].Target, stateOf(open[i]).Ready
		}
		placed.States[number] = state
	}
	return p.Store.Note(time.Now(), placed)
}

func stateOf(pr review.PullRequest) store.State {
	return store.State{Open: pr.Open, Ready: gate.Eligible(pr, pr.Head) == nil, Head: pr.Head, Merged: !pr.Merged.IsZero(), Target: pr.StoredTarget()}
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
		if err := p.answer(ctx, seen, pr, was, watermark); err != nil {
			return err
		}
	}
	return nil
}

// answer queues what a pull request's change calls for. Whether its target is reviewed is
// in config.yml, which only a worker reads. So for any but the default branch, 👀 waits for that.
func (p Poller) answer(ctx context.Context, seen *store.Sighting, pr review.PullRequest, was store.State, watermark time.Time) error {
	trigger := store.Trigger{Pull: p.pull(pr.Number), Task: store.Withdraw, Person: pr.Author.ID}
	stale, err := p.stale(pr, was)
	if err != nil {
		return err
	}
	if stale {
		seen.Triggers = append(seen.Triggers, trigger)
	}
	due, err := p.due(ctx, pr, was, stale, watermark)
	if trigger.Task = store.Review; due {
		if seen.Triggers = append(seen.Triggers, trigger); pr.IntoDefault() {
			seen.Reactions = append(seen.Reactions, trigger.Reaction())
		}
	}
	return err
}

// stale reports whether a pull request has come to show a green that was earned against
// another target, whoever its author is. It compares with the reviews and not with the last
// poll, since a target can be changed, reviewed and changed back between two polls.
func (p Poller) stale(pr review.PullRequest, was store.State) (bool, error) {
	if !pr.Open {
		return false, nil
	}
	is := stateOf(pr)
	stale, err := p.Store.Stale(p.pull(pr.Number), is.Head, is.Target)
	switch {
	case err != nil:
		return false, err
	case is != was:
		return stale.Pull || stale.Commit, nil
	case !stale.Pull:
		return false, nil
	}
	queued, err := p.Store.Queued(p.pull(pr.Number), store.Withdraw) // another trigger would end its pause after a failure
	return !queued, err
}

// due reports whether what has happened to a pull request since the last poll calls for a review.
func (p Poller) due(ctx context.Context, pr review.PullRequest, was store.State, stale bool, watermark time.Time) (bool, error) {
	switch is := stateOf(pr); {
	case !is.Ready || !p.Settings.Allow.Author(pr.Author.ID):
		return false, nil
	case !was.Ready, is.Target != was.Target, stale, pr.Head != was.Head && slices.Contains(p.Settings.ReviewPushes, p.Repository):
		return true, nil
	case !pr.Updated.After(watermark):
		return false, nil
	}
	// If it was closed and reopened between two polls, or was a draft for as long, only its timeline tells.
	readied, err := p.GitHub.Readied(ctx, pr.NodeID)
	return readied.After(watermark), err
}
