package store

import "time"

// Spending is all that a budget is judged by.
type Spending struct {
	// Spends are the runs that had a reservation: the open ones, then the rest as they ended.
	Spends []Spend
	// Trips are the breaker's, oldest first.
	Trips []Trip
}

// A Spend is the part of an entry that budgets count.
type Spend struct {
	Pull
	Task           Task
	Person         int64
	Started, Ended time.Time
	// Tokens is what was spent, once the run has ended.
	Estimate, Reserved, Tokens int64
}

// A Trip is a usage-limit error from the provider, which opened the breaker.
type Trip struct{ At, Until time.Time }

func (t *tx) spending(since time.Time) Spending {
	return Spending{
		Spends: list(t, func(s *Spend) []any {
			return []any{&s.Repository, &s.Number, &s.Task, &s.Person, (*moment)(&s.Started), (*moment)(&s.Ended), &s.Estimate, &s.Reserved, &s.Tokens}
		}, `SELECT repository, number, task, person, started, ended, estimate, reserved, input + output
			FROM ledger WHERE reserved > 0 AND (ended = 0 OR ended > ?) ORDER BY ended`, moment(since)),
		Trips: list(t, func(trip *Trip) []any { return []any{(*moment)(&trip.At), (*moment)(&trip.Until)} },
			"SELECT at, until FROM trips WHERE until > ? ORDER BY at", moment(since)),
	}
}

// Spending returns what still counts from after a time.
func (s *Store) Spending(since time.Time) (spending Spending, err error) {
	err = s.look(func(t *tx) { spending = t.spending(since) })
	return spending, err
}

// Reserve gives an open entry the tokens that grant allows, unless it fails. No
// other reservation can come between what grant is shown and its answer.
func (s *Store) Reserve(e Entry, since time.Time, grant func(Spending) (int64, error)) (tokens int64, err error) {
	err = s.insist(func(t *tx) {
		if spending := t.spending(since); t.err == nil {
			tokens, t.err = grant(spending)
		}
		t.exec("UPDATE ledger SET head = ?, estimate = ?, reserved = ? WHERE id = ?", e.Head, e.Estimate, tokens, e.ID)
	})
	return tokens, err
}

// Trip opens the breaker. If nothing was spent since it was last open, this is
// the same limit met again, and prolongs that trip.
func (s *Store) Trip(trip Trip) error {
	return s.insist(func(t *tx) {
		prolonged := t.exec(`UPDATE trips SET until = max(until, ?) WHERE at = (SELECT max(at) FROM trips)
			AND NOT EXISTS (SELECT 1 FROM ledger WHERE ended > until AND input + output > 0)`, moment(trip.Until))
		if prolonged == 0 {
			t.exec("INSERT INTO trips VALUES (?, ?)", moment(trip.At), moment(trip.Until))
		}
	})
}

// ResetBreaker forgets every trip, and makes every job due.
func (s *Store) ResetBreaker() error {
	return s.change(func(t *tx) {
		t.exec("DELETE FROM trips")
		t.exec("UPDATE jobs SET not_before = 0")
	})
}
