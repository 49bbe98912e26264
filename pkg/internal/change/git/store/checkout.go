package store

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/storer"
	"github.com/go-git/go-git/v5/storage/filesystem"
	"github.com/go-git/go-git/v5/storage/filesystem/dotgit"

	"github.com/org/review/pkg/internal/change/git/object"
)

// Checkout opens the repository whose working tree is dir itself, and returns the
// commit that is checked out: the zero id if go-git finds none. The store is
// never nil, and holds no file open until it is read.
func Checkout(dir string) (s *Store, head object.ID, err error) {
	private := filepath.Join(dir, ".git")
	// In a linked working tree, .git is a file that names the directory with HEAD,
	// and that one names the directory with the objects and branches.
	if link, ok := strings.CutPrefix(contentOf(private), "gitdir: "); ok {
		if private = relativeTo(dir, link); contentOf(filepath.Join(private, "HEAD")) == "" {
			err = fmt.Errorf("its .git points to %s, which is not a Git directory", private)
		}
	}
	common := relativeTo(private, contentOf(filepath.Join(private, "commondir")))
	refs := filesystem.NewStorage(dotgit.NewRepositoryFilesystem(osfs.New(private), osfs.New(common)), nil)
	if ref, err := storer.ResolveReference(refs, plumbing.HEAD); err == nil {
		head = ref.Hash()
	}
	return Open(common), head, err
}

// contentOf is "" for anything but a readable file.
func contentOf(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

func relativeTo(dir, line string) string {
	if line = strings.TrimSpace(line); filepath.IsAbs(line) {
		return filepath.Clean(line)
	}
	return filepath.Join(dir, line)
}
