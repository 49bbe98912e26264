package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"

	"github.com/org/review/pkg/internal/change/git/clone"
	"github.com/org/review/pkg/internal/change/git/store"
)

// ErrNoCheckout says that a directory holds no checkout of any commit.
var ErrNoCheckout = errors.New("no checkout")

// ErrNoRepository is wrapped by the fault for a directory that is outside every repository.
var ErrNoRepository = clone.ErrNoRepository

// OpenLocal opens the user's clone that contains dir, with [clone.Open]. It runs
// the git program under that clone's configuration, so it is only for a terminal.
func OpenLocal(dir string) (*Repo, error) {
	c, err := clone.Open(dir)
	if err != nil {
		return nil, err
	}
	return &Repo{Clone: c}, nil
}

// OpenBare reads the objects that a Git directory holds now, and runs no program.
func OpenBare(dir string) *Repo { return &Repo{stores: []*store.Store{store.Open(dir)}} }

// CheckoutHead returns the commit that is checked out at dir itself, with its
// true parents even in a shallow clone, or else ErrNoCheckout. It runs no program.
func CheckoutHead(dir string) (Commit, error) {
	objects, head, err := store.Checkout(dir)
	if dir == "" || err == nil && head.IsZero() {
		return Commit{}, ErrNoCheckout
	} else if err != nil {
		return Commit{}, err
	}
	defer objects.Close()
	return (&Repo{stores: []*store.Store{objects}}).Commit(head.String())
}

// partial reports whether this is a user's clone that lacks objects on purpose.
func (r *Repo) partial() bool { return r.Clone != nil && r.Partial() }

// Absent counts the files of a commit for which Export can write only a note.
func (r *Repo) Absent(ctx context.Context, commit string) (int, error) {
	if !r.partial() {
		return 0, nil
	}
	var ids bytes.Buffer
	err := r.Walk(ctx, commit, "", func(e Entry) error {
		if e.Mode != ModeSubmodule {
			fmt.Fprintln(&ids, e.ID)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	return r.CountMissing(ctx, &ids)
}
