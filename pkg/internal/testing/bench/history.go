package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// historyRows diffs real commits against their first parents. What `review diff`
// prints must round-trip through `git apply`, and its lines are counted beside Git's.
func historyRows(b *bench) (rows []row) {
	if len(b.histories) == 0 {
		b.histories = []string{"."}
	}
	for _, path := range b.histories {
		t := b.history(path)
		fmt.Fprintf(os.Stderr, "%s: %d commits round-trip, %d lack objects; of Git's %d renames we find %d, and %d more\n",
			path, t.commits, t.skipped, t.theirRenames, t.sameRenames, t.ourRenames-t.sameRenames)
		if t.theirs == 0 {
			b.Fatalf("%s has no changed lines to compare", path)
		}
		rows = append(rows, row{"changed lines: " + path, strconv.Itoa(t.ours), strconv.Itoa(t.theirs), float64(t.ours) / float64(t.theirs), 1, 1.1, ""})
	}
	return rows
}

type tally struct {
	commits, skipped, ours, theirs        int
	ourRenames, theirRenames, sameRenames int
}

func (b *bench) history(path string) (t tally) {
	// Git works in a repository that borrows the objects, so that path is only read.
	original, scratch := gittest.At(b, path), gittest.New(b)
	scratch.Write(".git/objects/info/alternates", original.Git("rev-parse", "--path-format=absolute", "--git-path", "objects"))
	repo, err := git.OpenLocal(path)
	b.check(err)
	defer repo.Close()
	for line := range strings.Lines(original.Git("rev-list", "--parents", "--min-parents=1", "-n", strconv.Itoa(b.commits), "HEAD")) {
		to, from := strings.Fields(line)[0], strings.Fields(line)[1]
		d, err := diff.Compare(context.Background(), repo, from, to, diff.Options{})
		numstat, theirErr := scratch.Command("diff", "-M", "--numstat", "-z", from, to).Output()
		if errors.Is(err, object.ErrMissing) || theirErr != nil {
			t.skipped++
			continue
		}
		b.check(err)
		b.roundTrip(scratch, path, from, to)
		t.add(d, string(numstat))
	}
	return t
}

func (b *bench) roundTrip(scratch *gittest.Repo, path, from, to string) {
	var patch strings.Builder
	cmd := exec.Command("bin/review", "diff", "--base", from, "--head", to, path)
	cmd.Stdout = &patch
	b.time(cmd)
	scratch.Git("read-tree", from)
	if patch.Len() > 0 {
		scratch.Pipe(patch.String(), "apply", "--cached", "--whitespace=nowarn")
	}
	if differences := scratch.Git("diff-index", "--cached", to); differences != "" {
		b.Fatalf("the patch of %s does not round-trip:\n%s", to, differences)
	}
}

func (t *tally) add(d *diff.Diff, numstat string) {
	t.commits++
	renamed := map[string]string{}
	for _, f := range d.Files() {
		if t.ours += f.Added + f.Deleted; f.Old.Path != "" && f.Old.Path != f.Path() {
			renamed[f.Old.Path] = f.New.Path
		}
	}
	t.ourRenames += len(renamed)
	for fields := strings.Split(numstat, "\x00"); len(fields) > 1; fields = fields[1:] {
		columns := strings.SplitN(fields[0], "\t", 3)
		added, _ := strconv.Atoi(columns[0]) // "-" for a binary file
		deleted, _ := strconv.Atoi(columns[1])
		if t.theirs += added + deleted; columns[2] == "" { // a rename's two paths follow
			if t.theirRenames++; renamed[fields[1]] == fields[2] {
				t.sameRenames++
			}
			fields = fields[2:]
		}
	}
}
