// Package diff works out what changed between two commits, and writes it out
// for Git and for a model.
//
// [Compare] pairs renames, applies exclusions, and compares the files' lines.
// The [Diff] then gives its [Diff.Files]; an exact patch, [Diff.WritePatch];
// and [Diff.Batches], a readable rendering in which every changed line is in
// exactly one batch. That rendering shortens lock files (locks.go), embedded
// images (images.go) and very long lines (longlines.go). [Generated] reads
// linguist-generated from a trusted commit, [Push] compares two rounds' diffs,
// and [Diff.Ranges] and [ChangedLines] locate changes by line number.
// [Diff.Unexplained] holds the diff against what the merge really does.
//
// Nothing that the change's author controls, such as .gitattributes, has a say
// in what is shown. The line algorithm is in the package lines.
package diff

import (
	"cmp"
	"context"
	"math"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
)

// Options says what Compare leaves out and what it refuses.
type Options struct {
	// Exclude returns the rule that leaves a path out, or "". A file is left
	// out only if its old and its new path both are. A submodule is a
	// directory, so its path ends in a slash. Exclude may be nil.
	Exclude func(path string) (rule string)
	// MaxBytes is max-diff-bytes, a bound on the patch. Zero is no limit.
	MaxBytes int64
}

// rule returns the rule that leaves out what a change does at one path, or "".
func (o Options) rule(c git.Change) string {
	switch {
	case o.Exclude == nil:
		return ""
	case cmp.Or(c.Old.Mode, c.New.Mode) == git.ModeSubmodule && cmp.Or(c.New.Mode, c.Old.Mode) == git.ModeSubmodule:
		return o.Exclude(c.Path() + "/")
	}
	return o.Exclude(c.Path())
}

// Diff is the change between two commits. It is safe for concurrent use.
type Diff struct {
	repo  *git.Repo
	files []*file // by path
}

// file is one changed file: all that is known of it, but not its content.
type file struct {
	git.Change
	similarity int // of a rename, in per cent
	excluded   string
	// displaced is a renamed symbolic link with a directory in its old place.
	displaced bool

	// sections make the exact patch: two if the file changed its type.
	sections []section
	// shown are the hunks for a model. They are the sections' own, unless a
	// side had to be decoded or is binary, or the file is shortened.
	shown []hunk
	// packages follows them for a lock file: a line for each package that changed.
	packages string
	// shortened says what a model gets in a shorter form, or is "".
	shortened      string
	notes          []string
	crlf           bool // every line of both sides ends so
	binary, lfs    bool
	added, deleted int
	bytes          int64
}

// Compare diffs two commits, of which from may be git.EmptyTree.
func Compare(ctx context.Context, repo *git.Repo, from, to string, options Options) (*Diff, error) {
	changes, err := repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	return compareChanges(ctx, repo, changes, options.rule, options)
}

// compareChanges reads only the changes for which skip gives no reason.
func compareChanges(ctx context.Context, repo *git.Repo, changes []git.Change, skip func(git.Change) string, options Options) (*Diff, error) {
	d := &Diff{repo: repo}
	for _, change := range changes {
		d.files = append(d.files, &file{Change: change, excluded: skip(change)})
	}
	renames := newRenames(d.files)
	renames.pairIdentical()
	d.markDisplacedLinks()
	if err := repo.Prefetch(ctx, append(d.blobsToRead(), renames.candidateBlobs()...)); err != nil {
		return nil, err
	}
	if err := renames.pairSimilar(ctx, repo); err != nil {
		return nil, err
	}
	d.files = slices.DeleteFunc(d.files, func(f *file) bool { return f.Path() == "" })
	if err := d.splitArrivals(ctx, options); err != nil {
		return nil, err
	}
	if err := d.compareFiles(ctx, cmp.Or(options.MaxBytes, math.MaxInt64)); err != nil {
		return nil, err
	}
	return d, nil
}

// splitArrivals turns each move from an excluded path to a reviewed one into a
// deletion and a new file. No one has reviewed its content, and as a rename it
// would show none of it.
func (d *Diff) splitArrivals(ctx context.Context, options Options) error {
	var blobs []git.ID
	for _, f := range d.files {
		if !f.renamed() || f.excluded != "" {
			continue
		}
		left := git.Change{Old: f.Old}
		if rule := options.rule(left); rule != "" {
			*f = file{Change: git.Change{New: f.New}}
			d.files = append(d.files, &file{Change: left, excluded: rule})
			if f.New.Mode != git.ModeSubmodule {
				blobs = append(blobs, f.New.ID)
			}
		}
	}
	slices.SortFunc(d.files, func(a, b *file) int { return strings.Compare(a.Path(), b.Path()) })
	return d.repo.Prefetch(ctx, blobs)
}

// markDisplacedLinks finds the renames that the patch must spell as a removal
// and an addition: `git apply` would take the new files to be beyond the link.
func (d *Diff) markDisplacedLinks() {
	links := map[string]*file{}
	for _, f := range d.files {
		if f.renamed() && f.Old.Mode == git.ModeSymlink {
			links[f.Old.Path+"/"] = f
		}
	}
	for _, f := range d.files {
		for dir := range directories(f.New.Path) {
			if link := links[dir]; link != nil {
				link.displaced = true
			}
		}
	}
}

func (d *Diff) blobsToRead() (ids []git.ID) {
	for _, f := range d.files {
		for _, e := range []git.Entry{f.Old, f.New} {
			if f.excluded == "" && !f.needsNoContent() && e.Mode != 0 && e.Mode != git.ModeSubmodule {
				ids = append(ids, e.ID)
			}
		}
	}
	return ids
}

// compareFiles goes on past the limit, keeping nothing, to learn which files
// are the largest. Far past it, it only estimates.
func (d *Diff) compareFiles(ctx context.Context, limit int64) error {
	var total atomic.Int64
	for files := range slices.Chunk(d.reviewed(), 256) {
		room := limit
		if total.Load()/4 > limit {
			room = 0
		}
		err := inParallel(ctx, len(files), func(i int) error {
			err := files[i].compare(ctx, d.repo, room)
			if total.Add(files[i].bytes) > limit {
				files[i].sections, files[i].shown, files[i].packages = nil, nil, ""
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if total.Load() > limit {
		return tooLarge(d.reviewed(), total.Load(), limit)
	}
	return nil
}

func inParallel(ctx context.Context, n int, do func(i int) error) error {
	var next atomic.Int64
	tasks, ctx := errgroup.WithContext(ctx)
	for range min(n, runtime.GOMAXPROCS(0), 4) { // each may hold two large files
		tasks.Go(func() error {
			for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				if err := do(i); err != nil {
					return err
				}
			}
			return ctx.Err()
		})
	}
	return tasks.Wait()
}

func (d *Diff) reviewed() []*file {
	return slices.DeleteFunc(slices.Clone(d.files), func(f *file) bool { return f.excluded != "" })
}

// Files lists every changed file by path. Excluded ones were not read, and so
// have no line counts.
func (d *Diff) Files() []review.File {
	side := func(e git.Entry) review.Side {
		if e.Mode == 0 {
			return review.Side{}
		}
		return review.Side{Path: e.Path, Mode: e.Mode, Blob: e.ID.String()}
	}
	files := make([]review.File, len(d.files))
	for i, f := range d.files {
		files[i] = review.File{
			Old: side(f.Old), New: side(f.New), Added: f.added, Deleted: f.deleted,
			Binary: f.binary, LFS: f.lfs, Excluded: f.excluded, Shortened: f.shortened,
		}
	}
	return files
}

func (d *Diff) find(path string) *file {
	i, ok := slices.BinarySearchFunc(d.files, path, func(f *file, path string) int { return strings.Compare(f.Path(), path) })
	if !ok {
		return nil
	}
	return d.files[i]
}
