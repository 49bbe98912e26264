package workspace

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/org/review/pkg/internal/base/fault"
)

// Collected is an abandoned root that Collect removed.
type Collected struct {
	Path  string
	Owner string
}

// Collect removes this user's roots in parent that no live process holds. It
// goes on past one that it cannot remove, and so may return both results.
func Collect(parent string) ([]Collected, error) {
	entries, err := os.ReadDir(parent)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fault.New("cannot look for abandoned working directories: %w", err).
			Hintf("point RUNNER_TEMP (outside Actions, TMPDIR) at a readable directory")
	}
	var removed []Collected
	var failures []error
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), rootPrefix) || !ownedByUs(entry) {
			continue
		}
		root, owner := adopt(filepath.Join(parent, entry.Name()))
		if root == nil {
			continue
		}
		if err := root.Remove(); err != nil {
			failures = append(failures, err)
			continue
		}
		removed = append(removed, Collected{Path: root.path, Owner: owner})
	}
	return removed, errors.Join(failures...)
}

// ownedByUs matters in a shared /tmp, where anyone can write a valid marker.
func ownedByUs(entry fs.DirEntry) bool {
	info, err := entry.Info()
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid()
}

// adopt takes over the root at path, or returns nil if it is live or is no root.
func adopt(path string) (root *Root, owner string) {
	dir, err := openDir(path)
	if err != nil {
		return nil, ""
	}
	claim, file, err := openMarker(dir)
	if err != nil {
		_ = dir.Close()
		return nil, ""
	}
	if lock(file) == nil {
		// The last holder may have let go because it had removed the root.
		if _, err := dir.Lstat(markerName); err == nil {
			return &Root{path: path, dir: dir, marker: file}, claim.Owner
		}
	}
	_, _ = file.Close(), dir.Close()
	return nil, ""
}
