package store

import (
	"crypto/rand"
	"encoding/json"
	"time"
)

// Task is what a trigger asks for.
type Task string

// The tasks.
const (
	Review   Task = "review"
	Describe Task = "describe"
	// Withdraw takes back a green that was earned against another target. Nobody asks for it.
	Withdraw Task = "withdraw"
)

// A Trigger is a reason to work on a pull request.
type Trigger struct {
	Pull
	Task Task `json:"task"`
	// Person is whose share pays: who asked, or else the author.
	Person int64 `json:"person"`
	// Comment is the one that asked, or 0 if nobody did.
	Comment int64 `json:"comment,omitempty"`
	// Head is the only commit that may be read; "" allows whichever is current.
	Head string `json:"head,omitempty"`
	// InThread is set if the comment is a reply in a review thread.
	InThread bool `json:"in_thread,omitempty"`
}

// Reaction is the 👀 that answers the trigger.
func (t Trigger) Reaction() Reaction { return Reaction{t.Pull, t.Comment, t.InThread} }

// A Job is all the unanswered triggers of one task for one pull request.
type Job struct {
	Trigger
	Triggers int       `json:"triggers"`
	Since    time.Time `json:"since"`
	Wait
	LeasedUntil time.Time `json:"leased_until,omitzero"`
	lease       string
}

// A Wait is why a job is back in the queue. A new trigger ends it.
type Wait struct {
	NotBefore time.Time `json:"not_before,omitzero"`
	Reason    string    `json:"reason,omitempty"`
	// Need is the least reservation that will do, once an attempt has found that out.
	Need int64 `json:"need,omitempty"`
	// Failures counts the attempts that crashed, or could not publish.
	Failures int `json:"failures,omitempty"`
	// TimedOut is set when all that is left to do is to say so.
	TimedOut bool `json:"timed_out,omitempty"`
}

const selectJobs = `SELECT repository, number, task, person, comment, head, in_thread, triggers, since,
	not_before, reason, need, failures, timed_out, leased_until FROM jobs AS job `

func (j *Job) columns() []any {
	return []any{
		&j.Repository, &j.Number, &j.Task, &j.Person, &j.Comment, &j.Head, &j.InThread, &j.Triggers, (*moment)(&j.Since),
		(*moment)(&j.NotBefore), &j.Reason, &j.Need, &j.Failures, &j.TimedOut, (*moment)(&j.LeasedUntil),
	}
}

// enqueue folds a trigger into its job. A job that someone asked for stays theirs.
func (t *tx) enqueue(now time.Time, trigger Trigger) {
	t.exec(`INSERT INTO jobs (repository, number, task, person, comment, head, since, in_thread) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8)
		ON CONFLICT DO UPDATE SET
			person = iif(?5 = 0 AND comment != 0, person, ?4), comment = iif(?5 = 0, comment, ?5), in_thread = iif(?5 = 0, in_thread, ?8), head = ?6,
			triggers = triggers + 1, not_before = 0, reason = '', need = 0, failures = 0, timed_out = 0`,
		trigger.Repository, trigger.Number, trigger.Task, trigger.Person, trigger.Comment, trigger.Head, moment(now), trigger.InThread)
}

// Jobs lists the queue, oldest first.
func (s *Store) Jobs() ([]Job, error) {
	return read(s, (*Job).columns, selectJobs+"ORDER BY since, rowid")
}

// Queued reports whether a pull request has a job for that task.
func (s *Store) Queued(p Pull, task Task) (queued bool, err error) {
	err = s.look(func(t *tx) {
		t.row("SELECT 1 FROM jobs WHERE repository = ? AND number = ? AND task = ?", p.Repository, p.Number, task).into(&queued)
	})
	return queued, err
}

// Claim leases the next job that is due, of a pull request that has no live lease.
// Withdrawals go first, then those that people wait for, and those that have failed go
// last. With only, it leases no job of another task.
//
// busy lists the pull requests that a worker still has. A host that is suspended
// outsleeps their leases, and its workers then go on as if nothing had happened.
func (s *Store) Claim(now time.Time, lease time.Duration, only Task, busy ...Pull) (job Job, found bool, err error) {
	pulls, _ := json.Marshal(append([]Pull{}, busy...)) // the type is plain
	err = s.change(func(t *tx) {
		found = t.row(selectJobs+`WHERE not_before <= ?1 AND ?3 IN ('', task) AND NOT EXISTS (
				SELECT 1 FROM jobs WHERE repository = job.repository AND number = job.number AND leased_until > ?1) AND NOT EXISTS (
				SELECT 1 FROM json_each(?2) WHERE value ->> 'repository' = job.repository AND value ->> 'number' = job.number)
			ORDER BY task != ?4, failures, comment = 0, since, rowid LIMIT 1`, moment(now), string(pulls), only, Withdraw).into(job.columns()...)
		if found {
			job.lease, job.LeasedUntil = rand.Text(), now.Add(lease)
			t.exec("UPDATE jobs SET lease = ?, leased_until = ? WHERE repository = ? AND number = ? AND task = ?",
				job.lease, moment(job.LeasedUntil), job.Repository, job.Number, job.Task)
		}
	})
	return job, found && err == nil, err
}

// Finish removes a claimed job. If a trigger came meanwhile, the job stays for
// that one. Like Postpone, it does nothing once another worker has the lease.
func (s *Store) Finish(job Job) error { return s.insist(func(t *tx) { t.finish(job) }) }

// Drop is Finish for a pull request that was found not to be ready. Noting that
// makes it a trigger when it is ready again, even if no poll saw it in between.
func (s *Store) Drop(job Job) error {
	return s.insist(func(t *tx) {
		t.exec("UPDATE pulls SET ready = 0 WHERE repository = ? AND number = ?", job.Repository, job.Number)
		t.finish(job)
	})
}

func (t *tx) finish(job Job) {
	t.exec("DELETE FROM jobs WHERE lease = ? AND triggers = ?", job.lease, job.Triggers)
	t.exec("UPDATE jobs SET lease = '', leased_until = 0, triggers = triggers - ? WHERE lease = ?", job.Triggers, job.lease)
}

// Postpone puts a claimed job back. If a trigger came meanwhile, it is due at once.
func (s *Store) Postpone(job Job, w Wait) error {
	return s.insist(func(t *tx) {
		t.exec("UPDATE jobs SET not_before = ?, reason = ?, need = ?, failures = ?, timed_out = ? WHERE lease = ? AND triggers = ?",
			moment(w.NotBefore), w.Reason, w.Need, w.Failures, w.TimedOut, job.lease, job.Triggers)
		t.exec("UPDATE jobs SET lease = '', leased_until = 0 WHERE lease = ?", job.lease)
	})
}

// Wake makes every job due, for when the settings that they wait on have changed.
func (s *Store) Wake() error {
	return s.change(func(t *tx) { t.exec("UPDATE jobs SET not_before = 0") })
}

// Recover clears up after a process that died, and so is only for the one that
// holds the state directory. It ends the leases, and settles each reservation at
// its full amount: nobody knows how much of it was spent.
func (s *Store) Recover(now time.Time) (interrupted int64, err error) {
	err = s.change(func(t *tx) {
		t.exec("UPDATE jobs SET lease = '', leased_until = 0, failures = failures + 1 WHERE lease != ''")
		interrupted = t.exec("UPDATE ledger SET ended = ?, input = reserved, measured = reserved = 0, result = ? WHERE ended = 0", moment(now), Interrupted)
	})
	return interrupted, err
}
