package lockfile

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

const (
	nodeModules = "node_modules/"
	// configured stands for the registry of a package that has no address.
	configured = "the configured registry"
)

// manifestFields are those that the JavaScript tools copy from a package.json.
func manifestFields() fields {
	return fields{}.
		with(edge, "dependencies devDependencies optionalDependencies peerDependencies").
		with(mention, "bin deprecated").
		with(detail, "engines os cpu libc license funding peerDependenciesMeta bundleDependencies bundledDependencies")
}

var npmFields = manifestFields().
	with(edge, "requires").
	with(script, "hasInstallScript hasShrinkwrap").
	with(foreign, "name link").
	with(mention, "inBundle bundled workspaces").
	with(detail, "dev optional devOptional peer extraneous")

// readNpm reads "packages", which came with lockfileVersion 2, and "dependencies",
// which went with version 3.
func readNpm(text string) ([]*entry, error) {
	root, err := parseJSON(text)
	if err != nil {
		return nil, err
	}
	var entries []*entry
	for _, n := range root.get("packages").children {
		entries = append(entries, npmEntry(n))
	}
	nested, err := npmNested("", root.get("dependencies"))
	entries = append(entries, nested...)
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(a.Start, b.Start) })
	return entries, err
}

// npmEntry reads the package at a place such as node_modules/a/node_modules/b.
func npmEntry(n node) *entry {
	at := strings.LastIndex(n.key, nodeModules)
	if at < 0 { // the project, or one of its workspaces
		e := newEntry(n, "./"+n.key, "")
		e.add(mention, "name", n.cutText("name"))
		e.add(mention, "version", n.cutText("version"))
		e.takeFields(n, npmFields)
		return e
	}
	e := newEntry(n, n.key[at+len(nodeModules):], "")
	e.version = n.cutText("version")
	if parent := strings.TrimSuffix(n.key[:at], "/"); parent == "" {
		e.add(detail, "under", "the top")
	} else {
		e.add(mention, "under", strings.TrimPrefix(parent, nodeModules))
	}
	resolved, integrity := n.cutText("resolved"), n.cutText("integrity")
	bundled := n.get("inBundle").value == "true" || n.get("bundled").value == "true"
	if !bundled || resolved+integrity != "" {
		e.tarball(resolved)
		e.pin("integrity", integrity)
	}
	e.takeFields(n, npmFields)
	return e
}

// npmNested reads the older form, in which an entry ends with the packages that are
// installed under it.
func npmNested(parent string, table node) ([]*entry, error) {
	var entries []*entry
	for _, n := range table.children {
		n.key = parent + nodeModules + n.key
		own := n
		under := own.cutTable("dependencies")
		if under.key != "" {
			if under.End == 0 || n.End != under.End+1 || n.children[len(n.children)-1].key != under.key {
				return nil, errLayout
			}
			own.End = under.Start + 1
		}
		if len(n.key) > 2000 { // each level repeats its parent's place
			return nil, errLayout
		}
		nested, err := npmNested(n.key+"/", under)
		if err != nil {
			return nil, err
		}
		e := npmEntry(own)
		e.key = "dependencies " + e.key
		entries = append(append(entries, e), nested...)
	}
	return entries, nil
}

// tarball adds where a package is downloaded from. Only an address of this very
// name and version stands for its registry: any other is an origin of its own.
func (e *entry) tarball(address string) {
	registry, ok := strings.CutSuffix(address, e.name+"/-/"+path.Base(e.name)+"-"+e.version+".tgz")
	if ok && strings.HasSuffix(registry, "/") {
		address = registry
	}
	e.add(origin, "from", cmp.Or(address, configured))
}

// splitName cuts "@scope/name@rest" after the name.
func splitName(s string) (name, rest string) {
	if at := strings.IndexByte(s[min(1, len(s)):], '@'); at >= 0 {
		return s[:at+1], s[at+2:]
	}
	return s, ""
}
