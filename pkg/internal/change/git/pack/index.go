package pack

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"sort"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/org/review/pkg/internal/change/git/object"
)

const (
	indexMagic = "\xfftOc\x00\x00\x00\x02"
	idsStart   = len(indexMagic) + 256*4
	idSize     = len(object.ID{})
)

// Open opens the pack that belongs to a version 2 index file.
func Open(indexPath string, cache *Cache) (*Pack, error) {
	idx, err := mapIndex(indexPath)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", indexPath, err)
	}
	file, err := os.Open(strings.TrimSuffix(indexPath, ".idx") + ".pack")
	if err != nil {
		idx.close()
		return nil, err
	}
	return &Pack{file: file, index: idx, cache: cache}, nil
}

// fileIndex is mapped, not read: a large repository's is hundreds of megabytes,
// and a review touches a few pages of it.
type fileIndex struct {
	mu    sync.RWMutex // a read after close must find nothing, not crash
	data  []byte
	count int
}

func mapIndex(path string) (*fileIndex, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	data, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if err != nil {
		return nil, err
	}
	idx, err := parseIndex(data)
	if err != nil {
		_ = unix.Munmap(data)
	}
	return idx, err
}

func parseIndex(data []byte) (*fileIndex, error) {
	if len(data) < idsStart || !bytes.HasPrefix(data, []byte(indexMagic)) {
		return nil, object.ErrCorrupt
	}
	count := int(binary.BigEndian.Uint32(data[idsStart-4:]))
	if len(data) < idsStart+count*(idSize+8) {
		return nil, object.ErrCorrupt
	}
	return &fileIndex{data: data, count: count}, nil
}

func (x *fileIndex) id(i int) []byte { return x.data[idsStart+i*idSize:][:idSize] }

// search returns the position of the first id that is not below id.
func (x *fileIndex) search(id object.ID) int {
	return sort.Search(x.count, func(i int) bool { return bytes.Compare(x.id(i), id[:]) >= 0 })
}

func (x *fileIndex) offset(id object.ID) (int64, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	i := x.search(id)
	if i == x.count || !bytes.Equal(x.id(i), id[:]) {
		return 0, false
	}
	offsets := x.data[idsStart+x.count*(idSize+4):]
	offset := binary.BigEndian.Uint32(offsets[4*i:])
	if offset < 1<<31 {
		return int64(offset), true
	}
	wide := 4*x.count + 8*int(offset-1<<31)
	if wide+8 > len(offsets) {
		return 0, false
	}
	return int64(binary.BigEndian.Uint64(offsets[wide:])), true
}

func (x *fileIndex) withPrefix(hex string) (ids []object.ID) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	lowest, _ := object.ParseID(hex + strings.Repeat("0", 2*idSize-len(hex)))
	for i := x.search(lowest); i < x.count && strings.HasPrefix(object.ID(x.id(i)).String(), hex); i++ {
		ids = append(ids, object.ID(x.id(i)))
	}
	return ids
}

func (x *fileIndex) close() {
	x.mu.Lock()
	defer x.mu.Unlock()
	_ = unix.Munmap(x.data) // fails only when closed before
	x.data, x.count = nil, 0
}

// memoryIndex lists a received pack, by the hashes that we computed.
type memoryIndex struct {
	mu      sync.RWMutex
	offsets map[object.ID]int64
}

func (x *memoryIndex) add(id object.ID, offset int64) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.offsets[id] = offset
}

func (x *memoryIndex) offset(id object.ID) (int64, bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	offset, ok := x.offsets[id]
	return offset, ok
}

func (x *memoryIndex) withPrefix(hex string) (ids []object.ID) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for id := range x.offsets {
		if strings.HasPrefix(id.String(), hex) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (x *memoryIndex) close() {}
