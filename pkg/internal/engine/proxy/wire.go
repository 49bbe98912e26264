package proxy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// Wire is a provider's API for model calls, named by its path under /v1.
type Wire string

// The wire formats.
const (
	Responses Wire = "responses"        // OpenAI
	Chat      Wire = "chat/completions" // OpenAI, and the servers compatible with it
	Messages  Wire = "messages"         // Anthropic
)

func (w Wire) vendorURL() string {
	if w == Messages {
		return "https://api.anthropic.com/v1"
	}
	return "https://api.openai.com/v1"
}

// Reply is what the model said in one call, without its tool calls and reasoning.
type Reply struct {
	Text  string `json:"text"`
	Model string `json:"model"`
	// Input is how many tokens the provider says that it read, or zero.
	Input int64 `json:"input_tokens"`
}

// reading gathers what we need from one response, streamed or whole.
type reading struct {
	wire    Wire
	text    strings.Builder
	model   string
	usage   review.Usage
	stop    string // why the model stopped, in the provider's word
	refusal string
	topic   string // of a refusal
	problem *problem
	begun   bool // an event has come that does more than open the response
	over    bool // the response's last event has come
}

// usage has the three formats' names for token counts.
type usage struct {
	Input         int64 `json:"input_tokens"`
	Output        int64 `json:"output_tokens"`
	Prompt        int64 `json:"prompt_tokens"`
	Completion    int64 `json:"completion_tokens"`
	CacheRead     int64 `json:"cache_read_input_tokens"`
	CacheWrite    int64 `json:"cache_creation_input_tokens"`
	InputDetails  cache `json:"input_tokens_details"`
	PromptDetails cache `json:"prompt_tokens_details"`
}

type cache struct {
	Cached  int64 `json:"cached_tokens"`
	Written int64 `json:"cache_write_tokens"`
}

// part is a piece of content, or a change to one.
type part struct {
	Type        string      `json:"type"`
	Text        string      `json:"text"`
	Refusal     string      `json:"refusal"`
	StopReason  string      `json:"stop_reason"`
	StopDetails stopDetails `json:"stop_details"`
}

type stopDetails struct {
	Category string `json:"category"`
}

// item is an output of the Responses format.
type item struct {
	Content []part `json:"content"`
}

type chatMessage struct {
	Content chatContent `json:"content"`
	Refusal string      `json:"refusal"`
}

// chatContent is a text, or at some servers a list of parts, with the model's thinking among them.
type chatContent []part

func (c *chatContent) UnmarshalJSON(data []byte) error {
	var whole string
	if json.Unmarshal(data, &whole) == nil {
		*c = chatContent{{Type: "text", Text: whole}}
		return nil
	}
	_ = json.Unmarshal(data, (*[]part)(c)) // an error here would stop the reading of the whole frame
	return nil
}

// frame is a whole response or one event. The formats' field names do not clash, so one type reads all.
type frame struct {
	Type  string   `json:"type"`
	Model string   `json:"model"`
	Usage usage    `json:"usage"`
	Error *problem `json:"error"`

	// Responses
	Response   *frame `json:"response"`
	Item       item   `json:"item"`
	Output     []item `json:"output"`
	Status     string `json:"status"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`

	// Chat
	Choices []struct {
		Message chatMessage `json:"message"`
		Delta   chatMessage `json:"delta"`
		Finish  string      `json:"finish_reason"`
	} `json:"choices"`
	Groq struct {
		Usage usage `json:"usage"`
	} `json:"x_groq"`

	// Messages
	Message     *frame      `json:"message"`
	Content     []part      `json:"content"`
	Delta       part        `json:"delta"`
	StopReason  string      `json:"stop_reason"`
	StopDetails stopDetails `json:"stop_details"`
}

// parse reads what it can. A field of another type than ours is one that we do
// not need, and a frame that is no JSON leaves the response without an end.
func parse(data []byte) *frame {
	var f frame
	_ = json.Unmarshal(data, &f)
	return &f
}

func (r *reading) document(data []byte) {
	f := parse(data)
	r.take(f)
	for _, output := range f.Output {
		r.say(output.Content...)
	}
	r.stop = cmp.Or(f.Incomplete.Reason, r.stop, f.Status)
	// Some compatible servers give no reason. A document that parses has come whole.
	if r.stop == "" && len(f.Choices) > 0 {
		r.stop = "stop"
	}
	r.begun, r.over = r.text.Len() > 0 || r.usage.Output > 0, r.stop != "" || r.problem != nil
}

func (r *reading) event(data []byte) {
	if string(data) == "[DONE]" {
		// Some compatible servers give no reason. A gateway can end a broken stream so too, but has no count then.
		if r.stop == "" && r.wire == Chat && r.usage.Output > 0 {
			r.stop = "stop"
		}
		r.over = true
		return
	}
	f := parse(data)
	r.take(f)
	switch f.Type {
	case "response.output_item.done":
		r.say(f.Item.Content...)
	case "response.completed", "response.incomplete", "response.failed":
		r.stop, r.over = strings.TrimPrefix(f.Type, "response."), true
		if f.Response != nil {
			r.take(f.Response)
			r.stop = cmp.Or(f.Response.Incomplete.Reason, r.stop)
		}
	case "message_start":
		if f.Message != nil {
			r.take(f.Message)
		}
	case "message_stop":
		r.over = true
	case "error":
		r.problem = cmp.Or(r.problem, parseProblem(data))
	}
	r.over = r.over || r.problem != nil
	r.begun = r.begun || r.problem == nil && !slices.Contains(openers, f.Type)
}

// openers are the events that can come before a provider has found room for a call.
var openers = []string{"response.created", "response.queued", "response.in_progress", "message_start", "keepalive", "ping"}

// turnedAway is the error of a response that holds nothing but a failure that we wait out.
func (r *reading) turnedAway() error {
	if !r.begun && r.problem != nil {
		if e := r.problem.busy(); e != nil {
			return e
		}
	}
	return nil
}

func (r *reading) take(f *frame) {
	r.model = cmp.Or(f.Model, r.model)
	r.problem = cmp.Or(f.Error, r.problem)
	r.stop = cmp.Or(f.StopReason, f.Delta.StopReason, r.stop)
	r.topic = cmp.Or(f.StopDetails.Category, f.Delta.StopDetails.Category, r.topic)
	r.say(f.Content...)
	r.say(f.Delta)
	if len(f.Choices) > 0 {
		choice := f.Choices[0]
		r.say(slices.Concat(choice.Message.Content, choice.Delta.Content)...)
		r.refusal += choice.Message.Refusal + choice.Delta.Refusal
		r.stop = cmp.Or(choice.Finish, r.stop)
	}
	// Counts are running totals. Anthropic alone leaves cached tokens out of the input.
	u := cmp.Or(f.Usage, f.Groq.Usage)
	r.usage.Input = max(r.usage.Input, u.Prompt)
	r.usage.Input = max(r.usage.Input, u.Input+u.CacheRead+u.CacheWrite)
	r.usage.Cached = max(r.usage.Cached, u.CacheRead, u.InputDetails.Cached, u.PromptDetails.Cached)
	r.usage.CacheWrites = max(r.usage.CacheWrites, u.CacheWrite, u.InputDetails.Written, u.PromptDetails.Written)
	r.usage.Output = max(r.usage.Output, u.Output, u.Completion)
}

func (r *reading) say(parts ...part) {
	for _, p := range parts {
		switch p.Type {
		case "text", "text_delta", "output_text":
			r.text.WriteString(p.Text)
		case "refusal":
			r.refusal += p.Refusal
		}
	}
}

var (
	// finished are the only reasons to stop that leave a whole answer, or a whole call of a tool.
	finished = []string{"completed", "complete", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "tool_calls", "tool_use", "function_call"}
	// unfinished are the states of a response that the model did not end, and that may go better next time.
	unfinished = []string{"", "failed", "error", "abort", "cancelled", "queued", "in_progress"}
)

// err says why the response is not a whole answer, if it is not.
func (r *reading) err() error {
	switch {
	case r.problem != nil:
		return interrupted(*r.problem)
	case r.topic == "cyber":
		return Flagged()
	case r.refusal != "" || r.stop == "refusal" || r.stop == "content_filter":
		return Refused().Quoting(text.Clip(cmp.Or(r.refusal, r.text.String()), maxDetailBytes))
	case r.stop == "model_context_window_exceeded":
		return OutOfRoom()
	case r.stop == "length" || r.stop == "max_tokens" || r.stop == "max_output_tokens" || r.stop == "incomplete":
		return cutOff()
	// Some compatible servers end a chat stream without [DONE].
	case slices.Contains(unfinished, r.stop) || !r.over && r.wire != Chat:
		return &providerError{passing: true, fault: BrokeOff()}
	case !slices.Contains(finished, strings.ToLower(r.stop)):
		return fault.New("the model stopped for the reason %.80q, so its answer may not be whole", r.stop).
			Hintf("run the check again; if it goes on, lower effort or choose another model")
	}
	return nil
}
