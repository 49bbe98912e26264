package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// PleaKind is a way to answer a rejection without changing the code.
type PleaKind string

// The kinds of plea, each with an allowance of its own.
const (
	ByRebuttal PleaKind = "rebuttal"
	ByEdit     PleaKind = "edit"
)

// A Plea is a rebuttal, or the title and body, known by its text.
type Plea struct {
	Kind PleaKind `json:"kind"`
	Text string   `json:"text"` // a digest
}

// A Hearing notes that the passes gave a verdict with a plea before them.
type Hearing struct {
	Plea
	// Subject is the content and policy that it was heard with.
	Subject string `json:"subject"`
	// Counted is set when it was heard against a rejection, and used up an allowance.
	Counted bool `json:"counted,omitempty"`
	// Won is set when the verdict was an acceptance.
	Won bool `json:"won,omitempty"`
}

// latestRebuttal returns the last one written or edited by someone who may rebut.
func (s Snapshot) latestRebuttal(r Rules) *review.Rebuttal {
	var latest *order
	for _, o := range s.orders(command.Rebuttal) {
		if o.Text != "" && s.mayRebut(o.Author, r) && (latest == nil || !o.Updated.Before(latest.Updated)) {
			latest = &o
		}
	}
	if latest == nil || !r.HearRebuttals {
		return nil
	}
	return &review.Rebuttal{By: latest.Author, Text: latest.Text, URL: latest.URL}
}

func (s Snapshot) mayRebut(u review.User, r Rules) bool {
	return s.Writer(u) || r.RebuttalFrom == FromAnyone && !u.Bot ||
		r.RebuttalFrom != FromWriters && u.ID == s.PullRequest.Author.ID
}

func pleaOf(kind PleaKind, text ...string) Plea {
	for i := range text {
		text[i] = review.Squeeze(text[i])
	}
	return Plea{kind, review.Hash(text...)[:24]}
}

// unspent reports whether a plea can still be heard for the subject: it never
// was, or it won there, and only that acceptance could not be reused.
func (l Ledger) unspent(p Plea, subject string) bool {
	return !slices.ContainsFunc(l.Heard, func(h Hearing) bool {
		return h.Plea == p && (!h.Won || h.Subject != subject)
	})
}

func (l Ledger) hasHeard(p Plea) bool {
	return slices.ContainsFunc(l.Heard, func(h Hearing) bool { return h.Plea == p })
}

// allows reports whether the allowance has room for the plea. Hearing one again is free.
func (l Ledger) allows(p Plea, subject string, limit int) bool {
	counted := l.counted(p.Kind, subject)
	return len(counted) < limit || slices.Contains(counted, p)
}

func (l Ledger) counted(kind PleaKind, subject string) []Plea {
	var pleas []Plea
	for _, h := range l.Heard {
		if h.Counted && h.Kind == kind && h.Subject == subject && !slices.Contains(pleas, h.Plea) {
			pleas = append(pleas, h.Plea)
		}
	}
	return pleas
}
