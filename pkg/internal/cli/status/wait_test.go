package status

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/org/review/pkg/internal/review"
)

func TestWaitGivesUpOnlyWhereNothingRuns(t *testing.T) {
	for awaits, want := range map[awaited]string{running: "ACCEPT", due: "PENDING", lagging: "PENDING"} {
		synctest.Test(t, func(t *testing.T) {
			end, told := time.Now().Add(time.Hour), 0
			s, err := Wait(t.Context(), func() (Status, error) {
				if time.Now().After(end) {
					return Status{Outcome: review.Outcome{Status: review.Accept}}, nil
				}
				return Status{Pending: "not yet", awaits: awaits}, nil
			}, func(string) { told++ })
			if gaveUp := strings.Contains(s.Text(false), "Gave up"); err != nil || s.Word() != want || gaveUp != (want == "PENDING") || told != 1 {
				t.Errorf("told %d times, and ended with %v in %s", told, err, s.Text(false))
			}
		})
	}
}
