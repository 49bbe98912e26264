package governor

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/daemon/store"
)

// The spans of the windows, beside five hours.
const (
	Day  = 24 * time.Hour
	Week = 7 * Day
)

// Each trip of the breaker multiplies the limits by lowering, for a week after it.
const lowering, lowest = 0.8, 0.25

// Rung is how far up the ladder the fullest window is.
type Rung string

// The rungs.
const (
	Normal       Rung = "normal"
	Economy      Rung = "economy"
	MentionsOnly Rung = "mentions only"
	Exhausted    Rung = "exhausted"
)

// Where the rungs begin, as parts of a window.
const economyFrom, mentionsOnlyFrom = 0.60, 0.85

// A Budget is the limits, across all repositories.
type Budget struct {
	Windows []Window
	// ContributorShare is the part of each window that one person may use.
	ContributorShare float64
	// Interval is the least time between two paid runs of a task on a pull request,
	// and DailyCap the most that one gets in a day.
	Interval time.Duration
	DailyCap int
	// BreakerPause is how long the breaker stays open if the provider names no time.
	BreakerPause time.Duration
}

// A Window is the tokens that may be spent in any span of that length.
type Window struct {
	Name   string
	Span   time.Duration
	Tokens int64
}

// A Standing is how the budget stands at a moment.
type Standing struct {
	Rung   Rung    `json:"rung"`
	Gauges []Gauge `json:"windows"`
	// BreakerUntil is zero unless the breaker is open.
	BreakerUntil time.Time `json:"breaker_until,omitzero"`
	// Factor is what trips have left of the limits; 1 without any.
	Factor float64 `json:"factor"`
}

// A Gauge is one window's use. Limit is the effective one.
type Gauge struct {
	Name     string `json:"name"`
	Limit    int64  `json:"limit"`
	Spent    int64  `json:"spent"`
	Reserved int64  `json:"reserved"`

	span time.Duration
	// expected is what the open reservations are estimated to spend.
	expected int64
	settled  []store.Spend
}

// Level is the part of the window that the ladder counts as used. A run under way
// counts with its estimate, as most of its reservation will come back.
func (g Gauge) Level() float64 { return float64(g.Spent+g.expected) / float64(g.Limit) }

func gauge(now time.Time, w Window, part float64, spends []store.Spend) Gauge {
	g := Gauge{Name: w.Name, Limit: max(1, int64(float64(w.Tokens)*part)), span: w.Span}
	for _, s := range spends {
		switch {
		case s.Ended.IsZero():
			g.Reserved, g.expected = g.Reserved+s.Reserved, g.expected+s.Estimate
		case s.Ended.Add(w.Span).After(now):
			g.Spent, g.settled = g.Spent+s.Tokens, append(g.settled, s)
		}
	}
	return g
}

// fallsTo is when the tokens spent will have fallen to a number. It is zero if
// time alone does not decide that.
func (g Gauge) fallsTo(most int64) time.Time {
	left := g.Spent
	for _, s := range g.settled {
		if left > most && left-s.Tokens <= most {
			return s.Ended.Add(g.span)
		}
		left -= s.Tokens
	}
	return time.Time{}
}

func (b Budget) standing(now time.Time, past store.Spending) Standing {
	s := Standing{Rung: Normal, Factor: max(lowest, math.Pow(lowering, float64(len(past.Trips))))}
	for _, trip := range past.Trips {
		if trip.Until.After(now) {
			s.BreakerUntil = trip.Until
		}
	}
	level := 0.0
	for _, w := range b.Windows {
		g := gauge(now, w, s.Factor, past.Spends)
		s.Gauges, level = append(s.Gauges, g), max(level, g.Level())
	}
	switch {
	case level >= 1:
		s.Rung = Exhausted
	case level >= mentionsOnlyFrom:
		s.Rung = MentionsOnly
	case level >= economyFrom:
		s.Rung = Economy
	}
	return s
}

// A claim is a job's wish for tokens: need at least, and most if there is room.
type claim struct {
	store.Trigger
	need, most int64
}

// Ceiling is the most that one run could ever be given.
func (b Budget) Ceiling(most int64) int64 {
	for _, w := range b.Windows {
		most = min(most, int64(float64(w.Tokens)*b.ContributorShare))
	}
	return most
}

// grant returns the tokens to reserve, or the deferral that lasts longest.
func (b Budget) grant(now time.Time, past store.Spending, c claim) (int64, error) {
	s := b.standing(now, past)
	waits := b.paced(now, past.Spends, c)
	wait := func(until time.Time, format string, args ...any) {
		waits = append(waits, deferral(until, format, args...))
	}
	if !s.BreakerUntil.IsZero() {
		wait(s.BreakerUntil, "the breaker is open: the provider reported a usage limit")
	}
	own := slices.DeleteFunc(slices.Clone(past.Spends), func(s store.Spend) bool { return s.Person != c.Person })
	tokens, free := c.most, c.most
	for i, all := range s.Gauges {
		if c.Comment == 0 && all.Level() >= mentionsOnlyFrom {
			wait(all.fallsTo(int64(math.Ceil(mentionsOnlyFrom*float64(all.Limit)))-1), "the %s window is 85 %% used or more, so only mentions are served", all.Name)
		}
		share := gauge(now, b.Windows[i], s.Factor*b.ContributorShare, own)
		share.Name, all.Name = fmt.Sprintf("user %d's share of the %s window", c.Person, all.Name), "the "+all.Name+" window"
		for _, g := range []Gauge{all, share} {
			if g.Limit-g.Spent < c.need {
				wait(g.fallsTo(g.Limit-c.need), "%s has no room for %d tokens", g.Name, c.need)
			}
			tokens, free = min(tokens, g.Limit-g.Spent), min(free, g.Limit-g.Spent-g.Reserved)
		}
	}
	if len(waits) > 0 {
		return 0, slices.MaxFunc(waits, func(a, b *fault.Error) int { return a.Until.Compare(b.Until) })
	}
	if free < tokens {
		// A smaller grant could end a run that would fit a moment later.
		return 0, deferral(time.Time{}, "the runs under way have reserved the room that is left")
	}
	return tokens, nil
}

// paced applies the limits of one pull request.
func (b Budget) paced(now time.Time, spends []store.Spend, c claim) (waits []*fault.Error) {
	var today []time.Time
	for _, s := range spends {
		if s.Pull != c.Pull {
			continue
		}
		if next := s.Started.Add(b.Interval); s.Task == c.Task && next.After(now) {
			waits = append(waits, deferral(next, "this pull request had a run less than %s ago", b.Interval))
		}
		// An attempt that the provider turned away is not held against the pull request.
		if s.Started.Add(Day).After(now) && (s.Ended.IsZero() || s.Tokens > 0) {
			today = append(today, s.Started)
		}
	}
	if over := len(today) - b.DailyCap; over >= 0 {
		slices.SortFunc(today, time.Time.Compare)
		waits = append(waits, deferral(today[over].Add(Day), "this pull request has reached its daily cap of %d", b.DailyCap))
	}
	return waits
}

// deferral is a refusal that time will lift: at until, or with a zero one, who knows when.
func deferral(until time.Time, format string, args ...any) *fault.Error {
	f := fault.New(format, args...).Of(fault.Deferred).Hintf("nothing to do: it runs when there is room")
	f.Until = until
	return f
}

// breakerUntil is when a usage limit that was met now can be tried again.
func (b Budget) breakerUntil(now time.Time, limit *fault.Error) time.Time {
	// A server's word must not shut the daemon for longer than any plan's window.
	named := min(max(limit.Until.Sub(now), 0), Week)
	return now.Add(cmp.Or(named, b.BreakerPause))
}
