package git

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git/object"
)

// A few objects can describe a tree without end, so each walk has bounds.
const (
	maxPath      = 4096 // PATH_MAX on Linux, and with that a bound on depth
	maxTreeBytes = 64 << 20
	maxEntries   = 2_000_000
	maxChanges   = 500_000
	maxCompared  = 20_000_000
	maxPathBytes = 256 << 20
)

// Walk visits every file, symbolic link and submodule below dir, "" being the root.
func (r *Repo) Walk(ctx context.Context, commit, dir string, visit func(Entry) error) error {
	top, err := r.directory(ctx, commit, dir)
	if err != nil {
		return err
	}
	w := &walk{repo: r, maxEntries: maxEntries, visit: func(c Change) error {
		if c.New.Mode == ModeDir {
			return nil
		}
		return visit(c.New)
	}}
	return w.trees(ctx, top, ID{}, top.ID)
}

// Change is one path that differs. The zero Entry is a side that is absent.
type Change struct{ Old, New Entry }

// Path is the path of the side that exists.
func (c Change) Path() string { return cmp.Or(c.New.Path, c.Old.Path) }

// Changes lists, by path, the files, symbolic links and submodules that differ
// between two commits. It reads no file, and so knows nothing of renames.
func (r *Repo) Changes(ctx context.Context, from, to string) (changes []Change, err error) {
	if err := r.Fetch(ctx, slices.DeleteFunc([]string{from, to}, func(id string) bool { return id == EmptyTree })...); err != nil {
		return nil, err
	}
	before, errBefore := r.root(ctx, from)
	after, errAfter := r.root(ctx, to)
	if err := cmp.Or(errBefore, errAfter); err != nil {
		return nil, err
	}
	w := &walk{repo: r, maxEntries: maxChanges, visit: func(c Change) error {
		if c = (Change{c.Old.leaf(), c.New.leaf()}); c.Old != c.New {
			changes = append(changes, c)
		}
		return nil
	}}
	if err := w.trees(ctx, Entry{}, before, after); err != nil {
		return nil, err
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path(), b.Path()) })
	return changes, nil
}

// leaf is the zero Entry for a directory or an absent side, and otherwise e.
func (e Entry) leaf() Entry {
	if e.Mode == ModeDir || e.Mode == 0 {
		return Entry{}
	}
	return e
}

// subtree is a directory's id, and otherwise the zero id.
func (e Entry) subtree() ID {
	if e.Mode != ModeDir {
		return ID{}
	}
	return e.ID
}

// A walk visits what differs between two trees, a directory before its entries.
// From the zero id, that is all of the second tree.
type walk struct {
	repo                         *Repo
	visit                        func(Change) error
	maxEntries                   int
	entries, compared, pathBytes int
}

func (w *walk) trees(ctx context.Context, dir Entry, from, to ID) error {
	before, errBefore := w.repo.tree(ctx, from)
	after, errAfter := w.repo.tree(ctx, to)
	if w.compared += len(before) + len(after); w.compared > maxCompared {
		return tooMany(maxCompared)
	}
	pairs, err := object.Differences(before, after)
	if err := cmp.Or(errBefore, errAfter, err); err != nil {
		return err
	}
	for _, pair := range pairs {
		c := Change{dir.child(pair[0]), dir.child(pair[1])}
		name := cmp.Or(pair[0].Name, pair[1].Name)
		here := dir.child(object.Entry{Name: name})
		if err := cmp.Or(w.count(here.Path), checkName(here.Path, name)); err != nil {
			return err
		}
		if err = w.visit(c); err == nil && c.Old.subtree() != c.New.subtree() {
			err = w.trees(ctx, here, c.Old.subtree(), c.New.subtree())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (w *walk) count(path string) error {
	w.entries++
	w.pathBytes += len(path)
	switch {
	case len(path) > maxPath:
		return hostile("the path %s is nested too deep or too long: over %d bytes", shown(path), maxPath)
	case w.entries > w.maxEntries, w.pathBytes > maxPathBytes:
		return tooMany(w.entries - 1)
	}
	return nil
}

func tooMany(n int) error {
	return fault.New("the commit has too many files and directories to review: over %d", n).
		Hintf("split the change; a tree that repeats itself must be removed")
}

// checkName refuses what Git refuses to check out.
func checkName(path, name string) error {
	if name == "" || name == "." || name == ".." || strings.Contains(name, "/") || isDotGit(name) {
		return hostile("the tree has an entry named %.100q, at %s, which Git does not allow", name, shown(path))
	}
	return nil
}

// isDotGit also knows the spellings that macOS takes for the same name.
func isDotGit(name string) bool {
	return strings.EqualFold(".git", strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, name))
}

func hostile(format string, args ...any) error {
	return fault.New(format, args...).Hintf("remove it from the commit; `git fsck` finds such entries")
}

func shown(path string) string { return text.Clip(text.Line(path), 120) }
