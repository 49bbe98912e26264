package meter

import (
	"maps"
	"math"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/review"
)

const pricesHint = "write each as MODEL=INPUT/CACHED/OUTPUT in US dollars per million tokens, such as gpt-x=1.25/0.125/10; a fourth amount is for writing to the cache"

const (
	// writeFactor is what both vendors charge for writing to their cache, over plain input.
	writeFactor = 1.25
	// From GPT-5.4 on, a call with more input than longCall costs more for all of its tokens.
	longCall, longInputFactor, longOutputFactor = 272_000, 2, 1.5
)

// Price is what a million tokens of one model cost, in US dollars.
type Price struct{ Input, Cached, Output, CacheWrite float64 }

// Prices holds prices by model.
type Prices map[string]Price

// listPrices are the vendors' standard prices for the default models, as of December 2026.
var listPrices = Prices{
	models.Astra:  {8, 0.4, 40, 10},
	models.Sol:    {2, 0.1, 10, 2.5},
	models.Opus:   {4, 0.2, 20, 5},
	models.Sonnet: {2, 0.2, 10, 2.5},
}

// ParsePrices reads the prices input: items such as gpt-x=1.25/0.125/10,
// between commas or newlines. A default model that it leaves out has its list price.
func ParsePrices(input string) (Prices, error) {
	prices := Prices{}
	for item := range strings.FieldsFuncSeq(input, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.TrimSpace(item); item == "" {
			continue
		}
		model, amounts, _ := strings.Cut(item, "=")
		model = strings.TrimSpace(model)
		price, ok := parsePrice(amounts)
		if !ok || model == "" {
			return nil, fault.Usagef("prices: cannot read %q", item).Hintf(pricesHint)
		}
		if _, twice := prices[model]; twice {
			return nil, fault.Usagef("prices: %q is listed twice", model).Hintf("keep one of its prices")
		}
		prices[model] = price
	}
	all := maps.Clone(listPrices)
	maps.Copy(all, prices)
	return all, nil
}

func parsePrice(s string) (Price, bool) {
	var amounts []float64
	for field := range strings.SplitSeq(s, "/") {
		amount, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || amount < 0 || math.IsNaN(amount) || amount > math.MaxFloat32 {
			return Price{}, false
		}
		amounts = append(amounts, amount)
	}
	if len(amounts) == 3 {
		amounts = append(amounts, amounts[0]*writeFactor)
	}
	if len(amounts) != 4 {
		return Price{}, false
	}
	return Price{amounts[0], amounts[1], amounts[2], amounts[3]}, true
}

// forCall is the price of one call to the model, with that many tokens of input.
func (p Price) forCall(model string, input int64) Price {
	if input <= longCall || !models.GPTFrom(model, 5, 4) {
		return p
	}
	return Price{p.Input * longInputFactor, p.Cached * longInputFactor, p.Output * longOutputFactor, p.CacheWrite * longInputFactor}
}

func (p Price) of(u review.Usage) float64 {
	plain := u.Input - u.Cached - u.CacheWrites
	return (float64(plain)*p.Input + float64(u.Cached)*p.Cached + float64(u.CacheWrites)*p.CacheWrite + float64(u.Output)*p.Output) / 1e6
}
