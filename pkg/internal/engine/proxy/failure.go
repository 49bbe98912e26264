package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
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

// outage is the cause of a failure that says nothing about the request.
type outage string

func (o outage) Error() string { return string(o) }

func outagef(format string, args ...any) *fault.Error {
	return fault.New("%w", outage(fmt.Sprintf(format, args...)))
}

// Unavailable reports whether a failure is a provider that is down or out of quota, so
// that another could serve the same request. No refusal is, and no budget of ours.
func Unavailable(err error) bool {
	_, down := errors.AsType[outage](err)
	return down || fault.Is(err, fault.Quota)
}

// providerError is a call that failed on the provider's side.
type providerError struct {
	fault  *fault.Error
	status int    // zero without an error status
	body   []byte // of a response with an error status
	// busy is a failure to wait out; passing is one that the engine may try again.
	busy, passing bool
	// wait is the pause that the provider asked for, if it named one.
	wait  time.Duration
	named bool
}

// timedOut reports whether a gateway gave up on a call that it had passed on.
func (e *providerError) timedOut() bool {
	const cloudflareTimeout = 524
	return slices.Contains([]int{http.StatusRequestTimeout, http.StatusGatewayTimeout, cloudflareTimeout}, e.status)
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
	case p.mentions("cyber_policy"):
		return Flagged()
	case p.mentions("bio_policy", "invalid_prompt", "content_filter", "policy_violation"):
		return Refused()
	case p.mentions("model_not_found", "deploymentnotfound", "not_found_error  model:"):
		return UnknownModel()
	}
	return nil
}

func (p problem) limitsRate() bool {
	return p.Code == "429" || p.mentions("rate_limit", "rate limit", "too_many_requests", "too many requests")
}

// busy explains a problem that came with status 200, if it is one to wait out.
func (p problem) busy() *providerError {
	switch {
	case p.final() != nil:
	case p.limitsRate():
		return p.explain(http.StatusTooManyRequests, nil)
	case serverStatus.MatchString(string(p.Code)) || p.mentions("overloaded", "slow_down", "server_error", "api_error"):
		e := p.explain(http.StatusServiceUnavailable, nil)
		e.fault = Overloaded().Quoting(p.detail())
		return e
	}
	return nil
}

var serverStatus = regexp.MustCompile(`^5\d\d$`)

func (p problem) explain(status int, h http.Header) *providerError {
	e := &providerError{fault: p.final(), status: status}
	e.wait, e.named = namedWait(h, p.Message)
	switch {
	case e.fault != nil:
	case status == http.StatusPaymentRequired:
		e.fault = QuotaSpent()
	case status == http.StatusRequestEntityTooLarge:
		e.fault = fault.New("the request is larger than the provider takes (HTTP 413)").
			Hintf("raise the limit of the server or gateway at base-url, exclude generated files, or split the change")
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		e.fault = fault.New("the provider refused the API key (HTTP %d)", status).
			Hintf("check the secret behind api-key, or behind that vendor's own key input, and that the key or workload-identity may use this model; a gateway may need api-headers")
	case status == http.StatusTooManyRequests:
		e.fault, e.busy = RateLimited(), true
		if e.wait > longestWait {
			e.fault.Of(fault.Quota).Until = time.Now().Add(e.wait).UTC()
		}
	case status >= 500 || status == http.StatusRequestTimeout:
		e.fault, e.busy = outagef("the provider failed (HTTP %d)", status).Hintf(laterHint), true
	case status == http.StatusNotFound && p.mentions("model"):
		e.fault = UnknownModel()
	case status == http.StatusNotFound || status == http.StatusMethodNotAllowed:
		e.fault = wrongPath(fmt.Sprint("HTTP ", status))
	case status >= 400:
		e.passing = true
		e.fault = fault.New("%w (HTTP %d)", ErrBadRequest, status).
			Hintf("check model and base-url; for a model that takes no effort, set effort to unset")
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
	return &providerError{busy: true, fault: outagef("cannot reach the provider at %s: %v", host, err).
		Hintf("check base-url, and that the runner can connect to it")}
}

// interrupted explains a response that began well and did not end so.
func interrupted(p problem) error {
	if final := p.final(); final != nil {
		return &providerError{fault: final.Quoting(p.detail())}
	}
	if e := p.busy(); e != nil {
		e.passing = true
		return e
	}
	// This is no outage: an error that we do not know may be a refusal.
	return &providerError{passing: true, fault: fault.New("the provider broke off its answer with an error").Hintf(laterHint).Quoting(p.detail())}
}

func wrongPath(answer string) *fault.Error {
	return fault.New("the provider has no model API at that address (%s)", answer).
		Hintf("check the path of base-url, which for most providers ends in /v1, and that the server speaks this engine's API")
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
	return outagef("the provider is limiting the rate of requests (HTTP 429)").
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

// Flagged is a provider's filter that took the review for an attack.
func Flagged() *fault.Error {
	return fault.New("the model refused to answer: the provider's filter took the review for a security risk").
		Hintf("it can mistake a search for defects in your own code for an attack; ask the provider to clear your account for security work, " +
			"or choose another model for this pass. A maintainer can `/override` this review")
}

// UnknownModel is a model that the provider does not have, or not for this account.
func UnknownModel() *fault.Error {
	return fault.New("the provider has no model of that name, or none for this account").
		Hintf("set model to one that the provider lists for your key; at Azure, to the name of the deployment")
}

// Overloaded is a provider without room for the call.
func Overloaded() *fault.Error {
	return outagef("the provider is overloaded, or failing").Hintf(laterHint)
}

// BrokeOff is a response that stopped before its end.
func BrokeOff() *fault.Error {
	return outagef("the provider's stream broke off before the answer was complete").Hintf(laterHint)
}

// OutOfRoom is a conversation that no longer fits the model.
func OutOfRoom() *fault.Error {
	return fault.New("the review outgrew the model's context window, so the model could not see all of it").
		Hintf("choose a model with a larger context window, exclude generated files, or split the change")
}
