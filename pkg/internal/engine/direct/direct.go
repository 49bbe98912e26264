// Package direct is the cheap tier: one structured call to a provider's API,
// with no tools and no program to install. The model sees the prompt and nothing else.
//
// [OpenAI] speaks Chat Completions, which compatible servers speak too, and
// [Anthropic] speaks Messages. Both only write the request. Package proxy sends
// it, meters it and reads the response, as it does for the agents.
package direct

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// Servers differ in the options that they know, and name the one that they do not.
var (
	namesEffort = regexp.MustCompile(`(?i)effort|thinking`)
	namesFormat = regexp.MustCompile(`(?i)response_format|json_schema|output_config\.format|structured output`)
	namesStream = regexp.MustCompile(`(?i)\bstream`)
	namesBound  = regexp.MustCompile(`max_tokens: \d+ > (\d+)`)
)

// Engine calls one provider's API.
type Engine struct {
	config engine.Config
	wire   proxy.Wire
	body   func(r engine.Request, o options) ([]byte, error)
}

// OpenAI opens the engine for OpenAI, or for a compatible server.
func OpenAI(_ context.Context, c engine.Config) (engine.Engine, error) {
	return &Engine{c, proxy.Chat, chatBody}, nil
}

// Anthropic opens the engine for Anthropic.
func Anthropic(_ context.Context, c engine.Config) (engine.Engine, error) {
	return &Engine{c, proxy.Messages, messagesBody}, nil
}

// Ask makes the call. If the server turns down the effort, the schema, streaming or the
// answer's length as an option, it asks again without; the schema is in the
// instructions either way.
func (e *Engine) Ask(ctx context.Context, r engine.Request) (engine.Answer, error) {
	for o := (options{strict: len(r.Schema) > 0, stream: e.wire == proxy.Chat, maxTokens: maxAnswerTokens}); ; {
		body, err := e.body(r, o)
		if err != nil {
			return engine.Answer{}, fmt.Errorf("the schema is not JSON: %w", err)
		}
		reply, err := proxy.Call(ctx, e.config.Proxy(e.wire, r), body)
		switch bound := answerBound(err); {
		case 0 < bound && bound < o.maxTokens:
			r.Step(fmt.Sprintf("the model writes %d tokens at most; asking for no more", bound))
			o.maxTokens = bound
		case r.Effort != "" && turnedDown(err, namesEffort):
			r.Step("the model does not take effort " + r.Effort + "; asking without it")
			r.Effort = ""
		case o.stream && turnedDown(err, namesStream):
			r.Step("the server does not stream this call; asking for the answer whole")
			o.stream = false
		case o.strict && turnedDown(err, namesFormat):
			r.Step("the model cannot be held to a schema; asking for it in words")
			o.strict = false
		default:
			if r.Events != nil {
				_ = json.NewEncoder(r.Events).Encode(reply) // the copy may be full
			}
			return engine.Answer{Text: reply.Text, Model: reply.Model}, cmp.Or(err, cutPrompt(r.Prompt, reply.Input))
		}
	}
}

func turnedDown(err error, option *regexp.Regexp) bool {
	return errors.Is(err, proxy.ErrBadRequest) && option.MatchString(fault.From(err).Detail)
}

// answerBound is the most tokens that a model may write, if a refusal names it.
func answerBound(err error) (bound int) {
	if turnedDown(err, namesBound) {
		bound, _ = strconv.Atoi(namesBound.FindStringSubmatch(fault.From(err).Detail)[1]) // too large a number lowers nothing
	}
	return bound
}

// cutPrompt catches a server that drops what does not fit its window and answers
// all the same, as Ollama does. Only its count shows it: a word takes a token at least.
func cutPrompt(prompt string, tokens int64) error {
	const smallestWindow = 2000 // a lower count is a gateway's placeholder
	var words int64
	for word := range strings.FieldsSeq(prompt) {
		if strings.ContainsFunc(word, unicode.IsLetter) {
			words++
		}
	}
	if tokens < smallestWindow || tokens >= words {
		return nil
	}
	return fault.New("the server read only %d tokens of a prompt of %d words, so the model did not see all of the change", tokens, words).
		Hintf("give the model a larger context window on that server (for Ollama, OLLAMA_CONTEXT_LENGTH), or split the change")
}
