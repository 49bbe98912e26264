package proxy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/engine/models"
)

// maxAnthropicMarks is how many places of one request Anthropic caches. It refuses a request with more.
const maxAnthropicMarks = 4

// Cache says what other conversations share with this one.
//
// Providers charge a tenth or less for the start of a request that they have seen.
// But their newer models find it only if it ended at a mark, and an engine sends our
// prompt as one text. So we cut that text in two, and mark the first part.
type Cache struct {
	// Key sends the requests that share a start to one cache.
	Key string
	// Shared is that start of the prompt.
	Shared string
}

// object keeps the fields that we do not know byte for byte, and so keeps the order of a schema's properties.
type object map[string]json.RawMessage

func (o object) text(field string) (s string) {
	_ = json.Unmarshal(o[field], &s) // what is no string has no text
	return s
}

func encode[T any](value T) json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings, and JSON that has been read
	return bytes.TrimSpace(out.Bytes())
}

// mark returns the request with our key and mark, or nil if it takes neither.
func (c Cache) mark(wire Wire, body []byte) []byte {
	var request object
	if c.Key == "" || json.Unmarshal(body, &request) != nil {
		return nil
	}
	model := request.text("model")
	// A compatible server may refuse a field that it does not know.
	keyed := wire != Messages && (models.GPTFrom(model, 4, 0) || request["prompt_cache_key"] != nil)
	if keyed {
		request["prompt_cache_key"] = encode(c.Key)
	}
	var marked bool
	breakpoint := object{"prompt_cache_breakpoint": json.RawMessage(`{"mode":"explicit"}`)}
	switch {
	case c.Shared == "":
	case wire == Messages:
		// Inside a string the quotes would be escaped.
		marked = bytes.Count(body, []byte(`"cache_control":`)) < maxAnthropicMarks &&
			c.cut(request, "messages", "text", object{"cache_control": json.RawMessage(`{"type":"ephemeral"}`)})
	case !models.GPTFrom(model, 5, 6): // these need no mark, and refuse one
	case wire == Responses:
		marked = c.cut(request, "input", "input_text", breakpoint)
	default:
		marked = c.cut(request, "messages", "text", breakpoint)
	}
	if !keyed && !marked {
		return nil
	}
	return encode(request)
}

// cut finds the prompt among the request's messages, and makes its shared start a part with the fields of first.
func (c Cache) cut(request object, list, partType string, first object) bool {
	var messages []object
	_ = json.Unmarshal(request[list], &messages) // any other shape holds no prompt that we could mark
	for _, message := range messages {
		if message.text("role") != "user" {
			continue
		}
		var parts []object
		if json.Unmarshal(message["content"], &parts) != nil {
			parts = []object{{"type": encode(partType), "text": message["content"]}}
		}
		for i, part := range parts {
			if rest, ok := strings.CutPrefix(part.text("text"), c.Shared); ok && strings.TrimSpace(rest) != "" {
				first["type"], first["text"], part["text"] = encode(partType), encode(c.Shared), encode(rest)
				message["content"] = encode(slices.Insert(parts, i, first))
				request[list] = encode(messages)
				return true
			}
		}
	}
	return false
}
