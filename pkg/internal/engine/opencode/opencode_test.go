package opencode

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// The conformance suite sets a base URL, and so sees Chat alone. This is the format that OpenAI itself gets.
func TestResponsesFormat(t *testing.T) {
	if testing.Short() || runtime.GOOS != "linux" {
		t.Skip("runs the opencode that is pinned for Linux")
	}
	model := modeltest.Start(func(r modeltest.Request) modeltest.Reply {
		if r.Turn == 0 {
			return modeltest.Read("note.txt")
		}
		return modeltest.Say(r.Outputs[0])
	})
	defer model.Close()
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "note.txt"), []byte("a note"), 0o600); err != nil {
		t.Fatal(err)
	}
	ripgrep, _ := filepath.Glob(filepath.Join(testbed.Path(t, "codex/vendor"), "*/codex-path/rg"))
	e := &Engine{
		config:  engine.Config{BaseURL: model.URL, Scratch: t.TempDir(), Env: func(string) string { return "" }},
		program: testbed.Path(t, "opencode/bin/opencode"), ripgrep: ripgrep[0], wire: proxy.Responses,
	}
	answer, err := e.Ask(t.Context(), engine.Request{
		Prompt: "Read the note.", Model: "gpt-6.2-sol", Effort: "high", Dir: dir,
		Meter: meter.New(meter.Limits{Requests: 5}).Unit(""), Progress: func(string) {},
	})
	if err != nil || !strings.Contains(answer.Text, "a note") {
		t.Fatalf("got %q, %#v", answer.Text, err)
	}
	if first := model.Requests()[0]; first.Wire != modeltest.Responses || first.Effort != "high" {
		t.Errorf("format %q, effort %q", first.Wire, first.Effort)
	}
}
