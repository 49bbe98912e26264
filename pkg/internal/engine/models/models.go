// Package models holds what we know of a model from its name alone.
package models

import (
	"regexp"
	"strconv"
)

// The models that an engine uses when none is named. They stand here, and are not
// left to the engine's program, so that a newer program cannot change the bill.
const (
	Astra  = "gpt-6.3-astra"
	Sol    = "gpt-6.2-sol"
	Opus   = "claude-opus-5-6"
	Sonnet = "claude-sonnet-5-5"
)

var (
	// A gateway puts the vendor first. The version has one digit, so Azure's gpt-35-turbo has none.
	gpt     = regexp.MustCompile(`^(?:openai/)?gpt-(\d)(?:\.(\d+))?(?:$|[^\d.])`)
	reasons = regexp.MustCompile(`^(?:gpt-[5-9]|o\d)(?:$|[.-])`)
)

// GPTFrom reports whether the name is that of OpenAI's GPT, of that version or a later one.
func GPTFrom(name string, major, minor int) bool {
	m := gpt.FindStringSubmatch(name)
	if m == nil {
		return false
	}
	hasMajor, _ := strconv.Atoi(m[1])
	hasMinor, _ := strconv.Atoi(m[2]) // gpt-6 is 6.0
	return hasMajor > major || hasMajor == major && hasMinor >= minor
}

// NeedsResponses reports whether the name is that of one of OpenAI's reasoning models,
// which take tools through the Responses API only. A gateway that puts the vendor
// before the name translates from Chat Completions by itself.
func NeedsResponses(name string) bool { return reasons.MatchString(name) }
