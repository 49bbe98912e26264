package workspace

import (
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
)

// bytesPerInode turns min-free-bytes into a count of inodes: 16,384 for 1 GiB.
const bytesPerInode = 64 << 10

// room is what a file system has left.
type room struct {
	bytes, inodes uint64
	// countsInodes is false where they are made on demand, as on Btrfs.
	countsInodes bool
}

func checkRoom(dir string, minBytes int64) error {
	if minBytes <= 0 {
		return nil
	}
	var stat syscall.Statfs_t
	if err := syscall.Statfs(dir, &stat); err != nil {
		return err
	}
	free := room{bytes: stat.Bavail * uint64(stat.Bsize), inodes: stat.Ffree, countsInodes: stat.Files > 0}
	return free.check(dir, uint64(minBytes))
}

func (r room) check(dir string, minBytes uint64) error {
	const hint = "free some space there (`review gc` removes what killed runs left), or lower min-free-bytes"
	if r.bytes < minBytes {
		return fault.New("%s has %s free, and min-free-bytes is %s",
			dir, humanize.IBytes(r.bytes), humanize.IBytes(minBytes)).Hintf(hint)
	}
	if minInodes := minBytes / bytesPerInode; r.countsInodes && r.inodes < minInodes {
		return fault.New("%s has %d free inodes, and a min-free-bytes of %s asks for %d",
			dir, r.inodes, humanize.IBytes(minBytes), minInodes).Hintf(hint)
	}
	return nil
}
