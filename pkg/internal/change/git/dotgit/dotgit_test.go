package dotgit

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/testing/gittest"
)

const oddConfig = `# comment
[Core] Bare = false ; after
	flag
	empty =
[remote "A \"b]\\"]
	url = " x # y " z\
 w\t  # after
[old.Style]
	key = 1
`

func TestConfigAgreesWithGit(t *testing.T) {
	source := gittest.New(t)
	source.Write("odd", oddConfig)
	var got strings.Builder
	parseConfig(oddConfig, func(key, value string) { got.WriteString(key + "\n" + value + "\x00") })
	want := strings.Replace(source.Git("config", "-z", "--list", "--file", "odd"), "flag\x00", "flag\ntrue\x00", 1)
	if got.String() != want {
		t.Errorf("got  %q\nwant %q", &got, want)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add(oddConfig)
	f.Fuzz(func(t *testing.T, config string) {
		parseConfig(config, func(key, _ string) {
			if !strings.Contains(key, ".") {
				t.Fatalf("the key %q has no section", key)
			}
		})
	})
}

func FuzzIndex(f *testing.F) {
	source := gittest.New(f)
	source.Commit("main", gittest.Files{"d/a": "1", "d/b": "2"})
	source.Git("read-tree", "main")
	for _, version := range []string{"2", "4"} {
		source.Git("update-index", "--index-version", version)
		data, err := os.ReadFile(filepath.Join(source.Dir, ".git", "index"))
		if entries, _ := parseIndex(data, time.Now()); err != nil || len(entries) != 2 || entries[1].Path != "d/b" {
			f.Fatalf("version %s: %v, %v", version, entries, err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if entries, _ := parseIndex(data, time.Now()); len(entries) > len(data)/62 {
			t.Fatalf("%d entries from %d bytes", len(entries), len(data))
		}
	})
}
