package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"slices"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/dotgit"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pack"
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

// ErrNotOnServer is wrapped by the fault for a commit that the server lacks.
var ErrNotOnServer = wire.ErrNotOnServer

// Remote describes a repository on a server.
type Remote struct {
	// URL is the clone address, over HTTP or HTTPS.
	URL   string
	Token string
	// Dir is ours alone, and takes the downloaded packs. It is created.
	Dir string
	// MaxBytes is max-git-bytes. Zero is no limit.
	MaxBytes int64
	// Checkout is where the caller may have a clone, whose objects then need no
	// download. It is only read, and nothing is lost if it is absent or damaged.
	Checkout string
}

type server struct {
	client   *wire.Client
	dir      string
	maxBytes int64
	stored   atomic.Int64
}

// Open prepares to read a remote repository. It sends no request.
func Open(remote Remote) (*Repo, error) {
	client, err := wire.New(remote.URL, remote.Token)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(remote.Dir, 0o700); err != nil {
		return nil, diskFault(err)
	}
	r := &Repo{server: &server{client: client, dir: remote.Dir, maxBytes: cmp.Or(remote.MaxBytes, math.MaxInt64)}}
	if remote.Checkout != "" {
		if dir, err := dotgit.At(remote.Checkout); err == nil {
			r.disk = dir.Objects(&r.cache)
		}
	}
	return r, nil
}

// Refs returns the ids of refs, given by their full names. One that does not
// exist is absent from the map.
func (r *Repo) Refs(ctx context.Context, names ...string) (map[string]string, error) {
	if r.server != nil {
		return r.server.client.Refs(ctx, names)
	}
	refs := map[string]string{}
	for _, name := range names {
		if id, ok := r.dir.Ref(name); ok {
			refs[name] = id.String()
		}
	}
	return refs, nil
}

// Fetch brings commits and their trees in one request, without files or
// history. A local repository only confirms that it holds the commits.
func (r *Repo) Fetch(ctx context.Context, commits ...string) error {
	var ids, lacking []ID
	for _, commit := range commits {
		id, err := parseID(commit)
		if err != nil {
			return err
		}
		ids = append(ids, id)
		if c, err := r.commit(id); (err != nil || !r.has(c.Tree)) && !slices.Contains(lacking, id) {
			lacking = append(lacking, id)
		}
	}
	if len(lacking) > 0 && r.server != nil {
		if err := r.download(ctx, wire.Want{IDs: lacking, Commits: true, NoBlobs: true}, nil); err != nil {
			return err
		}
	}
	for _, id := range ids {
		if _, err := r.commit(id); err != nil {
			return err
		}
	}
	return nil
}

// Prefetch downloads in one request those blobs that are not at hand, so that
// reading them needs none.
func (r *Repo) Prefetch(ctx context.Context, blobs []ID) error {
	if r.server == nil {
		return nil
	}
	var lacking []ID
	seen := make(map[ID]bool, len(blobs))
	for _, id := range blobs {
		if !seen[id] && !r.has(id) {
			lacking = append(lacking, id)
		}
		seen[id] = true
	}
	return r.downloadBlobs(ctx, lacking, nil)
}

func (r *Repo) downloadBlobs(ctx context.Context, blobs []ID, to *export) error {
	for ids := range slices.Chunk(blobs, maxWants) {
		if err := r.download(ctx, wire.Want{IDs: ids}, to); err != nil {
			return err
		}
	}
	return nil
}

func (r *Repo) has(id ID) bool {
	r.mu.RLock()
	received := r.received
	r.mu.RUnlock()
	return slices.ContainsFunc(received, func(p *pack.Pack) bool { return p.Has(id) }) || r.disk != nil && r.disk.Has(id)
}

// download stores one pack. An export, if given, gets the objects as they come.
func (r *Repo) download(ctx context.Context, want wire.Want, to *export) error {
	return r.server.client.Fetch(ctx, want, func(body io.Reader) error {
		file, err := os.CreateTemp(r.server.dir, "*.pack")
		if err != nil {
			return diskFault(err)
		}
		t := &transfer{server: r.server, body: body, to: to}
		p, err := pack.Receive(ctx, t, file, &r.cache, pack.Observer{Unpacking: t.unpacking, Object: t.object})
		if err == nil {
			err = complete(p, want.IDs, to)
		}
		if err != nil {
			_, _ = file.Close(), os.Remove(file.Name())
			r.server.stored.Add(-t.stored)
			if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == file.Name() {
				return diskFault(err)
			}
			return err
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		r.received = append(r.received, p)
		return nil
	})
}

// complete is the proof of a transfer: damage changes a hash, and so shows as
// an object that did not arrive.
func complete(p *pack.Pack, wanted []ID, to *export) error {
	if to != nil && len(wanted) == 1 && wanted[0] == to.commit {
		wanted = to.unwritten()
	}
	for _, id := range wanted {
		if !p.Has(id) {
			return fmt.Errorf("the server sent no object with the hash %s", id)
		}
	}
	return nil
}

// transfer counts one attempt at a download against the limits.
type transfer struct {
	server                  *server
	body                    io.Reader
	to                      *export
	stored, unpacked, blobs int64
}

func (t *transfer) Read(p []byte) (int, error) {
	n, err := t.body.Read(p)
	t.stored += int64(n)
	if t.server.stored.Add(int64(n)) > t.server.maxBytes {
		return 0, t.tooLarge("the download from Git is larger than")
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

func (t *transfer) object(id ID, o object.Object) error {
	if t.to == nil {
		return nil
	}
	return t.to.write(id, o)
}

func (t *transfer) tooLarge(what string) error {
	return fault.New("%s max-git-bytes (%s)", what, humanize.IBytes(uint64(t.server.maxBytes))).
		Hintf("raise max-git-bytes, or check the repository out first: what a checkout holds is not downloaded")
}

func diskFault(err error) error {
	return fault.New("cannot write to the temporary directory: %w", err).Hintf("check its free space and permissions")
}
