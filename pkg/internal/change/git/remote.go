package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"
	"github.com/go-git/go-git/v5/plumbing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/store"
	"github.com/org/review/pkg/internal/change/git/wire"
)

const (
	// maxWants keeps a request at half of the 10 MiB that Git's server buffers.
	maxWants = 100_000
	// A download may unpack to expansion times max-git-bytes, and always to
	// minUnpacked. Beyond that it is a compression bomb, not source code.
	expansion   = 4
	minUnpacked = 1 << 30
)

// Remote describes a repository on a server.
type Remote struct {
	// URL is the clone address, over HTTP or HTTPS.
	URL   string
	Token string
	// Dir is ours alone, and becomes the bare repository. It is created.
	Dir string
	// MaxBytes is max-git-bytes. Zero is no limit.
	MaxBytes int64
	// Checkout is where the caller may have a clone, whose objects then need no
	// download. It is only read, and nothing is lost if it is absent or damaged.
	Checkout string
}

type server struct {
	client   *wire.Client
	maxBytes int64
	stored   atomic.Int64
}

// Open prepares to read a remote repository. It sends no request.
func Open(remote Remote) (*Repo, error) {
	client, err := wire.New(remote.URL, remote.Token)
	if err != nil {
		return nil, err
	}
	own, err := store.Create(remote.Dir)
	if err != nil {
		return nil, diskFault(err)
	}
	r := &Repo{server: &server{client: client, maxBytes: cmp.Or(remote.MaxBytes, math.MaxInt64)}, stores: []*store.Store{own}}
	if remote.Checkout != "" {
		checkout, _, _ := store.Checkout(remote.Checkout)
		r.stores = append(r.stores, checkout)
	}
	return r, nil
}

// Refs returns the ids of the server's refs, given by their full names. One that
// does not exist is absent from the map.
func (r *Repo) Refs(ctx context.Context, names ...string) (map[string]string, error) {
	return r.server.client.Refs(ctx, names)
}

// Fetch brings commits and their trees in one request, without files or
// history. A local repository only confirms that it holds the commits.
func (r *Repo) Fetch(ctx context.Context, commits ...string) (err error) {
	var lacking []ID
	for _, commit := range commits {
		c, err := r.Commit(commit)
		id, valid := object.ParseID(commit)
		if err != nil && (r.server == nil || !valid) {
			return err
		}
		if tree, _ := object.ParseID(c.Tree); r.server != nil && !r.has(tree) && !slices.Contains(lacking, id) {
			lacking = append(lacking, id)
		}
	}
	if len(lacking) > 0 {
		_, err = r.download(ctx, wire.Want{IDs: lacking, Commits: true, NoBlobs: true}, nil)
	}
	for ; err == nil && len(lacking) > 0; lacking = lacking[1:] {
		_, err = r.Commit(lacking[0].String())
	}
	return err
}

// Prefetch downloads in one request those blobs that are not at hand, so that
// reading them needs none.
func (r *Repo) Prefetch(ctx context.Context, blobs []ID) error {
	if r.server == nil {
		return nil
	}
	blobs = slices.Clone(blobs)
	plumbing.HashesSort(blobs)
	return r.downloadBlobs(ctx, slices.DeleteFunc(slices.Compact(blobs), r.has), nil)
}

func (r *Repo) downloadBlobs(ctx context.Context, blobs []ID, to *export) error {
	for ids := range slices.Chunk(blobs, maxWants) {
		if _, err := r.download(ctx, wire.Want{IDs: ids}, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) has(id ID) bool {
	return slices.ContainsFunc(r.stores, func(s *store.Store) bool { return s.Has(id) })
}

// download stores one pack, and returns the commits in it. An export, if given, gets the objects as they come.
func (r *Repo) download(ctx context.Context, want wire.Want, to *export) (commits []ID, err error) {
	own := r.stores[0]
	err = r.server.client.Fetch(ctx, want, func(body io.Reader) (err error) {
		t := &transfer{server: r.server, body: body, to: to}
		commits, err = own.Receive(ctx, t, store.Observer{Unpacking: t.unpacking, Object: to.received})
		if err != nil || want.Until != "" { // the review must not run out of room for the commits' messages
			r.server.stored.Add(-t.stored)
		}
		if _, onDisk := errors.AsType[*fs.PathError](err); onDisk {
			return diskFault(err)
		} else if err != nil {
			return cmp.Or(t.refused, err) // go-git may pass on only the text of a reader's error
		}
		wanted := want.IDs
		if to != nil && want.Commits {
			wanted = to.unwritten()
		}
		if i := slices.IndexFunc(wanted, func(id ID) bool { return !own.Has(id) }); i >= 0 && want.Until == "" {
			return fmt.Errorf("the server sent no object with the hash %s", wanted[i])
		}
		return nil
	})
	return commits, err
}

// transfer counts one attempt at a download against the limits.
type transfer struct {
	server                  *server
	body                    io.Reader
	to                      *export
	stored, unpacked, blobs int64
	refused                 error
}

func (t *transfer) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.stored += int64(n)
	if t.server.stored.Add(int64(n)) > t.server.maxBytes {
		t.refused = t.tooLarge("the download from Git is larger than")
		return 0, t.refused
	}
	return n, err
}

func (t *transfer) unpacking(kind object.Kind, size int64) error {
	if t.unpacked += size; t.unpacked > minUnpacked && t.unpacked/expansion > t.server.maxBytes {
		return t.tooLarge(fmt.Sprintf("the download from Git unpacks to more than %d times", expansion))
	}
	if kind == object.BlobKind && t.to != nil {
		if t.blobs += size; t.blobs > t.to.budget.limit {
			return t.to.budget.exceeded()
		}
	}
	return nil
}

func (t *transfer) tooLarge(what string) error {
	return fault.New("%s max-git-bytes (%s)", what, humanize.IBytes(uint64(t.server.maxBytes))).
		Hintf("raise max-git-bytes, or check the repository out first: what a checkout holds is not downloaded")
}

func diskFault(err error) error {
	return fault.New("cannot write to the temporary directory: %w", err).Hintf("check its free space and permissions")
}
