package review

import (
	"path"
	"slices"
	"strings"
)

const submoduleMode = 0o160000

// pictures are the endings of binary files that are looked at, and never run.
var pictures = []string{".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".bmp"}

// Unseen says why no reviewer saw what is in the file, or is "".
func (f File) Unseen(results Report) string {
	staged := func(r Result) bool { return slices.Contains(r.Submodules, f.New.Path) }
	switch {
	case f.Excluded != "":
		return "excluded by " + f.Excluded
	case f.Binary:
		return "binary"
	case f.LFS:
		return "a Git LFS pointer"
	case f.New.Mode == submoduleMode && f.New.Blob != f.Old.Blob && !slices.ContainsFunc(results, staged):
		return "a submodule whose source was not staged"
	}
	return ""
}

// Opaque returns the path of a file that a person should look at before the change
// is merged, or "". That is one with new content that no reviewer saw and that could
// be run, such as a jar; or any file, if the reviewers saw none at all.
func (c Change) Opaque(results Report) string {
	unseen, seenAny := "", false
	for _, f := range c.Files {
		switch {
		case f.Excluded != "":
		case f.Unseen(results) == "":
			seenAny = true
		case f.New.Blob != "" && f.New.Blob != f.Old.Blob && !slices.Contains(pictures, strings.ToLower(path.Ext(f.New.Path))):
			return f.Path()
		default:
			unseen = f.Path()
		}
	}
	if seenAny {
		return ""
	}
	return unseen
}
