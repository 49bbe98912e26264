package gate

import (
	"cmp"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// history is the records that can be read, from the least advanced to the most.
type history []Record

func readHistory(s Snapshot, r Rules) history {
	return s.records(r, func(u review.User) bool { return u.ID == s.Self.ID })
}

func (s Snapshot) records(r Rules, ours func(review.User) bool) history {
	var h history
	read := func(number int, comments []review.Comment, key Key) {
		for _, post := range posts(comments, r.Advisory, ours) {
			rec, ok := decode(post.Body, key)
			if ok && post.Topic.IsVerdict() && rec.Repository == s.PullRequest.Repository.ID && rec.PullRequest == number {
				h = append(h, rec)
			}
		}
	}
	for _, earlier := range s.Earlier {
		// A rejection follows the branch; nothing in a change's favour does.
		read(earlier.Number, earlier.Comments, nil)
	}
	read(s.PullRequest.Number, s.Comments, r.Key)
	for _, posted := range s.Reviews {
		// A review cannot be edited as a comment is, so without reuse one that a
		// rerun's acceptance dismissed would outrank that acceptance.
		if r.Reuse || posted.State != review.Dismissed {
			read(s.PullRequest.Number, []review.Comment{posted.Comment}, r.Key)
		}
	}
	slices.SortStableFunc(h, func(a, b Record) int {
		return cmp.Or(
			cmp.Compare(a.Round.Number, b.Round.Number),
			compareBool(a.Outcome.Status != review.Failed, b.Outcome.Status != review.Failed),
			compareBool(a.Outcome.Rejected, b.Outcome.Rejected),
			cmp.Compare(len(a.Outcome.Results), len(b.Outcome.Results)),
			compareBool(a.signed, b.signed),
		)
	})
	return h
}

// last returns the most advanced record that fits, or nil.
func (h history) last(fits func(Record) bool) *Record {
	for i, rec := range slices.Backward(h) {
		if fits(rec) {
			return &h[i]
		}
	}
	return nil
}

// latest returns the record of the latest round. Where we sign, an unsigned
// record is heard only when it rejects. The runs of two heads can overlap and take
// one number, and then the contentKey's own counts.
func (h history) latest(contentKey string, r Rules) *Record {
	heard := func(rec Record) bool { return r.Key == nil || rec.signed || rec.Outcome.Rejected }
	latest := h.last(heard)
	return cmp.Or(h.last(func(rec Record) bool {
		return heard(rec) && rec.Round.Number == latest.Round.Number && rec.Round.Hashes.ContentKey() == contentKey
	}), latest)
}

func (h history) nextRound() int {
	if len(h) == 0 {
		return 1
	}
	return min(h[len(h)-1].Round.Number+1, maxRound)
}

// ledger joins all the records' ledgers, so that adding a record can take nothing
// away. Only a signed acceptance removes a rejection that came before it.
func (h history) ledger() Ledger {
	var all Ledger
	for _, rec := range h {
		l := rec.Ledger
		l.Withdrawn = slices.Clone(l.Withdrawn)
		for i := range l.Withdrawn {
			l.Withdrawn[i].Binding = l.Withdrawn[i].Binding && rec.signed
		}
		all.merge(l)
	}
	for _, rec := range h {
		if rec.signed && rec.Outcome.Status == review.Accept {
			// In a round that converges, a pass rejects before its own run accepts.
			origin := *cmp.Or(rec.Outcome.Origin, &rec.Run)
			all.lift(func(x Rejection) bool {
				return x.ContentKey == rec.Round.Hashes.ContentKey() &&
					(x.Round < rec.Round.Number || x.Round == rec.Round.Number && x.Run == origin && !x.Complete)
			})
		}
	}
	return all
}

// results returns what the unfinished runs of a round left. Unsigned results
// count only where the round is lost whatever they say.
func (h history) results(round Round, lost bool) review.Report {
	var kept review.Report
	for _, rec := range slices.Backward(h) {
		same := rec.Round.Number == round.Number && rec.Round.Hashes == round.Hashes && rec.Round.Layout == round.Layout
		if !same || rec.Outcome.Status != review.Failed || !lost && (!rec.signed || rec.Outcome.Rejected) {
			continue
		}
		for _, result := range rec.Outcome.Results {
			if !kept.Has(result.Unit) {
				result.Cached = true
				kept = append(kept, result)
			}
		}
	}
	return kept
}
