package github

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const headerReset = "X-Ratelimit-Reset"

// limitError is a rate limit.
type limitError struct {
	status int
	until  time.Time
	// pause tells backoff how long to wait. It is nil for a limit that is too long to wait out.
	pause error
}

func (e *limitError) Unwrap() error { return e.pause }

func (e *limitError) Error() string {
	return "GitHub's rate limit for this token is used up until " + e.until.UTC().Format("2006-01-02 15:04:05 UTC")
}

// rateLimit reports whether an answer is a rate limit, and how long it lasts.
// now is the time on GitHub's clock.
func rateLimit(resp *http.Response, body []byte, now time.Time) (wait time.Duration, limited bool) {
	retryAfter := resp.Header.Get("Retry-After")
	exhausted := resp.Header.Get("X-Ratelimit-Remaining") == "0"
	switch resp.StatusCode {
	case http.StatusTooManyRequests:
		limited = true
	case http.StatusForbidden:
		limited = retryAfter != "" || exhausted || bytes.Contains(body, []byte("rate limit"))
	case http.StatusOK:
		limited = (retryAfter != "" || exhausted) && graphQLLimited(body)
	}
	if !limited {
		return 0, false
	}
	if seconds, err := strconv.ParseUint(retryAfter, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second, true
	}
	if date, err := http.ParseTime(retryAfter); err == nil {
		return max(date.Sub(now), 0), true
	}
	if reset, err := strconv.ParseInt(resp.Header.Get(headerReset), 10, 64); err == nil && exhausted {
		return max(time.Unix(reset, 0).Sub(now), 0), true
	}
	return time.Minute, true // what GitHub asks for when it names no time
}

func graphQLLimited(body []byte) bool {
	var answer struct{ Errors graphQLErrors }
	return json.Unmarshal(body, &answer) == nil &&
		slices.ContainsFunc(answer.Errors, func(e graphQLError) bool { return strings.HasPrefix(e.Type, "RATE_LIMIT") })
}
