package fix

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/diff/lines"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

const byteOrderMark = "\uFEFF"

var (
	errApplied = errors.New("it is applied already")
	errChanged = errors.New("its lines have changed since the review")
)

// A file is some text in lines. Git may have given a checkout other line endings than
// the commit has, so those are kept apart, and so is a byte-order mark.
type file struct {
	mark           string
	lines, endings []string
}

func newFile(content string) *file {
	f := &file{}
	if rest, marked := strings.CutPrefix(content, byteOrderMark); marked {
		f.mark, content = byteOrderMark, rest
	}
	for line := range strings.Lines(content) {
		bare := strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r")
		f.lines, f.endings = append(f.lines, bare), append(f.endings, line[len(bare):])
	}
	return f
}

// An edit replaces the lines from start up to end, counted from zero.
type edit struct {
	id         string
	start, end int
	lines      []string
}

func (e edit) overlaps(other edit) bool { return e.start < other.end && other.start < e.end }

// copies returns each place where the file has those very lines.
func (f *file) copies(wanted []string) (starts []int) {
	for i := 0; len(wanted) > 0 && i+len(wanted) <= len(f.lines); i++ {
		if slices.Equal(f.lines[i:i+len(wanted)], wanted) {
			starts = append(starts, i)
		}
	}
	return starts
}

// place returns the edit for a finding's suggestion. reviewed is the file as the review
// saw it, or nil if the clone lacks that commit.
//
// A quote such as `return nil` can be anywhere. So the place is not where the quote is
// now, but where the lines that were reviewed have gone.
func (f *file) place(finding review.Finding, reviewed *file) (edit, error) {
	_, replacement, _ := render.ExactFix(finding)
	e := edit{id: finding.ShortID(), start: finding.Line - 1, end: finding.EndLine}
	if replacement != "" { // as on GitHub, an empty one deletes the lines
		e.lines = strings.Split(replacement, "\n")
	}
	if reviewed == nil {
		return e, errors.New("this clone lacks the file as it was reviewed; `git fetch` may bring it")
	}
	if e.start < 0 || e.start >= e.end || e.end > len(reviewed.lines) || !quotes(finding.Evidence, reviewed.lines[e.start:e.end]) {
		return e, errors.New("its quote is not on its lines")
	}
	old := reviewed.lines[e.start:e.end]
	// Where lines repeat, a diff can take those that are left for the ones that were replaced.
	begun := f.distance(slices.Concat(reviewed.lines[:e.start], e.lines, reviewed.lines[e.end:])) < f.distance(reviewed.lines)
	deleted := begun && len(e.lines) == 0 && len(f.copies(old)) < len(reviewed.copies(old))
	start, found := f.follow(reviewed, e)
	e.start, e.end = start, start+len(old)
	// A suggestion that adds a guard has the old lines in it, and must not add a second.
	around := func(at int) bool { return found && at <= e.start && e.end <= at+len(e.lines) }
	switch applied := f.copies(e.lines); {
	case deleted, slices.ContainsFunc(applied, around), !found && len(applied) > len(reviewed.copies(e.lines)):
		return e, errApplied
	case !found, begun:
		return e, errChanged
	}
	return e, nil
}

// distance counts the lines to delete and to add, to make the file of some others.
func (f *file) distance(from []string) (n int) {
	for _, c := range lines.Compare(from, f.lines) {
		n += c.OldEnd - c.OldStart + c.NewEnd - c.NewStart
	}
	return n
}

// quotes compares as the review did, which heeds no spacing and spells out what does not show.
func quotes(evidence string, lines []string) bool {
	flat := func(s string) string {
		return review.Squeeze(strings.NewReplacer("<U+000D>", " ", "<U+FEFF>", "").Replace(text.Visible(s)))
	}
	return flat(evidence) == flat(strings.Join(lines, "\n"))
}

// follow returns where an edit's lines of the reviewed file now start.
func (f *file) follow(reviewed *file, e edit) (start int, found bool) {
	start, found = e.start, true
	for _, since := range lines.Compare(reviewed.lines, f.lines) {
		if since.OldEnd <= e.start {
			start = e.start + since.NewEnd - since.OldEnd
		} else if since.OldStart < e.end {
			found = false
		}
	}
	if found {
		return start, true
	}
	// To a diff, a block that was moved is deleted and added. It is the same one if there was and
	// is only one, and its neighbours came along: the quote alone may be in new code.
	from := max(e.start-1, 0)
	block := reviewed.lines[from:min(e.end+1, len(reviewed.lines))]
	if now := f.copies(block); len(now) == 1 && len(reviewed.copies(block)) == 1 {
		return now[0] + e.start - from, true
	}
	return 0, false
}

// with returns the text after some edits that do not overlap. New lines end as the old ones did.
func (f *file) with(edits []edit) string {
	var out strings.Builder
	out.WriteString(f.mark)
	at := 0
	keep := func(end int) {
		for ; at < end; at++ {
			out.WriteString(f.lines[at] + f.endings[at])
		}
	}
	for _, e := range slices.SortedFunc(slices.Values(edits), func(a, b edit) int { return a.start - b.start }) {
		keep(e.start)
		if len(e.lines) > 0 {
			out.WriteString(strings.Join(e.lines, cmp.Or(f.endings[e.start], f.endings[0], "\n")) + f.endings[e.end-1])
		}
		at = e.end
	}
	keep(len(f.lines))
	return out.String()
}
