package e2e

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

func init() {
	define(map[string]verb{"thread": (*world).thread, "threads": (*world).countThreads})
}

// thread PLACE ACTION...: act on the newest review thread at PLACE, which is PATH or PATH:LINE.
//
//	start LOGIN TEXT  a person starts one, at PATH:LINE
//	reply LOGIN TEXT  a person replies, which starts a pull_request_review_comment run
//	edit LOGIN TEXT   LOGIN edits the thread's last comment, which starts such a run too
//	delete            a person deletes the thread's last comment
//	resolve, unresolve
//	has REGEXP        match the thread, as `show threads` prints it
//	last REGEXP       match its last comment, printed likewise
func (w *world) thread(ts *testscript.TestScript, neg bool, args []string) {
	place, action, args := args[0], args[1], args[2:]
	if action == "start" {
		inline := githubtest.InlineComment{Body: unescape(args[1])}
		must(fmt.Sscan(strings.Replace(place, ":", " ", 1), &inline.Path, &inline.Line))
		w.pull.ReviewInline(args[0], "COMMENTED", inline)
		return
	}
	found := slices.DeleteFunc(w.pull.ReviewThreads(), func(t githubtest.ReviewThread) bool { return place != t.Path && place != placeOf(t) })
	if len(found) == 0 {
		ts.Fatalf("there is no thread at %s", place)
	}
	t := found[len(found)-1]
	last := t.Comments[len(t.Comments)-1]
	switch action {
	case "reply":
		w.gh.Advance(time.Second)
		w.start(w.pull.ReplyEvent("created", w.pull.Reply(t.NodeID, args[0], unescape(args[1])).ID), commandsWorkflow)
	case "edit":
		w.start(w.pull.ReplyEvent("edited", w.pull.EditReply(last.ID, args[0], unescape(args[1])).ID), commandsWorkflow)
	case "delete":
		w.pull.DeleteReply(last.ID)
	case "resolve", "unresolve":
		w.pull.SetResolved(t.NodeID, action == "resolve")
	case "has":
		match(ts, neg, printedThread(t), args[0])
	case "last":
		match(ts, neg, printedComment(last), args[0])
	default:
		ts.Fatalf("unknown action %s", action)
	}
}

// threads N [RESOLVED]: there are that many review threads, of which that many are resolved.
func (w *world) countThreads(ts *testscript.TestScript, _ bool, args []string) {
	all := w.pull.ReviewThreads()
	resolved := slices.DeleteFunc(slices.Clone(all), func(t githubtest.ReviewThread) bool { return !t.Resolved })
	if got, want := fmt.Sprint(len(all), len(resolved)), strings.Join(append(args, "0")[:2], " "); got != want {
		ts.Fatalf("threads and resolved ones: %s, want %s", got, want)
	}
}

func placeOf(t githubtest.ReviewThread) string { return fmt.Sprint(t.Path, ":", t.Line) }

// printedThread is "thread calc.go:14, open, with 2 comments" and then each comment.
func printedThread(t githubtest.ReviewThread) string {
	var out strings.Builder
	fmt.Fprintf(&out, "thread %s, %s, with %d comments\n", placeOf(t), map[bool]string{true: "resolved", false: "open"}[t.Resolved], len(t.Comments))
	for _, c := range t.Comments {
		out.WriteString(printedComment(c))
	}
	return out.String()
}

func printedComment(c githubtest.Comment) string {
	return fmt.Sprintf("by %s, with %d reactions:\n%s\n", c.Author.Login, len(c.Reactions), c.Body)
}
