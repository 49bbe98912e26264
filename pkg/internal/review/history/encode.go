package history

import (
	"cmp"
	"slices"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

const (
	// What a record and a page may take, less room for what stands around them.
	recordRoom = review.MaxRecord - 200
	pageRoom   = review.MaxComment - 1000

	// whole is more than any text or list, and brief is the least that a blocker's
	// texts are cut to: enough for a pass to know it again.
	whole, brief = 1 << 20, 160
	maxPath      = 1000
	// A record has the tallies of the last manyRuns runs, or of fewRuns once it is short of room.
	manyRuns, fewRuns = 100, 20
)

// An allowance is how much of a state a record keeps. The numbers are bytes of each
// text, and a list whose texts get none is left out.
type allowance struct {
	// old is for the blockers of closed rounds, which are open again if the branch goes back.
	old int
	// extras are follow-ups, cleared blockers and the passes' remarks.
	extras int
	// open is for the open blockers and the withdrawals.
	open int
}

// allowances give up old rounds' texts first, then follow-ups, and then long texts.
var allowances = []allowance{{whole, whole, whole}, {brief, whole, whole}, {brief, 600, whole}, {brief, brief, whole}, {brief, 0, whole}, {brief, 0, 600}, {brief, 0, brief}}

// Encode writes the state as one hidden line of at most review.MaxRecord characters,
// for a comment in that conversation. If the blockers do not fit, it also
// returns pages: hidden lines for overflow comments, which must be posted first.
func Encode(s State, c Conversation, key Key) (record string, pages []string) {
	var small State
	fits := func(shelved shelf) bool {
		packed, ok := pack(newRecord(c.Address, small, shelved), recordRoom)
		record = review.Hide(review.RecordLine, "2:"+packed+":"+key.sign("2:"+packed))
		return ok
	}
	for _, a := range allowances {
		if small = a.apply(s); fits(nil) {
			return record, nil
		}
	}
	// Pages are never edited, so a run that dies between two writes spoils nothing.
	shelved := readPages([]Conversation{c})
	if fits(shelved) {
		return record, nil
	}
	pages = writePages(shelved.add(small))
	for !fits(shelved) {
		small = small.sacrifice()
	}
	return record, pages
}

// add puts the blockers on the shelf, and returns those that were not there.
func (s shelf) add(state State) (added page) {
	for _, e := range state.Entries {
		blockers := e.Outcome.Blockers
		for _, r := range e.Outcome.Results {
			blockers = slices.Concat(blockers, r.Blockers)
		}
		for _, f := range blockers {
			if d := digest(f); s[d].ID == "" {
				s[d], added = f, append(added, f)
			}
		}
	}
	return added
}

func writePages(p page) []string {
	packed, fits := pack(p, pageRoom)
	switch {
	case len(p) == 0, len(p) == 1 && !fits: // only a forged blocker is that large
		return nil
	case fits:
		return []string{review.Hide(pageLine, packed)}
	}
	return append(writePages(p[:len(p)/2]), writePages(p[len(p)/2:])...)
}

// apply returns a copy of the state that keeps to the allowance.
func (a allowance) apply(s State) State {
	small := State{Used: s.Used, Ended: s.Ended, Heads: slices.Clone(s.Heads), Withdrawn: slices.Clone(s.Withdrawn)}
	if small.Runs = latestRuns(s.Runs, manyRuns); a.extras == 0 {
		small.Runs = latestRuns(s.Runs, fewRuns)
	}
	for i := range s.Entries {
		e := &s.Entries[i]
		if s.closed(e, false) {
			small.Entries = append(small.Entries, a.closedEntry(*e, s.stands(e)))
		} else {
			small.Entries = append(small.Entries, a.openEntry(*e))
		}
	}
	for i, w := range small.Withdrawn {
		small.Withdrawn[i].Finding = abridge([]review.Finding{w.Finding}, a.open)[0]
	}
	// Of an old head only the id matters, since a push back to it starts a new run.
	slices.SortStableFunc(small.Heads, func(a, b Head) int { return cmp.Compare(a.Version, b.Version) })
	for i := range len(small.Heads) - 3 {
		small.Heads[i].ContentKey, small.Heads[i].Reviewers, small.Heads[i].Base = "", "", ""
	}
	return small
}

// closedEntry keeps what the entry closes, and its rejection if that still stands.
func (a allowance) closedEntry(e Entry, stands bool) Entry {
	o, round := e.Outcome, e.Round
	e.Round = Round{ID: round.ID, Number: round.Number, ContentKey: round.ContentKey, Follows: round.Follows}
	if stands && !e.Finished() { // if the branch goes back, the round is finished with the appeals that it had
		e.Round.Appeals, e.Round.Heard = round.Appeals, round.Heard
	}
	e.Outcome = review.Outcome{Status: o.Status, Basis: o.Basis, Rejected: o.Rejected}
	if stands {
		e.Outcome.Blockers = abridge(o.Blockers, a.old)
	}
	return e
}

func (a allowance) openEntry(e Entry) Entry {
	o, results := &e.Outcome, e.Outcome.Results
	o.Blockers, o.Refuted, o.Results = abridge(o.Blockers, a.open), abridge(o.Refuted, a.extras), nil
	o.Followups, o.Fixed, o.Withdrawn = abridge(o.Followups, a.extras), abridge(o.Fixed, a.extras), abridge(o.Withdrawn, a.extras)
	for _, r := range results {
		if r.Failure != nil {
			continue
		}
		if e.Finished() { // nothing resumes it, and the outcome has its findings
			r.Key, r.Blockers, r.Followups, r.Answers, r.Weighings = "", nil, nil, nil, nil
		}
		r.Blockers, r.Followups, r.Answers = abridge(r.Blockers, a.open), abridge(r.Followups, a.extras), slices.Clone(r.Answers)
		for i := range r.Answers {
			r.Answers[i].Reason = text.Clip(r.Answers[i].Reason, a.extras)
		}
		r.Weighings = slices.Clone(r.Weighings)
		for i := range r.Weighings {
			w := &r.Weighings[i]
			w.Weight, w.Reason = abridgeWeight(w.Weight, a.open), text.Clip(w.Reason, a.extras)
		}
		for _, remark := range []*string{&r.Summary, &r.RebuttalResponse, &r.Tried, &r.Assessment.MergeAdvice} {
			*remark = text.Clip(*remark, a.extras)
		}
		if len(r.Diagram) > a.extras {
			r.Diagram = ""
		}
		o.Results = append(o.Results, r)
	}
	return e
}

func abridge(list []review.Finding, limit int) []review.Finding {
	if limit == 0 {
		return nil
	}
	list = slices.Clone(list)
	for i := range list {
		f := &list[i]
		f.Exact = f.Exact && max(len(f.Evidence), len(f.Suggestion)) <= limit
		for _, s := range []*string{&f.Title, &f.Evidence, &f.Explanation, &f.Suggestion, &f.Note} {
			*s = text.Clip(*s, limit)
		}
		f.Weight, f.Also = abridgeWeight(f.Weight, limit), slices.Clone(f.Also)
		for i := range f.Also {
			d := &f.Also[i]
			d.Title, d.Path, d.Evidence, d.Explanation = text.Clip(d.Title, limit), text.Clip(d.Path, maxPath), text.Clip(d.Evidence, limit), text.Clip(d.Explanation, limit)
		}
		if f.Path = text.Clip(f.Path, maxPath); limit <= brief {
			// The note changes in each round, which would take a new page each time.
			f.Suggestion, f.Note, f.Exact = "", "", false
		}
	}
	return list
}

// abridgeWeight drops a reproduction that does not fit, since half of one shows nothing.
func abridgeWeight(w review.Weight, limit int) review.Weight {
	if w.Trigger, w.Rule = text.Clip(w.Trigger, limit), text.Clip(w.Rule, limit); len(w.Reproduction) > limit {
		w.Reproduction, w.Reproduced = "", false
	}
	return w
}

// sacrifice gives up the next quarter of the least harmful thing that is left, in a
// state that does not fit even with pages. That takes hundreds of rounds, or over a
// thousand blockers.
func (s State) sacrifice() State {
	const few = 20
	open := s.Open()
	closed := s.entries(func(e *Entry) bool { return s.closed(e, false) })
	withResults := slices.IndexFunc(open, func(e Entry) bool { return len(e.Outcome.Results) > 0 })
	withBlockers := slices.IndexFunc(open, func(e Entry) bool { return len(e.Outcome.Blockers) > few })
	oldBlockers := slices.IndexFunc(closed, func(e Entry) bool { return len(e.Outcome.Blockers) > 1 })
	switch {
	case len(s.Runs) > 0:
		s.Runs = newest(s.Runs)
	case oldBlockers >= 0:
		// Their rejections stand on, each with one blocker to show for it.
		for i := oldBlockers; i <= oldBlockers+(len(closed)-oldBlockers)/4; i++ {
			closed[i].Outcome.Blockers = closed[i].Outcome.Blockers[:min(len(closed[i].Outcome.Blockers), 1)]
		}
	case len(s.Withdrawn) > few:
		slices.SortStableFunc(s.Withdrawn, func(a, b Withdrawal) int { return cmp.Compare(a.Round, b.Round) })
		s.Withdrawn = newest(s.Withdrawn)
	case len(closed) > few && len(closed) >= len(s.Heads):
		closed = newest(closed)
		s.Used = slices.DeleteFunc(slices.Clone(s.Used), func(u UsedAppeal) bool {
			return !slices.ContainsFunc(slices.Concat(closed, open), func(e Entry) bool { return e.Round.ContentKey == u.ContentKey })
		})
	case len(s.Heads) > few:
		s.Heads = newest(s.Heads)
	case withResults >= 0:
		open[withResults].Outcome.Results = nil
	case withBlockers >= 0:
		e := &open[withBlockers]
		kept := newest(e.Outcome.Blockers)
		e.Outcome.Blockers, e.Lost = kept, e.Lost+len(e.Outcome.Blockers)-len(kept)
	default: // only what came from a forged record can still be too long
		return State{Entries: []Entry{{Ref: Ref{ID: "lost"}, Lost: 1}}}
	}
	s.Entries = slices.Concat(closed, open)
	return s
}

func newest[T any](list []T) []T { return list[(len(list)+3)/4:] }
