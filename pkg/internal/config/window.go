package config

import (
	"cmp"
	"strconv"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/engine/meter"
)

const (
	// A smaller batch holds little but a file's header, and a larger one leaves no room in a prompt of 1 MiB.
	smallestBatch, largestBatch = 4_000, 500_000
	// smallestWindow holds our own instructions, the smallest batch and an answer.
	smallestWindow = 8_000
)

// A Window is a model's context window, in tokens. Zero is one that was not given.
type Window int

// Validate refuses a window that no review fits, which is most likely one in thousands of tokens.
func (w Window) Validate() error {
	if w != 0 && w < smallestWindow {
		return fault.New("%d tokens hold no review", w).Hintf("give the whole number of tokens, %d at least, such as 128000", smallestWindow)
	}
	return nil
}

// A BatchSize bounds the diff in one prompt. Zero is one that was not given.
type BatchSize Size

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *BatchSize) UnmarshalText(text []byte) error { return (*Size)(b).UnmarshalText(text) }

// MarshalText writes what UnmarshalText reads, since the file crosses jobs as JSON.
func (b BatchSize) MarshalText() ([]byte, error) { return strconv.AppendInt(nil, int64(b), 10), nil }

// Validate refuses a size that cannot work.
func (b BatchSize) Validate() error {
	if b < smallestBatch || b > largestBatch {
		return fault.New("%d bytes is out of range", b).Hintf("use a size from %dKB to %dKB", smallestBatch/1000, largestBatch/1000)
	}
	return nil
}

// BatchLimit is the most bytes of the diff that one batch holds.
func (f File) BatchLimit() int {
	// The rest of the window is for the instructions, the files that the model reads, and its answer.
	const shareOfWindow = 4
	fits := int(f.ContextWindow) / shareOfWindow * meter.BytesPerToken
	return cmp.Or(int(f.BatchBytes), min(cmp.Or(fits, diff.BatchBytes), diff.BatchBytes))
}
