package diff

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
)

// Update tells how one file's change differs from the last round's.
type Update struct {
	Path string
	// Text is safe for a prompt, as a Batch's is, but has no bound of its own.
	Text string
}

// Since compares two rounds by content, so that a rebase alone is no update.
// The updates are by path. One for a file that has left the change belongs to
// no batch. The repository of current must still be open, and is the one read.
func Since(ctx context.Context, previous, current *Diff) ([]Update, error) {
	var updates []Update
	add := func(f *file, summary, body string) {
		updates = append(updates, Update{f.Path(), fmt.Sprintf("%s: %s\n%s", text.Line(toUTF8(f.Path())), summary, body)})
	}
	for _, was := range previous.reviewed() {
		if current.find(was.Path()) == nil {
			add(was, "no longer in the change under this name.", "")
		}
	}
	for _, now := range current.reviewed() {
		was := previous.find(now.Path())
		switch {
		case was == nil || was.excluded != "":
			add(now, "new to the review; all of its diff is new.", "")
		case was.Change == now.Change:
		case was.Old.ID == now.Old.ID:
			step := &file{Change: git.Change{Old: was.New, New: now.New}}
			if err := step.compare(ctx, current.repo, maxFileBytes); err != nil {
				return nil, err
			}
			if step.Old == step.New {
				add(now, "the same content, but its old name or mode differs.", "")
			} else {
				add(now, "from the last round's version to this one:", step.preamble()+step.text())
			}
		case was.edits() != now.edits():
			var body strings.Builder // without numbers, which would be those of no file
			for _, h := range hunks(was.edits(), now.edits()) {
				body.WriteString("@@\n" + h.body)
			}
			add(now, "its base changed too, so this is a diff of the two rounds' changed lines. "+
				"The first column says whether an edit was dropped (-) or is new (+); the second is the edit's own mark:", body.String())
		}
	}
	slices.SortFunc(updates, func(a, b Update) int { return strings.Compare(a.Path, b.Path) })
	return updates, nil
}

func (f *file) text() string {
	var b strings.Builder
	for _, p := range f.passages() {
		p.write(&b)
	}
	return b.String()
}

// edits is what a change does to a file, without the context and the line
// numbers that a rebase shifts.
func (f *file) edits() string {
	var b strings.Builder
	if f.renamed() {
		fmt.Fprintf(&b, "renamed from %s\n", text.Line(toUTF8(f.Old.Path)))
	}
	if f.Old.Mode != f.New.Mode {
		fmt.Fprintf(&b, "mode %06o to %06o\n", f.Old.Mode, f.New.Mode)
	}
	if f.binary {
		fmt.Fprintf(&b, "binary content %s\n", f.New.ID)
	}
	for _, h := range f.shown {
		for line := range strings.Lines(h.body) {
			if line[0] == '+' || line[0] == '-' {
				b.WriteString(f.visible(line))
			}
		}
	}
	return b.String() + f.packages
}
