package actions

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/fault"
)

// The runner sets these in a job that may ask for an OIDC token.
const (
	idTokenURL        = "ACTIONS_ID_TOKEN_REQUEST_URL"
	idTokenCredential = "ACTIONS_ID_TOKEN_REQUEST_TOKEN"
)

// NeedIDToken fails unless the job may ask for an OIDC token.
func (r *Runner) NeedIDToken() error {
	if r.Env(idTokenURL) != "" && r.Env(idTokenCredential) != "" {
		return nil
	}
	return fault.New("this job cannot get an OIDC token, which workload-identity needs").
		Hintf("give the job the permission `id-token: write`; a fork's pull_request run never has it, and nor has a terminal")
}

// IDToken asks GitHub for a token that tells the audience which job this is.
func (r *Runner) IDToken(ctx context.Context, audience string) (string, error) {
	token, err := backoff.Retry(ctx, func() (string, error) { return r.askIDToken(ctx, audience) }, backoff.WithMaxTries(4))
	if err != nil {
		return "", fault.New("GitHub gave this job no OIDC token: %v", err).Hintf("run the check again")
	}
	return token, nil
}

func (r *Runner) askIDToken(ctx context.Context, audience string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, r.Env(idTokenURL), nil)
	if err != nil {
		return "", backoff.Permanent(err)
	}
	query := req.URL.Query()
	query.Set("audience", audience)
	req.URL.RawQuery = query.Encode()
	req.Header.Set("Authorization", "Bearer "+r.Env(idTokenCredential))
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	var minted struct {
		Value string `json:"value"`
	}
	if json.NewDecoder(io.LimitReader(resp.Body, 1<<20)).Decode(&minted) != nil || minted.Value == "" {
		return "", fmt.Errorf("HTTP %d", resp.StatusCode)
	}
	return minted.Value, nil
}
