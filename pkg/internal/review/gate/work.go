package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// Work is a round that is still to be reviewed. It is part of admission.json.
type Work struct {
	Round history.Round `json:"round"`
	// Tasks is every unit that a verdict needs, and Cached the results that earlier
	// runs already have for some.
	Tasks  []review.Task `json:"tasks"`
	Cached review.Report `json:"cached,omitempty"`
	// Push is set if the tasks' batches are the push's, and not the whole change's.
	Push *review.Push `json:"push,omitempty"`
	// Scope, Followups and Converged come from the round that this one builds on, if any.
	Scope     *review.Scope    `json:"scope,omitempty"`
	Followups []review.Finding `json:"followups,omitempty"`
	Converged bool             `json:"converged,omitempty"`
	// Rebuttals and Withdrawn go to the passes.
	Rebuttals review.Rebuttals `json:"rebuttals,omitempty"`
	Withdrawn []Withdrawal     `json:"withdrawn,omitempty"`

	// Rejected is set if an earlier run of this round has rejected, with the blockers
	// in Upheld. The work can then add to that rejection, and cannot lift it.
	Rejected bool             `json:"rejected,omitempty"`
	Upheld   []review.Finding `json:"upheld,omitempty"`
	// Raised has the blockers that an earlier run of this round did not get to weigh.
	// Weighed has the weighings that one did get.
	Raised     []review.Finding  `json:"raised,omitempty"`
	Weighed    review.Report     `json:"weighed,omitempty"`
	Strictness review.Strictness `json:"strictness,omitempty"`
	// Doubtful is set if a cached result is not trusted.
	Doubtful bool `json:"doubtful,omitempty"`

	// Fixes counts the trusted rounds so far that each fixed a blocker. AfterPush is
	// set if this round can add to that: it follows a trusted one on other content.
	Fixes     int  `json:"fixes,omitempty"`
	AfterPush bool `json:"after_push,omitempty"`
}

// A Withdrawal is a blocker that a pass took back. Its Note is the reason.
type Withdrawal struct {
	review.Finding
	// Binding is set if it is trusted, and its file has not changed since.
	Binding bool `json:"binding,omitempty"`
}

// Missing returns the tasks that have no result yet.
func (w Work) Missing() []review.Task {
	return slices.DeleteFunc(slices.Clone(w.Tasks), func(t review.Task) bool { return w.Cached.Has(t.Unit) })
}

// begin returns the work of a round that can end either way.
func (p position) begin() Step {
	followed := slices.Concat(p.standing, p.open)
	w := Work{Round: p.newRound(followed)}
	// A rerun that has no new content and no new appeal is the same round again.
	if e := last(p.open, func(history.Entry) bool { return true }); e != nil && e.Round.ContentKey == p.ContentKey &&
		e.Round.Hashes.Reviewers == p.Reviewers && (len(p.appeals) == 0 || slices.Equal(p.appeals, e.Round.Appeals)) {
		w.Round.ID, w.Round.Number = e.Round.ID, e.Round.Number
	}
	w.Round.Heard, w.Rebuttals = []history.Appeal{p.description(p.State)}, p.hearing()
	for _, r := range w.Rebuttals {
		w.Round.Heard = append(w.Round.Heard, appealOf(r))
	}
	return p.plan(w, history.Blockers(followed))
}

// finish returns the work that is left in a round in which a pass has rejected. Only
// the weighing can still turn that round green.
func (p position) finish(begun history.Entry) Step {
	followed := slices.Concat(p.standing, p.open)
	w := Work{Round: p.newRound(followed)}
	w.Round.ID, w.Round.Number, w.Round.Appeals, w.Round.Heard = begun.Round.ID, begun.Round.Number, begun.Round.Appeals, begun.Round.Heard
	w.Rebuttals = Heard(w.Round, p.Rebuttals)
	var before, during []history.Entry
	for _, e := range followed {
		if e.Round.ID == begun.Round.ID && !e.Finished() {
			during = append(during, e)
		} else {
			before = append(before, e)
		}
	}
	for _, f := range history.Blockers(during) {
		if f.Unweighed {
			w.Raised = append(w.Raised, f)
		} else {
			w.Upheld = append(w.Upheld, f)
		}
	}
	// A forged round must not be a way to have a trusted rejection reviewed again.
	reopened := !begun.Trusted && slices.ContainsFunc(p.standing, func(e history.Entry) bool { return e.Trusted && e.Finished() })
	w.Rejected = len(w.Upheld) > 0 || len(w.Raised) == 0 || reopened
	return p.plan(w, history.Blockers(before))
}

func (p position) newRound(followed []history.Entry) history.Round {
	round := history.Round{Number: 1, ContentKey: p.ContentKey, Appeals: p.appeals}
	for _, e := range p.Entries {
		round.Number = max(round.Number, e.Round.Number+1)
	}
	var refs []history.Ref
	for _, e := range followed {
		refs = append(refs, e.Ref)
	}
	round.Follows = history.JoinRefs(refs, nil)
	round.ID = review.Hash(fmt.Sprint(round.Follows), p.ContentKey, p.Reviewers, fmt.Sprint(p.appeals))[:12]
	if p.Change != nil {
		round.Hashes, round.Commits = p.Change.Hashes, p.Change.Commits
	}
	return round
}

// plan fills in the units, and what they are given.
func (p position) plan(w Work, open []review.Finding) Step {
	if p.Change == nil {
		return Step{Work: &w, Round: w.Round}
	}
	if e := last(p.open, history.Entry.Finished); e != nil {
		pushed := e.Round.Hashes.Content != p.Change.Hashes.Content
		if w.Round.Previous = e.Round.Previous; pushed {
			w.Round.Previous = e.Round.Commits
		}
		if w.AfterPush = pushed && e.Trusted; e.Trusted && e.Round.Hashes.Reviewers == p.Reviewers {
			w.Fixes = e.Outcome.Fixes
		}
	}
	batches := p.narrow(&w, open)
	w.Withdrawn, w.Strictness = p.withdrawals(open), p.Strictness
	if p.Reuse {
		w.Weighed = p.weighed(w.Round)
	}
	for i := range w.Tasks {
		task := &w.Tasks[i]
		task.Key = p.keyOf(*task, batches[task.Batch-1], w.Round)
		if result, trusted := p.cached(*task, w.Rejected); result != nil && p.Reuse {
			w.Cached, w.Doubtful = append(w.Cached, *result), w.Doubtful || !trusted
		}
	}
	return Step{Work: &w, Round: w.Round}
}

// withdrawals lists each withdrawn finding once, unless it has blocked again since.
func (p position) withdrawals(open []review.Finding) (list []Withdrawal) {
	for _, w := range p.Withdrawn {
		blob := w.Blob
		if w.At != "" {
			blob = cmp.Or(p.Traces.Blobs[w.ID], "unknown")
		}
		next := Withdrawal{Finding: w.Finding, Binding: w.Trusted && blob == p.Change.Blob(w.Path)}
		switch i := slices.IndexFunc(list, func(x Withdrawal) bool { return x.ID == w.ID }); {
		case review.Index(open, w.ID) >= 0:
		case i < 0:
			list = append(list, next)
		case next.Binding:
			list[i] = next
		}
	}
	return list
}

// assign lists the units, and gives each open blocker to one of them: in the pass
// that raised it, or else the first with a model; and in the batch that holds its line.
func (p position) assign(c review.Change, open []review.Finding) (tasks []review.Task) {
	for _, pass := range p.Passes {
		for batch := range c.Batches {
			if batch == 0 || !pass.Static() {
				tasks = append(tasks, review.Task{Unit: review.Unit{Pass: pass.Name, Batch: batch + 1}})
			}
		}
	}
	for _, f := range open {
		i := slices.IndexFunc(p.Passes, func(pass review.Pass) bool {
			return slices.Contains(f.Passes, pass.Name) && (f.Static || !pass.Static())
		})
		if i < 0 {
			i = slices.IndexFunc(p.Passes, func(pass review.Pass) bool { return !pass.Static() })
		}
		pass, place := p.Passes[max(i, 0)], cmp.Or(p.Traces.Places[f.ID], Place{f.Path, f.Line})
		unit := review.Unit{Pass: pass.Name, Batch: 1}
		if !pass.Static() {
			unit.Batch = c.BatchOf(place.Path, place.Line)
		}
		task := &tasks[slices.IndexFunc(tasks, func(t review.Task) bool { return t.Unit == unit })]
		task.Open = append(task.Open, f)
	}
	return tasks
}

// keyOf digests what a unit is given. The description is left out unless its edit is
// an appeal, so that a new title does not throw finished units away.
func (p position) keyOf(task review.Task, batch review.Batch, round history.Round) string {
	parts := []string{p.ContentKey, p.Reviewers, task.Pass, batch.Digest, fmt.Sprint(round.Appeals)}
	for _, a := range round.Heard {
		if a.Kind == history.ByRebuttal {
			parts = append(parts, a.Text)
		}
	}
	var ids []string
	for _, f := range task.Open {
		ids = append(ids, f.ID)
	}
	slices.Sort(ids)
	return review.Hash(append(parts, ids...)...)[:16]
}

// cached finds an earlier run's result for a task. Anyone who can edit a comment can
// forge an untrusted approval. So we take untrusted results only in a round that is
// already rejected, where they cannot turn it green.
func (p position) cached(task review.Task, rejected bool) (found *review.Result, trusted bool) {
	for _, e := range p.open {
		for _, result := range e.Outcome.Results {
			usable := !e.Finished() && result.Key == task.Key && result.Failure == nil && (e.Trusted || rejected)
			if usable && (found == nil || e.Trusted && !trusted) {
				result.Unit, result.Cached = task.Unit, true
				found, trusted = &result, e.Trusted
			}
		}
	}
	return found, trusted
}

func weighingKey(round history.Round) string {
	return review.Hash(round.ContentKey, round.Hashes.Reviewers, fmt.Sprint(round.Appeals))[:16]
}

// weighed returns the trusted weighings of a round's unfinished runs.
func (p position) weighed(round history.Round) (found review.Report) {
	for _, e := range p.open {
		for _, result := range e.Outcome.Results {
			if result.Pass == review.WeighingPass && result.Failure == nil && e.Trusted && !e.Finished() && result.Key == weighingKey(round) {
				result.Cached = true
				found = append(found, result)
			}
		}
	}
	return found
}
