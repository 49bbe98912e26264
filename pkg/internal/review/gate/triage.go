package gate

import (
	"cmp"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// Work is what Triage found to do.
type Work struct {
	// Settled is the answer, when it takes no review.
	Settled *review.Outcome `json:"settled,omitempty"`
	Round   Round           `json:"round"`
	// Tasks is every unit that a verdict needs, and Cached the results that earlier
	// runs already have for some.
	Tasks  []review.Task `json:"tasks,omitempty"`
	Cached review.Report `json:"kept,omitempty"`
	// Standing is a rejection that this work can add to, and cannot lift.
	Standing *Rejection `json:"held,omitempty"`
	// Rebuttal goes to the passes. Hearing lists the appeals that a verdict spends.
	Rebuttal *review.Rebuttal `json:"rebuttal,omitempty"`
	Hearing  []Appeal         `json:"hearing,omitempty"`
	Ledger   Ledger           `json:"ledger"`
}

// Missing returns the tasks that have no result yet.
func (w Work) Missing() []review.Task {
	return slices.DeleteFunc(slices.Clone(w.Tasks), func(t review.Task) bool { return w.Cached.Has(t.Unit) })
}

// Triage applies the rules of history, in this order:
//
//  1. An override passes its head.
//  2. A change with nothing to review is accepted.
//  3. A rejection of this content and policy stands, unless a new appeal answers it.
//  4. The latest round's acceptance is reused, if it is signed and all hashes match.
//  5. Otherwise the units without a signed result are reviewed.
func Triage(s Snapshot, c review.Change, r Rules) Work {
	if override := FindOverride(s, r); override != nil {
		return Work{Settled: &review.Outcome{Status: review.Accept, Basis: review.Overridden, Override: override}}
	}
	if len(c.Batches) == 0 {
		return Work{Settled: &review.Outcome{Status: review.Accept, Basis: review.NothingToReview}}
	}
	h := readHistory(s, r)
	contentKey := c.Hashes.ContentKey()
	latest := h.latest(contentKey, r)
	w := Work{Ledger: h.ledger(), Rebuttal: s.latestRebuttal(r)}
	w.Ledger.merge(Ledger{Ended: s.endedOverrides(r)})
	rejection := w.Ledger.rejection(contentKey)

	w.Hearing = s.unusedAppeals(w, contentKey)
	var appeals []Appeal
	if rejection != nil {
		appeals = s.openingAppeals(h, w, contentKey, r)
	}
	accepted := r.Reuse && rejection == nil && latest.accepts(c.Hashes, r)
	rejected := r.Reuse && rejection != nil && len(appeals) == 0
	if (accepted || rejected) && w.Rebuttal != nil && !w.Ledger.hasHeard(appealOf(ByRebuttal, w.Rebuttal.Text)) {
		w.Rebuttal = nil // it opens no round, so it is neither read nor answered
	}
	if accepted {
		w.Round, w.Settled, w.Hearing = latest.Round, reuse(latest.Outcome, latest.Run), nil
		return w
	}
	if rejected {
		held := *rejection
		w.Standing = &held
		w.Hearing = slices.DeleteFunc(w.Hearing, func(p Appeal) bool { return p.Kind == ByRebuttal })
	}

	w.Round = h.round(latest, c, appeals, w.Standing != nil, r)
	if rejection != nil && (w.Standing == nil || w.Round.Number != rejection.Round) {
		w.Round.Open = rejection.Blockers
	}
	if w.Standing != nil && w.Standing.Complete {
		w.Settled = restate(*w.Standing, latest)
		return w
	}
	w.Tasks = assign(w.Round.Open, c, r.Passes)
	if r.Reuse {
		w.Cached = h.results(w.Round, w.Standing != nil)
	}
	return w
}

// unusedAppeals returns the rebuttal and the description, as far as they are new.
func (s Snapshot) unusedAppeals(w Work, contentKey string) []Appeal {
	appeals := []Appeal{appealOf(ByEdit, s.PullRequest.Title, s.PullRequest.Body)}
	if w.Rebuttal != nil {
		appeals = append(appeals, appealOf(ByRebuttal, w.Rebuttal.Text))
	}
	return slices.DeleteFunc(appeals, func(p Appeal) bool { return !w.Ledger.unused(p, contentKey) })
}

// openingAppeals returns those that earn a new round against a rejection.
func (s Snapshot) openingAppeals(h history, w Work, contentKey string, r Rules) []Appeal {
	// The description that a new pull request opens with is not an edit.
	reviewedHere := h.last(func(rec Record) bool { return rec.PullRequest == s.PullRequest.Number }) != nil
	return slices.DeleteFunc(slices.Clone(w.Hearing), func(p Appeal) bool {
		return !w.Ledger.allows(p, contentKey, r.MaxAppeals) || p.Kind == ByEdit && !reviewedHere
	})
}

func (rec *Record) accepts(hashes review.Hashes, r Rules) bool {
	if rec == nil || !rec.signed || rec.Outcome.Status != review.Accept {
		return false
	}
	return rec.Round.Hashes == hashes || r.Queue && rec.Round.Hashes.ContentKey() == hashes.ContentKey()
}

// round continues the latest round, if this is a rerun of it, or else begins the next.
func (h history) round(latest *Record, c review.Change, appeals []Appeal, held bool, r Rules) Round {
	round := Round{Number: h.nextRound(), Hashes: c.Hashes, Layout: c.Layout(), Appeals: appeals}
	if latest == nil {
		return round
	}
	last := latest.Round
	sameSubject := last.Hashes.ContentKey() == c.Hashes.ContentKey()
	switch {
	case sameSubject && held, last.Hashes == c.Hashes && slices.Equal(last.Appeals, appeals):
		round.Number, round.Appeals, round.Open, round.Previous, round.Fixes = last.Number, last.Appeals, last.Open, last.Previous, last.Fixes
		if !r.Reuse && latest.Outcome.Status != review.Failed {
			round.Open = latest.Outcome.Blockers
		}
	case latest.Outcome.Status == review.Failed:
		round.Open, round.Previous, round.Fixes = latest.Outcome.Blockers, last.Previous, last.Fixes
	default:
		round.Open, round.Fixes = latest.Outcome.Blockers, latest.Outcome.Fixes
		if last.Hashes.Content != c.Hashes.Content {
			round.Previous = latest.Commits
		}
	}
	if !latest.signed || last.Hashes.Reviewers != c.Hashes.Reviewers {
		round.Fixes = 0
	}
	return round
}

func reuse(o review.Outcome, run review.Run) *review.Outcome {
	o.Origin = cmp.Or(o.Origin, &run)
	if o.Basis != review.Converged {
		o.Basis = review.Reused
	}
	o.Results = slices.Clone(o.Results)
	for i := range o.Results {
		o.Results[i].Cached = true
	}
	return &o
}

// restate gives a standing rejection again: in full if the latest record is its own.
func restate(x Rejection, latest *Record) *review.Outcome {
	var o review.Outcome
	if latest != nil && latest.Round.Number == x.Round && latest.Outcome.Status == review.Reject {
		o = review.Outcome{Followups: latest.Outcome.Followups, Fixed: latest.Outcome.Fixed, Withdrawn: latest.Outcome.Withdrawn, Results: latest.Outcome.Results}
		if latest.signed {
			o.Fixes = latest.Outcome.Fixes
		}
	}
	o.Status, o.Rejected, o.Blockers = review.Reject, true, x.Blockers
	return reuse(o, x.Run)
}

// assign lists the units, and gives each carried blocker to one of them: the pass
// that raised it, else the first with a model; its file's batch, else the first.
func assign(carried []review.Finding, c review.Change, passes []review.Pass) []review.Task {
	var tasks []review.Task
	for _, pass := range passes {
		for batch := range c.Batches {
			if batch == 0 || !pass.Static() {
				tasks = append(tasks, review.Task{Unit: review.Unit{Pass: pass.Name, Batch: batch + 1}})
			}
		}
	}
	for _, f := range carried {
		p := slices.IndexFunc(passes, func(p review.Pass) bool { return slices.Contains(f.Passes, p.Name) })
		if p < 0 {
			p = slices.IndexFunc(passes, func(p review.Pass) bool { return !p.Static() })
		}
		unit := review.Unit{Pass: passes[max(p, 0)].Name, Batch: 1}
		if !passes[max(p, 0)].Static() {
			unit.Batch += max(0, slices.IndexFunc(c.Batches, func(b review.Batch) bool { return slices.Contains(b.Paths, f.Path) }))
		}
		t := &tasks[slices.IndexFunc(tasks, func(t review.Task) bool { return t.Unit == unit })]
		t.Open = append(t.Open, f)
	}
	return tasks
}

// RebuttalsLeft is how many more rebuttals this content gets, once the record stands.
func (rec Record) RebuttalsLeft(r Rules) int {
	return max(0, r.MaxAppeals-len(rec.Ledger.counted(ByRebuttal, rec.Round.Hashes.ContentKey())))
}
