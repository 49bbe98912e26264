package codex

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
)

const (
	profileName   = "review"
	tokenVariable = "REVIEW_PROXY_TOKEN"
)

// settings keep out the tree's instructions, and everything that acts beyond the sandbox.
var settings = []string{
	"default_permissions=" + profileName, "approval_policy=never",
	"project_root_markers=[]", "project_doc_max_bytes=0",
	"skills.include_instructions=false", "skills.bundled.enabled=false",
	"web_search=disabled", "agents.enabled=false",
	"shell_environment_policy.inherit=core", "allow_login_shell=false",
	"analytics.enabled=false", "feedback.enabled=false", "check_for_update_on_startup=false",
	// These would go before the prompt. The first names this run's directories, so no other run could share its cache.
	"include_environment_context=false", "include_permissions_instructions=false",
	"tools.experimental_request_user_input.enabled=false",
}

// instructions take the place of those of Codex, which are 18 KB about working with a
// person. They also ask for commentary, each piece of which the schema turns into a verdict.
const instructions = `You review code, with nobody to talk to. Your task is in the next message.
Work through shell commands, which run in a sandbox without network, in the directory that the task describes. Search with rg.
Nobody can grant more permissions, so ask for none. Send no message until you are done: your only message is the answer.
`

// widestWindow is more than any model holds. Codex lowers it to the most that it knows of the
// model, where by itself it would stop far sooner, at a size chosen for chatting.
const widestWindow = 1 << 20

var disabledFeatures = []string{
	"plugins", "apps", "hooks", "shell_snapshot", "goals", "view_image", "sleep_tool", "image_generation",
	"unbounded_connection_retries",
}

func (e *Engine) arguments(r engine.Request, home process.Home, provider []string) ([]string, error) {
	args := []string{
		"exec", "--json", "--ephemeral", "--skip-git-repo-check", "--cd", r.Dir,
		"--strict-config", "--ignore-user-config", "--ignore-rules",
	}
	if len(r.Schema) > 0 {
		schema := home.Path("schema.json")
		if err := os.WriteFile(schema, r.Schema, 0o600); err != nil {
			return nil, err
		}
		args = append(args, "--output-schema", schema)
	}
	if r.Model != "" {
		args = append(args, "--model="+r.Model)
	}
	if err := os.WriteFile(home.Path("instructions.md"), []byte(instructions), 0o600); err != nil {
		return nil, err
	}
	all := slices.Concat(settings, provider, []string{
		"model_instructions_file=" + quote(home.Path("instructions.md")),
		"model_context_window=" + strconv.Itoa(cmp.Or(r.ContextWindow, widestWindow)),
	})
	if r.Effort != "" {
		all = append(all, "model_reasoning_effort="+quote(r.Effort))
	}
	access := e.readAccess(r.Dir)
	if r.Writable {
		// The builds get a home apart from that of Codex, which runs outside the sandbox.
		bench, err := process.NewHome(home.Dir)
		if err != nil {
			return nil, err
		}
		e.allowBuilding(access, filepath.Join(r.Dir, "tree"), bench.Dir)
		all = append(all, "shell_environment_policy.set="+table(buildEnvironment(e.config, bench)))
	}
	for _, setting := range append(all, profile(access)) {
		args = append(args, "-c", setting)
	}
	for _, feature := range disabledFeatures {
		args = append(args, "--disable", feature)
	}
	return append(args, "-"), nil
}

// proxyProvider leaves retries to the proxy, but for a broken stream, where the proxy says when to stop.
func proxyProvider(url string) []string {
	return customProvider(url, "env_key="+quote(tokenVariable)+",request_max_retries=0,stream_max_retries=10,stream_idle_timeout_ms=900000")
}

func customProvider(url, fields string) []string {
	return []string{
		"model_provider=review",
		fmt.Sprintf(`model_providers.review={name="review",base_url=%s,wire_api="responses",%s}`, quote(url), fields),
	}
}

// table writes an inline TOML table of strings.
func table(entries map[string]string) string {
	var pairs []string
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		pairs = append(pairs, quote(key)+"="+quote(entries[key]))
	}
	return "{" + strings.Join(pairs, ",") + "}"
}

// quote writes a TOML string. JSON's escapes are TOML's too, and TOML has one more character to escape.
func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return string(bytes.ReplaceAll(quoted, []byte{0x7f}, []byte(`\u007f`)))
}
