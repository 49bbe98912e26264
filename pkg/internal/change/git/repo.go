// Package git reads commits, trees and files.
//
// A [Repo] from [Open] is a bare repository in go-git's storage, for a repository
// on a server. It runs no Git program, and downloads only what it is asked for:
// [Repo.Refs] resolves names, [Repo.Fetch] brings commits with their trees, and
// files follow on demand, unless the caller's checkout already holds them.
// A Repo from [OpenLocal] asks the git program about a user's own clone.
//
// Both serve the same reads: [Repo.ReadFile], [Repo.List], [Repo.Walk],
// [Repo.Changes] and [Repo.Export]. Every object is checked against its id,
// and every walk is bounded, as the trees may be a stranger's.
//
// The packages below are wire (the protocol), store (go-git's storage), clone
// (the git program), object (checks on content) and pathrule (.gitattributes).
package git

import (
	"context"
	"errors"
	"math"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	gogit "github.com/go-git/go-git/v5/plumbing/object"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/clone"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/store"
	"github.com/org/review/pkg/internal/change/git/wire"
)

// ID names an object. Its String method gives the 40 digits.
type ID = object.ID

// Git's modes.
const (
	ModeDir        = uint32(filemode.Dir)
	ModeFile       = uint32(filemode.Regular)
	ModeExecutable = uint32(filemode.Executable)
	ModeSymlink    = uint32(filemode.Symlink)
	ModeSubmodule  = uint32(filemode.Submodule)
)

// EmptyTree stands for "no commit" wherever files are read or compared.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// maxTreeCache bounds the parsed trees that are kept, by their stored size.
const maxTreeCache = 16 << 20

// Repo is a remote or a local repository. It is safe for concurrent use.
type Repo struct {
	// Clone is nil unless the Repo is from OpenLocal. Only then may its methods be called.
	*clone.Clone
	server *server        // nil unless the Repo is from Open
	stores []*store.Store // the run's own, and then the checkout's

	// Absent counts the files for which Export could write only a note.
	Absent atomic.Int64

	mu        sync.RWMutex
	trees     map[ID]object.Tree
	treeBytes int
}

// Close releases files and processes. What was downloaded stays in
// the directory that the caller gave, for the caller to remove.
func (r *Repo) Close() (err error) {
	if r.Clone != nil {
		return r.Clone.Close()
	}
	for _, s := range r.stores {
		err = errors.Join(err, s.Close())
	}
	return err
}

// Commit is a commit's links, and its message.
type Commit struct {
	ID      string
	Tree    string
	Parents []string
	Message string
}

// Commit returns a commit that was fetched, or that the local repository holds.
func (r *Repo) Commit(commit string) (Commit, error) {
	id, ok := object.ParseID(commit)
	if !ok {
		return Commit{}, fault.New("%.80q is not a commit id of 40 hexadecimal digits", commit)
	}
	data, _, err := r.read(id, object.CommitKind, math.MaxInt64)
	if err != nil {
		return Commit{}, err
	}
	var parsed gogit.Commit
	if err := parsed.Decode(object.Of(object.CommitKind, data)); err != nil {
		return Commit{}, r.unreadable(id, err)
	}
	c := Commit{ID: id.String(), Tree: parsed.TreeHash.String(), Message: parsed.Message}
	for _, parent := range parsed.ParentHashes {
		c.Parents = append(c.Parents, parent.String())
	}
	return c, nil
}

// root returns a commit's tree, fetching the commit if need be.
func (r *Repo) root(ctx context.Context, commit string) (ID, error) {
	if commit == EmptyTree {
		return ID{}, nil
	} else if err := r.Fetch(ctx, commit); err != nil {
		return ID{}, err
	}
	c, err := r.Commit(commit)
	return plumbing.NewHash(c.Tree), err
}

// get returns an object that is at hand.
func (r *Repo) get(id ID) (o object.Object, err error) {
	if r.Clone != nil {
		return r.Get(id)
	}
	for _, s := range r.stores {
		if o, err = s.Get(id); !errors.Is(err, object.ErrMissing) {
			break
		}
	}
	return o, err
}

// read returns the content of an object that is at hand, or only its size if that is above limit.
func (r *Repo) read(id ID, kind object.Kind, limit int64) (data []byte, size int64, err error) {
	o, err := r.get(id)
	switch {
	case err != nil:
		return nil, 0, r.unreadable(id, err)
	case o.Type() != kind:
		return nil, 0, wrongKind(id, o.Type(), kind)
	case o.Size() <= limit:
		if data, err = object.Bytes(o, id); err != nil {
			return nil, 0, r.unreadable(id, err)
		}
	}
	return data, o.Size(), nil
}

// load is read for a tree or a blob. What is not at hand, or is damaged in the checkout, is downloaded.
func (r *Repo) load(ctx context.Context, id ID, kind object.Kind, limit int64) (data []byte, size int64, err error) {
	if data, size, err = r.read(id, kind, limit); err == nil || r.server == nil {
		return data, size, err
	}
	if _, err := r.download(ctx, wire.Want{IDs: []ID{id}, NoBlobs: kind == object.TreeKind}, nil); err != nil {
		return nil, 0, err
	}
	return r.read(id, kind, limit)
}

func wrongKind(id ID, got, want object.Kind) error {
	return fault.New("Git object %s is a %s where a %s is needed", id, got, want).Hintf("check the commit with `git fsck`")
}

func (r *Repo) unreadable(id ID, err error) error {
	f := fault.New("cannot read Git object %s: %w", id, err)
	switch {
	case r.Clone == nil:
		return f.Hintf("run the review again")
	case errors.Is(err, object.ErrMissing):
		return f.Hintf("%s", r.MissingHint())
	}
	return f.Hintf("check the repository with `git fsck`")
}

// tree returns a parsed tree. The zero id is an empty one.
func (r *Repo) tree(ctx context.Context, id ID) (object.Tree, error) {
	r.mu.RLock()
	tree, ok := r.trees[id]
	r.mu.RUnlock()
	if ok || id.IsZero() || id == plumbing.NewHash(EmptyTree) {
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
