package store

import "time"

// A Repository is how far polling has come. Its times are on GitHub's clock.
type Repository struct {
	Name string `json:"name"`
	// Began is the first poll. Nothing from before it is a trigger.
	Began time.Time `json:"began,omitzero"`
	// Pulls and Comments are the watermarks: the latest change seen of each.
	Pulls    time.Time `json:"-"`
	Comments time.Time `json:"-"`
	// Problem is why the latest poll failed, or "".
	Problem string `json:"problem,omitempty"`
}

// A State is a pull request as it was last seen. The zero State is one never seen.
type State struct {
	Open bool
	// Ready is set if it is open, and no draft.
	Ready  bool
	Head   string
	Merged bool
	// Target is as review.PullRequest.StoredTarget gives it.
	Target string
}

// A Remark is one request in one comment. Editing the request makes a new Remark.
type Remark struct {
	Comment int64
	Digest  string
}

// A Sighting is all that one poll learned.
type Sighting struct {
	Repository
	// States has the pull requests whose state is new, by number.
	States    map[int]State
	Remarks   []Remark
	Triggers  []Trigger
	Reactions []Reaction
}

// A Reaction is a 👀 that is owed, to a comment or else to the pull request.
type Reaction struct {
	Pull
	Comment  int64
	InThread bool
}

// Repository returns a repository's progress, which is zero before its first poll.
func (s *Store) Repository(name string) (Repository, error) {
	r := Repository{Name: name}
	err := s.look(func(t *tx) {
		t.row("SELECT began, pulls, comments, problem FROM repositories WHERE name = ?", name).
			into((*moment)(&r.Began), (*moment)(&r.Pulls), (*moment)(&r.Comments), &r.Problem)
	})
	return r, err
}

// State returns a pull request as it was last seen.
func (s *Store) State(p Pull) (state State, err error) {
	err = s.look(func(t *tx) {
		t.row("SELECT open, ready, head, merged > 0, target FROM pulls WHERE repository = ? AND number = ?", p.Repository, p.Number).
			into(&state.Open, &state.Ready, &state.Head, &state.Merged, &state.Target)
	})
	return state, err
}

// Unplaced lists the pull requests whose target is unknown, since format 1 kept none.
func (s *Store) Unplaced(repository string) ([]int, error) {
	return read(s, func(number *int) []any { return []any{number} }, "SELECT number FROM pulls WHERE repository = ? AND target = '?'", repository)
}

// Heard reports whether an earlier poll has dealt with a remark.
func (s *Store) Heard(r Remark) (heard bool, err error) {
	err = s.look(func(t *tx) {
		t.row("SELECT 1 FROM heard WHERE comment = ? AND digest = ?", r.Comment, r.Digest).into(&heard)
	})
	return heard, err
}

// Note stores a poll. The watermarks move in the transaction that queues the
// triggers, so that none is lost and none is taken twice.
func (s *Store) Note(now time.Time, seen Sighting) error {
	return s.change(func(t *tx) {
		t.exec("INSERT OR REPLACE INTO repositories VALUES (?, ?, ?, ?, ?)",
			seen.Name, moment(seen.Began), moment(seen.Pulls), moment(seen.Comments), seen.Problem)
		for number, state := range seen.States {
			var merged time.Time
			if state.Merged {
				merged = now
			}
			t.exec("INSERT OR REPLACE INTO pulls VALUES (?, ?, ?, ?, ?, ?, ?)", seen.Name, number, state.Open, state.Ready, state.Head, moment(merged), state.Target)
			// What a job waits for may be moot now. A worker looks, and drops it if it is closed.
			t.exec("UPDATE jobs SET not_before = 0, need = 0 WHERE repository = ? AND number = ?", seen.Name, number)
		}
		for _, r := range seen.Remarks {
			t.exec("INSERT OR IGNORE INTO heard VALUES (?, ?)", r.Comment, r.Digest)
		}
		for _, trigger := range seen.Triggers {
			t.enqueue(now, trigger)
		}
		for _, r := range seen.Reactions {
			t.owe(r)
		}
	})
}

// Owe notes that a reaction is owed.
func (s *Store) Owe(r Reaction) error { return s.insist(func(t *tx) { t.owe(r) }) }

func (t *tx) owe(r Reaction) {
	t.exec("INSERT OR IGNORE INTO reactions VALUES (?, ?, ?, ?)", r.Repository, r.Number, r.Comment, r.InThread)
}

// Reactions lists those that are owed, oldest first.
func (s *Store) Reactions() ([]Reaction, error) {
	return read(s, func(r *Reaction) []any { return []any{&r.Repository, &r.Number, &r.Comment, &r.InThread} },
		"SELECT repository, number, comment, in_thread FROM reactions ORDER BY rowid")
}

// Reacted notes that a reaction is owed no longer.
func (s *Store) Reacted(r Reaction) error {
	return s.change(func(t *tx) {
		t.exec("DELETE FROM reactions WHERE repository = ? AND number = ? AND comment = ?", r.Repository, r.Number, r.Comment)
	})
}
