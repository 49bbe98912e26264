package log

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"syscall"
	"testing"
)

func TestPrioritiesAndSecrets(t *testing.T) {
	const secret = `a-"secret"-value`
	for _, asJSON := range []bool{false, true} {
		var out strings.Builder
		log := New(&out, asJSON, true)
		log.Hide(secret)
		log.Debug("hidden")
		log.Level.Set(slog.LevelDebug)
		log.Debug("one\n<0>forged \x1b[2J")
		log.With("with", secret).Info("two")
		log.Warn("three " + secret)
		log.Error("four", "cause", errors.New(secret))
		lines := strings.Split(strings.TrimSpace(out.String()), "\n")
		if len(lines) != 4 || strings.Contains(out.String(), "secret") || strings.Contains(out.String(), "\x1b") {
			t.Fatal(out.String())
		}
		for i, priority := range []string{"<7>", "<6>", "<4>", "<3>"} {
			if rest, ok := strings.CutPrefix(lines[i], priority); !ok || json.Valid([]byte(rest)) != asJSON {
				t.Errorf("want %s: %s", priority, lines[i])
			}
		}
	}
}

func TestConnected(t *testing.T) {
	var stat syscall.Stat_t
	if err := syscall.Fstat(2, &stat); err != nil {
		t.Fatal(err)
	}
	for stream, want := range map[string]bool{fmt.Sprintf("%d:%d", stat.Dev, stat.Ino): true, "1:1": false, "": false} {
		if got := Connected(os.Stderr, func(string) string { return stream }); got != want {
			t.Errorf("with %q: %t", stream, got)
		}
	}
}
