// Package command reads the slash commands that people type in comments.
//
// A command is the first thing in a comment. Whether its author may give it is
// for package gate to say.
package command

import (
	"regexp"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
)

// Name is a command, without its slash.
type Name string

// The commands.
const (
	Rebuttal Name = "rebuttal"
	Retry    Name = "retry"
	Override Name = "override"
	Review   Name = "review"
)

// Command is one parsed command.
type Command struct {
	Name Name
	// SHA is the head that /override or /review names: 12 to 40 hex digits in
	// lower case, or "" if it names none.
	SHA string
	// Text is the rebuttal, or the override's reason.
	Text string
}

var (
	opening = regexp.MustCompile(`(?i)^/(rebuttal|retry|override|review|pr-review)(?::|$|[\s\p{Zs}])`)
	sha     = regexp.MustCompile("(?i)^`?([0-9a-f]{12,40})`?(?:[:,.]|$|[\\s\\p{Zs}])")
)

// Parse reports the command that a comment starts with, if any.
func Parse(body string) (Command, bool) {
	body = strings.TrimSpace(strings.TrimPrefix(text.Newlines(body), "\uFEFF"))
	match := opening.FindStringSubmatch(body)
	if match == nil {
		return Command{}, false
	}
	cmd := Command{
		Name: Name(strings.TrimPrefix(strings.ToLower(match[1]), "pr-")),
		Text: strings.TrimSpace(body[len(match[0]):]),
	}
	if cmd.Name == Override || cmd.Name == Review {
		if named := sha.FindStringSubmatch(cmd.Text); named != nil {
			cmd.SHA = strings.ToLower(named[1])
			cmd.Text = strings.TrimSpace(cmd.Text[len(named[0]):])
		}
	}
	return cmd, true
}

// Names reports whether the command names that commit.
func (c Command) Names(commit string) bool { return c.SHA != "" && strings.HasPrefix(commit, c.SHA) }
