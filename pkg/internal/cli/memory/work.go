package memory

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxWorkBytes bounds the objects of one working tree. After a larger one, the next review reads the whole change.
	maxWorkBytes = 8 << 20
	// spareWorks are kept beside the last finished round's and this run's, for runs that overlap.
	spareWorks = 2

	workSuffix = ".zip"
	// looseObjects matches the files of a Git object directory that hold one object each.
	looseObjects = "[0-9a-f][0-9a-f]/*"
)

// KeepWork trades with a directory of Git objects, which has those of a commit of the
// uncommitted work. The repository must not get them, and the next round needs them to see
// what was edited. So they are kept here, and the last round's are put beside them.
func (m *Memory) KeepWork(ctx context.Context, objects, commit string) {
	m.locked(ctx, func() error {
		archive, err := pack(os.DirFS(objects))
		if len(archive) > 0 {
			err = m.shelf.put(commit+workSuffix, archive)
		}
		var last string
		for _, e := range m.state.Open() {
			if e.Finished() {
				last = filepath.Base(e.Round.Commits.Head + workSuffix) // the gate's rounds come from comments
			}
		}
		// If they are not there, or are damaged, the review says that it reads the whole change.
		_ = unpack(filepath.Join(m.shelf.dir, last), objects)
		return errors.Join(err, evict(m.shelf.dir, spareWorks, func(entry os.DirEntry) bool {
			return strings.HasSuffix(entry.Name(), workSuffix) && entry.Name() != last && entry.Name() != commit+workSuffix
		}))
	})
}

// pack returns an archive of the loose objects, or nil if there are none or too many bytes.
func pack(objects fs.FS) ([]byte, error) {
	names, _ := fs.Glob(objects, looseObjects) // the pattern is valid
	if len(names) == 0 {
		return nil, nil
	}
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	for _, name := range names {
		if info, err := fs.Stat(objects, name); err != nil || int64(archive.Len())+info.Size() > maxWorkBytes {
			return nil, err
		}
		data, err := fs.ReadFile(objects, name)
		if err != nil {
			return nil, err
		}
		// Git has compressed them already, and a buffer takes every write.
		entry, _ := w.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		_, _ = entry.Write(data)
	}
	err := w.Close()
	return archive.Bytes(), err
}

// unpack adds the objects that a directory lacks.
func unpack(path, objects string) error {
	archive, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer archive.Close()
	names, _ := fs.Glob(archive, looseObjects)
	for _, name := range names {
		to := filepath.Join(objects, name)
		if _, err := os.Stat(to); err == nil {
			continue
		}
		data, err := fs.ReadFile(archive, name) // this checks the checksum
		if err == nil {
			err = errors.Join(os.MkdirAll(filepath.Dir(to), 0o700), os.WriteFile(to, data, 0o400))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
