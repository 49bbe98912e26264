package models

import "testing"

func TestNames(t *testing.T) {
	for name, want := range map[string]struct{ from56, responses bool }{
		Astra: {true, true}, "gpt-6-sol": {true, true}, "gpt-5.6": {true, true}, "gpt-5.10-x": {true, true},
		"openai/gpt-5.6-sol": {true, false}, "gpt-5.5": {false, true}, "gpt-5-mini": {false, true}, "o3": {false, true},
		"gpt-4o": {}, "gpt-35-turbo": {}, "gpt-oss:20b": {}, "olmo2": {}, "my-gpt-6": {}, Opus: {}, "": {},
	} {
		if GPTFrom(name, 5, 6) != want.from56 || NeedsResponses(name) != want.responses {
			t.Errorf("%q: want %+v", name, want)
		}
	}
}
