package history

import (
	"encoding/json"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// maxCount bounds a record's numbers, so that a forged one cannot make the next overflow.
const maxCount = 1 << 30

// record2 is the stored form of a State. Later releases may add fields to it, and
// must go on reading these. Findings and results are as report.json has them.
type record2 struct {
	Address
	Entries   []storedEntry   `json:"entries,omitempty"`
	Heads     []Head          `json:"heads,omitempty"`
	Used      []UsedAppeal    `json:"used,omitempty"`
	Withdrawn []Withdrawal    `json:"withdrawn,omitempty"`
	Ended     []EndedOverride `json:"ended,omitempty"`
	Runs      []Tally         `json:"runs,omitempty"`
}

type storedEntry struct {
	Ref
	Verdicts int `json:"verdicts,omitempty"`
	// Trusted counts only in a record that is signed.
	Trusted     bool          `json:"trusted,omitempty"`
	PullRequest int           `json:"pull_request,omitempty"`
	Run         review.Run    `json:"run,omitzero"`
	Round       Round         `json:"round"`
	Outcome     storedOutcome `json:"outcome"`
	Lost        int           `json:"lost,omitempty"`
}

// storedOutcome serves both formats. Only the second has blockers on pages.
type storedOutcome struct {
	Status    review.Status    `json:"status"`
	Basis     review.Basis     `json:"basis,omitempty"`
	Rejected  bool             `json:"rejected,omitempty"`
	Blockers  []review.Finding `json:"blocking_issues,omitempty"`
	Paged     []string         `json:"paged,omitempty"`
	Followups []review.Finding `json:"followup_recommendations,omitempty"`
	Fixed     []review.Finding `json:"fixed,omitempty"`
	Withdrawn []review.Finding `json:"withdrawn,omitempty"`
	Refuted   []review.Finding `json:"refuted,omitempty"`
	Results   []storedResult   `json:"results,omitempty"`
	ByModel   bool             `json:"by_model,omitempty"`
	Fixes     int              `json:"fixes,omitempty"`
	Converged bool             `json:"converged,omitempty"`
	Scope     *review.Scope    `json:"scope,omitempty"`
	Origin    *review.Run      `json:"origin,omitempty"`
}

type storedResult struct {
	review.Result
	Paged []string `json:"paged,omitempty"`
}

// A page is the stored form of an overflow comment: blockers, which a record names
// by their digests.
type page []review.Finding

const pageLine = "blockers:2:"

func digest(f review.Finding) string {
	raw, _ := json.Marshal(f) // the type is plain
	return review.Hash(string(raw))[:12]
}

// shelf has the blockers that are on pages, by digest.
type shelf map[string]review.Finding

func readPages(conversations []Conversation) shelf {
	found := shelf{}
	for _, c := range conversations {
		for _, post := range c.Posts {
			if p := (page{}); post.Topic == review.OverflowTopic && unpack(review.Hidden(post.Body, pageLine), &p) {
				for _, f := range p {
					found[digest(f)] = f
				}
			}
		}
	}
	return found
}

// split parts the blockers that are on a page from the rest.
func (s shelf) split(blockers []review.Finding) (here []review.Finding, paged []string) {
	if len(s) == 0 {
		return blockers, nil
	}
	for _, f := range blockers {
		if d := digest(f); s[d].ID == "" {
			here = append(here, f)
		} else {
			paged = append(paged, d)
		}
	}
	return here, paged
}

// gather undoes split, and counts the blockers whose page is gone.
func (s shelf) gather(here []review.Finding, paged []string) (blockers []review.Finding, lost int) {
	for _, d := range paged {
		if f, ok := s[d]; ok {
			blockers = append(blockers, f)
		} else {
			lost++
		}
	}
	return append(blockers, here...), lost
}

func newRecord(at Address, s State, pages shelf) record2 {
	rec := record2{Address: at, Heads: s.Heads, Used: s.Used, Withdrawn: s.Withdrawn, Ended: s.Ended, Runs: s.Runs}
	for _, e := range s.Entries {
		o := e.Outcome
		stored := storedOutcome{
			Status: o.Status, Basis: o.Basis, Rejected: o.Rejected, Followups: o.Followups,
			Fixed: o.Fixed, Withdrawn: o.Withdrawn, Refuted: o.Refuted, ByModel: o.ByModel, Fixes: o.Fixes, Converged: o.Converged, Scope: o.Scope,
		}
		stored.Blockers, stored.Paged = pages.split(o.Blockers)
		for _, r := range o.Results {
			result := storedResult{Result: r}
			result.Blockers, result.Paged = pages.split(r.Blockers)
			stored.Results = append(stored.Results, result)
		}
		rec.Entries = append(rec.Entries, storedEntry{e.Ref, e.Verdicts, e.Trusted, e.PullRequest, e.Run, e.Round, stored, e.Lost})
	}
	return rec
}

func (rec record2) state(signed bool, pages shelf) State {
	s := State{Heads: rec.Heads, Used: rec.Used, Withdrawn: rec.Withdrawn, Ended: rec.Ended, Runs: rec.Runs}
	s.Heads = slices.DeleteFunc(s.Heads, func(h Head) bool { return max(h.Version, h.Failures) > maxCount })
	for i := range s.Withdrawn {
		s.Withdrawn[i].Trusted = s.Withdrawn[i].Trusted && signed
	}
	for _, stored := range rec.Entries {
		e := Entry{Ref: stored.Ref, Verdicts: stored.Verdicts, Trusted: stored.Trusted && signed, PullRequest: stored.PullRequest, Run: stored.Run, Round: stored.Round}
		e.Outcome, e.Lost = stored.Outcome.read(pages)
		e.Lost += min(max(stored.Lost, 0), maxCount)
		e.Round.Number = min(max(e.Round.Number, 1), maxCount)
		s.Entries = append(s.Entries, e)
	}
	return s
}

func (stored storedOutcome) read(pages shelf) (o review.Outcome, lost int) {
	o = review.Outcome{
		Status: stored.Status, Basis: stored.Basis, Rejected: stored.Rejected, Followups: stored.Followups,
		Fixed: stored.Fixed, Withdrawn: stored.Withdrawn, Refuted: stored.Refuted, ByModel: stored.ByModel, Fixes: stored.Fixes, Converged: stored.Converged, Scope: stored.Scope,
	}
	o.Blockers, lost = pages.gather(stored.Blockers, stored.Paged)
	for _, r := range stored.Results {
		var missing int
		if r.Blockers, missing = pages.gather(r.Blockers, r.Paged); missing == 0 && r.Failure == nil {
			o.Results = append(o.Results, r.Result)
		}
	}
	return o, lost
}
