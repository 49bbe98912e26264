package gate

import (
	"cmp"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// A Record is what one comment remembers for later runs. Each holds the whole
// state, so that any one that survives is enough. Its JSON is a stored format:
// see RecordVersion.
type Record struct {
	Repository  int64          `json:"repository"`
	PullRequest int            `json:"pull_request"`
	Commits     review.Commits `json:"commits"`
	Run         review.Run     `json:"run"`
	// Queue is set when a merge queue's run wrote it.
	Queue   bool           `json:"queue,omitempty"`
	Round   Round          `json:"round"`
	Outcome review.Outcome `json:"outcome"`
	Ledger  Ledger         `json:"ledger"`

	signed bool
}

// A Round is one review of new content, or of a new appeal.
type Round struct {
	// Number counts from 1. It is 0 where no review is due.
	Number int           `json:"number"`
	Hashes review.Hashes `json:"hashes"`
	Layout string        `json:"layout"`
	// Appeals opened the round, against a rejection.
	Appeals []Appeal `json:"pleas,omitempty"`
	// Open are the blockers that stood when it began.
	Open []review.Finding `json:"carried,omitempty"`
	// Previous is the last other content that got a verdict.
	Previous review.Commits `json:"previous,omitzero"`
	// Fixes is Outcome.Fixes before this round.
	Fixes int `json:"fixes,omitempty"`
}

// A Ledger is what outlives a round.
type Ledger struct {
	Rejections []Rejection  `json:"rejections,omitempty"`
	Heard      []Hearing    `json:"heard,omitempty"`
	Withdrawn  []Withdrawal `json:"withdrawn,omitempty"`
	// Ended lists the overrides that a push has ended.
	Ended []string `json:"ended,omitempty"`
}

// A Rejection stands against a contentKey until an appeal lifts it.
type Rejection struct {
	ContentKey string     `json:"subject"`
	Round      int        `json:"round"`
	Run        review.Run `json:"run"`
	// Complete is set when every pass gave a verdict.
	Complete bool             `json:"complete,omitempty"`
	Blockers []review.Finding `json:"blocking_issues,omitempty"`
}

// A Withdrawal is a blocker that a pass took back. Its Note is the reason.
type Withdrawal struct {
	review.Finding
	// Binding is set while every record that carried it was signed.
	Binding bool `json:"binding,omitempty"`
}

// Remember builds the record of an outcome, or returns nil if the work is no
// round: an override, for one, is never stored as the content's outcome.
func Remember(pr review.PullRequest, c review.Change, w Work, o review.Outcome, run review.Run, r Rules) *Record {
	if w.Round.Number == 0 {
		return nil
	}
	rec := &Record{
		Repository: pr.Repository.ID, PullRequest: pr.Number, Commits: c.Commits,
		Run: run, Queue: r.Queue, Round: w.Round, Outcome: o, Ledger: w.Ledger.after(w, o, run, r),
	}
	rec.Outcome.Failure, rec.Outcome.Results = nil, nil
	for _, result := range o.Results {
		if result.Failure != nil {
			continue
		}
		if o.Status != review.Failed {
			// Nothing resumes a finished round, and the outcome has its findings.
			result.Blockers, result.Followups, result.Answers = nil, nil, nil
		}
		rec.Outcome.Results = append(rec.Outcome.Results, result)
	}
	return rec
}

// after returns the ledger with an outcome entered.
func (l Ledger) after(w Work, o review.Outcome, run review.Run, r Rules) Ledger {
	var next Ledger
	next.merge(l)
	if o.Status != review.Failed { // until every pass has ended, another can raise it again
		for _, f := range o.Withdrawn {
			next.withdraw(Withdrawal{Finding: f, Binding: r.Key != nil && w.Standing == nil})
		}
	}
	if !o.Rejected && o.Status != review.Accept {
		return next
	}
	contentKey := w.Round.Hashes.ContentKey()
	for _, p := range w.Hearing {
		next.hear(Hearing{Appeal: p, ContentKey: contentKey, Counted: slices.Contains(w.Round.Appeals, p), Won: o.Status == review.Accept})
	}
	switch {
	case o.Rejected:
		next.reject(Rejection{contentKey, w.Round.Number, *cmp.Or(o.Origin, &run), o.Status == review.Reject, o.Blockers})
	case r.Key != nil:
		// Without a signature the next run could not tell this acceptance from a
		// forgery, so the rejection stays, and the appeal that won is heard again.
		next.lift(func(x Rejection) bool { return x.ContentKey == contentKey })
	}
	return next
}

func (l *Ledger) merge(other Ledger) {
	for _, x := range other.Rejections {
		l.reject(x)
	}
	for _, h := range other.Heard {
		l.hear(h)
	}
	for _, w := range other.Withdrawn {
		l.withdraw(w)
	}
	for _, key := range other.Ended {
		l.Ended = include(l.Ended, key)
	}
}

// reject keeps, for each contentKey, the latest round's fullest rejection.
func (l *Ledger) reject(x Rejection) {
	old := l.rejection(x.ContentKey)
	switch {
	case old == nil:
		l.Rejections = append(l.Rejections, x)
	case cmp.Or(cmp.Compare(x.Round, old.Round), compareBool(x.Complete, old.Complete), cmp.Compare(len(x.Blockers), len(old.Blockers))) > 0:
		*old = x
	}
}

func (l *Ledger) rejection(contentKey string) *Rejection {
	if i := slices.IndexFunc(l.Rejections, func(x Rejection) bool { return x.ContentKey == contentKey }); i >= 0 {
		return &l.Rejections[i]
	}
	return nil
}

func (l *Ledger) lift(lifted func(Rejection) bool) {
	l.Rejections = slices.DeleteFunc(l.Rejections, lifted)
}

func (l *Ledger) hear(h Hearing) { l.Heard = include(l.Heard, h) }

func (l *Ledger) withdraw(w Withdrawal) {
	i := slices.IndexFunc(l.Withdrawn, func(old Withdrawal) bool { return old.ID == w.ID })
	switch {
	case i < 0:
		l.Withdrawn = append(l.Withdrawn, w)
	case w.Binding:
		l.Withdrawn[i] = w
	}
}

func include[T comparable](list []T, item T) []T {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}

func compareBool(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
