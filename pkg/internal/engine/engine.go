// Package engine is the line between the reviewer and whatever runs a model:
// a prompt and a schema go in, an answer and its usage come out.
//
// An [Engine] does not judge the answer. It only vouches that the answer is the
// model's last word in a conversation that ended well. This package holds the
// values that cross the line.
// The rest is below it:
//
//   - engines lists the engines by name and opens one;
//   - codex, claude and opencode drive those programs, and direct makes a single API call;
//   - install finds a program or installs the pinned version;
//   - process runs one, and leaves nothing of it behind.
package engine

import (
	"context"
	"io"
	"net/http"

	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/review"
)

// Engine puts one question to a model. It is safe for concurrent use. When ctx
// ends, Ask stops all that it started and returns the context's cause.
type Engine interface {
	Ask(ctx context.Context, r Request) (Answer, error)
}

// NoEffort is the effort that sends none, for a model that refuses the option.
const NoEffort = "unset"

// Request is one question.
type Request struct {
	Prompt string
	// SharedBytes is the length of the start of Prompt that other requests have too, and
	// CacheKey names those requests. The provider is asked to cache that part.
	SharedBytes int
	CacheKey    string
	// ContextWindow is how many tokens the model holds, or zero for as many as its program knows of.
	ContextWindow int
	// Schema is the JSON Schema that the answer should follow.
	Schema []byte
	// Model and Effort are the engine's own when empty.
	Model, Effort string
	// Dir holds tree/ and the review directory. An agent starts here, and reads nothing else of ours.
	Dir string
	// Writable says that Dir/tree is this unit's own copy, which the agent may build in.
	Writable bool
	// Meter is the unit's account. Without one there is no limit.
	Meter *meter.Unit
	// Events and Stderr, if set, get copies of the engine's output. The caller bounds them.
	Events, Stderr io.Writer
	// Progress, if set, gets a short line for each step. It can hold the model's words.
	Progress func(string)
	// MaxOutputBytes bounds the answer, unless it is zero.
	MaxOutputBytes int
}

// Answer is what came back.
type Answer struct {
	// Text is the model's last message, unchecked: it may be empty, or prose.
	Text string
	// Earlier holds the answers that the engine's program had the model give again.
	Earlier []string
	// Model is the model that was asked for, or else the one that the engine chose, if that is known.
	Model string
	// Usage is what this question cost. It is set beside an error too.
	Usage review.Usage
}

// Access is where an engine's calls go, and what lets them in. Only the proxy holds it.
type Access struct {
	// BaseURL is another endpoint than the provider's: the address to which the API's paths are added.
	BaseURL string
	APIKey  string
	// Workload stands in for APIKey.
	Workload *proxy.Workload
	// Headers are added to each call.
	Headers http.Header
	// KeyInput is the input that would hold APIKey; api-key if empty.
	KeyInput string
}

// Proxied reports whether there is anything for the proxy to present. If not, Codex uses its own login.
func (a Access) Proxied() bool { return a.APIKey != "" || a.Workload != nil || len(a.Headers) > 0 }

// Config says which engine to open, and how it reaches its model.
type Config struct {
	Name string
	// Path is the program to run. Without it one is looked for, or installed.
	Path string
	Access
	// CodexHome holds the Codex login.
	CodexHome string
	// Scratch is a directory of the run's own, outside every Request.Dir.
	Scratch string
	// CacheDir keeps installed programs between runs. If it cannot be written, Scratch serves.
	CacheDir string
	// Writable says that requests may be Writable.
	Writable bool
	// Expose lists toolchains and caches that a Writable request may read.
	Expose []string
	// Env reads the runner's environment; os.Getenv if nil.
	Env func(string) string
	// Log, if set, gets a line for each slow or notable step of opening.
	Log func(string)
	// Found, if set, hears of the program that is used. Its version is "" if it tells none.
	Found func(path, version string)
	// KeyHint, if set, says how to give a missing key, where that is not through a workflow.
	KeyHint string
}
