package direct

import (
	"encoding/json"
	"regexp"

	"github.com/org/review/pkg/internal/engine"
)

// maxAnswerTokens covers thinking and the answer. Anthropic wants a bound.
const maxAnswerTokens = 64000

// bounds matches the keywords for a number's range, in compact JSON. Inside a string the quotes would be escaped.
var bounds = regexp.MustCompile(`,"m(in|ax)imum":-?[\d.]+|("m(in|ax)imum":-?[\d.]+,?)+`)

// options are what a server can make us give up.
type options struct {
	// strict holds the model to the schema.
	strict bool
	// stream keeps a gateway from giving up on a model that thinks for long. Only Chat can do without.
	stream    bool
	maxTokens int
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type chatRequest struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Effort        string    `json:"reasoning_effort,omitempty"`
	Stream        bool      `json:"stream,omitempty"`
	StreamOptions struct {
		Usage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Format struct {
		Type   string      `json:"type"`
		Schema namedSchema `json:"json_schema"`
	} `json:"response_format,omitzero"`
}

type namedSchema struct {
	Name   string          `json:"name"`
	Strict bool            `json:"strict"`
	Schema json.RawMessage `json:"schema"`
}

func chatBody(r engine.Request, o options) ([]byte, error) {
	body := chatRequest{Model: r.Model, Effort: r.Effort, Messages: []message{{"system", r.SchemaInWords()}, {"user", r.Prompt}}}
	body.Stream, body.StreamOptions.Usage = o.stream, o.stream
	if o.strict {
		body.Format.Type, body.Format.Schema = "json_schema", namedSchema{"answer", true, r.Schema}
	}
	return json.Marshal(body)
}

type messagesRequest struct {
	Model     string    `json:"model"`
	System    string    `json:"system"`
	Messages  []message `json:"messages"`
	MaxTokens int       `json:"max_tokens"`
	// Stream is needed for a call that may take more than ten minutes.
	Stream   bool `json:"stream"`
	Thinking struct {
		Type string `json:"type"`
	} `json:"thinking,omitzero"`
	Output struct {
		Effort string `json:"effort,omitempty"`
		Format struct {
			Type   string          `json:"type"`
			Schema json.RawMessage `json:"schema"`
		} `json:"format,omitzero"`
	} `json:"output_config,omitzero"`
}

func messagesBody(r engine.Request, o options) ([]byte, error) {
	body := messagesRequest{
		Model: r.Model, System: r.SchemaInWords(), Messages: []message{{"user", r.Prompt}},
		MaxTokens: o.maxTokens, Stream: true,
	}
	if r.Effort != "" {
		body.Thinking.Type, body.Output.Effort = "adaptive", r.Effort
	}
	if o.strict {
		compact, err := json.Marshal(json.RawMessage(r.Schema))
		if err != nil {
			return nil, err
		}
		// Anthropic's structured output takes no range. Editing the text keeps the properties in their order.
		body.Output.Format.Type, body.Output.Format.Schema = "json_schema", bounds.ReplaceAll(compact, nil)
	}
	return json.Marshal(body)
}
