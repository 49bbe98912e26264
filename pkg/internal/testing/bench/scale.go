package main

import (
	"context"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// scaleRows times the diff, its patch and its batches at two sizes.
func scaleRows(b *bench) []row {
	tenfold := func(measure string, small, large func(string) sample) row {
		results := b.race(small, large)
		return row{measure, results[1].String(), results[0].String(), results[1].over(results[0]), 10, 13, ""}
	}
	return []row{
		tenfold("ten times the changed lines: 100,000 in one file", b.change(1, 60_000), b.change(1, 600_000)),
		tenfold("ten times the changed files: 5,000", b.change(500, 120), b.change(5000, 120)),
	}
}

// change replaces every twelfth line of some files.
func (b *bench) change(files, lines int) func(string) sample {
	before, after := gittest.Files{}, gittest.Files{}
	for i := range files {
		before[pathOf(i)] = source(i, lines)
		after[pathOf(i)] = edited(before[pathOf(i)])
	}
	repo := gittest.New(b)
	from, to := repo.Commit("from", before), repo.Commit("to", after)
	repo.Git("repack", "-adq")
	return func(string) sample { return b.child("batch", repo.Dir, from, to) }
}

func batch(ctx context.Context, args []string) error {
	repo, err := git.OpenLocal(args[0])
	if err != nil {
		return err
	}
	defer repo.Close()
	return render(ctx, repo, args[1], args[2])
}
