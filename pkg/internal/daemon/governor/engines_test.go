package governor

import (
	"testing"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

func TestEstimateOfAWeighingAlone(t *testing.T) {
	batches := []review.Batch{{Bytes: 4000}}
	for _, c := range []struct {
		passes  string
		batches []review.Batch
		want    int64
	}{
		{"standard=openai", batches, 5000},
		{"standard=openai,imports=static", batches, 5000},
		{"standard=openai,adversarial=codex", batches, 20_000},
		{"standard=openai", nil, 4000},
		{"standard=openai", []review.Batch{{Bytes: 4000, RuleBytes: 40_000}}, 15_000},
	} {
		in := must(config.ParseInputs(func(input string) string { return map[string]string{"passes": c.passes}[input] }))
		must(in.ParsePasses())
		tasks := []review.Task{{Unit: review.Unit{Pass: review.WeighingPass, Batch: 1}}}
		if got := estimate(review.Change{Batches: c.batches}, tasks, in); got != c.want {
			t.Errorf("with %s and %d batches it is %d, want %d", c.passes, len(c.batches), got, c.want)
		}
	}
}
