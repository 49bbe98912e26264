package gate

import "github.com/org/review/pkg/internal/review"

// Rules are the settings that decisions depend on, from the inputs and config.yml.
type Rules struct {
	Passes  []review.Pass
	Targets Targets
	// Reuse lets an earlier verdict on the same content stand.
	Reuse bool
	// Incremental lets a round build on the one before, and review only what that has not.
	Incremental bool
	// HearRebuttals is false when no comment may reach a prompt.
	HearRebuttals bool
	RebuttalFrom  Audience
	// MaxAppeals bounds the rebuttals, and the edits, for one content.
	MaxAppeals    int
	ConvergeAfter int
	Strictness    review.Strictness
	// Override is the least role that may override; RoleNone turns it off.
	Override review.Role
	// Bots are reviewed unasked, and auto-merged if AutoMergeBots is set.
	Bots          []int64
	AutoMergeBots bool
	// AnyReviewers lets an acceptance by other reviewers stand, as in a merge queue.
	AnyReviewers bool
}

// Audience is who may rebut and retry.
type Audience string

// The audiences. Writers belong to all of them.
const (
	FromAuthor  Audience = "author"
	FromWriters Audience = "writers"
	FromAnyone  Audience = "anyone"
)
