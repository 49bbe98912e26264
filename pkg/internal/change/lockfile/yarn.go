package lockfile

import (
	"encoding/json"
	"regexp"
	"strings"
)

var yarnFields = manifestFields().
	with(mention, "dependenciesMeta").
	with(detail, "conditions")

// readYarn reads both forms: from version 2 on, Yarn writes YAML.
func readYarn(text string) ([]*entry, error) {
	parse, read := parseClassic, classicEntry
	if strings.Contains("\n"+text, "\n__metadata:") {
		parse, read = parseBerry, berryEntry
	}
	root, err := parse(text)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	claimed := map[string]bool{}
	for _, n := range root.children {
		if n.key == "__metadata" {
			continue
		}
		// The key lists the requests that this entry answers: "a@^1.0.0, a@^1.2.0".
		name, _ := splitName(n.key)
		e := newEntry(n, name, "")
		e.version = n.cutText("version")
		for request := range strings.SplitSeq(n.key, ", ") {
			if claimed[request] {
				return nil, errTwice
			}
			claimed[request] = true
			asked, within := splitName(request)
			if within = strings.TrimPrefix(within, "npm:"); asked == name && plainRange.MatchString(within) {
				e.add(detail, rangeLabel, within)
			} else {
				e.add(foreign, rangeLabel, request)
			}
		}
		read(e, n)
		entries = append(entries, e)
	}
	return entries, nil
}

// rangeLabel is that of the ranges which a Yarn entry answers.
const rangeLabel = "for"

var sha1Fragment = regexp.MustCompile(`#[0-9a-f]{40}$`)

func classicEntry(e *entry, n node) {
	resolved, integrity := n.cutText("resolved"), n.cutText("integrity")
	sum := sha1Fragment.FindString(resolved)
	if strings.HasSuffix(resolved, ".tgz"+sum) && sum != "" { // after any other address it is a commit
		resolved = strings.TrimSuffix(resolved, sum)
		e.add(digest, "resolved", sum[1:])
	}
	e.tarball(resolved)
	e.pin("integrity", integrity)
	e.takeFields(n, yarnFields)
}

func berryEntry(e *entry, n node) {
	resolution := n.cutText("resolution")
	if resolution == e.name+"@npm:"+e.version {
		resolution = configured
	}
	e.add(origin, "from", resolution)
	e.add(origin, "linked", n.cutText("linkType")+" for "+n.cutText("languageName"))
	// Yarn records no checksum for a package that only some platforms install.
	if checksum := n.cutText("checksum"); checksum != "" || n.get("conditions").value == "" {
		e.pin("checksum", checksum)
	}
	e.takeFields(n, yarnFields)
}

func parseBerry(text string) (node, error) {
	documents, err := parseYAML(text)
	if err != nil || len(documents) != 1 {
		return node{}, errLayout
	}
	return documents[0], nil
}

const classicWord = `"(?:[^"\\]|\\.)*"|[^\s",:#]+`

var (
	classicWords = regexp.MustCompile(classicWord)
	classicTable = regexp.MustCompile(`^(?:` + classicWord + `)(?:, (?:` + classicWord + `))*:$`)
	classicField = regexp.MustCompile(`^(?:` + classicWord + `) (?:` + classicWord + `)$`)
)

// parseClassic reads Yarn 1's own syntax, for which there is no library: tables
// that open with `"a", "b":`, fields of `key "value"`, and two spaces a level.
func parseClassic(text string) (root node, err error) {
	open := []*node{&root}
	for number, line := range strings.Split(text, "\n") {
		if line = strings.TrimSuffix(line, "\r"); line == "" || line[0] == '#' {
			continue
		}
		rest := strings.TrimLeft(line, " ")
		indent := len(line) - len(rest)
		table := classicTable.MatchString(rest)
		if indent%2 != 0 || indent/2 >= min(len(open), 3) || !table && (indent == 0 || !classicField.MatchString(rest)) {
			return root, errLayout
		}
		words := classicWords.FindAllString(rest, -1)
		for i, word := range words {
			if word[0] == '"' && json.Unmarshal([]byte(word), &words[i]) != nil {
				return root, errLayout
			}
		}
		open = open[:indent/2+1]
		parent := open[len(open)-1]
		if table {
			parent.children = append(parent.children, node{key: strings.Join(words, ", "), Span: Span{Start: number}})
			open = append(open, &parent.children[len(parent.children)-1])
		} else {
			parent.children = append(parent.children, node{key: words[0], value: words[1]})
		}
		open[1].End = number + 1
	}
	return root, root.checkAllKeys()
}

func (n node) checkAllKeys() error {
	for _, child := range n.children {
		if err := child.checkAllKeys(); err != nil {
			return err
		}
	}
	return n.checkKeys()
}
