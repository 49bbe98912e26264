package codex

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/gofrs/flock"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/proxy"
)

const loginFile = "auth.json"

// networkVariables are what Codex needs to reach the provider by itself.
var networkVariables = []string{
	"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy", "NO_PROXY", "no_proxy",
	"SSL_CERT_FILE", "SSL_CERT_DIR", "CODEX_CA_CERTIFICATE",
}

// NeedLogin fails unless Codex would find a login.
func NeedLogin(c engine.Config) error {
	_, err := findLogin(c)
	return err
}

// findLogin returns the directory of the login: the one named, else the one kept for reviews, else that of Codex itself.
func findLogin(c engine.Config) (string, error) {
	dir, suggested := c.CodexHome, c.CodexHome
	if home := c.Env("HOME"); dir == "" && home != "" {
		suggested = filepath.Join(home, ".codex-review-auth")
		dir = cmp.Or(c.Env("CODEX_HOME"), filepath.Join(home, ".codex"))
		if _, err := os.Stat(suggested); err == nil {
			dir = suggested
		}
	}
	dir = cmp.Or(dir, c.Env("CODEX_HOME"))
	if _, err := os.Stat(filepath.Join(dir, loginFile)); dir != "" && err == nil {
		return workspace.RealPath(dir)
	}
	missing := fault.New("there is no %s, and no Codex login on %s", c.KeyInput, c.Runner())
	key := cmp.Or(c.KeyHint, "set "+c.KeyInput+" ("+engine.ForkHint+")")
	if suggested == "" {
		return "", missing.Hintf("%s, or set codex-home to a directory that holds a login", key)
	}
	return "", missing.Hintf("%s, or on %s run `mkdir -p %s && %s`", key, c.Runner(), shellWord(suggested), loginCommand(suggested, "codex"))
}

func loginCommand(home, program string) string {
	return fmt.Sprintf("CODEX_HOME=%s %s login --device-auth", shellWord(home), shellWord(program))
}

func shellWord(s string) string {
	if strings.Trim(s, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789/._-@") == "" {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// askWithLogin starts over after 1, 7 and 49 seconds: Codex gives up on an overload, and on a 429 that names no wait.
func (e *Engine) askWithLogin(ctx context.Context, r engine.Request) (engine.Answer, error) {
	return backoff.Retry(ctx, func() (engine.Answer, error) {
		t := &turn{request: r}
		err := e.execWithLogin(ctx, t)
		busy := saysRateLimit.MatchString(t.failure) || saysOverloaded.MatchString(t.failure)
		if !busy || !proxy.Unavailable(err) || fault.Is(err, fault.Quota) {
			err = backoff.Permanent(err)
		}
		return engine.Answer{Text: t.message, Model: t.model}, err
	}, backoff.WithBackOff(&backoff.ExponentialBackOff{InitialInterval: time.Second, Multiplier: 7, MaxInterval: time.Minute}),
		backoff.WithMaxTries(4), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, wait time.Duration) { r.Step(fmt.Sprintf("%v; starting over in %v", err, wait)) }))
}

func (e *Engine) execWithLogin(ctx context.Context, t *turn) error {
	r := t.request
	unlock, err := e.lockLogin(ctx, r)
	if err != nil {
		return err
	}
	defer unlock()
	if err := r.Meter.Admit(); err != nil {
		return err
	}
	admitted := 1
	t.stepped = func(steps int) error {
		unlock()
		for ; admitted < steps; admitted++ {
			if err := r.Meter.Admit(); err != nil {
				return err
			}
		}
		return nil
	}
	err = e.exec(ctx, t, e.loginProvider(), "TZ=UTC")
	if t.usage.Tokens() > 0 {
		return cmp.Or(err, r.Meter.RecordSum(t.usage, admitted))
	}
	if steps := max(t.items, t.responses); steps > 0 { // each of them sent the prompt
		return cmp.Or(err, r.Meter.Estimate(steps*len(r.Prompt), len(t.message), steps))
	}
	return err
}

// lockLogin keeps other passes and jobs from starting on this login. Two that
// refresh it at once spend the same refresh token, and one is signed out. By a
// run's first response the refresh is over.
func (e *Engine) lockLogin(ctx context.Context, r engine.Request) (unlock func(), err error) {
	lock := flock.New(e.home, flock.SetFlag(os.O_RDONLY))
	locked, err := lock.TryLock()
	if err == nil && !locked {
		r.Step("waits for another pass to finish starting on the Codex login")
		_, err = lock.TryLockContext(ctx, 20*time.Millisecond)
	}
	if err != nil {
		return nil, cmp.Or(context.Cause(ctx), fmt.Errorf("cannot lock the Codex login: %w", err))
	}
	return func() { _ = lock.Unlock() }, nil // closing releases it whatever else fails
}

// loginProvider sends the login to base-url, and then nowhere else: Codex would also look the account up.
func (e *Engine) loginProvider() []string {
	base, err := url.Parse(e.config.BaseURL)
	if e.config.BaseURL == "" || err != nil {
		return nil
	}
	return append(customProvider(e.config.BaseURL, "requires_openai_auth=true,request_max_retries=2,stream_max_retries=2"),
		"chatgpt_base_url="+quote(base.JoinPath("..", "backend-api").String()))
}
