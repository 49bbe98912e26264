package meter

import (
	"maps"
	"math"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/review"
)

func wantFault(t *testing.T, err error, kind fault.Kind, phrase string) {
	t.Helper()
	if !fault.Is(err, kind) || !strings.Contains(err.Error(), phrase) {
		t.Errorf("want a %s fault with %q, got %v", kind, phrase, err)
	}
}

func TestRequestsAreLimitedForEachUnit(t *testing.T) {
	m := New(Limits{Requests: 10})
	var calls sync.WaitGroup
	for _, u := range []*Unit{m.Unit(""), m.Unit("")} {
		for range 50 {
			calls.Go(func() {
				if err := u.Admit(); err != nil {
					wantFault(t, err, fault.Budget, "max-requests (10), having spent 10 requests")
				}
			})
		}
	}
	calls.Wait()
	if got := m.Total().Requests; got != 20 {
		t.Errorf("%d were admitted", got)
	}
}

func TestTokensAndCostAreLimitedForTheReview(t *testing.T) {
	spend := review.Usage{Input: 1_500_000, Cached: 500_000, Output: 500_000} // 2 + 0.5 + 4 dollars
	prices := Prices{"m": {2, 1, 8, 2}}
	for phrase, limits := range map[string]Limits{
		"max-tokens (2000000)": {Tokens: 2_000_000, Prices: prices},
		"max-cost-usd (6.5)":   {CostUSD: 6.5, Prices: prices},
	} {
		m := New(limits)
		if err := m.Unit("m").Record(spend); err != nil {
			t.Errorf("spending all of %s and no more: %v", phrase, err)
		}
		wantFault(t, m.Unit("m").Admit(), fault.Budget, phrase+", having spent 0 requests and 2000000 tokens ($6.5)")
		wantFault(t, m.Unit("m").Record(review.Usage{Output: 1}), fault.Budget, phrase)
	}
}

func TestAnUnknownPriceIsNotZero(t *testing.T) {
	m := New(Limits{CostUSD: 1, Prices: Prices{"known": {}}})
	wantFault(t, m.Unit("other").Admit(), fault.Usage, `"other" has no price`)
	wantFault(t, m.Unit("").Admit(), fault.Usage, "not named")
	if err := m.Priced("known"); err != nil {
		t.Error(err)
	}
}

func TestAServerCannotLiftTheBudget(t *testing.T) {
	m := New(Limits{Tokens: 100, Prices: Prices{"": {1, 0, 1, 1}}})
	u := m.Unit("")
	if err := u.Record(review.Usage{Input: -50, Cached: 900, CacheWrites: 900, Output: -50}); err != nil || m.Total() != (review.Usage{}) || !m.Measured() {
		t.Errorf("negative counts gave %+v, %v", m.Total(), err)
	}
	wantFault(t, u.Estimate(400, 4, 1), fault.Budget, "101 tokens")
	if m.Measured() {
		t.Error("an estimate counts as measured")
	}
	wantFault(t, u.Record(review.Usage{Input: math.MaxInt64, Output: math.MaxInt64}), fault.Budget, "max-tokens")
}

func TestWhatACallCosts(t *testing.T) {
	prices, _ := ParsePrices("gpt-5.5=1/0.1/10, free=0/0/0")
	long := review.Usage{Input: 300_000, Cached: 100_000, CacheWrites: 100_000, Output: 10_000}
	for _, c := range []struct {
		model    string
		tokens   review.Usage
		requests int
		cents    float64
		unpriced int64
	}{
		{models.Astra, review.Usage{Input: 272_000, CacheWrites: 272_000}, 1, 272, 0},
		{models.Astra, long, 1, 2*(80+4+100) + 1.5*40, 0},
		{models.Astra, long, 2, 80 + 4 + 100 + 40, 0},
		{"gpt-5.5", long, 1, 2*(10+1+12.5) + 1.5*10, 0},
		{models.Opus, long, 1, 40 + 2 + 50 + 20, 0},
		{"free", long, 1, 0, 0},
		{"unknown", long, 1, 0, 310_000},
	} {
		u := New(Limits{Prices: prices}).Unit(c.model)
		if err := u.RecordSum(c.tokens, c.requests); err != nil || math.Abs(u.Usage().CostUSD*100-c.cents) > 1e-6 || u.Usage().Unpriced != c.unpriced {
			t.Errorf("%+v: got %+v, %v", c, u.Usage(), err)
		}
	}
}

func TestParsePrices(t *testing.T) {
	got, err := ParsePrices(" gpt-x=1.25/0.125/10,\r\nacme/m:7b = 0 / 0 / 0 \n" + models.Sol + "=1/2/3/4")
	want := maps.Clone(listPrices)
	maps.Copy(want, Prices{"gpt-x": {1.25, 0.125, 10, 1.5625}, "acme/m:7b": {}, models.Sol: {1, 2, 3, 4}})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Error(diff, err)
	}
	for _, bad := range []string{"m", "m=1/2", "m=1/2/3/4/5", "=1/2/3", "m=1/x/3", "m=-1/2/3", "m=NaN/2/3", "m=1/2/Inf", "m=1/2/3,m=1/2/3"} {
		_, err := ParsePrices(bad)
		wantFault(t, err, fault.Usage, "prices")
	}
}

func FuzzParsePrices(f *testing.F) {
	f.Add("a=1/2/3,b=0.5/1e2/0")
	f.Fuzz(func(t *testing.T, input string) {
		prices, _ := ParsePrices(input)
		for model, price := range prices {
			if cost := price.of(review.Usage{Input: 2, Cached: 1, Output: 1}); model == "" || math.IsNaN(cost) || cost < 0 {
				t.Errorf("%q costs %v", model, cost)
			}
		}
	})
}
