// Package object holds Git's objects as values: [Object] is content from any
// store, [ParseCommit] and [ParseTree] read the two kinds that have structure,
// and [Hash] names content with the collision-detecting SHA-1.
package object

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"

	"github.com/go-git/go-git/v5/plumbing"
)

// ID is the hash that names an object.
type ID = plumbing.Hash

// Kind is an object's type.
type Kind = plumbing.ObjectType

// The kinds of object.
const (
	CommitKind = plumbing.CommitObject
	TreeKind   = plumbing.TreeObject
	BlobKind   = plumbing.BlobObject
	TagKind    = plumbing.TagObject
)

const (
	// Large is the size above which a store streams content when it can.
	Large = 2 << 20
	// MaxInMemory bounds content that has to be held whole. Git makes no
	// deltas of anything larger.
	MaxInMemory = 512 << 20
)

var (
	// ErrMissing says that a store does not hold an object.
	ErrMissing = errors.New("the object is missing")
	// ErrCorrupt says that stored bytes are not the object that they stand for.
	ErrCorrupt = errors.New("the object is corrupt")
)

// Object is content that is either in Data or, if Open is set, streamed.
// Data may be shared with a cache, so nobody writes to it.
type Object struct {
	Kind Kind
	Size int64
	Data []byte
	Open func() (io.ReadCloser, error)
}

// Of wraps content that is in memory.
func Of(kind Kind, data []byte) Object {
	return Object{Kind: kind, Size: int64(len(data)), Data: data}
}

// ParseID reads an id of 40 hexadecimal digits.
func ParseID(s string) (id ID, ok bool) {
	if len(s) != 2*len(id) {
		return ID{}, false
	}
	_, err := hex.Decode(id[:], []byte(s))
	return id, err == nil
}

// Hash names content.
func Hash(kind Kind, data []byte) ID { return plumbing.ComputeHash(kind, data) }

// Copy copies exactly size bytes of content, and names them.
func Copy(w io.Writer, kind Kind, size int64, r io.Reader) (ID, error) {
	hasher := plumbing.NewHasher(kind, size)
	_, err := io.CopyN(io.MultiWriter(hasher, w), r, size)
	return hasher.Sum(), err
}

// Stream copies a streamed object to w, and fails if it was not id.
func (o Object) Stream(w io.Writer, id ID) error {
	r, err := o.Open()
	if err != nil {
		return err
	}
	defer r.Close()
	got, err := Copy(w, o.Kind, o.Size, r)
	if err == nil && got != id {
		return ErrCorrupt
	}
	return err
}

// Bytes returns the content of the object that is named id.
func (o Object) Bytes(id ID) ([]byte, error) {
	if o.Open == nil {
		return o.Data, nil
	}
	if o.Size > MaxInMemory {
		return nil, fmt.Errorf("%d bytes are too many to hold in memory", o.Size)
	}
	buf := bytes.NewBuffer(make([]byte, 0, o.Size))
	err := o.Stream(buf, id)
	return buf.Bytes(), err
}

// Commit is what a review needs of a commit.
type Commit struct {
	Tree    ID
	Parents []ID
	// Time is the committer's, in seconds. It only orders a walk.
	Time int64
}

// ParseCommit reads a commit's header. As in Git, only the lines straight
// after the tree's name parents.
func ParseCommit(data []byte) (c Commit, err error) {
	header, _, _ := bytes.Cut(data, []byte("\n\n"))
	var ok bool
	if c.Tree, header, ok = cutID(header, "tree "); !ok {
		return Commit{}, ErrCorrupt
	}
	for {
		parent, rest, ok := cutID(header, "parent ")
		if !ok {
			break
		}
		c.Parents, header = append(c.Parents, parent), rest
	}
	for line := range bytes.Lines(header) {
		if bytes.HasPrefix(line, []byte("committer ")) {
			if fields := bytes.Fields(line[bytes.LastIndexByte(line, '>')+1:]); len(fields) > 0 {
				c.Time, _ = strconv.ParseInt(string(fields[0]), 10, 64) // Git, too, takes a bad date as zero
			}
			break
		}
	}
	return c, nil
}

// ParseTag returns what an annotated tag points at.
func ParseTag(data []byte) (ID, error) {
	id, _, ok := cutID(data, "object ")
	if !ok {
		return ID{}, ErrCorrupt
	}
	return id, nil
}

func cutID(data []byte, key string) (id ID, rest []byte, ok bool) {
	line, rest, _ := bytes.Cut(data, []byte("\n"))
	if value, found := bytes.CutPrefix(line, []byte(key)); found {
		id, ok = ParseID(string(value))
	}
	return id, rest, ok
}
