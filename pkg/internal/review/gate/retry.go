package gate

import (
	"fmt"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// maxRetries is how often /retry reruns the check of one head.
const maxRetries = 3

func answerRetry(s Snapshot, h history, latest *Record, check Check, r Rules) (rerun bool, reply string) {
	retries := check.Reruns - s.otherReruns(check, r)
	if check.None {
		retries = s.LastWord(r).Failures - 1
	}
	switch {
	case check.Passed:
		return false, "The review passed, so there is nothing to retry."
	case latest != nil && latest.Outcome.Status == review.Reject && !s.answered(h, latest.Round.Hashes.ContentKey(), r):
		return false, "The review reached a verdict, which a retry would repeat. Push a fix, or answer with `/rebuttal <reason>`. If the policy has changed since, push an empty commit."
	case retries >= maxRetries:
		return false, s.outOfRetries()
	}
	return true, ""
}

func (s Snapshot) outOfRetries() string {
	return fmt.Sprintf("`%s` has had its %d retries. Push a commit, or ask a maintainer to rerun the job.", review.Short(s.PullRequest.Head), maxRetries)
}

// answered reports whether an appeal or an override waits for a run to hear it.
func (s Snapshot) answered(h history, contentKey string, r Rules) bool {
	w := Work{Ledger: h.ledger(), Rebuttal: s.latestRebuttal(r)}
	w.Hearing = s.unusedAppeals(w, contentKey)
	return len(s.openingAppeals(h, w, contentKey, r)) > 0 || FindOverride(s, r) != nil
}

// otherReruns counts the head's reruns that other commands account for. Only those
// that could have caused one count, or anyone could talk a head more retries.
func (s Snapshot) otherReruns(check Check, r Rules) int {
	valid := func(name command.Name) (n int) {
		for _, o := range s.orders(name) {
			if !o.Updated.Before(check.Since) && s.refuse(o, r) == "" {
				n++
			}
		}
		return n
	}
	return valid(command.Review) + valid(command.Override) + min(valid(command.Rebuttal), r.MaxAppeals)
}
