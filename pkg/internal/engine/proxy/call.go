package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
)

const (
	// A rate limit is by the minute, so these tries span one. An address that has
	// never answered gets a few seconds, and one that has gets a minute too.
	busyTries, busyWait                          = 7, time.Second
	unreachableTries, lostTries, unreachableWait = 5, 9, 200 * time.Millisecond
	longestWait                                  = 2 * time.Minute
	maxErrorBytes                                = 64 << 10
)

// client hands a redirect back: following it would carry the key elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// ownHeaders belong to one connection or to one account, and cross the proxy in neither direction.
var ownHeaders = []string{
	"Authorization", "X-Api-Key", "Api-Key", "Cookie", "Set-Cookie", "Openai-Organization", "Openai-Project",
	"Connection", "Keep-Alive", "Proxy-Authorization", "Proxy-Connection", "Te", "Trailer", "Transfer-Encoding", "Upgrade",
	"Accept-Encoding", "Content-Encoding", "Content-Length", "Location",
}

// Call makes one model call and returns the whole reply. It asks again when a response breaks off.
func Call(ctx context.Context, config Config, body []byte) (reply Reply, err error) {
	for range maxBroken {
		c := call{Config: config, header: http.Header{}, body: body}
		c.settled = func(r Reply, e error) { reply, err = r, e }
		c.make(ctx)
		if failure, ok := errors.AsType[*providerError](err); !ok || !failure.passing || failure.status != 0 {
			break
		}
	}
	return reply, err
}

// call is one request on its way to the provider and back.
type call struct {
	Config
	header http.Header
	body   []byte
	beta   bool
	// reached says that the provider has answered in this conversation.
	reached bool
	// relay, if set, gets the response as it arrives.
	relay   http.ResponseWriter
	relayed bool
	// settled is called once, before the end of the response is relayed.
	settled func(Reply, error)
}

func (c *call) make(ctx context.Context) {
	if err := c.admit(); err != nil {
		c.settled(Reply{}, err)
		return
	}
	if err := c.sendPatiently(ctx); err != nil {
		c.settled(Reply{}, err)
		// An engine can mend some bad requests, by dropping an option that the server lacks.
		if failure, ok := errors.AsType[*providerError](err); ok && failure.passing && !c.relayed {
			c.begin(failure.status, http.Header{"Content-Type": {"application/json"}})
			c.write(failure.body)
		}
	}
}

func (c *call) admit() error {
	if c.Screen != nil {
		if err := c.Screen(c.header); err != nil {
			return err
		}
	}
	if err := inspect(c.body); err != nil {
		return fault.New("the key proxy refused the engine's request: %w", err).
			Hintf("a review may not have the provider search, fetch or run anything; use the pinned version of the engine")
	}
	return c.Meter.Admit()
}

// sendPatiently waits out a provider that is busy or unreachable. Unless it fails, the call is settled.
func (c *call) sendPatiently(ctx context.Context) error {
	for try := 1; ; try++ {
		err := c.send(ctx)
		if ctx.Err() != nil && err != nil {
			return context.Cause(ctx)
		}
		failure, ok := errors.AsType[*providerError](err)
		if !ok || !failure.busy {
			return err
		}
		tries, wait := busyTries, busyWait
		if failure.status == 0 && c.reached {
			tries, wait = lostTries, unreachableWait
		} else if failure.status == 0 {
			tries, wait = unreachableTries, unreachableWait
		}
		wait <<= try - 1
		wait = cmp.Or(failure.retryAfter, wait+rand.N(wait/4))
		if try >= tries || wait > longestWait {
			return err
		}
		if c.Progress != nil {
			c.Progress(fmt.Sprintf("%v; trying again in %v", err, wait.Round(time.Millisecond)))
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (c *call) send(ctx context.Context) error {
	req, err := c.request(ctx)
	if err != nil {
		return err
	}
	resp, err := client.Do(req)
	if err != nil {
		return unreachable(req.URL.Host, err)
	}
	defer resp.Body.Close()
	c.reached = true
	if resp.StatusCode == http.StatusOK {
		return c.receive(ctx, resp)
	}
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxErrorBytes)) // the status says enough without it
	return rejected(resp.StatusCode, retryAfter(resp.Header), c.scrub(body))
}

func (c *call) request(ctx context.Context) (*http.Request, error) {
	base, err := url.Parse(cmp.Or(c.BaseURL, c.Wire.vendorURL()))
	if err != nil {
		return nil, fault.Usagef("base-url is not a URL")
	}
	target := base.JoinPath(string(c.Wire))
	if c.beta {
		target.RawQuery = strings.TrimPrefix(target.RawQuery+"&beta=true", "&")
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, target.String(), bytes.NewReader(c.body))
	if err != nil {
		return nil, err
	}
	req.Header = foreign(c.header)
	req.Header.Set("Content-Type", "application/json")
	if c.Wire == Messages && req.Header.Get("Anthropic-Version") == "" {
		req.Header.Set("Anthropic-Version", "2023-06-01")
	}
	switch {
	case c.Key == "": // a server of the operator's own may need none
	case c.Wire == Messages:
		req.Header.Set("X-Api-Key", c.Key)
	default:
		req.Header.Set("Authorization", "Bearer "+c.Key)
	}
	return req, nil
}

func foreign(h http.Header) http.Header {
	h = h.Clone()
	for _, name := range ownHeaders {
		h.Del(name)
	}
	return h
}

// scrub takes the key out of a provider's complaint, which may quote it.
func (c *call) scrub(data []byte) []byte {
	const shortest = 4 // a placeholder such as "x" is no secret, and is in every other word
	if len(c.Key) < shortest {
		return data
	}
	for _, form := range []string{c.Key, url.QueryEscape(c.Key), strings.ReplaceAll(c.Key, "/", `\/`)} {
		data = bytes.ReplaceAll(data, []byte(form), []byte("***"))
	}
	return data
}

func (c *call) begin(status int, header http.Header) {
	if c.relay == nil || c.relayed {
		return
	}
	for name, values := range foreign(header) {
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

// retryAfter is the wait that a response asks for, or zero.
func retryAfter(h http.Header) time.Duration {
	const day = 24 * 60 * 60
	seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64)
	if ms, msErr := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); msErr == nil {
		seconds, err = ms/1000, nil
	} else if at, dateErr := http.ParseTime(h.Get("Retry-After")); dateErr == nil {
		seconds, err = time.Until(at).Seconds(), nil
	}
	if err != nil {
		return 0
	}
	return max(time.Duration(min(seconds, 365*day)*float64(time.Second)), time.Millisecond)
}
