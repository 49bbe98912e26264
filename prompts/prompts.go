// Package prompts embeds what the model is told. It is exported only because a
// Go package can embed nothing above itself; the wording is free to change.
package prompts

import (
	"embed"
	"strings"
)

//go:embed *.md focus/*.md
var files embed.FS

// Frame returns the text/template source of a whole prompt.
func Frame() string { return read("review.md") }

// Weigh returns the text/template source of the weighing's prompt.
func Weigh() string { return read("weigh.md") }

// Rules returns the text/template source of the part on the project's rules, which Frame and Weigh both use.
func Rules() string { return strings.TrimSpace(read("rules.md")) }

// Describe returns the text/template source of the prompt for a description.
func Describe() string { return read("describe.md") }

// Focus returns a built-in pass's focus, or "" if no such pass is built in.
func Focus(pass string) string { return read("focus/" + pass + ".md") }

func read(name string) string {
	data, _ := files.ReadFile(name) // a missing file is ""
	return string(data)
}
