package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// State is all that is known of one pull request. The zero State knows nothing.
type State struct {
	Entries   []Entry
	Heads     []Head
	Used      []UsedAppeal
	Withdrawn []Withdrawal
	Ended     []EndedOverride
	// Runs has each run that paid for something, failed, or changed how a head stands.
	Runs []Tally
}

// A Store keeps the state of one pull request between runs.
type Store interface {
	Load(ctx context.Context) (State, error)
	// Save adds to what is stored. It never takes anything away.
	Save(ctx context.Context, s State) error
}

// A Head is how the last run for one commit of a pull request ended. A command's job
// prepares no change, so this is how it learns which content the commit has.
type Head struct {
	PullRequest int    `json:"pull_request"`
	SHA         string `json:"sha"`
	// Version is higher in the later of two.
	Version int `json:"version,omitempty"`
	// ContentKey and Reviewers are "" if no run got as far as the diff. Base is the
	// commit that the policy was read from.
	ContentKey string `json:"content_key,omitempty"`
	Reviewers  string `json:"reviewers,omitempty"`
	Base       string `json:"base,omitempty"`
	// NoReuse is set if the run had `reuse: false`.
	NoReuse bool `json:"no_reuse,omitempty"`

	Status review.Status `json:"status"`
	// Target is the branch that the run took it into, or "" for the default branch.
	Target string `json:"target,omitempty"`
	// Passed is set if the head's own run gave it green.
	Passed bool `json:"passed,omitempty"`
	// Failures counts its runs that ended FAILED.
	Failures int `json:"failures,omitempty"`
	// AutoMerge is set once a run has meant to enable auto-merge for it.
	AutoMerge bool `json:"auto_merge,omitempty"`
}

// Into returns the head with the pull request's target.
func (h Head) Into(pr review.PullRequest) Head {
	h.Target = pr.StoredTarget()
	return h
}

// Holds reports whether all that is known of the head is about the pull request's
// present target. Against another, the same commit is another change.
func (h Head) Holds(pr review.PullRequest) bool { return h.Version == 0 || h == h.Into(pr) }

// AppealKind is a way to answer a rejection without changing the code.
type AppealKind string

// The kinds of appeal, each with an allowance of its own.
const (
	ByRebuttal AppealKind = "rebuttal"
	ByEdit     AppealKind = "edit"
)

// An Appeal is a rebuttal, or the title and body, known by a digest of its text.
type Appeal struct {
	Kind AppealKind `json:"kind"`
	Text string     `json:"text"`
}

// A UsedAppeal notes that the passes gave a verdict with an appeal before them.
type UsedAppeal struct {
	Appeal
	ContentKey string `json:"subject"`
	// Counted is set if it opened its round, and so took from the allowance.
	Counted bool `json:"counted,omitempty"`
	// Won is set if the verdict was an acceptance.
	Won bool `json:"won,omitempty"`
}

// A Withdrawal is a blocker that a pass took back. Its Note is the reason.
type Withdrawal struct {
	review.Finding
	// Blob is what the change had made of its file at that time, as Change.Blob gives it.
	Blob string `json:"blob,omitempty"`
	// At stands in for Blob where format 1 has only the head of that time.
	At      string `json:"at,omitempty"`
	Trusted bool   `json:"binding,omitempty"`
}

// An EndedOverride notes that a push has replaced a head. That ends the overrides
// of it up to that comment, even if the branch is later forced back.
type EndedOverride struct {
	Head    string `json:"head"` // abbreviated
	Comment int64  `json:"comment"`
}

// Join returns all that either state knows. The order of joining makes no
// difference, and neither does joining a state twice.
func (s State) Join(t State) State {
	entries := union(s.Entries, t.Entries, Entry.key, laterEntry)
	return State{
		// A trusted entry is also read untrusted, from a record under an older key.
		Entries: slices.DeleteFunc(slices.Clone(entries), func(e Entry) bool {
			return !e.Trusted && slices.ContainsFunc(entries, func(twin Entry) bool { return twin.Trusted && twin.covers(e) })
		}),
		Heads: union(s.Heads, t.Heads, Head.key, func(a, b Head) Head {
			return greater(a, b, cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b))))
		}),
		Used: union(s.Used, t.Used, func(u UsedAppeal) string { return fmt.Sprint(u) }, func(a, _ UsedAppeal) UsedAppeal { return a }),
		Withdrawn: union(s.Withdrawn, t.Withdrawn, func(w Withdrawal) string { return fmt.Sprint(w.key(), w.Trusted) }, func(a, b Withdrawal) Withdrawal {
			return greater(a, b, cmp.Or(cmp.Compare(size(a.Finding), size(b.Finding)), cmp.Compare(a.Round, b.Round), cmp.Compare(a.Note, b.Note)))
		}),
		Ended: union(s.Ended, t.Ended, func(e EndedOverride) string { return e.Head }, func(a, b EndedOverride) EndedOverride {
			return greater(a, b, cmp.Compare(a.Comment, b.Comment))
		}),
		Runs: union(s.Runs, t.Runs, Tally.key, lastTally),
	}
}

// Covers reports whether t has no news for s. A fuller or a trusted copy of what s
// has is no news.
func (s State) Covers(t State) bool {
	return all(t.Entries, s.Entries, Entry.covers) &&
		all(t.Heads, s.Heads, func(a, b Head) bool { return a.key() == b.key() && a.Version >= b.Version }) &&
		all(t.Used, s.Used, func(a, b UsedAppeal) bool { return a == b }) &&
		all(t.Withdrawn, s.Withdrawn, func(a, b Withdrawal) bool { return a.key() == b.key() }) &&
		all(t.Ended, s.Ended, func(a, b EndedOverride) bool { return a.Head == b.Head && a.Comment >= b.Comment }) &&
		all(latestRuns(t.Runs, fewRuns), s.Runs, func(a, b Tally) bool { return a.key() == b.key() })
}

// Head returns what is known of one commit of a pull request.
func (s State) Head(pullRequest int, sha string) Head {
	for _, h := range s.Heads {
		if h.PullRequest == pullRequest && h.SHA == sha {
			return h
		}
	}
	return Head{PullRequest: pullRequest, SHA: sha}
}

// Noting returns the news that a head now stands like that, and is the latest. If both
// were so before, there is none. A record keeps the content of only the latest heads.
func (s State) Noting(h Head) State {
	latest := 0
	for _, other := range s.Heads {
		latest = max(latest, other.Version)
	}
	if latest > 0 && h.Version == latest && h == s.Head(h.PullRequest, h.SHA) {
		return State{}
	}
	h.Version = max(h.Version, latest) + 1
	return State{Heads: []Head{h}}
}

func (h Head) key() string { return fmt.Sprint(h.PullRequest, ":", h.SHA) }

func (w Withdrawal) key() string { return w.ID + ":" + w.Lines + ":" + w.Blob + ":" + w.At }

// union joins two lists in which a key stands for one item, and sorts them by key.
func union[T any](a, b []T, key func(T) string, merge func(T, T) T) []T {
	items := make(map[string]T, len(a)+len(b))
	for _, item := range slices.Concat(a, b) {
		k := key(item)
		if other, ok := items[k]; ok {
			item = merge(other, item)
		}
		items[k] = item
	}
	var list []T
	for _, k := range slices.Sorted(maps.Keys(items)) {
		list = append(list, items[k])
	}
	return list
}

func greater[T any](a, b T, order int) T {
	if order < 0 {
		return b
	}
	return a
}

// all reports whether each wanted item is covered by one that we have.
func all[T any](wanted, have []T, covers func(have, wanted T) bool) bool {
	return !slices.ContainsFunc(wanted, func(w T) bool {
		return !slices.ContainsFunc(have, func(h T) bool { return covers(h, w) })
	})
}
