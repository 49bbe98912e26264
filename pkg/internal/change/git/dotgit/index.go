package dotgit

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pack"
)

// Stat is what the index remembers of a file, to tell that it has not changed.
type Stat struct {
	Changed, Modified int64 // nanoseconds
	Inode, Size       uint32
}

// Tracked is an entry of the index. In a sparse index it can be a directory.
type Tracked struct {
	Path string
	Mode uint32
	ID   object.ID
	// Stat is zero where it proves nothing: in a conflict, or for a file
	// written as late as the index itself.
	Stat Stat
	// Sparse is a file that is left out of the working tree on purpose.
	Sparse bool
	// Assumed is a file whose edits Git was told to overlook.
	Assumed bool
}

var (
	errBadIndex   = errors.New("it is damaged, or of an unknown version")
	errSplitIndex = errors.New("it is a split index")
)

// Index lists the staged files. go-git's decoder refuses a sparse index.
func (d *Dir) Index() ([]Tracked, error) {
	path := filepath.Join(d.Private, "index")
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	entries, err := parseIndex(data, info.ModTime())
	if errors.Is(err, errSplitIndex) {
		return nil, fault.Usagef("cannot read %s: %w", path, err).
			Hintf("run `git config core.splitIndex false` and `git update-index --no-split-index`")
	} else if err != nil {
		return nil, fault.New("cannot read %s: %w", path, err).Hintf("see what `git status` says of it")
	}
	return entries, nil
}

func parseIndex(data []byte, written time.Time) ([]Tracked, error) {
	const headerSize, checksumSize = 12, 20
	if len(data) < headerSize+checksumSize || string(data[:4]) != "DIRC" {
		return nil, errBadIndex
	}
	version, count := binary.BigEndian.Uint32(data[4:]), binary.BigEndian.Uint32(data[8:])
	if version < 2 || version > 4 {
		return nil, errBadIndex
	}
	r := bytes.NewBuffer(data[headerSize : len(data)-checksumSize])
	var entries []Tracked
	for previous := ""; count > 0; count-- {
		e, err := readEntry(r, version, previous)
		if err != nil {
			return nil, errBadIndex
		}
		if e.Stat.Modified >= written.UnixNano() {
			e.Stat = Stat{}
		}
		previous, e.Path = e.Path, strings.TrimSuffix(e.Path, "/")
		entries = append(entries, e)
	}
	for r.Len() >= 8 {
		switch name := string(r.Next(4)); {
		case name == "link":
			return nil, errSplitIndex
		case name != "sdir" && (name[0] < 'A' || name[0] > 'Z'): // only upper case may be skipped
			return nil, errBadIndex
		}
		r.Next(int(binary.BigEndian.Uint32(r.Next(4))))
	}
	return entries, nil
}

func readEntry(r *bytes.Buffer, version uint32, previous string) (e Tracked, err error) {
	const (
		fixedSize                 = 62
		assumed, extended, stage  = 0x8000, 0x4000, 0x3000
		skipWorktree, intentToAdd = 0x40, 0x20
	)
	start := r.Len()
	if start < fixedSize+2 {
		return e, errBadIndex
	}
	fixed := r.Next(fixedSize)
	word := func(i int) uint32 { return binary.BigEndian.Uint32(fixed[4*i:]) }
	nanos := func(i int) int64 { return int64(word(i))*1e9 + int64(word(i+1)) }
	flags, more := binary.BigEndian.Uint16(fixed[60:]), byte(0)
	if flags&extended != 0 {
		more = r.Next(2)[0]
	}
	e = Tracked{Mode: object.Canonical(word(6)), ID: object.ID(fixed[40:60]), Sparse: more&skipWorktree != 0, Assumed: flags&assumed != 0}
	if flags&stage == 0 && more&intentToAdd == 0 {
		e.Stat = Stat{Changed: nanos(0), Modified: nanos(2), Inode: word(5), Size: word(9)}
	}
	if version == 4 {
		drop, err := pack.ReadOffset(r)
		if err != nil || drop > int64(len(previous)) {
			return e, errBadIndex
		}
		e.Path = previous[:len(previous)-int(drop)]
	}
	name, err := r.ReadString(0)
	e.Path += strings.TrimSuffix(name, "\x00")
	if version < 4 {
		r.Next((r.Len() - start) & 7) // padding to a multiple of eight
	}
	return e, err
}
