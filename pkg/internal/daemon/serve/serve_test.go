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
