package workspace

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/base/fault"
)

func TestCheckOutputDir(t *testing.T) {
	parent := t.TempDir()
	root := newRoot(t, parent)
	put(t, root.Path("deep", "file"), "")
	link := filepath.Join(t.TempDir(), "link")
	must(t, os.Symlink(root.Path("deep"), link))
	for _, dir := range []string{root.Path(), root.Path("not", "yet"), link, filepath.Join(link, "new")} {
		if err := CheckOutputDir(dir); !fault.Is(err, fault.Usage) {
			t.Errorf("%s: %v, want a usage error", dir, err)
		}
	}
	for _, dir := range []string{parent, filepath.Join(parent, rootPrefix+"output"), "relative"} {
		must(t, CheckOutputDir(dir))
	}
}

func TestBoundedFile(t *testing.T) {
	content := strings.Repeat("語", 100)
	for limit := 100; limit <= len(content); limit++ {
		path := filepath.Join(t.TempDir(), "pass", "stderr")
		file, err := CreateBounded(path, int64(limit))
		must(t, err)
		for _, part := range []string{content[:7], content[7:200], content[200:]} {
			if n, err := file.Write([]byte(part)); n != len(part) || err != nil {
				t.Fatalf("Write = %d, %v", n, err)
			}
		}
		must(t, file.Close())
		got, err := os.ReadFile(path)
		must(t, err)
		kept, _, says := strings.Cut(string(got), "\n[cut: 300 bytes were written")
		cut := limit < len(content)
		if len(got) > limit || !utf8.Valid(got) || !strings.HasPrefix(content, kept) || says != cut || file.Cut() != cut {
			t.Fatalf("limit %d: Cut = %v, content %q", limit, file.Cut(), got)
		}
	}
}

func TestWriteBoundedReplacesASymlink(t *testing.T) {
	target := put(t, filepath.Join(t.TempDir(), "target"), "precious")
	path := filepath.Join(t.TempDir(), "report.json")
	must(t, os.Symlink(target, path))
	if cut, err := WriteBounded(path, []byte("report"), 3); !cut || err != nil {
		t.Fatalf("WriteBounded = %v, %v", cut, err)
	}
	for path, want := range map[string]string{target: "precious", path: "rep"} {
		if got, _ := os.ReadFile(path); string(got) != want {
			t.Errorf("%s holds %q, want %q", path, got, want)
		}
	}
}
