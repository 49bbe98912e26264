// Package meter counts what a review spends on models, and stops it at a limit.
//
// One [Meter] serves a review, and hands a [Unit] to each pass over a batch.
// Whoever is about to call a model asks [Unit.Admit] first, and reports the
// call's tokens to [Unit.Record] afterwards. Behind the key proxy that happens
// for every call. An engine on its own login shows us no calls, so its events
// are admitted instead, and its tokens recorded when it ends.
//
// A provider says what a call cost only once it is made, so a limit can be
// passed by the calls that are under way. Record then fails, and no further
// call is admitted. Every refusal is a [fault.Budget] that names the input and
// what was spent.
package meter

import (
	"fmt"
	"sync"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// BytesPerToken is the rule of thumb for text that no provider has counted.
const BytesPerToken = 4

// Limits are the budgets. Zero means none.
type Limits struct {
	Requests int     // for one unit: max-requests
	Tokens   int64   // for the review: max-tokens
	CostUSD  float64 // for the review: max-cost-usd
	Prices   Prices
	// Gate, if set, may refuse a request, given the review's total so far. Unlike a
	// limit, it never voids an answer that has been paid for.
	Gate func(total review.Usage) error
}

// Meter is the account of one review. It is safe for concurrent use, as are its units.
type Meter struct {
	limits Limits

	mu    sync.Mutex
	total review.Usage
	// unmeasured is set by a call whose tokens nobody reported.
	unmeasured bool
}

// New opens an account with nothing spent.
func New(limits Limits) *Meter { return &Meter{limits: limits} }

// Unit opens the account of one unit. An empty model is the engine's default.
func (m *Meter) Unit(model string) *Unit { return &Unit{meter: m, model: model} }

// Total is what all units have spent so far.
func (m *Meter) Total() review.Usage {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.total
}

// Measured reports whether the tokens in Total are the provider's own counts
// for every call. If not, some are estimated or missing.
func (m *Meter) Measured() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return !m.unmeasured
}

// Priced fails if there is a cost limit and the model has no price. Admit
// checks the same; this is for failing before any work is done.
func (m *Meter) Priced(model string) error {
	if _, known := m.limits.Prices[model]; known || m.limits.CostUSD == 0 {
		return nil
	}
	if model == "" {
		return fault.Usagef("max-cost-usd is set, but the model is not named, so its price is unknown").
			Hintf("set model, and add it to prices; %s", pricesHint)
	}
	return fault.Usagef("max-cost-usd is set, but model %q has no price", model).Hintf("add it to prices; %s", pricesHint)
}

// check fails when a limit of the review is passed, or with spare set, when nothing of it is left.
func (m *Meter) check(spare bool) error {
	switch l, t := m.limits, m.total; {
	case l.Tokens > 0 && (t.Tokens() > l.Tokens || spare && t.Tokens() == l.Tokens):
		return exceeded("the review", "max-tokens", fmt.Sprint(l.Tokens), t)
	case l.CostUSD > 0 && (t.CostUSD > l.CostUSD || spare && t.CostUSD == l.CostUSD):
		return exceeded("the review", "max-cost-usd", fmt.Sprint(l.CostUSD), t)
	}
	return nil
}

func exceeded(who, input, limit string, spent review.Usage) error {
	cost := ""
	if spent.CostUSD > 0 {
		cost = fmt.Sprintf(" ($%.4g)", spent.CostUSD)
	}
	return fault.New("%s reached %s (%s), having spent %s and %d tokens%s",
		who, input, limit, text.Count(spent.Requests, "request"), spent.Tokens(), cost).
		Of(fault.Budget).Hintf("raise %s, or split the change into smaller pull requests", input)
}

// Unit is the account of one pass over one batch, its repair attempt included.
type Unit struct {
	meter *Meter
	model string
	spent review.Usage // guarded by meter.mu
}

// Admit counts one more request, or refuses it.
func (u *Unit) Admit() error {
	m := u.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.Priced(u.model); err != nil {
		return err
	}
	if err := m.check(true); err != nil {
		return err
	}
	if m.limits.Gate != nil {
		if err := m.limits.Gate(m.total); err != nil {
			return err
		}
	}
	if limit := m.limits.Requests; limit > 0 && u.spent.Requests >= limit {
		return exceeded("the pass", "max-requests", fmt.Sprint(limit), u.spent)
	}
	u.spent.Requests++
	m.total.Requests++
	return nil
}

// Record adds the tokens of one admitted request, and fails if that passes a limit.
func (u *Unit) Record(tokens review.Usage) error { return u.RecordSum(tokens, 1) }

// RecordSum is Record for several requests of which only the sum is known. They
// are priced as if they were all of one size.
func (u *Unit) RecordSum(tokens review.Usage, requests int) error {
	// The counts are a server's word: none may wind the meter back or overflow it.
	const most = 1 << 40
	add := review.Usage{Input: min(max(tokens.Input, 0), most), Output: min(max(tokens.Output, 0), most)}
	add.Cached = min(max(tokens.Cached, 0), add.Input)
	add.CacheWrites = min(max(tokens.CacheWrites, 0), add.Input-add.Cached)

	m := u.meter
	m.mu.Lock()
	defer m.mu.Unlock()
	if price, known := m.limits.Prices[u.model]; known {
		add.CostUSD = price.forCall(u.model, add.Input/int64(max(requests, 1))).of(add)
	} else {
		add.Unpriced = add.Tokens()
	}
	u.spent = u.spent.Plus(add)
	m.total = m.total.Plus(add)
	return m.check(false)
}

// Estimate is RecordSum for requests whose tokens were not reported, from the sizes
// of what was sent and received. A silent server thus cannot lift a budget.
func (u *Unit) Estimate(sent, received, requests int) error {
	u.meter.mu.Lock()
	u.meter.unmeasured = true
	u.meter.mu.Unlock()
	return u.RecordSum(review.Usage{Input: int64(sent / BytesPerToken), Output: int64(received / BytesPerToken)}, requests)
}

// Usage is what this unit has spent so far.
func (u *Unit) Usage() review.Usage {
	u.meter.mu.Lock()
	defer u.meter.mu.Unlock()
	return u.spent
}

// Since is what this unit has spent since an earlier call of Usage.
func (u *Unit) Since(before review.Usage) review.Usage {
	now := u.Usage()
	return review.Usage{
		Requests: now.Requests - before.Requests, Input: now.Input - before.Input, Cached: now.Cached - before.Cached,
		CacheWrites: now.CacheWrites - before.CacheWrites, Output: now.Output - before.Output,
		CostUSD: now.CostUSD - before.CostUSD, Unpriced: now.Unpriced - before.Unpriced,
	}
}
