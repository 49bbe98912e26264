package prepare

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/review"
)

// earlier is an earlier round's change, and what the change does beyond it.
type earlier struct {
	commits review.Commits
	files   []review.File
	push    *diff.Diff
}

func (p *Prepared) since(ctx context.Context, previous review.Commits) (*earlier, error) {
	if p.earlier != nil && p.earlier.commits == previous {
		return p.earlier, nil
	}
	if err := p.Repo.Fetch(ctx, previous.MergeBase, previous.Head); err != nil {
		return nil, fmt.Errorf("the last round's head cannot be fetched: %w", err)
	}
	before, err := p.compare(ctx, previous)
	if err != nil {
		return nil, err
	}
	push, err := diff.Push(ctx, before, p.diff, p.Change.Commits.Head)
	if err != nil {
		return nil, err
	}
	p.earlier = &earlier{previous, before.Files(), push}
	return p.earlier, nil
}

// Push returns what has changed since an earlier round, or why that cannot stand in for the whole change.
func (p *Prepared) Push(ctx context.Context, previous review.Commits, hashes review.Hashes) (*review.Push, error) {
	e, err := p.since(ctx, previous)
	if err != nil {
		return nil, err
	}
	found, err := p.readRules(ctx, e.files)
	if err != nil {
		return nil, err
	}
	// If today's policy gives that round's own hashes again, it had this policy and left out no more.
	policy, err := p.policyHash(ctx, e.files, found.Set)
	if err != nil {
		return nil, err
	}
	if policy != hashes.Policy || review.ContentHash(e.files) != hashes.Content {
		return nil, errors.New("the policy has changed since the last round")
	}
	push := &review.Push{Previous: previous, Hashes: hashes, Files: e.push.Files(), Excluded: excludedHash(e.files) != excludedHash(p.Change.Files)}
	lines := map[string]int{}
	for _, f := range p.Change.Files {
		lines[f.Path()] = 1 + f.Added + f.Deleted
	}
	for _, was := range e.files {
		if lines[was.Path()] <= was.Added+was.Deleted && was.Excluded == "" {
			push.Shrunk = append(push.Shrunk, was.Path())
		}
	}
	if push.Batches, _ = p.batch(e.push); 2*bytesOf(push.Batches) > bytesOf(p.Change.Batches) {
		return nil, errors.New("the push is more than half of it")
	}
	return push, nil
}

func excludedHash(files []review.File) string {
	return review.ContentHash(slices.DeleteFunc(slices.Clone(files), func(f review.File) bool { return f.Excluded == "" }))
}

func bytesOf(batches []review.Batch) (n int) {
	for _, b := range batches {
		n += b.Bytes
	}
	return n
}

// Narrow makes the push's batches the ones that the passes get. The whole change is still staged.
func (p *Prepared) Narrow(ctx context.Context, push review.Push) error {
	e, err := p.since(ctx, push.Previous)
	if err != nil {
		return err
	}
	p.Change.Batches, p.shown = p.batch(e.push)
	p.fitRules()
	if !slices.EqualFunc(p.Change.Batches, push.Batches, func(a, b review.Batch) bool { return a.Digest == b.Digest }) {
		return fault.New("this job would not review the push that was admitted").Hintf("use one release of the action in every job, and rerun them all")
	}
	return nil
}
