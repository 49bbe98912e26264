package deps

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/org/review/pkg/internal/change/git/object"
)

// A history is a throw-away bare repository with two versions of a dependency as
// commits, so that they are compared by the code that compares a pull request.
type history struct {
	dir string
	// A larger file is stored as one line that tells it from others.
	maxFileBytes int
}

// commit stores the files of dir that differ from those of other.
func (h history) commit(ctx context.Context, dir, other string) (string, error) {
	err := errors.Join(
		os.MkdirAll(filepath.Join(h.dir, "refs"), 0o700),
		os.WriteFile(filepath.Join(h.dir, "HEAD"), []byte("ref: refs/heads/main\n"), 0o600))
	if err != nil {
		return "", err
	}
	entries, err := h.entries(ctx, dir, other)
	if err != nil {
		return "", err
	}
	tree, err := h.store(object.TreeKind, object.EncodeTree(entries))
	if err != nil {
		return "", err
	}
	commit, err := h.store(object.CommitKind, fmt.Appendf(nil, "tree %s\nauthor review <> 0 +0000\ncommitter review <> 0 +0000\n\n", tree))
	return commit.String(), err
}

func (h history) entries(ctx context.Context, dir, other string) ([]object.Entry, error) {
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	children, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var entries []object.Entry
	for _, child := range children {
		here, there := filepath.Join(dir, child.Name()), filepath.Join(other, child.Name())
		entry := object.Entry{Name: child.Name(), Mode: filemode.Regular}
		if child.IsDir() {
			entry.Mode = filemode.Dir
			entry.Hash, err = h.subtree(ctx, here, there)
		} else {
			entry.Hash, err = h.blob(here, there)
		}
		if err != nil {
			return nil, err
		}
		if !entry.Hash.IsZero() {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}

// subtree returns the zero id if nothing in dir differs.
func (h history) subtree(ctx context.Context, dir, other string) (object.ID, error) {
	entries, err := h.entries(ctx, dir, other)
	if len(entries) == 0 {
		return object.ID{}, err
	}
	return h.store(object.TreeKind, object.EncodeTree(entries))
}

// blob returns the zero id if the two files are equal.
func (h history) blob(file, other string) (object.ID, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return object.ID{}, err
	}
	if twin, err := os.ReadFile(other); err == nil && bytes.Equal(data, twin) {
		return object.ID{}, nil
	}
	if len(data) > h.maxFileBytes {
		data = fmt.Appendf(nil, "[%d bytes, not compared: %.12s]\n", len(data), object.Hash(object.BlobKind, data))
	}
	return h.store(object.BlobKind, data)
}

func (h history) store(kind object.Kind, data []byte) (object.ID, error) {
	var packed bytes.Buffer
	w := objfile.NewWriter(&packed)
	if err := w.WriteHeader(kind, int64(len(data))); err != nil {
		return object.ID{}, err
	}
	_, err := w.Write(data)
	id := w.Hash()
	dir := filepath.Join(h.dir, "objects", id.String()[:2])
	if err := errors.Join(err, w.Close(), os.MkdirAll(dir, 0o700)); err != nil {
		return object.ID{}, err
	}
	return id, os.WriteFile(filepath.Join(dir, id.String()[2:]), packed.Bytes(), 0o600)
}
