package engine

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// ForkHint is the usual reason why a workflow that sets a key has none.
const ForkHint = "Dependabot's runs read its own secrets: add it there with `gh secret set NAME --app dependabot`; " +
	"a fork's pull_request run gets no secrets: use the pull_request_target workflow, from `review init --forks`"

// Runner names the machine in a sentence, for a fix that must be made on it.
func (c Config) Runner() string {
	if name := c.Env("RUNNER_NAME"); name != "" {
		return fmt.Sprintf("runner %q", name)
	}
	return "this machine"
}

// Proxy says how the calls of one request reach the provider.
func (c Config) Proxy(wire proxy.Wire, r Request) proxy.Config {
	return proxy.Config{
		Wire: wire, BaseURL: c.BaseURL, Key: c.APIKey, Workload: c.Workload, Headers: c.Headers,
		Cache: proxy.Cache{Key: r.CacheKey, Shared: r.Prompt[:r.SharedBytes]}, Meter: r.Meter, Progress: r.Progress,
	}
}

// MaxEventBytes is the longest line of JSON that can hold an answer within the limit.
func (r Request) MaxEventBytes() int {
	const longestEscape, envelope = len(`\u0000`), 1 << 20
	return longestEscape*min(cmp.Or(r.MaxOutputBytes, 16<<20), 256<<20) + envelope
}

// TooLong is the failure of an answer past MaxOutputBytes.
func (r Request) TooLong() error {
	return fault.New("the answer is longer than max-output-bytes (%d)", r.MaxOutputBytes).Hintf("raise max-output-bytes")
}

// Step reports a step of the engine's as one short line.
func (r Request) Step(what string) { r.Progress(text.Clip(text.Line(text.Clip(what, 400)), 200)) }

// Within reports whether a real path is one of the directories, or inside one.
func Within(path string, dirs ...string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool {
		rel, err := filepath.Rel(dir, path)
		return err == nil && filepath.IsLocal(rel)
	})
}

// Crashed is the failure of a program for which we know no better cause.
func Crashed(program, how, words string) *fault.Error {
	return fault.New("%s failed: %s", program, how).Quoting(text.Clip(words, 2<<10)).
		Hintf("run the check again; output-dir keeps the events and standard error of %s", program)
}

// SchemaInWords asks for the schema, for a model that may not be held to it otherwise.
func (r Request) SchemaInWords() string {
	return "Your final message must be one JSON object that follows this JSON Schema, and nothing else:\n" + string(r.Schema)
}
