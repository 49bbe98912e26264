package status

import (
	"context"
	"math"
	"time"

	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/review"
)

// An awaited is something that is yet to come, as the longest that it is worth waiting for.
type awaited time.Duration

const (
	// lagging is a push that GitHub's API does not show yet.
	lagging = awaited(20 * time.Second)
	// due is a review of which there is no sign. It may be the daemon's, which has no run to look at.
	due = awaited(10 * time.Minute)
	// running is a workflow run, which its own time limit bounds.
	running = awaited(math.MaxInt64)

	firstPause, longestPause = time.Second, 15 * time.Second
)

// Wait reads the status until nothing more is to come, and tells what it waits for whenever that changes.
func Wait(ctx context.Context, read func() (Status, error), tell func(string)) (Status, error) {
	var told string
	var since time.Time
	for pause := firstPause; ; pause = min(pause*3/2, longestPause) {
		s, err := read()
		if err != nil || s.awaits == 0 {
			return s, err
		}
		if news := s.waitingFor(); news != told {
			told, since = news, time.Now()
			tell("waiting for " + news)
		}
		if patience := time.Duration(s.awaits); time.Since(since) >= patience {
			s.note("Gave up waiting for %s after %s.", told, patience)
			return s, nil
		}
		if err := wait.For(ctx, pause); err != nil {
			return s, err
		}
	}
}

func (s Status) waitingFor() string {
	switch head := review.Short(s.PullRequest.Head); s.awaits {
	case running:
		return "the review of " + head + " to end"
	case due:
		return "a review of " + head
	}
	return "GitHub to show your push"
}
