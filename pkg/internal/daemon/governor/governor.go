// Package governor stands between the daemon and the engines.
//
// The daemon's other packages import neither the pipeline nor an engine. They can
// only hand a job to [Governor.Run], whose pipeline gets its meter from a
// reservation and from nowhere else. A reservation is written to the ledger
// before a model is asked, its meter stops the run at the reserved amount, and it
// is settled with what that meter counted.
//
// target.go keeps a green from outlasting the target that it was earned against.
// budget.go holds the rules, as pure functions of the time and the past spending.
// A refusal that time will lift is a [fault.Deferred], and draws no comment.
package governor

import (
	"errors"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
)

// The modes of a run, as the ledger has them.
const fullMode, economyMode = "full", "economy"

// errOtherMode refuses a run whose settings are not those of the present rung.
var errOtherMode = errors.New("the ladder calls for other settings")

// A Governor applies a budget to the ledger. It holds no state of its own.
type Governor struct {
	Store *store.Store
	// Budget and Now are asked at each decision, so that a reload applies at once.
	Budget func() Budget
	Now    func() time.Time
}

// Standing reports how the budget stands.
func (g Governor) Standing() (Standing, error) {
	now := g.Now()
	past, err := g.Store.Spending(now.Add(-Week))
	return g.Budget().standing(now, past), err
}

// foresee returns the deferral that a claim would meet, and reserves nothing.
func (g Governor) foresee(c claim) error {
	now := g.Now()
	past, err := g.Store.Spending(now.Add(-Week))
	if err == nil {
		_, err = g.Budget().grant(now, past, c)
	}
	return err
}

// A reservation is the right to spend, and the only source of a meter.
type reservation struct {
	tokens int64
	meter  *meter.Meter
}

// reserve takes tokens for an open entry, whose estimate is set. limits.Tokens is
// the limit for one run.
func (g Governor) reserve(e store.Entry, job store.Job, limits meter.Limits) (*reservation, error) {
	budget := g.Budget()
	c := claim{Trigger: job.Trigger, most: budget.Ceiling(limits.Tokens)}
	if e.Estimate > c.most {
		return nil, fault.New("this change would take about %d tokens, and one run may have %d", e.Estimate, c.most).Of(fault.Budget).
			Hintf("split the change or exclude generated files; or have the daemon's operator raise max-tokens, and the budget if that is lower")
	}
	c.need = max(1, e.Estimate, min(job.Need, c.most))
	tokens, err := g.Store.Reserve(e, g.Now().Add(-Week), func(past store.Spending) (int64, error) {
		now := g.Now() // no earlier than any entry that it is shown
		tokens, err := budget.grant(now, past, c)
		if err == nil && e.Mode != budget.standing(now, past).mode() {
			err = deferral(now, "%w", errOtherMode)
		}
		return tokens, err
	})
	if err != nil {
		return nil, err
	}
	limits.Tokens = tokens
	return &reservation{tokens, meter.New(limits)}, nil
}

func (s Standing) mode() string {
	if s.Rung == Normal {
		return fullMode
	}
	return economyMode
}

// settle closes an entry with what its reservation, if it had one, has spent.
func (g Governor) settle(e *store.Entry, r *reservation, cutOff bool, content string) error {
	e.Ended, e.Measured = g.Now(), true
	if r != nil {
		e.Reserved, e.Usage, e.Measured = r.tokens, r.meter.Total(), r.meter.Measured()
		if cutOff && e.Requests > 0 {
			// A call that was cut off is billed, and never reported.
			e.Usage, e.Measured = e.Plus(review.Usage{Input: max(0, e.Estimate-e.Tokens())}), false
		}
	}
	return g.Store.Settle(*e, content)
}

// trip opens the breaker, and returns when it closes.
func (g Governor) trip(limit *fault.Error) (time.Time, error) {
	now := g.Now()
	until := g.Budget().breakerUntil(now, limit)
	return until, g.Store.Trip(store.Trip{At: now, Until: until})
}
