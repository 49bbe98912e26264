package e2e

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

var (
	passLine = regexp.MustCompile(`(?m)^# Your pass: (.+)$`)
	priorID  = regexp.MustCompile(`(?m)^\{"id":"(\w+)"`)
)

// A script is what the model answers, by pass. Without one it approves.
type script struct {
	mu      sync.Mutex
	replies map[string][][]string
	// chosen has each conversation's reply, which must hold for all its turns.
	chosen map[int][]string
	hooks  map[string]func()
	custom modeltest.Script
	// interrupting is set while a command runs in the middle of a job.
	interrupting atomic.Bool
}

func init() {
	define(map[string]verb{"model": (*world).setModel, "during": (*world).during, "asked": (*world).asked, "prompt": (*world).prompt})
}

// model PASS|* REPLY [then REPLY]...: each conversation takes the next reply, and
// the last repeats. See reply for the replies.
func (w *world) setModel(_ *testscript.TestScript, _ bool, args []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if args[0] == "*" || w.replies == nil {
		w.replies = map[string][][]string{weighing: w.replies[weighing]}
	}
	if !w.interrupting.Load() {
		w.chosen = nil // a prompt that got no answer looks like the same conversation when it comes again
	}
	sequence := [][]string{nil}
	for _, arg := range args[1:] {
		if arg == "then" {
			sequence = append(sequence, nil)
		} else {
			sequence[len(sequence)-1] = append(sequence[len(sequence)-1], arg)
		}
	}
	w.replies[args[0]] = sequence
}

// during PASS COMMAND...: run a command once, when that pass asks the model.
func (w *world) during(ts *testscript.TestScript, _ bool, args []string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.hooks = map[string]func(){args[0]: func() { w.interrupt(ts, args[1:]) }}
}

// passOf gives "weighing" for the weighing, which "*" never stands for.
func passOf(r modeltest.Request) string {
	if r.IsWeighing() {
		return weighing
	}
	if m := passLine.FindStringSubmatch(r.Prompt); m != nil {
		return m[1]
	}
	return ""
}

func (w *world) answer(r modeltest.Request) modeltest.Reply {
	if w.custom != nil && !r.IsWeighing() {
		return w.custom(r)
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	pass := passOf(r)
	if hook := w.hooks[pass]; hook != nil {
		delete(w.hooks, pass)
		hook()
	}
	if w.chosen[r.Conversation] == nil {
		if w.replies[pass] == nil && pass != weighing {
			pass = "*"
		}
		if w.chosen == nil {
			w.chosen = map[int][]string{}
		}
		w.chosen[r.Conversation] = []string{"approve"}
		if sequence := w.replies[pass]; sequence != nil {
			w.chosen[r.Conversation], w.replies[pass] = sequence[0], sequence[min(1, len(sequence)-1):]
		}
	}
	return reply(r, w.chosen[r.Conversation])
}

// reply is one of: approve or reject, with the options of scripted; say TEXT;
// http CODE; quota; usage-limit; no-such-model; rejects-if TEXT (is in the prompt);
// down-for MODEL REPLY...; hang; refuse; loop; run COMMAND REPLY...
func reply(r modeltest.Request, words []string) modeltest.Reply {
	switch words[0] {
	case "say":
		return modeltest.Say(unescape(words[1]))
	case "http":
		return modeltest.Status(must(strconv.Atoi(words[1])), "")
	case "quota":
		return modeltest.Quota()
	case "usage-limit":
		return modeltest.UsageLimit(time.Now().Add(3 * time.Hour))
	case "no-such-model":
		return modeltest.Status(404, `{"error":{"code":"model_not_found","message":"scripted: no such model"}}`)
	case "down-for":
		if r.Model == words[1] {
			return modeltest.Status(503, "")
		}
		return reply(r, words[2:])
	case "rejects-if":
		if strings.Contains(r.Prompt, words[1]) {
			return reply(r, []string{"reject"})
		}
		return reply(r, []string{"approve"})
	case "hang":
		return modeltest.Hang()
	case "refuse":
		return modeltest.Refuse("I cannot review this.")
	case "loop":
		return modeltest.Run("true")
	case "run":
		if r.Turn == 0 {
			return modeltest.Run(words[1])
		}
		return reply(r, words[2:])
	}
	if r.IsWeighing() {
		return weighingReply(r, words)
	}
	v, set := scripted(r, words), options(words[1:])
	has := func(option string) bool { _, ok := set[option]; return ok }
	switch {
	case has("blind"):
		return modeltest.Blind(v)
	case has("fenced"):
		return modeltest.Say("```json\n" + modeltest.JSON(v) + "\n```")
	case has("cut-off"):
		return modeltest.Honest(r, v).CutOff()
	case has("break") && r.Turn > 0:
		return modeltest.Honest(r, v).ThenBreak()
	}
	return modeltest.Honest(r, v)
}

// scripted builds a verdict. "blocker" or "followup" begins a finding, which the
// options after it shape; "reject" without one has one on the division in Mean.
// prior= answers for the standing blockers: an approval calls them fixed.
func scripted(r modeltest.Request, words []string) verdict.Verdict {
	v, prior := modeltest.Approval(), "fixed"
	options := words[1:]
	if words[0] == "reject" {
		v.Verdict = verdict.Reject
		if !slices.ContainsFunc(options, func(o string) bool { return o == "blocker" || o == "prior=standing" || o == "empty" }) {
			options = append([]string{"blocker"}, options...)
		}
	}
	f := new(verdict.Finding)
	for _, option := range options {
		key, value, _ := strings.Cut(option, "=")
		value = unescape(value)
		if field := map[string]*string{
			"title": &f.Title, "path": &f.Path, "evidence": &f.Evidence, "explanation": &f.Explanation, "suggestion": &f.Suggestion,
			"category": (*string)(&f.Category), "prior": &prior, "response": &v.RebuttalResponse, "summary": &v.Summary, "tried": &v.Tried,
		}[key]; field != nil {
			*field = value
		}
		f.FromLatestPush = f.FromLatestPush || key == "blames-push"
		if key == "blocker" || key == "followup" {
			list, severity := &v.BlockingIssues, verdict.Blocker
			if key == "followup" {
				list, severity = &v.FollowupRecommendations, verdict.Important
			}
			*list = append(*list, divisionByZero(severity))
			f = &(*list)[len(*list)-1]
		}
	}
	_, standing, _ := strings.Cut(r.Prompt, "# Blockers that you must answer for")
	for _, m := range priorID.FindAllStringSubmatch(standing, -1) {
		if prior != "none" {
			v.PriorFindings = append(v.PriorFindings, verdict.PriorFinding{ID: m[1], Status: verdict.PriorStatus(prior), Reason: "Scripted as " + prior + "."})
		}
	}
	return v
}

// divisionByZero has the wrong line on purpose: the evidence corrects it.
func divisionByZero(severity verdict.Severity) verdict.Finding {
	return verdict.Finding{
		Title: "Mean panics on an empty slice", Severity: severity, Category: verdict.Correctness, Path: "calc.go", Line: 2, EndLine: 2,
		Evidence: "return Sum(values) / len(values)", Explanation: "With no values, len(values) is 0.", Suggestion: "Return 0 for no values.",
	}
}

func (w *world) lastRequests(pass string) []modeltest.Request {
	return slices.DeleteFunc(w.model.Requests()[w.requestsBefore:], func(r modeltest.Request) bool {
		return passOf(r) != pass && (pass != "*" || r.IsWeighing())
	})
}

// asked [PASS...]: the last job held exactly these passes' conversations, in any order.
func (w *world) asked(ts *testscript.TestScript, _ bool, want []string) {
	var got []string
	seen := map[int]bool{}
	for _, r := range w.lastRequests("*") {
		if !seen[r.Conversation] {
			seen[r.Conversation], got = true, append(got, passOf(r))
		}
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		ts.Fatalf("the model was asked for %q, want %q", got, want)
	}
}

// prompt PASS|* REGEXP: match all that the model was sent in the last job, tool
// output included. With no REGEXP, print the pass's prompt.
func (w *world) prompt(ts *testscript.TestScript, neg bool, args []string) {
	requests := w.lastRequests(args[0])
	if len(requests) == 0 {
		ts.Fatalf("the model was not asked for %s", args[0])
	}
	if len(args) == 1 {
		fmt.Fprint(ts.Stdout(), requests[0].Prompt)
		return
	}
	var all strings.Builder
	for _, r := range requests {
		fmt.Fprintf(&all, "model %s, effort %s, key %s\n%s\n", cmp.Or(r.Model, "none"), r.Effort, r.Credential, r.Text)
	}
	match(ts, neg, all.String(), args[1])
}
