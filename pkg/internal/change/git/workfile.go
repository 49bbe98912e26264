package git

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/org/review/pkg/internal/change/git/dotgit"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pathrule"
)

const (
	// maxHeld bounds the uncommitted content that is kept in memory. The rest
	// is read again when needed, and must then have the same hash.
	maxHeld = 64 << 20
	// maxConverted is the largest file whose line endings are normalised.
	maxConverted = 64 << 20

	lfsVersion    = "version https://git-lfs.github.com/spec/v1\n"
	maxLFSPointer = 1024
)

// IsLFSPointer reports whether content stands for a file that Git LFS keeps.
func IsLFSPointer(data []byte) bool {
	return len(data) < maxLFSPointer && bytes.HasPrefix(data, []byte(lfsVersion)) && bytes.Contains(data, []byte("\noid sha256:"))
}

// file returns a file or symbolic link as Git would stage it; t is nil if it is untracked.
func (s *scan) file(ctx context.Context, path string, t *dotgit.Tracked, rules pathrule.Attributes) (e object.Entry, err error) {
	var st unix.Stat_t
	if err := unix.Lstat(s.onDisk(path), &st); err != nil {
		return e, unreadableWork(&os.PathError{Op: "lstat", Path: path, Err: err})
	}
	onDisk := object.Canonical(uint32(st.Mode)) //nolint:unconvert // 16 bits on macOS
	e.Mode = s.mode(onDisk, t)
	now := dotgit.Stat{Changed: st.Ctim.Nano(), Modified: st.Mtim.Nano(), Inode: uint32(st.Ino), Size: uint32(st.Size)}
	switch {
	case t != nil && t.Stat == now && (now.Size > 0 || t.ID == emptyBlob): // Git zeroes the size of an entry that it doubts
		e.ID = t.ID
	case onDisk == ModeSymlink:
		var target string
		target, err = os.Readlink(s.onDisk(path))
		e.ID = s.keep(object.BlobKind, []byte(target))
	default:
		e.ID, err = s.blob(ctx, s.onDisk(path), st.Size, t, rules.With("", s.lastAttributes).Of(path))
	}
	if err != nil {
		return e, unreadableWork(err)
	}
	return e, nil
}

var emptyBlob = object.Hash(object.BlobKind, nil)

// mode keeps the staged mode where the disk cannot express it.
func (s *scan) mode(onDisk uint32, t *dotgit.Tracked) uint32 {
	switch {
	case onDisk == ModeSymlink:
		return onDisk
	case t != nil && t.Mode == ModeSymlink && !s.config.Bool("core.symlinks", true):
		return ModeSymlink
	case s.config.Bool("core.filemode", true):
		return onDisk
	case t != nil && t.Mode == ModeExecutable:
		return ModeExecutable
	}
	return ModeFile
}

func (s *scan) blob(ctx context.Context, path string, size int64, t *dotgit.Tracked, attributes map[string]string) (ID, error) {
	lfs := attributes["filter"] == "lfs" && size > 0
	if size > maxConverted || lfs && size >= maxLFSPointer {
		return s.streamed(path, size, t, lfs)
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return ID{}, err
	}
	id := object.Hash(object.BlobKind, data)
	switch {
	case t != nil && id == t.ID:
		return id, nil
	case lfs && !IsLFSPointer(data):
		return s.streamed(path, size, t, lfs)
	case s.normalises(ctx, data, t, attributes):
		return s.keep(object.BlobKind, bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))), nil
	case s.held+len(data) > maxHeld:
		s.made[id] = fileObject(path, int64(len(data)))
		return id, nil
	}
	return s.keep(object.BlobKind, data), nil
}

// streamed names a file without holding it, or makes its LFS pointer.
func (s *scan) streamed(path string, size int64, t *dotgit.Tracked, lfs bool) (ID, error) {
	file, err := os.Open(path)
	if err != nil {
		return ID{}, err
	}
	defer file.Close()
	digest := sha256.New()
	id, err := object.Copy(digest, object.BlobKind, size, file)
	if err != nil || t != nil && id == t.ID {
		return id, err
	}
	if lfs {
		return s.keep(object.BlobKind, fmt.Appendf(nil, "%soid sha256:%x\nsize %d\n", lfsVersion, digest.Sum(nil), size)), nil
	}
	s.made[id] = fileObject(path, size)
	return id, nil
}

func fileObject(path string, size int64) object.Object {
	return object.Object{Kind: object.BlobKind, Size: size, Open: func() (io.ReadCloser, error) { return os.Open(path) }}
}

// normalises reports whether Git would turn this file's CRLF into LF.
func (s *scan) normalises(ctx context.Context, data []byte, t *dotgit.Tracked, attributes map[string]string) bool {
	crlf := bytes.Count(data, []byte("\r\n"))
	switch text := strings.ToLower(attributes["text"]); {
	case crlf == 0, text == pathrule.Unset:
		return false
	case text == pathrule.Set, text == "" && attributes["eol"] != "":
		return true
	case text != "auto" && !s.config.Bool("core.autocrlf", false):
		return false
	case bytes.IndexByte(data, 0) >= 0, bytes.Count(data, []byte("\r")) > crlf:
		return false // not text, to Git
	case t == nil:
		return true
	}
	// Left to guess, Git spares a file that was committed with CRLF.
	committed, err := s.repo.Read(ctx, Entry{ID: t.ID}, maxConverted)
	return err != nil || !bytes.Contains(committed.Data, []byte("\r\n"))
}
