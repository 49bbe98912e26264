package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/org/review/pkg/internal/base/fault"
)

const maxErrorBytes = 64 << 10

// client hands a redirect back: following it would carry the key elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// ownHeaders belong to one connection or to one account, and cross the proxy in neither direction.
var ownHeaders = []string{
	"Authorization", "X-Api-Key", "Api-Key", "Cookie", "Set-Cookie", "Openai-Organization", "Openai-Project",
	"Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	"Accept-Encoding", "Content-Encoding", "Content-Length", "Location",
}

// conversation is what the calls of one conversation share.
type conversation struct {
	Config
	// reached is set once the provider has answered, and unmarked once it has turned down our marks for its cache.
	reached, unmarked atomic.Bool
}

func (c *conversation) tell(what string) {
	if c.Progress != nil {
		c.Progress(what)
	}
}

// Call makes one model call and returns the whole reply. It asks again when a response breaks off.
func Call(ctx context.Context, config Config, body []byte) (reply Reply, err error) {
	talk := &conversation{Config: config}
	err = talk.persist(ctx, func(e *providerError) bool { return e.passing && !errors.Is(e, ErrBadRequest) }, func() (err error) {
		c := call{conversation: talk, header: http.Header{}, body: body}
		c.settled = func(r Reply, e error) { reply, err = r, e }
		c.make(ctx)
		return err
	})
	return reply, err
}

// call is one request on its way to the provider and back.
type call struct {
	*conversation
	header http.Header
	body   []byte
	beta   bool
	// counted says that the meter has admitted the next try.
	counted bool
	// token is the one that the workload's identity was exchanged for, if any.
	token string
	// relay, if set, gets the response as it arrives.
	relay   http.ResponseWriter
	relayed bool
	// settled is called once, before the end of the response is relayed.
	settled func(Reply, error)
}

func (c *call) make(ctx context.Context) {
	err := c.screen()
	if err == nil {
		err = c.sendMarked(ctx)
	}
	if err == nil {
		return
	}
	c.settled(Reply{}, err)
	// An engine can mend some bad requests, by dropping an option that the server lacks.
	if failure, ok := errors.AsType[*providerError](err); ok && failure.passing && !c.relayed {
		c.begin(failure.status, http.Header{"Content-Type": {"application/json"}})
		c.write(failure.body)
	}
}

func (c *call) screen() error {
	if c.Screen != nil {
		if err := c.Screen(c.header); err != nil {
			return err
		}
	}
	if err := inspect(c.body); err != nil {
		return fault.New("the key proxy refused the engine's request: %w", err).
			Hintf("a review may not have the provider search, fetch or run anything; use the pinned version of the engine")
	}
	return nil
}

// sendMarked sends the request with marks for the provider's cache. They only save money,
// so a server that turns the request down, in whatever words, gets it again as the engine wrote it.
func (c *call) sendMarked(ctx context.Context) error {
	var marked []byte
	if !c.unmarked.Load() {
		marked = c.Cache.mark(c.Wire, c.body)
	}
	if marked == nil {
		return c.sendPatiently(ctx, c.body)
	}
	if err := c.sendPatiently(ctx, marked); !errors.Is(err, ErrBadRequest) {
		return err
	}
	// This is set first, since the engine can make its next call as soon as this one is answered.
	c.unmarked.Store(true)
	c.tell("the provider turned the request down; sending it without the marks for its cache")
	err := c.sendPatiently(ctx, c.body)
	if errors.Is(err, ErrBadRequest) { // so the marks were not the cause
		c.unmarked.Store(false)
	}
	return err
}

// sendPatiently waits out a provider that is busy or unreachable. Unless it fails, the call is settled.
func (c *call) sendPatiently(ctx context.Context, body []byte) error {
	return c.persist(ctx, func(e *providerError) bool { return e.busy }, func() error { return c.send(ctx, body) })
}

func (c *call) send(ctx context.Context, body []byte) error {
	if !c.counted {
		if err := c.Meter.Admit(); err != nil {
			return err
		}
		c.counted = true
	}
	req, err := c.request(ctx, body)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return unreachable(req.URL.Host, err)
	}
	defer resp.Body.Close()
	c.reached.Store(true)
	if resp.StatusCode == http.StatusOK {
		return c.receive(ctx, resp)
	}
	failure := c.rejected(resp)
	if failure.timedOut() {
		// The model may have done the work, and be paid for it, though a gateway stopped waiting.
		c.counted = false
		return cmp.Or[error](c.Meter.Estimate(len(body), 0, 1), failure)
	}
	return failure
}

// rejected explains a response with an error status.
func (c *call) rejected(resp *http.Response) *providerError {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status says enough without it
	body = c.scrub(body)
	e := parseProblem(body).explain(resp.StatusCode, resp.Header)
	e.body = body
	return e
}

func (c *call) endpoint(path string) (*url.URL, error) {
	base, err := url.Parse(cmp.Or(c.BaseURL, c.Wire.vendorURL()))
	if err != nil {
		return nil, fault.Usagef("base-url is not a URL")
	}
	return base.JoinPath(path), nil
}

func (c *call) request(ctx context.Context, body []byte) (*http.Request, error) {
	target, err := c.endpoint(string(c.Wire))
	if err != nil {
		return nil, err
	}
	if c.beta {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&beta=true", "&")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header = foreign(c.header)
	req.Header.Set("Content-Type", "application/json")
	if c.Wire == Messages && req.Header.Get("Anthropic-Version") == "" {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	return req, c.authorize(ctx, req.Header)
}

func foreign(h http.Header) http.Header {
	h = h.Clone()
	for _, name := range ownHeaders {
		h.Del(name)
	}
	return h
}

func (c *call) begin(status int, header http.Header) {
	if c.relay == nil || c.relayed {
		return
	}
	for name, values := range foreign(header) {
		if c.Headers[name] != nil { // a gateway may echo them
			continue
		}
		for _, value := range values {
			c.relay.Header().Add(name, string(c.scrub([]byte(value))))
		}
	}
	c.relay.WriteHeader(status)
	c.relayed = true
}

func (c *call) write(data []byte) {
	if c.relay != nil {
		// An engine that has gone cancels the call's context, which ends the reading.
		_, _ = c.relay.Write(data)
		_ = http.NewResponseController(c.relay).Flush()
	}
}
