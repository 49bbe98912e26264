package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http/httptest"
	"os"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// fetchRows compares fetch, diff and export with the git program's, both from
// `git http-backend` on loopback and with no checkout to draw on.
// All sizes are in one race, as they are compared with each other too.
func fetchRows(b *bench) (rows []row) {
	var contenders []func(string) sample
	var sizes []string
	for count := 1000; count <= b.files; count *= 10 {
		repo, commits := b.pullRequest(count)
		defer os.RemoveAll(repo.Dir)
		server := httptest.NewServer(repo.Handler())
		defer server.Close()
		contenders = append(contenders, b.fetchers(server.URL, commits, count+1)...)
		sizes = append(sizes, humanize.Comma(int64(count))+" files")
	}
	results := b.race(contenders...)
	for i, files := range sizes {
		ours, theirs := results[2*i], results[2*i+1]
		rows = append(rows, fetchTimes("fetch, diff, export: "+files, ours, theirs)...)
		if i > 0 {
			smaller := results[2*i-2]
			rows = append(rows, row{"ten times the files: " + files, ours.String(), smaller.String(), ours.over(smaller), 10, 13, ""})
		}
	}
	return rows
}

func fetchTimes(measure string, ours, theirs sample) []row {
	return []row{
		{measure, ours.String(), theirs.String(), ours.over(theirs), 0.7, 1.1, ""},
		{"  its peak memory", "", "", float64(ours.peak) / (1 << 20), 150, 300, " MiB"},
	}
}

// fetchers returns our way, then the git program's.
func (b *bench) fetchers(url string, c review.Commits, files int) []func(string) sample {
	return []func(string) sample{func(dir string) sample {
		s := b.child("prepare", url, dir, c.MergeBase, c.Head, c.Base, c.Merge)
		b.expectFiles(filepath.Join(dir, "tree"), files)
		return s
	}, func(dir string) sample {
		clone := gittest.At(b, dir)
		s := b.time(
			clone.Command("init", "-q", "--template="),
			clone.Command("fetch", "-q", "--no-tags", "--depth=1", url, c.MergeBase, c.Head, c.Base, c.Merge),
			clone.Command("diff", "-M", c.MergeBase, c.Head),
			clone.Command("read-tree", "-u", "--reset", c.Merge))
		b.expectFiles(dir, files)
		return s
	}}
}

func (b *bench) expectFiles(dir string, want int) {
	got := 0
	b.check(filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == ".git" {
			return fs.SkipDir
		} else if err == nil && !entry.IsDir() {
			got++
		}
		return err
	}))
	if got != want {
		b.Fatalf("%d files were written, not %d", got, want)
	}
}

// prepare does what a run does before its first pass.
func prepare(ctx context.Context, args []string) error {
	url, dir, commits := args[0], args[1], args[2:]
	repo, err := git.Open(git.Remote{URL: url, Dir: filepath.Join(dir, "git"), MaxBytes: 2 << 30})
	if err != nil {
		return err
	}
	defer repo.Close()
	if err := repo.Fetch(ctx, commits...); err != nil {
		return err
	}
	tasks, ctx := errgroup.WithContext(ctx)
	tasks.Go(func() error {
		return repo.Export(ctx, commits[3], filepath.Join(dir, "tree"), git.NewBudget(2<<30), false)
	})
	tasks.Go(func() error { return render(ctx, repo, commits[0], commits[1]) })
	return tasks.Wait()
}

func render(ctx context.Context, repo *git.Repo, from, to string) error {
	d, err := diff.Compare(ctx, repo, from, to, diff.Options{})
	if err != nil {
		return err
	}
	if len(d.Batches(diff.BatchBytes)) == 0 {
		return fmt.Errorf("no change from %s to %s", from, to)
	}
	return d.WritePatch(io.Discard)
}
