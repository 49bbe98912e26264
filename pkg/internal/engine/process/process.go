// Package process runs an engine's program, and leaves nothing of it behind.
//
// [Run] starts a [Command] in a process group of its own, hands its output on
// line by line in bounded memory, and kills the group when the program ends,
// when the context does, or when we ourselves die. A [Home] is a throw-away
// home directory with the bare environment that goes with it.
package process

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	// shortLine bounds the lines that are read for a diagnosis only.
	shortLine = 16 << 10
	tailBytes = 2 << 10
)

// Command is a program to run. Its callbacks are never called at once, nor after Run returns.
type Command struct {
	Path  string
	Args  []string
	Dir   string
	Env   []string // all of it: nothing is inherited
	Stdin string
	// Line gets each line of standard output, and only the start of one longer
	// than MaxLine. An error from it kills the program, and is Run's.
	Line    func(line []byte, whole bool) error
	MaxLine int
	// Trace, if set, sees each line of standard error first, and can take it for itself.
	Trace func(line []byte) (taken bool, err error)
	// Stdout and Stderr, if set, get copies. Their errors are ignored.
	Stdout, Stderr io.Writer
}

// ExitError is a program that ended with another status than 0.
type ExitError struct {
	// Status is such as "exit status 1" or "signal: killed".
	Status string
	// Stderr is the end of what it wrote there.
	Stderr string
}

func (e *ExitError) Error() string { return e.Status }

// Run runs a command to its end. The error is the context's cause, a callback's, an *ExitError, or a failure to start.
func Run(ctx context.Context, c Command) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	hideMemory()
	group, err := newGroup()
	if err != nil {
		return err
	}
	defer group.release()

	cmd := exec.Command(c.Path, c.Args...) // the group is killed, not the one process
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: group.id()}
	out := &output{Command: c, abort: abort}
	drain, err := out.start(cmd)
	if err != nil {
		return fmt.Errorf("cannot start %s: %w", c.Path, err)
	}
	// The program itself may have left the group.
	defer context.AfterFunc(ctx, func() { _ = cmd.Process.Kill() })()
	err = cmd.Wait()
	group.kill()
	drain()

	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return &ExitError{Status: exit.Error(), Stderr: strings.TrimSpace(strings.ToValidUTF8(string(out.tail), ""))}
	}
	return err
}

// shortTime bounds a command that runs before any pass, and so under no deadline of one.
var shortTime = time.Minute

// Output runs a short command and returns the start of its standard output. One
// that hangs is killed, and fails with an *ExitError.
func Output(ctx context.Context, c Command) (string, error) {
	hung := fmt.Sprintf("it gave no answer in %v", shortTime)
	ctx, cancel := context.WithTimeoutCause(ctx, shortTime, &ExitError{Status: hung, Stderr: hung})
	defer cancel()
	var out strings.Builder
	c.MaxLine = shortLine
	c.Line = func(line []byte, _ bool) error {
		if out.Len() < shortLine {
			out.WriteString(string(line) + "\n")
		}
		return nil
	}
	err := Run(ctx, c)
	return text.Clip(strings.TrimSpace(out.String()), shortLine), err
}

// output takes what a running command writes.
type output struct {
	Command
	abort context.CancelCauseFunc

	mu   sync.Mutex
	tail []byte
}

// start starts the command. Once that has ended, drain waits for what it wrote.
func (o *output) start(cmd *exec.Cmd) (drain func(), err error) {
	stdout, err := newPipe()
	if err != nil {
		return nil, err
	}
	stderr, err := newPipe()
	if err != nil {
		stdout.close()
		return nil, err
	}
	cmd.Stdout, cmd.Stderr = stdout.w, stderr.w
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stdout.close()
		stderr.close()
		return nil, err
	}
	var busy sync.WaitGroup
	busy.Go(func() {
		// A program that ends without reading its input says why itself.
		_, _ = io.WriteString(stdin, o.Stdin)
		_ = stdin.Close()
	})
	busy.Go(func() { eachLine(io.TeeReader(stdout, lenient{o.Stdout, &o.mu}), o.MaxLine, o.stdoutLine) })
	busy.Go(func() { eachLine(stderr, shortLine, o.stderrLine) })
	return func() {
		stdout.finish()
		stderr.finish()
		busy.Wait()
		stdout.close()
		stderr.close()
	}, nil
}

func (o *output) stdoutLine(line []byte, whole bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if err := o.Line(line, whole); err != nil {
		o.abort(err)
	}
}

func (o *output) stderrLine(line []byte, _ bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.Trace != nil {
		taken, err := o.Trace(line)
		if err != nil {
			o.abort(err)
		}
		if taken {
			return
		}
	}
	line = append(line, '\n')
	if o.Stderr != nil {
		_, _ = o.Stderr.Write(line)
	}
	o.tail = append(o.tail, line...)
	o.tail = o.tail[max(0, len(o.tail)-tailBytes):]
}

// lenient writes a copy that may be unwanted or full, neither of which stops the reading.
type lenient struct {
	w  io.Writer
	mu *sync.Mutex
}

func (l lenient) Write(p []byte) (int, error) {
	if l.w != nil {
		l.mu.Lock()
		defer l.mu.Unlock()
		_, _ = l.w.Write(p)
	}
	return len(p), nil
}
