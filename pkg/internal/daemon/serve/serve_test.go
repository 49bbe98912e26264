package serve

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/log"
	"github.com/org/review/pkg/internal/daemon/store"
)

// Most of this package is tested through the program, in pkg/daemon.
func TestALoopOutlivesItsSteps(t *testing.T) {
	var out strings.Builder
	d := &daemon{Options: Options{Log: log.New(&out, false, false)}}
	d.current.Store(&era{Settings: &config.Settings{File: config.File{PollInterval: config.Span(time.Millisecond)}}})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	steps := 0
	d.supervise(ctx, "work", func(context.Context) (time.Duration, error) {
		switch steps++; steps {
		case 1:
			panic("a bug")
		case 2:
			return 0, errors.New("a full disk")
		}
		stop()
		return time.Hour, nil
	}, &bell{})
	if steps != 3 || !strings.Contains(out.String(), "a bug") || !strings.Contains(out.String(), "a full disk") {
		t.Errorf("%d steps:\n%s", steps, &out)
	}
}

func TestSweepTakesHalfMadeRootsAndNothingElse(t *testing.T) {
	s := &config.Settings{File: config.File{StateDir: config.Path(t.TempDir())}}
	root := func() *workspace.Root {
		made, err := workspace.Create(s.WorkDir(), workspace.Options{})
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = made.Remove() })
		return made
	}
	live, unwritten, unmarked := root(), root(), root()
	foreign := filepath.Join(s.WorkDir(), "codex-review-notes")
	const marker = ".codex-review-root"
	if err := errors.Join(os.Truncate(unwritten.Path(marker), 0), os.Remove(unmarked.Path(marker)), os.WriteFile(foreign, nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	(&daemon{Options: Options{Settings: s}}).sweep()
	for path, want := range map[string]bool{live.Path(marker): true, foreign: true, unwritten.Path(): false, unmarked.Path(): false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s should stay: %t; %v", path, want, err)
		}
	}
}

func TestASuspendGivesNoPullRequestToASecondWorker(t *testing.T) {
	db, err := store.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	pull, now := store.Pull{Repository: "org/app", Number: 1}, time.Now()
	if err := db.Note(now, store.Sighting{Triggers: []store.Trigger{{Pull: pull, Task: store.Review}}}); err != nil {
		t.Fatal(err)
	}
	var d desks
	claims := func(after time.Duration) bool {
		_, found, err := d.claim(db, now.Add(after), time.Hour, "")
		if err != nil {
			t.Fatal(err)
		}
		return found
	}
	if first, second := claims(0), claims(9*time.Hour); !first || second {
		t.Errorf("claimed at first: %t; and again while its worker has it: %t", first, second)
	}
	if d.leave(pull); !claims(9 * time.Hour) {
		t.Error("a lease that its worker could not give back does not end")
	}
}
