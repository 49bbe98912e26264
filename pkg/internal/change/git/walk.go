package git

import (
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
	return r.descend(ctx, top, &bounds{maxEntries: maxEntries}, func(e Entry) error {
		if e.Mode == ModeDir {
			return nil
		}
		return visit(e)
	})
}

// descend visits a directory before its entries.
func (r *Repo) descend(ctx context.Context, dir Entry, b *bounds, visit func(Entry) error) error {
	tree, err := r.tree(ctx, dir.ID)
	if err != nil {
		return err
	}
	for _, child := range tree {
		e := dir.child(child)
		if err := b.count(e.Path); err != nil {
			return err
		}
		if err := checkName(e.Path, child.Name); err != nil {
			return err
		}
		if err = visit(e); err == nil && e.Mode == ModeDir {
			err = r.descend(ctx, e, b, visit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Change is one path that differs. The zero Entry is a side that is absent.
type Change struct{ Old, New Entry }

// Path is the path of the side that exists.
func (c Change) Path() string {
	if c.New.Path != "" {
		return c.New.Path
	}
	return c.Old.Path
}

// Changes lists, by path, the files, symbolic links and submodules that differ
// between two commits. It reads no file, and so knows nothing of renames.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Change, error) {
	if err := r.Fetch(ctx, slices.DeleteFunc([]string{from, to}, func(id string) bool { return id == EmptyTree })...); err != nil {
		return nil, err
	}
	before, err := r.root(ctx, from)
	if err != nil {
		return nil, err
	}
	after, err := r.root(ctx, to)
	if err != nil {
		return nil, err
	}
	c := &comparison{repo: r, bounds: bounds{maxEntries: maxChanges}}
	if err := c.trees(ctx, "", before, after); err != nil {
		return nil, err
	}
	slices.SortFunc(c.changes, func(a, b Change) int { return strings.Compare(a.Path(), b.Path()) })
	return c.changes, nil
}

type comparison struct {
	repo     *Repo
	bounds   bounds
	compared int
	changes  []Change
}

func (c *comparison) trees(ctx context.Context, prefix string, from, to ID) error {
	before, err := c.repo.tree(ctx, from)
	if err != nil {
		return err
	}
	after, err := c.repo.tree(ctx, to)
	if err != nil {
		return err
	}
	if c.compared += len(before) + len(after); c.compared > maxCompared {
		return tooMany(maxCompared)
	}
	for len(before) > 0 || len(after) > 0 {
		var a, b object.Entry
		if len(before) > 0 && (len(after) == 0 || before[0].Name <= after[0].Name) {
			a, before = before[0], before[1:]
		}
		if len(after) > 0 && (a.Mode == 0 || a.Name == after[0].Name) {
			b, after = after[0], after[1:]
		}
		if a != b {
			if err := c.entries(ctx, prefix, a, b); err != nil {
				return err
			}
		}
	}
	return nil
}

func (c *comparison) entries(ctx context.Context, prefix string, a, b object.Entry) error {
	name := max(a.Name, b.Name) // equal, or one is empty
	path := prefix + name
	if err := c.bounds.count(path); err != nil {
		return err
	}
	if err := checkName(path, name); err != nil {
		return err
	}
	split := func(e object.Entry) (leaf Entry, tree ID) {
		if e.Mode == ModeDir || e.Mode == 0 {
			return Entry{}, e.ID
		}
		return Entry{Path: path, Mode: e.Mode, ID: e.ID}, ID{}
	}
	oldLeaf, oldTree := split(a)
	newLeaf, newTree := split(b)
	if oldLeaf != newLeaf {
		c.changes = append(c.changes, Change{oldLeaf, newLeaf})
	}
	if oldTree == newTree {
		return nil
	}
	return c.trees(ctx, path+"/", oldTree, newTree)
}

type bounds struct{ maxEntries, entries, pathBytes int }

func (b *bounds) count(path string) error {
	b.entries++
	b.pathBytes += len(path)
	switch {
	case len(path) > maxPath:
		return hostile("the path %s is nested too deep or too long: over %d bytes", shown(path), maxPath)
	case b.entries > b.maxEntries, b.pathBytes > maxPathBytes:
		return tooMany(b.entries - 1)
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
