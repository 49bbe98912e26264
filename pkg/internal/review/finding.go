package review

import (
	"cmp"
	"slices"

	"github.com/org/review/pkg/verdict"
)

// A Finding is a pass's finding, with what we learned by checking it.
type Finding struct {
	ID string `json:"id"`
	verdict.Finding
	// Verified is set when the evidence was found in the file, at Commit.
	Verified bool   `json:"verified"`
	Commit   string `json:"commit,omitempty"`
	// Lines is a digest of the whole lines that the evidence is on.
	Lines string `json:"lines,omitempty"`
	// Exact is set when the evidence is those lines, no more and no less.
	Exact bool `json:"exact,omitempty"`
	// Old is set when those lines have not changed since the last round.
	Old bool `json:"old,omitempty"`
	// Static is set if no model raised it, only the static pass.
	Static bool `json:"static,omitempty"`
	// Passes raised it, in Round.
	Passes []string `json:"passes,omitempty"`
	Round  int      `json:"round,omitempty"`
	// Unanswered is set on a carried blocker whose pass failed, so that no verdict
	// has held it against this content.
	Unanswered bool `json:"unanswered,omitempty"`
	// Unweighed is set on a blocker that still waits for its weighing.
	Unweighed bool `json:"unweighed,omitempty"`
	Weight
	// Also has the findings that were merged into this one.
	Also []Duplicate `json:"also,omitempty"`
	// Note says why it stands, is fixed, was withdrawn, or does not block.
	Note string `json:"note,omitempty"`
}

// FindingID names a finding by its file and its quote, which outlast line numbers.
func FindingID(f verdict.Finding) string {
	return Hash(f.Path, cmp.Or(Squeeze(f.Evidence), f.Title))[:12]
}

// ShortID is the start of the id, which comments show and people quote.
func (f Finding) ShortID() string { return f.ID[:min(len(f.ID), 6)] }

// Is reports whether the finding has that id, or has taken in one that does.
func (f Finding) Is(id string) bool {
	return f.ID == id || slices.ContainsFunc(f.Also, func(d Duplicate) bool { return d.ID == id })
}

// A Duplicate is a finding that was merged into another. It goes wherever that one
// does, so that nothing is lost if the two were not the same after all.
type Duplicate struct {
	ID          string `json:"id"`
	Title       string `json:"title"`
	Path        string `json:"path"`
	Line        int    `json:"line"`
	Evidence    string `json:"evidence"`
	Explanation string `json:"explanation"`
}

// Duplicate returns what is kept of a finding that is merged into another.
func (f Finding) Duplicate() Duplicate {
	return Duplicate{f.ID, f.Title, f.Path, f.Line, f.Evidence, f.Explanation}
}

// maxWordings is how many other claims a finding takes, before it takes no more on its own quote.
const maxWordings = 8

// gist is the start of a title. A record may cut the rest off.
func gist(title string) string { return title[:min(len(title), 60)] }

// Merge makes one finding of two: the graver, or else the first, with the other beside it.
func Merge(a, b Finding) Finding {
	passes := slices.Clone(a.Passes)
	for _, pass := range b.Passes {
		if !slices.Contains(passes, pass) {
			passes = append(passes, pass)
		}
	}
	f, other := a, b
	// A blocker that is raised again has no weight, and must not lose the one it had.
	if b.gravity() > a.gravity() && (a.ID != b.ID || b.Holds != "" || b.Grave() && !a.Grave()) {
		f, other = b, a
	}
	f.Passes, f.Round, f.Static = passes, min(a.Round, b.Round), a.Static && b.Static
	f.Unanswered, f.Unweighed, f.Also = a.Unanswered && b.Unanswered, a.Unweighed && b.Unweighed, slices.Clone(f.Also)
	also := other.Also
	// One quote can have two defects, but a blocker that is reworded in each round must not grow for ever.
	if other.ID != f.ID || other.Category != f.Category || other.Claim() != f.Claim() && len(f.Also) < maxWordings {
		also = append([]Duplicate{other.Duplicate()}, also...)
	}
	for _, d := range also {
		if !slices.ContainsFunc(f.Also, func(have Duplicate) bool { return have.ID == d.ID && gist(have.Title) == gist(d.Title) }) {
			f.Also = append(f.Also, d)
		}
	}
	return f
}

// Add puts a finding in a list in which equal ids are one finding.
func Add(list []Finding, f Finding) []Finding {
	i := Index(list, f.ID)
	if i < 0 {
		return append(list, f)
	}
	list[i] = Merge(list[i], f)
	return list
}

// Index returns the place of the finding with that id, or -1.
func Index(list []Finding, id string) int {
	return slices.IndexFunc(list, func(f Finding) bool { return f.ID == id })
}

// Without returns a list less the findings that are among the others.
func Without(list, others []Finding) []Finding {
	return slices.DeleteFunc(slices.Clone(list), func(f Finding) bool { return Index(others, f.ID) >= 0 })
}
