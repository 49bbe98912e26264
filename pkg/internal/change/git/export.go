package git

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sys/unix"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/wire"
)

// ExportOption changes how Export writes.
type ExportOption int

// KeepExecutable keeps the executable bit, for a sandbox that may run the code.
const KeepExecutable ExportOption = 1

// Export writes a commit's files into dir, which must be new or empty. A
// symbolic link becomes a file that holds its target, and a submodule an empty
// directory, so nothing leads out of dir. A file that is [Repo.Absent] becomes a note.
// The whole tree is checked before the first write. After an error, the caller removes dir.
func (r *Repo) Export(ctx context.Context, commit, dir string, budget *Budget, options ...ExportOption) error {
	x := &export{budget: budget, executable: slices.Contains(options, KeepExecutable), byID: map[ID]*exportBlob{}}
	if err := x.plan(ctx, r, commit); err != nil {
		return err
	}
	if err := x.open(dir); err != nil {
		return err
	}
	defer unix.Close(x.root)
	for _, path := range x.dirs {
		if err := unix.Mkdirat(x.root, path, 0o755); err != nil {
			return writeFault(path, err)
		}
	}
	if r.server != nil && !x.anyInCheckout(r) && len(x.blobs) > 0 {
		// Naming the commit costs the server far less than naming every blob.
		return r.download(ctx, wire.Want{IDs: []ID{x.commit}, Commits: true}, x)
	}
	if err := x.copyAtHand(ctx, r); err != nil {
		return err
	}
	return r.downloadBlobs(ctx, x.unwritten(), x)
}

type export struct {
	commit     ID
	budget     *Budget
	executable bool
	root       int // the directory's descriptor
	dirs       []string
	blobs      []*exportBlob // in the tree's order
	byID       map[ID]*exportBlob
}

// exportBlob is one content and all the paths that have it.
type exportBlob struct {
	id      ID
	files   []exportFile
	claimed atomic.Bool
}

type exportFile struct {
	path string
	perm uint32
}

func (x *export) plan(ctx context.Context, r *Repo, commit string) error {
	top, err := r.directory(ctx, commit, "")
	if err != nil {
		return err
	}
	x.commit, _ = object.ParseID(commit)
	return r.descend(ctx, top, &bounds{maxEntries: maxEntries}, func(e Entry) error {
		if e.Mode == ModeDir || e.Mode == ModeSubmodule {
			x.dirs = append(x.dirs, e.Path)
			return x.budget.Charge(0)
		}
		blob := x.byID[e.ID]
		if blob == nil {
			blob = &exportBlob{id: e.ID}
			x.byID[e.ID], x.blobs = blob, append(x.blobs, blob)
		}
		file := exportFile{e.Path, 0o644}
		if x.executable && e.Mode == ModeExecutable {
			file.perm = 0o755
		}
		blob.files = append(blob.files, file)
		return x.budget.Charge(0) // the rest of its size is charged when that is known
	})
}

func (x *export) open(dir string) (err error) {
	if err = os.MkdirAll(dir, 0o755); err == nil {
		x.root, err = unix.Open(dir, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_CLOEXEC, 0)
	}
	if err != nil {
		return diskFault(err)
	}
	return nil
}

func (x *export) anyInCheckout(r *Repo) bool {
	return r.disk != nil && slices.ContainsFunc(x.blobs, func(b *exportBlob) bool { return r.disk.Has(b.id) })
}

func (x *export) unwritten() (ids []ID) {
	for _, b := range x.blobs {
		if !b.claimed.Load() {
			ids = append(ids, b.id)
		}
	}
	return ids
}

// copyAtHand writes the blobs that need no download. One that a checkout lacks,
// or holds damaged, is left for the server.
func (x *export) copyAtHand(ctx context.Context, r *Repo) error {
	partial := r.partial()
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for blobs := range slices.Chunk(x.blobs, 128) {
		tasks.Go(func() error {
			for _, b := range blobs {
				if err := ctx.Err(); err != nil {
					return err
				}
				o, err := r.get(b.id)
				if partial && errors.Is(err, object.ErrMissing) {
					o, err = object.Of(object.BlobKind, []byte(absentNote)), nil
				}
				if err == nil {
					err = x.write(b.id, o)
				}
				if _, final := errors.AsType[*fault.Error](err); final {
					return err
				} else if err != nil && r.server == nil {
					return r.unreadable(b.id, err)
				}
			}
			return nil
		})
	}
	return tasks.Wait()
}

// write puts an object at its paths, once. An error that is not a fault means
// that its content could not be read, and that it may be offered again.
func (x *export) write(id ID, o object.Object) error {
	b := x.byID[id]
	if b == nil || !b.claimed.CompareAndSwap(false, true) {
		return nil
	}
	if o.Kind != object.BlobKind {
		return wrongKind(id, o.Kind, object.BlobKind)
	}
	rest := max(o.Size-minFileCost, 0)
	for range b.files {
		if err := x.budget.add(rest); err != nil {
			return err
		}
	}
	for i, file := range b.files {
		if err := x.create(file, id, o); err != nil {
			if _, final := errors.AsType[*fault.Error](err); !final {
				for _, written := range b.files[:i+1] {
					_ = unix.Unlinkat(x.root, written.path, 0) // or the next attempt reports it
				}
				x.budget.used.Add(-rest * int64(len(b.files)))
				b.claimed.Store(false)
			}
			return err
		}
	}
	return nil
}

// create uses bare descriptors: an os.File costs several more system calls,
// which tells over 100,000 small files.
func (x *export) create(file exportFile, id ID, o object.Object) (err error) {
	out := descriptor{path: file.path}
	for err = unix.EINTR; errors.Is(err, unix.EINTR); {
		out.fd, err = unix.Openat(x.root, file.path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, file.perm)
	}
	if err != nil {
		return writeFault(file.path, err)
	}
	if o.Open != nil {
		err = o.Stream(out, id)
	} else {
		_, err = out.Write(o.Data)
	}
	if closeErr := unix.Close(out.fd); err == nil && closeErr != nil {
		return writeFault(file.path, closeErr)
	}
	return err
}

type descriptor struct {
	fd   int
	path string
}

func (d descriptor) Write(data []byte) (written int, err error) {
	for written < len(data) {
		n, err := unix.Write(d.fd, data[written:])
		if err != nil && !errors.Is(err, unix.EINTR) {
			return written, writeFault(d.path, err)
		}
		written += max(n, 0)
	}
	return written, nil
}

func writeFault(path string, err error) error {
	switch {
	case errors.Is(err, fs.ErrExist):
		return fault.New("cannot write %s: this disk takes another path of the commit for the same name", shown(path)).
			Hintf("rename one of the paths that differ only in case or accents, or review on a case-sensitive disk")
	case errors.Is(err, unix.ENAMETOOLONG), errors.Is(err, unix.EILSEQ):
		return fault.New("cannot write %s: %w", shown(path), err).Hintf("rename it; this disk cannot hold such a name")
	}
	return fault.New("cannot write %s: %w", shown(path), err).Hintf("check the temporary directory's free space and permissions")
}
