package daemon

import (
	"database/sql"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

// newGate is a rig that gates main, release branches and stacks, and not the branch "other".
func newGate(t *testing.T, settings ...string) *rig {
	r := newRig(t, append([]string{"review-pushes: [org/app]", "review.publish: [comments, status]"}, settings...)...)
	r.repo.Commit("main", "Opt in", githubtest.Write(".github/codex-review/config.yml", "branches: [release/*]\nstacked: true\nmerge: agent\n"))
	r.repo.SetBranch("other", "main")
	r.repo.SetBranch("release/2", "main")
	r.repo.Commit("release/1", "Only in release 1", githubtest.Write("old.txt", "old\n"))
	return r
}

// backport opens a pull request whose diff is smaller against release/1 than against any other.
func (r *rig) backport(author string) *githubtest.Pull {
	r.branches++
	name := fmt.Sprint("backport-", r.branches)
	r.repo.SetBranch(name, "release/1")
	r.repo.Commit(name, "Add a file", githubtest.Write(name+".txt", name+"\n"))
	return r.repo.Open(githubtest.NewPull{Author: author, Branch: name, Target: "release/1"})
}

func (r *rig) state(pr *githubtest.Pull) string {
	all := append([]githubtest.Status{{State: "none"}}, r.repo.Statuses(pr.Head())...)
	return all[len(all)-1].State
}

// shows checks the status of a pull request's head, once all is done.
func (r *rig) shows(pr *githubtest.Pull, want string) {
	r.Helper()
	if r.drain(); r.state(pr) != want {
		r.Fatalf("#%d has the statuses %+v, want %s last", pr.Number, r.repo.Statuses(pr.Head()), want)
	}
}

// idle checks that polls lead to no other request.
func (r *rig) idle() {
	r.Helper()
	r.drain()
	before, fetches := len(r.gh.Requests()), len(r.gh.GitRequests())
	defer func() {
		if n := len(r.gh.GitRequests()) - fetches; n > 0 {
			r.Errorf("an idle daemon sent Git %d requests", n)
		}
	}()
	r.polls(4)
	for _, q := range r.gh.Requests()[before:] {
		if s := q.String(); s != "GET /repos/org/app/pulls" && !strings.HasSuffix(s, "s/comments") {
			r.Fatalf("an idle daemon sent %s", s)
		}
	}
}

func TestListedTargetsAndStacksAreReviewed(t *testing.T) {
	t.Parallel()
	r := newGate(t).start()
	backport, lower := r.backport("author"), r.open("author")
	r.repo.SetBranch("upper", "feature-2")
	r.repo.Commit("upper", "Build on it", githubtest.Write("upper.txt", "upper\n"))
	upper := r.repo.Open(githubtest.NewPull{Branch: "upper", Target: "feature-2"})
	for _, pr := range []*githubtest.Pull{backport, lower, upper} {
		r.shows(pr, "success")
		r.await("👀", func() bool { return eyes(pr.Reactions()) })
	}
	r.push(backport)
	r.shows(backport, "success")
	r.asked(4)

	lower.Merge(githubtest.Squash)
	upper.Retarget("main")
	r.shows(upper, "success")
	r.asked(4)
	r.idle()
}

func TestAnUnlistedTargetCostsNothing(t *testing.T) {
	t.Parallel()
	r := newGate(t).start()
	pr := r.repo.Open(githubtest.NewPull{Branch: r.branch(), Target: "other"})
	r.drain()
	r.push(pr)
	r.idle()
	if writes := r.gh.Writes(); len(writes) > 0 || len(r.ledger()) > 0 {
		t.Fatalf("it wrote %v, and the ledger has %+v", writes, r.ledger())
	}
	asking := pr.Comment("author", "@review-bot")
	r.shows(pr, "none")
	r.contains(posts(pr, review.ReplyTopic(fmt.Sprint(asking.ID)))[0].Body, "targets other")
	r.asked(0)

	pr.Retarget("release/2")
	r.shows(pr, "success")
}

func TestEveryChangeOfTargetIsAnswered(t *testing.T) {
	t.Parallel()
	r := newGate(t).start()
	own, strangers := r.backport("author"), r.backport("stranger")
	r.shows(own, "success")
	for _, target := range []string{"release/2", "main", "release/1", "main", "other"} {
		strangers.Comment("maintainer", "@review-bot")
		r.shows(strangers, "success")
		before, comments := len(r.repo.Statuses(own.Head())), len(strangers.Comments())
		own.Retarget(target)
		strangers.Retarget(target)
		r.shows(strangers, "error")
		r.shows(own, map[bool]string{true: "success", false: "error"}[target != "other"])
		if first := r.repo.Statuses(own.Head())[before]; first.State != "error" || len(strangers.Comments()) != comments {
			t.Fatalf("into %s: the first status is %+v, and the stranger's has %d more comments", target, first, len(strangers.Comments())-comments)
		}
	}
	if !r.heard("+old") {
		t.Error("the larger diff was never reviewed")
	}
	r.idle()
}

func TestAnApprovalIsTakenBack(t *testing.T) {
	t.Parallel()
	r := newGate(t, "review.publish: [review, status]").start()
	r.repo.SetRole("outsider", review.RoleWrite) // may be approved, but is not in allow
	pr := r.open("outsider")
	pr.Comment("maintainer", "@review-bot")
	r.shows(pr, "success")
	if state := pr.Reviews()[0].State; state != "APPROVED" {
		t.Fatalf("the review is %s", state)
	}
	r.push(pr) // the approval stays, though the new head has no status
	pr.SetDraft(true)
	pr.Retarget("other")
	if r.drain(); pr.Reviews()[0].State != review.Dismissed {
		t.Errorf("the review is still %s", pr.Reviews()[0].State)
	}
}

func TestAWithdrawalWaitsForNoWorkerAndOutlastsARefusal(t *testing.T) {
	t.Parallel()
	r := newGate(t, "workers: 1").start()
	pr := r.backport("stranger")
	pr.Comment("maintainer", "@review-bot")
	r.shows(pr, "success")
	r.answer(hang)
	r.open("author")
	r.awaitModel(2)
	r.gh.Inject(githubtest.Fault{Match: "POST .*/statuses/", Status: 403})
	pr.Retarget("main")
	r.awaitLog("will be tried again")
	r.await("the green to go", func() bool { return r.state(pr) == "error" })
}

func TestRetargetedDuringReview(t *testing.T) {
	t.Parallel()
	r := newGate(t).start()
	release := make(chan struct{})
	r.answer(func(q modeltest.Request) modeltest.Reply { <-release; return approve(q) })
	pr := r.backport("stranger") // so no poll triggers its review again
	pr.Comment("maintainer", "@review-bot")
	r.awaitModel(1)
	pr.Retarget("main")
	close(release)
	r.shows(pr, "success")
	r.asked(2)
	r.contains(r.model.Requests()[1].Prompt, "+old")
}

// The polls see only main, before and after.
func TestRetargetedAndBackBetweenPolls(t *testing.T) {
	t.Parallel()
	r := newGate(t, "kill-switch: true").start()
	pr := r.backport("stranger")
	pr.Retarget("main")
	pr.Comment("maintainer", "@review-bot")
	r.awaitLog("triggered")
	r.stop()
	r.gh.Inject(githubtest.Fault{Match: "GET /repos/org/app/issues/comments", Status: 403, Times: githubtest.Always})
	pr.Retarget("release/1")
	r.set("kill-switch: false")
	r.launch()
	r.await("the green", func() bool { return r.state(pr) == "success" && len(r.status().Queue) == 0 })
	r.stop()
	r.gh.ClearFaults()
	pr.Retarget("main")
	r.start().shows(pr, "error")
}

func TestOneCommitIntoTwoTargets(t *testing.T) {
	t.Parallel()
	r := newGate(t).start()
	first := r.backport("author")
	r.shows(first, "success")
	again := func(author, target string) *githubtest.Pull {
		name := "again-" + author + "-" + target
		r.repo.SetBranch(name, first.Head())
		return r.repo.Open(githubtest.NewPull{Author: author, Branch: name, Target: target})
	}
	unlisted := again("stranger", "other")
	r.shows(first, "success")
	r.idle()
	unlisted.Close()

	strangers := again("stranger", "main")
	if r.shows(strangers, "error"); len(strangers.Comments()) > 0 {
		t.Errorf("it commented: %+v", strangers.Comments())
	}
	r.idle()
	strangers.Close()

	second := again("author", "main")
	r.shows(second, "error")
	r.contains(posts(second, review.AggregateTopic)[0].Body, "takes the same commit into release/1")
	r.idle()
	first.Close()
	second.Comment("author", "/retry")
	r.shows(second, "success")
	first.Reopen()
	r.shows(first, "error")
	r.asked(2)
}

func TestAnUpgradeTriggersNothing(t *testing.T) {
	t.Parallel()
	r := newGate(t)
	began := r.gh.Now().Add(-time.Hour).UnixMilli()
	backport, moved, onMain, readied := r.backport("author"), r.backport("author"), r.open("author"), r.open("author")
	must(0, os.Mkdir(r.path("state"), 0o700))
	db := must(sql.Open("sqlite", r.path("state/reviewd.db")))
	tables, _, _ := strings.Cut(fixture("reviewd-1.sql"), "INSERT")
	must(db.Exec(tables))
	must(db.Exec("INSERT INTO repositories VALUES ('org/app', ?1, ?1, ?1, '')", began))
	for _, pr := range []*githubtest.Pull{backport, moved, onMain, readied} {
		must(db.Exec("INSERT INTO pulls VALUES ('org/app', ?, 1, ?, ?, 0)", pr.Number, pr == onMain, pr.Head()))
	}
	must(0, db.Close())

	r.start().shows(readied, "success") // it was a draft when the older daemon last saw it
	r.await("👀", func() bool { return eyes(readied.Reactions()) })
	r.idle()
	r.asked(1)
	moved.Retarget("release/2")
	r.shows(moved, "success")
	r.shows(backport, "none")
}
