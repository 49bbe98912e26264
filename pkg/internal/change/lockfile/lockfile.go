// Package lockfile reads the lock files of package managers, and tells what a
// change to one means.
//
// [Read] divides a file into entries, each of which owns some whole lines, and
// turns every field of an entry into a fact of some kind (entry.go). A field that
// a format's reader does not know is a fact too, of a kind that is always shown.
// [Compare] then lists the packages that were added, removed and moved. Whatever a
// list would hide, such as another host or a line outside any entry, it returns as
// lines to show verbatim.
//
// A file that is not laid out as its tool writes it is refused, since the tool
// might read it differently than we do. The caller then shows a plain diff.
package lockfile

import (
	"errors"
	"maps"
	"path"
	"slices"
	"strings"
)

// maxBytes bounds a file, whose parsed form takes many times its size.
const maxBytes = 16 << 20

var errLayout = errors.New("it is not laid out as its tool writes it")

// readers has a function for each name. It returns the entries in the file's order.
var readers = map[string]func(text string) ([]*entry, error){
	"package-lock.json":   readNpm,
	"npm-shrinkwrap.json": readNpm,
	"pnpm-lock.yaml":      readPnpm,
	"yarn.lock":           readYarn,
	"go.sum":              readGoSum,
	"Cargo.lock":          readCargo,
	"uv.lock":             readUv,
	"poetry.lock":         readPoetry,
	"composer.lock":       readComposer,
}

// Known reports whether a path has the name of a lock file that Read reads.
func Known(name string) bool { return readers[path.Base(name)] != nil }

// A Span is the lines from Start up to End, counted from zero.
type Span struct{ Start, End int }

// A File is one version of a lock file. The zero File is one that is absent.
type File struct {
	packages map[id]*pkg
	// versions has the packages of each name, in the file's order.
	versions map[string][]*pkg
	// gaps are the stretches of lines that are in no entry.
	gaps []stretch
}

// A stretch is some lines, and their text.
type stretch struct {
	Span
	text string
}

type id struct{ name, version string }

func (i id) String() string { return strings.TrimSpace(i.name + " " + i.version) }

// A pkg is all the entries of one name and version. npm has one for each place that
// a package is installed in, and pnpm one for each set of peers.
type pkg struct {
	id
	entries []*entry
	facts   factSet
}

// Read reads the lock file that has the given path.
func Read(name, text string) (*File, error) {
	switch {
	case !Known(name):
		return nil, errors.New("it is no lock file")
	case len(text) > maxBytes:
		return nil, errors.New("it is too large")
	case strings.ContainsAny(strings.ReplaceAll(text, "\r\n", ""), "\r\u0085\u2028\u2029"):
		return nil, errLayout // some parsers end a line there, and others do not
	}
	entries, err := readers[path.Base(name)](strings.TrimPrefix(text, "\uFEFF"))
	if err != nil {
		return nil, err
	}
	f := &File{packages: map[id]*pkg{}, versions: map[string][]*pkg{}}
	lines, at := slices.Collect(strings.Lines(text)), 0
	for _, e := range entries {
		if e.Start < at || e.End <= e.Start || e.End > len(lines) {
			return nil, errLayout
		}
		f.addGap(lines, Span{at, e.Start})
		at = e.End
		e.finish(lines)
		f.add(e)
	}
	f.addGap(lines, Span{at, len(lines)})
	return f, nil
}

func (f *File) add(e *entry) {
	p := f.packages[e.id]
	if p == nil {
		p = &pkg{id: e.id, facts: factSet{}}
		f.packages[e.id], f.versions[e.name] = p, append(f.versions[e.name], p)
	}
	p.entries = append(p.entries, e)
	maps.Copy(p.facts, e.facts)
}

// addGap leaves out the blank lines and brackets at both ends, which come and go
// with the entries beside them.
func (f *File) addGap(lines []string, s Span) {
	empty := func(line string) bool { return strings.Trim(line, " \t\r\n{}[],") == "" }
	for s.Start < s.End && empty(lines[s.Start]) {
		s.Start++
	}
	for s.Start < s.End && empty(lines[s.End-1]) {
		s.End--
	}
	if s.Start < s.End {
		f.gaps = append(f.gaps, stretch{s, strings.Join(lines[s.Start:s.End], "")})
	}
}
