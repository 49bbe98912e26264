package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
	"github.com/org/review/pkg/verdict"
)

const oddPath = "z: b/ü #1%.go"

// atDesk is `review` as a maintainer starts it.
func (w *world) atDesk(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = w.dir, append(append(w.environment(), w.terminalEnvironment("maintainer")...), "TMPDIR="+w.dir)
	return cmd
}

// threeResults prints an acceptance, a rejection and a failure in one format.
func threeResults(t *testing.T, format string) (accepted, rejected, failed []byte) {
	w := newWorld(t.TempDir())
	defer w.close()
	w.repo.Commit("feature", "Add Mean", githubtest.Write("calc.go", calcAfter), githubtest.Write(oddPath, "package odd\n"))
	w.open("feature", nil)

	exact, odd, outside := divisionByZero(verdict.Blocker), divisionByZero(verdict.Nit), divisionByZero(verdict.Important)
	exact.Evidence, exact.Suggestion = "\treturn Sum(values) / len(values)", "Guard it.\n```suggestion\n\treturn Sum(values) / max(len(values), 1)\n```"
	odd.Path, odd.Evidence, odd.Category = oddPath, "package odd", verdict.Docs
	odd.Title, odd.Explanation = "Odd \x1b[2J{0}", "See [this](https://example.com) <img src=x> @writer"
	outside.Path, outside.Line = "../../etc/passwd", -4
	rejection := modeltest.Rejection(exact)
	rejection.FollowupRecommendations = []verdict.Finding{odd, outside}

	output := func(code int, reply modeltest.Reply) []byte {
		w.mu.Lock()
		w.custom = func(modeltest.Request) modeltest.Reply { return reply }
		w.mu.Unlock()
		cmd := w.atDesk("pr", "1", "--passes", "standard", "--format", format)
		out, err := cmd.Output()
		if cmd.ProcessState.ExitCode() != code {
			t.Fatalf("%v, want exit code %d:\n%s", err, code, out)
		}
		return out
	}
	return output(0, modeltest.Blind(modeltest.Approval())), output(1, modeltest.Blind(rejection)), output(3, modeltest.Status(401, ""))
}

// sarifSchema is OASIS's schema, which the go-sarif module ships as a constant.
func sarifSchema() *jsonschema.Schema {
	dir := must(exec.Command("go", "list", "-f", "{{.Dir}}", "github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif").Output())
	source := string(must(os.ReadFile(filepath.Join(strings.TrimSpace(string(dir)), "schema.go"))))
	source = source[strings.Index(source, "`")+1 : strings.LastIndex(source, "`")]
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	must(0, compiler.AddResource("sarif.json", must(jsonschema.UnmarshalJSON(strings.NewReader(source)))))
	return compiler.MustCompile("sarif.json")
}

func TestSARIF(t *testing.T) {
	t.Parallel()
	accepted, rejected, failed := threeResults(t, "sarif")
	schema := sarifSchema()
	validate := func(log []byte) error { return schema.Validate(must(jsonschema.UnmarshalJSON(bytes.NewReader(log)))) }
	if validate(bytes.Replace(rejected, []byte(`"level": "error"`), []byte(`"level": "grave"`), 1)) == nil {
		t.Error("the schema takes an unknown level")
	}
	for name, c := range map[string]struct {
		log     []byte
		success bool
		want    []string
	}{
		"accepted": {accepted, true, nil},
		"failed":   {failed, false, []string{"error review-failed calc.go:8"}},
		"rejected": {rejected, true, []string{
			"error correctness calc.go:14", "note docs z:%20b/%C3%BC%20%231%25.go:1", "warning correctness calc.go:8",
		}},
	} {
		if err := validate(c.log); err != nil {
			t.Errorf("%s: %v", name, err)
		}
		run := must(sarif.FromBytes(c.log)).Runs[0]
		var got []string
		for _, r := range run.Results {
			place := r.Locations[0].PhysicalLocation
			got = append(got, fmt.Sprintf("%s %s %s:%d", r.Level, *r.RuleID, strings.TrimPrefix(*place.ArtifactLocation.URI, "./"), *place.Region.StartLine))
		}
		if diff := cmp.Diff(c.want, got); diff != "" || *run.Invocations[0].ExecutionSuccessful != c.success {
			t.Errorf("%s: successful: %v, results:\n%s", name, *run.Invocations[0].ExecutionSuccessful, diff)
		}
	}
	if want := `Odd <U+001B>[2J{{0}}` + "\n\nSee [this] (https"; !strings.HasPrefix(*must(sarif.FromBytes(rejected)).Runs[0].Results[1].Message.Text, want) {
		t.Errorf("want a message that starts with %q:\n%s", want, rejected)
	}
}

func TestReviewdogReadsRDJSON(t *testing.T) {
	t.Parallel()
	program := testbed.Program(t, "reviewdog")
	accepted, rejected, failed := threeResults(t, "rdjson")
	reviewdog := func(input []byte, flags ...string) (string, int) {
		cmd := exec.Command(program, append(flags, "-f=rdjson", "-fail-level=error")...)
		cmd.Dir, cmd.Env, cmd.Stdin = t.TempDir(), []string{"PATH=" + os.Getenv("PATH")}, bytes.NewReader(input)
		out, _ := cmd.Output() // the exit code tells
		return string(out), cmd.ProcessState.ExitCode()
	}
	if out, code := reviewdog(accepted, "-filter-mode=nofilter"); code != 0 || out != "" {
		t.Errorf("an acceptance gives exit code %d and %q", code, out)
	}
	// A failure must also get past the default filter, which keeps only added lines.
	patch := filepath.Join(t.TempDir(), "patch")
	must(0, os.WriteFile(patch, []byte("diff --git a/calc.go b/calc.go\n--- a/calc.go\n+++ b/calc.go\n@@ -10,0 +11,1 @@\n+\n"), 0o644))
	if out, code := reviewdog(failed, "-diff=cat "+patch); code != 1 || !strings.Contains(out, "FAILED") {
		t.Errorf("a failure gives exit code %d and %q", code, out)
	}
	// With a bad flag we print nothing.
	if _, code := reviewdog(nil, "-filter-mode=nofilter"); code == 0 {
		t.Error("no input passes as clean")
	}

	out, code := reviewdog(rejected, "-filter-mode=nofilter", "-reporter=rdjson")
	var read struct {
		Diagnostics []struct {
			Message, Severity string
			Location          struct {
				Path  string
				Range struct{ Start struct{ Line int } }
			}
			Suggestions []struct{ Text string }
		}
	}
	must(0, json.Unmarshal([]byte(out), &read))
	var got []string
	for _, d := range read.Diagnostics {
		got = append(got, fmt.Sprintf("%s %s:%d %q", d.Severity, d.Location.Path, d.Location.Range.Start.Line, d.Suggestions))
		if strings.Contains(d.Message, "[this](") || strings.Contains(d.Message, " <img") || strings.Contains(d.Message, " @writer") {
			t.Errorf("this would be live Markdown in a comment: %q", d.Message)
		}
	}
	want := []string{`ERROR calc.go:14 [{"\treturn Sum(values) / max(len(values), 1)"}]`, "INFO " + oddPath + ":1 []", "WARNING calc.go:8 []"}
	if diff := cmp.Diff(want, got); diff != "" || code != 1 {
		t.Errorf("a rejection gives exit code %d and:\n%s", code, diff)
	}
}
