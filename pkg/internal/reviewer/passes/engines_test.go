package passes

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
)

func noEnvironment(string) string { return "" }

func TestAKeyGoesOnlyToItsOwnEndpoint(t *testing.T) {
	for _, c := range []struct {
		in   config.Reviewing
		want string
	}{
		{config.Reviewing{Engine: "codex", OpenAIAPIKey: "k2", OpenAIBaseURL: "u2"}, "k2 at u2"},
		{config.Reviewing{Engine: "codex", APIKey: "k1", OpenAIBaseURL: "u2"}, "k1 at u2"},
		{config.Reviewing{Engine: "codex", APIKey: "k2", OpenAIAPIKey: "k2", OpenAIBaseURL: "u2"}, "k2 at u2"},
		{config.Reviewing{Engine: "codex", APIKey: "k1", OpenAIAPIKey: "k2", OpenAIBaseURL: "u2"}, "k1 at "},
		{config.Reviewing{Engine: "codex", BaseURL: "u1", OpenAIAPIKey: "k2", OpenAIBaseURL: "u2"}, " at u1"},
		{config.Reviewing{Engine: "claude", APIKey: "k1", BaseURL: "u1", OpenAIAPIKey: "k2"}, "k2 at "},
	} {
		if got := EngineConfig(c.in, "codex", noEnvironment); got.APIKey+" at "+got.BaseURL != c.want {
			t.Errorf("got %s at %s, want %s", got.APIKey, got.BaseURL, c.want)
		}
	}
}

func TestAMissingKeyIsNamedByItsInput(t *testing.T) {
	for name, c := range map[string]struct {
		in   config.Reviewing
		want string
	}{
		"codex":     {config.Reviewing{Engine: "claude", APIKey: "k"}, "set openai-api-key"},
		"anthropic": {config.Reviewing{Engine: "static", APIKey: "k"}, "set anthropic-api-key"},
		"openai":    {config.Reviewing{Engine: "openai"}, "set api-key"},
	} {
		settings := EngineConfig(c.in, name, noEnvironment)
		settings.Scratch = t.TempDir()
		if _, err := engines.Open(t.Context(), settings); err == nil || !strings.HasPrefix(fault.From(err).Hint, c.want) {
			t.Errorf("%s: got %+v, want %q", name, fault.From(err), c.want)
		}
	}
}
