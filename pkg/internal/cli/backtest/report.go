package backtest

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/review"
)

// Version is the format of a report and of an estimate.
const Version = 1

// A Status is what the gate would have done.
type Status string

// The statuses: the gate's own three, and one for a review that was not reached.
const (
	Accepted Status = "ACCEPT"
	Blocked  Status = "REJECT"
	Failed   Status = "FAILED"
	Pending  Status = "PENDING"
)

// A Report is the result of a backtest.
type Report struct {
	Version    int    `json:"version"`
	Repository string `json:"repository"`
	// Stopped says why some reviews are pending.
	Stopped        *fault.Error `json:"stopped,omitempty"`
	Configurations []Summary    `json:"configurations"`
	Comparison     *Comparison  `json:"comparison,omitempty"`
	Pulls          []Pull       `json:"pull_requests"`
	Spent          review.Usage `json:"spent"`
	// Selection and Repeat are set in a test on regressions.
	Selection *regressions.Selection `json:"selection,omitempty"`
	Repeat    int                    `json:"repeat,omitempty"`
	// Notes say where a figure may mislead.
	Notes []string `json:"notes,omitempty"`
}

// A Pull is one pull request, with a review for each configuration in their order.
type Pull struct {
	Number   int       `json:"number"`
	Title    string    `json:"title"`
	URL      string    `json:"url"`
	Head     string    `json:"head_sha"`
	Merged   time.Time `json:"merged,omitzero"`
	Reverted *Revert   `json:"reverted,omitempty"`
	Reviews  []Review  `json:"reviews"`
}

// A Review is what one configuration made of one pull request.
type Review struct {
	Status    Status           `json:"status"`
	Basis     review.Basis     `json:"basis,omitempty"`
	Failure   *fault.Error     `json:"failure,omitempty"`
	Blockers  []review.Finding `json:"blocking_issues"`
	Followups []review.Finding `json:"followup_recommendations"`
	// Usage and Seconds add up the units, failed attempts included.
	Usage   review.Usage `json:"usage"`
	Seconds float64      `json:"seconds"`
	// The rest is set in a test on regressions, where Status is that at review.Normal.
	BlockedAt []review.Strictness `json:"blocked_at,omitzero"`
	FlipsAt   []review.Strictness `json:"flips_at,omitempty"`
	Repeats   []Review            `json:"repeats,omitempty"`
	// passes is Usage without the weighing.
	passes review.Usage
}

func (r Review) decided() bool { return r.Status == Accepted || r.Status == Blocked }

// A Summary adds up one configuration's reviews.
type Summary struct {
	Name      string `json:"name"`
	Reviewers string `json:"reviewers"`
	Blocked   int    `json:"blocked"`
	Accepted  int    `json:"accepted"`
	Failed    int    `json:"failed"`
	Pending   int    `json:"pending"`
	// Reverted counts the reverted pull requests with a verdict, and Caught those that were blocked.
	Reverted int `json:"reverted"`
	Caught   int `json:"reverted_and_blocked"`
	// Reasons counts the blockers of the blocked, the commonest category first.
	Reasons []Reason     `json:"reasons"`
	Usage   review.Usage `json:"usage"`
	Seconds float64      `json:"seconds"`
	Score   *Score       `json:"score,omitempty"`
	Levels  []Level      `json:"strictness,omitempty"`
}

// A Reason is how many blockers are of one category.
type Reason struct {
	Category string `json:"category"`
	Blockers int    `json:"blockers"`
}

// A Comparison sorts the pull requests that both configurations have a verdict on
// by who blocks them.
type Comparison struct {
	Both       int   `json:"both"`
	Neither    int   `json:"neither"`
	OnlyFirst  []int `json:"only_first"`
	OnlySecond []int `json:"only_second"`
}

// Complete reports whether every review has a verdict.
func (r Report) Complete() bool {
	return !slices.ContainsFunc(r.Pulls, func(p Pull) bool { return undecided(p.Reviews) })
}

// undecided reports whether any of the reviews, or of their repeats, lacks a verdict.
func undecided(reviews []Review) bool {
	return slices.ContainsFunc(reviews, func(r Review) bool { return !r.decided() || undecided(r.Repeats) })
}

func (b *Backtest) report(reverts map[int]Revert, doubt string, stopped *fault.Error) Report {
	r := Report{Version: Version, Repository: b.Pipeline.Repository, Stopped: stopped, Spent: b.spent(), Selection: b.Sample.Selection, Repeat: b.Repeat}
	firsts := b.trials[:len(b.Sample.Pulls)*len(b.Configurations)]
	for trials := range slices.Chunk(firsts, len(b.Configurations)) {
		pr := trials[0].pull
		pull := Pull{Number: pr.Number, Title: pr.Title, URL: pr.URL, Head: pr.Head, Merged: pr.Merged}
		if by, ok := reverts[pr.Number]; ok && !pr.Merged.IsZero() {
			pull.Reverted = &by
		}
		for _, t := range trials {
			pull.Reviews = append(pull.Reviews, b.withRepeats(t))
		}
		r.Pulls = append(r.Pulls, pull)
		r.Notes = append(r.Notes, b.misplaced(trials[0])...)
	}
	for i, c := range b.Configurations {
		summary := summarise(c, r.Pulls, i)
		if b.Known != nil {
			summary.Score = score(r.Pulls, i, b.Known, b.Tolerance)
		}
		if r.Selection != nil {
			summary.Levels = levels(r.Pulls, i, r.Selection)
		}
		r.Configurations = append(r.Configurations, summary)
	}
	if len(b.Configurations) == 2 {
		r.Comparison = compare(r.Pulls)
	}
	for _, t := range b.trials[len(firsts):] {
		if t.outcome != nil && t.outcome.Failure != nil {
			r.Notes = append(r.Notes, b.name(t)+" failed, and is left out of the flips: "+t.outcome.Failure.Cause)
		}
	}
	if doubt != "" {
		r.Notes = append(r.Notes, "Reverts may be missing: "+doubt+".")
	}
	return r
}

func (b *Backtest) withRepeats(first *trial) Review {
	out := b.reviewOf(first)
	for _, t := range b.trials {
		if t.repeat > 0 && t.pull.Number == first.pull.Number && t.configuration == first.configuration {
			out.Repeats = append(out.Repeats, b.reviewOf(t))
		}
	}
	out.FlipsAt = out.flips()
	return out
}

func (b *Backtest) reviewOf(t *trial) Review {
	out := Review{Status: Pending, Blockers: []review.Finding{}, Followups: []review.Finding{}}
	out.Usage, out.Seconds = b.Journal.spent(t.key)
	out.Seconds = milliseconds(out.Seconds)
	if o := t.outcome; o != nil {
		out.Status, out.Basis, out.Failure = Status(o.Status.String()), o.Basis, o.Failure
		out.Blockers, out.Followups = append(out.Blockers, o.Blockers...), append(out.Followups, o.Followups...)
	}
	if b.Sample.Selection != nil && out.decided() {
		out.BlockedAt, out.passes = blockedAt(*t.outcome), b.Journal.spentOnPasses(t.key)
	}
	return out
}

func milliseconds(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }

func summarise(c Configuration, pulls []Pull, which int) Summary {
	s := Summary{Name: c.Name, Reviewers: c.describe(), Reasons: []Reason{}}
	counts := map[Status]*int{Accepted: &s.Accepted, Blocked: &s.Blocked, Failed: &s.Failed, Pending: &s.Pending}
	reasons := map[string]int{}
	for _, pull := range pulls {
		review := pull.Reviews[which]
		*counts[review.Status]++
		s.Usage, s.Seconds = s.Usage.Plus(review.Usage), milliseconds(s.Seconds+review.Seconds)
		if pull.Reverted != nil && review.decided() {
			s.Reverted++
		}
		if review.Status != Blocked {
			continue
		}
		if pull.Reverted != nil {
			s.Caught++
		}
		for _, f := range review.Blockers {
			reasons[string(f.Category)]++
		}
	}
	for _, category := range slices.Sorted(maps.Keys(reasons)) {
		s.Reasons = append(s.Reasons, Reason{category, reasons[category]})
	}
	slices.SortStableFunc(s.Reasons, func(a, b Reason) int { return cmp.Compare(b.Blockers, a.Blockers) })
	return s
}

func compare(pulls []Pull) *Comparison {
	c := &Comparison{OnlyFirst: []int{}, OnlySecond: []int{}}
	for _, pull := range pulls {
		switch [2]Status{pull.Reviews[0].Status, pull.Reviews[1].Status} {
		case [2]Status{Blocked, Blocked}:
			c.Both++
		case [2]Status{Accepted, Accepted}:
			c.Neither++
		case [2]Status{Blocked, Accepted}:
			c.OnlyFirst = append(c.OnlyFirst, pull.Number)
		case [2]Status{Accepted, Blocked}:
			c.OnlySecond = append(c.OnlySecond, pull.Number)
		}
	}
	return c
}
