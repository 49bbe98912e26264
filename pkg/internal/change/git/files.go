package git

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git/object"
)

// Reasons, besides fs.ErrNotExist, why a path cannot be read as a file.
var (
	ErrSymlink   = errors.New("is a symbolic link")
	ErrSubmodule = errors.New("is a submodule")
	ErrDirectory = errors.New("is a directory")
	ErrTooLarge  = errors.New("is too large")
)

// Entry is a name in a commit. Its path is from the root, with slashes.
type Entry struct {
	Path string
	Mode uint32
	ID   ID
}

// IsFile reports whether the entry is a regular file, executable or not.
func (e Entry) IsFile() bool { return e.Mode == ModeFile || e.Mode == ModeExecutable }

// File is an entry with its content, which must not be modified.
type File struct {
	Entry
	Size int64
	// Data is nil if the file is larger than the reader's limit.
	Data []byte
}

// TooLarge reports whether the content was left out.
func (f File) TooLarge() bool { return f.Size > int64(len(f.Data)) }

// IsLFSPointer reports whether content stands for a file that Git LFS keeps.
func IsLFSPointer(data []byte) bool {
	return len(data) < 1024 && bytes.HasPrefix(data, []byte("version https://git-lfs.github.com/spec/v1\n")) && bytes.Contains(data, []byte("\noid sha256:"))
}

// ReadFile reads a regular file of at most limit bytes. Its error can wrap
// fs.ErrNotExist, ErrDirectory, ErrTooLarge or, for any element of the path,
// ErrSymlink or ErrSubmodule. Links are never followed.
func (r *Repo) ReadFile(ctx context.Context, commit, name string, limit int64) (File, error) {
	e, err := r.Lookup(ctx, commit, name)
	if err != nil {
		return File{Entry: e}, err
	}
	if e.Mode == ModeDir {
		return File{Entry: e}, pathError(name, ErrDirectory)
	}
	f, err := r.Read(ctx, e, limit)
	if err == nil && f.TooLarge() {
		err = pathError(name, ErrTooLarge)
	}
	return f, err
}

// Read reads an entry's blob; a symbolic link's is its target. Above limit,
// only the size is returned.
func (r *Repo) Read(ctx context.Context, e Entry, limit int64) (File, error) {
	data, size, err := r.load(ctx, e.ID, object.BlobKind, min(limit, object.MaxInMemory))
	return File{Entry: e, Size: size, Data: data}, err
}

// ReadAll is Read for many entries, in their order, after one request for all.
// Directories and submodules are passed over.
func (r *Repo) ReadAll(ctx context.Context, entries []Entry, limit int64, visit func(File) error) error {
	blobs := slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool { return !e.IsFile() && e.Mode != ModeSymlink })
	ids := make([]ID, len(blobs))
	for i, e := range blobs {
		ids[i] = e.ID
	}
	if err := r.Prefetch(ctx, ids); err != nil {
		return err
	}
	for _, e := range blobs {
		f, err := r.Read(ctx, e, limit)
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return err
		} else if err := visit(f); err != nil {
			return err
		}
	}
	return nil
}

// List returns a directory's own entries by name; "" is the root. Its errors
// are ReadFile's, and a file in the directory's place does not exist.
func (r *Repo) List(ctx context.Context, commit, dir string) (entries []Entry, err error) {
	tree, err := r.directory(ctx, commit, dir)
	if err != nil {
		return nil, err
	}
	children, err := r.tree(ctx, tree.ID)
	for _, child := range children {
		if err := checkName(tree.child(child).Path, child.Name); err != nil {
			return nil, err
		}
		entries = append(entries, tree.child(child))
	}
	return entries, err
}

func (e Entry) child(c object.Entry) Entry {
	if e.Path != "" {
		c.Name = e.Path + "/" + c.Name
	}
	return Entry{Path: c.Name, Mode: uint32(c.Mode), ID: c.Hash}
}

func (r *Repo) directory(ctx context.Context, commit, dir string) (Entry, error) {
	e, err := r.Lookup(ctx, commit, dir)
	if err == nil && e.Mode != ModeDir {
		err = pathError(dir, fs.ErrNotExist)
	}
	return e, err
}

// Lookup finds a file or directory without reading it. Its error can wrap
// fs.ErrNotExist, ErrSymlink or ErrSubmodule.
func (r *Repo) Lookup(ctx context.Context, commit, name string) (Entry, error) {
	root, err := r.root(ctx, commit)
	e := Entry{Mode: ModeDir, ID: root}
	if name = path.Clean(name); err != nil || name == "." {
		return e, err
	}
	for element := range strings.SplitSeq(name, "/") {
		tree, err := r.tree(ctx, e.subtree())
		if err != nil {
			return Entry{}, err
		}
		child, ok := tree.Find(element)
		if !ok {
			return Entry{}, pathError(name, fs.ErrNotExist)
		}
		switch e = e.child(child); e.Mode {
		case ModeSymlink:
			return e, pathError(e.Path, ErrSymlink)
		case ModeSubmodule:
			return e, pathError(e.Path, ErrSubmodule)
		}
	}
	return e, nil
}

func pathError(name string, reason error) error {
	if errors.Is(reason, fs.ErrNotExist) {
		return fmt.Errorf("%s: %w", text.Line(name), reason)
	}
	return fmt.Errorf("%s %w", text.Line(name), reason)
}
