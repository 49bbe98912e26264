package publish

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

var (
	us         = review.User{ID: 1}
	everything = []Sink{Admission{}, AutoMerge{Enable: true}, PassComments{}, Aggregate{}, Reviews{}, Status{}}
)

// ending is that of a round of one pass, on a head that is named after the round.
func ending(phase Phase, status review.Status, round string) Ending {
	e := Ending{Phase: phase, RoundID: round, Approvable: true}
	e.PullRequest, e.Outcome.Status = review.PullRequest{Head: "head-" + round, Author: review.User{ID: 2}}, status
	pass := review.PassOutcome{Name: "standard", Status: status, Results: review.Report{{}}}
	switch status {
	case review.Failed:
		e.Outcome.Failure, e.NoMerge = fault.New("no"), "no"
	case review.Reject:
		e.Outcome.Blockers, pass.Blockers, e.NoMerge = []review.Finding{{ID: round}}, []review.Finding{{ID: round}}, "no"
	}
	e.Outcome.Passes = []review.PassOutcome{pass}
	return e
}

// github carries out plans.
type github struct {
	Observed
	made int64
}

func (g *github) reconcile(sinks []Sink, e Ending) (made []string) {
	g.Self = us
	p := Reconcile(sinks, e, g.Observed)
	for _, first := range slices.Concat(p.Revoke, p.Tell, p.Grant) {
		for _, w := range append([]Write{first}, first.Then...) {
			made = append(made, strings.TrimSpace(fmt.Sprintf("%s %s%s", w.Action, w.Topic, w.State)))
			g.apply(w)
		}
	}
	return made
}

func (g *github) apply(w Write) {
	post := func(id int64) review.Post {
		return review.Posts([]review.Comment{{ID: id, Author: us, Body: w.Body + "\n" + review.Hide(review.RecordLine, "any")}}, false, us.Is)[0]
	}
	switch g.made++; w.Action {
	case Create:
		g.Posts = append(g.Posts, post(g.made))
	case Edit:
		g.Posts[slices.IndexFunc(g.Posts, func(p review.Post) bool { return p.ID == w.ID })] = post(w.ID)
	case Submit:
		g.Reviews = append(g.Reviews, Review{post(g.made), w.State})
	case Dismiss:
		g.Reviews[slices.IndexFunc(g.Reviews, func(r Review) bool { return r.ID == w.ID })].State = review.Dismissed
	case EnableAutoMerge:
		g.PullRequest.AutoMergeBy = us
	case DisableAutoMerge:
		g.PullRequest.AutoMergeBy = review.User{}
	}
}

func (g *github) expect(t *testing.T, sinks []Sink, e Ending, want ...string) {
	t.Helper()
	if diff := cmp.Diff(want, g.reconcile(sinks, e)); diff != "" {
		t.Error(diff)
	}
}

func accepted() *github {
	g := &github{}
	g.reconcile(everything, ending(Ended, review.Accept, "1"))
	return g
}

func TestGreenIsTakenAwayFirstAndGivenLast(t *testing.T) {
	g := accepted()
	g.expect(t, everything, ending(Ended, review.Reject, "2"),
		"disable auto-merge", "dismiss review", "set status failure",
		"edit comment pass:standard", "create comment aggregate", "fold comment", "submit review CHANGES_REQUESTED")
	g.expect(t, everything, ending(Ended, review.Accept, "3"),
		"edit comment pass:standard", "create comment aggregate", "fold comment",
		"enable auto-merge", "dismiss review", "submit review APPROVED", "set status success")
}

func TestWhatGitHubShowsAlreadyIsNotWrittenAgain(t *testing.T) {
	for _, sinks := range [][]Sink{everything[:5], {Sticky{}}, {Reviews{Alone: true}}} {
		for _, status := range []review.Status{review.Accept, review.Reject, review.Failed} {
			g, e := &github{}, ending(Ended, status, "1")
			if len(g.reconcile(sinks, e)) == 0 {
				t.Errorf("%v say nothing of %s", sinks, status)
			}
			g.expect(t, sinks, e)
		}
	}
}

func TestEachPhaseWritesOnlyWhatItMay(t *testing.T) {
	revoked := []string{"disable auto-merge", "dismiss review"}
	for _, c := range []struct {
		e    Ending
		want []string
	}{
		{ending(Stopped, review.Failed, "2"), nil},
		{ending(Started, review.Failed, "2"), append(revoked, "set status pending")},
		{ending(Running, review.Reject, "2"), []string{"edit comment pass:standard"}},
		{ending(Overtaken, review.Reject, "1"), []string{"create comment pass:standard"}},
		{ending(Overtaken, review.Accept, "2"), nil},
		{ending(Deferred, review.Failed, "2"), []string{"set status pending"}},
		{ending(Retargeted, review.Failed, "1"), append(revoked, "set status error")},
		{ending(NotAdmitted, review.Failed, "2"), append(revoked, "set status error", "create comment status")},
	} {
		accepted().expect(t, everything, c.e, c.want...)
	}
}

func TestAnAcceptanceThatGetsNoGreenSaysWhy(t *testing.T) {
	g := &github{Observed: Observed{Declined: true, SharedWith: []int{9}}}
	g.expect(t, []Sink{AutoMerge{Enable: true}, Sticky{}, Status{}}, ending(Ended, review.Accept, "1"), "set status pending", "create comment aggregate")
	if body := g.Posts[0].Body; !strings.Contains(body, "a person turned it off") || !strings.Contains(body, "#9 has the same head") {
		t.Error(body)
	}
}

func TestSomeoneElsesAutoMergeIsLeftAlone(t *testing.T) {
	for by, sink := range map[review.User]AutoMerge{{ID: 9}: {Enable: true}, us: {}} {
		g := &github{}
		g.PullRequest.AutoMergeBy = by
		g.expect(t, []Sink{sink}, ending(Ended, review.Reject, "1"))
	}
}

func TestOnlyNewsGetsANewComment(t *testing.T) {
	sinks, posted, edited := []Sink{Aggregate{}}, []string{"create comment aggregate", "fold comment"}, []string{"edit comment aggregate"}
	for name, c := range map[string]struct {
		change func(*Ending, *github)
		want   []string
	}{
		"another head":    {func(*Ending, *github) {}, edited},
		"another blocker": {func(e *Ending, _ *github) { e.Outcome.Blockers[0].ID = "new" }, posted},
		"another status":  {func(e *Ending, _ *github) { e.Outcome = e.Outcome.Void(fault.New("no")) }, posted},
		"an edit":         {func(e *Ending, _ *github) { e.Appealed = true }, posted},
		"a rebuttal":      {func(e *Ending, _ *github) { e.Rebuttals = review.Rebuttals{{Text: "no"}} }, posted},
		"a run that takes its own word back": {func(e *Ending, g *github) {
			e.Outcome, g.Written = e.Outcome.Void(fault.New("no")), []int64{g.Posts[0].ID}
		}, edited},
	} {
		t.Run(name, func(t *testing.T) {
			g, e := &github{}, ending(Ended, review.Reject, "1")
			g.reconcile(sinks, e)
			e.PullRequest.Head, e.RoundID = "next", "2"
			c.change(&e, g)
			g.expect(t, sinks, e, c.want...)
			g.expect(t, sinks, e)
		})
	}
}

func TestAThreadIsNotClosedWhileNoPassHasAnsweredForIt(t *testing.T) {
	opening := ending(Ended, review.Reject, "1").threadBody(review.FindingTopic("1"), "", review.Blocking, "")
	threads := []review.Thread{{Comments: []review.Comment{{Author: us, Body: opening}}}}
	g, sinks := &github{Observed: Observed{Discussions: review.Discussions(threads, false, us.Is)}}, []Sink{Threads{}}
	overridden, unasked := ending(Ended, review.Accept, "2"), ending(Ended, review.Accept, "2")
	overridden.Outcome.Basis, unasked.Open = review.Overridden, []review.Finding{{ID: "1"}}
	for _, e := range []Ending{overridden, unasked, ending(Ended, review.Failed, "2"), ending(Overtaken, review.Accept, "2")} {
		g.expect(t, sinks, e)
	}
	g.expect(t, sinks, ending(Ended, review.Accept, "2"), "reply in thread", "resolve thread")
}
