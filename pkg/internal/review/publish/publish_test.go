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
	for _, w := range slices.Concat(p.Revoke, p.Tell, p.Grant) {
		made = append(made, strings.TrimSpace(fmt.Sprintf("%s %s%s", w.Action, w.Topic, w.State)))
		g.apply(w)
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
		"create comment pass:standard", "create comment aggregate", "fold comment", "fold comment", "submit review CHANGES_REQUESTED")
	g.expect(t, everything, ending(Ended, review.Accept, "3"),
		"create comment pass:standard", "create comment aggregate", "fold comment", "fold comment",
		"enable auto-merge", "dismiss review", "submit review APPROVED", "set status success")
}

func TestWhatGitHubShowsAlreadyIsNotWrittenAgain(t *testing.T) {
	for _, sinks := range [][]Sink{everything[:5], {Sticky{}}, {Reviews{Instead: Aggregate{}}}} {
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
		{ending(Running, review.Reject, "2"), []string{"create comment pass:standard"}},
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
