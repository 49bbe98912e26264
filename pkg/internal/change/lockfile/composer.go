package lockfile

import (
	"regexp"
	"strings"
)

// Composer takes autoload, bin and extra from the lock file, not from the package.
var composerFields = fields{}.
	with(origin, "notification-url").
	with(edge, "require").
	with(mention, "type autoload bin extra replace provide abandoned include-path target-dir").
	with(detail, "require-dev conflict suggest license authors description homepage keywords support funding time default-branch autoload-dev scripts archive")

// repositoryAddress has a host, and a repository such as owner/name.
var repositoryAddress = regexp.MustCompile(`^(https://[\w.-]+/)([\w-][\w.-]*/[\w-][\w.-]*)\.git$`)

func readComposer(text string) ([]*entry, error) {
	root, err := parseJSON(text)
	var entries []*entry
	for _, section := range root.children {
		if section.key == "packages" || section.key == "packages-dev" {
			for _, n := range section.children {
				entries = append(entries, composerEntry(section.key, n))
			}
		}
	}
	return entries, err
}

func composerEntry(section string, n node) *entry {
	e := newEntry(n, "", "")
	e.name, e.version = n.cutText("name"), n.cutText("version")
	e.key = section
	e.add(detail, "in", section)
	e.composerOrigin(n.cutTable("source"), n.cutTable("dist"))
	switch n.get("type").value {
	case "library":
		e.add(detail, "type", n.cutText("type"))
	case "composer-plugin", "composer-installer":
		e.add(script, "type", n.cutText("type"))
	}
	e.takeFields(n, composerFields)
	return e
}

// composerOrigin takes the repository and the commit out of both addresses. What is
// left is the same for every package of one host, unless the two disagree.
func (e *entry) composerOrigin(source, dist node) {
	address, archive, commit := source.cutText("url"), dist.cutText("url"), source.cutText("reference")
	if match := repositoryAddress.FindStringSubmatch(address); match != nil {
		address, archive = match[1], strings.Replace(archive, "/"+match[2]+"/", "/…/", 1)
		e.add(home, "repository", match[2])
	}
	if before, ok := strings.CutSuffix(archive, "/"+commit); ok && commit != "" {
		archive = before + "/…"
	}
	if other := dist.cutText("reference"); other != commit {
		e.add(origin, "archive of", other)
	}
	e.add(origin, "from", source.cutText("type")+" "+address)
	e.add(origin, "archive", dist.cutText("type")+" "+archive)
	e.pin("reference", commit)
	e.add(digest, "shasum", dist.cutText("shasum"))
	e.takeFields(source, nil)
	e.takeFields(dist, nil)
}
