package git

import (
	"github.com/org/review/pkg/internal/change/git/clone"
	"github.com/org/review/pkg/internal/change/git/store"
)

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
// true parents even in a shallow clone, or the zero Commit if none is. It runs no program.
func CheckoutHead(dir string) (Commit, error) {
	objects, head, err := store.Checkout(dir)
	if err != nil || head.IsZero() {
		return Commit{}, err
	}
	defer objects.Close()
	return (&Repo{stores: []*store.Store{objects}}).Commit(head.String())
}
