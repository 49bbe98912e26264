package object

import (
	"bytes"
	"fmt"
	"slices"
	"sort"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	gogit "github.com/go-git/go-git/v5/plumbing/object"
)

// Entry is one name in a tree.
type Entry = gogit.TreeEntry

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
	var decoded gogit.Tree
	if err := decoded.Decode(Of(TreeKind, data)); err != nil {
		return nil, err
	}
	tree := Tree(decoded.Entries)
	for i, e := range tree {
		// go-git takes any of the three x bits for executable, and Git only the owner's.
		// A change from 100755 to 100655 would be in no diff.
		digits, rest, _ := bytes.Cut(data, []byte(" "))
		if written, _ := filemode.New(string(digits)); e.Mode == filemode.Executable && written&0o100 == 0 {
			tree[i].Mode = filemode.Regular
		}
		data = rest[len(e.Name)+1+len(e.Hash):]
	}
	slices.SortFunc(tree, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	for i := 1; i < len(tree); i++ {
		if tree[i].Name == tree[i-1].Name {
			return nil, fmt.Errorf("it holds the name %.100q twice", tree[i].Name)
		}
	}
	return tree, nil
}

// EncodeTree writes entries, given in any order, as Git stores them.
func EncodeTree(entries []Entry) []byte {
	tree, encoded := &gogit.Tree{Entries: slices.Clone(entries)}, Of(TreeKind, nil)
	sort.Sort(gogit.TreeEntrySorter(tree.Entries))
	_ = tree.Encode(encoded) // fails only for a NUL, which no file's name holds
	data, _ := Bytes(encoded, encoded.Hash())
	return data
}

// Differences returns the entries that differ between two directories, as pairs
// in which the zero Entry is an absent side. It does not enter subdirectories.
//
// go-git would enter them with no bound, and would end a directory's listing in
// silence at a subdirectory that it cannot read. So it is not told which they are.
func Differences(before, after Tree) ([][2]Entry, error) {
	changes, err := gogit.DiffTree(before.flat(), after.flat())
	pairs := make([][2]Entry, len(changes))
	for i, change := range changes {
		pairs[i][0], _ = before.Find(change.From.Name)
		pairs[i][1], _ = after.Find(change.To.Name)
	}
	return pairs, err
}

func (t Tree) flat() *gogit.Tree {
	entries := slices.Clone(t)
	for i, e := range entries {
		if e.Mode == filemode.Dir {
			entries[i].Mode = filemode.Empty
		}
	}
	return &gogit.Tree{Entries: entries}
}
