package review

import (
	"slices"
	"strings"
)

const findingPrefix = "finding:"

// FateTopic is the topic of a reply that says what has become of a thread's finding.
const FateTopic Topic = "fate"

// FindingTopic is the topic of the comment that opens a finding's thread.
func FindingTopic(id string) Topic { return Topic(findingPrefix + id) }

// A Discussion is the review thread that we opened on one finding.
type Discussion struct {
	Thread
	// Finding is that finding's id.
	Finding string
	// Said is what we have said of it there, the first comment included.
	Said []Post
}

// Discussions picks out the threads that one of our identities opened on a finding.
func Discussions(threads []Thread, advisory bool, ours func(User) bool) (found []Discussion) {
	for _, t := range threads {
		first := Posts(t.Comments[:1], advisory, ours)
		if len(first) == 0 {
			continue
		}
		if id, ok := strings.CutPrefix(string(first[0].Topic), findingPrefix); ok {
			fates := slices.DeleteFunc(Posts(t.Comments[1:], advisory, ours), func(p Post) bool { return p.Topic != FateTopic })
			found = append(found, Discussion{t, id, append(first, fates...)})
		}
	}
	return found
}

// A Fate is what a verdict makes of a finding.
type Fate string

// The fates. A finding is Gone if the verdict does not name it.
const (
	Blocking  Fate = "blocking"
	Postponed Fate = "postponed"
	Fixed     Fate = "fixed"
	Withdrawn Fate = "withdrawn"
	Refuted   Fate = "refuted"
	Gone      Fate = "gone"
)

// Cleared reports whether there is nothing left to do about the finding.
func (f Fate) Cleared() bool { return f != Blocking && f != Postponed }

// FateOf returns what the outcome says of the finding with that id, and the finding as it has it.
func (o Outcome) FateOf(id string) (Fate, Finding) {
	fates := []Fate{Blocking, Fixed, Withdrawn, Refuted, Postponed}
	for n, list := range [][]Finding{o.Blockers, o.Fixed, o.Withdrawn, o.Refuted, o.Followups} {
		if i := slices.IndexFunc(list, func(f Finding) bool { return f.Is(id) }); i >= 0 {
			return fates[n], list[i]
		}
	}
	return Gone, Finding{}
}
