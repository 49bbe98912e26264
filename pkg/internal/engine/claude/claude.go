// Package claude drives Claude Code.
//
// Each Ask is one `claude -p` behind the key proxy, in an empty home. It has
// three tools, which read, search and list, and which Claude Code itself keeps
// inside the request's directory. It runs no command, so it needs no sandbox
// of the operating system's, and cannot try a change.
package claude

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/process"
	"github.com/org/review/pkg/internal/engine/proxy"
)

var flags = []string{
	"-p", "--output-format", "stream-json", "--verbose", "--no-session-persistence",
	"--tools", "Read,Grep,Glob", "--permission-mode", "dontAsk", "--safe-mode", "--restricted",
	"--setting-sources", "", "--strict-mcp-config", "--disable-slash-commands",
}

var switches = []string{
	// Nothing but the prompt goes to the model: no file named by an @path in it, no state of a repository above.
	"CLAUDE_CODE_DISABLE_ATTACHMENTS=1", "CLAUDE_CODE_DISABLE_CLAUDE_MDS=1", "CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS=1",
	// Nothing goes anywhere but to the proxy.
	"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1", "DISABLE_AUTOUPDATER=1", "DISABLE_TELEMETRY=1",
	// The change is never swapped for a summary, nor the model for another.
	"DISABLE_COMPACT=1", "CLAUDE_CODE_NO_MODEL_FALLBACK=1", "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK=1",
	// The reviewer does the repairing, since it alone keeps a rejection from turning into an approval.
	"MAX_STRUCTURED_OUTPUT_RETRIES=1",
}

// Engine is an installed Claude Code.
type Engine struct {
	config  engine.Config
	program string
}

// Open finds or installs Claude Code. The configuration is one that package engines has completed.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	path, err := program.Find(ctx, c)
	if err != nil {
		return nil, err
	}
	return &Engine{c, path}, release.Check(ctx, c, path)
}

// Ask runs one conversation.
func (e *Engine) Ask(ctx context.Context, r engine.Request) (engine.Answer, error) {
	home, err := process.NewHome(e.config.Scratch)
	if err != nil {
		return engine.Answer{}, err
	}
	defer home.Remove()
	ctx, session, err := proxy.Start(ctx, e.config.Proxy(proxy.Messages, r))
	if err != nil {
		return engine.Answer{}, err
	}
	env := append(home.Env(e.config.Env), switches...)
	env = append(env, "ANTHROPIC_API_KEY="+session.Token, "ANTHROPIC_BASE_URL="+strings.TrimSuffix(session.URL, "/v1"),
		"CLAUDE_CODE_TMPDIR="+home.Path("tmp"))
	if r.Effort == "" {
		env = append(env, "CLAUDE_CODE_EFFORT_LEVEL=unset") // or it sends one of its own choice
	}
	if r.ContextWindow > 0 {
		env = append(env, "CLAUDE_CODE_MAX_CONTEXT_TOKENS="+strconv.Itoa(r.ContextWindow))
	}
	t := &turn{request: r}
	err = process.Run(ctx, process.Command{
		Path: e.program, Args: arguments(r), Dir: r.Dir, Env: env, Stdin: r.Prompt,
		Line: t.event, MaxLine: 2 * r.MaxEventBytes(), Stdout: r.Events, Stderr: r.Stderr, // the result holds the answer twice
	})
	answer, err := e.conclude(t, err)
	last, err := session.Close(err)
	return engine.Answer{Text: answer, Earlier: t.earlier, Model: last.Model}, err
}

func arguments(r engine.Request) []string {
	args := append([]string{}, flags...)
	for _, option := range [][2]string{{"--json-schema", string(r.Schema)}, {"--model", r.Model}, {"--effort", r.Effort}} {
		if option[1] != "" {
			args = append(args, option[0]+"="+option[1])
		}
	}
	return args
}

// conclude returns the answer of a run that has ended, or why there is none.
func (e *Engine) conclude(t *turn, err error) (string, error) {
	exit, exited := errors.AsType[*process.ExitError](err)
	switch {
	case err != nil && !exited:
		return "", err
	case t.result.Reason == "structured_output_retry_exhausted":
		return t.offered, nil
	case !exited && t.result.Type != "" && !t.result.IsError:
		return cmp.Or(string(t.result.Structured), t.result.Result), nil
	case !exited:
		exit = &process.ExitError{Status: "it ended without a result"}
	case strings.Contains(exit.Stderr, "unknown option"):
		return "", release.Mismatch(e.config, e.program).Quoting(exit.Stderr)
	}
	return "", engine.Crashed(release.Title, exit.Status, cmp.Or(t.result.Result, exit.Stderr))
}

// turn follows one run of Claude Code.
type turn struct {
	request engine.Request
	// offered is the model's latest structured answer, which may break the schema.
	offered string
	// said is the model's words since the last result of a tool.
	said    string
	earlier []string
	result  event
}

type event struct {
	Type    string `json:"type"`
	Subtype string `json:"subtype"`
	Message struct {
		Content []struct {
			Type  string          `json:"type"`
			Text  string          `json:"text"`
			Name  string          `json:"name"`
			Input json.RawMessage `json:"input"`
		} `json:"content"`
	} `json:"message"`
	IsError    bool            `json:"is_error"`
	Reason     string          `json:"terminal_reason"`
	Result     string          `json:"result"`
	Structured json.RawMessage `json:"structured_output"`
}

func (t *turn) event(line []byte, _ bool) error {
	var e event
	_ = json.Unmarshal(line, &e) // an event that we cannot read is none that we need, or leaves the run without a result
	switch {
	case e.Type == "result":
		t.result = e
	case e.Subtype == "compact_boundary":
		return proxy.OutOfRoom()
	}
	for _, block := range e.Message.Content {
		switch {
		case e.Type == "assistant" && block.Type == "text":
			t.said += block.Text
		case e.Type == "user":
			// Words from the user's side are Claude Code's own, asking for a prose answer again.
			if block.Type == "text" && t.said != "" {
				t.earlier = append(t.earlier, t.said)
			}
			t.said = ""
		case block.Name == "StructuredOutput":
			if t.offered != "" {
				t.earlier = append(t.earlier, t.offered)
			}
			t.offered = string(block.Input)
		case block.Type == "tool_use":
			t.request.Step(block.Name + " " + string(block.Input))
		}
	}
	return nil
}
