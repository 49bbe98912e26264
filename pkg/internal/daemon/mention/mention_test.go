package mention

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/text"
)

func TestParse(t *testing.T) {
	for want, bodies := range map[Request][]string{
		{Review: true}: {
			"@review-bot", "@Review-Bot, please look again", "Fixed.\r\n\r\n@review-bot\r\n", "(cc @review-bot)", "**@review-bot**",
			"- @review-bot", "> old words\n\n@review-bot", "```\ncode\n```\n@review-bot", "Thanks @review-bot.", "@writer @review-bot",
			"@review-bot\ndescribe is the wrong name", "@review-bot described it well", "@review-bot `describe`", "@review-bot[bot]",
			"<code>x</code> @review-bot", "<pre>\nx\n</pre>\n\n@review-bot",
		},
		{Describe: true}:               {"@review-bot describe", "@review-bot: Describe this", "@review-bot please describe", "@review-bot\u00a0describe"},
		{Review: true, Describe: true}: {"@review-bot describe\n\n@review-bot"},
		{}: {
			"", "review-bot", "`@review-bot`", "``a ` @review-bot``", "```\n@review-bot\n```", "~~~\n@review-bot", "    @review-bot",
			"> @review-bot", "> quoted\n@review-bot", "- > @review-bot describe", "<!-- @review-bot -->", "a <!-- @review-bot --> b",
			"<code>@review-bot</code>", "<blockquote>\n\n@review-bot\n\n</blockquote>", "<pre>@review-bot</pre>",
			"@review-bot2", "@review-bot-old", "@review-bot/team", "me@review-bot", "@review-bot.example", "https://example.com/@review-bot",
			"[@review-bot](https://example.com)", "@review-boté", "@review-bot_x",
		},
	} {
		for _, body := range bodies {
			if got := Parse(body, "review-bot"); got != want {
				t.Errorf("Parse(%q) = %+v, want %+v", body, got, want)
			}
		}
	}
}

// Whatever a comment says, quoting it, as GitHub's reply button does, asks for nothing.
func FuzzQuoted(f *testing.F) {
	f.Add("@bot describe\n\n```\n@bot\n```\n</blockquote>@bot")
	f.Fuzz(func(t *testing.T, body string) {
		Parse(body, "bot")
		quoted := "> " + strings.ReplaceAll(text.Newlines(body), "\n", "\n> ")
		if got := Parse(quoted, "bot"); got != (Request{}) {
			t.Errorf("Parse(%q) = %+v", quoted, got)
		}
	})
}
