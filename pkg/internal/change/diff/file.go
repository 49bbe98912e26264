package diff

import (
	"context"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/diff/lines"
	"github.com/org/review/pkg/internal/change/git"
)

const (
	// maxFileBytes is above the 100 MiB that GitHub takes for a file.
	maxFileBytes = 128 << 20
	// maxFileLines bounds a comparison's memory, which goes by lines.
	maxFileLines = 5_000_000
)

// section is one "diff --git" of the exact patch.
type section struct {
	git.Change
	similarity int
	binary     bool
	hunks      []hunk
}

// version is one side of a file, read and understood.
type version struct {
	git.Entry
	raw      string
	encoding encoding
	lfs      bool
}

func read(ctx context.Context, repo *git.Repo, e git.Entry) (version, error) {
	switch e.Mode {
	case 0:
		return version{}, nil
	case git.ModeSubmodule:
		return version{Entry: e, raw: "Subproject commit " + e.ID.String() + "\n"}, nil
	}
	f, err := repo.Read(ctx, e, maxFileBytes)
	if err == nil && f.TooLarge() {
		err = beyondComparison(e.Path, "is over "+size(maxFileBytes))
	}
	return version{Entry: e, raw: string(f.Data), encoding: classify(e, f.Data), lfs: git.IsLFSPointer(f.Data)}, err
}

func beyondComparison(path, why string) error {
	return fault.New("%s is too large to compare: it %s", text.Line(path), why).
		Hintf("keep it out of Git, or list it under `exclude` in the base branch's config.yml")
}

// readable is the text that a model is shown.
func (v version) readable() string {
	switch v.encoding {
	case binary:
		return ""
	case utf16LE, utf16BE:
		return decodeUTF16(v.raw, v.encoding)
	}
	return v.raw
}

func (f *file) renamed() bool { return f.Old.Mode != 0 && f.New.Mode != 0 && f.Old.Path != f.New.Path }

// replaced reports whether the old file goes whole and the new one comes whole.
func (f *file) replaced() bool {
	return f.displaced || f.Old.Mode != 0 && f.New.Mode != 0 && f.Old.Mode != f.New.Mode && (!f.Old.IsFile() || !f.New.IsFile())
}

// needsNoContent is true of a file that only moved. A new name or mode can turn
// what passed as binary into a script, which then has to be shown.
func (f *file) needsNoContent() bool {
	return f.Old.ID == f.New.ID && f.Old.Mode == f.New.Mode && sameName(f, f) && !f.replaced()
}

// compare fills in the file. If its patch is sure to be larger than room, only
// the least size of that is filled in.
func (f *file) compare(ctx context.Context, repo *git.Repo, room int64) error {
	if f.needsNoContent() {
		f.sections = []section{{Change: f.Change, similarity: f.similarity}}
		f.bytes = int64(len(f.sections[0].header()))
		return nil
	}
	before, err := read(ctx, repo, f.Old)
	if err != nil {
		return err
	}
	after, err := read(ctx, repo, f.New)
	if err != nil {
		return err
	}
	return f.compareVersions(before, after, room)
}

func (f *file) compareVersions(before, after version, room int64) error {
	oldText, newText := before.readable(), after.readable()
	if growth := int64(len(newText) - len(oldText)); max(growth, -growth) > room || room == 0 {
		f.bytes = max(growth, -growth)
		return nil
	}
	if max(strings.Count(oldText, "\n"), strings.Count(newText, "\n")) > maxFileLines {
		return beyondComparison(f.Path(), "has over "+humanize.Comma(maxFileLines)+" lines")
	}
	f.binary = after.encoding == binary || after.Mode == 0 && before.encoding == binary
	f.lfs = after.lfs || after.Mode == 0 && before.lfs
	f.crlf = allCRLF(oldText) && allCRLF(newText) && (strings.Contains(oldText, "\n") || strings.Contains(newText, "\n"))
	var compared comparison
	if f.replaced() {
		f.addSection(before, version{}, oldText, "")
		f.addSection(version{}, after, "", newText)
	} else {
		compared = f.addSection(before, after, oldText, newText)
	}
	f.describe(before, after)
	if len(compared.edits) > 0 && f.bytes <= room && !f.listPackages(before, after, compared) {
		f.shortenLines(compared)
	}
	return nil
}

func allCRLF(s string) bool { return strings.Count(s, "\n") == strings.Count(s, "\r\n") }

func (f *file) addSection(before, after version, oldText, newText string) comparison {
	s := section{
		Change: git.Change{Old: before.Entry, New: after.Entry}, similarity: f.similarity,
		binary: before.encoding == binary || after.encoding == binary,
	}
	compared := compareLines(lines.Split(oldText), lines.Split(newText))
	shown := compared.hunks()
	if oldText == before.raw && newText == after.raw {
		s.hunks = shown
	} else if !s.binary {
		s.hunks = hunks(before.raw, after.raw)
	}
	for _, h := range shown {
		f.added, f.deleted = f.added+h.added, f.deleted+h.deleted
	}
	f.sections, f.shown = append(f.sections, s), append(f.shown, shown...)
	f.bytes += int64(len(s.header()) + max(patchBytes(s.hunks), patchBytes(shown)))
	return compared
}

// shortenLines names the images in the changed lines, and leaves out what a long
// line has in common with its old version. Every line keeps its number.
func (f *file) shortenLines(c comparison) {
	var what []string
	if n := c.nameImages(); n > 0 {
		what = append(what, text.Count(n, "embedded image")+" named")
		f.notes = append(f.notes, imageNote)
	}
	if n := c.shortenLongLines(); n > 0 {
		what = append(what, text.Count(n, "long line")+" shown around the changes")
		f.notes = append(f.notes, longLineNote)
	}
	if f.shortened = strings.Join(what, ", "); f.shortened != "" {
		f.shown = c.hunks()
	}
}

// describe notes what a model cannot see from the lines.
func (f *file) describe(before, after version) {
	was, is := before.nature(), after.nature()
	switch {
	case before.Mode == 0 || after.Mode == 0 || was == is:
		if nature := max(was, is); nature != "" { // one is empty, or they are equal
			f.notes = append(f.notes, "This file is "+nature+".")
		}
	default:
		if was != "" {
			f.notes = append(f.notes, "The old version is "+was+".")
		}
		if is != "" {
			f.notes = append(f.notes, "The new version is "+is+".")
		}
	}
	if f.crlf {
		f.notes = append(f.notes, "Its lines end in CRLF.")
	}
}

func (v version) nature() string {
	switch {
	case v.Mode == git.ModeSubmodule:
		return "a submodule; only its commit is here"
	case v.Mode == git.ModeSymlink:
		return "a symbolic link; its line is the target"
	case v.lfs:
		return "a Git LFS pointer; the content that it stands for is not here"
	}
	switch v.encoding {
	case binary:
		return fmt.Sprintf("binary, of %d bytes, and is not shown", len(v.raw))
	case utf16LE:
		return "UTF-16LE, shown decoded"
	case utf16BE:
		return "UTF-16BE, shown decoded"
	case legacy:
		return "not valid UTF-8; the other bytes are shown as Windows-1252"
	}
	return ""
}

func size(bytes int64) string { return humanize.IBytes(uint64(bytes)) }
