package diff

import (
	"maps"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

// Each case has Git make the merge. With hidden, there are two merge bases: the diff is
// taken from one, and the other has made those edits.
func TestUnexplained(t *testing.T) {
	t.Parallel()
	text := func(changed ...string) string {
		return strings.NewReplacer(changed...).Replace("a\nb\nc\nd\ne\nf\ng\nh\ni\nj\nk\nl\n")
	}
	const gone = "gone"
	start := gittest.Files{"x": text(), "y": "y\n", "vendor/v": "v\n" + strings.ToUpper(text())}
	for name, c := range map[string]struct {
		hidden, base, head gittest.Files
		want               string
	}{
		"other files":         {base: gittest.Files{"y": "Y\n"}, head: gittest.Files{"x": text("a", "A"), "z": "z\n"}},
		"one file":            {base: gittest.Files{"x": text("l", "L")}, head: gittest.Files{"x": text("a", "A")}},
		"a hunk on both":      {base: gittest.Files{"x": text("l", "a")}, head: gittest.Files{"x": text("a", "A", "l", "a")}},
		"moved by the base":   {base: gittest.Files{"x": gone, "w": text("l", "L")}, head: gittest.Files{"x": text("a", "A")}},
		"moved by the head":   {base: gittest.Files{"x": text("l", "L")}, head: gittest.Files{"x": gone, "w": text("a", "A")}},
		"a mode and an edit":  {base: gittest.Files{"x": text("l", "L")}, head: gittest.Files{"x": gittest.Executable(text())}},
		"excluded on both":    {base: gittest.Files{"vendor/v": start["vendor/v"] + "end\n"}, head: gittest.Files{"vendor/v": "top\n" + start["vendor/v"]}},
		"out of an exclusion": {base: gittest.Files{"vendor/v": gone, "v": start["vendor/v"]}, head: gittest.Files{"vendor/v": "top\n" + start["vendor/v"]}, want: "v"},
		"two bases, honestly": {hidden: gittest.Files{"x": text("f", "F")}, head: gittest.Files{"x": text("a", "A", "f", "F")}},
		"an undone file":      {hidden: gittest.Files{"z": "z\n"}, head: gittest.Files{"y": "Y\n"}, want: "z"},
		"an undone deletion":  {hidden: gittest.Files{"y": gone}, want: "y"},
		"an undone line":      {hidden: gittest.Files{"x": text("f", "F")}, head: gittest.Files{"x": text("a", "A")}, want: "x"},
		"an undone mode":      {hidden: gittest.Files{"x": gittest.Executable(text())}, head: gittest.Files{"x": text("a", "A")}, want: "x"},
		"an undone move":      {hidden: gittest.Files{"x": gone, "w": text()}, head: gittest.Files{"x": text("a", "A")}, want: "x"},
	} {
		source := gittest.New(t)
		commit := func(branch string, edits gittest.Files, parents ...string) string {
			files := maps.Clone(start)
			maps.Copy(files, edits)
			maps.DeleteFunc(files, func(_, content string) bool { return content == gone })
			return source.Commit(branch, files, parents...)
		}
		parents := []string{commit("root", nil)}
		if c.hidden != nil {
			parents, c.base = []string{commit("one", nil, parents[0]), commit("two", c.hidden, parents[0])}, c.hidden
		}
		base, head := commit("base", c.base, parents...), commit("head", c.head, parents...)
		merge := source.Git("commit-tree", "-m", "Merge", "-p", base, "-p", head, source.Git("merge-tree", "--write-tree", base, head))
		exclude := func(path string) string { return map[bool]string{true: "vendor"}[strings.HasPrefix(path, "vendor/")] }
		d := must(Compare(t.Context(), openLocal(t, source), parents[0], head, Options{Exclude: exclude}))
		if got := must(d.Unexplained(t.Context(), base, merge, exclude)); got != c.want {
			t.Errorf("%s: unexplained %q, want %q", name, got, c.want)
		}
	}
}
