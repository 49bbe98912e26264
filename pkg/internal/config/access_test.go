package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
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

func TestHeadersAndIdentityServeTheVendorOfEngineAlone(t *testing.T) {
	in, err := inputsOf(map[string]string{
		"api-headers":       "api-key : first-secret\r\n\n# a note\nAuthorization: Bearer second-secret",
		"workload-identity": "identity-provider-id: idp\nservice-account-id: account", "signing-key": "k",
	})
	if err != nil {
		t.Fatal(err)
	}
	own, other := in.Access("opencode"), in.Access("claude")
	if own.Headers.Get("Api-Key") != "first-secret" || own.Workload.ServiceAccountID != "account" || other.Proxied() {
		t.Errorf("got %+v and %+v", own, other)
	}
	if secrets := in.Secrets(); !slices.Contains(secrets, "first-secret") || !slices.Contains(secrets, "second-secret") {
		t.Errorf("the secrets are %q", secrets)
	}
}

func inputsOf(set map[string]string) (Inputs, error) {
	return ParseInputs(func(name string) string { return set[name] })
}

func TestAccessThatCannotWork(t *testing.T) {
	const openAI = "identity-provider-id: idp\nservice-account-id: account"
	for phrase, set := range map[string]map[string]string{
		"line 2: it does not start": {"api-headers": "A: b\nhush-hush"},
		"line 1: it does not start": {"api-headers": `{"A": "hush-hush"}`},
		"has no value":              {"api-headers": "Authorization: Bearer "},
		"not printable":             {"api-headers": "A: “hush-hush”"},
		"Host cannot be set":        {"api-headers": "host: hush-hush"},
		"set twice":                 {"api-headers": "A: hush-hush\na: b"},
		"which no pass calls":       {"api-headers": "A: hush-hush", "passes": "standard=claude"},
		"no signing-key":            {"workload-identity": openAI},
		"so is an API key":          {"workload-identity": openAI, "openai-api-key": "hush-hush"},
		"another provider":          {"workload-identity": openAI, "engine": "claude"},
		"lacks an id":               {"workload-identity": "federation-rule-id: rule", "engine": "claude"},
		`"service-account-id"`:      {"workload-identity": "service_account_id: account"},
		"token-url":                 {"workload-identity": openAI + "\ntoken-url: nowhere"},
	} {
		_, err := inputsOf(set)
		if f := fault.From(err); !fault.Is(err, fault.Usage) || !strings.Contains(f.Cause, phrase) || f.Hint == "" || strings.Contains(f.Cause+f.Hint, "hush") {
			t.Errorf("want %q, got %+v", phrase, f)
		}
	}
}

func FuzzParseHeaders(f *testing.F) {
	f.Add("A: b\r\nC-d:e f\n#g")
	f.Fuzz(func(t *testing.T, input string) {
		headers, _ := parseHeaders(Secret(input))
		var written strings.Builder
		if err := headers.Write(&written); err != nil || strings.Count(written.String(), "\n") != len(headers) {
			t.Errorf("%q gave %q, %v", input, &written, err)
		}
	})
}
