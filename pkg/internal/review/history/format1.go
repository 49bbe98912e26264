package history

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// record1 is format 1: one round, and a ledger of what outlives a round. It is only read.
type record1 struct {
	Address
	Commits review.Commits `json:"commits"`
	Run     review.Run     `json:"run"`
	Round   Round1         `json:"round"`
	Outcome storedOutcome  `json:"outcome"`
	Ledger  Ledger1        `json:"ledger"`

	signed bool
}

// Round1 is a round in format 1, of a record or of an admission.
type Round1 struct {
	Number   int              `json:"number"`
	Hashes   review.Hashes    `json:"hashes"`
	Appeals  []Appeal         `json:"pleas"`
	Open     []review.Finding `json:"carried"`
	Previous review.Commits   `json:"previous"`
	Fixes    int              `json:"fixes"`
}

// Ledger1 is what outlived a round in format 1.
type Ledger1 struct {
	Rejections []Rejection1 `json:"rejections"`
	Used       []UsedAppeal `json:"heard"`
	Withdrawn  []Withdrawal `json:"withdrawn"`
	// Ended has an override's comment id and short head, with a colon between.
	Ended []string `json:"ended"`
}

// Rejection1 is a rejection in format 1.
type Rejection1 struct {
	ContentKey string           `json:"subject"`
	Round      int              `json:"round"`
	Run        review.Run       `json:"run"`
	Complete   bool             `json:"complete"`
	Blockers   []review.Finding `json:"blocking_issues"`
}

// Entry is the rejection as format 2 knows it.
func (x Rejection1) Entry() Entry {
	o := review.Outcome{Rejected: true, Blockers: x.Blockers}
	if x.Complete {
		o.Status, o.Basis = review.Reject, review.Reviewed
	}
	return entry1(x.Round, x.ContentKey, x.Run, o)
}

// RoundID1 is the id of a round of format 1, which knew a round by its number.
func RoundID1(number int, contentKey string) string {
	return review.Hash(strconv.Itoa(number), contentKey)[:12]
}

// entry1 gives the same id to every record's copy of one run's work on a round.
func entry1(number int, contentKey string, run review.Run, o review.Outcome) Entry {
	number = min(max(number, 1), maxCount)
	e := Entry{Run: run, Outcome: o, Round: Round{ID: RoundID1(number, contentKey), Number: number, ContentKey: contentKey}}
	e.ID = review.Hash(e.Round.ID, fmt.Sprint(run))[:12]
	e.Version = map[review.Status]int{review.Failed: len(o.Results), review.Accept: maxCount - 1, review.Reject: maxCount}[o.Status]
	if !e.Finished() {
		e.Outcome.Blockers = slices.DeleteFunc(slices.Clone(o.Blockers), func(f review.Finding) bool { return f.Unanswered })
	}
	return e
}

// fold1 migrates the records of format 1, and the headers of the posts around them.
func fold1(records []record1, conversations []Conversation) State {
	slices.SortStableFunc(records, func(a, b record1) int { return cmp.Compare(a.Round.Number, b.Round.Number) })
	var s State
	// answered has, by entry, the blockers that were put to it.
	answered := map[string][]review.Finding{}
	withdrawnAt := map[string]string{}
	for _, rec := range records {
		entries := rec.entries()
		answered[entries[0].ID] = rec.Round.Open
		for _, e := range entries {
			e.PullRequest, e.Trusted = rec.PullRequest, rec.signed
			s.Entries = append(s.Entries, e)
		}
		for _, f := range rec.Outcome.Withdrawn {
			if rec.signed && rec.Outcome.Origin == nil {
				withdrawnAt[f.ID] = rec.Commits.Head
			}
		}
		for _, w := range rec.Ledger.Withdrawn {
			// Without the head of that time, nobody can tell whether its file has changed.
			w.Blob, w.At = "", withdrawnAt[w.ID]
			w.Trusted = w.Trusted && rec.signed && w.At != ""
			s.Withdrawn = append(s.Withdrawn, w)
		}
		for _, key := range rec.Ledger.Ended {
			id, head, _ := strings.Cut(key, ":")
			comment, _ := strconv.ParseInt(id, 10, 64) // a damaged one ends nothing
			s.Ended = append(s.Ended, EndedOverride{Head: head, Comment: comment})
		}
		s.Used = append(s.Used, rec.Ledger.Used...)
	}
	for _, c := range conversations {
		s.add(heads1(c, records))
	}
	return s.Join(State{}).linked(answered)
}

// entries returns the record's own entry, and then those that it tells of.
func (rec record1) entries() []Entry {
	o, _ := rec.Outcome.read(nil)
	own := entry1(rec.Round.Number, rec.Round.Hashes.ContentKey(), *cmp.Or(rec.Outcome.Origin, &rec.Run), o)
	own.Round.Hashes, own.Round.Commits, own.Round.Appeals, own.Round.Previous = rec.Round.Hashes, rec.Commits, rec.Round.Appeals, rec.Round.Previous
	entries := []Entry{own}
	for _, x := range rec.Ledger.Rejections {
		entries = append(entries, x.Entry())
	}
	if !own.Finished() && rec.Round.Number > 1 {
		// An unfinished entry closes nothing. This one stands for the round before it,
		// whose own record may have been overwritten.
		before := entry1(rec.Round.Number-1, "", review.Run{}, review.Outcome{Status: review.Reject, Blockers: rec.Round.Open, Fixes: rec.Round.Fixes})
		before.Round.Commits = rec.Round.Previous
		entries = append(entries, before)
	}
	return entries
}

// linked works out what each entry follows. In format 1 a round followed all those
// with a lower number, and a rerun followed the earlier runs whose blockers it knew.
func (s State) linked(answered map[string][]review.Finding) State {
	s.Entries = s.entries(func(*Entry) bool { return true })
	for i := range s.Entries {
		e := &s.Entries[i]
		for j := range s.Entries {
			old := &s.Entries[j]
			sameContent := old.Round.ContentKey == e.Round.ContentKey
			rerun := old.Round.ID == e.Round.ID && cmp.Or(cmp.Compare(old.Run.ID, e.Run.ID), cmp.Compare(old.Run.Attempt, e.Run.Attempt)) < 0 &&
				len(review.Without(old.Outcome.Blockers, slices.Concat(answered[e.ID], e.Outcome.Blockers))) == 0
			if e.Finished() && (old.Round.Number < e.Round.Number || rerun) && !s.closed(old, sameContent) {
				e.Round.Follows = JoinRefs(e.Round.Follows, []Ref{old.Ref})
			}
		}
	}
	return s
}

// heads1 reads what format 1 kept in the headers. Any post's header shows that its head was there.
func heads1(c Conversation, records []record1) (s State) {
	heads := map[string]Head{}
	var last review.Post
	for _, post := range c.Posts {
		if post.Header.Head == "" {
			continue
		}
		h := heads[post.Header.Head]
		var header struct {
			Failures  int  `json:"failures"`
			Withheld  bool `json:"withheld"`
			AutoMerge bool `json:"auto_merge"`
		}
		if post.Topic == review.AggregateTopic && json.Unmarshal([]byte(review.Hidden(post.Body, review.HeaderLine)), &header) == nil {
			h.Status, h.Failures, h.AutoMerge = post.Header.Status, min(header.Failures, maxCount), h.AutoMerge || header.AutoMerge
			h.Passed, last = h.Status == review.Accept && !header.Withheld, post
		}
		heads[post.Header.Head] = h
	}
	for _, rec := range records {
		if h := heads[rec.Commits.Head]; rec.Address == c.Address {
			h.ContentKey, h.Reviewers, h.Base = rec.Round.Hashes.ContentKey(), rec.Round.Hashes.Reviewers, rec.Commits.Base
			heads[rec.Commits.Head] = h
		}
	}
	isFormat1 := post1(last)
	for sha, h := range heads {
		h.PullRequest, h.SHA = c.PullRequest, sha
		s.Heads = append(s.Heads, h)
		if isFormat1 && sha != last.Header.Head {
			s.Ended = append(s.Ended, EndedOverride{Head: review.Short(sha), Comment: last.ID})
		}
	}
	return s
}

// post1 reports whether the post is a comment that format 1 wrote. A review has no node id here.
func post1(post review.Post) bool {
	return post.NodeID != "" && !strings.HasPrefix(review.Hidden(post.Body, review.RecordLine), "2:")
}
