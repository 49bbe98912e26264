package daemon

import (
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestSleepsThroughRateLimit(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	limited := time.Now()
	r.gh.Inject(githubtest.Fault{Match: "GET /repos/org/app/pulls$", Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"3"}}})
	r.awaitLog("sleeping until")
	pr := r.open("author")
	r.polls(1)
	if slept := time.Since(limited); slept < 3*time.Second {
		t.Errorf("it polled again after %s", slept)
	}
	r.drain()
	r.verdicts(pr, "ACCEPT")
}

func TestVerdictThatGitHubRefusesIsPostedLater(t *testing.T) {
	t.Parallel()
	r := newRig(t, "repositories: [org/app, org/missing]").start()
	r.gh.Inject(githubtest.Fault{Match: "POST /repos/org/app/issues/1/comments", Status: http.StatusForbidden, Times: githubtest.Always})
	pr := r.open("author")
	r.awaitLog("not published")
	r.gh.ClearFaults()
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.contains(r.reviewd(0, "status"), "org/missing cannot be polled")
}

func TestReviewTimeoutIsPublished(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review-timeout: 3s").start()
	r.answer(hang)
	pr := r.open("author")
	r.drain()
	r.verdicts(pr, "FAILED")
	r.contains(posts(pr, review.AggregateTopic)[0].Body, "review-timeout")
}

func TestTokenThatCannotWritePaysOnce(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.write("token", r.gh.AppToken("review-bot", githubtest.Permissions{"contents": "read", "pull-requests": "read"}))
	pr := r.start().open("author")
	r.await("three attempts", func() bool { return strings.Count(r.log(), "not published") >= 3 })
	r.asked(1)
	r.contains(r.log(), "`pull-requests: write`")
	r.newToken()
	r.drain()
	r.verdicts(pr, "ACCEPT")
}

func TestReactionsThatFailBackOff(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	const first = "POST /repos/org/app/issues/1/reactions"
	r.gh.Inject(githubtest.Fault{Match: first, Status: http.StatusUnauthorized, Times: githubtest.Always})
	began := time.Now()
	r.open("author")
	r.await("six attempts", func() bool { return r.requests(first) >= 6 })
	if took := time.Since(began); took < 2*time.Second { // from 100 ms, doubling; news can bring one forward
		t.Errorf("six attempts in %s", took)
	}
	second := r.open("author")
	r.await("👀", func() bool { return eyes(second.Reactions()) })
}

func TestJobWaitsForRoomOnTheDisk(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.min-free-bytes: 1000000GiB").start()
	pr := r.open("author")
	r.awaitLog("make room in state-dir")
	r.verdicts(pr)
	r.set("review.min-free-bytes: 0")
	r.drain()
	r.verdicts(pr, "ACCEPT")
}

func TestDamagedDatabaseIsRefused(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.start().stop()
	const page = 4096
	damaged := must(os.ReadFile(r.path("state/reviewd.db")))
	copy(damaged[len(damaged)-page:], strings.Repeat("?", page))
	r.write("state/reviewd.db", string(damaged))
	for _, command := range []string{"doctor", "run"} {
		r.contains(r.reviewd(3, command), "reviewd.db", "restore the file from a backup")
	}
	if r.stored() != string(damaged) {
		t.Error("the file was changed")
	}
}
