package pack

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"

	"github.com/go-git/go-git/v5/plumbing"
	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/change/git/object"
)

// Objects go to the workers in groups, which costs less than one by one and
// keeps the workers in different directories when they write files.
const (
	groupBytes   = 512 << 10
	groupObjects = 128
	maxWorkers   = 8
)

// Observer follows a pack as it arrives. An error from it ends the transfer.
type Observer struct {
	// Unpacking is told an object's size before that is hashed or streamed.
	Unpacking func(kind object.Kind, size int64) error
	// Object gets each object with its computed id, on several goroutines at once.
	Object func(id object.ID, o object.Object) error
}

// Receive copies a pack from r into the empty file, which the Pack then owns.
// The pack must hold the bases of all its deltas.
func Receive(ctx context.Context, r io.Reader, file *os.File, cache *Cache, observer Observer) (*Pack, error) {
	idx := &memoryIndex{offsets: map[object.ID]int64{}}
	rc := &receiver{
		pack: &Pack{file: file, index: idx, cache: cache}, index: idx, observer: observer,
		in: newInflater(256 << 10), source: countingReader{r: io.TeeReader(r, file)},
	}
	rc.in.r.Reset(&rc.source)

	workers := min(runtime.GOMAXPROCS(0), maxWorkers)
	groups := make(chan []arrival, workers)
	tasks, running := errgroup.WithContext(ctx)
	for range workers {
		tasks.Go(func() error { return rc.work(groups) })
	}
	tasks.Go(func() error {
		defer close(groups)
		return rc.scan(running, groups)
	})
	if err := tasks.Wait(); err != nil {
		return nil, err
	}
	return rc.pack, rc.resolveByID(ctx)
}

type receiver struct {
	pack     *Pack
	index    *memoryIndex
	observer Observer
	in       *inflater
	source   countingReader
	// waiting are the deltas that name their base by id, and those built on them.
	waiting []int64
}

type arrival struct {
	offset int64
	object object.Object
	id     object.ID // known already if the object is streamed
}

type countingReader struct {
	r io.Reader
	n int64
}

func (c *countingReader) Read(p []byte) (int, error) {
	n, err := c.r.Read(p)
	c.n += int64(n)
	return n, err
}

func (rc *receiver) scan(ctx context.Context, groups chan<- []arrival) error {
	var start [12]byte
	if _, err := io.ReadFull(rc.in.r, start[:]); err != nil {
		return err
	}
	if string(start[:8]) != "PACK\x00\x00\x00\x02" {
		return errors.New("the answer is not a pack")
	}
	var group []arrival
	var size int64
	for left := binary.BigEndian.Uint32(start[8:]); left > 0; left-- {
		switch a, err := rc.next(); {
		case errors.Is(err, object.ErrMissing):
			rc.waiting = append(rc.waiting, a.offset)
		case err != nil:
			return err
		default:
			group, size = append(group, a), size+a.object.Size
		}
		if left == 1 || size >= groupBytes || len(group) == groupObjects {
			select {
			case groups <- group:
				group, size = make([]arrival, 0, groupObjects), 0
			case <-ctx.Done():
				return ctx.Err()
			}
		}
	}
	_, err := rc.in.r.Discard(idSize)
	return err
}

// next reads one entry. It returns ErrMissing for a delta that has to wait.
func (rc *receiver) next() (a arrival, err error) {
	a.offset = rc.source.n - int64(rc.in.r.Buffered())
	h, err := rc.in.header(a.offset)
	if err != nil {
		return a, err
	}
	if !h.kind.IsDelta() && h.size > object.Large {
		return rc.nextLarge(h)
	}
	data, err := rc.in.all(h.size)
	if err != nil {
		return a, err
	}
	switch a.object = object.Of(h.kind, data); h.kind {
	case plumbing.REFDeltaObject:
		return a, object.ErrMissing
	case plumbing.OFSDeltaObject:
		base, err := rc.pack.at(h.baseOffset, false)
		if err != nil {
			return a, err
		}
		if a.object, err = patch(base, data); err != nil {
			return a, err
		}
	}
	rc.pack.cache.put(rc.pack, a.offset, a.object)
	return a, rc.observer.Unpacking(a.object.Kind, a.object.Size)
}

func (rc *receiver) nextLarge(h header) (a arrival, err error) {
	a = arrival{offset: h.offset, object: rc.pack.streamed(h)}
	if err := rc.observer.Unpacking(h.kind, h.size); err != nil {
		return a, err
	}
	if err := rc.in.start(); err != nil {
		return a, err
	}
	if a.id, err = object.Copy(io.Discard, h.kind, h.size, rc.in.flate); err != nil {
		return a, err
	}
	return a, rc.in.finish()
}

func (rc *receiver) work(groups <-chan []arrival) error {
	for group := range groups {
		for _, a := range group {
			if err := rc.admit(a); err != nil {
				return err
			}
		}
	}
	return nil
}

func (rc *receiver) admit(a arrival) error {
	if a.object.Open == nil {
		a.id = object.Hash(a.object.Kind, a.object.Data)
	}
	rc.index.add(a.id, a.offset)
	return rc.observer.Object(a.id, a.object)
}

// resolveByID goes over the waiting deltas until none is left. Git sends a
// base before its deltas, so once is the rule.
func (rc *receiver) resolveByID(ctx context.Context) error {
	for len(rc.waiting) > 0 {
		var still []int64
		for _, offset := range rc.waiting {
			o, err := rc.pack.at(offset, false)
			if errors.Is(err, object.ErrMissing) {
				still = append(still, offset)
				continue
			}
			if err == nil {
				err = rc.observer.Unpacking(o.Kind, o.Size)
			}
			if err == nil {
				err = rc.admit(arrival{offset: offset, object: o})
			}
			if err != nil {
				return err
			}
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(still) == len(rc.waiting) {
			return fmt.Errorf("the pack lacks the bases of %d deltas", len(still))
		}
		rc.waiting = still
	}
	return nil
}
