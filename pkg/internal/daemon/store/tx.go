package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"time"
)

// A tx is a transaction that keeps its first error, and then does nothing more.
type tx struct {
	sql *sql.Tx
	err error
}

// change runs steps in a transaction, and commits if none of them failed.
func (s *Store) change(steps func(*tx)) error { return s.explain(s.transact(false, steps)) }

// look is change for steps that only read. It waits for no writer.
func (s *Store) look(steps func(*tx)) error { return s.explain(s.transact(true, steps)) }

// insist is change for a run under way, and outwaits trouble with the file. Giving
// up would fail its review, or leave a reservation or a lease held by nobody.
func (s *Store) insist(steps func(*tx)) error {
	for {
		err := s.transact(false, steps)
		if remedy(err) == "" || s.Stalled == nil || !s.Stalled(s.explain(err)) {
			return s.explain(err)
		}
	}
}

func (s *Store) transact(readOnly bool, steps func(*tx)) error {
	begun, err := s.db.BeginTx(context.Background(), &sql.TxOptions{ReadOnly: readOnly})
	if err != nil {
		return err
	}
	defer begun.Rollback() //nolint:errcheck // after a commit there is nothing to undo
	t := &tx{sql: begun}
	if steps(t); t.err != nil {
		return t.err
	}
	return begun.Commit()
}

// exec returns how many rows the statement changed.
func (t *tx) exec(statement string, args ...any) (changed int64) {
	if t.err != nil {
		return 0
	}
	var result sql.Result
	if result, t.err = t.sql.Exec(statement, args...); t.err == nil {
		changed, t.err = result.RowsAffected()
	}
	return changed
}

// A cursor is a query that has yet to run.
type cursor struct {
	*tx
	query string
	args  []any
}

func (t *tx) row(query string, args ...any) cursor { return cursor{t, query, args} }

// into reads the first row, and reports whether there is one.
func (c cursor) into(columns ...any) bool {
	if c.err != nil {
		return false
	}
	err := c.sql.QueryRow(c.query, c.args...).Scan(columns...)
	if !errors.Is(err, sql.ErrNoRows) {
		c.err = err
	}
	return err == nil
}

// list reads every row. columns says where in an item each column goes.
func list[T any](t *tx, columns func(*T) []any, query string, args ...any) (items []T) {
	if t.err != nil {
		return nil
	}
	rows, err := t.sql.Query(query, args...)
	if err != nil {
		t.err = err
		return nil
	}
	defer rows.Close()
	for t.err == nil && rows.Next() {
		var item T
		t.err = rows.Scan(columns(&item)...)
		items = append(items, item)
	}
	t.err = errors.Join(t.err, rows.Err())
	return items
}

// read is list in a transaction of its own.
func read[T any](s *Store, columns func(*T) []any, query string, args ...any) (items []T, err error) {
	err = s.look(func(t *tx) { items = list(t, columns, query, args...) })
	return items, err
}

// A moment is a time as the tables hold it.
type moment time.Time

func (m moment) Value() (driver.Value, error) {
	if time.Time(m).IsZero() {
		return int64(0), nil
	}
	return time.Time(m).UnixMilli(), nil
}

func (m *moment) Scan(column any) error {
	milliseconds, ok := column.(int64)
	if *m = (moment{}); !ok {
		return fmt.Errorf("%v is not a time", column)
	}
	if milliseconds != 0 {
		*m = moment(time.UnixMilli(milliseconds).UTC())
	}
	return nil
}
