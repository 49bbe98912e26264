package diff

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/diff/lines"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
)

// ErrMoved says that two rounds' diffs cannot be compared file by file.
var ErrMoved = errors.New("a file has moved in a way that cannot be followed")

const (
	leftNote  = "The change no longer touches this file, so this undoes what an earlier round saw."
	wholeNote = "The base has changed these lines too, so this is all that the change does to the file."
)

// Push returns what one round's diff does beyond an earlier round's, as if that one had
// merged and this were the next. It goes by content, so a rebase alone is no change.
// head is the commit at which the current diff ends.
func Push(ctx context.Context, previous, current *Diff, head string) (*Diff, error) {
	was, now := previous.byOrigin(), current.byOrigin()
	push := &Diff{repo: current.repo}
	for _, f := range previous.files {
		if now[f.origin()] != nil || f.excluded != "" {
			continue
		}
		left, err := push.undo(ctx, f, current, head)
		if err != nil {
			return nil, err
		}
		push.files = append(push.files, left)
	}
	for _, f := range current.reviewed() {
		step, err := push.step(ctx, was[f.origin()], f, previous)
		if err != nil {
			return nil, err
		}
		push.files = append(push.files, step)
	}
	push.files = slices.DeleteFunc(push.files, func(f *file) bool { return f == nil })
	slices.SortFunc(push.files, func(a, b *file) int { return strings.Compare(a.Path(), b.Path()) })
	return push, nil
}

// origin is the name that a file keeps from round to round: the one that it has on the base.
func (f *file) origin() string { return cmp.Or(f.Old.Path, f.New.Path) }

func (d *Diff) byOrigin() map[string]*file {
	files := map[string]*file{}
	for _, f := range d.files {
		files[f.origin()] = f
	}
	return files
}

// step compares two rounds' versions of a file that is in the change. It is nil if they are the same.
func (d *Diff) step(ctx context.Context, was, now *file, previous *Diff) (*file, error) {
	if other := previous.find(now.Path()); other != nil && other != was || was != nil && was.excluded != "" {
		return nil, ErrMoved
	}
	if was == nil {
		return now, nil
	}
	before, ok, err := d.rebased(ctx, was, now.Old)
	if err != nil || !ok {
		whole := *now
		whole.notes = append(slices.Clone(now.notes), wholeNote)
		return &whole, err
	}
	return d.between(ctx, before, now.New)
}

// undo compares the last round's version of a file that has left the change with the head's.
func (d *Diff) undo(ctx context.Context, was *file, current *Diff, head string) (*file, error) {
	base, err := d.repo.Lookup(ctx, head, was.origin())
	switch {
	case errors.Is(err, fs.ErrNotExist), err == nil && base.Mode == git.ModeDir:
		base = git.Entry{}
	case err != nil:
		return nil, err
	}
	if current.find(was.Path()) != nil || was.renamed() && base != was.Old {
		return nil, ErrMoved
	}
	before, ok, err := d.rebased(ctx, was, base)
	if err == nil && !ok { // the base has changed those lines, or has taken the very same edit
		before, err = read(ctx, d.repo, was.New)
	}
	if err != nil {
		return nil, err
	}
	f, err := d.between(ctx, before, base)
	if f != nil {
		f.notes = append(f.notes, leftNote)
	}
	return f, err
}

func (d *Diff) between(ctx context.Context, before version, now git.Entry) (*file, error) {
	if before.Entry == now {
		return nil, nil
	}
	after, err := read(ctx, d.repo, now)
	if err != nil {
		return nil, err
	}
	f := &file{Change: git.Change{Old: before.Entry, New: now}}
	return f, f.compareVersions(before, after, maxFileBytes)
}

// rebased returns what an earlier round's change would make of a file as the base has it
// now. It reports false if the base has changed lines within sight of the change's own.
func (d *Diff) rebased(ctx context.Context, was *file, base git.Entry) (_ version, ok bool, err error) {
	if was.Old == base {
		v, err := read(ctx, d.repo, was.New)
		return v, true, err
	}
	if !was.Old.IsFile() || !was.New.IsFile() || !base.IsFile() {
		return version{}, false, nil
	}
	var sides [3]version
	for i, e := range []git.Entry{was.Old, was.New, base} {
		if sides[i], err = read(ctx, d.repo, e); err != nil || sides[i].readable() != sides[i].raw || strings.Count(sides[i].raw, "\n") > maxFileLines {
			return version{}, false, err
		}
	}
	v := sides[1]
	if v.raw, ok = mergeApart(sides[0].raw, sides[1].raw, sides[2].raw); was.Old.Mode == was.New.Mode {
		v.Mode = base.Mode
	}
	v.ID = object.Hash(object.BlobKind, []byte(v.raw))
	return v, ok, nil
}

// mergeApart applies two versions' edits to their common one, if none is in another's context.
func mergeApart(common, ours, theirs string) (string, bool) {
	type edit struct {
		lines.Edit
		side int
	}
	old, sides := lines.Split(common), [2][]string{lines.Split(ours), lines.Split(theirs)}
	var edits []edit
	for side, text := range sides {
		for _, e := range lines.Compare(old, text) {
			edits = append(edits, edit{e, side})
		}
	}
	slices.SortStableFunc(edits, func(a, b edit) int { return cmp.Compare(a.OldStart, b.OldStart) })
	var merged []string
	done := 0
	for i, e := range edits {
		if i > 0 && edits[i-1].side != e.side && e.OldStart < done+contextLines {
			return "", false
		}
		merged, done = append(append(merged, old[done:e.OldStart]...), sides[e.side][e.NewStart:e.NewEnd]...), e.OldEnd
	}
	return strings.Join(append(merged, old[done:]...), ""), true
}

// Text is one file's part of the diff, for a prompt. It has no bound of its own.
func (d *Diff) Text(path string) string {
	f := d.find(path)
	var b strings.Builder
	b.WriteString(f.preamble())
	for _, p := range f.passages() {
		p.write(&b)
	}
	return b.String()
}
