package gate

import (
	"fmt"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/verdict"
)

// These tests take the rules one at a time. The story test, in package pipeline, mixes them.

var (
	author     = review.User{ID: 2, Login: "author"}
	maintainer = review.User{ID: 3, Login: "maintainer"}
)

// A pull is a pull request of two files, each a batch, with its history.
type pull struct {
	Snapshot
	Rules
	blobs [2]int
	runs  int
}

func newPull() *pull {
	p := &pull{Rules: Rules{
		Passes: []review.Pass{{Name: "standard"}, {Name: "adversarial"}}, Reuse: true,
		HearRebuttals: true, RebuttalFrom: FromAuthor, MaxAppeals: 1, Override: review.RoleMaintain,
	}}
	p.Roles = map[int64]review.Role{author.ID: review.RoleWrite, maintainer.ID: review.RoleMaintain}
	p.PullRequest = review.PullRequest{Number: 1, Author: author, Open: true, Head: review.Hash("head")[:40]}
	return p
}

func (p *pull) say(by review.User, body string) {
	p.Comments = append(p.Comments, review.Comment{ID: int64(len(p.Comments) + 1), Author: by, Body: body})
}

func (p *pull) change() review.Change {
	c := review.Change{Commits: review.Commits{Head: p.PullRequest.Head}, Hashes: review.Hashes{Content: fmt.Sprint(p.blobs), Reviewers: "reviewers"}}
	for i, path := range []string{"a", "b"} {
		c.Files = append(c.Files, review.File{New: review.Side{Path: path, Blob: fmt.Sprint(p.blobs[i])}})
		c.Batches = append(c.Batches, review.Batch{Paths: []string{path}, Digest: fmt.Sprint(path, p.blobs[i])})
	}
	return c
}

func (p *pull) situation() Situation {
	p.runs++
	return Situation{PullRequest: p.PullRequest, Entry: fmt.Sprint(p.runs), Rebuttals: p.Rebuttals(p.Rules), Override: FindOverride(p.Snapshot, p.Rules)}.Of(p.change())
}

type model func(review.Task) review.Result

// run returns the outcome, and how many units were asked for.
func (p *pull) run(answer model) (o review.Outcome, asked int) {
	in := p.situation()
	step := Next(p.State, in, p.Rules)
	if step.Work != nil {
		var report review.Report
		for _, task := range step.Work.Missing() {
			report = append(report, answer(task))
		}
		o, asked = Decide(*step.Work, report, p.Rules), len(report)
		p.State = p.State.Join(Remember(in, *step.Work, o))
		if step = Next(p.State, in, p.Rules); step.Work != nil {
			return o, asked
		}
	}
	p.State = p.State.Join(step.News)
	return step.Outcome, asked
}

func blocker(quote string) review.Finding {
	f := verdict.Finding{Title: quote, Path: "a", Evidence: quote, Severity: verdict.Blocker, Category: verdict.Correctness}
	return review.Finding{ID: review.FindingID(f), Finding: f, Verified: true, Lines: quote}
}

// answering gives that answer for each open blocker, and has the first unit raise the others.
func answering(status verdict.PriorStatus, raised ...review.Finding) model {
	return func(task review.Task) review.Result {
		r := review.Result{Unit: task.Unit, Decision: verdict.Approve}
		for _, f := range task.Open {
			r.Answers = append(r.Answers, verdict.PriorFinding{ID: f.ID, Status: status})
		}
		if task.Unit == (review.Unit{Pass: "standard", Batch: 1}) {
			r.Blockers = raised
		}
		if len(r.Blockers) > 0 || status == verdict.Standing && len(task.Open) > 0 {
			r.Decision = verdict.Reject
		}
		return r
	}
}

// failing has the adversarial pass fail.
func failing(m model) model {
	return func(task review.Task) review.Result {
		if task.Pass == "adversarial" {
			return review.Result{Unit: task.Unit, Failure: fault.New("down")}
		}
		return m(task)
	}
}

var approving, rejecting = answering(verdict.Fixed), answering(verdict.Standing, blocker("bug"))

func (p *pull) expect(t *testing.T, m model, want string) {
	t.Helper()
	o, asked := p.run(m)
	if got := fmt.Sprintf("%s %s, %d asked", o.Status, o.Basis, asked); got != want {
		t.Fatalf("%s, want %s", got, want)
	}
}

func (p *pull) distrust() {
	for i := range p.State.Entries {
		p.State.Entries[i].Trusted = false
	}
	for i := range p.State.Withdrawn {
		p.State.Withdrawn[i].Trusted = false
	}
}

func TestTheZeroSituationIsRefused(t *testing.T) {
	if step := Next(history.State{}, Situation{}.Of(review.Change{}), Rules{}); step.Work != nil || step.Outcome.Status != review.Failed {
		t.Errorf("%+v", step)
	}
}

func TestOnlyWhatIsTrustedCountsInAChangesFavour(t *testing.T) {
	p := newPull()
	p.expect(t, failing(approving), "FAILED , 4 asked")
	p.expect(t, approving, "ACCEPT reviewed, 2 asked")
	p.expect(t, rejecting, "ACCEPT reused, 0 asked")
	p.distrust()
	p.expect(t, failing(approving), "FAILED , 4 asked")
	p.distrust()
	p.expect(t, failing(rejecting), "FAILED , 4 asked")
	p.distrust()
	p.expect(t, approving, "REJECT reviewed, 2 asked")
	if open := p.State.Open(); open[len(open)-1].Trusted {
		t.Error("an entry that rests on untrusted results is trusted")
	}
}

func TestAnAppealIsHeardOnceAndWithinItsAllowance(t *testing.T) {
	p := newPull()
	p.expect(t, rejecting, "REJECT reviewed, 4 asked")
	p.say(author, "/rebuttal one")
	p.expect(t, failing(answering(verdict.Withdrawn)), "FAILED , 4 asked")
	p.expect(t, func(task review.Task) review.Result {
		return review.Result{Unit: task.Unit, Decision: verdict.Reject, Blockers: []review.Finding{blocker("bug")}}
	}, "REJECT reviewed, 2 asked")
	p.expect(t, approving, "REJECT reused, 0 asked")
	p.say(author, "/rebuttal two")
	p.expect(t, approving, "REJECT reused, 0 asked")
	p.PullRequest.Body = "An explanation."
	p.expect(t, answering(verdict.Withdrawn), "ACCEPT reviewed, 4 asked")
	p.expect(t, rejecting, "ACCEPT reused, 0 asked")
}

func TestAWithdrawalBindsOnlyForTheSameDefect(t *testing.T) {
	blamed, graver := blocker("bug"), blocker("bug")
	blamed.FromLatestPush, graver.Category = true, verdict.Security
	for name, c := range map[string]struct {
		file     int
		again    review.Finding
		distrust bool
		want     review.Status
	}{
		"another file changes": {1, blocker("bug"), false, review.Accept},
		"its file changes":     {0, blocker("bug"), false, review.Reject},
		"the push is blamed":   {1, blamed, false, review.Reject},
		"it is now security":   {1, graver, false, review.Reject},
		"it is not trusted":    {1, blocker("bug"), true, review.Reject},
	} {
		p := newPull()
		p.run(rejecting)
		p.say(author, "/rebuttal it is guarded")
		p.run(answering(verdict.Withdrawn))
		if p.blobs[c.file]++; c.distrust {
			p.distrust()
		}
		if o, _ := p.run(answering(verdict.Fixed, c.again)); o.Status != c.want {
			t.Errorf("%s: %s", name, o.Status)
		}
	}
}

func TestGoingBackOpensTheBlockersAgain(t *testing.T) {
	p := newPull()
	p.run(rejecting)
	p.blobs[0]++
	p.run(approving)
	p.blobs[0]--
	p.expect(t, approving, "REJECT reused, 0 asked")
	p.blobs[1]++
	p.expect(t, answering(verdict.Standing), "REJECT reviewed, 4 asked")
}

func TestALostBlockerLeavesOnlyTheOverride(t *testing.T) {
	p := newPull()
	p.run(rejecting)
	p.State.Entries[0].Lost = 1
	p.blobs[0]++
	p.expect(t, approving, "FAILED , 0 asked")
	p.say(maintainer, "/override "+p.PullRequest.Head+" read by hand")
	p.expect(t, approving, "ACCEPT override, 0 asked")
}

func TestDecideInsistsOnEveryUnit(t *testing.T) {
	p := newPull()
	w := *Next(p.State, p.situation(), p.Rules).Work
	var whole review.Report
	for _, task := range w.Tasks {
		whole = append(whole, approving(task))
	}
	if o := Decide(w, whole, p.Rules); o.Status != review.Accept {
		t.Fatalf("a whole report is %s", o.Status)
	}
	first := whole[0].Unit
	for name, results := range map[string]review.Report{
		"missing":             nil,
		"doubled":             {whole[0], whole[0]},
		"empty":               {{Unit: first}},
		"failed":              {{Unit: first, Decision: verdict.Approve, Failure: fault.New("late")}},
		"approves a blocker":  {{Unit: first, Decision: verdict.Approve, Blockers: []review.Finding{blocker("x")}}},
		"rejects for nothing": {{Unit: first, Decision: verdict.Reject, Answers: []verdict.PriorFinding{{ID: "x", Status: verdict.Standing}}}},
	} {
		if o := Decide(w, append(results, whole[1:]...), p.Rules); o.Status != review.Failed {
			t.Errorf("a result that is %s gives %s", name, o.Status)
		}
	}
	if o := Decide(Work{}, nil, Rules{}); o.Status != review.Failed {
		t.Errorf("no work at all gives %s", o.Status)
	}
}

func TestBlockersGoToTheirPassAndToTheBatchWithTheirLine(t *testing.T) {
	raised := func(name, path string, line int, pass string) review.Finding {
		f := blocker(name)
		f.Path, f.Line, f.Passes, f.Static = path, line, []string{pass}, name == "cycle"
		return f
	}
	p := position{Rules: Rules{Passes: []review.Pass{{Name: "imports", Engine: review.StaticEngine}, {Name: "standard"}, {Name: "adversarial"}}}}
	p.Change = &review.Change{Batches: []review.Batch{{Paths: []string{"a", "b"}, Ends: map[string]int{"b": 100}}, {Paths: []string{"b"}}}}
	p.Traces.Places = map[string]Place{blocker("moved").ID: {"b", 101}}
	var got []string
	for _, task := range p.assign(*p.Change, []review.Finding{
		raised("early", "b", 100, "adversarial"), raised("late", "b", 101, "adversarial"), raised("moved", "b", 1, "adversarial"), raised("outside", "c", 1, "adversarial"),
		raised("orphan", "b", 200, "dropped"), raised("cycle", "b", 200, "imports"), raised("a model's", "a", 1, "imports"),
	}) {
		for _, f := range task.Open {
			got = append(got, fmt.Sprintf("%s: %s", task.Unit, f.Title))
		}
	}
	want := []string{
		"imports, batch 1: cycle", "standard, batch 1: a model's", "standard, batch 2: orphan",
		"adversarial, batch 1: early", "adversarial, batch 1: outside", "adversarial, batch 2: late", "adversarial, batch 2: moved",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestAShortIDDoesNotPassASecondHeadThatSharesIt(t *testing.T) {
	p := newPull()
	p.Roles[author.ID] = review.RoleNone
	first := p.PullRequest.Head
	p.State = p.State.Noting(history.Head{SHA: first})
	p.say(maintainer, "/override "+review.Short(first)+" fine")
	p.say(maintainer, "/review "+review.Short(first))
	check := func(want bool) {
		t.Helper()
		if overridden, vouched := FindOverride(p.Snapshot, p.Rules) != nil, p.Vouched(); overridden != want || vouched != want {
			t.Errorf("overridden %v and vouched %v, want %v", overridden, vouched, want)
		}
	}
	check(true)
	p.PullRequest.Head = review.Short(first) + review.Hash("twin")[:28]
	check(false)
	p.State = p.State.Join(EndedOverrides(p.Snapshot))
	p.say(maintainer, "/override "+p.PullRequest.Head+" fine")
	p.say(maintainer, "/review "+p.PullRequest.Head)
	check(true)
}

func TestAWithdrawalDoesNotAnswerTheStaticPass(t *testing.T) {
	p := newPull()
	p.Passes = append(p.Passes, review.Pass{Name: "architecture", Engine: review.StaticEngine})
	p.expect(t, rejecting, "REJECT reviewed, 5 asked")
	p.say(author, "/rebuttal It is safe.")
	p.expect(t, answering(verdict.Withdrawn), "ACCEPT reviewed, 5 asked")
	p.blobs[1]++
	p.expect(t, func(task review.Task) review.Result {
		if task.Pass != "architecture" {
			return approving(task)
		}
		return review.Result{Unit: task.Unit, Engine: review.StaticEngine, Decision: verdict.Reject, Blockers: []review.Finding{blocker("bug")}}
	}, "REJECT reviewed, 5 asked")
}

func TestNoAcceptanceIsCarriedPastAnOverlappingRejection(t *testing.T) {
	p := newPull()
	p.Incremental = true
	p.expect(t, rejecting, "REJECT reviewed, 4 asked")
	rejection := p.State
	p.State = history.State{}
	p.expect(t, approving, "ACCEPT reviewed, 4 asked")
	p.State = p.State.Join(rejection)
	push := &review.Push{Hashes: p.change().Hashes}
	p.blobs[0]++
	in := p.situation()
	in.Push = push
	if step := Next(p.State, in, p.Rules); step.Work == nil || len(step.Work.Tasks[0].Open) != 1 {
		t.Fatalf("the blocker is put to no pass; the outcome is %s", step.Outcome.Status)
	}
}
