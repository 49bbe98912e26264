package serve

import (
	"context"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
)

// reactionTimeout leaves time to try a reaction again within 15 seconds.
const reactionTimeout = 5 * time.Second

// A reactor makes the 👀 that are owed. It has a loop of its own, so that none waits
// for a worker or for the polls of other repositories.
type reactor struct {
	*daemon
	// failures counts the steps in a row that left one owed.
	failures int
}

// step backs off while GitHub fails, but a new trigger wakes it at once.
func (d *reactor) step(context.Context) (time.Duration, error) {
	s := d.current.Load()
	owed, err := d.store.Reactions()
	if err != nil || len(owed) == 0 || s.KillSwitch || d.asleep() > 0 {
		d.failures = 0
		return d.tick(), err
	}
	c, err := d.credentials(s.Settings)
	if err != nil {
		return 0, err
	}
	var (
		reactions errgroup.Group
		left      atomic.Bool
	)
	reactions.SetLimit(abreast)
	for _, r := range owed {
		reactions.Go(func() error {
			return safely(func() error {
				if d.asleep() == 0 && d.react(s, c, r) {
					return d.store.Reacted(r)
				}
				left.Store(true)
				return nil
			})
		})
	}
	if err = reactions.Wait(); !left.Load() {
		d.failures = 0
		return d.tick(), err
	}
	d.failures++
	return doubled(d.tick(), d.failures-1, brokenPause), err
}

// react reports whether the reaction is done with. Making one twice is harmless.
func (d *reactor) react(s *era, c config.Credentials, r store.Reaction) bool {
	if !s.Serves(r.Repository) {
		return true
	}
	if s.DryRun {
		d.Log.Info("dry run: would react with 👀", "pull", r.Pull)
		return true
	}
	gh, err := d.client(c, r.Repository, github.Options{Timeout: reactionTimeout, MaxWait: time.Second})
	if err == nil {
		err = eyes(s.ctx, gh, r)
	}
	if err == nil || s.ctx.Err() != nil || d.heed(err) {
		return err == nil
	}
	d.Log.Warn("cannot react", append(attributes(err), "pull", r.Pull)...)
	return github.Status(err)/100 == 4 && github.Status(err) != http.StatusUnauthorized
}

// eyes reacts to a comment, or without one to the pull request.
func eyes(ctx context.Context, gh *github.Client, r store.Reaction) error {
	switch {
	case r.InThread:
		return gh.ReactToReviewComment(ctx, r.Comment, github.Eyes)
	case r.Comment != 0:
		return gh.ReactToComment(ctx, r.Comment, github.Eyes)
	}
	return gh.ReactToPullRequest(ctx, r.Number, github.Eyes)
}
