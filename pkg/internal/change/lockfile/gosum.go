package lockfile

import "strings"

// goModSuffix ends the version in a line that pins a module's go.mod alone.
const goModSuffix = "/go.mod"

func readGoSum(text string) ([]*entry, error) {
	var entries []*entry
	for number, line := range strings.Split(text, "\n") {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		if len(words) != 3 {
			return nil, errLayout
		}
		e := newEntry(node{Span: Span{number, number + 1}}, words[0], words[1])
		if strings.HasPrefix(words[2], "h1:") {
			e.add(digest, "h1", words[2])
		} else {
			e.add(unknown, "digest", words[2]) // Go checks no other kind
		}
		entries = append(entries, e)
	}
	return entries, nil
}
