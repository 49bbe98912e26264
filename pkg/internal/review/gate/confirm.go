package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
)

// Confirm squares the work that one job admitted with a later job's own Triage of
// the same change. The later one holds, so that rerunning only the review job
// cannot roll a rejected change again. It reports false if the passes did not
// review what is now due. sameReader is set if both jobs read the same records.
func Confirm(admitted, now Work, sameReader bool) (Work, bool) {
	nothing := func(w Work) bool { return w.Settled != nil && w.Settled.Basis == review.NothingToReview }
	if now.Settled != nil {
		// An override's admission has no change, which must not pass for an empty one.
		return now, nothing(now) == nothing(admitted) || now.Settled.Override != nil
	}
	sameAppeals := now.Standing != nil || slices.Equal(now.Round.Appeals, admitted.Round.Appeals)
	sameRound := now.Round.Number == admitted.Round.Number
	if sameReader && admitted.Standing == nil && now.Standing == nil && now.Round.Number > admitted.Round.Number {
		// An overtaken head's run has taken the number meanwhile. Its findings were
		// not put to these passes, just as if this were one job that began first.
		now.Round.Open, now.Tasks, now.Cached = admitted.Round.Open, admitted.Tasks, admitted.Cached
		sameRound = true
	}
	// An appeal that came during the review was not heard in it.
	now.Hearing, now.Rebuttal = admitted.Hearing, admitted.Rebuttal
	return now, admitted.Settled == nil && sameRound && sameAppeals
}
