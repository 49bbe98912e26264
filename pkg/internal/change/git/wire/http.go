package wire

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
)

const (
	maxRedirects = 5
	maxWait      = 60 // seconds that a Retry-After may ask for
)

// network serves every repository, and closes the connections that fall idle.
var network = &http.Client{CheckRedirect: redirect, Transport: &http.Transport{
	Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: 30 * time.Second}).DialContext,
	IdleConnTimeout: time.Minute, ForceAttemptHTTP2: true, DisableCompression: true, // packs are compressed already
}}

// exchange posts body, or gets if that is nil, and lets read parse the answer.
func (c *Client) exchange(ctx context.Context, endpoint string, body []byte, read func(io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(c.stall, func() { cancel(errors.New("the server stopped answering")) })
	defer watchdog.Stop()

	response, err := c.send(ctx, endpoint, body) //nolint:bodyclose // it is closed below; the closure misleads the linter
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if err := c.status(response); err != nil {
		return err
	}
	answer := readerFunc(func(p []byte) (int, error) {
		watchdog.Reset(c.stall)
		return response.Body.Read(p)
	})
	if err := read(answer); err != nil {
		return err
	}
	// Reading to the end lets the next request use this connection.
	_, _ = io.CopyN(io.Discard, answer, 1<<10)
	return nil
}

// redirect follows a renamed repository, but never leaves the server that the token is for.
func redirect(req *http.Request, via []*http.Request) (err error) {
	first := via[0]
	if req.URL.Scheme != first.URL.Scheme || !strings.EqualFold(req.URL.Host, first.URL.Host) {
		return fault.New("%s redirects Git to %s://%s, where the token is not sent", first.URL.Host, req.URL.Scheme, text.Line(req.URL.Host)).
			Hintf("set the server's URL to the address that serves the repository")
	} else if len(via) == maxRedirects {
		return fault.New("%s redirects Git in a loop", first.URL.Host).Hintf("check the server's URL and any proxy in between")
	}
	// Go has turned a POST into a GET.
	req.Method, req.Header, req.ContentLength, req.GetBody = first.Method, first.Header, first.ContentLength, first.GetBody
	req.Body, err = first.GetBody()
	return err
}

func (c *Client) send(ctx context.Context, endpoint string, body []byte) (*http.Response, error) {
	method, target := http.MethodPost, c.url.JoinPath(endpoint)
	if body == nil {
		method, target.RawQuery = http.MethodGet, "service=git-upload-pack"
	}
	req, err := http.NewRequestWithContext(ctx, method, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Git-Protocol", "version=2")
	req.Header.Set("User-Agent", "git/2.0 (codex-review)") // some servers route by the "git/"
	req.Header.Set("Content-Type", "application/x-git-upload-pack-request")
	req.Header.Set("Accept", "application/x-git-upload-pack-result, */*")
	if c.token != "" {
		req.SetBasicAuth("x-access-token", c.token)
	}
	return network.Do(req)
}

func (c *Client) status(response *http.Response) error {
	code := response.StatusCode
	if code == http.StatusOK {
		return nil
	}
	answer := fmt.Errorf("the Git server answered %d %s", code, http.StatusText(code))
	if wait, err := strconv.Atoi(response.Header.Get("Retry-After")); err == nil && wait > maxWait {
		limit := fault.New("%w, and asks to wait %d seconds", answer, wait).Of(fault.RateLimit).Hintf("run the review again after that")
		limit.Until = time.Now().Add(time.Duration(wait) * time.Second)
		return limit
	} else if err == nil {
		return fmt.Errorf("%w: %w", answer, backoff.RetryAfter(wait))
	}
	if code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout {
		return answer
	}
	words, _ := io.ReadAll(io.LimitReader(response.Body, 500))
	detail := text.Visible(strings.TrimSpace(string(words)))
	if c.token != "" {
		detail = strings.ReplaceAll(detail, c.token, "***")
	}
	return fault.New("%w for %s", RefusalError{answer}, c.url.Host+c.url.Path).Quoting(detail).
		Hintf("check that the repository exists and that the token may read it (`contents: read`)")
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }
