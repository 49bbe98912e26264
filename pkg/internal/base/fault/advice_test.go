package fault

import (
	"encoding/json"
	"fmt"
	"testing"
)

func TestAdviceCrossesJobs(t *testing.T) {
	for want, f := range map[string]*Error{
		"":                    New("x"),
		"again":               New("x").Retryable(),
		"again; else wait":    From(fmt.Errorf("y: %w", New("x").Hintf("else wait").Retryable())),
		"a remedy of its own": New("x").Retryable().Hintf("a remedy of its own"),
	} {
		var read Error
		data, _ := json.Marshal(f)
		if err := json.Unmarshal(data, &read); err != nil || read.Advice("again") != want {
			t.Errorf("%s gave %q, %v; want %q", data, read.Advice("again"), err, want)
		}
	}
}
