package git

import (
	"context"
	"errors"
	"strings"

	"github.com/org/review/pkg/internal/change/git/object"
)

// absentNote is exported in place of a file that a partial clone never downloaded.
const absentNote = "This file exists, but this partial clone does not hold its content.\n"

// partial reports whether this is a local clone that lacks objects on purpose.
func (r *Repo) partial() bool {
	if r.dir == nil {
		return false
	}
	config := r.dir.Config()
	for key := range config {
		if key == "extensions.partialclone" || strings.HasSuffix(key, ".promisor") && config.Bool(key, false) {
			return true
		}
	}
	return false
}

// Absent counts the files of a commit for which Export can write only a note.
func (r *Repo) Absent(ctx context.Context, commit string) (n int, err error) {
	if !r.partial() {
		return 0, nil
	}
	err = r.Walk(ctx, commit, "", func(e Entry) error {
		if e.Mode != ModeSubmodule && !r.disk.Has(e.ID) {
			if _, err := r.own(e.ID); errors.Is(err, object.ErrMissing) {
				n++
			}
		}
		return nil
	})
	return n, err
}

// missingHint says how to get an object that a local repository lacks.
func (r *Repo) missingHint() string {
	switch {
	case r.partial():
		return "this is a partial clone: `git diff BASE` downloads the changed files, `git sparse-checkout add .github` the policy, " +
			"and `git fetch --refetch --no-filter` everything"
	case len(r.dir.Shallow()) > 0:
		return "this clone is shallow: run `git fetch --unshallow`"
	}
	return "fetch it, or check the repository with `git fsck`"
}
