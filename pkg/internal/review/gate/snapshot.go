package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// A Snapshot is a pull request with its conversation, read at one time.
type Snapshot struct {
	PullRequest review.PullRequest
	// Comments is the whole conversation, oldest first.
	Comments []review.Comment
	// Roles has the role of the author, and of each person whose command may count.
	// Someone who is missing has none.
	Roles map[int64]review.Role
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
}

func (s Snapshot) orders(name command.Name) []order {
	var orders []order
	for _, c := range s.Comments {
		if cmd, ok := command.Parse(c.Body); ok && cmd.Name == name && !c.Tampered {
			orders = append(orders, order{c, cmd})
		}
	}
	return orders
}

// namesHead reports whether a command names the current head, and no earlier one.
// An author can prepare two commits that share a short id, have the first admitted,
// and then push the second.
func (s Snapshot) namesHead(o order) bool {
	head := s.PullRequest.Head
	return o.Names(head) && !slices.ContainsFunc(s.State.Heads, func(h history.Head) bool { return h.SHA != head && o.Names(h.SHA) })
}
