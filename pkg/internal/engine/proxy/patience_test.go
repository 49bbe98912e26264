package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// Four batches make twenty calls each. Unhindered they would make 80 a second, and the limit admits 40.
func TestBatchesThatShareARateLimitAllEnd(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the limit")
	}
	t.Parallel()
	const reviews, batches, calls, tokensPerCall, answerTime = 20, 4, 20, 100, 50 * time.Millisecond
	body := fmt.Appendf(nil, "%-*s", 4*tokensPerCall, `{"stream":true}`)
	var all sync.WaitGroup
	var refused atomic.Int64
	for range reviews {
		limited := modeltest.Limited(batches*tokensPerCall, 2*answerTime, func(modeltest.Request) modeltest.Reply { return modeltest.Say("a").After(answerTime) })
		model := modeltest.Start(limited)
		t.Cleanup(model.Close)
		for range batches {
			config := Config{
				Wire: Chat, BaseURL: model.URL, Meter: meter.New(meter.Limits{Requests: calls}).Unit(""), Progress: func(string) { refused.Add(1) },
			}
			all.Go(func() {
				for range calls {
					if reply, err := Call(t.Context(), config, body); err != nil || reply.Text != "a" {
						t.Errorf("got %+v, %v", reply, err)
					}
				}
			})
		}
	}
	all.Wait()
	if refused.Load() == 0 {
		t.Error("the limit refused no call")
	}
}

func TestHowOftenEachFailureIsTried(t *testing.T) {
	const forever = 10_000
	for name, c := range map[string]struct {
		failure providerError
		want    int
	}{
		"a rate limit that names a wait": {providerError{status: 429, busy: true, named: true, wait: 120 * time.Millisecond}, forever},
		"one that names none":            {providerError{status: 429, busy: true}, busyTries},
		"one that says at once":          {providerError{status: 429, busy: true, named: true}, busyTries},
		"one that names an hour":         {providerError{status: 429, busy: true, named: true, wait: time.Hour}, 1},
		"one in mid-stream":              {providerError{status: 429, busy: true, passing: true, named: true, wait: time.Second}, busyTries},
		"an outage that names a wait":    {providerError{status: 503, busy: true, named: true, wait: time.Second}, 121},
		"a timeout that names a wait":    {providerError{status: 504, busy: true, named: true, wait: time.Second}, busyTries},
		"a broken stream":                {providerError{passing: true}, maxBroken},
	} {
		p, tries := patience{failure: &c.failure}, 1
		for ; tries < forever; tries++ {
			if wait := p.NextBackOff(); wait == backoff.Stop {
				break
			} else if wait < c.failure.wait || c.failure.named && wait > 2*c.failure.wait {
				t.Fatalf("%s: waits %v", name, wait)
			}
		}
		if tries != c.want {
			t.Errorf("%s: %d tries, want %d", name, tries, c.want)
		}
	}
}

func TestARateLimitThatOutlastsTheDeadlineIsNamed(t *testing.T) {
	model := modeltest.Start(func(modeltest.Request) modeltest.Reply {
		return modeltest.Status(429, `{"error":{"message":"Please try again in 1m30s."}}`)
	})
	defer model.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, err := Call(ctx, Config{Wire: Chat, BaseURL: model.URL, Meter: meter.New(meter.Limits{}).Unit("")}, []byte("{}"))
	if !Unavailable(err) || !strings.Contains(err.Error(), "limiting the rate") {
		t.Error(err)
	}
}

func TestAnOverloadInMidStreamIsHiddenAndWaitedOut(t *testing.T) {
	const begun = `data: {"type":"response.output_item.done"}` + "\n\n"
	tries := make(chan string, 2)
	tries <- begun + "event: response.failed\n" + failed(`{"code":"server_is_overloaded","message":"Try again in 100ms."}`)
	tries <- completed
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, <-tries) })
	start := time.Now()
	if got := r.post("{}"); !strings.HasSuffix(got, begun) {
		t.Errorf("the engine got %q", got)
	}
	r.post("{}")
	if _, err := r.Close(nil); err != nil || time.Since(start) < 100*time.Millisecond {
		t.Errorf("%v after %v", err, time.Since(start))
	}
}

func FuzzNamedWait(f *testing.F) {
	f.Add("1e99", "NaN", "try again in 7m12s")
	f.Fuzz(func(t *testing.T, seconds, ms, message string) {
		if wait, named := namedWait(http.Header{"Retry-After": {seconds}, "Retry-After-Ms": {ms}}, message); wait < 0 || wait > 0 && !named {
			t.Errorf("got %v, %v", wait, named)
		}
	})
}
