package modeltest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"time"
)

// The tokens of a Federation start so, and a job asks for one with MintingToken.
const (
	MintingToken   = "scripted-minting-token"
	OIDCPrefix     = "scripted-oidc-token-"
	ExchangePrefix = "scripted-exchanged-token-"
)

// A Federation plays both ends of a workload's identity: the service of GitHub that
// mints a job's OIDC tokens, and the vendors' endpoints that exchange them.
type Federation struct {
	*httptest.Server
	life time.Duration

	mu     sync.Mutex
	minted int
	// unused has the audience of each OIDC token that has not been exchanged.
	unused  map[string]string
	expires map[string]time.Time
}

// Federate serves until Close. What it gives in exchange is good for so long.
func Federate(life time.Duration) *Federation {
	f := &Federation{life: life, unused: map[string]string{}, expires: map[string]time.Time{}}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /mint", f.mint)
	mux.HandleFunc("POST /oauth/token", f.exchange)
	f.Server = httptest.NewServer(mux)
	return f
}

// Variables are what the runner sets for a job with the permission id-token: write.
func (f *Federation) Variables() map[string]string {
	return map[string]string{"ACTIONS_ID_TOKEN_REQUEST_URL": f.URL + "/mint?api-version=2.0", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": MintingToken}
}

// TokenURL is where to exchange. It knows the identity provider "idp" and the
// service account "account" of OpenAI, and the rule "rule" of Anthropic's organization "org".
func (f *Federation) TokenURL() string { return f.URL + "/oauth/token" }

// Guard puts a script behind a check of the exchanged token.
func (f *Federation) Guard(script Script) Script {
	return func(r Request) Reply {
		f.mu.Lock()
		valid := time.Now().Before(f.expires[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")])
		f.mu.Unlock()
		if !valid || r.Wire == Messages && !strings.Contains(r.Header.Get("Anthropic-Beta"), "oauth-2025-04-20") {
			return Status(http.StatusUnauthorized, "")
		}
		return script(r)
	}
}

func (f *Federation) mint(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") != "Bearer "+MintingToken || r.FormValue("api-version") == "" {
		http.Error(w, "scripted: not this job", http.StatusUnauthorized)
		return
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.minted++
	token := fmt.Sprint(OIDCPrefix, f.minted)
	f.unused[token] = r.FormValue("audience")
	_, _ = io.WriteString(w, encode(object{"value": token}))
}

func (f *Federation) exchange(w http.ResponseWriter, r *http.Request) {
	var ask map[string]string
	_ = json.NewDecoder(r.Body).Decode(&ask) // anything else matches no rule
	f.mu.Lock()
	defer f.mu.Unlock()
	oidc := cmp.Or(ask["subject_token"], ask["assertion"])
	openAI := f.unused[oidc] == "https://api.openai.com/v1" && maps.Equal(ask, map[string]string{
		"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"subject_token": oidc, "identity_provider_id": "idp", "service_account_id": "account",
	})
	anthropic := f.unused[oidc] == "https://api.anthropic.com" && strings.Contains(r.Header.Get("Anthropic-Beta"), "oidc-federation-2026-04-01") &&
		maps.Equal(ask, map[string]string{
			"grant_type": "urn:ietf:params:oauth:grant-type:jwt-bearer", "assertion": oidc, "federation_rule_id": "rule", "organization_id": "org",
		})
	delete(f.unused, oidc)
	if !openAI && !anthropic {
		http.Error(w, encode(object{"error": "invalid_grant", "error_description": "scripted: no rule admits " + oidc}), http.StatusUnauthorized)
		return
	}
	token := fmt.Sprint(ExchangePrefix, len(f.expires))
	f.expires[token] = time.Now().Add(f.life)
	_, _ = io.WriteString(w, encode(object{"access_token": token, "token_type": "Bearer", "expires_in": f.life.Seconds()}))
}
