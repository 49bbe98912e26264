// Package log is the daemon's log: one line a record, as text or JSON, with
// secrets masked, and under systemd with the priority that journald reads.
package log

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"sync"
	"syscall"

	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
)

// maxSecrets bounds the secrets that are remembered, as tokens are replaced.
const maxSecrets = 64

// A Log is a logger that knows the secrets.
type Log struct {
	*slog.Logger
	// Level can be changed at any time.
	Level slog.LevelVar

	out        io.Writer
	priorities bool

	mu       sync.Mutex
	line     bytes.Buffer
	secrets  []string
	scrubber scrub.Scrubber
}

// New logs to out. With priorities, each line starts with its own, as <3>.
func New(out io.Writer, json, priorities bool) *Log {
	l := &Log{out: out, priorities: priorities}
	options := &slog.HandlerOptions{Level: &l.Level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		switch {
		case a.Key == slog.TimeKey && priorities && !json:
			return slog.Attr{} // journald has the time
		case a.Key != slog.LevelKey && (a.Value.Kind() == slog.KindString || a.Value.Kind() == slog.KindAny):
			return slog.String(a.Key, text.Visible(l.scrubber.Text(a.Value.String())))
		}
		return a
	}}
	var format slog.Handler = slog.NewTextHandler(&l.line, options)
	if json {
		format = slog.NewJSONHandler(&l.line, options)
	}
	l.Logger = slog.New(handler{format, l})
	return l
}

// Connected reports whether a file is the stream that systemd gave to journald.
// The variable alone does not tell: children inherit it.
func Connected(file *os.File, env func(string) string) bool {
	var stat syscall.Stat_t
	return syscall.Fstat(int(file.Fd()), &stat) == nil && env("JOURNAL_STREAM") == fmt.Sprintf("%d:%d", stat.Dev, stat.Ino)
}

// Hide masks these secrets from now on.
func (l *Log) Hide(secrets ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.ContainsFunc(secrets, func(s string) bool { return !slices.Contains(l.secrets, s) }) {
		return
	}
	l.secrets = append(l.secrets, secrets...)
	l.secrets = l.secrets[max(0, len(l.secrets)-maxSecrets):]
	l.scrubber = scrub.New(l.secrets...)
}

// Scrub masks the secrets in text that goes somewhere else than the log.
func (l *Log) Scrub(s string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.scrubber.Text(s)
}

// A handler formats into the log's one buffer, to put the priority before the line.
type handler struct {
	slog.Handler
	log *Log
}

func (h handler) Handle(ctx context.Context, r slog.Record) error {
	l := h.log
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.line.Reset(); l.priorities {
		fmt.Fprintf(&l.line, "<%d>", priority(r.Level))
	}
	if err := h.Handler.Handle(ctx, r); err != nil {
		return err
	}
	_, err := l.out.Write(l.line.Bytes())
	return err
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	h.log.mu.Lock()
	defer h.log.mu.Unlock()
	return handler{h.Handler.WithAttrs(attrs), h.log}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.Handler.WithGroup(name), h.log}
}

// priority is syslog's number for a level.
func priority(level slog.Level) int {
	switch {
	case level >= slog.LevelError:
		return 3
	case level >= slog.LevelWarn:
		return 4
	case level >= slog.LevelInfo:
		return 6
	}
	return 7
}
