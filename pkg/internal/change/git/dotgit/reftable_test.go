package dotgit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

// Git 2.56 wrote testdata/reftable, in blocks of 256 bytes, and `git show-ref --head`
// the list beside it. The later tables move main, delete topic/7 and add a symbolic ref.
func TestReftableAgreesWithGit(t *testing.T) {
	source := gittest.New(t)
	source.Write(".git/config", "[extensions]\nrefStorage = reftable")
	source.Write(".git/HEAD", "ref: refs/heads/.invalid\n")
	if err := os.CopyFS(filepath.Join(source.Dir, ".git", "reftable"), os.DirFS("testdata/reftable")); err != nil {
		t.Fatal(err)
	}
	d, err := At(source.Dir)
	if err != nil {
		t.Fatal(err)
	}
	listed, err := os.ReadFile("testdata/show-ref.txt")
	if n := strings.Count(string(listed), "\n"); err != nil || n != len(d.commonRefs) {
		t.Fatalf("Git lists %d refs, and we %d: %v", n, len(d.commonRefs), err)
	}
	for line := range strings.Lines(string(listed)) {
		want, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if got, _ := d.Ref(name); got.String() != want {
			t.Errorf("%s is %s, want %s", name, got, want)
		}
	}
	if got := d.Target("HEAD"); got != "refs/heads/main" {
		t.Errorf("HEAD names %q", got)
	}
}

func FuzzReftable(f *testing.F) {
	tables, _ := filepath.Glob("testdata/reftable/*.ref")
	for _, table := range tables {
		data, err := os.ReadFile(table)
		if err != nil || (reftable{}).addTable(data[:len(data)-1]) == nil {
			f.Fatalf("%s is read though it is cut short: %v", table, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		refs := reftable{}
		if refs.addTable(data) != nil {
			return
		}
		for name, value := range refs {
			if len(value) != 40 && !strings.HasPrefix(value, "ref: ") {
				t.Fatalf("%q is %q", name, value)
			}
		}
	})
}
