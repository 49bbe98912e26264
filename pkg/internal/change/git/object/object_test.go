package object

import (
	"slices"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"
)

func FuzzParseTree(f *testing.F) {
	f.Add(EncodeTree([]Entry{{Name: "a", Mode: filemode.Dir}, {Name: "a.b", Mode: 0o100664}}))
	f.Fuzz(func(t *testing.T, data []byte) {
		tree, err := ParseTree(data)
		if err != nil {
			return
		}
		if again, err := ParseTree(EncodeTree(tree)); err != nil || !slices.Equal(tree, again) {
			t.Fatalf("%v became %v, %v", tree, again, err)
		}
		for _, e := range tree {
			if found, _ := tree.Find(e.Name); found != e {
				t.Fatalf("%q is not found", e.Name)
			}
		}
	})
}

func TestOnlyTheOwnersBitMakesAFileExecutable(t *testing.T) {
	for written, want := range map[filemode.FileMode]filemode.FileMode{0o100664: filemode.Regular, 0o100655: filemode.Regular, 0o100700: filemode.Executable, 0o100755: filemode.Executable} {
		tree, err := ParseTree(EncodeTree([]Entry{{Name: "a b", Mode: filemode.Dir}, {Name: "c", Mode: written}}))
		if got, _ := tree.Find("c"); err != nil || got.Mode != want {
			t.Errorf("%o is read as %o, %v", written, got.Mode, err)
		}
	}
}
