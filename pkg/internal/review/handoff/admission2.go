package handoff

import (
	"cmp"
	"encoding/json"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// admission2 is format 2. It has one rebuttal, and the policy's commit is the target's.
type admission2 struct {
	Admission
	Rebuttal *review.Rebuttal `json:"rebuttal"`
	Work     *struct {
		gate.Work
		Rebuttal *review.Rebuttal `json:"rebuttal"`
	} `json:"work"`
}

func migrate2(data []byte) (Admission, error) {
	var old admission2
	if err := json.Unmarshal(data, &old); err != nil {
		return Admission{}, err
	}
	a, commits := old.Admission, old.Change.Commits
	a.Rebuttals, a.Change.Commits.Policy = listed(old.Rebuttal), cmp.Or(commits.Policy, commits.Base)
	if old.Work != nil {
		a.Work = &old.Work.Work
		a.Work.Rebuttals = listed(old.Work.Rebuttal)
	}
	return a, nil
}

func listed(r *review.Rebuttal) review.Rebuttals {
	if r == nil {
		return nil
	}
	return review.Rebuttals{*r}
}
