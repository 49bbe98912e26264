package config

import (
	"fmt"
	"path"
	"strings"

	"go.yaml.in/yaml/v3"
)

// narrowPatterns warns of each pattern in a valid config.yml that matches less than it
// would in .gitignore. It reads them as they were typed, since a Glob has lost the
// leading slash that says "at the root alone".
func narrowPatterns(name string, data []byte) (warnings []string) {
	var typed struct {
		Exclude   yaml.Node `yaml:"exclude"`
		DeepPaths yaml.Node `yaml:"deep-paths"`
	}
	if yaml.Unmarshal([]byte(yamlText(data)), &typed) != nil {
		return nil
	}
	warn := func(key string, list *yaml.Node) {
		for _, item := range append([]*yaml.Node{list}, list.Content...) {
			if item.Kind != yaml.ScalarNode || item.Tag == "!!null" {
				continue
			}
			if advice := adviceOn(strings.TrimSpace(item.Value)); advice != "" {
				warnings = append(warnings, fmt.Sprintf("%s, line %d: %s: %q %s", name, item.Line, key, item.Value, advice))
			}
		}
	}
	warn("exclude", &typed.Exclude)
	warn("deep-paths", &typed.DeepPaths)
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
