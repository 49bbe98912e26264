package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/codex"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/review"
)

// shell is what a person's shell offers in place of the inputs for keys.
type shell struct {
	// keys holds each vendor's usual variable, by vendor.
	keys       map[string]Secret
	codexLogin bool
}

// UseTerminal says that a person runs the command, in a shell with these variables.
func (r *Reviewing) UseTerminal(env func(string) string) {
	r.AtTerminal = true
	r.shell = shell{keys: map[string]Secret{}, codexLogin: codex.NeedLogin(engine.Config{CodexHome: r.CodexHome, Env: env}) == nil}
	for _, vendor := range []string{engines.OpenAI, engines.Anthropic} {
		// Beside an address of its own, the variable holds the key of some other service.
		if prefix := strings.ToUpper(vendor); env(prefix+"_BASE_URL") == "" {
			r.shell.keys[vendor] = Secret(strings.TrimSpace(env(prefix + "_API_KEY")))
		}
	}
}

// Access gives an engine its own vendor's key and endpoint, and no other's.
func (r Reviewing) Access(engineName string) engine.Access {
	facts, _ := engines.Lookup(engineName) // opening reports an unknown name
	a := r.GivenAccess(facts.Vendor)
	// A vendor's variable goes to that vendor's own address only. It yields to a login,
	// which would otherwise turn from a plan into a bill without a word.
	hasLogin := facts.Login && r.shell.codexLogin && !a.Proxied()
	if a.APIKey == "" && a.Workload == nil && a.BaseURL == "" && !hasLogin {
		a.APIKey = string(r.shell.keys[facts.Vendor])
	}
	return a
}

// GivenAccess is what the inputs themselves say of a vendor.
func (r Reviewing) GivenAccess(vendor string) engine.Access {
	key, address := r.OpenAIAPIKey, r.OpenAIBaseURL
	if vendor == engines.Anthropic {
		key, address = r.AnthropicAPIKey, r.AnthropicBaseURL
	}
	if vendor != vendorOf(string(r.keyEngine())) {
		return engine.Access{APIKey: string(key), BaseURL: string(address), KeyInput: vendor + "-api-key"}
	}
	// A key and an endpoint that were given together are never parted, so that neither meets a stranger.
	if paired := key != "" && address != "" && key != r.APIKey; paired && (r.APIKey != "" || r.BaseURL != "") {
		key, address = "", ""
	}
	a := engine.Access{APIKey: string(cmp.Or(r.APIKey, key)), BaseURL: string(cmp.Or(r.BaseURL, address)), KeyInput: "api-key"}
	a.Headers, _ = parseHeaders(r.APIHeaders) // the inputs are checked
	if identity, _ := parseIdentity(r.WorkloadIdentity, vendor); r.WorkloadIdentity != "" {
		a.Workload = &proxy.Workload{Identity: identity}
	}
	return a
}

func (r Reviewing) checkAccess(passes []review.Pass) error {
	if r.APIHeaders == "" && r.WorkloadIdentity == "" {
		return nil
	}
	vendor := vendorOf(string(r.keyEngine()))
	if vendor == "" || !slices.ContainsFunc(passes, func(p review.Pass) bool { return vendorOf(p.Engine) == vendor }) {
		return fault.Usagef("api-headers and workload-identity are for the provider of engine %s, which no pass calls", r.keyEngine()).
			Hintf("set engine to the one that they are for")
	}
	if _, err := parseHeaders(r.APIHeaders); err != nil || r.WorkloadIdentity == "" {
		return err
	}
	if r.GivenAccess(vendor).APIKey != "" {
		return fault.Usagef("workload-identity is set, and so is an API key for the same provider").Hintf("remove one of them")
	}
	_, err := parseIdentity(r.WorkloadIdentity, vendor)
	return err
}

// vendorOf is "" for the static pass.
func vendorOf(engineName string) string {
	facts, _ := engines.Lookup(engineName)
	return facts.Vendor
}

// ModelOf is the model that a pass runs with. It is "" for the static pass, and where
// a Codex login is left to choose.
func (r Reviewing) ModelOf(pass review.Pass) string {
	facts, _ := engines.Lookup(pass.Engine)
	return facts.Model(pass.Model, r.Access(pass.Engine))
}
