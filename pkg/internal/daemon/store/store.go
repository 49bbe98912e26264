// Package store is the daemon's state: one SQLite file.
//
// It holds what the poller has seen (seen.go), the queue (queue.go), the target
// of each review (greens.go), and the ledger with the reviews' content (ledger.go,
// spending.go). Each method is one transaction, so a process that is killed leaves
// either all of a step or none.
// The store decides nothing, and reads no clock: the caller gives the time.
//
// Trouble with the file becomes a fault with its remedy (trouble.go).
//
// The format's version is SQLite's user_version, and migrations/NNN.sql leads to
// version NNN. A released migration never changes.
package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"

	"github.com/org/review/pkg/internal/base/fault"
)

// FileName is the database's name in the state directory.
const FileName = "reviewd.db"

//go:embed migrations/*.sql
var migrations embed.FS

// Store is an open database. It is safe for concurrent use.
type Store struct {
	// Stalled, if set, hears each time that a run under way cannot be recorded. It
	// waits, and reports whether to try again.
	Stalled func(error) bool

	db   *sql.DB
	path string
	// wiped is set while SQLite's log is known to hold nothing that was purged.
	wiped atomic.Bool
}

// A Pull names a pull request.
type Pull struct {
	Repository string `json:"repository"`
	Number     int    `json:"number"`
}

func (p Pull) String() string { return fmt.Sprintf("%s#%d", p.Repository, p.Number) }

// Open opens the database in a directory, and makes or upgrades it if need be.
func Open(dir string) (*Store, error) {
	path := filepath.Join(dir, FileName)
	s, err := open(path)
	if err != nil && fault.From(err).Hint == "" {
		err = fault.New("cannot open %s: %w", path, err).Hintf("set state-dir to a directory that this user can write")
	}
	return s, err
}

func open(path string) (*Store, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	// SQLite would make it readable by everyone, and gives its other files the same mode.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_ = file.Close() // nothing was written
	}
	options := url.Values{"_txlock": {"immediate"}, "_pragma": {
		"busy_timeout(5000)", "journal_mode(WAL)", "synchronous(FULL)", "secure_delete(ON)", "foreign_keys(ON)",
	}}
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: options.Encode()}).String())
	if err != nil {
		return nil, err
	}
	db.SetMaxOpenConns(1)
	s := &Store{db: db, path: path}
	if err := s.migrate(migrations); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return s, nil
}

// Close closes the database.
func (s *Store) Close() error { return s.db.Close() }

func (s *Store) migrate(steps fs.FS) error {
	names, _ := fs.Glob(steps, "migrations/*.sql") // the pattern is valid
	version := 0
	readVersion := func(t *tx) {
		if t.row("PRAGMA user_version").into(&version); version < 0 || version > len(names) {
			t.err = fault.Usagef("%s has format version %d, and this reviewd knows %d at most", s.path, version, len(names)).
				Hintf("run the newer reviewd that wrote it, or restore a backup from before that upgrade")
		}
	}
	if err := s.look(readVersion); err != nil || version == len(names) {
		return err
	}
	return s.change(func(t *tx) {
		readVersion(t) // another process may have been quicker
		for i := version; t.err == nil && i < len(names); i++ {
			step, _ := fs.ReadFile(steps, names[i]) // it was just listed
			t.exec(string(step))
			t.exec(fmt.Sprintf("PRAGMA user_version = %d", i+1))
		}
	})
}
