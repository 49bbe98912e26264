package defects

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
)

var head = strings.Repeat("a", 40)

func fixture(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("testdata", name))
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func saved(t *testing.T, name, content string) string {
	file := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return file
}

func TestABenchmarkGivesItsTrueDefectsOnce(t *testing.T) {
	twelve := Labels{Commit: head, Defects: []Defect{{"src/café.go", 10, 14}, {"b.go", 7, 7}}}
	both := Known{12: twelve, 15: {Commit: strings.Repeat("b", 40)}}
	for file, want := range map[string]Known{
		"testdata/golden":                 both,
		"testdata/golden/org_app_12.json": {12: twelve},
		"testdata/positive_samples.json":  both,
		saved(t, "download", "\ufeff"+fixture(t, "positive_samples.json")): both,
		saved(t, "titled.csv", "[Draft] defects\npr,path,lines\n15,,\n"):   {15: {}},
	} {
		got, err := Read(file, "org/app")
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %v\n%s", file, err, diff)
		}
	}
}

func TestABenchmarkThatWouldBeMisreadIsRefused(t *testing.T) {
	golden, aacr := fixture(t, "golden/org_app_12.json"), fixture(t, "positive_samples.json")
	spoilt := func(content, old, with string) string {
		return saved(t, "x.json", strings.Replace(content, old, with, 1))
	}
	for file, want := range map[string]string{
		saved(t, "negative_samples.json", aacr):             "comments that are wrong",
		t.TempDir():                                         "holds no .json file",
		"testdata/golden/other_app_12.json":                 "nothing in it is about a pull request of org/app",
		saved(t, "x.json", "{\n\"pr\": "):                   "line 2 is not JSON",
		saved(t, "x.json", "{}"):                            "lacks pr.repo",
		saved(t, "x.json", `[{"repo": "org/app"}]`):         "item 1 lacks githubPrUrl",
		spoilt(golden, `"tp_fp": "fp"`, `"tp_fp": "maybe"`): "finding 4 needs",
		spoilt(golden, `: 12,`, `: "12",`):                  "line 3: pr.pr_number must be digits alone",
		saved(t, "x.json", "[1]"):                           "a pull request cannot be a JSON number",
		spoilt(golden, `"b.go"`, `""`):                      "has no path",
		spoilt(golden, head, "abc"):                         "is not a commit",
		spoilt(aacr, `"left"`, `"LEFT"`):                    "comment 4 of item 1 needs",
		spoilt(aacr, "pull/15", "pull/12"):                  "#12 has another commit",
		spoilt(aacr, "pull/15", "issues/15"):                "is not a pull request",
	} {
		if _, err := Read(file, "org/app"); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), want) || fault.From(err).Hint == "" {
			t.Errorf("want %q with a hint, got %v", want, err)
		}
	}
}

func FuzzBenchmark(f *testing.F) {
	f.Add(fixture(f, "golden/org_app_12.json"))
	f.Add(fixture(f, "positive_samples.json"))
	f.Fuzz(func(t *testing.T, content string) {
		known := Known{}
		_ = known.addBenchmark(content, "org/app") // what was added before an error must be sound too
		for number, labels := range known {
			for _, d := range labels.Defects {
				if number < 1 || d.Path == "" || d.First < 0 || d.Last < d.First {
					t.Errorf("#%d has %+v", number, d)
				}
			}
		}
	})
}
