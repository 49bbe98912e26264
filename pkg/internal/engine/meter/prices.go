package meter

import (
	"math"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

const pricesHint = "write each as MODEL=INPUT/CACHED/OUTPUT in US dollars per million tokens, such as gpt-x=1.25/0.125/10"

// Price is what a million tokens of one model cost, in US dollars.
type Price struct{ Input, Cached, Output float64 }

// Prices holds the operator's prices by model. None is built in: they change.
type Prices map[string]Price

// ParsePrices reads the prices input: items such as gpt-x=1.25/0.125/10,
// between commas or newlines.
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
	return prices, nil
}

func parsePrice(s string) (Price, bool) {
	var amounts []float64
	for field := range strings.SplitSeq(s, "/") {
		amount, err := strconv.ParseFloat(strings.TrimSpace(field), 64)
		if err != nil || amount < 0 || math.IsNaN(amount) || math.IsInf(amount, 0) {
			return Price{}, false
		}
		amounts = append(amounts, amount)
	}
	if len(amounts) != 3 {
		return Price{}, false
	}
	return Price{amounts[0], amounts[1], amounts[2]}, true
}

func (p Price) of(u review.Usage) float64 {
	return (float64(u.Input-u.Cached)*p.Input + float64(u.Cached)*p.Cached + float64(u.Output)*p.Output) / 1e6
}
