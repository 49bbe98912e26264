package modeltest

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"path"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/review"
)

// DefaultUsage is what each reply reports, unless Using says otherwise.
var DefaultUsage = review.Usage{Input: 1000, Cached: 200, Output: 50}

// answerTool is the tool through which Claude Code takes a structured answer.
const answerTool = "StructuredOutput"

// Reply is what the model does next. The zero Reply ends the turn without a word.
type Reply struct {
	text          string
	command, file string
	tool          *toolCall
	status        int
	noRetryAfter  bool
	delay         time.Duration
	usage         *review.Usage
	broken        bool
	cutOff        bool
	thinks        bool
	stop          string
	refusal       bool
	complaint     object
}

type toolCall struct{ name, input string }

// Say ends the turn with a text. If that is a JSON object, it goes the way that the engine takes structured answers.
func Say(text string) Reply { return Reply{text: text} }

// Run has the engine run a shell command. One that has no such tool tells the model so.
func Run(command string) Reply { return Reply{command: command} }

// Read has the engine read a file with its own tool. The path may be relative to where it started.
func Read(path string) Reply { return Reply{file: path} }

// Call calls any tool by name, with JSON arguments, or with JavaScript for the "exec" of Codex.
func Call(tool, input string) Reply { return Reply{tool: &toolCall{tool, input}} }

// Refuse declines to answer, as the provider marks it.
func Refuse(words string) Reply { return Reply{text: words, refusal: true} }

// Hang accepts the request and never answers.
func Hang() Reply { return Reply{delay: math.MaxInt64} }

// Status answers with an HTTP error, which may be retried at once. An empty body stands for a usual one.
func Status(code int, body string) Reply {
	if body == "" {
		body = fmt.Sprintf(`{"type":"error","error":{"type":"api_error","message":"scripted: %s"}}`, http.StatusText(code))
	}
	return Reply{status: code, text: body}
}

// Quota says that the account has no credit left.
func Quota() Reply {
	return Status(http.StatusTooManyRequests,
		`{"error":{"type":"insufficient_quota","code":"insufficient_quota","message":"scripted: the quota is spent"}}`).WithoutRetryAfter()
}

// UsageLimit says that the plan's allowance is spent until a time.
func UsageLimit(resets time.Time) Reply {
	return Status(http.StatusTooManyRequests, fmt.Sprintf(
		`{"error":{"type":"usage_limit_reached","plan_type":"plus","resets_at":%d,"message":"scripted: the allowance is spent"}}`,
		resets.Unix())).WithoutRetryAfter()
}

// WithoutRetryAfter leaves it to the client how long to wait after an HTTP error.
func (r Reply) WithoutRetryAfter() Reply { r.noRetryAfter = true; return r }

// Saying adds a message before a tool call.
func (r Reply) Saying(text string) Reply { r.text = text; return r }

// ThenBreak drops the connection after the message, before the response's end.
func (r Reply) ThenBreak() Reply { r.broken = true; return r }

// ThenFail ends a response that began with status 200 in an error, as a busy provider does.
func (r Reply) ThenFail(code, message string) Reply {
	r.complaint = object{"type": code, "code": code, "message": message}
	return r
}

// Thinking begins the reply with a keepalive and some reasoning, after which a response has begun for good.
func (r Reply) Thinking() Reply { r.thinks = true; return r }

// StoppedBy gives a reason of the test's choice for the reply's end.
func (r Reply) StoppedBy(reason string) Reply { r.stop = reason; return r }

// CutOff marks the reply as stopped by the token limit.
func (r Reply) CutOff() Reply { r.cutOff = true; return r }

// After holds the reply back for a time.
func (r Reply) After(delay time.Duration) Reply { r.delay = delay; return r }

// Using sets the tokens reported. With none, the reply reports no usage at all.
func (r Reply) Using(tokens review.Usage) Reply { r.usage = &tokens; return r }

// adapt turns an intent into a call of a tool that this engine has.
func (r Reply) adapt(req Request) Reply {
	if r.usage == nil {
		r.usage = &DefaultUsage
	}
	switch {
	case r.file != "" && req.Offers("Read"):
		r.tool = &toolCall{"Read", encode(object{"file_path": r.file})}
	case r.file != "" && req.Offers("read"):
		r.tool = &toolCall{"read", encode(object{"filePath": req.absolute(r.file)})}
	case r.file != "":
		r.tool = shell(req, "cat -- '"+strings.ReplaceAll(r.file, "'", `'\''`)+"'")
	case r.command != "":
		r.tool = shell(req, r.command)
	case r.tool == nil && r.status == 0 && req.Offers(answerTool) && strings.HasPrefix(r.text, "{") && json.Valid([]byte(r.text)):
		r.tool, r.text = &toolCall{answerTool, r.text}, ""
	}
	return r
}

// workDirectory is how opencode's model is told where the files are, since opencode starts elsewhere.
var workDirectory = regexp.MustCompile(`The work directory is (".*")\.`)

func (r Request) absolute(file string) string {
	if m := workDirectory.FindStringSubmatch(r.Text); m != nil && !path.IsAbs(file) {
		if dir, err := strconv.Unquote(m[1]); err == nil {
			return dir + "/" + file
		}
	}
	return file
}

func shell(req Request, command string) *toolCall {
	// Codex would hand back a slow command before its end.
	arguments := encode(object{"cmd": command, "yield_time_ms": 30000})
	switch {
	case req.Offers("exec"):
		return &toolCall{"exec", `// @exec: {"yield_time_ms": 600000}
let r = await tools.exec_command(` + arguments + `), out = r.output;
while (r.session_id) { r = await tools.write_stdin({session_id: r.session_id, chars: "", yield_time_ms: 30000}); out += r.output; }
text(out);`}
	case req.Offers("exec_command"):
		return &toolCall{"exec_command", arguments}
	case req.Wire == Messages:
		return &toolCall{"Bash", encode(object{"command": command})}
	}
	return &toolCall{"bash", encode(object{"command": command, "description": "scripted"})}
}
