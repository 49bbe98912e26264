package daemon

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

func TestPullRequestsThatTrigger(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	old, closed := r.open("author"), r.open("author")
	closed.Close()
	old.Comment("author", "@review-bot, from before there was a daemon")
	r.gh.Advance(time.Hour)
	r.start()

	old.Comment("author", "Any news?")
	opened, strangers := r.open("author"), r.open("stranger")
	draft := r.repo.Open(githubtest.NewPull{Branch: r.branch(), Draft: true})
	r.gh.SetUserID("writer", 987654) // someone else has the login now
	impostors := r.open("writer")
	r.drain()
	r.verdicts(opened, "ACCEPT")
	for _, pr := range []*githubtest.Pull{old, closed, strangers, draft, impostors} {
		if r.verdicts(pr); len(pr.Reactions()) > 0 {
			t.Errorf("#%d got a reaction", pr.Number)
		}
	}

	draft.SetDraft(false)
	closed.Reopen()
	r.push(opened)
	r.drain()
	r.verdicts(draft, "ACCEPT")
	r.verdicts(closed, "ACCEPT")
	r.verdicts(opened, "ACCEPT")
	r.asked(3)
}

// Before and after, such a pull request is open and ready.
func TestReopenedOrMadeReadyBetweenPolls(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	reopened, readied, pushed := r.open("author"), r.open("author"), r.open("author")
	pushed.Close()
	pushed.Reopen() // before there was a daemon
	r.gh.Advance(time.Minute)
	r.start().stop()
	r.gh.Advance(time.Minute)
	reopened.Close()
	reopened.Reopen()
	readied.SetDraft(true)
	r.push(readied)
	readied.SetDraft(false)
	r.push(pushed)
	r.start().drain()
	r.verdicts(reopened, "ACCEPT")
	r.verdicts(readied, "ACCEPT")
	r.verdicts(pushed)

	r.gh.Advance(time.Minute)
	r.push(reopened)
	r.drain()
	if n := strings.Count(r.log(), "triggered"); n != 2 {
		t.Errorf("%d triggers, want 2", n)
	}
}

func TestCommentsThatTrigger(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	pr := r.open("stranger")
	for _, body := range []string{"`@review-bot`", "> @review-bot", "```\n@review-bot\n```", "@review-bot-2"} {
		pr.Comment("author", body)
	}
	pr.Comment("stranger", "@review-bot")
	r.repo.OpenIssue("author", "Not a pull request", "").Comment("author", "@review-bot")
	forged := pr.Comment("author", "Looks fine")
	pr.EditComment(forged.ID, "maintainer", "@review-bot")
	r.drain()
	if writes := r.gh.Writes(); len(writes) > 0 {
		t.Fatalf("it wrote %v", writes)
	}

	asking := pr.Comment("maintainer", "@review-bot")
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.await("👀", func() bool { return eyes(commentOf(pr, asking.ID).Reactions) })

	// The same content is not paid for again, and an edit asks nothing new.
	pr.Comment("author", "@review-bot once more")
	r.drain()
	r.push(pr)
	pr.EditComment(asking.ID, "maintainer", "@review-bot please")
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.asked(1)
	if last := r.ledger()[1]; last.Result != "ACCEPT (reused)" || last.Tokens() != 0 || len(last.Comments) == 0 {
		t.Errorf("the reuse's entry is %+v", last)
	}

	draft := r.repo.Open(githubtest.NewPull{Branch: r.branch(), Draft: true})
	asking = draft.Comment("author", "@review-bot")
	r.drain()
	r.contains(posts(draft, review.ReplyTopic(fmt.Sprint(asking.ID)))[0].Body, "is a draft")
}

func TestItNeverAnswersItself(t *testing.T) {
	t.Parallel()
	r := newRig(t, "name: author")
	r.write("token", r.gh.UserToken("author"))
	r.start()
	pr := r.open("stranger")
	pr.Comment("author", review.AggregateTopic.Marker(true)+"\nAsk @author")
	r.drain()
	r.asked(0)
	pr.Comment("author", "@author") // the token is a person's, whose own words count
	r.drain()
	r.drain()
	r.verdicts(pr, "ACCEPT")
	if n := strings.Count(r.log(), "triggered"); n != 1 {
		t.Errorf("%d triggers", n)
	}
}

func TestGateWithRebuttalAndOverride(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review-pushes: [org/app]", "review.publish: [comments, status]").start()
	state := func(pr *githubtest.Pull, want string) {
		t.Helper()
		r.drain()
		all := r.repo.Statuses(pr.Head())
		if last := all[len(all)-1]; last.State != want || last.Context != publish.StatusContext {
			t.Fatalf("the status is %+v, want %s", last, want)
		}
	}
	pr := r.open("author")
	state(pr, "success")

	r.answer(reject)
	r.push(pr)
	state(pr, "failure")
	pr.Comment("author", "@review-bot try again")
	state(pr, "failure")
	r.asked(3) // two passes and one weighing

	pr.Comment("author", "/rebuttal That line is intended.")
	r.drain()
	r.contains(r.model.Requests()[3].Prompt, "That line is intended.")
	pr.Comment("maintainer", "/override "+pr.Head()+" It is intended.")
	state(pr, "success")
}

func TestDescribe(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.answer(func(modeltest.Request) modeltest.Reply {
		return modeltest.Say(`{"summary": "Ask @writer about <img src=x> ` + apiKey + `", "changes": ["Adds a file. <!-- codex-review:aggregate -->"]}`)
	})
	pr := r.repo.Open(githubtest.NewPull{Branch: r.branch(), Draft: true})
	pr.Comment("author", "@review-bot describe")
	r.drain()
	pr.Comment("author", "@review-bot describe")
	r.drain()
	r.asked(1)
	r.verdicts(pr)
	r.contains(r.model.Requests()[0].Prompt, "+feature-1")
	body := posts(pr, review.DescriptionTopic)[0].Body
	r.contains(body, "Adds a file.", "`@writer`")
	for _, live := range []string{"<img", apiKey, review.AggregateTopic.Marker(false)} {
		if strings.Contains(body+r.stored(), live) {
			t.Errorf("%q got through:\n%s", live, body)
		}
	}

	r.answer(func(modeltest.Request) modeltest.Reply { return modeltest.Say("No.") })
	r.push(pr)
	pr.Comment("author", "@review-bot describe")
	r.drain()
	if all := posts(pr, review.DescriptionTopic); len(all) != 1 || !strings.Contains(all[0].Body, "No description") {
		t.Errorf("after a failure: %+v", all)
	}
}

func TestQueueFoldsAndDrops(t *testing.T) {
	t.Parallel()
	r := newRig(t, "workers: 1").start()
	release := make(chan struct{})
	r.answer(func(q modeltest.Request) modeltest.Reply { <-release; return approve(q) })
	r.open("author")
	r.awaitModel(1)

	folded, closed := r.open("author"), r.open("author")
	folded.Comment("author", "@review-bot")
	last := folded.Comment("writer", "@review-bot")
	// The only worker is busy, and no reaction waits for it.
	r.await("👀", func() bool { return eyes(commentOf(folded, last.ID).Reactions) && eyes(closed.Reactions()) })
	if queue := r.status().Queue; len(queue) != 3 {
		t.Errorf("the queue is %+v", queue)
	}
	closed.Close()
	close(release)
	r.drain()
	r.verdicts(folded, "ACCEPT")
	r.verdicts(closed)
	r.asked(2)
	if n := len(r.ledger()); n != 2 {
		t.Errorf("%d entries", n)
	}
}

func TestPushDuringReview(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.answer(hang)
	own, strangers := r.open("author"), r.open("stranger")
	strangers.Comment("maintainer", "@review-bot")
	r.awaitModel(2)
	r.answer(approve)
	r.push(own)
	r.push(strangers)
	r.drain()
	r.verdicts(own, "ACCEPT")
	r.contains(posts(own, review.AggregateTopic)[0].Body, own.Head())
	r.verdicts(strangers) // nobody vouched for the new head
}

func TestRestartKeepsWatermarks(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	first := r.open("author")
	first.Comment("author", "@review-bot")
	r.drain()
	r.answer(hang)
	cutShort := r.open("author")
	r.awaitModel(2)
	r.stop()
	if e := r.ledger(); e[len(e)-1].Ended.IsZero() || e[len(e)-1].Measured || e[len(e)-1].Tokens() == 0 {
		t.Errorf("a run that was stopped has the entry %+v", e[len(e)-1])
	}

	r.answer(approve)
	meanwhile := r.open("author")
	r.gh.Advance(24 * time.Hour)
	r.start().drain()
	for _, pr := range []*githubtest.Pull{first, cutShort, meanwhile} {
		r.verdicts(pr, "ACCEPT")
	}
	if n := strings.Count(r.log(), "triggered"); n != 4 {
		t.Errorf("%d triggers, want 4", n)
	}
}
