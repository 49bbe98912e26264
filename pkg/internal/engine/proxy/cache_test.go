package proxy

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/engine/meter"
)

var markedRequests = []struct {
	wire       Wire
	body, want string
}{
	{Chat, `{"model":"gpt-5.6","messages":[{"role":"system","content":"a b"},{"role":"user","content":"a <b>"}],"schema":{"z":1,"a":2}}`,
		`{"messages":[{"content":"a b","role":"system"},{"content":[{"prompt_cache_breakpoint":{"mode":"explicit"},"text":"a ","type":"text"},` +
			`{"text":"<b>","type":"text"}],"role":"user"}],"model":"gpt-5.6","prompt_cache_key":"k","schema":{"z":1,"a":2}}`},
	{Responses, `{"model":"gpt-5.5","input":[{"role":"user","content":"a b"}]}`, `{"input":[{"role":"user","content":"a b"}],"model":"gpt-5.5","prompt_cache_key":"k"}`},
	{Responses, `{"model":"other","prompt_cache_key":"theirs"}`, `{"model":"other","prompt_cache_key":"k"}`},
	{Chat, `{"model":"other","messages":[{"role":"user","content":"a b"}]}`, ""},
	{Messages, `{"messages":[null,{"role":"user","content":[null,{"text":"a b","cache_control":{}}]}]}`,
		`{"messages":[null,{"content":[null,{"cache_control":{"type":"ephemeral"},"text":"a ","type":"text"},{"cache_control":{},"text":"b"}],"role":"user"}]}`},
	{Messages, `{"system":[` + strings.Repeat(`{"cache_control":{}},`, 4) + `{}],"messages":[{"role":"user","content":"a b"}]}`, ""},
	{Messages, `{"messages":[{"role":"user","content":"a \n"}]}`, ""},
}

func TestMarksForTheCache(t *testing.T) {
	for _, c := range markedRequests {
		if got := string(Cache{Key: "k", Shared: "a "}.mark(c.wire, []byte(c.body))); got != c.want {
			t.Errorf("%s\ngave %s", c.body, got)
		}
	}
}

// Whatever shape a request has, marking leaves it JSON.
func FuzzMark(f *testing.F) {
	for _, c := range markedRequests {
		f.Add(string(c.wire), []byte(c.body))
	}
	f.Fuzz(func(t *testing.T, wire string, body []byte) {
		if inspect(body) != nil {
			return
		}
		if marked := (Cache{Key: "k", Shared: "a "}).mark(Wire(wire), body); marked != nil && !json.Valid(marked) {
			t.Errorf("%s\ngave %s", body, marked)
		}
	})
}

func TestARequestThatIsBadInItselfDoesNotEndTheMarks(t *testing.T) {
	var marked []bool
	provider := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, q *http.Request) {
		body, _ := io.ReadAll(q.Body)
		marked = append(marked, bytes.Contains(body, []byte("prompt_cache_key")))
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer provider.Close()
	config := Config{Wire: Responses, BaseURL: provider.URL, Key: key, Cache: Cache{Key: "k"}, Meter: meter.New(meter.Limits{}).Unit("")}
	const body = `{"model":"gpt-6"}`
	if _, err := Call(t.Context(), config, []byte(body)); !errors.Is(err, ErrBadRequest) {
		t.Error(err)
	}
	_, session, err := Start(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	r := &rig{Session: session, t: t}
	r.post(body)
	r.post(body)
	if r.wantFailure("HTTP 400"); !slices.Equal(marked, []bool{true, false, true, false, true, false}) {
		t.Errorf("the requests were marked so: %v", marked)
	}
}
