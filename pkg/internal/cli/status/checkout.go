package status

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// Compare holds the status against a checkout of the pull request's branch. An acceptance
// says nothing of commits that the gate has not seen.
func (s *Status) Compare(ctx context.Context, checkout *git.Repo) {
	local, err := checkout.Resolve("HEAD")
	if err != nil {
		return
	}
	if work, err := checkout.Worktree(ctx); err == nil && work != local {
		s.note("You have uncommitted changes, which the gate has not seen.")
	}
	head := s.PullRequest.Head
	if local == head {
		return
	}
	common, _ := checkout.MergeBase(local, head) // "" if the clone lacks the head
	if common == local || common != head && slices.ContainsFunc(s.heads, func(h history.Head) bool { return h.SHA == local }) {
		s.note("Your HEAD, %s, is older than the pull request's head: `git pull` brings that.", review.Short(local))
		return
	}
	s.note("Your HEAD, %s, is not the pull request's head, %s, so this is not about your latest commits: push them.", review.Short(local), review.Short(head))
	if s.Pending == "" && s.Outcome.Status == review.Accept {
		s.Pending = "your HEAD " + review.Short(local) + " has no verdict"
	}
	if pushed, _ := checkout.Resolve("@{push}"); pushed == local {
		s.awaits = max(s.awaits, lagging)
	}
}
