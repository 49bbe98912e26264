package daemon

import (
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

const slightFlaw = "return total / count"

// openFlawed opens a pull request with the line that raiseSlight quotes.
func (r *rig) openFlawed() *githubtest.Pull {
	branch := r.branch()
	r.repo.Commit(branch, "Add a mean", githubtest.Write("mean.txt", slightFlaw+"\n"))
	return r.repo.Open(githubtest.NewPull{Author: "author", Branch: branch})
}

// raiseSlight has the pass raise a blocker, which the weighing grades rare and minor.
// Each reports that many tokens.
func (r *rig) raiseSlight(pass, weighing int64) {
	r.answer(func(q modeltest.Request) modeltest.Reply {
		return modeltest.Honest(q, modeltest.Rejection(verdict.Finding{
			Title: "The count may be zero", Severity: verdict.Blocker, Category: verdict.Correctness, Path: "mean.txt", Line: 1, EndLine: 1,
			Evidence: slightFlaw, Explanation: "It divides by the count.", Suggestion: "Check the count.",
		})).Using(review.Usage{Input: pass})
	})
	r.weigh(func(q modeltest.Request) modeltest.Reply {
		list := modeltest.Upheld(q)
		list[0].Reach, list[0].Harm = verdict.Rare, verdict.Minor
		return modeltest.Weigh(q, list).Using(review.Usage{Input: weighing})
	})
}

func TestWeighingIsCharged(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.raiseSlight(7000, 3000)
	pr := r.openFlawed()
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.contains(posts(pr, review.AggregateTopic)[0].Body, "The count may be zero", "rare, minor: does not block")
	r.asked(2)
	if all := r.ledger(); len(all) != 1 || all[0].Reserved != 50_000 || all[0].Tokens() != 10_000 || !all[0].Measured {
		t.Errorf("the ledger is %+v", all)
	}
	if day := r.status().Gauges[0]; day.Spent != 10_000 || day.Reserved != 0 {
		t.Errorf("the window is %+v", day)
	}
}

func TestWeighingBeyondTheLimitOfOneRunFails(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.max-tokens: 20k", "review.publish: comments,status").start()
	failed := func(pass, weighing int64) *githubtest.Pull {
		t.Helper()
		r.raiseSlight(pass, weighing)
		pr := r.openFlawed()
		r.drain()
		r.verdicts(pr, "FAILED")
		r.contains(posts(pr, review.AggregateTopic)[0].Body, "the weighing failed", "max-tokens")
		r.neverGreen(pr)
		return pr
	}
	failed(20_000, 1000)
	r.asked(1) // nothing was left to begin the weighing with

	pr := failed(15_000, 10_000) // its answer would have lowered the blocker
	r.asked(3)
	if e := r.ledger()[1]; e.Reserved != 20_000 || e.Tokens() != 25_000 {
		t.Errorf("the entry is %+v", e)
	}

	pr.Comment("author", "@review-bot")
	r.drain()
	r.verdicts(pr, "FAILED", "ACCEPT")
	r.asked(4) // only the weighing is paid for again
	if e := r.ledger()[2]; e.Reserved != 20_000 || e.Tokens() != 10_000 {
		t.Errorf("the entry is %+v", e)
	}
}

func TestWeighingThatOutgrowsTheRoomWaitsForMore(t *testing.T) {
	t.Parallel()
	r := newRig(t, "budget.day: 60k", "review.publish: comments,status").start()
	r.costs(35_000)
	r.open("author")
	r.drain()
	r.raiseSlight(20_000, 10_000)
	pr := r.openFlawed()
	r.deferred("day window")
	r.verdicts(pr, "FAILED")
	r.neverGreen(pr)
	r.asked(3)
	r.set("budget.day: 1M")
	r.drain()
	r.verdicts(pr, "FAILED", "ACCEPT")
	r.asked(4)
}

func TestUsageLimitInTheWeighingOpensTheBreaker(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.raiseSlight(1000, 1000)
	r.weigh(func(modeltest.Request) modeltest.Reply { return modeltest.UsageLimit(time.Now().Add(time.Hour)) })
	pr := r.openFlawed()
	r.deferred("breaker is open")
	r.verdicts(pr, "FAILED")
	r.raiseSlight(1000, 1000)
	r.reviewd(0, "reset-breaker")
	r.drain()
	r.verdicts(pr, "FAILED", "ACCEPT")
}

func (r *rig) neverGreen(pr *githubtest.Pull) {
	r.Helper()
	all := r.repo.Statuses(pr.Head())
	if len(all) == 0 {
		r.Error("the head has no status")
	}
	for _, s := range all {
		if s.State == "success" {
			r.Errorf("the head had the status %+v", s)
		}
	}
}
