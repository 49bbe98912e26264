package workspace

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"golang.org/x/sys/unix"

	"github.com/org/review/pkg/internal/base/fault"
)

// CheckOutputDir refuses a directory, present or yet to be made, that lies in
// the root of any run, with which it would be removed, or that cannot be written,
// which would otherwise show only once the model is paid.
func CheckOutputDir(dir string) error {
	path, err := filepath.Abs(dir)
	if err != nil {
		return fault.Usagef("cannot resolve output-dir %s: %w", dir, err).Hintf("give an absolute path")
	}
	if err := writable(path); err != nil {
		return fault.Usagef("cannot write to output-dir %s: %w", dir, err).Hintf("set output-dir to a writable directory")
	}
	for {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			path = resolved
		}
		if isRoot(path) {
			return fault.Usagef("output-dir %s is inside %s, which is removed when its run ends", dir, path).
				Hintf("set output-dir to a directory of your own, such as $RUNNER_TEMP/review-output")
		}
		if path == filepath.Dir(path) {
			return nil
		}
		path = filepath.Dir(path)
	}
}

// writable checks a directory, or the nearest one above it that exists.
func writable(dir string) error {
	err := unix.Access(dir+"/.", unix.W_OK)
	if errors.Is(err, fs.ErrNotExist) && dir != filepath.Dir(dir) {
		return writable(filepath.Dir(dir))
	}
	return err
}

// MakeIgnored makes a directory for our files, and keeps it out of Git, and so out
// of `review local`. One that already holds something is left as it is.
func MakeIgnored(dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if entries, err := os.ReadDir(dir); err != nil || len(entries) > 0 {
		return err
	}
	return os.WriteFile(filepath.Join(dir, ".gitignore"), []byte("*\n"), 0o644)
}

func isRoot(path string) bool {
	dir, err := openDir(path)
	if err != nil {
		return false
	}
	defer dir.Close()
	_, file, err := openMarker(dir)
	if err != nil {
		return false
	}
	defer file.Close()
	return true
}

// BoundedFile is a file that never grows past a limit. It accepts and drops
// the rest, so that a program that writes to it is not stopped.
type BoundedFile struct {
	file    *os.File
	limit   int64
	offered int64
}

// CreateBounded creates the file at path, and its directory. It replaces what is
// there and never writes through it: in a checkout, that can be anyone's symlink.
func CreateBounded(path string, limit int64) (*BoundedFile, error) {
	file, err := replace(path)
	if err != nil {
		return nil, fault.New("cannot write to output-dir: %w", err).Hintf("set output-dir to a writable directory")
	}
	return &BoundedFile{file: file, limit: limit}, nil
}

func replace(path string) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, err
	}
	if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o644)
}

func (f *BoundedFile) Write(data []byte) (int, error) {
	keep := min(int64(len(data)), f.limit-f.offered)
	if keep > 0 {
		if n, err := f.file.Write(data[:keep]); err != nil {
			f.offered += int64(n)
			return n, err
		}
	}
	f.offered += int64(len(data))
	return len(data), nil
}

// Cut reports whether anything has been dropped.
func (f *BoundedFile) Cut() bool { return f.offered > f.limit }

// Close ends a file that was cut with a line that says so, within the limit.
func (f *BoundedFile) Close() error {
	if !f.Cut() {
		return f.file.Close()
	}
	return errors.Join(f.endWithNotice(), f.file.Close())
}

func (f *BoundedFile) endWithNotice() error {
	notice := fmt.Sprintf("\n[cut: %d bytes were written, and the limit is %d]\n", f.offered, f.limit)
	end := f.limit - int64(len(notice))
	if end < 0 {
		return nil
	}
	for range utf8.UTFMax - 1 {
		var next [1]byte
		if _, err := f.file.ReadAt(next[:], end); err != nil {
			return err
		}
		if end == 0 || utf8.RuneStart(next[0]) {
			break
		}
		end--
	}
	if err := f.file.Truncate(end); err != nil {
		return err
	}
	_, err := f.file.WriteAt([]byte(notice), end)
	return err
}

// WriteBounded writes a whole file as CreateBounded does, and reports whether it was cut.
func WriteBounded(path string, data []byte, limit int64) (cut bool, err error) {
	file, err := CreateBounded(path, limit)
	if err != nil {
		return false, err
	}
	_, err = file.Write(data)
	return file.Cut(), errors.Join(err, file.Close())
}
