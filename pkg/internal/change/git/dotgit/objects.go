package dotgit

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/format/objfile"

	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pack"
)

const maxAlternateDepth = 5

// Objects is a repository's object store. It is safe for concurrent use.
type Objects struct {
	dirs  []string
	packs []*pack.Pack
}

// Objects opens the store. A pack that cannot be opened is passed over, as Git
// does, and its objects are then missing.
func (d *Dir) Objects(cache *pack.Cache) *Objects {
	s := &Objects{}
	s.add(filepath.Join(d.Common, "objects"), cache, 0)
	return s
}

func (s *Objects) add(dir string, cache *pack.Cache, depth int) {
	if depth > maxAlternateDepth || slices.Contains(s.dirs, dir) {
		return
	}
	s.dirs = append(s.dirs, dir)
	files, _ := os.ReadDir(filepath.Join(dir, "pack"))
	for _, file := range files {
		if strings.HasSuffix(file.Name(), ".idx") {
			if p, err := pack.Open(filepath.Join(dir, "pack", file.Name()), cache); err == nil {
				s.packs = append(s.packs, p)
			}
		}
	}
	alternates, _ := os.ReadFile(filepath.Join(dir, "info", "alternates"))
	for line := range strings.Lines(string(alternates)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			s.add(relativeTo(dir, line), cache, depth+1)
		}
	}
}

// Close releases the packs.
func (s *Objects) Close() (err error) {
	for _, p := range s.packs {
		err = errors.Join(err, p.Close())
	}
	return err
}

// Has reports whether something is stored as id, without reading it.
func (s *Objects) Has(id object.ID) bool {
	return slices.ContainsFunc(s.packs, func(p *pack.Pack) bool { return p.Has(id) }) ||
		slices.ContainsFunc(s.dirs, func(dir string) bool {
			_, err := os.Stat(loosePath(dir, id))
			return err == nil
		})
}

// Get returns an object. Content in memory has been checked against id; a
// stream is checked as it is read.
func (s *Objects) Get(id object.ID) (object.Object, error) {
	failure := object.ErrMissing
	good := func(o object.Object, err error) bool {
		if err == nil && (o.Open != nil || object.Hash(o.Kind, o.Data) == id) {
			return true
		}
		if !errors.Is(err, object.ErrMissing) && !errors.Is(err, fs.ErrNotExist) {
			failure = object.ErrCorrupt
		}
		return false
	}
	for _, p := range s.packs {
		if o, err := p.Get(id); good(o, err) {
			return o, nil
		}
	}
	for _, dir := range s.dirs {
		if o, err := readLoose(loosePath(dir, id)); good(o, err) {
			return o, nil
		}
	}
	return object.Object{}, failure
}

// WithPrefix lists the ids that start with at least two lower-case hex digits.
func (s *Objects) WithPrefix(hex string) []object.ID {
	var ids []object.ID
	for _, p := range s.packs {
		ids = append(ids, p.WithPrefix(hex)...)
	}
	for _, dir := range s.dirs {
		files, _ := os.ReadDir(filepath.Join(dir, hex[:2]))
		for _, file := range files {
			if id, ok := object.ParseID(hex[:2] + file.Name()); ok && strings.HasPrefix(file.Name(), hex[2:]) {
				ids = append(ids, id)
			}
		}
	}
	slices.SortFunc(ids, func(a, b object.ID) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(ids)
}

func loosePath(dir string, id object.ID) string {
	hex := id.String()
	return dir + "/" + hex[:2] + "/" + hex[2:]
}

type looseReader struct {
	*objfile.Reader
	file *os.File
}

func (l looseReader) Close() error { return errors.Join(l.Reader.Close(), l.file.Close()) }

func openLoose(path string) (o object.Object, r io.ReadCloser, err error) {
	file, err := os.Open(path)
	if err != nil {
		return o, nil, err
	}
	content, err := objfile.NewReader(file)
	if err == nil {
		o.Kind, o.Size, err = content.Header()
	}
	if err != nil || o.Size < 0 {
		return o, nil, errors.Join(object.ErrCorrupt, file.Close())
	}
	return o, looseReader{content, file}, nil
}

func readLoose(path string) (object.Object, error) {
	o, r, err := openLoose(path)
	if err != nil {
		return o, err
	}
	defer r.Close()
	if o.Size > object.Large {
		o.Open = func() (io.ReadCloser, error) {
			_, r, err := openLoose(path)
			return r, err
		}
		return o, nil
	}
	o.Data = make([]byte, o.Size)
	_, err = io.ReadFull(r, o.Data)
	return o, err
}
