package review

import "testing"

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
