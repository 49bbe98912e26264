package store

import (
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// Interrupted is the result of a run whose process died.
const Interrupted = "INTERRUPTED"

// An Entry is one run's row in the ledger. It holds none of the review's content.
type Entry struct {
	ID int64 `json:"id"`
	Pull
	Task   Task   `json:"task"`
	Person int64  `json:"person"`
	Head   string `json:"head"`
	// Engine and Model are lists, where the passes differ.
	Engine  string `json:"engine"`
	Model   string `json:"model"`
	Mode    string `json:"mode"`
	Billing string `json:"billing"`

	Started time.Time `json:"started"`
	// Ended is zero while the run, and with it the reservation, is open.
	Ended time.Time `json:"ended,omitzero"`
	// Estimate and Reserved are 0 for a run that asked no model.
	Estimate int64 `json:"estimate"`
	Reserved int64 `json:"reserved"`
	review.Usage
	// Measured is set if the tokens are the provider's own counts.
	Measured bool   `json:"measured"`
	Result   string `json:"result"`
	// Comments are those that the run made or edited. Traced is set once that is all of them.
	Comments IDs  `json:"comments"`
	Traced   bool `json:"-"`
}

// IDs are comments' ids.
type IDs []int64

// Scan implements sql.Scanner, for a list with spaces between its items.
func (ids *IDs) Scan(column any) error {
	joined, _ := column.(string) // an empty list is NULL
	*ids = IDs{}
	for field := range strings.FieldsSeq(joined) {
		id, err := strconv.ParseInt(field, 10, 64)
		if err != nil {
			return err
		}
		*ids = append(*ids, id)
	}
	return nil
}

const selectEntries = `SELECT id, repository, number, task, person, head, engine, model, mode, billing, started, ended,
	estimate, reserved, requests, input, cached, output, cost_usd, measured, result, traced,
	(SELECT group_concat(comment, ' ') FROM comments WHERE entry = id) FROM ledger `

func (e *Entry) columns() []any {
	return []any{
		&e.ID, &e.Repository, &e.Number, &e.Task, &e.Person, &e.Head, &e.Engine, &e.Model, &e.Mode, &e.Billing,
		(*moment)(&e.Started), (*moment)(&e.Ended), &e.Estimate, &e.Reserved,
		&e.Requests, &e.Input, &e.Cached, &e.Output, &e.CostUSD, &e.Measured, &e.Result, &e.Traced, &e.Comments,
	}
}

// Begin opens an entry, before its run can write or spend anything, and sets its ID.
func (s *Store) Begin(e *Entry) error {
	return s.change(func(t *tx) {
		t.row(`INSERT INTO ledger (repository, number, task, person, engine, model, mode, billing, started)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) RETURNING id`,
			e.Repository, e.Number, e.Task, e.Person, e.Engine, e.Model, e.Mode, e.Billing, moment(e.Started)).into(&e.ID)
	})
}

// Settle closes an entry, and keeps the run's content beside it. A run that
// reserved nothing and wrote nothing leaves no entry.
func (s *Store) Settle(e Entry, content string) error {
	return s.insist(func(t *tx) {
		if e.Traced && len(e.Comments) == 0 && t.exec("DELETE FROM ledger WHERE id = ? AND reserved = 0", e.ID) > 0 {
			return
		}
		t.exec(`UPDATE ledger SET head = ?, engine = ?, model = ?, ended = ?, requests = ?, input = ?, cached = ?, output = ?,
			cost_usd = ?, measured = ?, result = ?, traced = ? WHERE id = ?`,
			e.Head, e.Engine, e.Model, moment(e.Ended), e.Requests, e.Input, e.Cached, e.Output, e.CostUSD, e.Measured, e.Result, e.Traced, e.ID)
		t.link(e.ID, e.Comments)
		if content != "" {
			t.exec("INSERT OR REPLACE INTO contents VALUES (?, ?)", e.ID, content)
		}
	})
}

func (t *tx) link(entry int64, comments []int64) {
	for _, comment := range comments {
		t.exec("INSERT OR IGNORE INTO comments VALUES (?, ?)", entry, comment)
	}
}

// Trace gives an entry that was cut short its comments, and those of the doubtful ones that no entry has.
func (s *Store) Trace(entry int64, comments, doubtful []int64) error {
	return s.change(func(t *tx) {
		t.link(entry, comments)
		for _, comment := range doubtful {
			t.exec("INSERT INTO comments SELECT ?1, ?2 WHERE NOT EXISTS (SELECT 1 FROM comments WHERE comment = ?2)", entry, comment)
		}
		t.exec("UPDATE ledger SET traced = 1 WHERE id = ?", entry)
		t.exec("DELETE FROM ledger WHERE id = ?1 AND reserved = 0 AND NOT EXISTS (SELECT 1 FROM comments WHERE entry = ?1)", entry)
	})
}

// A Filter picks entries. A zero field picks all.
type Filter struct {
	Pull
	Comment int64
	Limit   int
}

// Entries lists the ledger, newest first.
func (s *Store) Entries(f Filter) ([]Entry, error) {
	where, args := "WHERE true", []any{}
	if f.Repository != "" {
		where, args = where+" AND repository = ? AND number = ?", append(args, f.Repository, f.Number)
	}
	if f.Comment != 0 {
		where, args = where+" AND id IN (SELECT entry FROM comments WHERE comment = ?)", append(args, f.Comment)
	}
	return read(s, (*Entry).columns, selectEntries+where+" ORDER BY id DESC LIMIT coalesce(nullif(?, 0), -1)", append(args, f.Limit)...)
}

// Content returns what is kept of an entry's review, or "" if nothing is.
func (s *Store) Content(entry int64) (content string, err error) {
	err = s.look(func(t *tx) { t.row("SELECT content FROM contents WHERE entry = ?", entry).into(&content) })
	return content, err
}

// Purge removes the content of pull requests that were merged by one time, and
// of runs that ended by another. It overwrites the bytes, in SQLite's log too.
func (s *Store) Purge(mergedBy, endedBy time.Time) (purged int64, err error) {
	err = s.change(func(t *tx) {
		purged = t.exec(`DELETE FROM contents WHERE EXISTS (
			SELECT 1 FROM ledger LEFT JOIN pulls USING (repository, number)
			WHERE id = entry AND (merged BETWEEN 1 AND ? OR ended <= ?))`, moment(mergedBy), moment(endedBy))
	})
	if err != nil || purged == 0 && s.wiped.Load() {
		return 0, err
	}
	// A reader or a kill can keep the log from being emptied, and the next purge then does it.
	blocked, frames := true, 0
	err = s.db.QueryRow("PRAGMA wal_checkpoint(TRUNCATE)").Scan(&blocked, &frames, &frames)
	s.wiped.Store(!blocked)
	return purged, s.explain(err)
}
