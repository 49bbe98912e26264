package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// Description is the comment that describes a head, in at most limit bytes.
func Description(head string, parts []review.Description, limit int) string {
	blocks := []string{"### Description of " + Code(review.Short(head))}
	if len(parts) == 0 {
		return blocks[0] + "\n\nThe change is empty, or all of it is excluded."
	}
	for _, part := range parts {
		var items []string
		for _, change := range part.Changes[:min(len(part.Changes), 20)] {
			items = append(items, "- "+Inline(text.Clip(change, 1000)))
		}
		blocks = append(blocks, Prose(text.Clip(part.Summary, 4000)), strings.Join(items, "\n"))
	}
	closing := "<sub>A model wrote this from the diff. It is not a review.</sub>"
	for {
		if body := strings.Join(blocks, "\n\n") + "\n\n" + closing; len(body) <= limit || len(blocks) == 1 {
			return body
		}
		blocks, closing = blocks[:len(blocks)-1], "<sub>A model wrote this from the diff, and the rest does not fit. It is not a review.</sub>"
	}
}

// NoDescription says why a head could not be described.
func NoDescription(head string, f *fault.Error) string {
	return fmt.Sprintf("### No description of %s\n%s **Next:** %s", Code(review.Short(head)),
		sentence(Inline(text.Clip(f.Cause, 1000))), sentence(Inline(text.Clip(cmp.Or(f.Hint, "ask again"), 1000))))
}
