package setup

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

// State is what became of a file.
type State string

// The states. Kept is a file that differs from ours, and was left alone.
const (
	Written   State = "wrote"
	Updated   State = "updated"
	Unchanged State = "unchanged"
	Kept      State = "kept"
)

// A File is a path and what became of it.
type File struct {
	Path  string
	State State
}

// A draft is a file that we would write.
type draft struct {
	path, content string
	// rivals are other names for the same job. If one exists, ours is not written.
	rivals []string
}

// create writes the draft unless something has its name. No link leads it out of root.
func (d draft) create(root *os.Root) (File, error) {
	for _, name := range append([]string{d.path}, d.rivals...) {
		if _, err := root.Lstat(name); err != nil {
			continue
		}
		if data, err := root.ReadFile(name); err == nil && text.Decode(data) == d.content {
			return File{name, Unchanged}, nil
		}
		return File{name, Kept}, nil
	}
	if err := d.write(root); err != nil {
		if cause, ok := errors.AsType[*fs.PathError](err); ok {
			err = cause.Err
		}
		return File{}, fault.New("cannot write %s: %w", filepath.Join(root.Name(), d.path), err).
			Hintf("make each directory on that path a writable directory, not a file or a link that leads away, and run this again")
	}
	return File{d.path, Written}, nil
}

func (d draft) write(root *os.Root) error {
	if err := root.MkdirAll(path.Dir(d.path), 0o755); err != nil {
		return err
	}
	file, err := root.OpenFile(d.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.WriteString(d.content)
	if err = errors.Join(err, file.Close()); err != nil {
		_ = root.Remove(d.path) // the next run would take half a file for a person's
	}
	return err
}
