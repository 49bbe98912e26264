// Package object is a thin layer over go-git's objects. go-git believes the id
// that an index gives for some content; [Checked], [Copy] and [Bytes] hash the
// content instead. [ParseTree] and [Differences] add our rules for trees.
package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
)

type (
	// ID is the hash that names an object.
	ID = plumbing.Hash
	// Kind is an object's type.
	Kind = plumbing.ObjectType
	// Object is a kind, a size and a way to read the content.
	Object = plumbing.EncodedObject
)

// The kinds of object that a review reads.
const (
	CommitKind = plumbing.CommitObject
	TreeKind   = plumbing.TreeObject
	BlobKind   = plumbing.BlobObject
)

const (
	// Large is the size above which content is streamed where that is possible.
	Large = 2 << 20
	// MaxInMemory bounds content that has to be held whole. Git makes no
	// deltas of anything larger.
	MaxInMemory = 512 << 20
)

var (
	// ErrMissing says that a repository does not hold an object.
	ErrMissing = plumbing.ErrObjectNotFound
	// ErrCorrupt says that stored bytes are not the object that they stand for.
	ErrCorrupt = errors.New("the object is corrupt")
)

// ParseID reads an id of 40 hexadecimal digits.
func ParseID(s string) (ID, bool) { return plumbing.NewHash(s), plumbing.IsHash(s) }

// Hash names content, with the collision-detecting SHA-1.
func Hash(kind Kind, data []byte) ID { return plumbing.ComputeHash(kind, data) }

// Of returns an object that holds a copy of data.
func Of(kind Kind, data []byte) *plumbing.MemoryObject {
	o := &plumbing.MemoryObject{}
	o.SetType(kind)
	_, _ = o.Write(data) // it only appends
	return o
}

// Streamed returns an object whose content is read anew from open each time.
func Streamed(kind Kind, size int64, open func() (io.ReadCloser, error)) Object {
	s := streamed{Of(kind, nil), open}
	s.SetSize(size)
	return s
}

type streamed struct {
	Object
	open func() (io.ReadCloser, error)
}

func (s streamed) Reader() (io.ReadCloser, error) { return s.open() }

// Checked returns o in memory, and fails if it is not id. A large object is
// returned as it is, to be checked when it is read.
func Checked(o Object, id ID) (Object, error) {
	if _, held := o.(*plumbing.MemoryObject); held && o.Hash() == id || o.Size() > Large {
		return o, nil
	}
	data, err := Bytes(o, id)
	return Of(o.Type(), data), err
}

// Copy writes an object's content to w, and fails if it is not id.
func Copy(w io.Writer, o Object, id ID) error {
	r, err := o.Reader()
	if err != nil {
		return err
	}
	defer r.Close()
	// Of go-git's objects, only one in memory takes its hash from its content.
	if _, held := o.(*plumbing.MemoryObject); held && o.Hash() == id {
		_, err = io.Copy(w, r)
		return err
	}
	hasher := plumbing.NewHasher(o.Type(), o.Size())
	if _, err = io.CopyN(io.MultiWriter(hasher, w), r, o.Size()); err == nil && hasher.Sum() != id {
		return ErrCorrupt
	}
	return err
}

// Bytes returns an object's content, and fails if it is not id.
func Bytes(o Object, id ID) ([]byte, error) {
	if o.Size() < 0 || o.Size() > MaxInMemory {
		return nil, fmt.Errorf("%d bytes cannot be held in memory", o.Size())
	}
	content := bytes.NewBuffer(make([]byte, 0, o.Size()))
	err := Copy(content, o, id)
	return content.Bytes(), err
}
