package lockfile

import "strings"

// readTOML reads the formats that have a [[package]] table for each entry.
func readTOML(text string, read func(e *entry, n node)) ([]*entry, error) {
	tables, err := parseTOML(text)
	entries := make([]*entry, len(tables))
	for i, n := range tables {
		e := newEntry(n, "", "")
		e.name, e.version = n.cutText("name"), n.cutText("version")
		read(e, n)
		entries[i] = e
	}
	return entries, err
}

func readCargo(text string) ([]*entry, error) {
	return readTOML(text, func(e *entry, n node) {
		if source := n.cutText("source"); source == "" {
			e.add(mention, "from", "a path")
		} else {
			e.add(origin, "from", source)
			e.pin("checksum", n.cutText("checksum"))
		}
		// A version follows the name only where the file has several.
		for _, dependency := range n.cutList("dependencies") {
			name, version, _ := strings.Cut(dependency.String(), " ")
			e.depend("dependencies", name, version)
		}
		e.takeFields(n, nil)
	})
}
