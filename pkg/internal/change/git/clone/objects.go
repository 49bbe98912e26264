package clone

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/change/git/object"
)

// catFile reads in the scratch repository. That one has no remote, so Git reports
// an object that a partial clone lacks, where in the clone it would try to fetch it.
func (c *Clone) catFile(ctx context.Context, args ...string) *exec.Cmd {
	cmd := c.command(ctx, append([]string{"cat-file"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_DIR="+c.scratch.Path())
	return cmd
}

// A process is a `git cat-file` whose output is being read.
type process struct {
	*bufio.Reader
	input io.Writer
	cmd   *exec.Cmd
}

func start(cmd *exec.Cmd) (*process, error) {
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	return &process{bufio.NewReaderSize(out, 64<<10), input, cmd}, cmd.Start()
}

// Close ends the process. Whether it gave the right content shows in the hash.
func (p *process) Close() error {
	if p != nil && p.cmd.Process != nil {
		_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	}
	return nil
}

// A reader is the one `git cat-file --batch` that serves all small objects.
type reader struct {
	mu    sync.Mutex
	batch *process
}

func (r *reader) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	_, r.batch = r.batch.Close(), nil
}

// Get returns an object, as [object.Checked] does.
func (c *Clone) Get(id object.ID) (o object.Object, err error) {
	r := &c.reader
	r.mu.Lock()
	defer r.mu.Unlock()
	batch := r.batch
	if r.batch = nil; batch == nil {
		if batch, err = start(c.catFile(context.Background(), "--batch")); err != nil {
			return nil, err
		}
	}
	_, _ = fmt.Fprintln(batch.input, id) // if Git has gone, there is no answer
	header, _ := batch.ReadString('\n')
	if strings.HasSuffix(header, " missing\n") {
		r.batch = batch
		return nil, object.ErrMissing
	}
	var name string
	var size int64
	_, err = fmt.Sscanf(header, id.String()+" %s %d", &name, &size)
	kind, _ := plumbing.ParseObjectType(name)
	if err == nil && size > object.Large {
		// The caller may want only the size. Starting Git again costs less than reading on.
		return object.Streamed(kind, size, func() (io.ReadCloser, error) {
			return start(c.catFile(context.Background(), name, id.String()))
		}), batch.Close()
	}
	data := make([]byte, size+1) // a newline follows
	if _, readErr := io.ReadFull(batch, data); err != nil || readErr != nil {
		_ = batch.Close()
		return nil, object.ErrCorrupt
	}
	r.batch = batch
	return object.Checked(object.Of(kind, data[:size]), id)
}

// Partial reports whether the clone lacks objects on purpose.
func (c *Clone) Partial() bool {
	promisors, _ := c.ask("config", "--type=bool", "--get-regexp", `^remote\..*\.promisor$`)
	return strings.Contains(promisors, " true") || c.Config("extensions.partialClone") != ""
}

// CountMissing counts the ids, one a line, whose objects the clone lacks.
func (c *Clone) CountMissing(ctx context.Context, ids io.Reader) (int, error) {
	cmd := c.catFile(ctx, "--batch-check=found", "--buffer")
	cmd.Stdin = ids
	answers, err := output(cmd)
	return strings.Count(answers, " missing"), err
}

// MissingHint says how to get an object that the clone lacks.
func (c *Clone) MissingHint() string {
	switch {
	case c.Partial():
		return "this is a partial clone: `git diff BASE` downloads the changed files, `git sparse-checkout add .github` the policy, " +
			"and `git fetch --refetch --no-filter` everything"
	case c.shallow():
		return "this clone is shallow: run `git fetch --unshallow`"
	}
	return "fetch it, or check the repository with `git fsck`"
}
