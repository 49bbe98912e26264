package git

import (
	"cmp"
	"math"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
)

// minFileCost is what even an empty file takes of a disk.
const minFileCost = 4 << 10

// Budget is max-snapshot-bytes, shared by all that is staged for one run. It
// is safe for concurrent use.
type Budget struct {
	limit int64
	used  atomic.Int64
}

// NewBudget returns a budget of limit bytes. Zero is no limit.
func NewBudget(limit int64) *Budget { return &Budget{limit: cmp.Or(limit, math.MaxInt64)} }

// Charge counts one file of that size, before it is written.
func (b *Budget) Charge(size int64) error { return b.add(max(size, minFileCost)) }

// Left is how many bytes are not yet charged.
func (b *Budget) Left() int64 { return b.limit - b.used.Load() }

func (b *Budget) add(bytes int64) error {
	if b.used.Add(bytes) > b.limit {
		return b.exceeded()
	}
	return nil
}

func (b *Budget) exceeded() error {
	return fault.New("the files to stage take more than max-snapshot-bytes (%s), each counted as 4 KiB at least", humanize.IBytes(uint64(b.limit))).
		Hintf("raise max-snapshot-bytes")
}
