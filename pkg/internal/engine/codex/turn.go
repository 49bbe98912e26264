package codex

import (
	"bytes"
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/proxy"
	"github.com/org/review/pkg/internal/review"
)

// traceFilter makes Codex log its model, each response and each compaction, of which its events say nothing.
const traceFilter = "error,codex_core::tasks=info,codex_core::session::turn=trace,codex_core::session::world_state=trace"

var (
	traceLine  = regexp.MustCompile(`^\d{4}-\S+Z +(TRACE|DEBUG|INFO|WARN) `)
	compacting = regexp.MustCompile(`:run_auto_compact[:{]`)
	modelField = regexp.MustCompile(` model=([\w./:-]+)`)
)

// turn follows one run of Codex.
type turn struct {
	request engine.Request
	// stepped, if set, hears how many steps the model has taken whenever that may have grown.
	stepped func(steps int) error

	message   string
	model     string
	completed bool
	failure   string
	usage     review.Usage
	items     int
	responses int
}

type event struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Item    struct {
		Type    string `json:"type"`
		Text    string `json:"text"`
		Command string `json:"command"`
	} `json:"item"`
	Error struct {
		Message string `json:"message"`
	} `json:"error"`
	Usage review.Usage `json:"usage"`
}

// event takes a line of standard output.
func (t *turn) event(line []byte, whole bool) error {
	if !whole {
		// Kinds come first in an event, and only a command's output or a message is ever this long.
		switch start := line[:min(len(line), 256)]; {
		case bytes.Contains(start, []byte(`"agent_message"`)):
			return t.request.TooLong()
		case !bytes.Contains(start, []byte(`"item.completed"`)) || !bytes.Contains(start, []byte(`"command_execution"`)):
			t.message = ""
		}
		return nil
	}
	var e event
	if json.Unmarshal(line, &e) != nil {
		return nil // a wrapper's chatter; a lost event leaves the turn incomplete
	}
	switch e.Type {
	case "item.started":
		t.message = ""
		if e.Item.Command != "" {
			t.request.Step("runs " + e.Item.Command)
		}
	case "item.completed":
		return t.item(e)
	case "error":
		// Codex may reconnect, but what it said on the broken stream does not count.
		t.message = ""
		t.request.Step(e.Message)
	case "turn.completed":
		t.completed, t.usage = true, e.Usage
	case "turn.failed":
		t.failure = e.Error.Message
		if t.failure == "" {
			t.failure = "the turn failed"
		}
	}
	return nil
}

func (t *turn) item(e event) error {
	switch e.Item.Type {
	case "error", "reasoning": // a warning, such as an unknown model's; a part of the next step
		return nil
	case "agent_message":
		t.message = e.Item.Text
	case "command_execution":
		// Its start voided any earlier message. One left running in the background can end after the answer.
	default:
		t.message = ""
	}
	t.items++
	return t.step()
}

// trace takes the lines of standard error that traceFilter asked for.
func (t *turn) trace(line []byte) (taken bool, err error) {
	if !traceLine.Match(line) {
		return false, nil
	}
	if compacting.Match(line) {
		return true, proxy.OutOfRoom()
	}
	if bytes.Contains(line, []byte("post sampling token usage")) {
		if m := modelField.FindSubmatch(line); m != nil {
			t.model = string(m[1])
		}
		t.responses++
		err = t.step()
	}
	return true, err
}

// step counts both ways: a tool call need not make an event, and another version of Codex need not log a response.
func (t *turn) step() error {
	if t.stepped == nil {
		return nil
	}
	return t.stepped(max(t.items, t.responses))
}

// refuseCompaction stops the call in which Codex would swap the change for a summary of it.
func refuseCompaction(h http.Header) error {
	if strings.Contains(h.Get("X-Codex-Turn-Metadata"), `"request_kind":"compaction"`) {
		return proxy.OutOfRoom()
	}
	return nil
}
