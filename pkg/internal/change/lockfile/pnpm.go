package lockfile

import (
	"errors"
	"strings"
)

var (
	pnpmFields = manifestFields().
			with(script, "requiresBuild prepare").
			with(foreign, "name id").
			with(mention, "hasBin patched dependenciesMeta publishDirectory").
			with(detail, "dev optional transitivePeerDependencies version")
	pnpmGroups = strings.Fields("dependencies devDependencies optionalDependencies configDependencies packageManagerDependencies")
)

// readPnpm reads lockfileVersion 6 and 9. Version 9 has a package's digest under
// "packages", and its dependencies under "snapshots".
func readPnpm(text string) ([]*entry, error) {
	documents, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, root := range documents {
		if major, _, _ := strings.Cut(root.get("lockfileVersion").value, "."); major != "6" && major != "9" {
			return nil, errors.New("its lockfileVersion is not 6 or 9")
		}
		for _, section := range root.children {
			for _, n := range section.children {
				switch section.key {
				case "importers":
					entries = append(entries, pnpmProject(n))
				case "packages", "snapshots":
					entries = append(entries, pnpmPackage(section.key, n))
				}
			}
		}
	}
	return entries, nil
}

func pnpmProject(n node) *entry {
	e := newEntry(n, "./"+n.key, "")
	if n.key == "." {
		e.name = "./"
	}
	for _, group := range pnpmGroups {
		for _, dependency := range n.cutTable(group).children {
			e.depend(group+" range", dependency.key, dependency.cutText("specifier"))
			e.depend(group, dependency.key, e.cutPeers(dependency.cutText("version")))
			e.takeFields(dependency, nil)
		}
	}
	e.takeFields(n, pnpmFields)
	return e
}

func pnpmPackage(section string, n node) *entry {
	e := newEntry(n, "", "")
	e.key = section + " " + n.key
	e.name, e.version = splitName(e.cutPeers(strings.TrimPrefix(n.key, "/")))
	if section == "packages" {
		resolution := n.cutTable("resolution")
		e.tarball(resolution.cutText("tarball"))
		e.pin("integrity", resolution.cutText("integrity"))
		for _, field := range resolution.children {
			e.take(origin, field.key, field)
		}
	}
	if version := n.get("version"); version.key != "" && version.value != e.version {
		e.take(foreign, "version", version)
	}
	for _, group := range pnpmGroups {
		for _, dependency := range n.cutTable(group).children {
			e.depend(group, dependency.key, e.cutPeers(dependency.String()))
		}
	}
	e.takeFields(n, pnpmFields)
	return e
}

// cutPeers takes the brackets off "1.0.0(react@18.0.0)", and adds what they say:
// the peers that a package is linked with, and the patch that is applied to it.
func (e *entry) cutPeers(s string) string {
	bare, peers, _ := strings.Cut(s, "(")
	for peer := range strings.FieldsFuncSeq(peers, func(r rune) bool { return r == '(' || r == ')' }) {
		if name, version := splitName(peer); version != "" {
			e.depend("peer", name, version)
		} else if strings.Contains(peer, "=") {
			e.add(mention, "with", peer)
		} else {
			e.add(detail, "peers", peer) // the digest of a list that grew too long
		}
	}
	return bare
}
