package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/reviewer/schema"
)

// golden holds a file of the project to what the code says it should be.
func golden(t *testing.T, name string, want func(have string) string) {
	t.Helper()
	path := filepath.Join(project, name)
	have, _ := os.ReadFile(path)
	switch content := want(string(have)); {
	case *update:
		must(0, os.WriteFile(path, []byte(content), 0o644))
	case content != string(have):
		t.Errorf("%s is out of date; run `make generate`", name)
	}
}

// between replaces the lines between a file's two markers.
func between(t *testing.T, content, marker, lines string) string {
	t.Helper()
	at := regexp.MustCompile(`(?s)begin generated ` + marker + `[^\n]*\n(.*?)[^\n]*end generated ` + marker).FindStringSubmatchIndex(content)
	if at == nil {
		t.Fatalf("the markers of %s are missing", marker)
	}
	return content[:at[2]] + lines + content[at[3]:]
}

// A composite action gets no INPUT_ variables by itself, although act sets them.
// So this, not the test under act, shows that every flag is handed over.
func TestGeneratedFiles(t *testing.T) {
	var inputs, variables, table strings.Builder
	table.WriteString("| input | default | meaning |\n|---|---|---|\n")
	for _, in := range config.Describe() {
		shown := ""
		if in.Default != "" {
			shown = "`" + in.Default + "`"
		}
		if in.Name == "github-token" {
			in.Default, shown = "${{ github.token }}", "the job's"
		}
		fmt.Fprintf(&inputs, "  %s:\n    description: %s\n    default: %s\n", in.Name, strconv.Quote(in.Help), strconv.Quote(in.Default))
		fmt.Fprintf(&variables, "        %s: ${{ inputs.%s }}\n", config.Variable(in.Name), in.Name)
		fmt.Fprintf(&table, "| `%s` | %s | %s |\n", in.Name, shown, strings.NewReplacer("<", `\<`, "$", `\$`).Replace(in.Help))
	}
	golden(t, "action.yml", func(have string) string {
		return between(t, between(t, have, "inputs", inputs.String()), "variables", variables.String())
	})
	golden(t, "docs/reference.md", func(have string) string { return between(t, have, "inputs", table.String()) })
	for _, name := range []string{"verdict", "weighing", "config", "report"} {
		golden(t, "schema/"+name+".schema.json", func(string) string { return string(schema.Named(name)) })
	}
}
