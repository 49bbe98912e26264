package serve

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/daemon/config"
)

// settleTime is how long a changed file must stay the same: half of one can be valid.
const settleTime = 100 * time.Millisecond

// A reloader watches the configuration file.
type reloader struct {
	*daemon
	// seen is the content last acted on, good or bad, so that each is logged once.
	seen []byte
}

func (r *reloader) step(ctx context.Context) (time.Duration, error) {
	data, unreadable := os.ReadFile(r.Path)
	if bytes.Equal(data, r.seen) {
		return r.tick(), nil
	}
	time.Sleep(settleTime)
	if again, _ := os.ReadFile(r.Path); !bytes.Equal(again, data) {
		return 0, nil
	}
	r.seen = data
	next, err := config.Parse(r.Path, data, r.Env)
	if unreadable != nil {
		err = unreadable
	}
	if err != nil {
		r.Log.Error("the configuration is bad, so the old settings stay", attributes(err)...)
		return r.tick(), nil
	}
	if was := r.Settings; next.StateDir != was.StateDir || next.Workers != was.Workers || next.Log.Format != was.Log.Format ||
		next.ServerURL != was.ServerURL || next.APIURL != was.APIURL {
		r.Log.Warn("a change to state-dir, workers, server-url, api-url or the log's format waits for a restart")
		next.StateDir = was.StateDir
	}
	err = r.adopt(ctx, next)
	r.Log.Info("reloaded", "kill-switch", next.KillSwitch, "dry-run", next.DryRun)
	return r.tick(), err
}

// adopt puts settings in force. The kill switch and a dry run promise that nothing
// more is written, so turning either on stops the runs under way.
func (d *daemon) adopt(ctx context.Context, s *config.Settings) error {
	next, old := &era{Settings: s}, d.current.Load()
	halts := old != nil && (s.KillSwitch && !old.KillSwitch || s.DryRun && !old.DryRun)
	if old == nil || halts {
		next.ctx, next.stop = context.WithCancelCause(ctx)
	} else {
		next.ctx, next.stop = old.ctx, old.stop
	}
	d.current.Store(next)
	if halts {
		old.stop(errors.New("the kill switch or a dry run was turned on"))
	}
	d.Log.Level.Set(s.Log.Level.Level)
	if caution := s.Caution(); caution != "" {
		d.Log.Warn(caution)
	}
	defer d.news.ring()
	return d.store.Wake()
}

// sweep removes what killed runs left. Their files hold a pull request's code,
// which retention must not miss.
func (d *daemon) sweep() {
	work := d.Settings.WorkDir()
	if _, err := workspace.Collect(work); err != nil {
		d.Log.Warn("cannot remove what earlier runs left", attributes(err)...)
	}
	// A kill as a root is made or removed leaves it with an empty marker, or none. Collect
	// must take that for a root in the making; here, no run has begun yet.
	roots, _ := fs.Glob(os.DirFS(work), "codex-review-*") // the pattern is valid
	for _, name := range roots {
		root := filepath.Join(work, name)
		marker := filepath.Join(root, ".codex-review-root")
		if info, err := os.Lstat(marker); err == nil && info.Size() == 0 {
			_ = os.Remove(marker) // if it stays, so does its root
		}
		_ = syscall.Rmdir(root) // it refuses whatever is not an empty directory
	}
}

// purge applies the retention.
func (d *daemon) purge(context.Context) (time.Duration, error) {
	s, now := d.current.Load(), time.Now()
	purged, err := d.store.Purge(now.Add(-time.Duration(s.Retention.AfterMerge)), now.Add(-time.Duration(s.Retention.MaxAge)))
	if purged > 0 {
		d.Log.Info("purged review content", "runs", purged)
	}
	return time.Duration(s.PollInterval), err
}
