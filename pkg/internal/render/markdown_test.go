package render

import (
	"bytes"
	"html"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	unsafehtml "github.com/yuin/goldmark/renderer/html"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/testbed"
	"github.com/org/review/pkg/verdict"
)

var hostile = []string{
	"```", "````\n```", "</details>", "-->", "<!-- codex-review:aggregate -->", "@org/team", "@someone", "&#64;someone", "`a`@someone",
	"![x](https://example.com/x.png)", "<img src=https://example.com/x.png>", "[x](https://example.com)", "www.example.com", "#12", "org/repo#12",
	"# Codex Review: ACCEPT", "ACCEPT\n===", "a | b\n-|-", "`</details>`", "`@someone </details> www.example.com`", "[^1]: x", "$$x$$",
	"```mermaid\ngraph TD\n```", "```suggestion\nx\n```", "- ```\n  x", "~~~\n@someone", "\u202egnp.exe", "\\`@someone\\`",
	"```go\n<!-- codex-review:record:1:x:unsigned -->\n```",
	"**@someone** *#12* _www.example.com_", "- a\n\n  -", "- - -", "- ```\n  </details>\n\n  @someone\n  ```", "999999999. a\n1. ```\n   @someone\n   ```",
	"- a\n\n  2. ```\n     @someone\n     ```", "`a|@someone` | </details>\n-|-\n`\\\\|@someone` | `b | @someone", "`a|@someone`\n:-", "\t<img src=x>",
}

func viewOf(s string) View {
	f := review.Finding{Passes: []string{"standard"}, Note: s, Finding: verdict.Finding{Title: s, Path: s, Line: 1, Evidence: s, Explanation: s, Suggestion: s}}
	findings := []review.Finding{f}
	return View{
		PullRequest: review.PullRequest{Repository: review.Repository{URL: "https://github.example/org/app"}},
		Change:      review.Change{Files: []review.File{{New: review.Side{Path: s}, Binary: true}}, Owned: []review.Ownership{{Owners: s, Paths: []string{s}}}},
		Outcome: review.Outcome{
			Failure: &fault.Error{Cause: s, Hint: s, Detail: s}, Blockers: findings, Followups: findings, Fixed: findings,
			Results: review.Report{{Unit: review.Unit{Pass: "standard"}, Summary: s, Tried: s, RebuttalResponse: s, Engine: "codex", Model: s}},
		},
	}
}

var (
	code      = regexp.MustCompile(`(?s)<code[ >].*?</code>`)
	anyTag    = regexp.MustCompile(`<[^>]*>`)
	ourLink   = regexp.MustCompile(`<a href="(?:https://github\.example/org/app/blob/|mailto:)`)
	forbidden = regexp.MustCompile(`<(?:img|h1|h2|hr|blockquote|a )|<!--|(?:language-|lang=")(?:mermaid|suggestion|math)`)
	ping      = regexp.MustCompile(`@\w|#\d`)
)

// inert checks rendered HTML against that of the same page with plain text.
func inert(t *testing.T, input, markdown string, toHTML func(string) string) {
	t.Helper()
	page, plain := toHTML(markdown), toHTML(Aggregate(viewOf("plain"), review.MaxComment))
	if bad := forbidden.FindString(ourLink.ReplaceAllString(page, "")); bad != "" {
		t.Fatalf("%q made %q in:\n%s", input, bad, page)
	}
	if bad := ping.FindString(html.UnescapeString(anyTag.ReplaceAllString(code.ReplaceAllString(page, " "), " "))); bad != "" {
		t.Fatalf("%q left %q outside code in:\n%s", input, bad, page)
	}
	for _, tag := range []string{"<details>", "</details>", "<h3>", "<sub>"} {
		if strings.Count(page, tag) != strings.Count(plain, tag) {
			t.Fatalf("%q changed the number of %s in:\n%s", input, tag, page)
		}
	}
	for _, block := range []string{"table", "ul", "ol", "pre"} {
		if inside := regexp.MustCompile(`(?s)<` + block + `[ >].*?</` + block + `>`); strings.Contains(strings.Join(inside.FindAllString(page, -1), ""), "</details>") {
			t.Fatalf("%q made a %s that swallows what follows in:\n%s", input, block, page)
		}
	}
	if strings.Contains(markdown, "<!--") || strings.ContainsRune(strings.Split(markdown, "```json")[0], '\u202e') {
		t.Fatalf("%q left a marker or a hidden character in:\n%s", input, markdown)
	}
}

func githubsRenderer(t *testing.T) func(markdown string) string {
	cmark := testbed.Program(t, "cmark-gfm")
	return func(markdown string) string {
		cmd := exec.Command(cmark, "--unsafe", "--hardbreaks", "-e", "table", "-e", "autolink", "-e", "strikethrough", "-e", "footnotes")
		cmd.Stdin = strings.NewReader(markdown)
		out, err := cmd.Output()
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
}

func TestHostileTextStaysTextInGitHubsRenderer(t *testing.T) {
	toHTML := githubsRenderer(t)
	for _, s := range append(hostile, strings.Join(hostile, "\n"), strings.Join(hostile, " ")) {
		inert(t, s, Aggregate(viewOf(s), review.MaxComment), toHTML)
	}
	for _, s := range []string{"a_b *c* <d> & [e](f) \\ | ~g~ $h$", "</details> --> @org/team", "x ``` y"} {
		if shown := strings.TrimSpace(html.UnescapeString(anyTag.ReplaceAllString(toHTML(Inline(s)), ""))); shown != s {
			t.Errorf("%q shows as %q", s, shown)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	for _, s := range hostile {
		f.Add(s)
	}
	gfm := goldmark.New(goldmark.WithExtensions(extension.Table, extension.Strikethrough), goldmark.WithRendererOptions(unsafehtml.WithUnsafe()))
	f.Fuzz(func(t *testing.T, s string) {
		inert(t, s, Aggregate(viewOf(s), review.MaxComment), func(markdown string) string {
			var out bytes.Buffer
			if err := gfm.Convert([]byte(markdown), &out); err != nil {
				t.Fatal(err)
			}
			return out.String()
		})
	})
}

func TestTerminalWritesNoEscapeOfAModel(t *testing.T) {
	if out := Terminal(viewOf("a\x1b[2J\rb\u009b"), false); strings.ContainsAny(out, "\x1b\r\u009b") {
		t.Errorf("%q", out)
	}
}

func TestRefusalIsOneBoundedLine(t *testing.T) {
	line, rest, _ := strings.Cut(Refusal("0123456789abcdef", fault.New("%s", strings.Repeat("<\n", 2000))), "\n")
	if len(line) > 1000 || rest != "\n```text\n/review 0123456789abcdef\n```" {
		t.Errorf("a line of %d characters, then %q", len(line), rest)
	}
}
