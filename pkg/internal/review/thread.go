package review

// A Thread is an inline comment of a review, and the replies to it.
type Thread struct {
	NodeID   string
	Resolved bool
	// Comments is never empty, and has the oldest first. GitHub numbers them apart from
	// the comments of the conversation.
	Comments []Comment
}
