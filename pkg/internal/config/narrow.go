package config

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/review"
)

// A typedPattern is a Glob as it stands in the file. The Glob itself has lost the
// leading slash that says "at the root alone".
type typedPattern struct {
	// place is the file, the line and the key.
	place, text string
}

// typedPatterns finds every Glob in a valid config.yml, under whichever key.
func typedPatterns(name string, top *yaml.Node) (found []typedPattern) {
	var visit func(key string, node *yaml.Node, t reflect.Type)
	visit = func(key string, node *yaml.Node, t reflect.Type) {
		switch node = cmp.Or(node.Alias, node); {
		case node.Tag == "!!null":
		case t == reflect.TypeFor[Glob]():
			found = append(found, typedPattern{fmt.Sprintf("%s, line %d: %s", name, node.Line, key), strings.TrimSpace(node.Value)})
		case t.Kind() == reflect.Slice && node.Kind == yaml.SequenceNode:
			for _, item := range node.Content {
				visit(key, item, t.Elem())
			}
		case t.Kind() == reflect.Slice:
			visit(key, node, t.Elem())
		case t.Kind() == reflect.Map:
			for pair := range slices.Chunk(node.Content, 2) {
				visit(key, pair[1], t.Elem())
			}
		case t.Kind() == reflect.Struct:
			for pair := range slices.Chunk(node.Content, 2) {
				for field := range t.Fields() {
					if tag, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); tag == pair[0].Value {
						visit(cmp.Or(key, tag), pair[1], field.Type)
					}
				}
			}
		}
	}
	visit("", top, reflect.TypeFor[File]())
	return found
}

// narrowPatterns warns of each pattern that plainly matches less than it would in .gitignore.
func narrowPatterns(patterns []typedPattern) (warnings []string) {
	for _, p := range patterns {
		if advice := adviceOn(p.text); advice != "" {
			warnings = append(warnings, fmt.Sprintf("%s: %q %s", p.place, p.text, advice))
		}
	}
	return warnings
}

// NearMisses warns of the other patterns that match less than in .gitignore, such as
// "vendor/". Most are meant as they stand, so it takes a changed file that shows the difference.
func (l Layer) NearMisses(files []review.File) (warnings []string) {
	for _, p := range l.patterns {
		if adviceOn(p.text) != "" || strings.HasPrefix(p.text, "./") {
			continue
		}
		meant := strings.TrimSuffix(p.text, "/") + "/"
		if !strings.Contains(strings.TrimSuffix(p.text, "/"), "/") {
			meant = "**/" + meant
		}
		var ours, theirs Glob
		_, _ = ours.UnmarshalText([]byte(p.text)), theirs.UnmarshalText([]byte(meant)) // the file is valid
		if i := slices.IndexFunc(files, func(f review.File) bool {
			return f.Excluded == "" && Globs{theirs}.Match(f.Path()) != "" && Globs{ours}.Match(f.Path()) == ""
		}); i >= 0 {
			warnings = append(warnings, fmt.Sprintf("%s: %q does not match %.200q, as it would in .gitignore; write %q for that, or %q to keep it so",
				p.place, p.text, files[i].Path(), meant, "./"+strings.TrimPrefix(p.text, "/")))
		}
	}
	return warnings
}

// adviceOn returns "" for a pattern that is likely to mean what it does.
func adviceOn(pattern string) string {
	if pattern == "" || strings.HasPrefix(pattern, "./") || strings.HasSuffix(pattern, "/") || strings.HasSuffix(pattern, "**") {
		return ""
	}
	last, exact := path.Base(pattern), "./"+strings.TrimPrefix(pattern, "/")
	switch hasExtension := strings.Contains(last[1:], ".") || strings.HasPrefix(last, "{") || strings.Contains(last, "}"); {
	case last == "*" && strings.Contains(pattern, "/") && !strings.HasSuffix(pattern, "**/*"):
		return fmt.Sprintf("matches nothing in subdirectories; write %q for those too, or %q to keep it so", pattern+"*", exact)
	case !hasExtension && last != "*":
		return fmt.Sprintf("matches only a file of that name; write %q for a directory, or %q to keep it so", pattern+"/**", exact)
	case !strings.Contains(pattern, "/"):
		return fmt.Sprintf("matches only at the repository's root; write %q for every directory, or %q to keep it so", "**/"+pattern, exact)
	}
	return ""
}
