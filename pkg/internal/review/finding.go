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
	// Note says why it stands, is fixed, was withdrawn, or does not block.
	Note string `json:"note,omitempty"`
}

// FindingID names a finding by its file and its quote, which outlast line numbers.
func FindingID(f verdict.Finding) string {
	return Hash(f.Path, cmp.Or(Squeeze(f.Evidence), f.Title))[:12]
}

// Add puts a finding in a list in which equal ids are one finding.
func Add(list []Finding, f Finding) []Finding {
	i := Index(list, f.ID)
	if i < 0 {
		return append(list, f)
	}
	passes := slices.Clone(list[i].Passes)
	for _, pass := range f.Passes {
		if !slices.Contains(passes, pass) {
			passes = append(passes, pass)
		}
	}
	list[i].Passes, list[i].Unanswered = passes, list[i].Unanswered && f.Unanswered
	list[i].Static = list[i].Static && f.Static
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
