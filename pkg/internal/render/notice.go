package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// maxRefusal bounds the line that says why a head was not admitted.
const maxRefusal = 1000

// Refusal is the status comment of a head that waits for a writer.
func Refusal(head string, f *fault.Error) string {
	line := ""
	for room := maxRefusal; line == "" || len(line) > maxRefusal; room = room * 3 / 4 {
		line = fmt.Sprintf("**Codex Review: FAILED** at %s: %s. Someone with write access admits it with this comment:", Code(review.Short(head)), Inline(text.Clip(f.Cause, room)))
	}
	return line + "\n\n" + fence("text", "/review "+head)
}

// AutoMergeFailure says why auto-merge could not be enabled for an accepted head.
func AutoMergeFailure(head string, f *fault.Error) string {
	p := page{textBytes: 8000}
	p.add(fmt.Sprintf("### Auto-merge was not enabled for %s\nThe review's verdict stands. **Next:** %s",
		Code(review.Short(head)), sentence(p.inline(cmp.Or(f.Hint, "merge by hand, or rerun the job")))))
	p.add(Block("text", p.clip(strings.TrimSpace(f.Cause+"\n"+f.Detail))))
	return strings.Join(p.blocks, "\n\n")
}

// Headline is the outcome in one line of plain text.
func Headline(o review.Outcome) string {
	switch {
	case o.Status == review.Reject:
		return "REJECT: " + text.Count(len(o.Blockers), blockerNoun)
	case o.Status == review.Accept:
		return fmt.Sprintf("ACCEPT (%s)", o.Basis)
	case o.Failure != nil:
		return "FAILED: " + o.Failure.Cause
	}
	return "FAILED"
}
