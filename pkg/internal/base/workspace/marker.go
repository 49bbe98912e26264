package workspace

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	markerName     = ".codex-review-root"
	markerVersion  = 1
	maxMarkerBytes = 4096
	maxOwnerBytes  = 256
)

var errNotOurs = errors.New("not a working directory of ours")

// A marker claims the directory with this name and inode. It leaves out the
// device number, which can change at a reboot, when roots most need collecting.
type marker struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Inode   uint64 `json:"inode"`
	Owner   string `json:"owner"`
}

func markerFor(dir *os.Root, owner string) (marker, error) {
	info, err := dir.Stat(".")
	if err != nil {
		return marker{}, err
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	if !ok {
		return marker{}, errNotOurs
	}
	return marker{Version: markerVersion, Name: filepath.Base(dir.Name()), Inode: stat.Ino, Owner: owner}, nil
}

// writeMarker returns the marker's file, locked. The file gets its content only
// under the lock, and Collect locks only what has content, so the two never meet.
func writeMarker(dir *os.Root, owner string) (*os.File, error) {
	claim, err := markerFor(dir, text.Clip(owner, maxOwnerBytes))
	if err != nil {
		return nil, err
	}
	file, err := dir.OpenFile(markerName, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = lock(file); err == nil {
		err = json.NewEncoder(file).Encode(claim)
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// openMarker returns the marker that claims dir, and its file, not locked.
func openMarker(dir *os.Root) (marker, *os.File, error) {
	if info, err := dir.Lstat(markerName); err != nil || !info.Mode().IsRegular() {
		return marker{}, nil, errNotOurs
	}
	// NFS locks only files that are open for writing.
	file, err := dir.OpenFile(markerName, os.O_RDWR, 0)
	if err != nil {
		return marker{}, nil, err
	}
	var found marker
	if json.NewDecoder(io.LimitReader(file, maxMarkerBytes)).Decode(&found) == nil {
		if want, err := markerFor(dir, found.Owner); err == nil && found == want {
			return found, file, nil
		}
	}
	return marker{}, nil, errors.Join(errNotOurs, file.Close())
}

// lock fails at once if another open file holds the lock. Go opens files
// close-on-exec, so an engine that outlives us does not keep it.
func lock(file *os.File) error {
	return syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB)
}
