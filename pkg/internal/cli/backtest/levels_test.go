package backtest

import "testing"

// The bounds were worked out apart from this code, as the roots of (p̂-p)² = z²p(1-p)/n.
func TestRatesHaveWilsonsInterval(t *testing.T) {
	for _, want := range []Rate{
		{Ratio{0, 16}, 0, 0.1936},
		{Ratio{5, 16}, 0.1416, 0.556},
		{Ratio{15, 16}, 0.7167, 0.9889},
		{Ratio{20, 20}, 0.8389, 1},
		{Ratio{1, 1}, 0.2065, 1},
		{Ratio{0, 0}, 0, 1},
	} {
		if got := rateOf(want.Ratio); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}
