package history

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// An Entry is one run's work on one round.
type Entry struct {
	Ref
	// Verdicts counts the units that the run has paid for. Of two copies of one version, the later has more.
	Verdicts int
	// Trusted is set if this run made it, or read it under our signature.
	Trusted     bool
	PullRequest int
	Run         review.Run
	Round       Round
	// Outcome has the status FAILED until every unit has a verdict. Until then it has
	// the results that a rerun can go on from, and only the blockers that they gave.
	Outcome review.Outcome
	// Lost counts the blockers that it had, and that cannot be read any more.
	Lost int
}

// A Ref names one version of an entry. The version rises whenever its blockers may have
// changed, and not with a unit that only approves.
type Ref struct {
	ID      string `json:"id"`
	Version int    `json:"version,omitempty"`
}

// A Round is one review of new content, or of a new appeal. Several runs can work on it.
type Round struct {
	// ID is a digest of what the round follows, its hashes and its appeals.
	ID string `json:"id,omitempty"`
	// Number counts from 1, and is what people see.
	Number     int            `json:"number"`
	ContentKey string         `json:"content_key,omitempty"`
	Hashes     review.Hashes  `json:"hashes,omitzero"`
	Commits    review.Commits `json:"commits,omitzero"`
	// Follows names the entries whose blockers were put to it.
	Follows []Ref `json:"follows,omitempty"`
	// Appeals opened it, against a rejection. Heard is all that its passes had before them.
	Appeals []Appeal `json:"appeals,omitempty"`
	Heard   []Appeal `json:"heard,omitempty"`
	// Previous is the last other content that got a verdict.
	Previous review.Commits `json:"previous,omitzero"`
}

// Finished reports whether every unit gave a verdict.
func (e Entry) Finished() bool { return e.Outcome.Status != review.Failed }

// Follows reports whether the other's blockers, all of them, were put to this entry.
func (e Entry) Follows(other Entry) bool {
	return slices.ContainsFunc(e.Round.Follows, func(r Ref) bool { return r.ID == other.ID && r.Version >= other.Version })
}

// closes reports whether the entry has answered for the other. Anyone who can edit a
// comment can make up an untrusted entry, so such a one closes no trusted entry.
func (e *Entry) closes(other *Entry) bool {
	return e.Finished() && (e.Trusted || !other.Trusted) && e.ID != other.ID && e.Follows(*other)
}

// Open returns the entries that no later round has answered for, oldest first. Their
// blockers are the open ones.
func (s State) Open() []Entry {
	return s.entries(func(e *Entry) bool { return !s.closed(e, false) })
}

// Rejections returns the entries whose rejection of that content stands, oldest
// first. Only a round on the same content can lift one.
func (s State) Rejections(contentKey string) []Entry {
	return s.entries(func(e *Entry) bool { return e.Round.ContentKey == contentKey && s.stands(e) })
}

func (s State) stands(e *Entry) bool { return e.Outcome.Rejected && !s.closed(e, true) }

func (s State) closed(e *Entry, onSameContent bool) bool {
	for i := range s.Entries {
		later := &s.Entries[i]
		if (!onSameContent || later.Round.ContentKey == e.Round.ContentKey) && later.closes(e) {
			return true
		}
	}
	return false
}

func (s State) entries(keep func(*Entry) bool) (list []Entry) {
	for i := range s.Entries {
		if keep(&s.Entries[i]) {
			list = append(list, s.Entries[i])
		}
	}
	slices.SortStableFunc(list, func(a, b Entry) int { return cmp.Compare(a.Round.Number, b.Round.Number) })
	return list
}

// Blockers lists those of some entries, each once, as the latest entry has it.
func Blockers(entries []Entry) (list []review.Finding) {
	for _, e := range slices.Backward(entries) {
		for _, f := range e.Outcome.Blockers {
			list = review.Add(list, f)
		}
	}
	return list
}

func (e Entry) key() string { return fmt.Sprint(e.ID, ":", e.Trusted) }

func (e Entry) covers(other Entry) bool { return e.ID == other.ID && e.compare(other) >= 0 }

func (e Entry) compare(other Entry) int {
	return cmp.Or(cmp.Compare(e.Version, other.Version), cmp.Compare(e.Verdicts, other.Verdicts))
}

// Empty reports whether the entry has no verdict of any kind, and so nothing to remember.
func (e Entry) Empty() bool { return e.Version == 0 && e.Verdicts == 0 }

// laterEntry picks the later version. Two copies of one version differ in how much a
// record had room for; and format 1 does not say what a round follows, so that is
// worked out from whichever of its comments are left.
func laterEntry(a, b Entry) Entry {
	if order := a.compare(b); order != 0 {
		return greater(a, b, order)
	}
	e := greater(a, b, cmp.Or(cmp.Compare(b.Lost, a.Lost), cmp.Compare(a.size(), b.size()), cmp.Compare(a.PullRequest, b.PullRequest)))
	if !slices.Equal(a.Round.Follows, b.Round.Follows) {
		e.Round.Follows = JoinRefs(a.Round.Follows, b.Round.Follows)
	}
	return e
}

// JoinRefs lists the latest version of each entry that is named.
func JoinRefs(a, b []Ref) []Ref {
	return union(a, b, func(r Ref) string { return r.ID }, func(a, b Ref) Ref { return greater(a, b, cmp.Compare(a.Version, b.Version)) })
}

func (e Entry) size() int {
	o := e.Outcome
	n := len(e.Round.Hashes.Content) + size(o.Blockers...) + size(o.Followups...) + size(o.Fixed...) + size(o.Withdrawn...)
	for _, r := range o.Results {
		n += 1 + len(r.Summary) + len(r.RebuttalResponse) + len(r.Tried) + len(r.Diagram) + size(r.Blockers...) + size(r.Followups...)
	}
	return n
}

func size(findings ...review.Finding) (n int) {
	for i := range findings {
		f := &findings[i]
		n += 1 + len(f.Title) + len(f.Evidence) + len(f.Explanation) + len(f.Suggestion) + len(f.Note) + len(f.Trigger) + len(f.Reproduction)
	}
	return n
}
