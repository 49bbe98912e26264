package lockfile

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// An Install is a package that pnpm or Yarn installs.
type Install struct {
	Name, Version string
	// Integrity is the digest of its tarball.
	Integrity string
	// Repacked marks a package of Yarn 2 or later, whose lock file has only the digest of
	// an archive that Yarn makes for itself.
	Repacked bool
	// Elsewhere marks one from Git, a path or a patch, which no registry has.
	Elsewhere bool
	// Requests are what a Yarn entry answers, as a package.json has them.
	Requests []Request
}

// A Request is a name that code imports, and the range that a package.json gives for it.
type Request struct{ Name, Range string }

// Installs lists the packages of a lock file of pnpm or Yarn, by name.
func (f *File) Installs() (installs []Install) {
	for _, name := range slices.Sorted(maps.Keys(f.versions)) {
		for _, p := range f.versions[name] {
			for _, e := range p.entries {
				if install, ok := e.install(); ok {
					installs = append(installs, install)
				}
			}
		}
	}
	return installs
}

// install reports false for an entry that names no origin, such as a project's.
func (e *entry) install() (Install, bool) {
	install, from := Install{Name: e.name, Version: e.version}, ""
	for _, f := range e.facts.without(nil) {
		switch {
		case f.kind == origin && f.label == "from":
			from = f.value
		case f.kind == origin && f.label == "linked":
			install.Repacked = true
		case f.kind == origin && (f.label == "name" || f.label == "type"):
			install.Elsewhere = true // pnpm has a path or an address for its version, or says "git"
		case f.label == "integrity":
			install.Integrity = f.value
		case f.kind == detail && f.label == rangeLabel:
			install.Requests = append(install.Requests, Request{e.name, f.value})
		case f.kind == foreign && f.label == rangeLabel:
			name, within := splitName(f.value)
			if target, alias := strings.CutPrefix(within, "npm:"); alias {
				install.Name, _ = splitName(target)
				within = target
			}
			install.Requests = append(install.Requests, Request{name, within})
		}
	}
	registry := from == configured || from == install.Name+"@npm:"+e.version || !install.Repacked && strings.HasPrefix(from, "http")
	install.Elsewhere = install.Elsewhere || !registry
	return install, from != "" && !strings.Contains(from, "@workspace:")
}

// Needs returns what each project of a pnpm lock file depends on: by its directory,
// then by the name that its code imports, "name@version".
func (f *File) Needs() map[string]map[string]string {
	projects := map[string]map[string]string{}
	for id, p := range f.packages {
		if !strings.HasPrefix(id.name, "./") {
			continue
		}
		needs := map[string]string{}
		for _, f := range p.facts.without(nil) {
			if !slices.Contains(pnpmGroups, strings.TrimSuffix(f.label, " "+f.target)) {
				continue
			}
			if needs[f.target] = f.target + "@" + f.value; f.kind == foreign {
				needs[f.target] = strings.TrimPrefix(f.value, "/") // an alias names its package
			}
		}
		projects[path.Clean(id.name)] = needs
	}
	return projects
}
