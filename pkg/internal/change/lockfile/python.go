package lockfile

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	uvFields     = fields{}.with(origin, "source").with(mention, "metadata").with(detail, "resolution-markers")
	uvFileFields = fields{}.with(detail, "size upload-time upload_time")
	poetryFields = fields{}.with(origin, "source").with(mention, "develop").
			with(detail, "description optional python-versions groups markers category extras")

	separators = regexp.MustCompile(`[-_.]+`)
	plainFile  = regexp.MustCompile(`^[\w.+!%-]+$`)
	// hexDirectories are those that an index names after a file's digest.
	hexDirectories = regexp.MustCompile(`/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{28,}/$`)
)

func readUv(text string) ([]*entry, error) {
	return readTOML(text, func(e *entry, n node) {
		files := n.cutList("wheels")
		if sdist := n.cutTable("sdist"); sdist.key != "" {
			files = append(slices.Clone(files), sdist)
		}
		var names []string
		for _, file := range files {
			directory, name := path.Split(file.cutText("url"))
			e.add(origin, "files", hexDirectories.ReplaceAllString(directory, "/"))
			e.pin(name, file.cutText("hash"))
			e.takeFields(file, uvFileFields)
			names = append(names, name)
		}
		e.distributions(names)
		e.uvDependencies("dependencies", n.cutList("dependencies"))
		for _, key := range []string{"optional-dependencies", "dev-dependencies"} {
			groups := n.cutTable(key)
			for _, group := range groups.children {
				if e.uvDependencies(key+"."+group.key, group.children); !group.list {
					e.take(unknown, key, group)
				}
			}
		}
		e.takeFields(n, uvFields)
	})
}

func (e *entry) uvDependencies(group string, dependencies []node) {
	for _, dependency := range dependencies {
		name := dependency.cutText("name")
		e.depend(group, name, dependency.cutText("version"))
		e.conditions(group+" "+name, dependency, "marker", "extra", "source")
	}
}

// conditions adds the fields that say when a dependency holds.
func (e *entry) conditions(label string, dependency node, known ...string) {
	for _, key := range known {
		if field := dependency.cut(key); field.key != "" {
			e.take(detail, label+" "+key, field)
		}
	}
	e.takeFields(dependency, nil)
}

func readPoetry(text string) ([]*entry, error) {
	return readTOML(text, func(e *entry, n node) {
		if len(n.get("source").children) == 0 {
			e.add(origin, "from", configured)
		}
		var names []string
		for _, file := range n.cutList("files") {
			name := file.cutText("file")
			e.pin(name, file.cutText("hash"))
			e.takeFields(file, nil)
			names = append(names, name)
		}
		if e.distributions(names); len(names) == 0 {
			e.pin("files", "")
		}
		for _, dependency := range n.cutTable("dependencies").children {
			e.poetryDependency(dependency)
		}
		e.takeFields(n, poetryFields)
	})
}

// poetryDependency reads a range, a table with one, or a list of such tables.
func (e *entry) poetryDependency(n node) {
	choices := []node{n}
	if n.list {
		choices = n.children
	}
	for _, choice := range choices {
		if len(choice.children) == 0 {
			e.depend("dependencies", n.key, choice.value)
			continue
		}
		e.depend("dependencies", n.key, choice.cutText("version"))
		e.conditions("dependencies "+n.key, choice, "markers", "extras", "optional", "python")
	}
}

// distributions checks that a package's files are of its name and version.
func (e *entry) distributions(files []string) {
	normal := func(s string) string { return separators.ReplaceAllString(strings.ToLower(s), "-") }
	own := normal(e.name + "-" + e.version + "-")
	for _, file := range files {
		if !plainFile.MatchString(file) || !strings.HasPrefix(normal(file), own) {
			e.add(origin, "file", file)
		}
	}
	if len(files) > 0 && !slices.ContainsFunc(files, func(file string) bool { return strings.HasSuffix(file, ".whl") }) {
		e.add(script, "wheels", "none") // so its own build script runs
	}
}
