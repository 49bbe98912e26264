package backtest

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/cli/backtest/defects"
	"github.com/org/review/pkg/internal/review"
)

// A Score holds findings against known defects, by their place alone.
type Score struct {
	// PullRequests counts those that are scored: they are in the file, and have a
	// verdict under every configuration. Unscored counts the rest of the file's.
	PullRequests int `json:"pull_requests"`
	Unscored     int `json:"unscored"`
	// Blockers counts what would have stopped a merge, and All the follow-ups too.
	Blockers Accuracy `json:"blockers"`
	All      Accuracy `json:"all_findings"`
}

// Accuracy is the share of findings that are on a defect, and of defects that have a finding.
type Accuracy struct {
	Precision Ratio `json:"precision"`
	Recall    Ratio `json:"recall"`
}

// A Ratio is so many of so many. It is undefined if Of is 0.
type Ratio struct {
	Hits int `json:"hits"`
	Of   int `json:"of"`
}

func (r *Ratio) count(hit bool) {
	if r.Of++; hit {
		r.Hits++
	}
}

func score(pulls []Pull, which int, known defects.Known, tolerance int) *Score {
	var s Score
	for _, pull := range pulls {
		labels, labelled := known[pull.Number]
		if !labelled || slices.ContainsFunc(pull.Reviews, func(r Review) bool { return !r.decided() }) {
			continue
		}
		review := pull.Reviews[which]
		s.PullRequests++
		s.Blockers.add(review.Blockers, labels.Defects, tolerance)
		s.All.add(slices.Concat(review.Blockers, review.Followups), labels.Defects, tolerance)
	}
	s.Unscored = len(known) - s.PullRequests
	return &s
}

func (a *Accuracy) add(findings []review.Finding, known []defects.Defect, tolerance int) {
	for _, f := range findings {
		a.Precision.count(slices.ContainsFunc(known, func(d defects.Defect) bool { return hits(f, d, tolerance) }))
	}
	for _, d := range known {
		a.Recall.count(slices.ContainsFunc(findings, func(f review.Finding) bool { return hits(f, d, tolerance) }))
	}
}

func hits(f review.Finding, d defects.Defect, tolerance int) bool {
	if f.Path != d.Path || d.First == 0 {
		return f.Path == d.Path
	}
	return f.Line > 0 && f.Line-tolerance <= d.Last && d.First-tolerance <= max(f.EndLine, f.Line)
}

// misplaced points out the defects in files that a pull request did not touch,
// which is what a mistyped path looks like.
func (b *Backtest) misplaced(t *trial) (notes []string) {
	for _, d := range b.Known[t.pull.Number].Defects {
		touched := slices.ContainsFunc(t.change.Files, func(f review.File) bool { return f.Path() == d.Path })
		note := fmt.Sprintf("A known defect is in %s, which #%d did not change.", d.Path, t.pull.Number)
		if t.key != "" && !touched && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}
