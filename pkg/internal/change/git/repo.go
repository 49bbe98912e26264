// Package git reads commits, trees and files without running Git.
//
// A [Repo] comes from [Open], for a repository on a server, or from
// [OpenLocal]. A remote one downloads only what it is asked for: [Repo.Refs]
// resolves names, [Repo.Fetch] brings commits with their trees, and files
// follow on demand, unless the caller's checkout already holds them. A local
// one adds revisions ([Repo.Resolve], [Repo.MergeBase]) and [Repo.Worktree],
// which makes a commit in memory of the uncommitted work.
//
// Both then serve the same reads: [Repo.ReadFile], [Repo.List], [Repo.Walk],
// [Repo.Changes] and [Repo.Export]. Every object is checked against its id,
// and every walk is bounded, as the trees may be a stranger's.
//
// The formats are in the packages below: object, pack, wire (the protocol),
// dotgit (a repository on disk) and pathrule (ignore and attribute files).
package git

import (
	"context"
	"errors"
	"sync"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/dotgit"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/pack"
	"github.com/org/review/pkg/internal/change/git/wire"
)

// ID names an object. Its String method gives the 40 digits.
type ID = object.ID

// Git's modes.
const (
	ModeDir        = object.Dir
	ModeFile       = object.Regular
	ModeExecutable = object.Executable
	ModeSymlink    = object.Symlink
	ModeSubmodule  = object.Submodule
)

// EmptyTree stands for "no commit" wherever files are read or compared.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// maxTreeCache bounds the parsed trees that are kept, by their stored size.
const maxTreeCache = 16 << 20

// Repo is a remote or a local repository. It is safe for concurrent use.
type Repo struct {
	server *server         // nil if local
	dir    *dotgit.Dir     // nil if remote
	disk   *dotgit.Objects // the local repository's or the checkout's, or nil
	cache  pack.Cache

	mu        sync.RWMutex
	received  []*pack.Pack
	unstored  map[ID]object.Object // made by Worktree
	trees     map[ID]object.Tree
	treeBytes int
}

// Close releases files and connections. What was downloaded stays in the
// directory that the caller gave, for the caller to remove.
func (r *Repo) Close() (err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, p := range r.received {
		err = errors.Join(err, p.Close())
	}
	r.received, r.unstored, r.trees = nil, nil, nil
	if r.disk != nil {
		err = errors.Join(err, r.disk.Close())
	}
	if r.server != nil {
		r.server.client.Close()
	}
	return err
}

// Commit is a commit's links.
type Commit struct {
	ID      string
	Tree    string
	Parents []string
}

// Commit returns a commit that was fetched, or that the local repository holds.
func (r *Repo) Commit(id string) (Commit, error) {
	hash, err := parseID(id)
	if err != nil {
		return Commit{}, err
	}
	parsed, err := r.commit(hash)
	c := Commit{ID: hash.String(), Tree: parsed.Tree.String()}
	for _, parent := range parsed.Parents {
		c.Parents = append(c.Parents, parent.String())
	}
	return c, err
}

func parseID(s string) (ID, error) {
	id, ok := object.ParseID(s)
	if !ok {
		return id, fault.New("%.80q is not a commit id of 40 hexadecimal digits", s)
	}
	return id, nil
}

func (r *Repo) commit(id ID) (object.Commit, error) {
	o, err := r.get(id)
	if err != nil {
		return object.Commit{}, r.unreadable(id, err)
	}
	data, err := r.content(id, o, object.CommitKind)
	if err != nil {
		return object.Commit{}, err
	}
	c, err := object.ParseCommit(data)
	if err != nil {
		return c, r.unreadable(id, err)
	}
	return c, nil
}

// root returns a commit's tree, fetching the commit if need be.
func (r *Repo) root(ctx context.Context, commit string) (ID, error) {
	id, err := parseID(commit)
	if err != nil || commit == EmptyTree {
		return id, err
	}
	if err := r.Fetch(ctx, commit); err != nil {
		return id, err
	}
	c, err := r.commit(id)
	return c.Tree, err
}

// own returns an object that we made or received, and so have hashed.
func (r *Repo) own(id ID) (object.Object, error) {
	r.mu.RLock()
	o, ok := r.unstored[id]
	received := r.received
	r.mu.RUnlock()
	if ok {
		return o, nil
	}
	for _, p := range received {
		if p.Has(id) {
			return p.Get(id)
		}
	}
	return o, object.ErrMissing
}

// get returns an object that is at hand.
func (r *Repo) get(id ID) (object.Object, error) {
	o, err := r.own(id)
	if errors.Is(err, object.ErrMissing) && r.disk != nil {
		return r.disk.Get(id)
	}
	return o, err
}

// load returns a tree's or a blob's content, or only its size if that is above
// limit. What is not at hand, or is damaged in the checkout, is downloaded.
func (r *Repo) load(ctx context.Context, id ID, kind object.Kind, limit int64) (data []byte, size int64, err error) {
	attempt := func() error {
		o, err := r.get(id)
		if err != nil {
			return r.unreadable(id, err)
		}
		if size = o.Size; size <= limit {
			data, err = r.content(id, o, kind)
		}
		return err
	}
	if err = attempt(); err != nil && r.server != nil {
		if err = r.download(ctx, wire.Want{IDs: []ID{id}, NoBlobs: kind == object.TreeKind}, nil); err == nil {
			err = attempt()
		}
	}
	return data, size, err
}

func (r *Repo) content(id ID, o object.Object, kind object.Kind) ([]byte, error) {
	if o.Kind != kind {
		return nil, wrongKind(id, o.Kind, kind)
	}
	data, err := o.Bytes(id)
	if err != nil {
		return nil, r.unreadable(id, err)
	}
	return data, nil
}

func wrongKind(id ID, got, want object.Kind) error {
	return fault.New("Git object %s is a %s where a %s is needed", id, got, want).Hintf("check the commit with `git fsck`")
}

func (r *Repo) unreadable(id ID, err error) error {
	f := fault.New("cannot read Git object %s: %w", id, err)
	switch {
	case r.server != nil:
		return f.Hintf("run the review again")
	case errors.Is(err, object.ErrMissing):
		return f.Hintf("%s", r.missingHint())
	}
	return f.Hintf("run the review again if files were changing; otherwise check the repository with `git fsck`")
}

// tree returns a parsed tree. The zero id is an empty one.
func (r *Repo) tree(ctx context.Context, id ID) (object.Tree, error) {
	r.mu.RLock()
	tree, ok := r.trees[id]
	r.mu.RUnlock()
	if ok || id.IsZero() || id == emptyTree {
		return tree, ctx.Err()
	}
	data, size, err := r.load(ctx, id, object.TreeKind, maxTreeBytes)
	if err != nil {
		return nil, err
	}
	if size > maxTreeBytes {
		return nil, hostile("the tree %s takes %d bytes, far more than any real directory", id, size)
	}
	if tree, err = object.ParseTree(data); err != nil {
		return nil, hostile("the tree %s is malformed: %w", id, err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.trees == nil || r.treeBytes > maxTreeCache {
		r.trees, r.treeBytes = map[ID]object.Tree{}, 0
	}
	r.trees[id] = tree
	r.treeBytes += len(data)
	return tree, ctx.Err()
}

var emptyTree, _ = object.ParseID(EmptyTree)
