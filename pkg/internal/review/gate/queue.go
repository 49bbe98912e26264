package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// A QueueEntry is one pull request in a merge queue. The queue made Commit by
// putting its Head on top of Parent.
type QueueEntry struct {
	Number int
	Head   string
	Parent string
	Commit string
}

// Group returns the entries that a queue's commit is made of, in their order, and
// the commit beneath them. Unless the target already holds that commit, the group
// has content that no entry explains.
func Group(queue []QueueEntry, commit string) (group []QueueEntry, beneath string) {
	for len(group) < len(queue) {
		i := slices.IndexFunc(queue, func(e QueueEntry) bool { return e.Commit == commit })
		if i < 0 {
			break
		}
		group, commit = append(group, queue[i]), queue[i].Parent
	}
	slices.Reverse(group)
	return group, commit
}

// Together is the outcome of a merge group, given each pull request's: the worst
// status, on the weakest basis. A group of none is FAILED.
func Together(outcomes []review.Outcome) review.Outcome {
	var all review.Outcome
	bases := []review.Basis{review.Reused, review.Reviewed, review.NothingToReview, review.Converged, review.Overridden}
	for i, o := range outcomes {
		if i == 0 || o.Status < all.Status {
			all.Status, all.Basis, all.Failure = o.Status, o.Basis, o.Failure
		}
		if o.Status == all.Status && slices.Index(bases, o.Basis) > slices.Index(bases, all.Basis) {
			all.Basis = o.Basis
		}
		all.Blockers, all.Followups = append(all.Blockers, o.Blockers...), append(all.Followups, o.Followups...)
		all.Results = append(all.Results, o.Results...)
	}
	return all
}
