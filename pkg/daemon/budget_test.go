package daemon

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

func TestLadder(t *testing.T) {
	t.Parallel()
	r := newRig(t, "budget.five-hours: 200k", "budget.share: 50%", "review.max-tokens: 60k", "economy.effort: minimal", "economy.model: small").start()
	rung := func(want governor.Rung, model string) {
		t.Helper()
		all := r.model.Requests()
		if got, last := r.status().Rung, all[len(all)-1]; got != want || (last.Model == "small") != (model == "small") {
			t.Fatalf("the rung is %q after asking %s, want %q after %s", got, last.Model, want, model)
		}
	}
	spend := func(tokens int64) *githubtest.Pull {
		r.costs(tokens)
		pr := r.open("author")
		r.drain()
		return pr
	}
	first := spend(59_000)
	rung(governor.Normal, "usual")
	spend(1000)
	rung(governor.Economy, "usual")

	first.Comment("author", "@review-bot") // other settings do not void an acceptance
	r.drain()
	r.verdicts(first, "ACCEPT")
	r.asked(2)

	spend(24_000)
	rung(governor.Economy, "small")
	spend(1000)
	rung(governor.MentionsOnly, "small")
	if e := r.ledger()[4]; e.Mode != "economy" || e.Model != "small" || r.model.Requests()[3].Effort != "minimal" {
		t.Errorf("the entry is %+v", e)
	}

	r.costs(15_000)
	waiting := r.open("author")
	if job := r.deferred("only mentions"); time.Until(job.NotBefore) < 4*time.Hour {
		t.Errorf("it waits until %s", job.NotBefore)
	}
	r.verdicts(waiting)
	waiting.Comment("author", "@review-bot")
	r.drain()
	r.verdicts(waiting, "ACCEPT")
	rung(governor.Exhausted, "small")

	last := r.open("author")
	last.Comment("author", "@review-bot")
	r.deferred("five-hours window has no room")
	r.verdicts(last)
	r.asked(5)
	r.contains(r.reviewd(0, "status"), "reviewd is running", "ladder: exhausted", "five-hours  [####################]  100 %",
		"day         [....................]    0 %", fmt.Sprintf("org/app#%d  review", last.Number))

	r.set("budget.share: 100%")
	r.drain()
	r.verdicts(last, "ACCEPT")
	rung(governor.Normal, "usual")
}

func TestContributorShare(t *testing.T) {
	t.Parallel()
	r := newRig(t, "budget.week: 100k", "budget.contributor-share: 20%", "review.publish: comments,status").start()
	r.costs(19_000)
	r.open("author")
	r.drain()
	waiting, others := r.open("author"), r.open("writer")
	r.deferred("share of the week window")
	r.verdicts(waiting)
	r.verdicts(others, "ACCEPT")
	all := r.repo.Statuses(waiting.Head())
	if last := all[len(all)-1]; last.State != "pending" || !strings.HasPrefix(last.Description, "Deferred: ") {
		t.Errorf("the status is %+v", last)
	}
}

func TestLimitOfOneRun(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.max-tokens: 20k", "review.passes: standard,adversarial")
	r.repo.Commit("main", "Exclude", githubtest.Write(".github/codex-review/config.yml", "exclude: [vendor/**]\n"))
	r.start()
	large := func(path string) *githubtest.Pull {
		branch := r.branch()
		r.repo.Commit(branch, "Add much", githubtest.Write(path, strings.Repeat("a line of some length\n", 5000)))
		return r.repo.Open(githubtest.NewPull{Branch: branch})
	}
	refused := large("large.txt")
	r.drain()
	r.verdicts(refused, "FAILED")
	r.contains(posts(refused, review.AggregateTopic)[0].Body, "one run may have 20000")
	r.asked(0)

	excluded := large("vendor/large.txt")
	r.drain()
	r.verdicts(excluded, "ACCEPT")
	r.asked(2)

	r.costs(25_000)
	ended := r.open("author")
	r.drain()
	r.verdicts(ended, "FAILED")
	r.asked(3) // the second pass never began
	if e := r.ledger()[2]; e.Reserved != 20_000 || e.Tokens() != 25_000 || !e.Measured {
		t.Errorf("the entry is %+v", e)
	}
}

func TestRunThatOutgrowsTheRoomWaitsForMore(t *testing.T) {
	t.Parallel()
	r := newRig(t, "budget.day: 60k").start()
	r.costs(35_000)
	r.open("author")
	r.drain()
	pr := r.open("author")
	r.deferred("day window")
	r.verdicts(pr, "FAILED")
	r.asked(2)
	r.set("budget.day: 1M")
	r.drain()
	r.verdicts(pr, "FAILED", "ACCEPT")
}

func TestIntervalAndDailyCapDefer(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review-pushes: org/app", "budget.least-interval: 1h", "budget.daily-cap: 2").start()
	pr := r.open("author")
	r.drain()
	r.push(pr)
	r.deferred("had a run less than 1h")
	r.set("budget.least-interval: 2s") // and that passes by itself
	r.drain()
	r.reviewed(pr)
	r.asked(2)
	r.push(pr)
	r.deferred("daily cap of 2")
	r.set("budget.daily-cap: 3")
	r.drain()
	r.reviewed(pr)
	r.asked(3)
}

func TestBreaker(t *testing.T) {
	t.Parallel()
	r := newRig(t, "budget.breaker-pause: 1s").start()
	resets := time.Now().Add(time.Hour).Truncate(time.Second)
	r.answer(func(modeltest.Request) modeltest.Reply { return modeltest.UsageLimit(resets) })
	first := r.open("author")
	r.deferred("breaker is open")
	r.verdicts(first, "FAILED")
	r.answer(approve)
	second := r.open("author")
	second.Comment("author", "@review-bot")
	if jobs, s := r.settle(), r.status(); len(jobs) != 2 || s.BreakerUntil.Sub(resets).Abs() > time.Second || s.Gauges[0].Limit != 80_000_000 {
		t.Fatalf("the status is %+v", s)
	}
	r.asked(1)
	r.stop()
	r.start().settle()
	r.asked(1)
	r.contains(r.reviewd(0, "status"), "the breaker is open until", "lowered ours to 80 %")

	r.reviewd(0, "reset-breaker")
	r.drain()
	r.verdicts(first, "FAILED", "ACCEPT")
	r.verdicts(second, "ACCEPT")

	// A limit that names no time closes after the pause, and meeting it again lowers nothing more.
	before := len(r.model.Requests())
	r.answer(func(q modeltest.Request) modeltest.Reply {
		if q.Number < before+2 {
			return modeltest.Quota()
		}
		return approve(q)
	})
	third := r.open("author")
	r.drain()
	r.verdicts(third, "FAILED", "ACCEPT")
	if s := r.status(); !s.BreakerUntil.IsZero() || s.Factor != 0.8 {
		t.Errorf("the status is %+v", s)
	}
}
