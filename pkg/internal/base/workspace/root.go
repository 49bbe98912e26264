// Package workspace owns the files of a run, and removes no others.
//
// [Create] makes the run's one [Root]: a directory with a marker in it, which
// the process keeps locked. The kernel drops the lock however the process ends,
// so [Collect] can tell an abandoned root from a live one without trusting a
// process id or a clock. The marker names the directory that it was written in,
// so a copy of it claims nothing.
//
// The output directory is the caller's. [CheckOutputDir] keeps it out of every
// root, and [CreateBounded] keeps each file in it to a size.
package workspace

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/base/fault"
)

const rootPrefix = "codex-review-"

// Options are the settings of a new root.
type Options struct {
	// MinFreeBytes is the free space below which the root is refused. With 0,
	// neither space nor inodes are checked.
	MinFreeBytes int64
	// Owner says which run the root is for. Collect reports it.
	Owner string
}

// Root is a directory that this process owns until Remove.
type Root struct {
	path   string
	dir    *os.Root // stays on our directory, whatever becomes of path
	marker *os.File // locked

	removal sync.Once
	err     error
}

// Create makes a root in parent, which it creates if need be.
func Create(parent string, options Options) (*Root, error) {
	root, err := create(parent, options)
	if err != nil && fault.From(err).Hint == "" {
		return nil, fault.New("cannot create a working directory in %s: %w", parent, err).
			Hintf("point RUNNER_TEMP (outside Actions, TMPDIR) at a writable directory")
	}
	return root, err
}

func create(parent string, options Options) (*Root, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	// A sandbox compares real paths, and macOS reaches its temporary directory by a symlink.
	parent, err := RealPath(parent)
	if err != nil {
		return nil, err
	}
	if err := checkRoom(parent, options.MinFreeBytes); err != nil {
		return nil, err
	}
	path := filepath.Join(parent, rootPrefix+strings.ToLower(rand.Text()[:16]))
	if err := os.Mkdir(path, 0o700); err != nil {
		return nil, err
	}
	dir, err := openDir(path)
	if err != nil {
		return nil, errors.Join(err, os.Remove(path))
	}
	held, err := writeMarker(dir, options.Owner)
	if err != nil {
		return nil, errors.Join(err, dir.Close(), os.RemoveAll(path))
	}
	return &Root{path: path, dir: dir, marker: held}, nil
}

// Path joins elem to the root's absolute path, which holds no symlink.
func (r *Root) Path(elem ...string) string {
	return filepath.Join(append([]string{r.path}, elem...)...)
}

// Remove deletes the root and all in it. It may be called again, and from
// several goroutines. What it fails to delete stays marked, for Collect.
func (r *Root) Remove() error {
	r.removal.Do(func() {
		if err := errors.Join(r.erase(), r.marker.Close(), r.dir.Close()); err != nil {
			r.err = fault.New("cannot remove the working directory %s: %w", r.path, err).
				Hintf("run `review gc` once nothing uses it, or look at it and delete it by hand")
		}
	})
	return r.err
}

func (r *Root) erase() error {
	atPath, err := os.Lstat(r.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	ours, err := r.dir.Stat(".")
	if err != nil {
		return err
	}
	if !os.SameFile(ours, atPath) {
		return errors.New("something else has taken its place")
	}
	if err := r.dir.Chmod(".", 0o700); err != nil {
		return err
	}
	// The marker goes last, so that a removal that is killed can be finished later.
	if err := empty(r.dir, markerName); err != nil {
		return err
	}
	if err := r.dir.RemoveAll(markerName); err != nil {
		return err
	}
	if err := os.Remove(r.path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// empty deletes all in dir but the entry named keep.
func empty(dir *os.Root, keep string) error {
	entries, err := fs.ReadDir(dir.FS(), ".")
	for _, entry := range entries {
		if entry.Name() == keep || dir.RemoveAll(entry.Name()) == nil {
			continue
		}
		// Go's module cache, for one, is made of read-only directories.
		if entry.IsDir() {
			err = errors.Join(err, emptyReadOnly(dir, entry.Name()))
		}
		err = errors.Join(err, dir.RemoveAll(entry.Name()))
	}
	return err
}

func emptyReadOnly(parent *os.Root, name string) error {
	if err := parent.Chmod(name, 0o700); err != nil {
		return err
	}
	dir, err := parent.OpenRoot(name)
	if err != nil {
		return err
	}
	return errors.Join(empty(dir, ""), dir.Close())
}

// openDir opens the directory at path, and refuses a symlink to one.
func openDir(path string) (*os.Root, error) {
	before, err := os.Lstat(path)
	if err != nil {
		return nil, err
	}
	if !before.IsDir() {
		return nil, errNotOurs
	}
	dir, err := os.OpenRoot(path)
	if err != nil {
		return nil, err
	}
	if opened, err := dir.Stat("."); err != nil || !os.SameFile(before, opened) {
		return nil, errors.Join(errNotOurs, dir.Close())
	}
	return dir, nil
}

// RealPath is the absolute path of a file, without symbolic links, as paths must be to be compared.
func RealPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}
