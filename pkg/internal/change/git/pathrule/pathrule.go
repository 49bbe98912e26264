// Package pathrule matches paths against the lines of .gitattributes files.
// [Attributes] is a list that grows as a walk descends, in which the last match wins.
//
// go-git's matcher differs from Git on character classes and "**", and a wrong
// answer here leaves a file out of the review as generated.
package pathrule

import (
	"slices"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// dialect turns Git's globs into doublestar's, where braces are special and named classes unknown.
var dialect = strings.NewReplacer(`\\`, `\\`, `\{`, `\{`, `\}`, `\}`, "{", `\{`, "}", `\}`,
	"[:alpha:]", "a-zA-Z", "[:digit:]", "0-9", "[:alnum:]", "a-zA-Z0-9", "[:upper:]", "A-Z", "[:lower:]", "a-z",
	"[:xdigit:]", "0-9a-fA-F", "[:space:]", " \t\r\n", "[:blank:]", " \t")

// A rule is one line. Its pattern may be "[attr]NAME", which defines a macro.
type rule struct {
	dir, pattern, glob string
	states             []string
}

func (r rule) matches(name string) bool {
	name, inside := strings.CutPrefix(name, r.dir)
	if !inside || strings.HasSuffix(r.pattern, "/") || strings.HasPrefix(r.pattern, "[attr]") {
		return false
	}
	if !strings.Contains(r.pattern, "/") {
		name = name[strings.LastIndex(name, "/")+1:]
	}
	matched, _ := doublestar.Match(r.glob, name) // as in Git, a malformed pattern matches nothing
	return matched
}

// Attributes is the rules in force in one directory.
type Attributes []rule

// With adds a file's rules. Its directory is "" or ends in a slash.
func (a Attributes) With(dir string, data []byte) Attributes {
	a = slices.Clip(a)
	for line := range strings.Lines(strings.TrimPrefix(string(data), "\uFEFF")) {
		line = strings.TrimSpace(line)
		fields := strings.Fields(line)
		if quoted, err := strconv.QuotedPrefix(line); err == nil && line[0] == '"' {
			pattern, _ := strconv.Unquote(quoted)
			fields = append([]string{pattern}, strings.Fields(line[len(quoted):])...)
		}
		if len(fields) > 1 && !strings.HasPrefix(fields[0], "#") && !strings.HasPrefix(fields[0], "!") {
			glob := dialect.Replace(strings.TrimPrefix(fields[0], "/"))
			if strings.HasSuffix(glob, "/**") {
				glob += "/*" // what is inside the directory, not the directory
			}
			a = append(a, rule{dir, fields[0], glob, fields[1:]})
		}
	}
	return a
}

// IsSet reports whether a file has an attribute, plain or with the value "true".
func (a Attributes) IsSet(name, attribute string) bool {
	set := map[string]bool{}
	for _, r := range slices.Backward(a) {
		if r.matches(name) {
			a.decide(set, r.states)
		}
	}
	return set[attribute]
}

// decide settles the attributes that no later line has settled, and expands the macros among them.
func (a Attributes) decide(set map[string]bool, states []string) {
	for _, state := range slices.Backward(states) {
		key, _, _ := strings.Cut(strings.TrimLeft(state, "-!"), "=")
		if _, decided := set[key]; decided {
			continue
		}
		set[key] = state == key || state == key+"=true"
		for _, macro := range slices.Backward(a) {
			if set[key] && macro.dir == "" && macro.pattern == "[attr]"+key {
				a.decide(set, macro.states)
				break
			}
		}
	}
}
