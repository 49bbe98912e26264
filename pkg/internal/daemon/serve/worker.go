package serve

import (
	"context"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
)

// The longest pauses before a job that failed is tried again: if that cost nothing, and if it did.
const freePause, paidPause = 30 * time.Minute, 6 * time.Hour

// maxMissing is how often a pull request that GitHub cannot find is looked for.
const maxMissing = 10

// A shift is one worker's time with one job.
type shift struct {
	*daemon
	era *era
	job store.Job
	log *slog.Logger
}

// desks are the pull requests that workers have now.
type desks struct {
	mu   sync.Mutex
	busy []store.Pull
}

func (d *desks) claim(db *store.Store, now time.Time, lease time.Duration, only store.Task) (job store.Job, found bool, err error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if job, found, err = db.Claim(now, lease, only, d.busy...); found {
		d.busy = append(d.busy, job.Pull)
	}
	return job, found, err
}

func (d *desks) leave(pull store.Pull) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busy = slices.DeleteFunc(d.busy, func(p store.Pull) bool { return p == pull })
}

// A worker does jobs, one at a time. If only is set, it leaves other tasks alone.
type worker struct {
	*daemon
	only store.Task
}

// step takes one job from the queue, and sees it finished or put back.
func (d worker) step(context.Context) (time.Duration, error) {
	s := d.current.Load()
	if s.KillSwitch || d.asleep() > 0 {
		return d.tick(), nil
	}
	job, found, err := d.desks.claim(d.store, time.Now(), time.Duration(s.Lease), d.only)
	if !found {
		return d.tick(), err
	}
	defer d.desks.leave(job.Pull)
	w := shift{d.daemon, s, job, d.Log.With("pull", job.Pull, "task", job.Task)}
	if !s.Serves(job.Repository) || job.Task != store.Withdraw && !s.Allow.Asker(job.Person) {
		w.log.Info("dropped: its repository or its person has left the configuration")
		return 0, d.store.Finish(job)
	}
	timedOut := fault.New("the review took longer than review-timeout (%s)", s.ReviewTimeout).
		Hintf("comment `/retry`; if it happens again, have the daemon's operator raise review-timeout")
	ctx, cancel := context.WithTimeoutCause(s.ctx, time.Duration(s.ReviewTimeout), timedOut)
	defer cancel()
	var end governor.Ending
	if err := safely(func() (err error) {
		end, err = w.run(ctx, timedOut)
		return err
	}); err != nil {
		end.Failure, end.Published = fault.From(err), false
	}
	return 0, w.conclude(end, ctx.Err() != nil)
}

func (w shift) run(ctx context.Context, timedOut error) (end governor.Ending, err error) {
	c, err := w.credentials(w.era.Settings)
	if err != nil {
		return end, err
	}
	if err := w.hasRoom(c.Full); err != nil && w.job.Task != store.Withdraw {
		return end, err
	}
	gh, err := w.client(c, w.job.Repository, github.Options{})
	if err != nil {
		return end, err
	}
	if err := w.trace(ctx, gh, c.Full.Advisory); err != nil {
		return end, err
	}
	if err := w.stillRefused(ctx, gh); err != nil {
		return end, err
	}
	progress := w.log.Debug
	if w.era.DryRun {
		progress = w.log.Info // what would be posted is the point of it
	}
	req := governor.Request{
		Job: w.job, Full: c.Full, Economy: c.Economy, GitHub: gh, ServerURL: string(w.Settings.ServerURL), TempDir: w.Settings.WorkDir(),
		Env: w.Env, Info: func(line string) { progress(line) }, Warn: func(line string) { w.log.Warn(line) },
	}
	if w.job.TimedOut {
		req.Refusal = timedOut
	}
	return w.governor.Run(ctx, req)
}

// hasRoom keeps a job in the queue while the disk is short. The pipeline would
// publish that as FAILED, and the trigger would be used up.
func (w shift) hasRoom(in config.Inputs) error {
	root, err := workspace.Create(w.era.WorkDir(), workspace.Options{MinFreeBytes: int64(in.MinFreeBytes), Owner: w.job.String()})
	if err != nil {
		return fault.From(err).Hintf("make room in state-dir, or lower min-free-bytes; the job then goes on by itself")
	}
	return root.Remove()
}

// trace finds the comments of the pull request's last run, if that was cut short
// before it could note them. No other run has written here since.
func (w shift) trace(ctx context.Context, gh *github.Client, advisory bool) error {
	last, err := w.store.Entries(store.Filter{Pull: w.job.Pull, Limit: 2})
	if err != nil || len(last) == 0 || last[0].Traced || last[0].Ended.IsZero() {
		return err
	}
	self, err := gh.Viewer(ctx)
	if err != nil {
		return err
	}
	comments, err := gh.Comments(ctx, w.job.Number)
	if err != nil {
		return err
	}
	reviews, err := gh.Reviews(ctx, w.job.Number)
	if err != nil {
		return err
	}
	for _, posted := range reviews {
		comments = append(comments, review.Comment{ID: posted.ID, Author: posted.Author, Body: posted.Body, Updated: posted.Submitted})
	}
	const blur = 2 * time.Second // GitHub's clock has whole seconds
	onGitHub := func(t time.Time) time.Time { return gh.Now().Add(-time.Since(t)) }
	var ids, doubtful []int64
	for _, post := range review.Posts(comments, advisory, self.Is) {
		switch {
		case !post.Updated.After(onGitHub(last[0].Started).Add(-blur)):
		case len(last) > 1 && !post.Updated.After(onGitHub(last[1].Ended).Add(blur)):
			doubtful = append(doubtful, post.ID) // the run before may have been the one to write it
		default:
			ids = append(ids, post.ID)
		}
	}
	return w.store.Trace(last[0].ID, ids, doubtful)
}

// stillRefused keeps a review that was paid for, and that GitHub would not take, from
// being paid for again while even a reaction is refused. A token might comment and
// yet not react, so this holds for paidPause at most.
func (w shift) stillRefused(ctx context.Context, gh *github.Client) error {
	if w.job.Failures == 0 || w.era.DryRun || w.job.Task == store.Withdraw {
		return nil
	}
	last, err := w.store.Entries(store.Filter{Pull: w.job.Pull, Limit: 1})
	if err != nil || len(last) == 0 || last[0].Tokens() == 0 || len(last[0].Comments) > 0 || time.Since(last[0].Ended) > paidPause {
		return err
	}
	if err := eyes(ctx, gh, w.job.Reaction()); github.Status(err) == http.StatusForbidden {
		return err
	}
	return nil
}

// conclude decides what becomes of the job. It leaves the queue only once it is
// answered on GitHub, or can no longer be.
func (w shift) conclude(end governor.Ending, stopped bool) error {
	f, now, wait := end.Failure, time.Now(), w.job.Wait
	if e := end.Entry; e.Reserved > 0 || len(e.Comments) > 0 {
		w.log.Info("ran", "entry", e.ID, "head", review.Short(e.Head), "result", e.Result, "mode", e.Mode, "tokens", e.Tokens(), "measured", e.Measured)
	}
	if f == nil {
		f = fault.New("GitHub did not take all of the result")
	}
	wait.Reason = w.Log.Scrub(f.Cause)
	switch {
	case f.Kind == fault.Deferred:
		if wait.NotBefore, wait.Need = f.Until, end.Need; f.Until.IsZero() {
			wait.NotBefore = now.Add(time.Duration(w.era.PollInterval))
		}
		if wait.Reason != w.job.Reason {
			w.log.Info("deferred", "reason", wait.Reason, "until", wait.NotBefore.UTC())
		}
	case w.heed(f):
		wait.NotBefore = f.Until
	case f.Kind == fault.Ineligible && end.Began:
		// Its target or its state changed during the run. The next attempt sees what it is now.
		wait.NotBefore, wait.Need, wait.TimedOut = now.Add(doubled(w.tick(), wait.Failures, freePause)), 0, false
		wait.Failures++
	case f.Kind == fault.Ineligible && end.Ready:
		// Its target is not reviewed. After Drop, the next poll would take it for newly ready.
		w.log.Info("dropped: "+f.Cause, "hint", f.Hint)
		return w.store.Finish(w.job)
	case f.Kind == fault.Ineligible:
		w.log.Info("dropped: " + f.Cause)
		return w.store.Drop(w.job)
	case f.Kind == fault.Superseded && w.job.Head != "":
		w.log.Info("dropped: " + f.Cause + ", and nobody asked for that one")
		return w.store.Finish(w.job)
	case f.Kind == fault.Superseded:
		wait.NotBefore, wait.Need, wait.TimedOut = now.Add(w.tick()), 0, false
	case end.Published:
		if end.Failure != nil {
			w.log.Warn("failed", attributes(f)...)
		}
		return w.store.Finish(w.job)
	case w.era.ctx.Err() != nil:
		wait.NotBefore, wait.Need = now, 0
	case stopped && !w.job.TimedOut:
		wait.NotBefore, wait.Need, wait.TimedOut = now, 0, true
	case github.Status(f) == http.StatusNotFound && w.job.Failures >= maxMissing:
		w.log.Warn("dropped", attributes(f)...)
		return w.store.Finish(w.job)
	default:
		most := freePause
		if end.Entry.Tokens() > 0 {
			most = paidPause
		}
		wait.NotBefore, wait.Need = now.Add(doubled(time.Duration(w.era.PollInterval), wait.Failures, most)), 0
		wait.Failures++
		w.log.Error("not published, and will be tried again", append(attributes(f), "at", wait.NotBefore.UTC())...)
	}
	if err := w.store.Postpone(w.job, wait); err != nil || w.era == w.current.Load() {
		return err
	}
	return w.store.Wake() // the reload that woke the others came while this one was leased
}
