package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// shrunk returns a smaller record, giving up more at each step: long texts, then
// what only saves a model call, then the tail of each list of findings, and last
// the oldest entries of the ledger. No step makes a record more favourable: the
// status stays, and a unit's result is kept with all its blockers or not at all.
func (rec Record) shrunk(step int) Record {
	o, l := &rec.Outcome, &rec.Ledger
	switch step {
	case 0:
		rec.eachList(func(list []review.Finding) []review.Finding { return abridge(list, 600) })
		o.Results = abridgeResults(o.Results, 600)
	case 1:
		rec.eachList(func(list []review.Finding) []review.Finding { return abridge(list, 120) })
		o.Results = abridgeResults(o.Results, 0)
	case 2:
		o.Results, o.Fixed, o.Withdrawn = nil, nil, nil
		l.Rejections = slices.Clone(l.Rejections)
		for i, x := range l.Rejections {
			if x.ContentKey != rec.Round.Hashes.ContentKey() {
				l.Rejections[i].Blockers = x.Blockers[:min(len(x.Blockers), 1)]
			}
		}
	default:
		longest := 0
		rec.eachList(func(list []review.Finding) []review.Finding {
			longest = max(longest, len(list))
			return list[:min(len(list), len(list)*3/4+1)]
		})
		l.Withdrawn = newest(l.Withdrawn)
		if longest <= 4 {
			rec.eachList(func([]review.Finding) []review.Finding { return nil })
		}
		if longest == 0 {
			l.Rejections, l.Heard, l.Ended = newest(l.Rejections), newest(l.Heard), newest(l.Ended)
		}
		if longest == 0 && len(l.Rejections)+len(l.Heard)+len(l.Ended)+len(l.Withdrawn) == 0 {
			// Only what was copied from a forged record can still be too long.
			rec.Round = Round{Number: rec.Round.Number}
			rec.Outcome = review.Outcome{}
		}
	}
	return rec
}

// eachList replaces every list of findings outside the results, without writing
// to anything that the record shares with its caller.
func (rec *Record) eachList(change func([]review.Finding) []review.Finding) {
	o := &rec.Outcome
	for _, list := range []*[]review.Finding{&rec.Round.Open, &o.Blockers, &o.Followups, &o.Fixed, &o.Withdrawn} {
		*list = change(*list)
	}
	rec.Ledger.Rejections = slices.Clone(rec.Ledger.Rejections)
	for i, x := range rec.Ledger.Rejections {
		rec.Ledger.Rejections[i].Blockers = change(x.Blockers)
	}
	var withdrawn []Withdrawal
	for _, w := range rec.Ledger.Withdrawn {
		for _, f := range change([]review.Finding{w.Finding}) {
			withdrawn = append(withdrawn, Withdrawal{f, w.Binding})
		}
	}
	rec.Ledger.Withdrawn = withdrawn
}

func newest[T any](list []T) []T { return list[(len(list)+3)/4:] }

func abridge(list []review.Finding, limit int) []review.Finding {
	list = slices.Clone(list)
	for i := range list {
		f := &list[i]
		for _, s := range []*string{&f.Title, &f.Evidence, &f.Explanation, &f.Suggestion, &f.Note} {
			*s = text.Clip(*s, limit)
		}
	}
	return list
}

func abridgeResults(results review.Report, limit int) review.Report {
	results = slices.Clone(results)
	for i := range results {
		r := &results[i]
		r.Blockers, r.Followups = abridge(r.Blockers, max(limit, 120)), abridge(r.Followups, max(limit, 120))
		r.Diagram = ""
		for _, s := range []*string{&r.Summary, &r.RebuttalResponse, &r.Tried, &r.Assessment.MergeAdvice} {
			*s = text.Clip(*s, limit)
		}
	}
	return results
}
