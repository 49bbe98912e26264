package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

const (
	maxDetailBytes = 2 << 10
	laterHint      = "run the check again later; if it goes on, see the provider's status page"
)

// ErrBadRequest is a request that the provider turned down for what it holds. The fault's detail has the provider's words.
var ErrBadRequest = errors.New("the provider rejected the request")

// providerError is a call that failed on the provider's side.
type providerError struct {
	fault  *fault.Error
	status int // zero without an error status
	body   []byte
	// busy is a failure that we wait out; passing is one that the engine may try again.
	busy, passing bool
	retryAfter    time.Duration
}

func (e *providerError) Error() string { return e.fault.Error() }
func (e *providerError) Unwrap() error { return e.fault }

// problem is the error object of every wire format.
type problem struct {
	Type     string `json:"type"`
	Code     code   `json:"code"`
	Message  string `json:"message"`
	ResetsAt int64  `json:"resets_at"`
}

// code is a word, or at some servers an HTTP status.
type code string

func (c *code) UnmarshalJSON(data []byte) error {
	if string(data) != "null" {
		*c = code(strings.Trim(string(data), `"`))
	}
	return nil
}

func parseProblem(body []byte) *problem {
	var shape struct {
		problem
		Error problem `json:"error"`
	}
	_ = json.Unmarshal(body, &shape) // a gateway answers in HTML, which is then quoted whole
	p := cmp.Or(shape.Error, shape.problem)
	p.Message = cmp.Or(p.Message, string(body))
	return &p
}

func (p problem) detail() string { return text.Clip(strings.TrimSpace(p.Message), maxDetailBytes) }

func (p problem) mentions(phrases ...string) bool {
	all := strings.ToLower(p.Type + " " + string(p.Code) + " " + p.Message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(all, phrase) })
}

// final recognises the problems that no status tells apart, and that waiting does not mend.
func (p problem) final() *fault.Error {
	switch {
	case p.mentions("usage_limit_reached", "api usage limits"):
		var until time.Time
		if p.ResetsAt > 0 {
			until = time.Unix(p.ResetsAt, 0)
		}
		return UsageLimit(until)
	case p.mentions("insufficient_quota", "billing_hard_limit", "billing_error", "credit balance is too low"):
		return QuotaSpent()
	case p.mentions("context_length_exceeded", "prompt is too long", "maximum context length", "exceed context limit", "exceed_context_size"):
		return OutOfRoom()
	case p.mentions("request too large for"):
		return OverAllowance()
	case p.mentions("cyber_policy", "bio_policy", "invalid_prompt", "content_filter", "content_policy_violation"):
		return Refused()
	}
	return nil
}

func (p problem) limitsRate() bool {
	return p.Code == "429" || p.mentions("rate_limit", "rate limit", "too_many_requests", "too many requests")
}

// busy explains a problem that came with status 200, if it is one to wait out.
func (p problem) busy() error {
	switch {
	case p.limitsRate():
		return p.explain(http.StatusTooManyRequests, 0)
	case serverStatus.MatchString(string(p.Code)) || p.mentions("overloaded", "slow_down", "server_error", "api_error"):
		e := p.explain(http.StatusServiceUnavailable, 0)
		e.fault.Cause = "the provider is overloaded, or failing"
		return e
	}
	return nil
}

var (
	serverStatus = regexp.MustCompile(`^5\d\d$`)
	namesWait    = regexp.MustCompile(`(?i)try again in ((?:[\d.]+(?:ms|[hms]))+\b|\d+ s)`)
)

// wait is the pause that a message asks for, as in "try again in 7m12s" or "in 17 seconds", or zero.
func (p problem) wait() time.Duration {
	m := namesWait.FindStringSubmatch(p.Message)
	if m == nil {
		return 0
	}
	wait, _ := time.ParseDuration(strings.ReplaceAll(m[1], " ", "")) // zero if it is none
	return wait
}

// rejected explains a response with an error status.
func rejected(status int, wait time.Duration, body []byte) error {
	e := parseProblem(body).explain(status, wait)
	e.body = body
	return e
}

func (p problem) explain(status int, wait time.Duration) *providerError {
	wait = cmp.Or(wait, p.wait())
	e := &providerError{fault: p.final(), status: status, retryAfter: wait}
	switch {
	case e.fault != nil:
	case status == http.StatusPaymentRequired:
		e.fault = QuotaSpent()
	case status == http.StatusRequestEntityTooLarge:
		e.fault = fault.New("the request is larger than the provider takes (HTTP 413)").
			Hintf("raise the limit of the server or gateway at base-url, exclude generated files, or split the change")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.fault = fault.New("the provider refused the API key (HTTP %d)", status).
			Hintf("check the secret behind api-key, or behind that vendor's own key input, and that the key may use this model")
	case status == http.StatusTooManyRequests:
		e.fault, e.busy = RateLimited(), true
		if wait > longestWait {
			e.fault.Of(fault.Quota).Until = time.Now().Add(wait).UTC()
		}
	case status >= 500 || status == http.StatusRequestTimeout:
		e.fault, e.busy = fault.New("the provider failed (HTTP %d)", status).Hintf(laterHint), true
	case status >= 400:
		e.passing = true
		e.fault = fault.New("%w (HTTP %d)", ErrBadRequest, status).
			Hintf("check model and effort, and that base-url ends in /v1")
	default:
		e.fault = fault.New("the provider answered with HTTP %d, and the key follows no redirect", status).
			Hintf("set base-url to the endpoint's final address")
	}
	e.fault.Detail = p.detail()
	return e
}

func unreachable(host string, err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err // the URL can hold a credential
	}
	return &providerError{busy: true, fault: fault.New("cannot reach the provider at %s: %v", host, err).
		Hintf("check base-url, and that the runner can connect to it")}
}

// interrupted explains a response that began well and did not end so.
func interrupted(p problem) error {
	if final := p.final(); final != nil {
		return &providerError{fault: final.Quoting(p.detail())}
	}
	cause := BrokeOff()
	if p.limitsRate() {
		cause = RateLimited()
	}
	return &providerError{passing: true, fault: cause.Quoting(p.detail())}
}

func cutOff() error {
	return fault.New("the model's answer was cut off by its token limit").
		Hintf("lower effort, choose a model that may write more, or split the change")
}

// The failures below are exported for an engine that reaches its provider
// without the proxy, so that users read the same words either way.

// QuotaSpent is an account without credit.
func QuotaSpent() *fault.Error {
	return fault.New("the provider's quota is used up").Of(fault.Quota).
		Hintf("add credit or raise the account's spending limit, then run the check again")
}

// UsageLimit is a plan's allowance, spent until a time that is zero if unknown.
func UsageLimit(until time.Time) *fault.Error {
	e := fault.New("the plan's usage limit is reached").Of(fault.Quota).
		Hintf("run the check again once the limit resets, or use an API key with credit")
	if !until.IsZero() {
		e.Until = until.UTC()
		e.Cause += " until " + e.Until.Format("2006-01-02 15:04 MST")
	}
	return e
}

// RateLimited is a 429 that did not clear.
func RateLimited() *fault.Error {
	return fault.New("the provider is limiting the rate of requests (HTTP 429)").
		Hintf("run the check again later, turn parallel-passes off, lower max-concurrency, or raise the account's rate limit")
}

// OverAllowance is one request of more tokens than the account may send in a minute.
func OverAllowance() *fault.Error {
	return fault.New("one request is larger than the account's limit of tokens a minute, so waiting cannot help").
		Hintf("raise the account's rate limit for this model, choose a model with a higher one, or split the change")
}

// Refused is a model, or a provider's filter, that declined.
func Refused() *fault.Error {
	return fault.New("the model refused to answer").Hintf("run the check again, or choose another model")
}

// BrokeOff is a response that stopped before its end.
func BrokeOff() *fault.Error {
	return fault.New("the provider's stream broke off before the answer was complete").Hintf(laterHint)
}

// OutOfRoom is a conversation that no longer fits the model.
func OutOfRoom() *fault.Error {
	return fault.New("the review outgrew the model's context window, so the model could not see all of it").
		Hintf("choose a model with a larger context window, exclude generated files, or split the change")
}
