// Package command reads the slash commands that people type in comments.
//
// A command is the first thing that a comment says, after anything that it quotes.
// Whether its author may give it is for package gate to say.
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
	// Text is the rebuttal, or the override's reason. A mail quoted below it is left out.
	Text string
	// Quote is what the comment quotes above the command, without the ">". It is never a mail.
	Quote string
}

var (
	opening = regexp.MustCompile(`(?i)^/(rebuttal|retry|override|review|pr-review)(?:[:：]|$|[\s\p{Zs}])`)
	sha     = regexp.MustCompile("(?i)^`?([0-9a-f]{12,40})`?(?:[:,.：，。]|$|[\\s\\p{Zs}])")
)

// Parse reports the command that a comment gives, if any.
func Parse(body string) (Command, bool) {
	body = strings.TrimSpace(strings.TrimPrefix(text.Newlines(body), "\uFEFF"))
	lines := strings.Split(body, "\n")
	quote, start := cutQuote(lines)
	body = strings.TrimSpace(strings.Join(lines[start:], "\n"))
	match := opening.FindStringSubmatch(body)
	if match == nil {
		return Command{}, false
	}
	cmd := Command{
		Name:  Name(strings.TrimPrefix(strings.ToLower(match[1]), "pr-")),
		Text:  withoutMail(body[len(match[0]):]),
		Quote: quote,
	}
	if cmd.Name == Override || cmd.Name == Review {
		// With no blank line between, GitHub shows the command as part of the quote. That
		// is too little to pass or admit a head on.
		if start > 0 && quoted(lines[start-1]) {
			return Command{}, false
		}
		if named := sha.FindStringSubmatch(cmd.Text); named != nil {
			cmd.SHA = strings.ToLower(named[1])
			cmd.Text = strings.TrimSpace(cmd.Text[len(named[0]):])
		}
	}
	return cmd, true
}

// WithMail returns all that follows the command that a comment starts with. Earlier releases
// took that for a rebuttal's text, and their records know the rebuttal by it.
func WithMail(body string) string {
	return opening.ReplaceAllString(strings.TrimSpace(strings.TrimPrefix(body, "\uFEFF")), "")
}

// Names reports whether the command names that commit.
func (c Command) Names(commit string) bool { return c.SHA != "" && strings.HasPrefix(commit, c.SHA) }
