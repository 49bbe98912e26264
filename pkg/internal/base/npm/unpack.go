package npm

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// entryCost is the least that an entry counts for, so that MaxBytes bounds their number too.
const entryCost = 4096

// ErrTooLarge is a tarball that unpacks to more than MaxBytes.
var ErrTooLarge = errors.New("the package unpacks to more than its limit")

// Selection says what Unpack writes.
type Selection struct {
	// MaxBytes bounds the whole archive, each entry counted as 4 KiB at least.
	MaxBytes int64
	// Keep, if set, chooses files by their slash-separated path in the package.
	Keep func(name string) bool
	// Executable keeps the execute bit. Without it every file is inert.
	Executable bool
}

// Unpack writes the regular files of a tarball into dir, without the leading
// "package/". Links and devices are left out; a path that leaves dir is an
// error. On error dir may hold a part of the package.
func Unpack(ctx context.Context, file, dir string, s Selection) error {
	in, err := os.Open(file)
	if err != nil {
		return err
	}
	defer in.Close()
	plain, err := gzip.NewReader(bufio.NewReaderSize(in, 1<<16))
	if err != nil {
		return fmt.Errorf("the package is not a gzipped tarball: %w", err)
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return s.extract(ctx, tar.NewReader(plain), root)
}

func (s Selection) extract(ctx context.Context, archive *tar.Reader, root *os.Root) error {
	for left := s.MaxBytes; ctx.Err() == nil; {
		entry, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return fmt.Errorf("the package is damaged: %w", err)
		}
		if left -= max(entry.Size, entryCost); left < 0 {
			return ErrTooLarge
		}
		if entry.Typeflag != tar.TypeReg {
			continue
		}
		if !filepath.IsLocal(entry.Name) {
			return fmt.Errorf("the package holds a path outside itself: %q", entry.Name)
		}
		_, name, _ := strings.Cut(path.Clean(entry.Name), "/")
		if name == "" || (s.Keep != nil && !s.Keep(name)) {
			continue
		}
		mode := os.FileMode(0o644)
		if s.Executable && entry.Mode&0o100 != 0 {
			mode = 0o755
		}
		if err := writeFile(root, name, mode, archive); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}

func writeFile(root *os.Root, name string, mode os.FileMode, content io.Reader) error {
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	out, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, content)
	return errors.Join(err, out.Close())
}
