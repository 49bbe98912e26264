package git

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestChangesHideNothing(t *testing.T) {
	source, files := gittest.New(t), gittest.Files{"a/f": "1", "back\\slash/f": "2", "git~1/f": "3", "tab\t/f": "4", "z": "5"}
	commit := source.Commit("main", files)
	r := open(t, Remote{URL: serve(t, source).URL})
	if changes := must(r.Changes(t.Context(), EmptyTree, commit)); len(changes) != len(files) {
		t.Errorf("changes = %v", changes)
	}
	exports(t, r, commit, files)

	// A directory that cannot be read must not pass for the end of the list.
	lost := source.Git("rev-parse", "main:a")
	succeeds(t, os.Remove(filepath.Join(source.Dir, ".git/objects", lost[:2], lost[2:])))
	_, err := openLocal(t, source.Dir).Changes(t.Context(), EmptyTree, commit)
	failsWith(t, err, "cannot read Git object "+lost)
}

func TestHostileTrees(t *testing.T) {
	source := gittest.New(t)
	blob, _ := object.ParseID(source.Object("blob", "x"))
	tree := func(entries ...object.Entry) ID {
		id, _ := object.ParseID(source.Object("tree", string(object.EncodeTree(entries))))
		return id
	}
	file := func(name string) object.Entry { return object.Entry{Name: name, Mode: filemode.Regular, Hash: blob} }
	dir := func(name string, id ID) object.Entry { return object.Entry{Name: name, Mode: filemode.Dir, Hash: id} }
	bomb := func(id ID) ID {
		for range 3 {
			var entries []object.Entry
			for i := range 1000 {
				entries = append(entries, dir(fmt.Sprint(i), id))
			}
			id = tree(entries...)
		}
		return id
	}
	inner := tree(file("escaped"))
	commit := func(root ID) string { return source.Git("commit-tree", "-m", "hostile", root.String()) }
	deep := source.Commit("deep", gittest.Files{strings.Repeat("d/", 5000) + "f": "x"})
	server := serve(t, source)

	for name, c := range map[string]struct{ commit, export, diff string }{
		"..":              {commit(tree(dir("..", inner))), `named ".."`, `named ".."`},
		"a slash":         {commit(tree(file("../escaped"))), "does not allow", "does not allow"},
		".git":            {commit(tree(dir("a", tree(dir(".git", inner))))), `named ".git"`, `named ".git"`},
		".GiT":            {commit(tree(file(".GiT"))), "does not allow", "does not allow"},
		".git for macOS":  {commit(tree(file(".g\u200cit"))), "does not allow", "does not allow"},
		"twice":           {commit(tree(object.Entry{Name: "a", Mode: filemode.Symlink, Hash: blob}, dir("a", inner))), `"a" twice`, `"a" twice`},
		"5,000 deep":      {deep, "nested too deep", "nested too deep"},
		"a billion files": {commit(bomb(inner)), "max-snapshot-bytes", "too many files"},
		"a billion dirs":  {commit(bomb(tree())), "max-snapshot-bytes", "too many files"},
		"a long name":     {commit(tree(file(strings.Repeat("n", 300)))), "name too long", ""},
		"a tree as file":  {commit(tree(dir("a", inner), object.Entry{Name: "b", Mode: filemode.Regular, Hash: inner})), "Git", ""},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && (strings.Contains(name, "billion") || name == "a tree as file") {
				t.Skip("walks up to the bound, or waits between attempts")
			}
			t.Parallel()
			r, parent := open(t, Remote{URL: server.URL}), t.TempDir()
			if name == "a tree as file" {
				r = openLocal(t, source.Dir) // no server packs it
			}
			failsWith(t, r.Export(t.Context(), c.commit, filepath.Join(parent, "tree"), NewBudget(2<<30), false), c.export)
			if written := must(os.ReadDir(parent)); len(written) > 1 || len(onDisk(t, parent)) > 1 {
				t.Errorf("written: %v", written)
			}
			if _, err := r.Changes(t.Context(), EmptyTree, c.commit); c.diff != "" {
				failsWith(t, err, c.diff)
			}
		})
	}
}
