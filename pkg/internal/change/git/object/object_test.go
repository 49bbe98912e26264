package object

import (
	"slices"
	"testing"
)

func FuzzParseTree(f *testing.F) {
	f.Add(EncodeTree([]Entry{{Name: "a", Mode: Dir}, {Name: "a.b", Mode: 0o100664}}))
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
	for written, want := range map[uint32]uint32{0o100664: Regular, 0o100655: Regular, 0o100700: Executable, 0o100755: Executable} {
		tree, err := ParseTree(EncodeTree([]Entry{{Name: "a b", Mode: Dir}, {Name: "c", Mode: written}}))
		if got, _ := tree.Find("c"); err != nil || got.Mode != want {
			t.Errorf("%o is read as %o, %v", written, got.Mode, err)
		}
	}
}
