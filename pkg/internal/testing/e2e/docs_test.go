package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/testing/testbed"
)

func page(name string) string { return string(must(os.ReadFile(filepath.Join(project, name)))) }

// anchors lists the names that GitHub gives a page's headings.
func anchors(markdown string) (names []string) {
	for _, m := range regexp.MustCompile(`(?m)^#+ (.+)$`).FindAllStringSubmatch(markdown, -1) {
		words := regexp.MustCompile(`[^\w -]`).ReplaceAllString(strings.ToLower(m[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

func TestDocsLinksLeadSomewhere(t *testing.T) {
	pages := []string{"README.md"}
	for _, path := range must(filepath.Glob(filepath.Join(project, "docs", "*.md"))) {
		name := "docs/" + filepath.Base(path)
		if pages = append(pages, name); !strings.Contains(page("README.md"), "("+name) {
			t.Errorf("the README does not list %s", name)
		}
	}
	for _, name := range pages {
		for _, link := range regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(page(name), -1) {
			target := name
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(name), link[1])
			}
			if _, err := os.Stat(filepath.Join(project, target)); err != nil || link[2] != "" && !slices.Contains(anchors(page(target)), link[2]) {
				t.Errorf("%s: %s leads nowhere", name, link[0])
			}
		}
	}
}

// example returns a page's first block of YAML that starts with that key.
func example(name, key string) string {
	return regexp.MustCompile("(?s)```yaml\n(" + key + ":.*?)```").FindStringSubmatch(page(name))[1]
}

func TestReferenceHasEveryKeyAndOutput(t *testing.T) {
	var action struct {
		Outputs map[string]struct{ Value string }
	}
	must(0, yaml.Unmarshal([]byte(page("action.yml")), &action))
	var names []string
	for name := range action.Outputs {
		names = append(names, name)
	}
	for field := range reflect.TypeFor[config.File]().Fields() {
		if name := field.Tag.Get("yaml"); name != "-" {
			names = append(names, name)
		}
	}
	for _, name := range names {
		if !regexp.MustCompile("(?m)^\\|[^|]*`" + name + "`").MatchString(page("docs/reference.md")) {
			t.Errorf("the reference has no row for %s", name)
		}
	}
	if file, err := config.ParseFile("the reference", []byte(example("docs/reference.md", "exclude"))); err != nil || file.Exclude.Match("vendor/a/b.go") == "" {
		t.Errorf("the example of config.yml does not exclude vendor/: %v", err)
	}
}

func TestReadmeWorkflowIsValid(t *testing.T) {
	lint := exec.Command(testbed.Program(t, "actionlint"), "-config-file", filepath.Join(project, ".github/actionlint.yaml"), "-")
	lint.Stdin = strings.NewReader(example("README.md", "name"))
	if out, err := lint.CombinedOutput(); err != nil {
		t.Errorf("%v\n%s", err, out)
	}
}
