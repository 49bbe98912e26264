package proxy

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

const (
	// Anthropic takes a bearer token under the first of these, and exchanges one under both.
	bearerBeta, federationBeta = "oauth-2025-04-20", "oidc-federation-2026-04-01"

	openAITokenURL  = "https://auth.openai.com/oauth/token"
	exchangeTimeout = 30 * time.Second
)

// Identity is what a provider needs to know to exchange a job's OIDC token.
type Identity struct {
	// OpenAI needs these two.
	IdentityProviderID string `yaml:"identity-provider-id"`
	ServiceAccountID   string `yaml:"service-account-id"`
	// Anthropic needs the first two of these, and takes a service account too.
	FederationRuleID string `yaml:"federation-rule-id"`
	OrganizationID   string `yaml:"organization-id"`
	WorkspaceID      string `yaml:"workspace-id"`
	// These are the vendor's own when empty.
	Audience string `yaml:"audience"`
	TokenURL string `yaml:"token-url"`
}

// A Workload is a job that shows who it is, and has no key. It keeps the token
// that it got in exchange for all conversations, and is safe for concurrent use.
type Workload struct {
	Identity
	// Mint returns a new OIDC token for the job. A provider may take each only once.
	Mint func(ctx context.Context, audience string) (string, error)

	mu      sync.Mutex
	current string
	renewAt time.Time
}

// exchangeRequest has the fields of both vendors.
type exchangeRequest struct {
	GrantType          string `json:"grant_type"`
	SubjectToken       string `json:"subject_token,omitempty"`
	SubjectTokenType   string `json:"subject_token_type,omitempty"`
	Assertion          string `json:"assertion,omitempty"`
	IdentityProviderID string `json:"identity_provider_id,omitempty"`
	ServiceAccountID   string `json:"service_account_id,omitempty"`
	FederationRuleID   string `json:"federation_rule_id,omitempty"`
	OrganizationID     string `json:"organization_id,omitempty"`
	WorkspaceID        string `json:"workspace_id,omitempty"`
}

// token returns one with half of its life left at least, since a review can outlast several.
func (w *Workload) token(ctx context.Context, c *call) (string, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if now.Before(w.renewAt) {
		return w.current, nil
	}
	ctx, cancel := context.WithTimeout(ctx, exchangeTimeout)
	defer cancel()
	token, life, err := w.exchange(ctx, c)
	if err == nil {
		w.current, w.renewAt = token, now.Add(life/2)
	}
	return token, err
}

func (w *Workload) exchange(ctx context.Context, c *call) (token string, life time.Duration, err error) {
	audience := c.Wire.vendorURL()
	if c.Wire == Messages {
		audience = strings.TrimSuffix(audience, "/v1")
	}
	audience = cmp.Or(w.Audience, audience)
	oidc, err := w.Mint(ctx, audience)
	if err != nil {
		return "", 0, err
	}
	req, err := w.request(ctx, c, oidc)
	if err != nil {
		return "", 0, err
	}
	resp, err := client.Do(req)
	if err != nil {
		return "", 0, unreachable(req.URL.Host, err)
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // a part of it does not parse
	var granted struct {
		Token   string  `json:"access_token"`
		Seconds float64 `json:"expires_in"`
	}
	_ = json.Unmarshal(body, &granted) // whatever else it is, it grants nothing
	if resp.StatusCode == http.StatusOK && granted.Token != "" {
		return granted.Token, time.Duration(min(granted.Seconds, time.Hour.Seconds()) * float64(time.Second)), nil
	}
	p := parseProblem(hide(c.scrub(body), oidc, granted.Token))
	if failure := p.explain(resp.StatusCode, resp.Header); failure.busy {
		return "", 0, failure
	}
	return "", 0, fault.New("the provider gave no token for the job's identity (HTTP %d)", resp.StatusCode).Quoting(p.detail()).
		Hintf("check the ids in workload-identity, and that the provider's rule admits this repository, this event and the audience %s", audience)
}

func (w *Workload) request(ctx context.Context, c *call, oidc string) (*http.Request, error) {
	ask := exchangeRequest{
		IdentityProviderID: w.IdentityProviderID, ServiceAccountID: w.ServiceAccountID,
		FederationRuleID: w.FederationRuleID, OrganizationID: w.OrganizationID, WorkspaceID: w.WorkspaceID,
	}
	address, header := openAITokenURL, http.Header{"Content-Type": {"application/json"}}
	if c.Wire == Messages {
		own, err := c.endpoint("oauth/token")
		if err != nil {
			return nil, err
		}
		address, ask.GrantType, ask.Assertion = own.String(), "urn:ietf:params:oauth:grant-type:jwt-bearer", oidc
		if w.TokenURL == "" { // the exchange passes the same gateway as the calls
			maps.Copy(header, c.Headers)
		}
		addBetas(header, bearerBeta, federationBeta)
	} else {
		ask.GrantType = "urn:ietf:params:oauth:grant-type:token-exchange"
		ask.SubjectToken, ask.SubjectTokenType = oidc, "urn:ietf:params:oauth:token-type:jwt"
	}
	body, _ := json.Marshal(ask) // plain strings
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, cmp.Or(w.TokenURL, address), bytes.NewReader(body))
	if err != nil {
		return nil, fault.Usagef("token-url in workload-identity is not a URL")
	}
	req.Header = header
	return req, nil
}
