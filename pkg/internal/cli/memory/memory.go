// Package memory is what `review local` remembers of a branch, in the user's cache directory.
//
// It is a [history.State], as the gate keeps in its comments, so the same rules decide what
// is reused and what an edit needs read. It forks from the gate's own history: whenever the
// gate has news, the local rounds are dropped and the next one starts from the gate's. So
// the two never have to be reconciled.
//
// No verdict of the gate's rests on any of this, and losing it costs one review. So
// trouble with the disk is only ever a warning.
package memory

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// A Memory is the history of one branch, as one run knows it. It is a [history.Store].
type Memory struct {
	// shelf is nil if nothing is kept beyond this run.
	shelf *shelf
	warn  func(string)
	contents
}

// contents is what a memory's file holds.
type contents struct {
	// chain is new each time that the memory starts over. A run that began before adds nothing to it.
	chain string
	// fork identifies the gate's history that this one started from.
	fork  string
	state history.State
}

// Options say which memory to open, and what it starts from.
type Options struct {
	// Dir holds all memories, and Name tells this one from the others.
	Dir  string
	Name []string
	// Gate is the pull request's history: empty without a pull request, and nil if that is unknown.
	Gate *history.State
	// Fresh forgets every verdict. The gate's open blockers and withdrawals stay.
	Fresh bool
	Warn  func(string)
}

// Of returns a memory that starts from a state, and lasts for this run.
func Of(state history.State) *Memory { return &Memory{contents: contents{state: state}} }

// Open returns a branch's memory.
func Open(ctx context.Context, o Options) *Memory {
	m := &Memory{shelf: newShelf(o.Dir, o.Name), warn: o.Warn, contents: contents{chain: rand.Text()}}
	if o.Gate != nil {
		if m.fork, m.state = fork(*o.Gate), adopt(*o.Gate); o.Fresh {
			m.state = Concerns(*o.Gate)
		}
	}
	m.locked(ctx, func() error {
		old, err := m.shelf.read()
		switch {
		case errors.Is(err, errDamaged):
			m.warn("what was remembered of this branch is damaged, so this review starts over")
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case !o.Fresh && (o.Gate == nil || old.fork == m.fork):
			m.contents = old
		}
		return errors.Join(m.shelf.write(m.contents), m.shelf.evictOthers())
	})
	return m
}

// fork digests the part of the gate's history that a next round depends on.
func fork(gate history.State) string {
	var parts []string
	for _, e := range gate.Open() {
		if e.Finished() || len(e.Outcome.Blockers) > 0 {
			parts = append(parts, fmt.Sprint(e.Ref))
		}
	}
	for _, w := range gate.Withdrawn {
		parts = append(parts, w.ID)
	}
	if len(parts) == 0 {
		return "" // as before the gate could be reached
	}
	return review.Hash(parts...)[:16]
}

// adopt makes the gate's rounds those of work that has no pull request.
func adopt(gate history.State) history.State {
	s := history.State{Entries: slices.Clone(gate.Entries), Withdrawn: gate.Withdrawn}
	for i := range s.Entries {
		s.Entries[i].PullRequest, s.Entries[i].Lost = 0, 0
	}
	return s
}

// Concerns returns what a review of its own should know of the gate's history: the open
// blockers, which it must answer for, and the withdrawn ones. It has no verdict to reuse.
func Concerns(gate history.State) history.State {
	s, open := history.State{Withdrawn: gate.Withdrawn}, gate.Open()
	if blockers := history.Blockers(open); len(blockers) > 0 {
		s.Entries = []history.Entry{{
			Ref: history.Ref{ID: "gate", Version: 1}, Round: history.Round{Number: open[len(open)-1].Round.Number},
			Outcome: review.Outcome{Status: review.Reject, Blockers: blockers},
		}}
	}
	return s
}

// Load returns the history, with what other runs have added meanwhile.
func (m *Memory) Load(ctx context.Context) (history.State, error) {
	m.locked(ctx, func() error {
		m.catchUp()
		return nil
	})
	return m.state, nil
}

// Save adds to the history.
func (m *Memory) Save(ctx context.Context, news history.State) error {
	m.state = m.state.Join(history.State{Entries: slices.DeleteFunc(slices.Clone(news.Entries), history.Entry.Empty), Withdrawn: news.Withdrawn})
	m.locked(ctx, func() error {
		if !m.catchUp() {
			return nil
		}
		return m.shelf.write(m.contents)
	})
	return nil
}

// catchUp joins what the file has, and reports whether that is still this run's chain.
func (m *Memory) catchUp() bool {
	stored, err := m.shelf.read()
	if err != nil || stored.chain != m.chain {
		return false
	}
	m.state = m.state.Join(stored.state)
	return true
}

// locked does something with the files while no other run does. After a failure, the run goes on without them.
func (m *Memory) locked(ctx context.Context, do func() error) {
	if m.shelf == nil {
		return
	}
	if err := m.shelf.locked(ctx, do); err != nil && ctx.Err() == nil {
		m.shelf = nil
		m.warn("this review is not remembered: " + err.Error() + "; XDG_CACHE_HOME can name another directory")
	}
}
