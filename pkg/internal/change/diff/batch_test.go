package diff

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/testing/gittest"
)

var hunkHeading = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@`)

// changedLines reads prompts as a model would, into text by file, side and
// line number. The pieces of a cut line join up, and so would a repeated line.
func changedLines(texts ...string) map[string]string {
	found := map[string]string{}
	var file string
	var before, after int
	for line := range strings.SplitSeq(strings.TrimSuffix(strings.Join(texts, ""), "\n"), "\n") {
		switch {
		case strings.HasPrefix(line, "diff --git "):
			file = line
		case strings.HasPrefix(line, "@@"):
			heading := hunkHeading.FindStringSubmatch(line)
			before, after = must(strconv.Atoi(heading[1])), must(strconv.Atoi(heading[2]))
		case strings.HasPrefix(line, "-"):
			found[fmt.Sprint(file, " -", before)] += line[1:]
			before++
		case strings.HasPrefix(line, "+"):
			found[fmt.Sprint(file, " +", after)] += line[1:]
			after++
		case strings.HasPrefix(line, " "):
			before, after = before+1, after+1
		}
	}
	return found
}

// withoutNumbers checks a numbered text's numbers, and takes them off.
func withoutNumbers(t *testing.T, numbered string) string {
	var out strings.Builder
	next := 0
	for line := range strings.Lines(numbered) {
		bare := strings.TrimLeft(line, "0123456789")
		if strings.HasPrefix(line, "@@") {
			next = must(strconv.Atoi(hunkHeading.FindStringSubmatch(line)[2]))
		} else if bare[0] == ' ' || bare[0] == '+' {
			if line != strconv.Itoa(next)+bare {
				t.Fatalf("%q should have the number %d", line, next)
			}
			next++
		}
		out.WriteString(bare)
	}
	return out.String()
}

func checkBatches(t *testing.T, d *Diff, limit int) []Batch {
	t.Helper()
	var texts, wide, paths, wantPaths []string
	batches := d.Batches(limit)
	for _, b := range batches {
		if len(b.Text) > limit || text.Visible(b.Text) != b.Text || text.Visible(b.Wide()) != b.Wide() {
			t.Fatalf("a batch of %d bytes is over %d, or hides something:\n%.3000q", len(b.Text), limit, b.Text)
		}
		texts, wide, paths = append(texts, withoutNumbers(t, b.Text)), append(wide, withoutNumbers(t, b.Wide())), append(paths, b.Paths...)
	}
	count := 0
	for _, f := range d.Files() {
		if count += f.Added + f.Deleted; f.Excluded == "" {
			wantPaths = append(wantPaths, f.Path())
		}
	}
	if slices.Sort(paths); !slices.Equal(slices.Compact(paths), wantPaths) {
		t.Fatalf("the batches have %q, want %q", paths, wantPaths)
	}
	if len(batches) == 0 {
		return nil
	}
	whole := changedLines(withoutNumbers(t, d.Batches(math.MaxInt32)[0].Text))
	if len(whole) != count {
		t.Fatalf("one batch shows %d changed lines of %d", len(whole), count)
	}
	for _, texts := range [][]string{texts, wide} {
		got := changedLines(texts...)
		for place, line := range whole {
			if shown, ok := got[place]; !ok || shown != line || len(got) != count {
				t.Fatalf("%s is %.100q, want %.100q; %d lines of %d", place, shown, line, len(got), count)
			}
		}
	}
	return batches
}

func numberedLines(format string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, format+"\n", i+1)
	}
	return b.String()
}

func TestEveryChangedLineIsInOneBatch(t *testing.T) {
	long := numberedLines("line %d", 3000)
	d := compare(t, gittest.Files{"hunks": long, "lines": long, "wide": "short\n"}, gittest.Files{
		"hunks": strings.ReplaceAll(long, "50\n", "fifty\n"),
		"lines": numberedLines("other %d", 3000),
		"wide":  "short\n" + strings.Repeat("漢\u200b字", 9000),
	})
	for _, limit := range []int{1000, 1001, 1002, 5000, 50_000} {
		first := checkBatches(t, d, limit)
		if !slices.EqualFunc(first, d.Batches(limit), func(a, b Batch) bool { return a.Text == b.Text }) {
			t.Errorf("batches of %d bytes differ between calls", limit)
		}
	}
	var got strings.Builder
	for place, line := range changedLines(withoutNumbers(t, d.Batches(math.MaxInt32)[0].Text)) {
		if strings.HasSuffix(place, "wide +2") {
			got.WriteString(line)
		}
	}
	if got.String() != strings.Repeat("漢<U+200B>字", 9000) {
		t.Errorf("the long line reads %.100q", got.String())
	}
}

func TestRelatedFilesStayTogether(t *testing.T) {
	files := gittest.Files{}
	for _, path := range []string{"a/1", "a/2", "b/1", "b/2", "c/api.py", "c/db.py", "c/test_api.py", "c/test_db.py"} {
		files[path] = numberedLines(path[:1]+" %4d", 120)
	}
	var got [][]string
	for _, b := range checkBatches(t, compare(t, nil, files), 4800) {
		got = append(got, b.Paths)
	}
	want := [][]string{{"a/1", "a/2"}, {"b/1", "b/2"}, {"c/api.py", "c/test_api.py"}, {"c/db.py", "c/test_db.py"}}
	if delta := cmp.Diff(want, got); delta != "" {
		t.Error(delta)
	}
}

func TestWideHasMoreContext(t *testing.T) {
	before := numberedLines("line %d", 100)
	b := compare(t, gittest.Files{"f": before}, gittest.Files{"f": "top\n" + strings.Replace(before, "line 50\n", "fifty\n", 1)}).Batches(BatchBytes)[0]
	contains(t, b.Wide(), "\n28 line 27\n", "\n-line 50\n51+fifty\n", "\n74 line 73\n")
	lacks(t, b.Wide(), "line 74")
	contains(t, b.Text, "\n50 line 49\n-line 50\n51+fifty\n")
	lacks(t, b.Text, "line 27")
}
