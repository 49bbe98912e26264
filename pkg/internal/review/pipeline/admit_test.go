package pipeline

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// A stranger can make two commits that share twelve digits, and have the first admitted.
func TestAShortIDAdmitsOneHead(t *testing.T) {
	const short = "0123456789ab"
	for _, advisory := range []bool{false, true} {
		s := newStory(t, 1, 0)
		s.pr.Author = stranger
		run := func() review.Outcome {
			s.runs++
			m := mode{advisory: advisory, privileged: true, reliable: true}
			return s.steps(t.Context(), s.player(m, func() {}), m, "comments", false).Outcome
		}
		s.setHead(s.add(&content{}), short+strings.Repeat("1", 28))
		s.say(maintainer, "/review "+short)
		if o := run(); o.Status != review.Accept {
			t.Fatalf("advisory %t: the admitted head is %s: %v", advisory, o.Status, o.Failure)
		}
		s.setHead(s.add(&content{blobs: [2]int{1, 1}}), short+strings.Repeat("2", 28))
		if o := run(); !o.Ended(fault.NotAdmitted) {
			t.Errorf("advisory %t: its twin is %s: %v", advisory, o.Status, o.Failure)
		}
	}
}
