package gate

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// FindOverride returns the override in force for the current head, or nil. It
// needs no Change, because a change that cannot be prepared can be overridden.
func FindOverride(s Snapshot, r Rules) *review.Override {
	ended := slices.Concat(readHistory(s, r).ledger().Ended, s.endedOverrides(r))
	for _, o := range slices.Backward(s.overrides(r)) {
		if !slices.Contains(ended, o.key()) {
			return &review.Override{By: o.Author, Reason: o.Text, URL: o.URL}
		}
	}
	return nil
}

// overrides returns the well-formed overrides by people who may give one now.
func (s Snapshot) overrides(r Rules) []order {
	return slices.DeleteFunc(s.orders(command.Override), func(o order) bool {
		return r.Override == review.RoleNone || !s.holds(o.Author, r.Override) || o.SHA == "" || o.Text == ""
	})
}

// endedOverrides lists the overrides that a push has ended, so that forcing the
// branch back to their head does not revive them.
func (s Snapshot) endedOverrides(r Rules) []string {
	var keys []string
	last := s.Newest(AggregateTopic, r)
	for _, o := range s.overrides(r) {
		// A run that reached no round left no record, but its comment names its head.
		pushed := last != nil && last.ID > o.ID && !o.Updated.After(o.Created) && last.Header.Head != "" && !o.Names(last.Header.Head)
		if pushed || !s.namesHead(o) {
			keys = append(keys, o.key())
		}
	}
	return keys
}

func (o order) key() string { return fmt.Sprintf("%d:%s", o.ID, review.Short(o.SHA)) }
