package clone

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/change/git/object"
)

// A process is a `git cat-file` whose output is being read.
type process struct {
	*bufio.Reader
	input io.Writer
	cmd   *exec.Cmd
}

// catFile reads in the scratch repository. That one has no remote, so Git reports
// an object that a partial clone lacks, where in the clone it would try to fetch it.
func (c *Clone) catFile(args ...string) (*process, error) {
	cmd := c.command(context.Background(), append([]string{"cat-file"}, args...)...)
	cmd.Env = append(cmd.Env, "GIT_DIR="+c.scratch.Path())
	input, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := cmp.Or(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	return &process{bufio.NewReaderSize(out, 64<<10), input, cmd}, nil
}

// Close ends the process. Whether it gave the right content shows in the hash.
func (p *process) Close() error {
	_, _ = p.cmd.Process.Kill(), p.cmd.Wait()
	return nil
}

func (c *Clone) endBatch() {
	if c.batch != nil {
		_, c.batch = c.batch.Close(), nil
	}
}

// Get returns an object, as [object.Checked] does.
func (c *Clone) Get(id object.ID) (o object.Object, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.batch == nil {
		if c.batch, err = c.catFile("--batch"); err != nil {
			return nil, err
		}
	}
	_, _ = fmt.Fprintln(c.batch.input, id) // if Git has gone, there is no answer
	var name string
	var size int64
	header, _ := c.batch.ReadString('\n')
	_, err = fmt.Sscanf(header, id.String()+" %s %d", &name, &size)
	kind, _ := plumbing.ParseObjectType(name)
	if name == "missing" {
		return nil, object.ErrMissing
	} else if size > object.Large {
		c.endBatch() // the caller may want only the size, and starting Git again costs less than reading on
		return object.Streamed(kind, size, func() (io.ReadCloser, error) { return c.catFile(name, id.String()) }), nil
	}
	data := make([]byte, size+1) // a newline follows
	if _, readErr := io.ReadFull(c.batch, data); err != nil || readErr != nil {
		c.endBatch()
		return nil, object.ErrCorrupt
	}
	return object.Checked(object.Of(kind, data[:size]), id)
}

// Partial reports whether the clone lacks objects on purpose.
func (c *Clone) Partial() bool {
	promisors := c.answer("config", "--type=bool", "--get-regexp", `^remote\..*\.promisor$`)
	return strings.Contains(promisors, " true") || c.Config("extensions.partialClone") != ""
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
