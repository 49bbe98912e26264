// Package pathrule matches paths against the lines of .gitattributes files.
// [Attributes] is a list that grows as a walk descends, in which the last match wins.
//
// go-git's matcher differs from Git on character classes and "**", and a wrong
// answer here leaves a file out of the review as generated.
package pathrule

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

type pattern struct {
	dir      string // of the file that holds it: "" or with a trailing slash
	glob     string
	anchored bool
}

// dialect turns Git's globs into doublestar's, where braces are special and
// named classes unknown.
var dialect = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9", "[:upper:]", "A-Z", "[:lower:]", "a-z",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t")

func parsePattern(dir, s string) pattern {
	p := pattern{dir: dir}
	p.anchored = strings.Contains(s, "/")
	p.glob = dialect.Replace(strings.TrimPrefix(s, "/"))
	if strings.HasSuffix(p.glob, "/**") {
		p.glob += "/*" // what is inside the directory, not the directory
	}
	return p
}

func (p pattern) matches(name string) bool {
	name, inside := strings.CutPrefix(name, p.dir)
	if !inside || strings.HasSuffix(p.glob, "/") { // the second is for directories alone
		return false
	}
	if !p.anchored {
		name = path.Base(name)
	}
	matched, _ := doublestar.Match(p.glob, name) // as in Git, a malformed pattern matches nothing
	return matched
}

func lines(data []byte) []string {
	return strings.Split(strings.ReplaceAll(strings.TrimPrefix(string(data), "\uFEFF"), "\r\n", "\n"), "\n")
}

// The values of an attribute that is named without "=". Unspecified is "".
const (
	Set   = "true"
	Unset = "false"
)

type attributeRule struct {
	pattern
	macro  string // the name that the line defines, in place of a pattern
	states []string
}

// Attributes is the attribute rules in force in one directory.
type Attributes struct{ rules []attributeRule }

// With adds a file's rules. Its directory is "" or ends in a slash.
func (a Attributes) With(dir string, data []byte) Attributes {
	a.rules = slices.Clip(a.rules)
	for _, line := range lines(data) {
		glob, states := cutGlob(strings.TrimSpace(line))
		if macro, ok := strings.CutPrefix(glob, "[attr]"); ok {
			if dir == "" && macro != "" {
				a.rules = append(a.rules, attributeRule{macro: macro, states: states})
			}
		} else if glob != "" && glob[0] != '#' && glob[0] != '!' {
			a.rules = append(a.rules, attributeRule{pattern: parsePattern(dir, glob), states: states})
		}
	}
	return a
}

func cutGlob(line string) (glob string, states []string) {
	if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
		glob, _ = strconv.Unquote(quoted)
		return glob, strings.Fields(line[len(quoted):])
	}
	if fields := strings.Fields(line); len(fields) > 0 {
		return fields[0], fields[1:]
	}
	return "", nil
}

// Of returns a file's attributes by name.
func (a Attributes) Of(name string) map[string]string {
	values := map[string]string{}
	for _, rule := range slices.Backward(a.rules) {
		if rule.macro == "" && rule.matches(name) {
			a.fill(values, rule.states)
		}
	}
	return values
}

// fill decides the attributes that no later line has decided.
func (a Attributes) fill(values map[string]string, states []string) {
	for _, state := range slices.Backward(states) {
		key, value, assigned := strings.Cut(state, "=")
		switch {
		case strings.HasPrefix(key, "-"):
			key, value = key[1:], Unset
		case strings.HasPrefix(key, "!"):
			key, value = key[1:], ""
		case !assigned:
			value = Set
		}
		if _, decided := values[key]; !decided && key != "" {
			if values[key] = value; value == Set {
				a.fill(values, a.expand(key))
			}
		}
	}
}

func (a Attributes) expand(macro string) []string {
	for _, rule := range slices.Backward(a.rules) {
		if rule.macro == macro {
			return rule.states
		}
	}
	if macro == "binary" {
		return []string{"-diff", "-merge", "-text"}
	}
	return nil
}
