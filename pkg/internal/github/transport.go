package github

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	maxRedirects = 5
	// maxResponseBytes has room for a page of the longest comments.
	maxResponseBytes = 64 << 20
)

var errTooLarge = fmt.Errorf("the answer is larger than %d MiB", maxResponseBytes>>20)

// network is shared, so that the clients of many repositories share connections.
// Without pings, every repeat of a request would go down the same dead HTTP/2 one.
var network = &http.Transport{
	Proxy:               http.ProxyFromEnvironment,
	TLSHandshakeTimeout: 10 * time.Second,
	IdleConnTimeout:     90 * time.Second,
	HTTP2:               &http.HTTP2Config{SendPingTimeout: 15 * time.Second},
}

// transport is the one way out to GitHub.
type transport struct {
	opts     Options
	origins  []string // where the token may go
	cache    *cache   // nil without one
	requests atomic.Int64
	// skew is how far GitHub's clock is ahead of ours, by its latest answer.
	skew atomic.Int64
}

func newTransport(opts Options, api, graphQL *url.URL) *transport {
	opts.Timeout = cmp.Or(opts.Timeout, 30*time.Second)
	opts.RetryDelay = cmp.Or(opts.RetryDelay, 500*time.Millisecond)
	opts.MaxWait = cmp.Or(opts.MaxWait, 2*time.Minute)
	t := &transport{opts: opts, origins: []string{origin(api), origin(graphQL)}}
	if opts.CacheBytes > 0 {
		t.cache = newCache(opts.CacheBytes)
	}
	return t
}

func origin(u *url.URL) string { return u.Scheme + "://" + u.Host }

// checkRedirect keeps net/http from turning a write into a GET, whose success
// would pass for the write's.
func checkRedirect(req *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects || req.Method != via[0].Method {
		return http.ErrUseLastResponse
	}
	return nil
}

type repeatableKey struct{}

// repeatable marks a request other than a GET as harmless when made twice.
func repeatable(ctx context.Context) context.Context {
	return context.WithValue(ctx, repeatableKey{}, true)
}

func mayRepeat(req *http.Request) bool {
	return req.Method == http.MethodGet || req.Context().Value(repeatableKey{}) != nil
}

// RoundTrip repeats a request until it has an answer worth returning.
func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := retry(req.Context(), t.opts, maxAttempts, func() (*http.Response, error) { return t.try(req) })
	if resp == nil {
		return nil, err
	}
	// Given this header, go-github refuses later calls by itself.
	resp.Header.Del(headerReset)
	return resp, nil
}

// try makes one attempt, and has an error if another should follow or there is no
// answer to return. A server's error is both: the last one is the answer.
func (t *transport) try(req *http.Request) (*http.Response, error) {
	resp, body, err := t.send(req)
	if err != nil {
		if !mayRepeat(req) || !transient(err) {
			err = backoff.Permanent(err)
		}
		return nil, err
	}
	if wait, limited := rateLimit(resp, body, t.serverTime(time.Now())); limited {
		limit := &limitError{status: resp.StatusCode, until: time.Now().Add(wait)}
		if wait > t.opts.MaxWait {
			return nil, backoff.Permanent(limit)
		}
		// GitHub did not act on a limited request, so any can be repeated.
		limit.pause = &backoff.RetryAfterError{Duration: max(wait, t.opts.RetryDelay)}
		return nil, limit
	}
	if resp.StatusCode >= 500 && mayRepeat(req) {
		return resp, errors.New(resp.Status)
	}
	return resp, nil
}

func transient(err error) bool {
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	return !untrusted && !errors.Is(err, errTooLarge)
}

// send sends a request once. It reads the whole body, so that an answer that stalls
// or breaks off counts as a failed attempt.
func (t *transport) send(original *http.Request) (*http.Response, []byte, error) {
	ctx, cancel := context.WithTimeoutCause(original.Context(), t.opts.Timeout,
		fmt.Errorf("no answer within %v", t.opts.Timeout))
	defer cancel()
	req, err := t.prepare(ctx, original)
	if err != nil {
		return nil, nil, err
	}
	cached := t.cache.makeConditional(req)
	t.requests.Add(1)
	resp, err := network.RoundTrip(req)
	if err != nil {
		return nil, nil, err
	}
	body, err := readBody(resp)
	if err != nil {
		return nil, nil, err
	}
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		t.skew.Store(int64(time.Until(date)))
	}
	if cached != nil && resp.StatusCode == http.StatusNotModified {
		if body, err = cached.restore(resp); err != nil {
			return nil, nil, err
		}
	} else {
		t.cache.keep(req, resp, body)
	}
	resp.Body, resp.Request = io.NopCloser(bytes.NewReader(body)), original
	return resp, body, nil
}

func (t *transport) prepare(ctx context.Context, original *http.Request) (req *http.Request, err error) {
	req = original.Clone(ctx)
	if t.opts.Token != "" && slices.Contains(t.origins, origin(req.URL)) {
		req.Header.Set("Authorization", "Bearer "+t.opts.Token)
	}
	if original.GetBody != nil {
		req.Body, err = original.GetBody()
	}
	return req, err
}

func readBody(resp *http.Response) ([]byte, error) {
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxResponseBytes+1))
	if len(body) > maxResponseBytes {
		return nil, errTooLarge
	}
	return body, err
}

// serverTime is what GitHub's clock showed at a moment of ours. It errs early,
// since the Date header has whole seconds and takes time to arrive.
func (t *transport) serverTime(local time.Time) time.Time {
	return local.Add(time.Duration(t.skew.Load()))
}
