package publish

import (
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// Deferred returns what is written for a review that a budget has put off.
func (f Facts) Deferred() []Write {
	return f.status(pending, "Deferred: "+f.View.Outcome.Failure.Cause)
}

// Described reports whether our comment describes this very content.
func (f Facts) Described() bool {
	post := f.newest(gate.DescriptionTopic)
	return post != nil && strings.Contains(post.Body, f.described())
}

func (f Facts) described() string {
	return "\n\n<!-- codex-review:described:" + f.View.Change.Hashes.Content + " -->"
}

// Description puts a description in the pull request's one comment for that.
func (f Facts) Description(parts []review.Description) []Write {
	// Half of the room is kept for masks, which can be longer than their secrets.
	return f.notice(gate.DescriptionTopic, render.Description(f.head(), parts, render.MaxComment/2)+f.described())
}

// NoDescription puts a failure in that comment.
func (f Facts) NoDescription(failure *fault.Error) []Write {
	return f.notice(gate.DescriptionTopic, render.NoDescription(f.head(), failure))
}
