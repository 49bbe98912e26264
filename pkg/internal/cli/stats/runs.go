package stats

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// A run is a tally, or what stands in for one.
type run struct {
	history.Tally
	source source
}

// source says how a run is known.
type source int

const (
	tallied source = iota
	// derived is from a record without tallies, or from its comment's header.
	derived
	// remnant is a round whose own record was overwritten. A later one has its status
	// and sometimes its blockers, but not its time or its cost.
	remnant
	// unfinished has only the cost of some units. Their run was killed, is still going,
	// or has failed, which its head's count of failures then tells.
	unfinished
)

// unrecorded is the cause of a failure that has no tally.
const unrecorded fault.Kind = "unrecorded"

// recall lists a pull request's runs, oldest first, and the blockers that were withdrawn
// on its branch. It also counts the records that it cannot read.
func recall(c history.Conversation) (runs []run, withdrawn []review.Finding, unreadable int) {
	// In this order, the posts up to one of them are what was known when it was written.
	c.Posts = slices.SortedStableFunc(slices.Values(c.Posts), func(a, b review.Post) int { return a.Updated.Compare(b.Updated) })
	pages := slices.DeleteFunc(slices.Clone(c.Posts), func(p review.Post) bool { return p.Topic != review.OverflowTopic })
	m := memory{Conversation: c, entries: map[string]sighting{}, failures: map[string]failures{}}
	for _, post := range c.Posts {
		// Each is folded alone. Together, a round's record could give way to the copy in a
		// rerun's, which says that nothing was paid, and none would have a time.
		s := m.fold(append(slices.Clip(pages), post))
		if len(s.Entries)+len(s.Runs) == 0 && post.Header.Status != review.Failed && review.Hidden(post.Body, review.RecordLine) != "" && !unreviewed(post) {
			unreadable++
		}
		m.note(post, s)
	}
	for _, t := range m.joined.Runs {
		if t.PullRequest == c.PullRequest {
			runs = append(runs, run{t, tallied})
		}
	}
	runs = m.withFailures(m.withHeaders(m.withEntries(runs)))
	for i := range runs {
		runs[i].Tally = bounded(runs[i].Tally)
	}
	// Within one second, what has no round is an override, and comes last.
	slices.SortStableFunc(runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.At, b.At), cmp.Compare(cmp.Or(a.Round, math.MaxInt), cmp.Or(b.Round, math.MaxInt)), cmp.Compare(a.Status, b.Status))
	})
	for _, w := range m.joined.Withdrawn {
		withdrawn = append(withdrawn, w.Finding)
	}
	return runs, withdrawn, unreadable
}

// A memory is what a conversation's records say.
type memory struct {
	history.Conversation
	// joined has only tallies and withdrawals.
	joined   history.State
	entries  map[string]sighting // by id
	failures map[string]failures // by head, abbreviated
}

// A sighting is the best copy of an entry.
type sighting struct {
	history.Entry
	// at is about when its run ended, and first is the oldest post that has any copy.
	at    int64
	first review.Post
}

// failures counts a head's FAILED runs. at is when a record first told of one.
type failures struct {
	count int
	at    int64
}

func (m *memory) fold(posts []review.Post) history.State {
	s, _ := history.Fold([]history.Conversation{{Address: m.Address, Posts: posts}}, nil)
	return s
}

func (m *memory) note(post review.Post, s history.State) {
	m.joined = m.joined.Join(history.State{Runs: s.Runs, Withdrawn: s.Withdrawn})
	for _, e := range s.Entries {
		best, seen := m.entries[e.ID]
		switch {
		case seen && !better(e, best.Entry):
		case seen && best.at <= post.Created.Unix(), firstWord(post, s):
			// The run made this post, so an edit of it is a rerun's.
			best.Entry, best.at = e, post.Created.Unix()
		default:
			best.Entry, best.at = e, post.Updated.Unix()
		}
		if !seen || post.Created.Before(best.first.Created) {
			best.first = post
		}
		m.entries[e.ID] = best
	}
	for _, h := range s.Heads {
		if f := m.failures[review.Short(h.SHA)]; h.PullRequest == m.PullRequest && h.Failures > f.count {
			m.failures[review.Short(h.SHA)] = failures{h.Failures, cmp.Or(f.at, post.Updated.Unix())}
		}
	}
}

// firstWord reports whether a verdict's record knows of nothing but one run of the first round.
func firstWord(post review.Post, s history.State) bool {
	return post.Topic.IsVerdict() && len(s.Entries) == 1 && s.Entries[0].Round.Number == 1 &&
		!slices.ContainsFunc(s.Heads, func(h history.Head) bool { return h.Failures > 0 })
}

func better(a, b history.Entry) bool {
	if a.Version == b.Version && whole(a) != whole(b) {
		return whole(a)
	}
	return cmp.Or(cmp.Compare(a.Version, b.Version), cmp.Compare(a.Outcome.Results.Spent().Requests, b.Outcome.Results.Spent().Requests)) > 0
}

// whole reports whether a copy is as its own run wrote it. A later round cuts it short,
// and a run that reuses it drops what was paid.
func whole(e history.Entry) bool {
	return e.Round.Commits.Head != "" && e.Outcome.Basis != review.Reused
}

// withEntries adds the entries that have no tally.
func (m *memory) withEntries(runs []run) []run {
	for _, id := range slices.Sorted(maps.Keys(m.entries)) {
		e := m.entries[id]
		t := history.Tally{Entry: id, PullRequest: e.PullRequest, At: e.at, Head: review.Short(e.Round.Commits.Head), Round: e.Round.Number}
		switch {
		case e.PullRequest != m.PullRequest, !m.isWork(e.Entry), slices.ContainsFunc(runs, func(r run) bool { return r.Entry == id }):
		case !e.Finished():
			t.Usage = spent(e.Outcome.Results)
			runs = append(runs, run{t, unfinished})
		case whole(e.Entry):
			t = t.Counting(e.Outcome)
			t.Usage = spent(e.Outcome.Results)
			runs = append(runs, run{t, derived})
		case e.first.Updated.After(e.first.Created):
			// If no post was overwritten, the round was on an earlier pull request from
			// this branch: format 1 does not say which.
			t = t.Counting(review.Outcome{Status: e.Outcome.Status, Basis: e.Outcome.Basis, Blockers: e.Outcome.Blockers})
			t.At = e.first.Created.Unix()
			runs = append(runs, run{t, remnant})
		}
	}
	return runs
}

// isWork reports whether a run made the entry. One without content only stands for
// something that was lost. One that follows a finished entry of its own round is a
// copy of that, which carries its verdict over a push that changed nothing.
func (m *memory) isWork(e history.Entry) bool {
	return e.Round.ContentKey != "" && !slices.ContainsFunc(e.Round.Follows, func(r history.Ref) bool {
		earlier := m.entries[r.ID]
		return earlier.Finished() && earlier.Round.ID == e.Round.ID && earlier.Run == e.Run
	})
}

// spent does not take a result without a cost for free: old ones do not mark what had no price.
func spent(results review.Report) (total review.Usage) {
	for _, r := range results {
		u := review.Report{r}.Spent()
		if u.CostUSD == 0 {
			u.Unpriced = u.Tokens()
		}
		total = total.Plus(u)
	}
	return total
}

// withHeaders adds the verdicts that only a comment's header has, since no review was due.
func (m *memory) withHeaders(runs []run) []run {
	for i, post := range m.Posts {
		h := post.Header
		t := history.Tally{PullRequest: m.PullRequest, At: post.Updated.Unix(), Head: review.Short(h.Head), Round: h.Round, Status: h.Status, Basis: cmp.Or(basisOf(post), review.Reused)}
		if post.Topic != review.AggregateTopic || h.Status == review.Failed || slices.ContainsFunc(runs, func(r run) bool { return r.Head == t.Head && r.Status == t.Status }) {
			continue
		}
		if t.Basis == review.Overridden {
			t.Overridden = len(history.Blockers(m.fold(m.Posts[:i+1]).Open()))
		}
		runs = append(runs, run{t, derived})
	}
	return runs
}

// basisOf tells from a comment without tallies why nothing was reviewed. Only its words
// say so, in the line after the marker and the heading, where no one else's text can start.
func basisOf(post review.Post) review.Basis {
	lines := strings.SplitN(post.Body, "\n", 4)
	switch {
	case len(lines) < 3:
	case strings.HasPrefix(lines[2], "Not reviewed: "):
		return review.Overridden
	case strings.HasPrefix(lines[2], "Nothing to review: "):
		return review.NothingToReview
	}
	return ""
}

func unreviewed(post review.Post) bool { return basisOf(post) != "" }

// withFailures adds those that a head counts, and that have no tally.
func (m *memory) withFailures(runs []run) []run {
	// Far more than GitHub lets a run be repeated. A writer can put any number in a record.
	const most = 1000
	for _, head := range slices.Sorted(maps.Keys(m.failures)) {
		f := m.failures[head]
		for _, r := range runs {
			if r.Head != head {
				continue
			}
			if f.at = min(f.at, r.At); r.failed() {
				f.count--
			}
		}
		for range min(f.count, most) {
			runs = append(runs, run{history.Tally{PullRequest: m.PullRequest, At: f.at, Head: head, Cause: unrecorded}, derived})
		}
	}
	return runs
}

func (r run) failed() bool { return r.Status == review.Failed && r.source != unfinished }

// reviewed reports whether the run gave a verdict that rests on a review.
func (r run) reviewed() bool {
	return r.Status != review.Failed && r.Basis != review.Overridden && r.Basis != review.NothingToReview
}

// bounded keeps a made-up number from winding a total back, or overflowing it.
func bounded(t history.Tally) history.Tally {
	u := &t.Usage
	for _, n := range []*int{&t.Round, &t.Raised, &t.Fixed, &t.Lowered, &t.Withdrawn, &t.Refuted, &t.Overridden, &u.Requests} {
		*n = min(max(*n, 0), 1<<20)
	}
	for _, n := range []*int64{&u.Input, &u.Cached, &u.CacheWrites, &u.Output, &u.Unpriced} {
		*n = min(max(*n, 0), 1<<40)
	}
	u.CostUSD = min(max(u.CostUSD, 0), 1<<20)
	return t
}

// A pull is all that is kept of a pull request once it has been read.
type pull struct {
	Pull
	runs      []run
	withdrawn []review.Finding
	leftOut   leftOut
}

// leftOut counts posts, by the reason.
type leftOut struct{ advisory, strangers, hidden, unreadable int }

// apart sorts a repository's pull requests by number, and takes from each what it has
// inherited from an earlier one of the same branch without saying so.
func apart(pulls []pull) []pull {
	slices.SortFunc(pulls, func(a, b pull) int { return cmp.Compare(a.Number, b.Number) })
	entries, findings := map[string]bool{}, map[[2]string]bool{}
	for i := range pulls {
		p := &pulls[i]
		p.runs = slices.DeleteFunc(p.runs, func(r run) bool { return r.source == remnant && entries[r.Entry] })
		for _, r := range p.runs {
			entries[r.Entry] = true
		}
		var own []review.Finding
		for _, f := range p.withdrawn {
			// The same quote on another branch is another finding, and has another commit.
			if key := [2]string{f.ID, cmp.Or(f.Commit, p.URL)}; !findings[key] {
				findings[key], own = true, append(own, f)
			}
		}
		p.withdrawn = own
	}
	return pulls
}
