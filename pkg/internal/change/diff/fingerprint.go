package diff

import (
	"bytes"
	"context"
	"hash/crc32"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
)

const (
	chunkBytes = 64
	// Files beyond these bounds get no fingerprint, and so are similar to none.
	maxPrintedFile  = 32 << 20
	maxPrintedBytes = 512 << 20
	maxChunks       = 4 << 20
)

// fingerprint is Git's measure of content: how many bytes it has of each
// distinct chunk, a chunk being a line or 64 bytes of one.
type fingerprint struct {
	size   int
	chunks []chunk // sorted
}

// chunk is a hash in the upper half, and a count of bytes in the lower.
type chunk uint64

func (c chunk) hash() uint32  { return uint32(c >> 32) }
func (c chunk) bytes() uint32 { return uint32(c) }

func fingerprints(ctx context.Context, repo *git.Repo, entries []git.Entry) (map[git.ID]fingerprint, error) {
	prints := map[git.ID]fingerprint{}
	total, chunks := 0, 0
	for group := range slices.Chunk(entries, 16) {
		made := make([]fingerprint, len(group))
		err := inParallel(ctx, len(group), func(i int) error {
			f, err := repo.Read(ctx, group[i], maxPrintedFile)
			made[i] = newFingerprint(f.Data)
			return err
		})
		if err != nil {
			return nil, err
		}
		for i, p := range made {
			if total, chunks = total+p.size, chunks+len(p.chunks); total > maxPrintedBytes || chunks > maxChunks {
				return prints, nil
			}
			prints[group[i].ID] = p
		}
	}
	return prints, nil
}

func newFingerprint(data []byte) fingerprint {
	p := fingerprint{size: len(data)}
	if bytes.IndexByte(data[:min(len(data), 8000)], 0) < 0 && bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	}
	var all []chunk
	for line := range bytes.Lines(data) {
		for part := range slices.Chunk(line, chunkBytes) {
			all = append(all, chunk(crc32.ChecksumIEEE(part))<<32|chunk(len(part)))
		}
	}
	slices.Sort(all)
	merged := all[:0]
	for _, c := range all {
		if last := len(merged) - 1; last >= 0 && merged[last].hash() == c.hash() {
			merged[last] += chunk(c.bytes())
		} else {
			merged = append(merged, c)
		}
	}
	p.chunks = slices.Clone(merged)
	return p
}

// shared counts the bytes that two files have in common.
func (p fingerprint) shared(other fingerprint) (n int) {
	for a, b := p.chunks, other.chunks; len(a) > 0 && len(b) > 0; {
		switch {
		case a[0].hash() < b[0].hash():
			a = a[1:]
		case a[0].hash() > b[0].hash():
			b = b[1:]
		default:
			n += int(min(a[0].bytes(), b[0].bytes()))
			a, b = a[1:], b[1:]
		}
	}
	return n
}

func (p fingerprint) score(other fingerprint, shared int) int {
	return shared * fullScore / max(p.size, other.size, 1)
}
