// Package pack reads Git's pack files. [Open] reads one of a repository's, by
// its index; [Receive] stores one as it arrives, and hands each object over
// after a single inflation. Both give a [Pack], which finds objects by id.
//
// go-git's own parser inflates a pack twice and serves one reader at a time,
// so only its delta and hash code is used.
package pack

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/klauspost/compress/flate"

	"github.com/org/review/pkg/internal/change/git/object"
)

// maxChain is above the 4,095 deltas that Git stacks at most, and ends a cycle.
const maxChain = 5000

// An index finds where an object starts in its pack.
type index interface {
	offset(id object.ID) (int64, bool)
	withPrefix(hex string) []object.ID
	close()
}

// Pack is a pack file with its index. It is safe for concurrent use.
type Pack struct {
	file  *os.File
	index index
	cache *Cache
}

// Has reports whether the index lists id.
func (p *Pack) Has(id object.ID) bool {
	_, ok := p.index.offset(id)
	return ok
}

// WithPrefix lists the ids that start with at least two lower-case hex digits.
func (p *Pack) WithPrefix(hex string) []object.ID { return p.index.withPrefix(hex) }

// Get returns what the index lists as id. It does not hash it.
func (p *Pack) Get(id object.ID) (object.Object, error) {
	offset, ok := p.index.offset(id)
	if !ok {
		return object.Object{}, object.ErrMissing
	}
	return p.at(offset, true)
}

// Close releases the file and its index.
func (p *Pack) Close() error {
	p.index.close()
	return p.file.Close()
}

// at reads the object at an offset, following its deltas down to a base.
func (p *Pack) at(offset int64, mayStream bool) (object.Object, error) {
	in := inflaters.Get().(*inflater) //nolint:errcheck // the pool holds nothing else
	defer inflaters.Put(in)
	var chain []header
	base, found := p.cache.get(p, offset)
	for !found {
		h, err := in.seek(p.file, offset)
		switch {
		case err != nil:
			return base, err
		case len(chain) > maxChain:
			return base, object.ErrCorrupt
		case h.kind.IsDelta():
			chain = append(chain, h)
			if offset, err = p.baseOf(h); err != nil {
				return base, err
			}
			base, found = p.cache.get(p, offset)
		case mayStream && len(chain) == 0 && h.size > object.Large:
			return p.streamed(h), nil
		default:
			data, err := in.all(h.size)
			if err != nil {
				return base, err
			}
			if base, found = object.Of(h.kind, data), true; len(chain) > 0 {
				p.cache.put(p, offset, base)
			}
		}
	}
	return p.replay(in, base, chain)
}

// replay applies a chain of deltas, from its last to its first.
func (p *Pack) replay(in *inflater, base object.Object, chain []header) (object.Object, error) {
	for _, h := range slices.Backward(chain) {
		if _, err := in.seek(p.file, h.offset); err != nil {
			return base, err
		}
		delta, err := in.all(h.size)
		if err != nil {
			return base, err
		}
		if base, err = patch(base, delta); err != nil {
			return base, err
		}
		p.cache.put(p, h.offset, base)
	}
	return base, nil
}

func (p *Pack) baseOf(h header) (int64, error) {
	if h.kind == plumbing.OFSDeltaObject {
		return h.baseOffset, nil
	}
	offset, ok := p.index.offset(h.baseID)
	if !ok {
		return 0, object.ErrMissing
	}
	return offset, nil
}

func (p *Pack) streamed(h header) object.Object {
	return object.Object{Kind: h.kind, Size: h.size, Open: func() (io.ReadCloser, error) {
		in := newInflater(64 << 10)
		if _, err := in.seek(p.file, h.offset); err != nil {
			return nil, err
		}
		return in.flate, in.start()
	}}
}

func patch(base object.Object, delta []byte) (object.Object, error) {
	_, n := binary.Uvarint(delta)
	if size, _ := binary.Uvarint(delta[max(n, 0):]); size > object.MaxInMemory {
		return base, fmt.Errorf("a delta makes an object of %d bytes, too many to hold in memory", size)
	}
	data, err := packfile.PatchDelta(base.Data, delta)
	return object.Of(base.Kind, data), err
}

// header is what stands before an entry's compressed bytes.
type header struct {
	offset     int64
	kind       object.Kind
	size       int64
	baseOffset int64
	baseID     object.ID
}

// An inflater reads entries without taking a byte beyond their end.
type inflater struct {
	r     *bufio.Reader
	flate io.ReadCloser
}

var inflaters = sync.Pool{New: func() any { return newInflater(4 << 10) }}

func newInflater(buffer int) *inflater {
	r := bufio.NewReaderSize(nil, buffer)
	return &inflater{r: r, flate: flate.NewReader(r)}
}

func (in *inflater) seek(file io.ReaderAt, offset int64) (header, error) {
	if offset < 0 {
		return header{}, object.ErrCorrupt
	}
	in.r.Reset(io.NewSectionReader(file, offset, math.MaxInt64-offset))
	return in.header(offset)
}

func (in *inflater) header(offset int64) (header, error) {
	b, err := in.r.ReadByte()
	h := header{offset: offset, kind: object.Kind(b >> 4 & 7), size: int64(b & 15)}
	for shift := 4; err == nil && b&0x80 != 0; shift += 7 {
		if shift > 53 {
			return h, object.ErrCorrupt
		}
		b, err = in.r.ReadByte()
		h.size |= int64(b&0x7f) << shift
	}
	if err != nil {
		return h, err
	}
	switch h.kind {
	case object.CommitKind, object.TreeKind, object.BlobKind, object.TagKind:
	case plumbing.REFDeltaObject:
		_, err = io.ReadFull(in.r, h.baseID[:])
	case plumbing.OFSDeltaObject:
		var back int64
		if back, err = ReadOffset(in.r); err == nil && (back == 0 || back > offset) {
			err = object.ErrCorrupt
		}
		h.baseOffset = offset - back
	default:
		err = object.ErrCorrupt
	}
	return h, err
}

// ReadOffset reads the variable-length number that packs and the index share.
func ReadOffset(r io.ByteReader) (int64, error) {
	for n := int64(0); n < 1<<48; n = (n + 1) << 7 {
		b, err := r.ReadByte()
		if n |= int64(b & 0x7f); err != nil || b&0x80 == 0 {
			return n, err
		}
	}
	return 0, object.ErrCorrupt
}

// start steps over zlib's header. Its checksum is skipped too, as is the
// pack's: every object is known by its hash, which covers more.
func (in *inflater) start() error {
	if _, err := in.r.Discard(2); err != nil {
		return err
	}
	return in.flate.(flate.Resetter).Reset(in.r, nil) //nolint:errcheck // flate.NewReader promises a Resetter
}

func (in *inflater) finish() error {
	var extra [1]byte
	if n, err := in.flate.Read(extra[:]); n > 0 || err == nil {
		return object.ErrCorrupt
	} else if !errors.Is(err, io.EOF) {
		return err
	}
	_, err := in.r.Discard(4)
	return err
}

func (in *inflater) all(size int64) ([]byte, error) {
	if size > object.MaxInMemory {
		return nil, fmt.Errorf("an object of %d bytes is too large to hold in memory", size)
	}
	if err := in.start(); err != nil {
		return nil, err
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(in.flate, data); err != nil {
		return nil, err
	}
	return data, in.finish()
}
