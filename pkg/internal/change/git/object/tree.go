package object

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The modes of a tree's entries.
const (
	Dir        uint32 = 0o040000
	Regular    uint32 = 0o100644
	Executable uint32 = 0o100755
	Symlink    uint32 = 0o120000
	Submodule  uint32 = 0o160000
)

// Entry is one name in a tree.
type Entry struct {
	Name string
	Mode uint32
	ID   ID
}

// Tree is a directory's entries, sorted by name.
type Tree []Entry

// Find returns the entry of that name.
func (t Tree) Find(name string) (Entry, bool) {
	i, ok := slices.BinarySearchFunc(t, name, func(e Entry, name string) int { return strings.Compare(e.Name, name) })
	if !ok {
		return Entry{}, false
	}
	return t[i], true
}

// ParseTree reads a tree. A name that occurs twice is an error, as the
// reviewer might be shown one of the two while Git checks out the other.
func ParseTree(data []byte) (Tree, error) {
	var tree Tree
	for rest := string(data); rest != ""; {
		var e Entry
		digits, after, _ := strings.Cut(rest, " ")
		name, after, _ := strings.Cut(after, "\x00")
		mode, err := strconv.ParseUint(digits, 8, 32)
		if err != nil || len(after) < len(e.ID) {
			return nil, ErrCorrupt
		}
		e.Name, e.Mode = name, Canonical(uint32(mode))
		rest = after[copy(e.ID[:], after):]
		tree = append(tree, e)
	}
	slices.SortFunc(tree, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(tree); i++ {
		if tree[i].Name == tree[i-1].Name {
			return nil, fmt.Errorf("it holds the name %.100q twice", tree[i].Name)
		}
	}
	return tree, nil
}

// Canonical maps any mode to one of the five, as Git does with old trees' 100664.
func Canonical(mode uint32) uint32 {
	switch kind := mode & 0o170000; {
	case kind == Dir, kind == Symlink:
		return kind
	case kind != 0o100000:
		return Submodule
	case mode&0o100 != 0:
		return Executable
	}
	return Regular
}

// EncodeTree writes entries, given in any order, as Git stores them.
func EncodeTree(entries []Entry) []byte {
	key := func(e Entry) string {
		if e.Mode == Dir {
			return e.Name + "/"
		}
		return e.Name
	}
	var data []byte
	for _, e := range slices.SortedFunc(slices.Values(entries), func(a, b Entry) int { return strings.Compare(key(a), key(b)) }) {
		data = append(strconv.AppendUint(data, uint64(e.Mode), 8), ' ')
		data = append(append(data, e.Name...), 0)
		data = append(data, e.ID[:]...)
	}
	return data
}
