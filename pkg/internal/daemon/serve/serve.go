// Package serve is the running daemon: a few loops around one store.
//
//	poll ──▶ store ──▶ react
//	           └─────▶ work ──▶ governor ──▶ pipeline
//
// The loops share nothing but the store and the settings. Each is supervised: it
// takes one step at a time, and a step that fails or panics is logged and taken
// again. All that must survive is in the store before it is acted on, so stopping
// is the same as being killed, only tidier.
package serve

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/version"
	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/daemon/log"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
)

// heartbeat is the longest that a loop other than the poller's sleeps.
const heartbeat = 2 * time.Second

// Options are the daemon's surroundings.
type Options struct {
	// Path is the configuration file, and Settings what it held at the start.
	Path     string
	Settings *config.Settings
	Env      func(string) string
	Log      *log.Log
	// Reload asks for the file to be read now.
	Reload <-chan os.Signal
}

type daemon struct {
	Options
	store    *store.Store
	desks    desks
	governor governor.Governor
	current  atomic.Pointer[era]
	// news rings when there may be something to do.
	news bell
	// limited is when GitHub's rate limit resets, in Unix milliseconds.
	limited atomic.Int64
}

// An era is the settings in force. Its context ends when work that began under
// them must stop.
type era struct {
	*config.Settings
	ctx  context.Context
	stop context.CancelCauseFunc
}

func lockOf(stateDir config.Path) *flock.Flock {
	return flock.New(filepath.Join(string(stateDir), "lock"), flock.SetPermissions(0o600))
}

// Running reports whether a daemon holds the state directory.
func Running(stateDir config.Path) bool {
	lock := lockOf(stateDir)
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}

// Run serves until the context ends.
func Run(ctx context.Context, o Options) error {
	s := o.Settings
	if err := os.MkdirAll(s.WorkDir(), 0o700); err != nil {
		return fault.Usagef("cannot make state-dir: %w", err).Hintf("set it to a directory that this user can write")
	}
	lock := lockOf(s.StateDir)
	defer lock.Close()
	patience, cancel := context.WithTimeout(ctx, time.Second) // `reviewd status` takes the lock for an instant
	defer cancel()
	if held, err := lock.TryLockContext(patience, 20*time.Millisecond); err != nil && !errors.Is(err, patience.Err()) {
		return fault.New("cannot lock state-dir: %w", err).Hintf("check that this user can write there, and that its disk has room")
	} else if !held {
		return fault.Usagef("another reviewd holds %s", s.StateDir).Hintf("stop it, or give this one a state-dir of its own")
	}
	db, err := store.Open(string(s.StateDir))
	if err != nil {
		return err
	}
	defer db.Close()
	d := &daemon{Options: o, store: db}
	db.Stalled = func(err error) bool { return d.stalled(ctx, err) }
	d.governor = governor.Governor{Store: db, Now: time.Now, Budget: func() governor.Budget { return d.current.Load().Budget.Limits() }}
	if err := d.start(ctx); err != nil {
		return err
	}
	d.loop(ctx)
	d.Log.Info("stopped")
	return nil
}

func (d *daemon) start(ctx context.Context) error {
	s := d.Settings
	if err := d.store.Check(); err != nil {
		return err
	}
	if err := s.MakeSigningKey(); err != nil {
		return err
	}
	if _, err := d.credentials(s); err != nil {
		return err
	}
	d.sweep()
	interrupted, err := d.store.Recover(time.Now())
	if err != nil {
		return err
	}
	if interrupted > 0 {
		d.Log.Warn("the last daemon died during runs; their reservations count as spent", "runs", interrupted)
	}
	d.Log.Info("started", "version", version.String(), "repositories", len(s.Repositories), "workers", int(s.Workers),
		"kill-switch", s.KillSwitch, "dry-run", s.DryRun)
	return d.adopt(ctx, s)
}

func (d *daemon) loop(ctx context.Context) {
	var loops sync.WaitGroup
	supervise := func(name string, step func(context.Context) (time.Duration, error), wake *bell) {
		loops.Go(func() { d.supervise(ctx, name, step, wake) })
	}
	var never, hangUp bell
	supervise("poll", (&poller{daemon: d, watches: map[config.Repository]*watch{}}).step, &never)
	supervise("react", (&reactor{daemon: d}).step, &d.news)
	supervise("purge", d.purge, &never)
	supervise("reload", (&reloader{daemon: d, seen: d.Settings.Source}).step, &hangUp)
	for range d.Settings.Workers {
		supervise("work", worker{daemon: d}.step, &d.news)
	}
	// A green that is no longer earned must not wait for some long review to end.
	supervise("withdraw", worker{d, store.Withdraw}.step, &d.news)
	for ctx.Err() == nil {
		select {
		case <-d.Reload:
			hangUp.ring()
		case <-ctx.Done():
		}
	}
	loops.Wait()
}

// supervise repeats a step, with the pause that it asks for or until the bell rings.
func (d *daemon) supervise(ctx context.Context, name string, step func(context.Context) (time.Duration, error), wake *bell) {
	for failures := 0; ctx.Err() == nil; {
		rung := wake.next()
		var pause time.Duration
		err := safely(func() (err error) {
			pause, err = step(ctx)
			return err
		})
		if err == nil {
			failures = 0
		} else if ctx.Err() == nil {
			pause, rung = doubled(d.tick(), failures, time.Minute), nil
			failures++
			d.Log.Error("a step failed, and will be taken again", append(attributes(err), "loop", name)...)
		}
		select {
		case <-time.After(pause):
		case <-rung:
		case <-ctx.Done():
		}
	}
}

// stalled holds a worker that cannot record its run, until it may try again.
func (d *daemon) stalled(ctx context.Context, err error) bool {
	d.Log.Error("cannot record a run, and will try again", attributes(err)...)
	return wait.For(ctx, 5*d.tick()) == nil
}

// safely turns a panic into an error.
func safely(do func() error) (err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fault.New("reviewd crashed: %v", p).Hintf("this is a bug in Codex Review; please report it").Quoting(string(debug.Stack()))
		}
	}()
	return do()
}

func doubled(first time.Duration, times int, most time.Duration) time.Duration {
	return min(min(first, most)<<min(times, 16), most)
}

func (d *daemon) tick() time.Duration {
	return min(heartbeat, time.Duration(d.current.Load().PollInterval))
}

// attributes spell out an error for the log.
func attributes(err error) []any {
	f := fault.From(err)
	all := []any{slog.String("cause", f.Cause)}
	for _, more := range []slog.Attr{slog.String("hint", f.Hint), slog.String("detail", f.Detail)} {
		if more.Value.String() != "" {
			all = append(all, more)
		}
	}
	return all
}

// credentials reads the secrets, and makes sure that the log knows them.
func (d *daemon) credentials(s *config.Settings) (config.Credentials, error) {
	c, err := s.Credentials()
	d.Log.Hide(c.Full.Secrets()...)
	return c, err
}

// client is for one repository. It waits out only a short rate limit: the whole
// daemon sleeps through a longer one.
func (d *daemon) client(c config.Credentials, repository string, o github.Options) (*github.Client, error) {
	o.APIURL, o.Token, o.Repository = string(d.Settings.APIURL), string(c.Full.GitHubToken), repository
	o.OnRetry = func(reason string, pause time.Duration) {
		d.Log.Debug(fmt.Sprintf("GitHub: %s; trying again in %s", reason, pause.Round(time.Millisecond)), "repository", repository)
	}
	return github.New(o)
}

// heed reports whether an error is GitHub's rate limit, and if so puts the daemon to sleep.
func (d *daemon) heed(err error) bool {
	if !fault.Is(err, fault.RateLimit) {
		return false
	}
	if until := fault.From(err).Until; d.limited.Swap(until.UnixMilli()) < time.Now().UnixMilli() {
		d.Log.Warn("sleeping until GitHub's rate limit resets", "until", until.UTC())
	}
	return true
}

// asleep is how much longer GitHub must be left alone.
func (d *daemon) asleep() time.Duration { return max(0, time.Until(time.UnixMilli(d.limited.Load()))) }

// A bell wakes all who wait for it.
type bell struct {
	mu   sync.Mutex
	rung chan struct{}
}

// next returns a channel that the next ring closes.
func (b *bell) next() <-chan struct{} {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung == nil {
		b.rung = make(chan struct{})
	}
	return b.rung
}

func (b *bell) ring() {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.rung != nil {
		close(b.rung)
		b.rung = nil
	}
}
