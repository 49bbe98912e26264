package diff

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/change/diff/lines"
	"github.com/org/review/pkg/internal/change/git"
)

// Unexplained returns a path that a merge commit changes in a way that the diff
// does not show, or "". A head with two merge bases can undo what lies between
// them, and Git carries an edit along to wherever the base has moved its file.
//
// Only the files that both sides changed are read. Their lines are compared
// without regard to order, since the base's own edits shift every hunk.
func (d *Diff) Unexplained(ctx context.Context, parent, merge string, exclude func(path string) string) (string, error) {
	changes, err := d.repo.Changes(ctx, parent, merge)
	if err != nil {
		return "", err
	}
	shown := map[git.Change]bool{}
	for _, f := range d.files {
		if shown[f.Change] = true; f.renamed() {
			shown[git.Change{Old: f.Old}], shown[git.Change{New: f.New}] = true, true
		}
	}
	options := Options{Exclude: exclude}
	touched, differs := map[string]bool{}, map[string]bool{}
	for _, c := range changes {
		if touched[c.Path()] = true; !shown[c] && options.rule(c) == "" {
			differs[c.Path()] = true
		}
	}
	if len(differs) == 0 {
		return "", nil
	}
	effect, err := compareChanges(ctx, d.repo, changes, func(c git.Change) string {
		if differs[c.Path()] {
			return ""
		}
		return "explained"
	}, options)
	if err != nil {
		return "", err
	}
	// A file that the merge leaves alone under its own name may have been moved.
	moved := slices.DeleteFunc(d.reviewed(), func(f *file) bool { return touched[f.Path()] })
	for _, e := range effect.reviewed() {
		candidates := moved
		if f := d.find(e.Path()); f != nil && f.excluded == "" {
			candidates = []*file{f}
		}
		if ok, err := d.anyExplains(ctx, candidates, e); !ok {
			return e.Path(), err
		}
	}
	return "", nil
}

// anyExplains reports whether one of the files shows all that the effect does.
func (d *Diff) anyExplains(ctx context.Context, files []*file, effect *file) (bool, error) {
	has, err := d.tally(ctx, effect)
	if err != nil {
		return false, err
	}
	for _, f := range files {
		if f.Old.Mode == 0 && f.New == effect.New {
			return true, nil // the diff shows the result whole, as in a stacked branch
		}
		if !f.sameKind(effect) {
			continue
		}
		if shown, err := d.tally(ctx, f); err != nil || shown.covers(has) {
			return err == nil, err
		}
	}
	return false, nil
}

// sameKind reports whether f adds, deletes, renames and changes the mode where the effect does.
func (f *file) sameKind(effect *file) bool {
	return (effect.Old.Mode == 0) == (f.Old.Mode == 0) && (effect.New.Mode == 0) == (f.New.Mode == 0) &&
		(!effect.renamed() || f.renamed()) &&
		(effect.Old.Mode == effect.New.Mode || f.Old.Mode != f.New.Mode && f.New.Mode == effect.New.Mode)
}

// A tally counts, for each text, the lines that a file's change adds and deletes.
type tally map[string]struct{ added, deleted int }

func (d *Diff) tally(ctx context.Context, f *file) (tally, error) {
	var sides [2][]string
	for i, e := range []git.Entry{f.Old, f.New} {
		switch {
		case e.Mode == 0, f.Old.ID == f.New.ID:
		case e.Mode == git.ModeSubmodule:
			sides[i] = []string{e.ID.String()}
		default:
			content, err := d.repo.Read(ctx, e, maxFileBytes)
			if err != nil {
				return nil, err
			}
			sides[i] = lines.Split(string(content.Data))
		}
	}
	t := tally{}
	count := func(texts []string, added, deleted int) {
		for _, text := range texts {
			n := t[text]
			n.added, n.deleted = n.added+added, n.deleted+deleted
			t[text] = n
		}
	}
	for _, edit := range lines.Compare(sides[0], sides[1]) {
		count(sides[0][edit.OldStart:edit.OldEnd], 0, 1)
		count(sides[1][edit.NewStart:edit.NewEnd], 1, 0)
	}
	return t, nil
}

// covers reports whether the other's net change is within t's. Where hunks begin
// and end can differ between the two, which the net change does not show.
func (t tally) covers(other tally) bool {
	for text, n := range other {
		if net := n.added - n.deleted; net > t[text].added || -net > t[text].deleted {
			return false
		}
	}
	return true
}
