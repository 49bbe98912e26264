package backtest

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/review"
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
	Version int    `json:"version"`
	Key     string `json:"key"`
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

func (j *Journal) add(key string, result review.Result) error {
	if result.Failure != nil {
		if result.Usage.Requests == 0 {
			return nil
		}
		// The failure stays out: it quotes other programs, and is not yet scrubbed.
		result = review.Result{Unit: result.Unit, Engine: result.Engine, Usage: result.Usage, Seconds: result.Seconds}
	}
	e := entry{journalVersion, key, result}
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
func (j *Journal) verdicts(key string) (report review.Report) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.entries[key] {
		if e.Result.Decision != "" && !slices.ContainsFunc(report, func(r review.Result) bool { return r.Unit == e.Result.Unit }) {
			report = append(report, e.Result)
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
