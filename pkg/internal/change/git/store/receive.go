package store

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"runtime"

	"github.com/go-git/go-billy/v5"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/idxfile"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/change/git/object"
)

const (
	packDir = "objects/pack"
	// Objects go to the workers in groups, which costs less than one by one and
	// keeps the workers in different directories when they write files.
	groupBytes = 512 << 10
	maxWorkers = 8
)

// Observer follows a pack as it arrives. An error from it ends the transfer.
type Observer struct {
	// Unpacking is told an object's size before that is hashed or streamed.
	Unpacking func(kind object.Kind, size int64) error
	// Object gets each object with its computed id, on several goroutines at once.
	Object func(id object.ID, o object.Object) error
}

// Receive adds a pack to the repository, and returns its commits. The pack must hold the bases of all its deltas.
//
// It drives go-git's scanner and index writer itself. go-git's parser inflates a
// pack twice, passes no content on, and cannot be stopped at a compression bomb.
func (s *Store) Receive(ctx context.Context, pack io.Reader, observer Observer) (commits []object.ID, err error) {
	files := s.storages[0].Filesystem()
	file, err := files.TempFile(packDir, "tmp_pack_")
	if err != nil {
		return nil, err
	}
	defer func() { _, _ = file.Close(), files.Remove(file.Name()) }() // gone already if it was installed
	again, err := files.Open(file.Name())
	if err != nil {
		return nil, err
	}
	defer again.Close()

	r := &receiver{observer: observer, file: again, cache: s.cache, seen: seen{ids: map[int64]object.ID{}, offsets: map[object.ID]int64{}}}
	r.bases = packfile.NewPackfileWithCache(r.seen, nil, again, r.cache, 0)
	r.workers, ctx = errgroup.WithContext(ctx)
	r.workers.SetLimit(min(runtime.GOMAXPROCS(0), maxWorkers))
	err = r.scan(ctx, packfile.NewScanner(bufio.NewReaderSize(io.TeeReader(pack, file), 256<<10)))
	if err := cmp.Or(r.workers.Wait(), err); err != nil {
		return nil, err
	}
	return r.commits, s.install(file.Name(), &r.index, r.commits)
}

type receiver struct {
	observer  Observer
	file      billy.File // what has arrived so far
	seen      seen
	bases     *packfile.Packfile // reads a delta's base from the cache, or else from file
	cache     cache.Object
	index     idxfile.Writer
	commits   []object.ID
	workers   *errgroup.Group
	group     []arrival
	groupSize int64
}

// An arrival is an entry of the pack. Until it is resolved, its object may be a delta.
type arrival struct {
	*packfile.ObjectHeader
	crc    uint32
	id     object.ID
	object object.Object
}

func (r *receiver) scan(ctx context.Context, scanner *packfile.Scanner) error {
	_, count, err := scanner.Header()
	if err != nil {
		return err
	}
	var waiting []arrival // deltas that came before their bases, which Git avoids
	for range count {
		a, err := r.next(scanner)
		if err == nil {
			waiting, err = r.admit(ctx, a, waiting)
		}
		if err != nil {
			return err
		}
	}
	for len(waiting) > 0 {
		var still []arrival
		for _, a := range waiting {
			if still, err = r.admit(ctx, a, still); err != nil {
				return err
			}
		}
		if len(still) == len(waiting) {
			return fmt.Errorf("the pack lacks the bases of %d deltas", len(still))
		}
		waiting = still
	}
	r.flush()
	checksum, err := scanner.Checksum()
	return cmp.Or(err, r.index.OnFooter(checksum))
}

// next inflates one entry. A large one is only hashed, and later read from the file.
func (r *receiver) next(scanner *packfile.Scanner) (a arrival, err error) {
	if a.ObjectHeader, err = scanner.NextObjectHeader(); err != nil {
		return a, err
	}
	if !a.Type.Valid() || a.Length < 0 || a.Type.IsDelta() && a.Length > object.MaxInMemory {
		return a, object.ErrCorrupt
	}
	if err := r.observer.Unpacking(a.Type, a.Length); err != nil {
		return a, err
	}
	var size int64
	if a.Type.IsDelta() || a.Length <= object.Large {
		held := object.Of(a.Type, nil)
		size, a.crc, err = scanner.NextObject(held)
		a.id, a.object = held.Hash(), held
	} else {
		hasher := plumbing.NewHasher(a.Type, a.Length)
		size, a.crc, err = scanner.NextObject(hasher)
		a.id, a.object = hasher.Sum(), object.Streamed(a.Type, a.Length, func() (io.ReadCloser, error) { return r.reopen(a.Offset) })
	}
	if err == nil && size != a.Length {
		err = object.ErrCorrupt
	}
	return a, err
}

func (r *receiver) reopen(offset int64) (io.ReadCloser, error) {
	scanner := packfile.NewScanner(io.NewSectionReader(r.file, 0, math.MaxInt64))
	if _, err := scanner.SeekObjectHeader(offset); err != nil {
		return nil, err
	}
	return scanner.ReadObject()
}

// admit indexes an entry and passes it on, or else adds it to those that wait for a base.
func (r *receiver) admit(ctx context.Context, a arrival, waiting []arrival) (_ []arrival, err error) {
	if a.Type.IsDelta() {
		base := cmp.Or(a.OffsetReference, r.seen.offsets[a.Reference])
		if _, known := r.seen.ids[base]; !known {
			return append(waiting, a), ctx.Err()
		}
		if a.object, err = patch(a.object, func() (object.Object, error) { return r.bases.GetByOffset(base) }); err != nil {
			return nil, err
		}
		if err := r.observer.Unpacking(a.object.Type(), a.object.Size()); err != nil {
			return nil, err
		}
		a.id = a.object.Hash()
	}
	if a.Type.IsDelta() || a.Length <= object.Large {
		r.cache.Put(a.object)
	}
	r.seen.ids[a.Offset], r.seen.offsets[a.id] = a.id, cmp.Or(r.seen.offsets[a.id], a.Offset)
	r.index.Add(a.id, uint64(a.Offset), a.crc)
	if a.object.Type() == object.CommitKind {
		r.commits = append(r.commits, a.id)
	}
	r.group = append(r.group, a)
	if r.groupSize += max(a.object.Size(), 4<<10); r.groupSize >= groupBytes {
		r.flush()
	}
	return waiting, ctx.Err()
}

func (r *receiver) flush() {
	group := r.group
	r.group, r.groupSize = nil, 0
	r.workers.Go(func() error {
		for _, a := range group {
			if err := r.observer.Object(a.id, a.object); err != nil {
				return err
			}
		}
		return nil
	})
}

// seen is as much of an index as go-git needs to read a base from a pack that is
// still arriving. It is asked only about entries that were admitted.
type seen struct {
	idxfile.Index
	ids     map[int64]object.ID
	offsets map[object.ID]int64
}

func (s seen) FindHash(offset int64) (object.ID, error) { return s.ids[offset], nil }

func (s seen) FindOffset(id object.ID) (int64, error) { return s.offsets[id], nil }
