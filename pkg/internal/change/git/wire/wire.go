// Package wire speaks version 2 of Git's protocol over HTTP. A [Client] has
// two commands, [Client.Refs] and [Client.Fetch]; each is one POST, with no
// listing of refs before it, and is tried again when the transfer breaks.
package wire

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git/object"
)

const attempts = 4

// ErrNotOnServer is wrapped by the fault for an object that the server lacks.
var ErrNotOnServer = errors.New("the Git server does not have an object that was asked for")

// A RefusalError is wrapped by the fault for a repository that is not there, or that the token may not read.
type RefusalError struct{ error }

// An OutageError is wrapped by the fault for a server that kept failing.
type OutageError struct{ error }

// Client talks to one repository. It is safe for concurrent use.
type Client struct {
	url   *url.URL
	token string
	// stall is how long the server may be silent. Git's sends keep-alives.
	stall time.Duration
	// unfiltered is set once the server is known to have no filters.
	unfiltered atomic.Bool
}

// New checks the repository's address, and sends nothing.
func New(address, token string) (*Client, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || (u.Scheme != "https" && u.Scheme != "http") {
		return nil, fault.Usagef("the repository's Git address is not an HTTP or HTTPS URL").
			Hintf("check the server's URL; SSH is not supported")
	}
	return &Client{url: u, token: strings.TrimSpace(token), stall: 2 * time.Minute}, nil
}

// Refs returns the ids of those of the named refs that exist. An annotated tag's is its commit's.
func (c *Client) Refs(ctx context.Context, names []string) (map[string]string, error) {
	refs := map[string]string{}
	if len(names) == 0 {
		return refs, nil // no prefix would mean every ref
	}
	args := []string{"peel"}
	for _, name := range names {
		if name == "" || len(name) > 4096 || strings.ContainsAny(name, "\n\x00") {
			return nil, fault.New("%.100q is not the name of a ref", name)
		}
		args = append(args, "ref-prefix "+name)
	}
	return refs, c.retry(ctx, func() error {
		clear(refs)
		return c.exchange(ctx, "git-upload-pack", request("ls-refs", args), func(r io.Reader) error {
			for {
				line, err := readLine(r)
				if errors.Is(err, errFlush) {
					return nil
				} else if err != nil {
					return err
				}
				id, name, _ := strings.Cut(line, " ")
				if tag, commit, annotated := strings.Cut(name, " peeled:"); annotated {
					id, name = commit, tag
				}
				if _, ok := object.ParseID(id); ok && slices.Contains(names, name) {
					refs[name] = id
				}
			}
		})
	})
}

// Want is what one fetch asks for. Commits come without their history, unless Until is set.
type Want struct {
	IDs []object.ID
	// Commits says that the ids are commits.
	Commits bool
	// NoBlobs leaves out the files of the wanted commits and trees.
	NoBlobs bool
	// Until asks for the commits' history back to that commit's, and for none of their trees.
	Until string
}

// Fetch gives a pack to receive, anew on each attempt. A fault from receive is
// final; any other error counts as a broken transfer.
func (c *Client) Fetch(ctx context.Context, want Want, receive func(pack io.Reader) error) error {
	return c.retry(ctx, func() error {
		return c.exchange(ctx, "git-upload-pack", request("fetch", c.arguments(want)), func(r io.Reader) (err error) {
			for line := ""; line != "packfile"; {
				if line, err = readLine(r); err != nil {
					return err
				}
			}
			return receive(sideband.NewDemuxer(sideband.Sideband64k, r))
		})
	})
}

func (c *Client) arguments(want Want) []string {
	args := []string{"no-progress", "ofs-delta"}
	if want.Commits {
		args = append(args, "deepen 1")
	}
	if want.Until != "" {
		args = append(args, "have "+want.Until)
	}
	if want.Until != "" && !c.unfiltered.Load() {
		args = append(args, "filter tree:0")
	}
	if want.NoBlobs && !c.unfiltered.Load() {
		args = append(args, "filter blob:none")
	}
	for _, id := range want.IDs {
		args = append(args, "want "+id.String())
	}
	return append(args, "done")
}

func (c *Client) retry(ctx context.Context, attempt func() error) error {
	pauses := backoff.NewExponentialBackOff()
	pauses.InitialInterval, pauses.Multiplier = 200*time.Millisecond, 3
	var last error
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		last = attempt()
		if _, final := errors.AsType[*fault.Error](last); last != nil && !final {
			last = c.diagnose(ctx, last)
		}
		if f, final := errors.AsType[*fault.Error](last); final {
			return struct{}{}, backoff.Permanent(f)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxTries(attempts), backoff.WithMaxElapsedTime(0))
	if f, final := errors.AsType[*fault.Error](last); err == nil || ctx.Err() != nil {
		return ctx.Err()
	} else if final {
		return f
	}
	return fault.New("%w", OutageError{fmt.Errorf("fetching from %s failed %d times: %s", c.url.Host, attempts, text.Line(last.Error()))}).
		Hintf("check the network and the server's status, then run the review again")
}

// diagnose reads the server's capabilities, and returns the failure or what explains
// it. Asking only after one saves every other run a round trip.
func (c *Client) diagnose(ctx context.Context, failure error) error {
	var start []byte // a server of an older version goes on to list every ref
	err := c.exchange(ctx, "info/refs", nil, func(r io.Reader) (err error) {
		start, err = io.ReadAll(io.LimitReader(r, 4<<10))
		return err
	})
	switch offered := string(start); {
	case err != nil || !strings.Contains(offered, "version 2") && !strings.Contains(offered, "# service"):
		return failure
	case !strings.Contains(offered, "version 2"):
		return fault.New("%s does not speak version 2 of Git's protocol", c.url.Host).Hintf("let any proxy in between pass the Git-Protocol header")
	case strings.Contains(offered, "object-format=sha256"):
		return fault.New("the repository uses SHA-256 object ids").Hintf("only SHA-1 repositories can be reviewed")
	default:
		c.unfiltered.Store(!strings.Contains(offered, "filter"))
		return failure
	}
}
