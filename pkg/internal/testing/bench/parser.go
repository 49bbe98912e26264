package main

import (
	"context"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/go-git/go-billy/v5/osfs"
	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/cache"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/plumbing/object"
	"github.com/go-git/go-git/v5/storage/filesystem"

	"github.com/org/review/pkg/internal/change/git/wire"
)

// parserRows measures what we would get from go-git's own pack parser in place of
// store.Receive. It is why that code exists, so the rows are expected to be over.
func parserRows(b *bench) []row {
	repo, commits := b.pullRequest(b.files)
	server := httptest.NewServer(repo.Handler())
	defer server.Close()
	results := b.race(func(dir string) sample {
		s := b.child("parse", server.URL, dir, commits.Merge)
		b.expectFiles(filepath.Join(dir, "tree"), b.files+1)
		return s
	}, b.fetchers(server.URL, commits, b.files+1)[1])
	return fetchTimes("not used: go-git's parser, "+humanize.Comma(int64(b.files))+" files", results[0], results[1])
}

// parse fetches one commit with our request, and leaves the rest to go-git. It makes no diff.
func parse(ctx context.Context, args []string) error {
	url, dir, id := args[0], args[1], plumbing.NewHash(args[2])
	client, err := wire.New(url, "")
	if err != nil {
		return err
	}
	storage := filesystem.NewStorageWithOptions(osfs.New(filepath.Join(dir, "git")), cache.NewObjectLRUDefault(), filesystem.Options{KeepDescriptors: true})
	err = client.Fetch(ctx, wire.Want{IDs: []plumbing.Hash{id}, Commits: true}, func(pack io.Reader) error {
		return packfile.UpdateObjectStorage(storage, pack)
	})
	if err != nil {
		return err
	}
	commit, err := object.GetCommit(storage, id)
	if err != nil {
		return err
	}
	files, err := commit.Files()
	if err != nil {
		return err
	}
	return files.ForEach(func(f *object.File) error {
		content, err := f.Contents()
		if err != nil {
			return err
		}
		path := filepath.Join(dir, "tree", f.Name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		return os.WriteFile(path, []byte(content), 0o644)
	})
}
