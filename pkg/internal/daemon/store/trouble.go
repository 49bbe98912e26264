package store

import (
	"errors"

	"modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"

	"github.com/org/review/pkg/internal/base/fault"
)

const restore = "stop reviewd, and restore the file from a backup; or move it away, to start with empty windows and an empty queue"

// remedy is what an operator can do about trouble with the file, and "" for any other error.
func remedy(err error) string {
	failure, ok := errors.AsType[*sqlite.Error](err)
	if !ok {
		return ""
	}
	switch failure.Code() & 0xff { // the higher bits refine the code
	case codes.SQLITE_FULL, codes.SQLITE_IOERR:
		return "make room on its disk, or mend the disk; a running reviewd then goes on by itself"
	case codes.SQLITE_BUSY:
		return "end the transaction that another program, such as sqlite3, has open on it"
	case codes.SQLITE_CORRUPT, codes.SQLITE_NOTADB:
		return restore
	case codes.SQLITE_READONLY, codes.SQLITE_CANTOPEN, codes.SQLITE_PERM:
		return "check that it is a file, and that this user can write it and its directory"
	}
	return ""
}

// explain gives trouble with the file its name and its remedy.
func (s *Store) explain(err error) error {
	if hint := remedy(err); hint != "" {
		return fault.New("cannot use %s: %w", s.path, err).Hintf("%s", hint)
	}
	return err
}

// Check reads the whole file. Opening it finds only the damage in its first page.
func (s *Store) Check() error {
	return s.look(func(t *tx) {
		found := ""
		if t.row("PRAGMA quick_check(1)").into(&found) && found != "ok" {
			t.err = fault.New("%s is damaged", s.path).Hintf(restore).Quoting(found)
		}
	})
}
