package backtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"sync"

	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

const (
	journalName    = "journal.jsonl"
	journalVersion = 1
)

// A Journal holds every unit that backtests in one directory have paid for, one a
// line. Lines are only ever added, so a kill can spoil none but the last.
type Journal struct {
	lock *flock.Flock

	mu      sync.Mutex
	file    *os.File
	entries map[string][]entry
}

type entry struct {
	Version int `json:"version"`
	// Key names one review, and Trial the pull request and configuration that it is of.
	Key   string `json:"key"`
	Trial string `json:"trial,omitempty"`
	// Result has no verdict if the unit failed, and is then kept for its cost.
	Result review.Result `json:"result"`
}

// OpenJournal opens a directory's journal, for this process alone.
func OpenJournal(dir string) (_ *Journal, err error) {
	j := &Journal{lock: flock.New(filepath.Join(dir, "journal.lock")), entries: map[string][]entry{}}
	if err := workspace.MakeIgnored(dir); err != nil {
		return nil, unusable(err)
	}
	if locked, err := j.lock.TryLock(); err != nil {
		return nil, unusable(err)
	} else if !locked {
		return nil, fault.Usagef("another backtest is using %s", dir).Hintf("wait for it, or give this one another --dir")
	}
	if err := j.load(filepath.Join(dir, journalName)); err != nil {
		j.Close()
		return nil, err
	}
	return j, nil
}

func unusable(err error) error {
	return fault.Usagef("the backtest's files cannot be kept: %w", err).Hintf("set --dir to a writable directory with room")
}

func (j *Journal) load(path string) (err error) {
	if j.file, err = os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600); err != nil {
		return unusable(err)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return unusable(err)
	}
	whole, number := data[:bytes.LastIndexByte(data, '\n')+1], 0
	for line := range bytes.Lines(whole) {
		number++
		var e entry
		switch err := json.Unmarshal(line, &e); {
		case e.Version > journalVersion:
			return fault.Usagef("%s has format %d, and this release reads %d", path, e.Version, journalVersion).
				Hintf("use the release that wrote it, or another --dir")
		case err != nil || e.Version != journalVersion || e.Key == "":
			return fault.Usagef("%s, line %d, is damaged", path, number).Hintf("delete that line; its unit is then reviewed again")
		}
		j.entries[e.Key] = append(j.entries[e.Key], e)
	}
	if err := j.file.Truncate(int64(len(whole))); err != nil {
		return unusable(err)
	}
	return nil
}

// Close lets another process have the journal.
func (j *Journal) Close() {
	_ = j.file.Close() // every line was synced
	_ = j.lock.Unlock()
}

func (j *Journal) add(trial, key string, result review.Result) error {
	if result.Failure != nil {
		// The failure stays out: it quotes other programs, and is not yet scrubbed.
		result = review.Result{Unit: result.Unit, Engine: result.Engine, Usage: result.Usage, Seconds: result.Seconds}
	}
	e := entry{journalVersion, key, trial, result}
	line, _ := json.Marshal(e) // the type is plain
	j.mu.Lock()
	defer j.mu.Unlock()
	j.entries[key] = append(j.entries[key], e)
	_, err := j.file.Write(append(line, '\n'))
	if err = cmp.Or(err, j.file.Sync()); err != nil {
		return unusable(err)
	}
	return nil
}

// verdicts returns the finished units of a review.
func (j *Journal) verdicts(key string) review.Report {
	return j.finished(func(e entry) bool { return e.Key == key })
}

func (j *Journal) finished(wanted func(entry) bool) (report review.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, entries := range j.entries {
		for _, e := range entries {
			if wanted(e) && (e.Result.Decision != "" || len(e.Result.Weighings) > 0) {
				report = append(report, e.Result)
			}
		}
	}
	return report
}

// spent adds up a review's units, failed ones included.
func (j *Journal) spent(key string) (usage review.Usage, seconds float64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.entries[key] {
		usage, seconds = usage.Plus(e.Result.Usage), seconds+e.Result.Seconds
	}
	return usage, seconds
}

// spentOnPasses is what a review would have cost without its weighing.
func (j *Journal) spentOnPasses(key string) (usage review.Usage) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.entries[key] {
		if e.Result.Pass != review.WeighingPass {
			usage = usage.Plus(e.Result.Usage)
		}
	}
	return usage
}

// A shelf is one trial's share of the journal, as the history of its review. It keeps
// results and no verdict, so each run works the verdict out again.
type shelf struct {
	journal *Journal
	trial   string
	saved   map[review.Unit]bool
	// failed, if set, hears when the journal cannot be written.
	failed func(error) error
}

func (s *shelf) key(h review.Hashes) string {
	return review.Hash(s.trial, h.Content, h.Policy, h.Reviewers)
}

func (s *shelf) Load(context.Context) (history.State, error) {
	results := s.journal.finished(func(e entry) bool { return e.Trial == s.trial }) // a result's key says whether it still applies
	return history.State{Entries: []history.Entry{{Ref: history.Ref{ID: "journal"}, Trusted: true, Outcome: review.Outcome{Results: results}}}}, nil
}

func (s *shelf) Save(_ context.Context, state history.State) error {
	for _, e := range state.Entries {
		for _, result := range e.Outcome.Results {
			paid := result.Failure == nil || result.Usage.Requests > 0
			if !paid || result.Cached || s.saved[result.Unit] {
				continue
			}
			s.saved[result.Unit] = true
			if err := s.journal.add(s.trial, s.key(e.Round.Hashes), result); err != nil && s.failed != nil {
				return s.failed(err)
			}
		}
	}
	return nil
}
