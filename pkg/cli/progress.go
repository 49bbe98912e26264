package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	eraseLine = "\r\x1b[K"
	spinner   = `|/-\`
)

// progress shows what a review is doing, on standard error: on a terminal as one
// line that is rewritten, and otherwise as a log.
type progress struct {
	out   io.Writer
	width func() int // asked for each frame, as a window can be resized
	start time.Time
	done  chan struct{}

	mu     sync.Mutex
	live   bool // the line is being rewritten
	latest string
}

// terminalWidth is 0 for anything but a terminal that takes escape sequences.
func (c console) terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || c.env("TERM") == "dumb" {
		return 0
	}
	width, _, _ := term.GetSize(int(file.Fd())) // 0 if it is no terminal
	return max(width, 0)
}

func (c console) colourful(w io.Writer) bool {
	return c.terminalWidth(w) > 0 && c.env("NO_COLOR") == ""
}

func (c console) startProgress() *progress {
	p := &progress{out: c.stderr, width: func() int { return c.terminalWidth(c.stderr) }, start: time.Now(), done: make(chan struct{})}
	if p.live = p.width() > 0; p.live {
		go p.spin()
	}
	return p
}

func (p *progress) spin() {
	for frame := 0; ; frame++ {
		p.draw(spinner[frame%len(spinner)])
		select {
		case <-p.done:
			return
		case <-time.After(120 * time.Millisecond):
		}
	}
}

func (p *progress) draw(mark byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.live {
		line := fmt.Sprintf("%c %s %s", mark, time.Since(p.start).Round(time.Second), p.latest)
		fmt.Fprint(p.out, eraseLine+text.Clip(line, max(p.width()-1, 0))) // no character has more columns than bytes
	}
}

func (p *progress) info(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest = text.Line(message); !p.live {
		fmt.Fprintln(p.out, "review: "+p.latest)
	}
}

func (p *progress) warn(message string) { p.say("warning: " + message) }

// waiting tells of a pause before a request is repeated, if it is long enough to notice.
func (p *progress) waiting(reason string, pause time.Duration) {
	if pause >= time.Second {
		p.say(fmt.Sprintf("%s; waiting %s", reason, pause.Round(time.Second)))
	}
}

// say prints a line that stays.
func (p *progress) say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	fmt.Fprintln(p.out, "review: "+text.Line(message))
}

func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.erase()
	p.live = false
	close(p.done)
}

func (p *progress) erase() {
	if p.live {
		fmt.Fprint(p.out, eraseLine)
	}
}
