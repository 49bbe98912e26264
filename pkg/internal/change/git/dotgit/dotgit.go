// Package dotgit reads a repository that Git wrote, and never writes to it.
// [Find] and [At] locate a [Dir], which gives its refs, [Config] and index;
// [Dir.Objects] opens its loose and packed objects, and its alternates'.
package dotgit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/git/object"
)

// ErrNone says that there is no repository at a path.
var ErrNone = errors.New("not a Git repository")

// Dir locates the parts of a repository.
type Dir struct {
	// Root is the working tree, or "" in a bare repository.
	Root string
	// Private holds this working tree's HEAD and index.
	Private string
	// Common holds what linked working trees share.
	Common string

	// The refs of Private and of Common, if they are not kept as files.
	privateRefs, commonRefs reftable
}

// Find returns the repository that contains dir. For ".", GIT_DIR and GIT_WORK_TREE
// can name another, as they do for Git.
func Find(dir string) (*Dir, error) {
	d, err := search(dir)
	gitDir, workTree := os.Getenv("GIT_DIR"), os.Getenv("GIT_WORK_TREE")
	if dir != "." {
		return d, err
	}
	// Git sets GIT_DIR for a hook, which may since have gone into a subdirectory.
	if gitDir != "" && (err != nil || !sameFile(gitDir, d.Private)) {
		d, err = named(gitDir)
	}
	if err == nil && workTree != "" {
		d.Root, err = workspace.RealPath(workTree)
	}
	return d, err
}

// named opens a Git directory whose working tree is the current one, unless it says otherwise.
func named(gitDir string) (d *Dir, err error) {
	d = &Dir{}
	if d.Private, err = workspace.RealPath(gitDir); err != nil || !d.locate() {
		return nil, fault.Usagef("GIT_DIR is %s, which is not a Git directory", gitDir).Hintf("correct it, or unset it")
	}
	if err := d.open(); err != nil {
		return nil, err
	}
	switch config := d.Config(); {
	case config["core.worktree"] != "":
		d.Root, err = workspace.RealPath(relativeTo(d.Private, config["core.worktree"]))
	case !config.Bool("core.bare", false):
		d.Root, err = workspace.RealPath(".")
	}
	return d, err
}

func search(dir string) (*Dir, error) {
	dir, err := workspace.RealPath(dir)
	if err != nil {
		return nil, err
	}
	for {
		d, err := At(dir)
		if err == nil && d.Root == "" && filepath.Base(dir) == ".git" && !d.Config().Bool("core.bare", false) {
			d.Root = filepath.Dir(dir)
		}
		if !errors.Is(err, ErrNone) || dir == filepath.Dir(dir) {
			return d, err
		}
		dir = filepath.Dir(dir)
	}
}

// At returns the repository whose working tree, or bare directory, is dir itself.
func At(dir string) (*Dir, error) {
	d := &Dir{Root: dir, Private: filepath.Join(dir, ".git")}
	if link, ok := strings.CutPrefix(firstLine(d.Private), "gitdir: "); ok {
		if d.Private = relativeTo(dir, link); !d.locate() {
			return nil, fault.New("%s points to %s, which is not a Git directory", filepath.Join(dir, ".git"), d.Private).
				Hintf("run `git worktree repair`, or check out again")
		}
	} else if !d.locate() {
		if d = (&Dir{Private: dir}); !d.locate() {
			return nil, ErrNone
		}
	}
	return d, d.open()
}

func (d *Dir) locate() bool {
	d.Common = relativeTo(d.Private, firstLine(filepath.Join(d.Private, "commondir")))
	return firstLine(filepath.Join(d.Private, "HEAD")) != "" &&
		isDir(filepath.Join(d.Common, "objects")) && isDir(filepath.Join(d.Common, "refs"))
}

// open checks the formats, and reads the refs if they are in tables.
func (d *Dir) open() (err error) {
	config := Config{}
	config.load(d, filepath.Join(d.Common, "config"), 0)
	if format := config["extensions.objectformat"]; format != "" && format != "sha1" {
		return fault.Usagef("the repository at %s uses %.20s object ids", d.Common, format).
			Hintf("only SHA-1 repositories can be reviewed")
	}
	switch storage := config["extensions.refstorage"]; storage {
	case "", "files":
	case "reftable":
		d.commonRefs, err = readStack(d.Common)
		if d.privateRefs = d.commonRefs; err == nil && d.Private != d.Common {
			d.privateRefs, err = readStack(d.Private)
		}
	default:
		err = fmt.Errorf("they are in the %.20s format", storage)
	}
	if err != nil {
		return fault.Usagef("cannot read the refs of the repository at %s: %w", d.Common, err).
			Hintf("convert it with `git refs migrate --ref-format=files`")
	}
	return nil
}

// Shallow returns the commits whose parents were not fetched.
func (d *Dir) Shallow() map[object.ID]bool {
	cut := map[object.ID]bool{}
	for _, id := range idsIn(filepath.Join(d.Common, "shallow")) {
		cut[id] = true
	}
	return cut
}

// firstLine is "" for anything but a readable file.
func firstLine(path string) string {
	data, _ := os.ReadFile(path)
	line, _, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(line, "\r")
}

func sameFile(a, b string) bool {
	one, errOne := os.Stat(a)
	two, errTwo := os.Stat(b)
	return errOne == nil && errTwo == nil && os.SameFile(one, two)
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func relativeTo(dir, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}
