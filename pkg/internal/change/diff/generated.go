package diff

import (
	"context"
	"errors"
	"io/fs"
	"iter"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/pathrule"
)

const (
	attributesFile = ".gitattributes"
	// A larger attributes file is not read, and so excludes nothing.
	maxAttributesBytes = 4 << 20
)

// Generated returns a test for linguist-generated, good for the paths that
// differ between from and to. The attributes are the base commit's alone, and
// only those on the way to such a path are read.
func Generated(ctx context.Context, repo *git.Repo, base, from, to string) (func(path string) bool, error) {
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	entries, err := attributeFiles(ctx, repo, base, changes)
	if err != nil {
		return nil, err
	}
	byDirectory := map[string]pathrule.Attributes{}
	rulesFor := func(path string) (rules pathrule.Attributes) {
		for dir := range directories(path) {
			if own, ok := byDirectory[dir]; ok {
				rules = own
			}
		}
		return rules
	}
	err = repo.ReadAll(ctx, entries, maxAttributesBytes, func(f git.File) error {
		dir := strings.TrimSuffix(f.Path, attributesFile)
		byDirectory[dir] = rulesFor(f.Path).With(dir, f.Data)
		return nil
	})
	return func(path string) bool { return rulesFor(path).IsSet(path, "linguist-generated") }, err
}

// attributeFiles lists a directory's file before its subdirectories'.
func attributeFiles(ctx context.Context, repo *git.Repo, base string, changes []git.Change) (entries []git.Entry, err error) {
	seen := map[string]bool{}
	for _, change := range changes {
		for dir := range directories(change.Path()) {
			if seen[dir] {
				continue
			}
			seen[dir] = true
			switch e, err := repo.Lookup(ctx, base, dir+attributesFile); {
			case err == nil:
				entries = append(entries, e)
			case !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, git.ErrSymlink) && !errors.Is(err, git.ErrSubmodule):
				return nil, err
			}
		}
	}
	return entries, nil
}

// directories yields "", "a/" and "a/b/" for "a/b/c".
func directories(path string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for end := 0; yield(path[:end]); {
			slash := strings.IndexByte(path[end:], '/')
			if slash < 0 {
				return
			}
			end += slash + 1
		}
	}
}
