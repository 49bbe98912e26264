package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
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

// commonInputs come first in the reference.
var commonInputs = []string{
	"api-key", "model", "effort", "engine", "base-url", "passes", "publish", "advisory", "auto-merge", "max-cost-usd", "signing-key", "github-token",
}

// A composite action gets no INPUT_ variables by itself, although act sets them.
// So this, not the test under act, shows that every flag is handed over.
func TestGeneratedFiles(t *testing.T) {
	const heading = "| input | default | meaning |\n|---|---|---|\n"
	var inputs, variables, table strings.Builder
	common := make([]string, len(commonInputs))
	for _, in := range config.Describe() {
		shown := ""
		if in.Default != "" {
			shown = "`" + in.Default + "`"
		}
		if in.Name == "github-token" {
			in.Default, shown = "${{ github.token }}", "the job's"
		}
		description := in.Help
		if in.InFile && in.Default != "" {
			// The runner hands a default over as if it had been given, which would hide config.yml's.
			description, in.Default = in.Help+" By default config.yml's, else "+in.Default+".", ""
		}
		fmt.Fprintf(&inputs, "  %s:\n    description: %s\n    default: %s\n", in.Name, strconv.Quote(description), strconv.Quote(in.Default))
		fmt.Fprintf(&variables, "        %s: ${{ inputs.%s }}\n", config.Variable(in.Name), in.Name)
		row := fmt.Sprintf("| `%s` | %s | %s |\n", in.Name, shown, strings.NewReplacer("<", `\<`, "$", `\$`).Replace(in.Help))
		if i := slices.Index(commonInputs, in.Name); i >= 0 {
			common[i] = row
		} else {
			table.WriteString(row)
		}
	}
	golden(t, "action.yml", func(have string) string {
		return between(t, between(t, have, "inputs", inputs.String()), "variables", variables.String())
	})
	golden(t, "docs/reference.md", func(have string) string {
		return between(t, between(t, have, "common inputs", heading+strings.Join(common, "")), "inputs", heading+table.String())
	})
	for _, name := range []string{"verdict", "weighing", "config", "report"} {
		golden(t, "schema/"+name+".schema.json", func(string) string { return string(schema.Named(name)) })
	}
}
