package review

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/verdict"
)

func TestContentHashIsStable(t *testing.T) {
	side := func(path string, mode uint32, blob string) Side { return Side{Path: path, Mode: mode, Blob: blob} }
	a, b := File{New: side("a", 0o100644, "1")}, File{Old: side("b", 0o100644, "2"), New: side("b", 0o100755, "2")}
	if got := ContentHash([]File{b, a}); got != ContentHash([]File{a, b}) || got[:16] != "ffcb64c5f68454a1" {
		t.Errorf("the hash is %s; stored records depend on it", got)
	}
}

func TestOpaque(t *testing.T) {
	code, picture := File{New: Side{Path: "a.go", Blob: "1"}}, File{New: Side{Path: "a.PNG", Blob: "1"}, Binary: true}
	jar, gone := File{New: Side{Path: "a.jar", Blob: "1"}, Binary: true}, File{Old: Side{Path: "b.jar", Blob: "1"}, Binary: true}
	pointer, module := File{New: Side{Path: "big", Blob: "1"}, LFS: true}, File{New: Side{Path: "lib", Mode: submoduleMode, Blob: "1"}}
	for _, c := range []struct {
		files  []File
		staged string
		want   string
	}{
		{[]File{code, picture, gone}, "", ""}, {[]File{picture}, "", "a.PNG"}, {[]File{code, jar}, "", "a.jar"},
		{[]File{code, pointer}, "", "big"}, {[]File{code, module}, "other", "lib"}, {[]File{module}, "lib", ""},
	} {
		if got := (Change{Files: c.files}).Opaque(Report{{Submodules: []string{c.staged}}}); got != c.want {
			t.Errorf("%+v: %q, want %q", c.files, got, c.want)
		}
	}
}

func TestEachCellOfTheTable(t *testing.T) {
	want := map[verdict.Reach][3]string{
		verdict.Routine:    {"high normal low", "high normal low", "high normal"},
		verdict.Occasional: {"high normal low", "high normal", "high"},
		verdict.Rare:       {"high normal", "high", "high"},
	}
	levels := func(f Finding) string {
		var at []string
		for _, level := range []Strictness{High, Normal, Low} {
			if f.Blocks(level) {
				at = append(at, string(level))
			}
		}
		return strings.Join(at, " ")
	}
	for reach, row := range want {
		for i, harm := range []verdict.Harm{verdict.Severe, verdict.Moderate, verdict.Minor} {
			for name, c := range map[string]struct {
				change func(*Finding)
				want   string
			}{
				"it holds":      {func(*Finding) {}, row[i]},
				"unproven":      {func(f *Finding) { f.Holds = verdict.Unproven }, row[i]},
				"not weighed":   {func(f *Finding) { f.Holds = "" }, "high normal low"},
				"no such grade": {func(f *Finding) { f.Reach = "never" }, "high normal low"},
				"security":      {func(f *Finding) { f.Category = verdict.Security }, "high normal low"},
				"data loss":     {func(f *Finding) { f.Category = verdict.DataLoss }, "high normal low"},
				"a rule":        {func(f *Finding) { f.Rule = "No." }, "high normal low"},
				"refuted":       {func(f *Finding) { f.Holds, f.Category = verdict.No, verdict.Security }, "high"},
			} {
				f := Finding{Weight: Weight{Holds: verdict.Yes, Reach: reach, Harm: harm}}
				if c.change(&f); levels(f) != c.want {
					t.Errorf("%s, %s, %s: blocks at %q, want %q", reach, harm, name, levels(f), c.want)
				}
			}
		}
	}
}
