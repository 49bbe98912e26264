package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// AppealKind is a way to answer a rejection without changing the code.
type AppealKind string

// The kinds of appeal, each with an allowance of its own.
const (
	ByRebuttal AppealKind = "rebuttal"
	ByEdit     AppealKind = "edit"
)

// An Appeal is a rebuttal, or the title and body, known by its text.
type Appeal struct {
	Kind AppealKind `json:"kind"`
	Text string     `json:"text"` // a digest
}

// A Hearing notes that the passes gave a verdict with an appeal before them.
type Hearing struct {
	Appeal
	// ContentKey is the content and policy that it was heard with.
	ContentKey string `json:"subject"`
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

func appealOf(kind AppealKind, text ...string) Appeal {
	for i := range text {
		text[i] = review.Squeeze(text[i])
	}
	return Appeal{kind, review.Hash(text...)[:24]}
}

// unused reports whether an appeal can still be heard for the contentKey: it never
// was, or it won there, and only that acceptance could not be reused.
func (l Ledger) unused(p Appeal, contentKey string) bool {
	return !slices.ContainsFunc(l.Heard, func(h Hearing) bool {
		return h.Appeal == p && (!h.Won || h.ContentKey != contentKey)
	})
}

func (l Ledger) hasHeard(p Appeal) bool {
	return slices.ContainsFunc(l.Heard, func(h Hearing) bool { return h.Appeal == p })
}

// allows reports whether the allowance has room for the appeal. Hearing one again is free.
func (l Ledger) allows(p Appeal, contentKey string, limit int) bool {
	counted := l.counted(p.Kind, contentKey)
	return len(counted) < limit || slices.Contains(counted, p)
}

func (l Ledger) counted(kind AppealKind, contentKey string) []Appeal {
	var appeals []Appeal
	for _, h := range l.Heard {
		if h.Counted && h.Kind == kind && h.ContentKey == contentKey && !slices.Contains(appeals, h.Appeal) {
			appeals = append(appeals, h.Appeal)
		}
	}
	return appeals
}
