package config

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/review"
)

func TestTheVendorsVariableServesItsOwnAddressOnly(t *testing.T) {
	login := t.TempDir()
	if err := os.WriteFile(filepath.Join(login, "auth.json"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	for name, c := range map[string]struct {
		in                               Reviewing
		engine, otherAddress, key, model string
	}{
		"OpenAI":             {Reviewing{Engine: "codex"}, "codex", "", "openai-key", models.Astra},
		"Anthropic":          {Reviewing{Engine: "codex"}, "claude", "", "anthropic-key", models.Opus},
		"an input wins":      {Reviewing{Engine: "codex", APIKey: "given"}, "codex", "", "given", models.Astra},
		"a login wins":       {Reviewing{Engine: "codex", CodexHome: login}, "codex", "", "", ""},
		"a login is Codex's": {Reviewing{Engine: "codex", CodexHome: login}, "openai", "", "openai-key", models.Sol},
		"base-url":           {Reviewing{Engine: "openai", BaseURL: "u"}, "openai", "", "", models.Sol},
		"anthropic-base-url": {Reviewing{Engine: "openai", AnthropicBaseURL: "u"}, "anthropic", "", "", models.Sonnet},
		"OPENAI_BASE_URL":    {Reviewing{Engine: "openai"}, "openai", "u", "", models.Sol},
	} {
		env := map[string]string{"OPENAI_API_KEY": "openai-key\n", "ANTHROPIC_API_KEY": "anthropic-key", "OPENAI_BASE_URL": c.otherAddress}
		c.in.UseTerminal(func(name string) string { return env[name] })
		key, model := c.in.Access(c.engine).APIKey, c.in.ModelOf(review.Pass{Engine: c.engine})
		if key != c.key || model != c.model || !slices.Contains(Inputs{Reviewing: c.in}.Secrets(), key) {
			t.Errorf("%s: got the key %q, and the model %q", name, key, model)
		}
	}
}
