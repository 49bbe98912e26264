package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
)

const (
	key       = "sk-real/key+0123456789"
	completed = `data: {"type":"response.completed","response":{"usage":{"input_tokens":9,"output_tokens":1}}}` + "\n\n"
)

// rig is a session in front of a provider that a test plays.
type rig struct {
	*Session
	t     *testing.T
	ctx   context.Context
	meter *meter.Meter
	calls atomic.Int32
}

func newRig(t *testing.T, provider http.HandlerFunc) *rig {
	r := &rig{t: t, meter: meter.New(meter.Limits{})}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		r.calls.Add(1)
		provider(w, q)
	}))
	t.Cleanup(server.Close)
	var err error
	r.ctx, r.Session, err = Start(t.Context(), Config{Wire: Responses, BaseURL: server.URL + "/team/v1?version=2", Key: key, Meter: r.meter.Unit("")})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = r.Close(nil) })
	return r
}

func (r *rig) request(method, path, token, body string) *http.Request {
	req, err := http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body))
	if err != nil {
		r.t.Fatal(err)
	}
	req.Header = http.Header{"Authorization": {"Bearer " + token}, "Cookie": {"c"}, "Openai-Project": {"p"}, "X-Engine": {"kept"}}
	return req
}

// send returns the status, and the header and body as one text.
func (r *rig) send(method, path, token, body string) (int, string) {
	resp, err := client.Do(r.request(method, path, token, body))
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	content, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, fmt.Sprint(resp.Header, string(content))
}

func (r *rig) post(body string) string {
	_, response := r.send(http.MethodPost, "/responses", r.Token, body)
	return response
}

func (r *rig) wantFailure(phrase string) fault.Error {
	r.t.Helper()
	_, err := r.Close(nil)
	f := fault.From(err)
	if f == nil || !strings.Contains(f.Cause+f.Detail, phrase) || strings.Contains(f.Cause+f.Detail, key) {
		r.t.Fatalf("want %q, got %+v", phrase, f)
	}
	return *f
}

func TestOnlyTheModelCallIsForwarded(t *testing.T) {
	const body = `{"z": 1, "a": 2}`
	r := newRig(t, func(w http.ResponseWriter, q *http.Request) {
		sent, _ := io.ReadAll(q.Body)
		got := fmt.Sprint(q.URL, " ", string(sent), q.Header["Authorization"], q.Header["X-Engine"], q.Header["Cookie"], q.Header["Openai-Project"])
		if want := "/team/v1/responses?version=2 " + body + "[Bearer " + key + "] [kept] [] []"; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		_, _ = io.WriteString(w, completed)
	})
	for _, c := range []struct {
		method, path, token string
		want                int
	}{
		{"POST", "/responses", "", 401}, {"POST", "/responses", key, 401}, {"GET", "/responses", r.Token, 404},
		{"POST", "/files", r.Token, 404}, {"POST", "/responses/../files", r.Token, 404},
		{"POST", "/responses/compact", r.Token, 404}, {"POST", "/chat/completions", r.Token, 404},
		{"POST", "/responses?version=1", r.Token, 200},
	} {
		if got, _ := r.send(c.method, c.path, c.token, body); got != c.want {
			t.Errorf("%+v: got %d", c, got)
		}
	}
	if _, err := r.Close(nil); err != nil || r.calls.Load() != 1 || r.meter.Total() != (review.Usage{Requests: 1, Input: 9, Output: 1, Unpriced: 10}) {
		t.Errorf("%v after %d calls, with usage %+v", err, r.calls.Load(), r.meter.Total())
	}
}

func TestARefusedRequestEndsTheSession(t *testing.T) {
	r := newRig(t, func(http.ResponseWriter, *http.Request) {})
	r.post(`{"tools":[{"type":"web_search"}]}`)
	if r.ctx.Err() == nil || r.calls.Load() > 0 {
		t.Errorf("the context has %v, after %d calls", r.ctx.Err(), r.calls.Load())
	}
	r.wantFailure("web_search")
}

func TestARedirectIsNotFollowed(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, q *http.Request) {
		http.Redirect(w, q, "/elsewhere", http.StatusTemporaryRedirect)
	})
	if response := r.post("{}"); strings.Contains(response, "elsewhere") || r.calls.Load() != 1 {
		t.Errorf("%d calls gave %s", r.calls.Load(), response)
	}
	r.wantFailure("no redirect")
}

func TestTheKeyIsScrubbedFromComplaints(t *testing.T) {
	for status, body := range map[int]string{
		400: `{"error":{"message":"bad ` + strings.ReplaceAll(key, "/", `\/`) + `"}}`,
		422: "<html>bad " + key,
		200: `data: {"type":"error","message":"bad ` + key + `"}` + "\n\n",
	} {
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("X-Echo", key)
			w.WriteHeader(status)
			_, _ = io.WriteString(w, body)
		})
		if response := r.post("{}"); strings.Contains(response, "0123456789") || !strings.Contains(response, "bad ***") {
			t.Errorf("the engine got %s", response)
		}
		r.wantFailure("bad ***")
	}
}

func TestAResponseIsRelayedAsItComes(t *testing.T) {
	heard := make(chan struct{})
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "data: {}\n\n")
		_ = http.NewResponseController(w).Flush()
		<-heard
	})
	resp, err := client.Do(r.request(http.MethodPost, "/responses", r.Token, "{}"))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if line, err := bufio.NewReader(resp.Body).ReadString('\n'); line != "data: {}\n" {
		t.Errorf("got %q, %v", line, err)
	}
	r.wantFailure("ended before the model's answer")
	close(heard)
}

func TestALongWaitIsNotSatOut(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "3600")
		w.WriteHeader(http.StatusTooManyRequests)
	})
	r.post("{}")
	if f := r.wantFailure("429"); f.Kind != fault.Quota || time.Until(f.Until) < 50*time.Minute || r.calls.Load() != 1 {
		t.Errorf("%+v after %d calls", f, r.calls.Load())
	}
}

func TestAnEngineThatNeverCallsHasNoAnswer(t *testing.T) {
	newRig(t, nil).wantFailure("without calling the model")
	crash := errors.New("it crashed")
	if _, err := newRig(t, nil).Close(crash); !errors.Is(err, crash) {
		t.Error(err)
	}
}

func TestUnreportedUsageIsEstimated(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `data: {"type":"response.completed"}`)
	})
	r.post(`{"input":"` + strings.Repeat("x", 3988) + `"}`)
	if _, err := r.Close(nil); err != nil || r.meter.Measured() || r.meter.Total().Input != 1000 {
		t.Errorf("%v, with usage %+v", err, r.meter.Total())
	}
}

func TestADeadEndpointIsNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("waits between tries")
	}
	t.Parallel()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer server.Close()
	waits := 0
	_, err := Call(t.Context(), Config{
		Wire: Chat, BaseURL: server.URL + "/v1?key=" + key, Meter: meter.New(meter.Limits{}).Unit(""), Progress: func(string) { waits++ },
	}, []byte("{}"))
	if err == nil || !strings.Contains(err.Error(), "cannot reach the provider at 127.0.0.1") || strings.Contains(err.Error(), "0123456789") || waits != unreachableTries-1 {
		t.Errorf("%v after %d waits", err, waits)
	}
}

func TestAnAddressThatHasAnsweredIsWaitedForLonger(t *testing.T) {
	if testing.Short() {
		t.Skip("waits between tries")
	}
	t.Parallel()
	var calls atomic.Int32
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
		if n := calls.Add(1); n > 1 && n <= 1+unreachableTries {
			panic(http.ErrAbortHandler)
		}
		_, _ = io.WriteString(w, completed)
	})
	r.post("{}")
	r.post("{}")
	if _, err := r.Close(nil); err != nil {
		t.Error(err)
	}
}

func failed(problem string) string {
	return `data: {"type":"response.failed","response":{"error":` + problem + "}}\n\n"
}

func TestTheEngineSeesOneStreamOfSeveralTries(t *testing.T) {
	const created = "event: response.created\n" + `data: {"type":"response.created"}` + "\n\n"
	tries := make(chan string, 3)
	tries <- ": waiting\n\n" + created + failed(`{"code":"server_is_overloaded","message":"Try again in 1ms."}`)
	tries <- `{"error":{"code":429,"message":"Try again in 0.001s."}}`
	tries <- created + completed
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, <-tries) })
	if got := r.post("{}"); !strings.HasSuffix(got, "]: waiting\n"+created+completed) {
		t.Errorf("the engine got %q", got)
	}
	if _, err := r.Close(nil); err != nil || !r.meter.Measured() {
		t.Errorf("%v, with usage %+v", err, r.meter.Total())
	}
}

func TestAComplaintIsNamedByItsCause(t *testing.T) {
	const tooLarge = `{"code":"rate_limit_exceeded","message":"Request too large for m on tokens per min (TPM): Limit 30000, Requested 61337."}`
	for _, c := range []struct {
		status       int
		body, phrase string
		calls        int32
	}{
		{429, `{"error":` + tooLarge + `}`, "waiting cannot help", 1},
		{200, failed(tooLarge), "waiting cannot help", 1},
		{200, failed(`{"code":"rate_limit_exceeded","message":"Please try again in 7m12s."}`), "limiting the rate", 1},
		{200, failed(`{"code":"rate_limit_exceeded","message":"Try again in 600 seconds."}`), "limiting the rate", 1},
		{200, failed(`{"code":"server_error","message":"Try again in 0ms."}`), "overloaded, or failing", busyTries},
		{200, "data: {}\n\n" + failed(`{"code":"rate_limit_exceeded"}`), "limiting the rate", 1},
		{400, `{"error":{"code":"invalid_prompt"}}`, "refused to answer", 1},
		{400, `{"error":{"code":400,"type":"exceed_context_size_error"}}`, "context window", 1},
		{403, `{"error":{"code":"misalignment_policy_violation"}}`, "refused to answer", 1},
		{400, `{"error":{"code":"cyber_policy"}}`, "security risk", 1},
		{400, `{"error":{"code":"model_not_found"}}`, "no model of that name", 1},
		{404, `{"error":{"type":"not_found_error","message":"model: m"}}`, "no model of that name", 1},
		{404, "404 page not found", "no model API", 1},
		{200, "<!doctype html>", "no model API", 1},
		{413, "<html>", "larger than the provider takes", 1},
	} {
		r := newRig(t, func(w http.ResponseWriter, _ *http.Request) {
			w.WriteHeader(c.status)
			_, _ = io.WriteString(w, c.body)
		})
		r.post("{}")
		if r.wantFailure(c.phrase); r.calls.Load() != c.calls {
			t.Errorf("%s: %d calls", c.body, r.calls.Load())
		}
	}
}
