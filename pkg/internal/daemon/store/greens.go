package store

import "strconv"

// Stale tells where a pull request may show a green that was earned against another target.
type Stale struct {
	// Pull is set if its own last review had another target. An approval or auto-merge may remain.
	Pull bool
	// Commit is set if the last review of its head had another target. The status may remain.
	Commit bool
	// From is the pull request that had that review of the head.
	From int
}

// holder names a pull request in the table of greens, where the other rows are commits.
func (p Pull) holder() string { return "#" + strconv.Itoa(p.Number) }

// Stale compares a pull request's head and target with the reviews that were begun.
func (s *Store) Stale(p Pull, head, target string) (stale Stale, err error) {
	const other = "SELECT number FROM greens WHERE repository = ? AND holder = ? AND target != ?"
	err = s.look(func(t *tx) {
		stale.Pull = t.row(other, p.Repository, p.holder(), target).into(new(int))
		stale.Commit = t.row(other, p.Repository, head, target).into(&stale.From)
	})
	return stale, err
}

// Reviewing notes a review before it can write anything, so that no kill leaves a
// green that is unknown here. Whatever was stale must have been withdrawn.
func (s *Store) Reviewing(p Pull, head, target string) error {
	return s.insist(func(t *tx) {
		t.exec("INSERT OR REPLACE INTO greens VALUES (?1, ?2, ?4, ?5), (?1, ?3, ?4, ?5)", p.Repository, p.holder(), head, p.Number, target)
	})
}

// Withdrawn notes that a pull request shows no green. Its commit's row stays, since
// another pull request's review of that commit may be under way.
func (s *Store) Withdrawn(p Pull) error {
	return s.insist(func(t *tx) {
		t.exec("DELETE FROM greens WHERE repository = ? AND holder = ?", p.Repository, p.holder())
	})
}
