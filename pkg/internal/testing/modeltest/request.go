package modeltest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
)

// Wire is a provider's API, named by its path under /v1.
type Wire string

// The wire formats.
const (
	Responses Wire = "responses"
	Chat      Wire = "chat/completions"
	Messages  Wire = "messages"
)

// Request is one model call.
type Request struct {
	Wire   Wire
	Header http.Header
	Raw    []byte
	// Credential is the key or token that came with it.
	Credential    string
	Model, Effort string
	// Prompt is what the engine was asked, without the engine's own additions.
	Prompt string
	// Shared is the start of Prompt that is marked for the provider's cache, and CacheKey names that cache.
	Shared, CacheKey string
	// Text is all that the model is shown: instructions, the prompt and tool outputs.
	Text string
	// Tools names the tools on offer.
	Tools []string
	// Outputs are the results of the model's tool calls so far, and Turn is their number.
	Outputs []string
	Turn    int
	// Number counts the server's requests, and Conversation its conversations, from 0.
	Number, Conversation int

	calls   []string // the name and arguments behind each output
	session string
	stream  bool
}

// Offers reports whether a tool is on offer.
func (r Request) Offers(tool string) bool { return slices.Contains(r.Tools, tool) }

// body is a request in any of the formats.
type body struct {
	Model           string `json:"model"`
	CacheKey        string `json:"prompt_cache_key"`
	Stream          bool   `json:"stream"`
	Instructions    string `json:"instructions"`
	System          blocks `json:"system"`
	Input           blocks `json:"input"`
	Messages        blocks `json:"messages"`
	Tools           []tool `json:"tools"`
	ReasoningEffort string `json:"reasoning_effort"`
	Reasoning       effort `json:"reasoning"`
	OutputConfig    effort `json:"output_config"`
}

type effort struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name     string `json:"name"`
	Tools    []tool `json:"tools"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

// block is a message, or a part of one.
type block struct {
	Type      string          `json:"type"`
	Role      string          `json:"role"`
	Text      string          `json:"text"`
	Name      string          `json:"name"`
	Content   blocks          `json:"content"`
	Output    blocks          `json:"output"`
	Input     json.RawMessage `json:"input"`
	Arguments json.RawMessage `json:"arguments"`
	Tools     []tool          `json:"tools"`
	ToolCalls []tool          `json:"tool_calls"`
	// Each vendor's mark for its cache.
	Breakpoint   json.RawMessage `json:"prompt_cache_breakpoint"`
	CacheControl json.RawMessage `json:"cache_control"`
}

// blocks is a list of blocks, for which every format also takes a bare string.
type blocks []block

func (b *blocks) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(b))
	}
	*b = blocks{{}}
	return json.Unmarshal(data, &(*b)[0].Text)
}

func (b blocks) text() string {
	var all strings.Builder
	for _, part := range b {
		all.WriteString(part.Text)
	}
	return all.String()
}

func parseRequest(wire Wire, header http.Header, raw []byte) (Request, error) {
	var b body
	if err := json.Unmarshal(raw, &b); err != nil {
		return Request{}, err
	}
	r := Request{
		Wire: wire, Header: header, Raw: raw, Model: b.Model, CacheKey: b.CacheKey, stream: b.Stream, Text: b.Instructions,
		Credential: cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer ")),
		Effort:     cmp.Or(b.ReasoningEffort, b.Reasoning.Effort, b.OutputConfig.Effort),
		session:    cmp.Or(header.Get("Session-Id"), header.Get("X-Claude-Code-Session-Id"), header.Get("X-Session-Affinity")),
	}
	r.offer(b.Tools)
	r.read("system", b.System)
	r.read("user", slices.Concat(b.Input, b.Messages))
	r.Turn = len(r.Outputs)
	return r, nil
}

func (r *Request) offer(tools []tool) {
	for _, t := range tools {
		if name := cmp.Or(t.Name, t.Function.Name); name != "" && len(t.Tools) == 0 {
			r.Tools = append(r.Tools, name)
		}
		r.offer(t.Tools)
	}
}

func (r *Request) read(role string, all blocks) {
	for i, b := range all {
		if marked := b.Breakpoint != nil || b.CacheControl != nil; marked && role == "user" && r.Prompt == "" && b.Text != "" && i+1 < len(all) {
			r.Shared, all[i+1].Text = b.Text, b.Text+all[i+1].Text // the model sees one text
			continue
		}
		r.offer(b.Tools)
		for _, call := range b.ToolCalls {
			r.calls = append(r.calls, call.Function.Name+" "+call.Function.Arguments)
		}
		switch {
		case b.Role == "tool" || b.Type == "tool_result" || strings.HasSuffix(b.Type, "_call_output"):
			output := b.Content.text() + b.Output.text()
			r.Outputs = append(r.Outputs, output)
			r.Text += "\n" + output
		case b.Type == "tool_use" || strings.HasSuffix(b.Type, "_call"):
			r.calls = append(r.calls, b.Name+" "+string(b.Input)+string(b.Arguments))
		case b.Text != "":
			r.Text += "\n" + b.Text
			added := strings.HasPrefix(b.Text, "<environment_context>") || strings.HasPrefix(b.Text, "<system-reminder>")
			if role == "user" && r.Prompt == "" && !added {
				r.Prompt = b.Text
			}
		default:
			r.read(cmp.Or(b.Role, role), b.Content)
		}
	}
}
