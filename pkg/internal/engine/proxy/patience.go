package proxy

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"
)

const (
	// A rate limit is by the minute, so these tries span one. An address that has
	// never answered gets a few seconds, and one that has gets a minute too.
	busyTries, busyWait                          = 7, time.Second
	unreachableTries, lostTries, unreachableWait = 5, 9, 200 * time.Millisecond
	// maxBroken is how many responses in a row may break off before we give up.
	maxBroken = 3
	// A refused request counts against a rate limit too, so we never ask faster than shortestWait.
	shortestWait, longestWait = 50 * time.Millisecond, 2 * time.Minute
)

// patience is the backoff.BackOff of one call, which goes by how the last try failed.
type patience struct {
	failure *providerError
	// reached says that the provider has answered in this conversation.
	reached bool

	tries  int
	named  time.Duration // waited so far at the provider's word
	pauses *backoff.ExponentialBackOff
}

func (p *patience) Reset() { *p = patience{} }

func (p *patience) NextBackOff() time.Duration {
	f := p.failure
	if f.wait > longestWait {
		return backoff.Stop
	}
	// Batches that share a rate limit take its room from each other, and are each told to
	// come back in a moment, many times over. So a named wait uses no try: under a rate
	// limit only the pass's deadline ends them. A try that reached the model is never free.
	if f.busy && !f.passing && !f.timedOut() && f.wait > 0 {
		wait := max(f.wait, shortestWait)
		if p.named += wait; p.named > longestWait && f.status != http.StatusTooManyRequests {
			return backoff.Stop
		}
		return wait + rand.N(wait/4)
	}
	tries, first := p.allowance()
	if p.tries++; p.tries >= tries {
		return backoff.Stop
	}
	if f.named || !f.busy {
		return f.wait
	}
	if p.pauses == nil {
		p.pauses = &backoff.ExponentialBackOff{InitialInterval: first, Multiplier: 2, RandomizationFactor: 0.125, MaxInterval: longestWait}
	}
	return p.pauses.NextBackOff()
}

func (p *patience) allowance() (tries int, firstWait time.Duration) {
	switch f := p.failure; {
	case !f.busy:
		return maxBroken, 0
	case f.status != 0:
		return busyTries, busyWait
	case p.reached:
		return lostTries, unreachableWait
	}
	return unreachableTries, unreachableWait
}

// persist tries until it succeeds, fails in a way that again does not accept, or runs out of patience.
func (c *conversation) persist(ctx context.Context, again func(*providerError) bool, try func() error) error {
	// Giving up just before the deadline lets the failure name the provider, and not the clock.
	var limit time.Duration
	if deadline, ok := ctx.Deadline(); ok {
		limit = max(time.Until(deadline)-time.Second, 1)
	}
	p, told := new(patience), false
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		err = try()
		if failure, ok := errors.AsType[*providerError](err); ok && again(failure) {
			p.failure, p.reached = failure, c.reached.Load()
			return struct{}{}, err
		}
		return struct{}{}, backoff.Permanent(err)
	}, backoff.WithBackOff(p), backoff.WithMaxElapsedTime(limit), backoff.WithNotify(func(err error, wait time.Duration) {
		if !told || p.named == 0 || wait >= time.Second { // short named waits can come by the hundred
			c.tellWait(err, wait)
		}
		told = true
	}))
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (c *conversation) tellWait(err error, wait time.Duration) {
	c.tell(fmt.Sprintf("%v; trying again in %v", err, wait.Round(time.Millisecond)))
}

var namesWait = regexp.MustCompile(`(?i)try again in ((?:[\d.]+(?:ms|[hms]))+\b|\d+ s)`)

// namedWait is the pause that a response asks for: in its header, or in words such as "try again in 7m12s".
func namedWait(h http.Header, message string) (wait time.Duration, named bool) {
	const year = 365 * 24 * 60 * 60
	seconds, err := strconv.ParseFloat(h.Get("Retry-After"), 64)
	if ms, msErr := strconv.ParseFloat(h.Get("Retry-After-Ms"), 64); msErr == nil {
		seconds, err = ms/1000, nil
	} else if at, dateErr := http.ParseTime(h.Get("Retry-After")); dateErr == nil {
		seconds, err = time.Until(at).Seconds(), nil
	}
	if named = err == nil; named && seconds > 0 {
		wait = time.Duration(min(seconds, year) * float64(time.Second))
	}
	if m := namesWait.FindStringSubmatch(message); m != nil {
		inWords, err := time.ParseDuration(strings.ReplaceAll(m[1], " ", ""))
		wait, named = max(wait, inWords), named || err == nil
	}
	return wait, named
}
