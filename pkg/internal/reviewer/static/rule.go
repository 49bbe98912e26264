package static

import (
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/review/pkg/internal/base/fault"
)

// A Rule limits what some packages may import. Each glob is matched against a
// package's import path and, if it is in the repository, its directory.
type Rule struct {
	From   string   `yaml:"from" json:"from" jsonschema_description:"A glob for the packages that the rule binds."`
	Deny   []string `yaml:"deny" json:"deny,omitempty" jsonschema_description:"Globs for what they may not import. Without any, all but the standard library."`
	Allow  []string `yaml:"allow" json:"allow,omitempty" jsonschema_description:"Globs for the exceptions."`
	Tests  bool     `yaml:"tests" json:"tests,omitempty" jsonschema_description:"Whether the rule binds test files too."`
	Reason string   `yaml:"reason" json:"reason,omitempty" jsonschema_description:"Why, in words that the author of a breach will read."`
}

// Validate refuses a rule that could never apply, since it would pass everything in silence.
func (r Rule) Validate() error {
	if r.From == "" {
		return fault.Usagef("an import rule has no `from`").Hintf("name the packages that it binds, such as `from: pkg/core/**`")
	}
	if len(r.Deny)+len(r.Allow) == 0 {
		return fault.Usagef("the import rule from %q has neither `deny` nor `allow`", r.From).
			Hintf("list what those packages may not import, or all that they may")
	}
	for _, glob := range slices.Concat([]string{r.From}, r.Deny, r.Allow) {
		odd := func(element string) bool {
			return element == "" || element == "." || element == ".." || strings.Contains(element, "...")
		}
		if Joined(glob) {
			return fault.Usagef("%q in the import rule from %q is several globs in one", glob, r.From).
				Hintf("write a list as [a/**, b/**], or one glob as \"{a,b}/**\"")
		}
		if !doublestar.ValidatePattern(glob) || strings.ContainsAny(glob, `\`) || glob != "." && slices.ContainsFunc(strings.Split(glob, "/"), odd) {
			return fault.Usagef("%q in the import rule from %q can match no package", glob, r.From).
				Hintf("write pkg/db for one package, pkg/db/** for it and those below it, and . for the repository's root")
		}
	}
	return nil
}

var grouped = regexp.MustCompile(`\\.|\{.*\}|\[.*?\]`)

// Joined reports whether a glob has a bare comma, as a list does that lacks its brackets.
func Joined(glob string) bool { return strings.Contains(grouped.ReplaceAllString(glob, ""), ",") }

func (r Rule) binds(p *pkg) bool { return matches(p.node, r.From) }

func (r Rule) forbids(target node) bool {
	denied := matches(target, r.Deny...) || len(r.Deny) == 0 && !target.standard()
	return denied && !matches(target, r.Allow...)
}

func matches(n node, globs ...string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool {
		return n.path != "" && doublestar.MatchUnvalidated(glob, n.path) || n.dir != "" && doublestar.MatchUnvalidated(glob, n.dir)
	})
}

// A breach is an import that a rule forbids.
type breach struct {
	rule Rule
	edge *edge
	site site
}

// breachOf returns the first import along an edge that breaks the rule.
func (r Rule) breachOf(e *edge) (site, bool) {
	if e == nil || !r.binds(e.from) || !r.forbids(e.to) {
		return site{}, false
	}
	for _, s := range e.sites {
		if r.Tests || s.file.role == production {
			return s, true
		}
	}
	return site{}, false
}

// newBreaches lists each edge that breaks a rule at the head, and did not break it at the base.
func newBreaches(base, head *graph, rules []Rule) []breach {
	var found []breach
	for e := range head.edges() {
		for _, rule := range rules {
			at, breaks := rule.breachOf(e)
			if !breaks {
				continue
			}
			if _, broke := rule.breachOf(base.same(e)); !broke {
				found = append(found, breach{rule, e, at})
				break
			}
		}
	}
	return found
}
