package opencode

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/proxy"
)

// ours names the provider and the agent that we define.
const ours = "review"

// settings is opencode's configuration. The last rule of a permission that matches wins.
const settings = `{
	"autoupdate": false, "share": "disabled", "snapshot": false, "lsp": false, "formatter": false,
	"enabled_providers": ["review"], "model": %[1]s,
	"provider": {"review": {
		"npm": %[2]s, "options": {"baseURL": %[3]s, "apiKey": %[4]s},
		"models": {%[5]s: {"options": {%[6]s}}}
	}},
	"agent": {"review": {
		"mode": "primary", "prompt": %[7]s,
		"permission": {
			"*": "deny", "read": "allow", "grep": "allow", "glob": "allow",
			"external_directory": {"*": "deny", %[8]s: "allow"}
		}
	}}
}`

// clients are the libraries, built into opencode, that speak each wire format.
var clients = map[proxy.Wire]string{proxy.Responses: "@ai-sdk/openai", proxy.Chat: "@ai-sdk/openai-compatible"}

func configure(r engine.Request, wire proxy.Wire, session *proxy.Session) string {
	effort := ""
	if r.Effort != "" {
		effort = `"reasoningEffort": ` + quote(r.Effort)
	}
	instructions := fmt.Sprintf("You review code, with tools that read and search files. The work directory is %q. "+
		"Every relative path in your task is relative to it, not to the directory that you run in, which is empty. "+
		"Give every tool an absolute path inside the work directory, searches included.\n\n%s", r.Dir, r.SchemaInWords())
	return fmt.Sprintf(settings, quote(ours+"/"+r.Model), quote(clients[wire]), quote(session.URL), quote(session.Token),
		quote(r.Model), effort, quote(instructions), quote(r.Dir+"/*"))
}

// quote writes a JSON string in which opencode finds no {env:NAME} or {file:PATH} to fill in.
func quote(s string) string {
	quoted, _ := json.Marshal(s) // a string always encodes
	return strings.ReplaceAll(string(quoted), "{", `\u007b`)
}
