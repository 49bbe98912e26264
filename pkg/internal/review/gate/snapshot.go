package gate

import "github.com/org/review/pkg/internal/review"

// A Snapshot is everything that a decision needs from GitHub, read at one time.
type Snapshot struct {
	PullRequest review.PullRequest
	// Self is the identity behind our token. Only its comments hold records.
	Self review.User
	// Comments is the whole conversation, oldest first.
	Comments []review.Comment
	// Reviews is read only where verdicts may be published as reviews.
	Reviews []review.Review
	// Earlier holds the conversations of other unmerged pull requests from the same branch.
	Earlier []review.Conversation
	// Roles has the role of the author and of each person who gave a command.
	// Someone who is missing has none.
	Roles map[int64]review.Role
}
