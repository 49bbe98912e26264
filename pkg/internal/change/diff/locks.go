package diff

import (
	"path"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/lockfile"
)

const (
	// entryLines of context show most entries whole.
	entryLines = 40
	whyBytes   = 200
	listTitle  = "@@ packages: + added, - removed, ~ changed @@\n"
	lockNote   = "This lock file is shown by meaning: unusual changes verbatim, then a list of the packages that changed, " +
		"whose lines are not the file's. A new version that is only listed comes from the same place as the last, " +
		"and has no new install script."
)

// listPackages shows a lock file by its meaning, and reports whether it could.
func (f *file) listPackages(before, after version, c comparison) bool {
	var locks [2]*lockfile.File
	for i, v := range []version{before, after} {
		if locks[i] = new(lockfile.File); v.Mode == 0 {
			continue
		}
		// Under another name, the old version was not what the tool installed from.
		if !v.IsFile() || v.encoding != plain || path.Base(v.Path) != path.Base(f.Path()) {
			return false
		}
		var err error
		if locks[i], err = lockfile.Read(v.Path, v.raw); err != nil {
			return false
		}
	}
	summary := lockfile.Compare(locks[0], locks[1])
	if len(summary.Excerpts)+len(summary.List) == 0 {
		return false // only order or spacing changed, which the summary has no words for
	}
	f.shown = nil
	for _, e := range summary.Excerpts {
		f.shown = append(f.shown, c.excerpt(e)...)
	}
	f.packages, f.shortened = packageList(summary), "a lock file, shown as its packages"
	f.notes = append(f.notes, lockNote)
	return true
}

func packageList(summary lockfile.Summary) string {
	if len(summary.List) == 0 {
		return ""
	}
	var list strings.Builder
	for _, line := range summary.List {
		list.WriteString(text.Line(line) + "\n")
	}
	if summary.Origin != "" {
		list.WriteString("\\ A new package that is only listed has: " + text.Line(summary.Origin) + "\n")
	}
	return list.String() + "\\ Digest of the changed entries: " + summary.Digest + "\n"
}

// excerpt compares two stretches of the file by themselves.
func (c comparison) excerpt(e lockfile.Excerpt) []hunk {
	context := entryLines
	if e.Outside {
		context = contextLines
	}
	list := compareLines(c.before[e.Old.Start:e.Old.End], c.after[e.New.Start:e.New.End]).group(context)
	for i := range list {
		list[i].oldStart += e.Old.Start
		list[i].newStart += e.New.Start
		list[i].function = clipBytes(e.Why, whyBytes)
	}
	return list
}
