package gate

import (
	"slices"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// A Snapshot is a pull request with its conversation, read at one time.
type Snapshot struct {
	PullRequest review.PullRequest
	// Comments is the whole conversation, oldest first.
	Comments []review.Comment
	// Discussions are the threads of our findings, whose replies can hold commands too.
	Discussions []review.Discussion
	// Roles has the role of the author, and of each person whose command may count.
	// Someone who is missing has none.
	Roles map[int64]review.Role
	// TargetChanged is when the target last became another branch, or was force-pushed. Only an override needs it.
	TargetChanged time.Time
	// Others are the repository's other open pull requests, where the rules need them.
	Others []review.PullRequest
	// State is what our own comments record.
	State history.State
}

// Writer reports whether the user has write access.
func (s Snapshot) Writer(u review.User) bool { return s.Roles[u.ID] >= review.RoleWrite }

// holds reports whether the user is a person with that role or a higher one.
func (s Snapshot) holds(u review.User, role review.Role) bool { return !u.Bot && s.Roles[u.ID] >= role }

// An order is a comment that gives a command, as its own author wrote it.
type order struct {
	review.Comment
	command.Command
	// about is the id of the finding in whose thread it stands, or "".
	about string
}

func (s Snapshot) orders(name command.Name) []order {
	return slices.DeleteFunc(s.allOrders(), func(o order) bool { return o.Name != name })
}

func (s Snapshot) allOrders() (orders []order) {
	read := func(comments []review.Comment, about string) {
		for _, c := range comments {
			if cmd, ok := command.Parse(c.Body); ok && !c.Tampered {
				orders = append(orders, order{c, cmd, about})
			}
		}
	}
	read(s.Comments, "")
	for _, d := range s.Discussions {
		read(d.Comments[1:], d.Finding)
	}
	return orders
}

// A Said names a comment. GitHub numbers the replies in threads apart from the conversation's comments.
type Said struct {
	ID       int64
	InThread bool
}

// namesHead reports whether a command names the current head, and no earlier one.
// An author can prepare two commits that share a short id, have the first admitted,
// and then push the second. A reply in a thread is about one finding, and never the head.
func (s Snapshot) namesHead(o order) bool {
	head := s.PullRequest.Head
	return o.about == "" && o.Names(head) && !slices.ContainsFunc(s.State.Heads, func(h history.Head) bool { return h.SHA != head && o.Names(h.SHA) })
}
