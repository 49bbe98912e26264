package handoff

import (
	"encoding/json"
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/history"
)

// admission1 is format 1, which differs in its work. A workflow that names a moving
// tag can get a newer release for its later jobs than for its first.
type admission1 struct {
	Admission
	Work struct {
		Round    history.Round1      `json:"round"`
		Tasks    []review.Task       `json:"tasks"`
		Cached   review.Report       `json:"kept"`
		Standing *history.Rejection1 `json:"held"`
		Rebuttal *review.Rebuttal    `json:"rebuttal"`
		Heard    []history.Appeal    `json:"hearing"`
		Ledger   history.Ledger1     `json:"ledger"`
	} `json:"work"`
}

func migrate1(data []byte) (Admission, error) {
	var old admission1
	if err := json.Unmarshal(data, &old); err != nil {
		return Admission{}, err
	}
	a, from := old.Admission, old.Work
	a.PullRequest.Head, a.Change.Commits.Policy, a.Rebuttals = a.Change.Commits.Head, a.Change.Commits.Base, listed(from.Rebuttal)
	if len(from.Tasks) == 0 {
		return a, nil
	}
	key := from.Round.Hashes.ContentKey()
	w := &gate.Work{Tasks: from.Tasks, Cached: from.Cached, Rebuttals: a.Rebuttals, Fixes: from.Round.Fixes, AfterPush: from.Round.Previous != review.Commits{}}
	w.Round = history.Round{
		ID: history.RoundID1(from.Round.Number, key), Number: from.Round.Number, ContentKey: key, Hashes: from.Round.Hashes,
		Commits: a.Change.Commits, Appeals: from.Round.Appeals, Heard: from.Heard, Previous: from.Round.Previous,
	}
	for _, x := range from.Ledger.Rejections {
		w.Round.Follows = append(w.Round.Follows, x.Entry().Ref)
	}
	for _, withdrawn := range from.Ledger.Withdrawn {
		// The file does not say whether a withdrawn finding's file has changed, so none binds.
		w.Withdrawn = append(w.Withdrawn, gate.Withdrawal{Finding: withdrawn.Finding})
	}
	if x := from.Standing; x != nil {
		w.Rejected, w.Doubtful = true, true
		w.Upheld = slices.DeleteFunc(x.Blockers, func(f review.Finding) bool { return f.Unanswered })
	}
	a.Work = w
	return a, nil
}
