package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// Eligible says why the pull request cannot get a verdict for that head, or is
// nil. Nothing overrides it. Its target is for [Targeted] to judge.
func Eligible(pr review.PullRequest, head string) error {
	switch {
	case pr.Draft:
		return fault.New("pull request #%d is a draft", pr.Number).Of(fault.Ineligible).
			Hintf("mark it ready for review; the check then runs by itself")
	case !pr.Open:
		return fault.New("pull request #%d is closed", pr.Number).Of(fault.Ineligible).
			Hintf("reopen it to have it reviewed")
	case pr.Head != head:
		return Superseded(head, pr.Head)
	}
	return nil
}

// Superseded is the failure of a run whose head a push has replaced.
func Superseded(head, current string) error {
	return fault.New("the head moved from %s to %s", review.Short(head), review.Short(current)).Of(fault.Superseded).
		Hintf("nothing to do: the run for the new head decides the check")
}

// Admitted says why a run that holds secrets may not read this head, or is nil.
func Admitted(s Snapshot, r Rules) error {
	pr := s.PullRequest
	if s.Writer(pr.Author) || s.Vouched() || slices.Contains(r.Bots, pr.Author.ID) {
		return nil
	}
	return fault.New("%s has no write access, so this head waits for a maintainer", pr.Author.Login).Of(fault.NotAdmitted).
		Hintf("someone with write access admits it by commenting `/review %s`", pr.Head)
}

// Vouched reports whether a writer wrote this head or asked for its review.
func (s Snapshot) Vouched() bool {
	pr := s.PullRequest
	return s.Writer(pr.Author) && pr.OwnBranch() || slices.ContainsFunc(s.orders(command.Review), func(o order) bool {
		return s.holds(o.Author, review.RoleWrite) && s.namesHead(o)
	})
}
