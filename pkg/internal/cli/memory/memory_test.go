package memory

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

const fixture = "../../../../testdata/formats/local-memory-1.json"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// rejection is a finished round at a head, with one blocker of the same id.
func rejection(id string) history.State {
	return history.State{Entries: []history.Entry{{
		Ref: history.Ref{ID: id, Version: 1}, Trusted: true, Round: history.Round{Number: 1, Commits: review.Commits{Head: id}},
		Outcome: review.Outcome{Status: review.Reject, Rejected: true, Blockers: []review.Finding{{ID: id}}},
	}}}
}

func options(t *testing.T) Options {
	return Options{Dir: t.TempDir(), Name: []string{"main"}, Warn: func(message string) { t.Errorf("warned: %s", message) }}
}

func blockers(t *testing.T, m *Memory) string {
	var ids []string
	for _, f := range history.Blockers(must(m.Load(t.Context())).Open()) {
		ids = append(ids, f.ID)
	}
	return strings.Join(ids, " ")
}

func TestRunsAtOnceLoseNothing(t *testing.T) {
	o := options(t)
	var runs sync.WaitGroup
	for i := range 8 {
		runs.Go(func() { must(0, Open(t.Context(), o).Save(t.Context(), rejection(fmt.Sprint(i)))) })
	}
	runs.Wait()
	if got := blockers(t, Open(t.Context(), o)); got != "7 6 5 4 3 2 1 0" {
		t.Errorf("remembered %s", got)
	}
}

func TestStartingOver(t *testing.T) {
	o := options(t)
	first, second := rejection("first"), rejection("second")
	o.Gate = &first
	early := Open(t.Context(), o)
	must(0, early.Save(t.Context(), rejection("local")))
	for _, step := range []struct {
		name  string
		gate  *history.State
		fresh bool
		want  string
	}{
		{"the same gate", &first, false, "local first"},
		{"no gate to be reached", nil, false, "local first"},
		{"afresh", &first, true, "first"},
		{"the gate's news", &second, false, "second"},
		{"the pull request is merged", &history.State{}, false, ""},
	} {
		o.Gate, o.Fresh = step.gate, step.fresh
		m := Open(t.Context(), o)
		must(0, early.Save(t.Context(), rejection("local"))) // it is still running
		if got := blockers(t, m); got != step.want {
			t.Errorf("%s: %q, want %q", step.name, got, step.want)
		}
	}
}

func TestFormat1(t *testing.T) {
	c := must(decode(must(os.ReadFile(fixture))))
	open := c.state.Open()
	if len(open) != 1 || !open[0].Trusted || open[0].Round.Commits.Head == "" || open[0].Outcome.Blockers[0].Title != "Mean panics on an empty slice" {
		t.Errorf("read %+v", c)
	}
}

func TestALaterFormatIsLeftAlone(t *testing.T) {
	o, later, warned := options(t), `{"version": 2, "record": 7}`, ""
	path := filepath.Join(Open(t.Context(), o).shelf.dir, fileName)
	must(0, os.WriteFile(path, []byte(later), 0o600))
	o.Warn = func(message string) { warned += message }
	m := Open(t.Context(), o)
	must(0, m.Save(t.Context(), rejection("a")))
	if !strings.Contains(warned, "its format is 2") || string(must(os.ReadFile(path))) != later || blockers(t, m) != "a" {
		t.Errorf("warned %q", warned)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(must(os.ReadFile(fixture)))
	f.Fuzz(func(t *testing.T, data []byte) {
		if c, err := decode(data); err != nil && len(c.state.Entries) > 0 {
			t.Fatalf("a state came with %v", err)
		}
	})
}

func TestFewMemoriesAreKept(t *testing.T) {
	o := options(t)
	stale := Open(t.Context(), o).shelf.dir
	must(0, os.Chtimes(stale, time.Time{}, time.Now().Add(-maxAge-time.Hour)))
	for i := range maxMemories + 3 {
		o.Name = []string{fmt.Sprint(i)}
		Open(t.Context(), o)
		if _, err := os.Stat(stale); err == nil {
			t.Fatal("an old memory is kept")
		}
	}
	if kept := must(filepath.Glob(filepath.Join(o.Dir, "*", fileName))); len(kept) != maxMemories {
		t.Errorf("%d are kept", len(kept))
	}
}

func TestTheLastRoundsWorkOutlastsFailedRuns(t *testing.T) {
	o := options(t)
	run := func(commit string, content []byte) (m *Memory, objects string) {
		m, objects = Open(t.Context(), o), t.TempDir()
		must(0, os.Mkdir(filepath.Join(objects, "ab"), 0o700))
		must(0, os.WriteFile(filepath.Join(objects, "ab", commit), content, 0o600))
		m.KeepWork(t.Context(), objects, commit)
		return m, objects
	}
	m, _ := run("reviewed", []byte("its object"))
	must(0, m.Save(t.Context(), rejection("reviewed")))
	for i := range 6 {
		run(fmt.Sprint("failed", i), []byte("another"))
	}
	_, objects := run("large", make([]byte, maxWorkBytes+1))
	if got := string(must(os.ReadFile(filepath.Join(objects, "ab", "reviewed")))); got != "its object" {
		t.Errorf("the last round's object is %q", got)
	}
	if kept := must(filepath.Glob(filepath.Join(m.shelf.dir, "*"+workSuffix))); len(kept) != spareWorks+1 || strings.Contains(fmt.Sprint(kept), "large") {
		t.Errorf("kept %s", kept)
	}
}
