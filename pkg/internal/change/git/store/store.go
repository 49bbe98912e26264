// Package store keeps objects in go-git's storage, and runs no Git program.
//
// [Create] makes the run's own bare repository, which [Store.Receive] fills
// with packs. [Open] and [Checkout] read a repository that someone else wrote.
package store

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/org/review/pkg/internal/change/git/object"
)

const (
	cacheBytes = 8 * cache.MiByte
	// maxChain is above the 4,095 deltas that Git stacks at most, and ends a cycle.
	maxChain = 5000
)

// Store is a repository's objects. It is safe for concurrent use.
type Store struct {
	cache cache.Object
	mu    sync.Mutex // go-git's storage serves one caller at a time
	// storages has the repository's own first, and then those of its alternates.
	storages []*filesystem.Storage
}

// Open reads the objects of a Git directory. One that is not there holds none.
func Open(gitDir string) *Store {
	s := &Store{cache: cache.NewObjectLRU(cacheBytes)}
	options := filesystem.Options{KeepDescriptors: true, LargeObjectThreshold: object.Large}
	for dirs := []string{gitDir}; len(s.storages) < len(dirs); {
		dir := dirs[len(s.storages)]
		s.storages = append(s.storages, filesystem.NewStorageWithOptions(osfs.New(dir), s.cache, options))
		// go-git's own support for alternates reads their indexes again for each object.
		for line := range strings.Lines(contentOf(filepath.Join(dir, "objects", "info", "alternates"))) {
			other := filepath.Dir(relativeTo(filepath.Join(dir, "objects"), line))
			if other, err := filepath.EvalSymlinks(other); err == nil && !slices.Contains(dirs, other) {
				dirs = append(dirs, other)
			}
		}
	}
	return s
}

// Close releases the open files.
func (s *Store) Close() (err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, storage := range s.storages {
		err = errors.Join(err, storage.Close())
	}
	return err
}

// Has reports whether something is stored as id, without reading it.
func (s *Store) Has(id object.ID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.ContainsFunc(s.storages, func(storage *filesystem.Storage) bool { return storage.HasEncodedObject(id) == nil })
}

// Get returns an object, as [object.Checked] does.
func (s *Store) Get(id object.ID) (object.Object, error) { return s.get(id, 0) }

// get asks for a delta as it is stored, and then for its base. If go-git followed
// the chain, it would garble a large file whose delta copies from the base out of order.
func (s *Store) get(id object.ID, depth int) (object.Object, error) {
	if o, ok := s.cache.Get(id); ok {
		return object.Checked(o, id)
	}
	o, err := s.stored(id)
	if delta, ok := o.(plumbing.DeltaObject); ok && depth < maxChain {
		if o, err = patch(delta, func() (object.Object, error) { return s.get(delta.BaseHash(), depth+1) }); err == nil {
			s.cache.Put(o)
		}
	}
	if err != nil {
		return nil, err
	}
	return object.Checked(o, id)
}

func (s *Store) stored(id object.ID) (o object.Object, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, storage := range s.storages {
		if o, err = storage.DeltaObject(plumbing.AnyObject, id); err == nil {
			break
		}
	}
	return o, err
}

// patch applies a delta, unless its base or its result is too large for memory.
func patch(delta object.Object, readBase func() (object.Object, error)) (object.Object, error) {
	r, err := delta.Reader()
	if err != nil {
		return nil, err
	}
	instructions, err := io.ReadAll(r)
	if err != nil {
		return nil, err
	}
	baseSize, n := binary.Uvarint(instructions)
	if size, _ := binary.Uvarint(instructions[max(n, 0):]); max(baseSize, size) > object.MaxInMemory {
		return nil, fmt.Errorf("a delta needs an object of %d bytes, too many to hold in memory", max(baseSize, size))
	}
	base, err := readBase()
	if err != nil {
		return nil, err
	}
	whole := object.Of(base.Type(), nil)
	return whole, packfile.ApplyDelta(whole, base, instructions)
}
