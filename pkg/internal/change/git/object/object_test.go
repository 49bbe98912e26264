package object

import (
	"slices"
	"strings"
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

func FuzzParseCommit(f *testing.F) {
	id := strings.Repeat("a", 40)
	f.Add("tree " + id + "\nparent " + id + "\ncommitter a <a> 5 +0000\nparent " + id + "\n\nparent " + id + "\n")
	f.Fuzz(func(t *testing.T, data string) {
		c, err := ParseCommit([]byte(data))
		lines := []string{"tree " + c.Tree.String()}
		for _, parent := range c.Parents {
			lines = append(lines, "parent "+parent.String())
		}
		header := strings.Join(lines, "\n")
		if err == nil && !strings.EqualFold(data[:len(header)], header) {
			t.Fatalf("%q does not start with %q", data, header)
		}
	})
}
