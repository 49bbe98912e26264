package serve

import (
	"context"
	"maps"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/base/fault"
	action "github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/poll"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
)

const (
	// abreast is how many repositories are polled, or reactions made, at one time.
	abreast = 4
	// cacheBytes has room for one repository's two polls, compressed.
	cacheBytes = 512 << 10
	// brokenPause is the longest between two polls of a repository that fails.
	brokenPause = 10 * time.Minute
)

// A poller polls each repository in turn.
type poller struct {
	*daemon
	watches map[config.Repository]*watch
}

// A watch is what is kept of one repository between polls.
type watch struct {
	// client has the ETags, which belong to its token.
	client   *github.Client
	token    action.Secret
	failures int
	next     time.Time
}

func (p *poller) step(ctx context.Context) (time.Duration, error) {
	s, started := p.current.Load().Settings, time.Now()
	c, err := p.credentials(s)
	if err != nil {
		return 0, err
	}
	maps.DeleteFunc(p.watches, func(name config.Repository, _ *watch) bool { return !slices.Contains(s.Repositories, name) })
	var polls errgroup.Group
	polls.SetLimit(abreast)
	for _, name := range s.Repositories {
		if w := p.watches[name]; w == nil || w.token != c.Full.GitHubToken {
			client, err := p.client(c, string(name), github.Options{CacheBytes: cacheBytes, MaxWait: time.Second})
			if err != nil {
				return 0, err // the token's fault, and so before any poll began
			}
			p.watches[name] = &watch{client: client, token: c.Full.GitHubToken}
		}
		w := p.watches[name]
		polls.Go(func() error { return safely(func() error { return p.poll(ctx, s, name, w) }) })
	}
	err = polls.Wait()
	return max(p.asleep(), time.Duration(s.PollInterval)-time.Since(started)), err
}

func (p *poller) poll(ctx context.Context, s *config.Settings, name config.Repository, w *watch) error {
	if p.asleep() > 0 || time.Now().Before(w.next) {
		return nil
	}
	seen, err := poll.Poller{Repository: name, GitHub: w.client, Store: p.store, Settings: s}.Poll(ctx)
	if ctx.Err() != nil {
		return nil
	}
	if err != nil {
		if !p.heed(err) {
			w.next = time.Now().Add(doubled(time.Duration(s.PollInterval), w.failures, brokenPause) / 2)
			w.failures++
		}
		return p.noteProblem(name, err)
	}
	if w.failures > 0 {
		p.Log.Info("polling works again", "repository", name)
		w.failures = 0
	}
	for _, t := range seen.Triggers {
		p.Log.Info("triggered", "pull", t.Pull, "task", t.Task, "person", t.Person, "comment", t.Comment)
	}
	if len(seen.Triggers)+len(seen.States) > 0 {
		p.news.ring()
	}
	return nil
}

// noteProblem keeps a poll's failure for `reviewd status`, and logs it if it is new.
func (p *poller) noteProblem(name config.Repository, failure error) error {
	r, err := p.store.Repository(string(name))
	problem := p.Log.Scrub(failure.Error())
	if err != nil || r.Problem == problem {
		return err
	}
	if r.Problem = problem; !fault.Is(failure, fault.RateLimit) {
		p.Log.Error("cannot poll", append(attributes(failure), "repository", name)...)
	}
	return p.store.Note(time.Now(), store.Sighting{Repository: r})
}
