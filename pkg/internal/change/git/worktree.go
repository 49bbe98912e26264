package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/dotgit"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pathrule"
)

// Worktree returns a commit of what `git add --all` would stage: HEAD with the
// staged, unstaged and untracked work, and no ignored file. The commit is a
// child of HEAD, and of what is being merged, that exists only in this Repo; with
// nothing to add, it is HEAD.
func (r *Repo) Worktree(ctx context.Context) (string, error) {
	if r.dir.Root == "" {
		return "", fault.Usagef("%s is a bare repository, with no working tree", r.dir.Common).Hintf("run this in a clone that has files")
	}
	index, err := r.dir.Index()
	if err != nil {
		return "", err
	}
	s := &scan{repo: r, config: r.dir.Config(), made: map[ID]object.Object{}}
	top, err := s.topRules()
	if err != nil {
		return "", err
	}
	entries, err := s.directory(ctx, "", arrange(index), top)
	if err != nil {
		return "", err
	}
	tree := s.keep(object.TreeKind, object.EncodeTree(entries))
	header, newest := fmt.Sprintf("tree %s\n", tree), int64(0)
	parents := r.dir.NextParents()
	for _, parent := range parents {
		c, err := r.commit(parent)
		if err != nil || c.Tree == tree && len(parents) == 1 {
			return parent.String(), err
		}
		header, newest = header+fmt.Sprintf("parent %s\n", parent), max(newest, c.Time)
	}
	// An earlier date would have MergeBase read the whole history.
	commit := s.keep(object.CommitKind, fmt.Appendf(nil, "%sauthor review <> %d +0000\ncommitter review <> %[2]d +0000\n\nUncommitted work\n", header, newest))
	r.mu.Lock()
	defer r.mu.Unlock()
	maps.Copy(s.made, r.unstored)
	r.unstored = s.made
	return commit.String(), nil
}

// scan is one reading of the working tree.
type scan struct {
	repo   *Repo
	config dotgit.Config
	// lastAttributes is info/attributes, which outranks every .gitattributes.
	lastAttributes []byte
	made           map[ID]object.Object
	held           int
	fold, compose  bool
}

// staged is the index as a tree. It has an entry, or children.
type staged struct {
	name     string
	entry    *dotgit.Tracked
	children map[string]*staged
}

// rules are those in force in one directory.
type rules struct {
	ignore     pathrule.Ignore
	attributes pathrule.Attributes
	// ignored is set inside an ignored directory, where only tracked files count.
	ignored bool
}

func (s *scan) keep(kind object.Kind, data []byte) ID {
	id := object.Hash(kind, data)
	s.made[id] = object.Of(kind, data)
	s.held += len(data)
	return id
}

func arrange(index []dotgit.Tracked) *staged {
	root := &staged{}
	for i := range index {
		node := root
		for name := range strings.SplitSeq(index[i].Path, "/") {
			if node.children == nil {
				node.children = map[string]*staged{}
			}
			if node.children[name] == nil {
				node.children[name] = &staged{name: name}
			}
			node = node.children[name]
		}
		node.entry = &index[i]
	}
	return root
}

func (s *scan) topRules() (top rules, err error) {
	s.fold, s.compose = s.config.Bool("core.ignorecase", false), s.config.Bool("core.precomposeunicode", false)
	read := func(path string) []byte {
		if !filepath.IsAbs(path) {
			path = filepath.Join(s.repo.dir.Root, path)
		}
		data, readErr := os.ReadFile(path)
		// Without its ignore rules, a review could send a secret to the model.
		if info, statErr := os.Stat(path); readErr != nil && statErr == nil && !info.IsDir() {
			err = unreadableWork(readErr)
		}
		return data
	}
	info := filepath.Join(s.repo.dir.Common, "info")
	top.ignore = pathrule.Ignore{FoldCase: s.fold}.
		With("", read(s.config.File("core.excludesfile", "ignore"))).With("", read(filepath.Join(info, "exclude")))
	top.attributes = top.attributes.With("", read(s.config.File("core.attributesfile", "attributes")))
	s.lastAttributes = read(filepath.Join(info, "attributes"))
	return top, err
}

// directory returns the entries of dir, which is "" or ends in a slash.
func (s *scan) directory(ctx context.Context, dir string, node *staged, in rules) ([]object.Entry, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	files, err := os.ReadDir(s.onDisk(dir))
	if err != nil {
		return nil, unreadableWork(err)
	}
	if in, err = s.withOwnRules(ctx, dir, node, files, in); err != nil {
		return nil, err
	}
	var entries []object.Entry
	for _, file := range files {
		if isDotGit(file.Name()) {
			continue
		}
		child := s.take(node, file.Name())
		e, err := s.entry(ctx, dir+child.name, file.Type(), child, in)
		if errors.Is(err, fs.ErrNotExist) {
			continue // removed since it was listed
		} else if err != nil {
			return nil, err
		}
		if e.Name = child.name; e.Mode != 0 {
			entries = append(entries, e)
		}
	}
	return append(entries, s.absent(node)...), nil
}

func (s *scan) onDisk(path string) string { return s.repo.dir.Root + "/" + path }

// take removes a name on the disk from what the index expects, and returns
// its node, under the index's spelling.
func (s *scan) take(node *staged, name string) *staged {
	if s.compose {
		name = norm.NFC.String(name)
	}
	child := node.children[name]
	if child == nil && s.fold {
		for _, other := range node.children {
			if strings.EqualFold(other.name, name) && (child == nil || other.name < child.name) {
				child = other
			}
		}
	}
	if child == nil {
		return &staged{name: name}
	}
	delete(node.children, child.name)
	return child
}

// absent returns the entries that are not on the disk and yet not deleted.
func (s *scan) absent(node *staged) (entries []object.Entry) {
	for name, child := range node.children {
		if t := child.entry; t != nil && (t.Sparse || t.Assumed) {
			entries = append(entries, object.Entry{Name: name, Mode: t.Mode, ID: t.ID})
		} else if inside := s.absent(child); len(inside) > 0 {
			entries = append(entries, object.Entry{Name: name, Mode: ModeDir, ID: s.keep(object.TreeKind, object.EncodeTree(inside))})
		}
	}
	return entries
}

// withOwnRules adds a directory's pattern files. One that a sparse checkout
// left out is read from the index.
func (s *scan) withOwnRules(ctx context.Context, dir string, node *staged, files []fs.DirEntry, in rules) (rules, error) {
	read := func(name string) ([]byte, error) {
		if slices.ContainsFunc(files, func(f fs.DirEntry) bool { return f.Name() == name && f.Type().IsRegular() }) {
			return os.ReadFile(s.onDisk(dir + name))
		}
		if child := node.children[name]; child != nil && child.entry != nil && child.entry.Sparse {
			f, err := s.repo.Read(ctx, Entry{ID: child.entry.ID}, object.Large)
			return f.Data, err
		}
		return nil, nil
	}
	ignore, err := read(".gitignore")
	if err != nil {
		return in, unreadableWork(err)
	}
	attributes, err := read(".gitattributes")
	if err != nil {
		return in, unreadableWork(err)
	}
	in.ignore, in.attributes = in.ignore.With(dir, ignore), in.attributes.With(dir, attributes)
	return in, nil
}

// entry returns what stands at path, or the zero Entry if nothing counts.
func (s *scan) entry(ctx context.Context, path string, kind fs.FileMode, node *staged, in rules) (object.Entry, error) {
	t := node.entry
	switch {
	case kind.IsDir():
		return s.subdirectory(ctx, path, node, in)
	case t != nil && (t.Sparse || t.Assumed):
		return object.Entry{Mode: t.Mode, ID: t.ID}, nil
	case !kind.IsRegular() && kind != fs.ModeSymlink, t == nil && (in.ignored || in.ignore.Matches(path, false)):
		return object.Entry{}, nil
	}
	return s.file(ctx, path, t, in.attributes)
}

func (s *scan) subdirectory(ctx context.Context, path string, node *staged, in rules) (object.Entry, error) {
	t := node.entry
	if t != nil && t.Mode == ModeDir {
		if err := s.unfold(ctx, node); err != nil {
			return object.Entry{}, err
		}
	}
	in.ignored = in.ignored || in.ignore.Matches(path, true)
	if submodule := t != nil && t.Mode == ModeSubmodule; submodule || node.children == nil {
		if in.ignored && !submodule {
			return object.Entry{}, nil
		}
		if nested, err := dotgit.At(s.onDisk(path)); !errors.Is(err, dotgit.ErrNone) && (nested == nil || nested.Root != "") || submodule {
			return nestedRepository(nested, t), nil
		}
	}
	entries, err := s.directory(ctx, path+"/", node, in)
	if err != nil || len(entries) == 0 {
		return object.Entry{}, err
	}
	return object.Entry{Mode: ModeDir, ID: s.keep(object.TreeKind, object.EncodeTree(entries))}, nil
}

// unfold lists a directory that a sparse index holds as one entry.
func (s *scan) unfold(ctx context.Context, node *staged) error {
	tree, err := s.repo.tree(ctx, node.entry.ID)
	node.children = map[string]*staged{}
	for _, e := range tree {
		node.children[e.Name] = &staged{name: e.Name, entry: &dotgit.Tracked{Mode: e.Mode, ID: e.ID, Sparse: true}}
	}
	return err
}

// nestedRepository is its checked-out commit, or else the staged one. Its files
// are not ours to read.
func nestedRepository(nested *dotgit.Dir, t *dotgit.Tracked) object.Entry {
	if nested != nil {
		if head, ok := nested.Ref("HEAD"); ok {
			return object.Entry{Mode: ModeSubmodule, ID: head}
		}
	}
	if t != nil && t.Mode == ModeSubmodule {
		return object.Entry{Mode: ModeSubmodule, ID: t.ID}
	}
	return object.Entry{}
}

func unreadableWork(err error) error {
	return fault.New("cannot read the working tree: %w", err).Hintf("fix its permissions, or have Git ignore it")
}
