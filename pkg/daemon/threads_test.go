package daemon

import (
	"database/sql"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

func reject(modeltest.Request) modeltest.Reply {
	return modeltest.Blind(modeltest.Rejection(verdict.Finding{
		Title: "Scripted blocker", Severity: "blocker", Category: "correctness", Path: "feature-1.txt", Line: 1, EndLine: 1, Evidence: "feature-1", Explanation: "Scripted.",
	}))
}

func (r *rig) heard(words string) bool {
	return slices.ContainsFunc(r.model.Requests(), func(q modeltest.Request) bool { return strings.Contains(q.Prompt, words) })
}

func TestRebuttalInAThread(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.publish: [review]").start()
	r.answer(reject)
	pr := r.open("author")
	r.drain()
	pr.ReviewInline("writer", "COMMENTED", githubtest.InlineComment{Path: "feature-1.txt", Line: 1, Body: "A person's thread."})
	ours, theirs := pr.ReviewThreads()[0].NodeID, pr.ReviewThreads()[1].NodeID
	pr.Reply(theirs, "author", "/rebuttal Not to a finding.")
	pr.Reply(ours, "stranger", "/rebuttal Not allowed.")
	pr.Reply(ours, "author", "@review-bot, this is only talk")
	pr.Reply(ours, "maintainer", "/override "+pr.Head()+" Not here.")
	pr.EditReply(pr.Reply(ours, "author", "Hm.").ID, "maintainer", "/rebuttal Forged.")
	r.idle()
	if n := strings.Count(r.log(), "triggered"); n != 1 {
		t.Fatalf("%d triggers, want only the opening", n)
	}

	reply := pr.Reply(ours, "author", "/rebuttal That line is intended.")
	r.await("👀", func() bool {
		return slices.ContainsFunc(pr.ReviewThreads()[0].Comments, func(c githubtest.Comment) bool { return c.ID == reply.ID && eyes(c.Reactions) })
	})
	if r.idle(); !r.heard("That line is intended.") {
		t.Error("the reply was not heard")
	}
	for _, q := range r.gh.Requests()[len(r.gh.Requests())-6:] {
		if q.Status != 304 && q.Status != 0 {
			t.Errorf("while idle, %s was answered %d", q, q.Status)
		}
	}

	// Once it publishes no reviews, it polls no threads, and a bare command stands in.
	r.set("review.publish: [comments]")
	r.polls(2)
	polled := r.requests("/pulls/comments")
	pr.Reply(ours, "author", "/rebuttal And it is tested.")
	if r.drain(); r.heard("And it is tested.") || r.requests("/pulls/comments") != polled {
		t.Fatal("it still polls the threads")
	}
	pr.Comment("author", "/rebuttal")
	if r.drain(); !r.heard("And it is tested.") {
		t.Error("the bare command did not have the reply heard")
	}
}

func TestTheLedgerFollowsACommentThroughItsEdits(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review-pushes: [org/app]").start()
	pr := r.open("author")
	r.drain()
	r.stop()
	// An hour passes, on both clocks.
	r.gh.Advance(time.Hour)
	db := must(sql.Open("sqlite", r.path("state/reviewd.db")))
	must(db.Exec("UPDATE ledger SET started = started - ?1, ended = ended - ?1", time.Hour.Milliseconds()))
	must(0, db.Close())

	r.push(pr)
	launched, killed := make(chan struct{}), make(chan struct{})
	r.gh.Before("PATCH .*/issues/comments/", 1, func() { // the edit is made, and its answer lost
		<-launched
		r.kill()
		close(killed)
	})
	r.launch()
	close(launched)
	select {
	case <-killed:
	case <-time.After(patience):
		t.Fatal("no comment was edited")
	}
	r.start().drain()

	r.verdicts(pr, "ACCEPT")
	entries, aggregate := r.ledger(), posts(pr, review.AggregateTopic)[0].ID
	if len(entries) != 3 || entries[1].Result != store.Interrupted || len(entries[1].Comments) != 1 || !slices.Contains(entries[0].Comments, entries[1].Comments[0]) {
		t.Fatalf("the killed run's edit is not traced: %+v", entries)
	}
	if !slices.Contains(entries[0].Comments, aggregate) || !slices.Contains(entries[2].Comments, aggregate) {
		t.Errorf("comment %d is not in both rounds' entries: %+v", aggregate, entries)
	}
}
