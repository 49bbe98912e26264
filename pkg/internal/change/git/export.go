package git

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"syscall"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/wire"
)

// absentNote is exported in place of a file that a partial clone never downloaded.
const absentNote = "This file exists, but this partial clone does not hold its content.\n"

// Export writes a commit's files into dir, which must be new or empty. A
// symbolic link becomes a file that holds its target, and a submodule an empty
// directory, so nothing leads out of dir. A file that a partial clone lacks becomes a note,
// and is counted in [Repo.Absent]. The whole tree is checked before the first write. After
// an error, the caller removes dir. keepExecutable is for a sandbox that may run the code.
func (r *Repo) Export(ctx context.Context, commit, dir string, budget *Budget, keepExecutable bool) error {
	root, err := r.root(ctx, commit)
	if err != nil {
		return err
	}
	x := &export{dir: dir + "/", budget: budget, executable: keepExecutable, byID: map[ID]*exportBlob{}}
	if err := (&walk{repo: r, maxEntries: maxEntries, visit: x.plan}).trees(ctx, Entry{}, ID{}, root); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return diskFault(err)
	}
	for _, path := range x.dirs {
		if err := os.Mkdir(x.dir+path, 0o755); err != nil {
			return writeFault(path, err)
		}
	}
	inCheckout := func(id ID) bool { return len(r.stores) > 1 && r.stores[1].Has(id) }
	if id, _ := object.ParseID(commit); r.server != nil && len(x.blobs) > 0 && !slices.ContainsFunc(x.blobs, inCheckout) {
		// Naming the commit costs the server far less than naming every blob.
		_, err := r.download(ctx, wire.Want{IDs: []ID{id}, Commits: true}, x)
		return err
	}
	if err := x.copyAtHand(ctx, r); err != nil {
		return err
	}
	return r.downloadBlobs(ctx, x.unwritten(), x)
}

type export struct {
	dir        string
	budget     *Budget
	executable bool
	dirs       []string
	blobs      []ID // in the tree's order
	byID       map[ID]*exportBlob
}

// exportBlob is all the files that have one content.
type exportBlob struct {
	files   []Entry
	claimed atomic.Bool
}

func (x *export) plan(c Change) error {
	if e := c.New; e.Mode == ModeDir || e.Mode == ModeSubmodule {
		x.dirs = append(x.dirs, e.Path)
	} else if b := x.byID[e.ID]; b != nil {
		b.files = append(b.files, e)
	} else {
		x.byID[e.ID], x.blobs = &exportBlob{files: []Entry{e}}, append(x.blobs, e.ID)
	}
	return x.budget.Charge(0) // the rest of a file's size is charged when that is known
}

func (x *export) unwritten() []ID {
	return slices.DeleteFunc(slices.Clone(x.blobs), func(id ID) bool { return x.byID[id].claimed.Load() })
}

// copyAtHand writes the blobs that need no download. One that a checkout lacks,
// or holds damaged, is left for the server.
func (x *export) copyAtHand(ctx context.Context, r *Repo) error {
	partial := r.Clone != nil && r.Partial()
	copyOne := func(id ID) error {
		o, err := r.get(id)
		switch {
		case partial && errors.Is(err, object.ErrMissing):
			r.Absent.Add(int64(len(x.byID[id].files)))
			note := object.Of(object.BlobKind, []byte(absentNote))
			return x.write(x.byID[id], note, note.Hash())
		case err != nil && r.server == nil:
			return r.unreadable(id, err)
		case err != nil, r.server != nil && o.Size() > object.Large && object.Copy(io.Discard, o, id) != nil:
			return nil
		}
		return x.write(x.byID[id], o, id)
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.SetLimit(runtime.GOMAXPROCS(0))
	for ids := range slices.Chunk(x.blobs, 128) {
		tasks.Go(func() (err error) {
			for err = ctx.Err(); err == nil && len(ids) > 0; ids = ids[1:] {
				err = copyOne(ids[0])
			}
			return err
		})
	}
	return tasks.Wait()
}

// received writes an object of a download, if there is an export and it needs that one.
func (x *export) received(id ID, o object.Object) error {
	if x == nil || x.byID[id] == nil {
		return nil
	}
	return x.write(x.byID[id], o, id)
}

// write puts content, which must be id, at a blob's paths, once.
func (x *export) write(b *exportBlob, o object.Object, id ID) error {
	if !b.claimed.CompareAndSwap(false, true) {
		return nil
	}
	if o.Type() != object.BlobKind {
		return wrongKind(id, o.Type(), object.BlobKind)
	}
	for _, e := range b.files {
		if err := x.budget.add(max(o.Size()-minFileCost, 0)); err != nil {
			return err
		}
		perm := os.FileMode(0o644)
		if x.executable && e.Mode == ModeExecutable {
			perm = 0o755
		}
		// O_NONBLOCK means nothing for a file, and spares Go four system calls on each.
		file, err := os.OpenFile(x.dir+e.Path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|syscall.O_NONBLOCK, perm)
		if err == nil {
			err = errors.Join(object.Copy(file, o, id), file.Close())
		}
		if err != nil {
			return writeFault(e.Path, err)
		}
	}
	return nil
}

func writeFault(path string, err error) error {
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err // its path is a stranger's, and is shown only cleaned
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return fault.New("cannot write %s: this disk takes another path of the commit for the same name", shown(path)).
			Hintf("rename one of the paths that differ only in case or accents, or review on a case-sensitive disk")
	case errors.Is(err, syscall.ENAMETOOLONG), errors.Is(err, syscall.EILSEQ):
		return fault.New("cannot write %s: %w", shown(path), err).Hintf("rename it; this disk cannot hold such a name")
	}
	return fault.New("cannot write %s: %w", shown(path), err).Hintf("check the temporary directory's free space and permissions")
}
