package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/org/review/pkg/internal/engine/models"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// sentRows counts what the real Codex sends to the model, under this binary, an earlier one, and `codex exec review`.
func sentRows(b *bench) []row {
	large := map[string]string{}
	for i, size := 0, 0; size < 150_000; i++ {
		large[pathOf(i)] = source(i, 200)
		size += len(large[pathOf(i)]) + 200 // with a plus on each line
	}
	first := row{measure: "Codex's first request, small change", goal: 25, ceiling: 32, unit: " KB"}
	shared := row{measure: "the prefix that two Codex passes share, 150 KB diff", goal: 95, ceiling: 90, unit: " %"}
	measure := func(binary string) (kilobytes, percent float64) {
		r := b.newReviews(binary, approving)
		defer r.close()
		kilobytes = float64(len(r.openings(smallChange)[0].Raw)) / 1000
		passes := r.openings(large)
		return kilobytes, 100 * sharedPrefix(b.shown(passes[0]), b.shown(passes[1]))
	}
	first.value, shared.value = measure("bin/review")
	first.baseline = fmt.Sprintf("codex exec review %.1f KB", float64(b.codexReview(smallChange))/1000)
	if b.released != "" {
		kilobytes, percent := measure(b.released)
		first.baseline += fmt.Sprintf(", released %.1f KB", kilobytes)
		shared.baseline = fmt.Sprintf("released %.1f %%", percent)
	}
	return []row{first, shared}
}

// openings reviews a change, and returns the first request of each of its two passes.
func (r *reviews) openings(files map[string]string) []modeltest.Request {
	before := len(r.model.Requests())
	r.run(r.TempDir(), files)
	openings := slices.DeleteFunc(r.model.Requests()[before:], func(q modeltest.Request) bool { return q.Turn > 0 })
	if len(openings) != 2 {
		r.Fatalf("the review held %d conversations, not two", len(openings))
	}
	return openings
}

// itemID is a label that Codex gives each message, which is no part of the message.
var itemID = regexp.MustCompile(`"id":"[^"]*"`)

// shown is the part of a request that a model reads, in the order in which a provider caches it.
func (b *bench) shown(q modeltest.Request) []byte {
	var body struct{ Tools, Text, Instructions, Input json.RawMessage }
	b.check(json.Unmarshal(q.Raw, &body))
	return itemID.ReplaceAll(slices.Concat(body.Tools, body.Text, body.Instructions, body.Input), nil)
}

// sharedPrefix is the share of the second text that it begins with the first.
func sharedPrefix(first, second []byte) float64 {
	n := 0
	for n < min(len(first), len(second)) && first[n] == second[n] {
		n++
	}
	return float64(n) / float64(len(second))
}

// codexReview is the size of the first request of Codex's own reviewer, which holds no diff: its model must ask for that.
func (b *bench) codexReview(files map[string]string) int {
	model := modeltest.Start(func(modeltest.Request) modeltest.Reply { return modeltest.Say("The scripted model has no findings.") })
	defer model.Close()
	dir, home := b.TempDir(), b.TempDir()
	b.time(exec.Command("git", "init", "-q", dir))
	for name, content := range files {
		b.check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	cmd := exec.Command(b.codex(), "exec", "review", "--uncommitted", "--model", models.Astra, "--disable", "plugins", "--disable", "apps")
	for _, setting := range []string{
		"analytics.enabled=false", "check_for_update_on_startup=false", "model_provider=bench",
		fmt.Sprintf(`model_providers.bench={name="bench",base_url=%q,wire_api="responses"}`, model.URL),
	} {
		cmd.Args = append(cmd.Args, "-c", setting)
	}
	cmd.Dir, cmd.Env = dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "CODEX_HOME=" + home}
	if b.time(cmd); len(model.Requests()) == 0 {
		b.Fatalf("`codex exec review` asked no model")
	}
	return len(model.Requests()[0].Raw)
}
