package lockfile

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A kind says what a fact is about, and so how a change to it is shown. For a
// version that both sides have, a change to any kind up to home shows the entry
// verbatim, and a change to the others is spelled out in the list. The comments say
// what happens for a version that is new.
type kind int

const (
	origin  kind = iota // verbatim, unless it is the last version's, or for a new name the file's usual one
	digest              // left out
	script              // verbatim, unless the last version had it
	foreign             // an alias, or a dependency on an address or a path; as script
	unknown             // as script
	home                // the package's own repository: listed for a new name, otherwise as script
	mention             // listed, unless the last version had it
	edge                // a dependency: named if the last version lacked it
	detail              // left out
)

// reasons say why an entry is shown verbatim.
var reasons = map[kind]string{
	origin:  "where it comes from",
	digest:  "its digest",
	script:  "what it runs when installed",
	foreign: "an alias, or a dependency from elsewhere",
	unknown: "a field or a comment that is not known",
	home:    "its repository",
}

// A fact is one thing that an entry says.
type fact struct {
	kind         kind
	label, value string
	// target is the name of the package that an edge leads to.
	target string
}

type factSet map[fact]bool

// without returns, in order, the facts that the other set lacks.
func (s factSet) without(other factSet) []fact {
	facts := slices.DeleteFunc(slices.Collect(maps.Keys(s)), func(f fact) bool { return other[f] })
	slices.SortFunc(facts, func(a, b fact) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), strings.Compare(a.label, b.label), strings.Compare(a.value, b.value))
	})
	return facts
}

// An entry is the lines that say one thing about one package.
type entry struct {
	id
	stretch
	// key tells the entries of one package apart.
	key   string
	facts factSet
	// hashes counts the "#" in its keys and values. Any more in its text start a comment.
	hashes int
}

func newEntry(n node, name, version string) *entry {
	return &entry{id: id{name, version}, stretch: stretch{Span: n.Span}, key: n.key, facts: factSet{}, hashes: n.count("#")}
}

var (
	plainName    = regexp.MustCompile(`^[\w@.~/+!-]{1,214}$`)
	plainVersion = regexp.MustCompile(`^[\w.+!-]{0,128}(/go\.mod)?$`)
	plainDigest  = regexp.MustCompile(`^[\w+/=:-]{0,200}$`)
	// plainRange is a version or a range of them, and so no alias, address or path.
	plainRange = regexp.MustCompile(`^(workspace:|catalog:)?[\w .^~<>=!*|,+-]*$`)
)

// finish gives the entry its text, and holds that against what was parsed.
func (e *entry) finish(lines []string) {
	for e.End > e.Start+1 && strings.TrimSpace(lines[e.End-1]) == "" {
		e.End--
	}
	e.text = strings.TrimRight(strings.Join(lines[e.Start:e.End], ""), ",\r\n")
	if strings.Count(e.text, "#") != e.hashes {
		e.add(unknown, "comment", e.text)
	}
	if !plainName.MatchString(e.name) || !plainVersion.MatchString(e.version) {
		e.add(origin, "name", e.String())
	}
}

func (e *entry) add(k kind, label, value string) {
	if k == digest && !plainDigest.MatchString(value) {
		k = unknown // such as two digests, of which either would do
	}
	e.facts[fact{kind: k, label: label, value: value}] = true
}

// take adds all that a field holds as facts of one kind.
func (e *entry) take(k kind, label string, n node) {
	switch {
	case len(n.children) == 0:
		e.add(k, label, n.value)
	case n.list:
		for _, item := range n.children {
			e.add(k, label, item.String())
		}
	default:
		for _, child := range n.children {
			e.take(k, label+"."+child.key, child)
		}
	}
}

// fields gives the kinds of a format's fields, by their names.
type fields map[string]kind

func (f fields) with(k kind, names string) fields {
	for name := range strings.FieldsSeq(names) {
		f[name] = k
	}
	return f
}

// takeFields adds the fields of n, and those that the table lacks as unknown. A
// field of the kind edge is a table from names to versions.
func (e *entry) takeFields(n node, table fields) {
	if n.list || len(n.children) == 0 && n.value != "" {
		e.take(unknown, n.key, n)
		return
	}
	for _, field := range n.children {
		switch k, known := table[field.key]; {
		case !known, k == edge && (field.list || field.value != ""):
			e.take(unknown, field.key, field)
		case k == edge:
			for _, dependency := range field.children {
				e.depend(field.key, dependency.key, dependency.String())
			}
		default:
			e.take(k, field.key, field)
		}
	}
}

// depend adds a dependency on a version or a range.
func (e *entry) depend(group, name, version string) {
	// Yarn writes "npm:^1.0.0" for a range, and "npm:other@^1.0.0" for an alias.
	version = strings.TrimPrefix(version, "npm:")
	f := fact{edge, group + " " + name, version, name}
	if !plainName.MatchString(name) || !plainRange.MatchString(version) {
		f.kind = foreign
	}
	e.facts[f] = true
}

// pin adds the digest, or the lack of one.
func (e *entry) pin(label, value string) {
	if value == "" {
		e.add(origin, "digest", "none")
	} else {
		e.add(digest, label, value)
	}
}
