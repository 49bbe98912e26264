package render

import (
	"html"
	"strings"
	"testing"
)

// shapes has a model's text, and the HTML that GitHub should make of it, less line ends and <p>.
var shapes = map[string]string{
	"**Bold**, *italic*, _italic_ and ***both***.": "<strong>Bold</strong>, <em>italic</em>, <em>italic</em> and <em><strong>both</strong></em>.",
	"**Fix `a*b` in *Mean()* now:** (*soon*)":      "<strong>Fix <code>a*b</code> in <em>Mean()</em> now:</strong> (<em>soon</em>)",
	"**ask @someone** and **__init__**":            "<strong>ask <code>@someone</code></strong> and <strong>__init__</strong>",
	"*ptr is *not* nil":                            "*ptr is <em>not</em> nil",
	"这是**重要**的":                                    "这是<strong>重要</strong>的",
	"- a\n  - b\n    1. c\n- d":                    "<ul><li>a<ul><li>b<ol><li>c</li></ol></li></ul></li><li>d</li></ul>",
	"Do:\n1. a\n   ```\n   <b>\n   ```\n2. b":      "Do:<ol><li>a<pre><code>&lt;b&gt;</code></pre></li><li>b</li></ol>",
	"See:\na | b\n:-|-:\n`x||y` | **p\\|q**\nAfter.": `See:<table><thead><tr><th align="left">a</th><th align="right">b</th></tr></thead><tbody><tr>` +
		`<td align="left"><code>x||y</code></td><td align="right"><strong>p|q</strong></td></tr></tbody></table>After.`,
	"| a |\n|---|\n| b | lost |": "<table><thead><tr><th>a</th></tr></thead></table>| b | lost |",
	"```\ncut off…":              "<pre><code>cut off…</code></pre>",
}

var asTyped = []string{
	"a*b*c", "__init__", "*ptr", "**kwargs", "f(*args, **kwargs) and x**2", "*p = *q * 2", "*ptr is cast (char*) here", "*.go and dir/*", "**/*.go or src/**",
	"_private and snake_case_", "/* a */", "*ptr matches .*", `\*a\*`, "2 * 3 * 4", "~~a~~", "+ added", "> quoted", "# title", "a || b", "a\n:-:", "a\n2. b", "~~~^^^",
}

func TestProseInGitHubsRenderer(t *testing.T) {
	toHTML, tidy := githubsRenderer(t), strings.NewReplacer("\n", "", "<p>", "", "</p>", "")
	for s, want := range shapes {
		if got := tidy.Replace(toHTML(Prose(s))); got != want {
			t.Errorf("%q shows as\n%s, want\n%s", s, got, want)
		}
		if got := tidy.Replace(toHTML(labelled("Fix", Prose(s)))); strings.TrimSpace(strings.TrimPrefix(got, "<strong>Fix:</strong>")) != want {
			t.Errorf("%q shows after a label as\n%s", s, got)
		}
	}
	for _, s := range asTyped {
		if got := html.UnescapeString(strings.ReplaceAll(tidy.Replace(toHTML(Prose(s))), "<br />", "\n")); got != s {
			t.Errorf("%q shows as %q", s, got)
		}
	}
}

func TestDeepListsDoNotMultiplyTheText(t *testing.T) {
	s := strings.Repeat("- ", 1000) + strings.Repeat("a\n", 1000)
	if got := len(Prose(s)); got > 5*len(s) {
		t.Errorf("%d bytes became %d", len(s), got)
	}
}
