package backtest

import (
	"math"
	"slices"

	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// z is how many standard deviations hold 95% of a normal distribution.
const z = 1.959964

var strictnesses = []review.Strictness{review.High, review.Normal, review.Low}

// A Level is what one strictness would have made of the regressions and the quiet changes.
type Level struct {
	Strictness review.Strictness `json:"strictness"`
	// Regressions and Quiet count the first review of each pull request alone. Its repeats
	// are no new evidence about other changes, and would make the intervals too narrow.
	Regressions Rate `json:"regressions_blocked"`
	Quiet       Rate `json:"quiet_blocked"`
	// Flips counts the pull requests whose reviews did not all agree, among those
	// that have a verdict from every one. It is nil without repeats.
	Flips *Rate `json:"flipped,omitempty"`
	// Usage is what the counted reviews would have cost at this strictness.
	Usage review.Usage `json:"usage"`
}

// A Rate is a ratio, with the bounds from 0 to 1 of its 95% confidence interval.
type Rate struct {
	Ratio
	Low  float64 `json:"low"`
	High float64 `json:"high"`
}

// rateOf gives Wilson's interval, which stays honest for a small sample and for a count
// of none or all. With no sample it is all of 0 to 1.
func rateOf(r Ratio) Rate {
	if r.Of == 0 {
		return Rate{r, 0, 1}
	}
	hits, n := float64(r.Hits), float64(r.Of)
	middle := (hits + z*z/2) / (n + z*z)
	spread := z * math.Sqrt(hits*(n-hits)/n+z*z/4) / (n + z*z)
	round := func(bound float64) float64 { return math.Round(max(bound, 0)*1e4) / 1e4 }
	return Rate{r, round(middle - spread), round(middle + spread)}
}

// blockedAt lists the strictnesses at which an outcome is a rejection.
func blockedAt(o review.Outcome) []review.Strictness {
	return slices.DeleteFunc(slices.Clone(strictnesses), func(level review.Strictness) bool { return !gate.BlocksAt(o, level) })
}

// levels adds up one configuration's reviews for each strictness.
func levels(pulls []Pull, which int, selection *regressions.Selection) (list []Level) {
	for _, strictness := range strictnesses {
		var bad, quiet, flips Ratio
		level := Level{Strictness: strictness}
		for _, pull := range pulls {
			first := pull.Reviews[which]
			if !first.decided() {
				continue
			}
			if selection.Of(pull.Number).Kind == regressions.Quiet {
				quiet.count(first.blocksAt(strictness))
			} else {
				bad.count(first.blocksAt(strictness))
			}
			if first.repeated() {
				flips.count(slices.Contains(first.FlipsAt, strictness))
			}
			level.Usage = level.Usage.Plus(first.usageAt(strictness))
		}
		level.Regressions, level.Quiet = rateOf(bad), rateOf(quiet)
		if len(pulls[0].Reviews[which].Repeats) > 0 {
			level.Flips = new(rateOf(flips))
		}
		list = append(list, level)
	}
	return list
}

func (r Review) blocksAt(level review.Strictness) bool { return slices.Contains(r.BlockedAt, level) }

// repeated reports whether the review and all its repeats have a verdict.
func (r Review) repeated() bool {
	return r.decided() && len(r.Repeats) > 0 && !undecided(r.Repeats)
}

// flips lists the strictnesses at which a repeat has the other verdict, once all have one.
func (r Review) flips() (at []review.Strictness) {
	for _, level := range strictnesses {
		if r.repeated() && slices.ContainsFunc(r.Repeats, func(again Review) bool { return again.blocksAt(level) != r.blocksAt(level) }) {
			at = append(at, level)
		}
	}
	return at
}

func (r Review) usageAt(level review.Strictness) review.Usage {
	if level == review.High { // it weighs nothing
		return r.passes
	}
	return r.Usage
}
