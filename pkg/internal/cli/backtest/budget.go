package backtest

import (
	"cmp"
	"math"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/schema"
	"github.com/org/review/prompts"
)

const bytesPerToken = 4

// A Budget bounds a whole backtest, over all its runs. Zero means none. No request
// starts once it is spent, and those under way are finished and kept.
type Budget struct {
	Tokens int64   `json:"tokens,omitempty"`
	USD    float64 `json:"usd,omitempty"`
}

func (b Budget) admit(spent review.Usage) error {
	switch {
	case b.Tokens > 0 && spent.Tokens() >= b.Tokens:
		return fault.New("the budget of %s tokens is spent", humanize.Comma(b.Tokens)).Of(fault.Budget).Hintf("raise --budget-tokens and %s", again)
	case b.USD > 0 && spent.CostUSD >= b.USD:
		return fault.New("the budget of %v USD is spent", b.USD).Of(fault.Budget).Hintf("raise --budget-usd and %s", again)
	}
	return nil
}

// check refuses a budget in dollars that a model without a price would slip through.
func (b Budget) check(c Configuration) error {
	passes, _ := c.Inputs.ParsePasses() // the inputs are checked
	for _, pass := range passes {
		if _, priced := b.limits(c.Inputs).Prices[c.Inputs.ModelOf(pass)]; b.USD > 0 && !priced && !pass.Static() {
			return fault.Usagef("--budget-usd is set, but the model of pass %s has no price", pass.Name).
				Hintf("name it with --model, and add --prices MODEL=INPUT/CACHED/OUTPUT in US dollars for a million tokens")
		}
	}
	return nil
}

func (b Budget) limits(in config.Reviewing) meter.Limits {
	limits, _ := in.Limits() // the inputs are checked
	if b.USD > 0 && limits.CostUSD == 0 {
		// With a limit, the meter refuses a model without a price, such as deep-model.
		limits.CostUSD = math.MaxFloat64
	}
	return limits
}

// An Estimate is what a backtest has yet to spend.
type Estimate struct {
	Version      int `json:"version"`
	PullRequests int `json:"pull_requests"`
	// Reviews is one for each pull request, configuration and repeat. Left of them need Units
	// more passes over a batch.
	Reviews int `json:"reviews"`
	Left    int `json:"reviews_left"`
	Units   int `json:"units_left"`
	// Prompts is the size of those units' prompts, and its price as input.
	// The answers, and all that an agent reads come on top.
	Prompts Budget `json:"prompts"`
	// Projected scales Prompts by what finished units really took. It is zero until
	// each configuration has some.
	Projected Budget `json:"projected,omitzero"`
	// Agents is set if a pass reads files.
	Agents bool         `json:"agents"`
	Spent  review.Usage `json:"spent"`
	Budget Budget       `json:"budget,omitzero"`
	// Selection is set in a test on regressions.
	Selection *regressions.Selection `json:"selection,omitempty"`
}

func (b *Backtest) estimate() Estimate {
	e := Estimate{Version: Version, PullRequests: len(b.Sample.Pulls), Reviews: len(b.trials), Spent: b.spent(), Budget: b.Budget, Selection: b.Sample.Selection}
	projectable := true
	for i := range b.Configurations {
		projectable = b.estimateFor(&b.Configurations[i], &e) && projectable
	}
	if !projectable {
		e.Projected = Budget{}
	}
	return e
}

// estimateFor adds one configuration's share, and reports whether it could be projected.
func (b *Backtest) estimateFor(c *Configuration, e *Estimate) bool {
	passes, _ := c.Inputs.ParsePasses() // the inputs are checked
	prices := b.Budget.limits(c.Inputs).Prices
	var toDo, done int64
	var took review.Usage
	for _, t := range b.trials {
		if t.configuration != c {
			continue
		}
		for _, result := range b.Journal.verdicts(t.key) {
			if result.Engine != review.StaticEngine {
				done, took = done+t.promptTokens(result.Unit, result.Engine), took.Plus(result.Usage)
			}
		}
		e.Left += min(len(t.missing), 1)
		for _, task := range t.missing {
			pass := passes[max(0, slices.IndexFunc(passes, func(p review.Pass) bool { return p.Name == task.Pass }))] // the weighing is no pass
			if facts, _ := engines.Lookup(pass.Engine); !pass.Static() {
				tokens := t.promptTokens(task.Unit, pass.Engine)
				toDo += tokens
				e.Units, e.Agents = e.Units+1, e.Agents || facts.ReadsFiles
				e.Prompts.USD += float64(tokens) * prices[c.Inputs.ModelOf(pass)].Input / 1e6
			}
		}
	}
	e.Prompts.Tokens += toDo
	if done > 0 {
		share := float64(toDo) / float64(done)
		e.Projected.Tokens += int64(share * float64(took.Tokens()))
		e.Projected.USD += share * took.CostUSD
	}
	return done > 0 || toDo == 0
}

func (t *trial) promptTokens(unit review.Unit, engine string) int64 {
	size := len(prompts.Frame()) + len(prompts.Focus(unit.Pass)) + len(schema.Verdict()) + len(t.pull.Body)
	if unit.Batch >= 1 && unit.Batch <= len(t.change.Batches) {
		batch := t.change.Batches[unit.Batch-1]
		size += batch.RuleBytes
		if facts, _ := engines.Lookup(engine); facts.ReadsFiles {
			size += batch.Bytes
		} else {
			size += cmp.Or(batch.WideBytes, batch.Bytes)
		}
	}
	return int64(size / bytesPerToken)
}
