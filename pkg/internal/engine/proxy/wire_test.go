package proxy

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/review"
)

var refusedRequests = []string{
	`[]`, `{"a":1}{"b":2}`, "\x1f\x8b",
	`{"tools":[{"type":"function"},{"type":"web_search_preview"}]}`,
	`{"tools":[{"name":"s","type":"web_search_20250305"}]}`,
	`{"tools":[{"type":"code_interpreter"}]}`,
	`{"tools":[{"type":"tool_search"}]}`,
	`{"input":[{"type":"additional_tools","tools":[{"type":"namespace","tools":[{"type":"mcp"}]}]}]}`,
	`{"Toolſ":[{"TYPE":"web_search"}]}`,
	`{"tools":[{"type":"web_search","type":"function"}]}`,
	`{"mcp_servers":[]}`, `{"web_search_options":{}}`, `{"prompt":{"id":"stored"}}`, `{"previous_response_id":"r"}`,
	`{"input":[{"content":[{"type":"input_image","image_url":"http://127.0.0.1/a"}]}]}`,
	`{"input":[{"output":[{"type":"input_file","file_url":"http://127.0.0.1/a"}]}]}`,
	`{"messages":[{"content":[{"type":"image_url","image_url":{"url":"http://127.0.0.1/a"}}]}]}`,
	`{"messages":[{"content":[{"type":"document","source":{"type":"file","file_id":"f"}}]}]}`,
}

var allowedRequests = []string{
	`{"input":"see http://127.0.0.1/a","previous_response_id":null,"max_tokens":1e999}`,
	`{"tools":[{"name":"Read","input_schema":{"properties":{"url":"x","tools":{"type":"array"}}}}]}`,
	`{"tools":[{"type":"tool_search","execution":"client"},{"type":"function","function":{"name":"f"}}]}`,
	`{"messages":[{"content":[{"type":"tool_use","input":{"url":"http://127.0.0.1/a","URL":1}}]}]}`,
	`{"input":[{"content":[{"type":"input_image","image_url":"data:image/png;base64,AA"}]}]}`,
}

func TestInspect(t *testing.T) {
	for _, body := range refusedRequests {
		if inspect([]byte(body)) == nil {
			t.Errorf("let through: %s", body)
		}
	}
	for _, body := range allowedRequests {
		if err := inspect([]byte(body)); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

// What we let through has no provider's tool as another parser reads it.
func FuzzInspect(f *testing.F) {
	for _, body := range append(refusedRequests, allowedRequests...) {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var request struct{ Tools []struct{ Type string } }
		if inspect(body) != nil || json.Unmarshal(body, &request) != nil {
			return
		}
		for _, tool := range request.Tools {
			if strings.HasPrefix(tool.Type, "web_") || tool.Type == "mcp" {
				t.Errorf("let through: %s", body)
			}
		}
	})
}

var responses = []struct {
	wire Wire
	// frames are a stream's events, one a line; or a whole response.
	frames, text, failure string
	usage                 review.Usage
}{
	{wire: Messages, text: "ab", usage: review.Usage{Input: 70, Cached: 20, CacheWrites: 40, Output: 9}, frames: `
{"type":"message_start","message":{"usage":{"input_tokens":10,"cache_read_input_tokens":20,"cache_creation_input_tokens":40,"output_tokens":1}}}
{"type":"content_block_delta","delta":{"type":"thinking_delta","thinking":"hm"}}
{"type":"content_block_delta","delta":{"type":"text_delta","text":"a"}}
{"type":"content_block_delta","delta":{"type":"text_delta","text":"b"}}
{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"output_tokens":9}}
{"type":"message_stop"}`},
	{wire: Messages, failure: "broke off", frames: "\n" + `{"type":"message_delta","delta":{"stop_reason":"end_turn"}}`},
	{wire: Messages, failure: "security risk", frames: `{"stop_reason":"refusal","stop_details":{"category":"cyber"}}`},
	{wire: Messages, failure: `"pause_turn"`, frames: `{"stop_reason":"pause_turn"}`},
	{wire: Messages, failure: "overloaded", frames: "\n" + `{"type":"error","error":{"type":"overloaded_error"}}`},
	{wire: Messages, text: "a", frames: `{"content":[{"type":"text","text":"a"}],"stop_reason":"end_turn"}`},
	{wire: Responses, text: "a", frames: `{"status":"completed","error":null,"output":[{"content":[{"type":"output_text","text":"a"}]}]}`},
	{wire: Responses, failure: "broke off", frames: `{"status":"in_progress"}`},
	{wire: Responses, failure: "context window", frames: "\n" + `{"type":"response.failed","response":{"error":{"code":"context_length_exceeded"}}}`},
	{wire: Responses, failure: "refused", frames: "\n" + `{"type":"response.incomplete","response":{"incomplete_details":{"reason":"content_filter"}}}`},
	{wire: Chat, text: "a", frames: "\n" + `{"choices":[{"delta":{"content":"a"},"finish_reason":"stop"}]}`},
	{wire: Chat, text: "a", failure: "broke off", frames: "\n" + `{"choices":[{"delta":{"content":"a"}}]}` + "\n[DONE]"},
	{wire: Chat, text: "a", usage: review.Usage{Output: 1}, frames: "\n" + `{"choices":[{"delta":{"content":"a"}}],"usage":{"completion_tokens":1}}` + "\n[DONE]"},
	{wire: Chat, text: "a", frames: `{"choices":[{"message":{"content":"a"},"finish_reason":""}]}`},
	{wire: Chat, failure: "broke off", frames: `{"choices":[{"message":{"content":"a"},"finish_reason":""}`},
	{wire: Chat, text: "ab", frames: `{"choices":[{"message":{"content":[{"type":"thinking","thinking":[{"type":"text","text":"hm"}]},` +
		`{"type":"text","text":"a"},{"type":"text","text":"b"}]},"finish_reason":"stop"}]}`},
	{wire: Chat, usage: review.Usage{Input: 2}, frames: "\n" + `{"choices":[{"finish_reason":"stop"}],"x_groq":{"usage":{"prompt_tokens":2}}}`},
	{wire: Chat, failure: "overloaded", frames: `{"error":{"code":502,"message":"upstream"}}`},
	{wire: Chat, failure: "broke off", frames: `<html>`},
}

func read(wire Wire, frames string) *reading {
	r := &reading{wire: wire}
	events, streamed := strings.CutPrefix(frames, "\n")
	if !streamed {
		r.document([]byte(frames))
		return r
	}
	for event := range strings.SplitSeq(events, "\n") {
		r.event([]byte(event))
	}
	return r
}

func TestReading(t *testing.T) {
	for _, c := range responses {
		r := read(c.wire, c.frames)
		if err := r.err(); r.text.String() != c.text || r.usage != c.usage || (err == nil) != (c.failure == "") || !strings.Contains(fmt.Sprint(err), c.failure) {
			t.Errorf("%s\ngave %q, %+v, %v", c.frames, r.text.String(), r.usage, err)
		}
	}
}

func FuzzReading(f *testing.F) {
	for _, c := range responses {
		f.Add(string(c.wire), c.frames)
	}
	f.Fuzz(func(t *testing.T, wire, frames string) {
		if r := read(Wire(wire), frames); r.usage.Input < 0 || r.usage.Output < 0 || r.err() == nil && (r.stop == "" || r.turnedAway() != nil) {
			t.Errorf("%q gave %+v", frames, r)
		}
	})
}
