package regressions

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
)

const (
	// reach is how many bytes before and after a reference can say what it is.
	reach = 140
	// A text with more references than this is a list, such as a release's notes.
	maxReferences = 10
)

// A mention is one reference to a pull request or a commit of the repository.
type mention struct {
	// number is 0 for a commit, whose id may be shortened.
	number int
	commit string
	// kind is Named or Reverted, or "" if the text says neither.
	kind  Kind
	quote string
}

var (
	// What is not the author's own word: a template's comments, a dependency's release
	// notes, pasted output, and quotations.
	borrowed = regexp.MustCompile("(?s:<!--.*?-->|<details>.*</details>|```.*?```)|(?m:^[ \t]*>.*)")
	link     = regexp.MustCompile(`\[[^\]\n]*\]\((https?://[^\s)]+)\)`)
	// A single line break ends nothing, since commit messages are wrapped.
	sentenceEnd = regexp.MustCompile(`[.!;]\s|\n\s*\n|\n[ \t]*(?:[*-]|#+) `)
	trailer     = regexp.MustCompile(`(?m)^(?:[A-Z][\w-]+:|Reverts?|This reverts) `)
	reference   = regexp.MustCompile(`https?://[^/\s]+/([\w.-]+/[\w.-]+)/(?:pull/(\d{1,9})|commit/([0-9a-f]{7,40}))\b[^\s),]*` +
		`|https?://\S+|(\w[\w./-]*)?#(\d{1,9})\b|\b([0-9a-f]{7,40})\b`)
)

const (
	defect = `(?:bugs?|regressions?|issues?|problems?|crash(?:es)?|panics?|leaks?|race|deadlock|failures?|breakage|mistake|an error)`
	// noun is what may stand right before a reference, as in "by the change in PR #12".
	noun = `(?:(?:the|my|our) )?(?:(?:changes?|merge|fix|refactor\w*) (?:in|from|of) )?(?:(?:pr|pull request|commit) ?)?[(\x60]?$`
)

// These are matched against the lower-case words before a reference, or after it.
var (
	causeBefore = regexp.MustCompile(`(?:` + strings.Join([]string{
		`\bregress(?:ions?|ed)[ ,]+(?:(?:introduced|caused) )?(?:(?:in|by|from|since|with|after|due to) )?`,
		`\bregressions? from (?:\w+ ){1,4}in `,
		`\b` + defect + `,? (?:\w+,? ){0,3}(?:introduced|caused) (?:in|by|with|after) `,
		`\b(?:broke|broken|stopped working) (?:in|by|since|with|after) `,
		`\b(?:fails|failing|crashes|crashing|panics) since `,
		`\bbisect(?:ed|s)? (?:\w+ )?to `,
		`^(?:regressed|caused|broken)-by: `,
	}, "|") + `)` + noun)
	causeAfter = regexp.MustCompile(`^[)\x60]?,? (?:which )?(?:\w+ly )?(?:broke |regressed |(?:introduced|caused) (?:\w+ ){0,2}` + defect + `(?:$|[^\w-]))`)
	// "This was introduced in #12" is said of features too. It names a cause only in a fix.
	originBefore = regexp.MustCompile(`^(?:(?:this|it) (?:was|is) )?(?:\w+ly )?(?:introduced|caused) (?:in|by) ` + noun)
	fixTitle     = regexp.MustCompile(`(?i)\b(?:bug|hot)?fix`)
	// In the Linux kernel's trailer a commit is the cause. After "Fixes", a number is what gets closed.
	fixesBefore  = regexp.MustCompile(`^fixes:? (?:commit )?$`)
	revertBefore = regexp.MustCompile(`(?:^|[:,(] ?|\bthis (?:pr |commit |change )?)(?:\w+ly |partial )?revert(?:s|ing)?:? (?:(?:part )?of )?` + noun)
	revertTitle  = regexp.MustCompile(`(?i)^(?:[\w()/!-]+: |\[[^\]]*\] )?revert\b`)
	listed       = regexp.MustCompile(`^(?:,|,? and| &) $`)
	unsure       = regexp.MustCompile(`\b(?:not|no|never|unrelated|if|whether|would|could|might|may|maybe|prevents?|avoids?)\b|n['’]t\b`)
	notACause    = regexp.MustCompile(`^[)\x60]? broke (?:\w+ )?(?:up|out|down|apart|into)\b`)
)

// mentions reads a pull request or a commit message of a repository, "owner/name".
func mentions(repository, title, body string) []mention {
	r := reader{repository: strings.ToLower(repository), fix: fixTitle.MatchString(title)}
	found := r.sentence(title, revertTitle.MatchString(title))
	body = link.ReplaceAllString(borrowed.ReplaceAllString(text.Newlines(body), "\n\n"), "$1")
	for _, sentence := range sentenceEnd.Split(trailer.ReplaceAllString("\n"+body+"\n", "\n\n$0"), -1) {
		found = append(found, r.sentence(sentence, false)...)
	}
	if len(found) > maxReferences {
		// Otherwise no change would be quiet where each release lists them all.
		return slices.DeleteFunc(found, func(m mention) bool { return m.kind == "" })
	}
	return found
}

type reader struct {
	repository string
	// fix is set if the title calls the change a fix.
	fix bool
}

// sentence finds the references in one sentence. quotesTitle is set for a revert's title,
// which repeats that of the reverted change, and with it the "(#12)" at its end.
func (r reader) sentence(words string, quotesTitle bool) (found []mention) {
	words = strings.Join(strings.Fields(words), " ")
	var previous Kind
	previousEnd := 0
	matches := reference.FindAllStringSubmatch(words, -1)
	for i, at := range reference.FindAllStringIndex(words, -1) {
		start, end := at[0], at[1]
		m, ours := r.parse(matches[i])
		before, after := words[max(start-reach, 0):start], words[end:min(end+reach, len(words))]
		switch {
		case listed.MatchString(words[previousEnd:start]):
			m.kind = previous
		case quotesTitle && m.number > 0 && strings.HasSuffix(before, "(") && strings.HasPrefix(after, ")"):
			m.kind = Reverted
		default:
			m.kind = r.kind(m, strings.ToLower(before), strings.ToLower(after))
		}
		previous, previousEnd = m.kind, end
		if ours {
			m.quote = strings.ToValidUTF8(before+words[start:end]+after, "")
			found = append(found, m)
		}
	}
	return found
}

func (r reader) kind(m mention, before, after string) Kind {
	switch {
	case unsure.MatchString(lastClause(before)), strings.HasPrefix(after, "?"), notACause.MatchString(after):
		return ""
	case revertBefore.MatchString(before):
		return Reverted
	case m.number > 0 && strings.HasSuffix(before, "(") && after == ")":
		return "" // what a squash adds to a title, as in "Fix a regression (#12)"
	case causeBefore.MatchString(before), causeAfter.MatchString(after),
		r.fix && originBefore.MatchString(before), m.commit != "" && fixesBefore.MatchString(before):
		return Named
	}
	return ""
}

// lastClause keeps the "not" in "Do not crash, a regression from #12" from denying the rest.
func lastClause(words string) string { return words[strings.LastIndexAny(words, ",:(")+1:] }

// parse reads one match of reference, and reports whether it is to this repository.
func (r reader) parse(parts []string) (m mention, ours bool) {
	m.number, _ = strconv.Atoi(parts[2] + parts[5]) // nine digits at most; none for a commit
	m.commit = parts[3] + parts[6]
	owner, name, _ := strings.Cut(r.repository, "/")
	place := strings.ToLower(parts[1] + parts[4])
	return m, (m.number > 0 || m.commit != "") && slices.Contains([]string{"", "pr", owner, name, r.repository}, place)
}
