package command

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/text"
)

var descriptions = map[string]string{
	"Why.\r\n<!-- bot: 1\r\n\r\n```\r\n-->\r\nHow.":      "Why.\n\nHow.",
	"a<!-- x -->b <!-- y\nz --> c":                       "ab  c",
	"<details>\n<!-- x -->\nShown.\n</details>":          "<details>\n\nShown.\n</details>",
	"<!-- x --> Shown. <!-- y -->":                       "Shown.",
	"Shown.\n\n<!-- never closed\n\nHidden.":             "Shown.",
	"- [x] a\n  * [X] b <!-- c -->\n\n1. [x]\n> - [x] d": "- [ ] a\n  * [ ] b \n\n1. [ ]\n> - [ ] d",
}

var unchanged = []string{
	"`<!-- x -->`", "```\n<!-- x -->\n- [x] a\n```", "Code:\n\n    <!-- x -->", "~~~\n<!-- x -->\n~~~", `\<!-- x -->`,
	"a <!-- b\n\nshown --> c", "m[x] and [x] b", "- [x](url)", "- a\n\n  [x] b", "",
}

func TestDescription(t *testing.T) {
	for body, want := range descriptions {
		if got := Description(body); got != want {
			t.Errorf("Description(%q) = %q, want %q", body, got, want)
		}
	}
	for _, body := range unchanged {
		if got := Description(body); got != body {
			t.Errorf("Description(%q) = %q", body, got)
		}
	}
}

func FuzzDescription(f *testing.F) {
	for body := range descriptions {
		f.Add(body)
	}
	f.Fuzz(func(t *testing.T, body string) {
		got := Description(body)
		if len(got) > len(body) {
			t.Fatalf("%q grew to %q", body, got)
		}
		if !strings.Contains(body, "<!--") && !strings.Contains(strings.ToLower(body), "[x]") && got != strings.TrimSpace(text.Newlines(body)) {
			t.Fatalf("%q became %q", body, got)
		}
	})
}
