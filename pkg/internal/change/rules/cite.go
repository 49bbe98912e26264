package rules

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"
	"unicode"
)

// minQuote is the fewest bytes of letters that tell a quote from a phrase that any text has.
const minQuote = 12

var quoted = regexp.MustCompile(`"([^"]+)"|“([^”]+)”`)

// Quotes returns what stands between quotation marks in a text.
func Quotes(s string) (quotes []string) {
	for _, m := range quoted.FindAllStringSubmatch(s, -1) {
		quotes = append(quotes, m[1]+m[2])
	}
	return quotes
}

// A Citation is a quote, and where it was found.
type Citation struct {
	Quote string
	Kind  Kind
	// Source is the file, and URL the quote's line in it, or "".
	Source, URL string
}

// Cite finds the first passage that holds one of the quotes. Only letters and digits are
// compared, since a model that quotes Markdown drops its marks and joins its lines.
func (s Set) Cite(quotes ...string) (_ Citation, found bool) {
	if len(quotes) == 0 {
		return Citation{}, false
	}
	for _, p := range s {
		lines := letters(p.Text)
		whole := strings.ReplaceAll(lines, "\n", "")
		for _, quote := range quotes {
			sought := strings.ReplaceAll(letters(quote), "\n", "")
			at := strings.Index(whole, sought)
			if at < 0 || sought == "" || len(sought) < minQuote && sought != whole {
				continue
			}
			c, line := Citation{Quote: strings.TrimSpace(quote), Kind: p.Kind, Source: p.Source}, p.Line
			for l := range strings.SplitSeq(lines, "\n") {
				if at -= len(l); at < 0 {
					break
				}
				line++
			}
			if p.URL != "" {
				c.URL = fmt.Sprintf("%s?plain=1#L%d", p.URL, line) // a rendered page has no lines
			}
			return c, true
		}
	}
	return Citation{}, false
}

// letters keeps a text's letters, digits and line ends.
func letters(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, s)
}

// Page is the address of a file at a commit, or "" if the repository has none.
func Page(repository, commit, name string) string {
	if repository == "" {
		return ""
	}
	return repository + "/blob/" + commit + "/" + strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(name))
}
