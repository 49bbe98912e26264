package store

import (
	"database/sql"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func second(n int64) time.Time { return time.Unix(n, 0) }

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Job{})); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// dirWith makes a state directory whose database is the result of some SQL.
func dirWith(t *testing.T, statements string) string {
	dir := t.TempDir()
	db := must(sql.Open("sqlite", filepath.Join(dir, FileName)))
	defer db.Close()
	must(db.Exec(statements))
	return dir
}

func opened(t *testing.T, dir string) *Store {
	s := must(Open(dir))
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func fixture(t *testing.T, version string) *Store {
	return opened(t, dirWith(t, string(must(os.ReadFile("../../../../testdata/formats/reviewd-"+version+".sql")))))
}

func version1(t *testing.T) *Store { return fixture(t, "1") }

var one, two = Pull{"org/app", 1}, Pull{"org/app", 2}

func TestVersion1OpensWhole(t *testing.T) {
	s := version1(t)
	opensWhole(t, s, "", false)
	// Its one review was against the default branch.
	same(t, must(s.Stale(two, "bbbb", "")), Stale{})
	same(t, must(s.Stale(two, "bbbb", "release/1")), Stale{true, true, 2})
	same(t, must(s.Unplaced("org/app")), nil)
}

func TestVersion2OpensWhole(t *testing.T) {
	s := fixture(t, "2")
	opensWhole(t, s, "release/1", true)
	same(t, must(s.Stale(one, "aaaa", "release/1")), Stale{})
	same(t, must(s.Stale(one, "aaaa", "")), Stale{true, true, 1})
	same(t, must(s.Stale(two, "aaaa", "")), Stale{false, true, 1})
	same(t, must(s.Unplaced("org/app")), []int{3})
}

// opensWhole checks the rows that the fixtures share.
func opensWhole(t *testing.T, s *Store, target string, inThread bool) {
	same(t, must(s.Repository("org/app")), Repository{"org/app", second(1), second(2), second(3), "a problem"})
	same(t, []State{must(s.State(one)), must(s.State(two))}, []State{{Open: true, Ready: true, Head: "aaaa", Target: target}, {Head: "bbbb", Merged: true}})
	same(t, must(s.Heard(Remark{501, "review"})), true)
	same(t, must(s.Reactions()), []Reaction{{one, 501, inThread}})
	same(t, must(s.Jobs()), []Job{{
		Trigger: Trigger{one, Review, 42, 501, "aaaa", inThread}, Triggers: 2, Since: second(4), Wait: Wait{second(5), "a reason", 300, 1, true}, LeasedUntil: second(6),
	}})
	same(t, must(s.Entries(Filter{Comment: 602})), []Entry{{
		7, two, Review, 42, "bbbb", "codex", "scripted", "economy", "login", second(7), second(8), 300, 900,
		review.Usage{Requests: 2, Input: 400, Cached: 100, Output: 50, CostUSD: 0.25}, true, "ACCEPT (reviewed)", IDs{601, 602}, true,
	}})
	same(t, must(s.Content(7)), "a report")
	same(t, must(s.Spending(second(1))), Spending{
		[]Spend{{two, Review, 42, second(7), second(8), 300, 900, 450}}, []Trip{{second(8), time.UnixMilli(9500)}},
	})

	// An edit to a released migration would give new databases another shape than old ones.
	shape := func(s *Store) []string {
		return must(read(s, func(c *string) []any { return []any{c} },
			`SELECT m.name || coalesce(c.name || c.type || c."notnull" || c.pk || coalesce(c.dflt_value, ''), '')
			FROM sqlite_master m LEFT JOIN pragma_table_info(m.name) c ORDER BY 1`))
	}
	same(t, shape(s), shape(opened(t, t.TempDir())))
}

func TestMigrationIsAllOrNothing(t *testing.T) {
	s := version1(t)
	steps := fstest.MapFS{}
	for _, name := range must(fs.Glob(migrations, "migrations/*")) {
		steps[name] = &fstest.MapFile{Data: must(migrations.ReadFile(name))}
	}
	next := &fstest.MapFile{Data: []byte("UPDATE contents SET content = content || '!'; not SQL")}
	if steps["migrations/999.sql"] = next; s.migrate(steps) == nil {
		t.Error("a bad migration passed")
	}
	next.Data = []byte("UPDATE contents SET content = content || '?'")
	for range 2 {
		must(0, s.migrate(steps))
	}
	same(t, must(s.Content(7)), "a report?")
}

func TestRefusesWhatItCannotRead(t *testing.T) {
	for _, version := range []string{"99", "-1"} {
		if _, err := Open(dirWith(t, "PRAGMA user_version = "+version)); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), "format version "+version) {
			t.Errorf("an unknown format: %v", err)
		}
	}
	path := filepath.Join(t.TempDir(), FileName)
	words := strings.Repeat("not a database\n", 100)
	must(0, os.WriteFile(path, []byte(words), 0o600))
	if _, err := Open(filepath.Dir(path)); err == nil || fault.From(err).Hint == "" || string(must(os.ReadFile(path))) != words {
		t.Errorf("another file: %v", err)
	}
}

// other is a connection such as an operator's sqlite3, in a transaction. The store
// stops waiting for locks, so that the test does not.
func other(t *testing.T, s *Store, begin string) (end func()) {
	db := must(sql.Open("sqlite", s.path))
	t.Cleanup(func() { _ = db.Close() })
	db.SetMaxOpenConns(1)
	must(db.Exec(begin))
	must(s.db.Exec("PRAGMA busy_timeout = 0"))
	return func() { must(db.Exec("COMMIT")) }
}

func TestLockedByAnotherProgram(t *testing.T) {
	s := version1(t)
	job, _, err := s.Claim(second(10), time.Second, "")
	entry := Entry{Pull: one, Started: second(10)}
	must(0, errors.Join(err, s.Begin(&entry)))
	entry.Ended = second(11)

	end := other(t, s, "BEGIN IMMEDIATE")
	same(t, len(must(opened(t, filepath.Dir(s.path)).Jobs())), 1) // as `reviewd status` does
	if f := fault.From(s.Wake()); f == nil || !strings.Contains(f.Cause, s.path) || !strings.Contains(f.Hint, "another program") {
		t.Errorf("a write: %+v", f)
	}
	end()

	for name, write := range map[string]func() error{
		"Reserve": func() error {
			_, err := s.Reserve(entry, second(1), func(Spending) (int64, error) { return 1, nil })
			return err
		},
		"Settle":   func() error { return s.Settle(entry, "") },
		"Trip":     func() error { return s.Trip(Trip{}) },
		"Postpone": func() error { return s.Postpone(job, Wait{}) },
		"Finish":   func() error { return s.Finish(job) },
		"Drop":     func() error { return s.Drop(job) },
	} {
		end := other(t, s, "BEGIN IMMEDIATE")
		s.Stalled = func(error) bool { end(); return true }
		if err := write(); err != nil {
			t.Fatalf("%s gave up: %v", name, err)
		}
	}
}

func TestPurgeFinishesAfterAReader(t *testing.T) {
	s := version1(t)
	const words = "words that must go"
	must(0, s.Settle(Entry{ID: 7, Ended: second(8)}, words))
	end := other(t, s, "BEGIN; SELECT count(*) FROM contents")
	same(t, must(s.Purge(second(9), second(9))), 1)
	end()
	same(t, must(s.Purge(second(9), second(9))), 0)
	same(t, strings.Contains(string(must(os.ReadFile(s.path)))+string(must(os.ReadFile(s.path+"-wal"))), words), false)
}

func TestFilesArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "what? 100% #1")
	opened(t, dir)
	files := must(os.ReadDir(dir))
	for _, file := range files {
		same(t, must(file.Info()).Mode().Perm(), 0o600)
	}
	same(t, len(files), 3)
}

func TestLeases(t *testing.T) {
	s := opened(t, t.TempDir())
	trigger := func(all ...Trigger) { must(0, s.Note(second(1), Sighting{Triggers: all})) }
	claim := func(at int64, want Trigger) Job {
		t.Helper()
		job, _, err := s.Claim(second(at), 10*time.Second, "")
		same(t, must(job, err).Trigger, want)
		return job
	}
	unasked, asked, describe := Trigger{Pull: one, Task: Review, Person: 1}, Trigger{one, Review, 2, 501, "", true}, Trigger{one, Describe, 2, 502, "", false}
	trigger(unasked, asked, unasked, describe)
	stale := claim(1, asked)
	same(t, stale.Triggers, 3)
	claim(10, Trigger{}) // the other task is of the same pull request

	live := claim(11, asked)
	must(0, s.Finish(stale))
	must(0, s.Postpone(stale, Wait{NotBefore: second(99)}))
	claim(12, Trigger{})

	trigger(unasked) // during the run
	must(0, s.Finish(live))
	again := claim(12, asked)
	must(0, s.Postpone(again, Wait{NotBefore: second(20)}))
	must(0, s.Finish(claim(12, describe)))
	claim(19, Trigger{})
	must(0, s.Finish(claim(20, asked)))
	same(t, len(must(s.Jobs())), 0)
}

func TestPurgeWaitsForItsTime(t *testing.T) {
	for _, c := range []struct{ mergedBy, endedBy, want int64 }{{8, 7, 0}, {9, 7, 1}, {8, 8, 1}} {
		same(t, must(version1(t).Purge(second(c.mergedBy), second(c.endedBy))), c.want)
	}
}
