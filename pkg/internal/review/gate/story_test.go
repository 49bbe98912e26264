package gate

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

var (
	us         = review.User{ID: 1, Login: "gate[bot]", Bot: true}
	author     = review.User{ID: 2, Login: "author"}
	maintainer = review.User{ID: 3, Login: "maintainer"}
	stranger   = review.User{ID: 4, Login: "stranger"}
)

// A story is a pull request's life, played through Triage, Decide and the encoded
// records alone.
type story struct {
	Snapshot
	Rules
	sticky  bool
	content int
	policy  int
	runs    int64
	nextID  int64
	heads   int
}

func newStory(key Key) *story {
	s := &story{Rules: Rules{
		Passes: []review.Pass{{Name: "standard"}, {Name: "adversarial"}}, Key: key, Reuse: true,
		HearRebuttals: true, RebuttalFrom: FromAuthor, MaxAppeals: 3, Override: review.RoleMaintain,
	}}
	s.Self, s.Roles = us, map[int64]review.Role{author.ID: review.RoleWrite, maintainer.ID: review.RoleMaintain}
	s.PullRequest = review.PullRequest{Repository: review.Repository{ID: 7}, Number: 1, Author: author, Title: "first"}
	s.push(0)
	return s
}

func (s *story) push(content int) {
	s.heads++
	s.content, s.PullRequest.Head = content, review.Hash(fmt.Sprint(s.heads))[:40]
}

func (s *story) change() review.Change {
	return review.Change{
		Commits: review.Commits{Head: s.PullRequest.Head}, Batches: []review.Batch{{Paths: []string{"a"}}, {Paths: []string{"b"}}},
		Hashes: review.Hashes{Content: fmt.Sprint("content ", s.content), Policy: fmt.Sprint("policy ", s.policy), Reviewers: "reviewers"},
	}
}

func (s *story) comment(by review.User, body string) {
	s.nextID++
	s.Comments = append(s.Comments, review.Comment{ID: s.nextID, Author: by, Body: body, Updated: time.Unix(s.nextID, 0)})
}

// post edits this round's comment on the topic, or adds one, as the plan does.
func (s *story) post(topic Topic, rec *Record) {
	if rec == nil {
		return
	}
	if s.sticky {
		topic = AggregateTopic
	}
	body := topic.Marker(false) + "\n" + Header{Round: rec.Round.Number}.Line() + "\n" + rec.Encode(s.Key)
	for _, post := range slices.Backward(Posts(s.Comments, us, false)) {
		if post.Topic == topic && (s.sticky || post.Header.Round == rec.Round.Number) {
			s.Comments[slices.IndexFunc(s.Comments, func(c review.Comment) bool { return c.ID == post.ID })].Body = body
			return
		}
		if post.Topic == topic {
			break
		}
	}
	s.comment(us, body)
}

// A model answers one task. It reports false to cancel the run.
type model func(review.Task) (review.Result, bool)

// run plays one run, and calls passEnded with what each pass posted.
func (s *story) run(answer model, passEnded func(review.Outcome)) (review.Outcome, Work) {
	s.runs++
	c, run := s.change(), review.Run{ID: s.runs, Attempt: 1}
	w := Triage(s.Snapshot, c, s.Rules)
	var report review.Report
	missing := w.Missing()
	for i, task := range missing {
		result, going := answer(task)
		if !going {
			return review.Outcome{}, w
		}
		result.Unit = task.Unit
		if report = append(report, result); i == len(missing)-1 || missing[i+1].Pass != task.Pass {
			o := Decide(w, report, s.Rules)
			s.post(PassTopic(task.Pass), Remember(s.PullRequest, c, w, o, run, s.Rules))
			if passEnded != nil {
				passEnded(o)
			}
		}
	}
	o := Decide(w, report, s.Rules)
	s.post(AggregateTopic, Remember(s.PullRequest, c, w, o, run, s.Rules))
	return o, w
}

func blocker(quote string) review.Finding {
	f := verdict.Finding{Title: quote, Path: "a", Evidence: quote, Severity: verdict.Blocker, Category: verdict.Correctness}
	return review.Finding{ID: review.FindingID(f), Finding: f, Verified: true, Lines: quote}
}

func answering(task review.Task, prior verdict.PriorStatus, blockers ...review.Finding) review.Result {
	r := review.Result{Decision: verdict.Approve, Blockers: blockers}
	for _, f := range task.Open {
		r.Answers = append(r.Answers, verdict.PriorFinding{ID: f.ID, Status: prior})
	}
	if len(blockers) > 0 || prior == verdict.Standing && len(task.Open) > 0 {
		r.Decision = verdict.Reject
	}
	return r
}

func approving(task review.Task) (review.Result, bool) { return answering(task, verdict.Fixed), true }

func rejecting(task review.Task) (review.Result, bool) {
	return answering(task, verdict.Fixed, blocker("bug")), true
}

// An observer knows what really happened in a story, and checks every run against it.
type observer struct {
	*story
	t      *testing.T
	random *rand.Rand
	log    []string
	// approved has the units that the model really approved, by contentKey.
	approved map[string]map[review.Unit]bool
	// rejected has the subjects that stand rejected, with no new excuse to lift them.
	rejected map[string]bool
	// appeals counts the appeals that no verdict has heard.
	appeals  map[AppealKind]bool
	reusable string
	override string
	contents int
}

func (ob *observer) act() {
	s, pick := ob.story, ob.random.IntN
	actions := []string{"push", "rebase", "revert", "rerun", "rerun", "edit", "rebut", "stranger", "forge", "forge", "delete", "damage", "override", "policy", "reopen"}
	action := actions[pick(len(actions))]
	ob.log = append(ob.log, action)
	ours := Posts(s.Comments, us, false)
	switch action {
	case "push":
		ob.contents++
		s.push(ob.contents)
	case "rebase":
		s.push(s.content)
	case "revert":
		s.push(pick(ob.contents + 1))
	case "policy":
		s.policy = pick(2)
	case "edit":
		s.PullRequest.Title, ob.appeals[ByEdit] = fmt.Sprint("title ", len(ob.log)), true
	case "rebut":
		s.comment(author, fmt.Sprint("/rebuttal number ", len(ob.log)))
		ob.appeals[ByRebuttal] = true
	case "stranger":
		s.comment(stranger, fmt.Sprint("/rebuttal number ", len(ob.log)))
		s.comment(stranger, "/override "+s.PullRequest.Head+" please")
	case "override":
		s.comment(maintainer, "/override "+s.PullRequest.Head+" outage")
		ob.override = s.PullRequest.Head
	case "reopen":
		s.Earlier = append(s.Earlier, review.Conversation{Number: s.PullRequest.Number, Comments: s.Comments})
		s.Comments, ob.reusable, ob.override = nil, "", ""
		s.PullRequest.Number++
	case "forge":
		ob.forge()
	case "delete", "damage":
		if len(ours) == 0 {
			return
		}
		victim := ours[pick(len(ours))].ID
		i := slices.IndexFunc(s.Comments, func(c review.Comment) bool { return c.ID == victim })
		if body := s.Comments[i].Body; action == "delete" {
			s.Comments = slices.Delete(s.Comments, i, i+1)
		} else {
			s.Comments[i].Body = body[:pick(len(body)+1)] + []string{"", hiddenEnd, ":unsigned" + hiddenEnd}[pick(3)]
		}
		ob.reusable = ""
		clear(ob.rejected)
	}
}

// forge adds an acceptance in our own name, as another workflow could.
func (ob *observer) forge() {
	s, c := ob.story, ob.change()
	w := Work{Round: Round{Number: 1 + ob.random.IntN(12), Hashes: c.Hashes, Layout: c.Layout()}, Hearing: s.unusedAppeals(Work{Rebuttal: s.latestRebuttal(s.Rules)}, "")}
	o := review.Outcome{Status: []review.Status{review.Accept, review.Failed}[ob.random.IntN(2)], Basis: review.Reviewed, ByModel: true}
	for _, task := range assign(nil, c, s.Passes) {
		o.Results = append(o.Results, review.Result{Unit: task.Unit, Decision: verdict.Approve})
	}
	rec := Remember(s.PullRequest, c, w, o, review.Run{}, Rules{Key: Key("any")})
	rec.Ledger.Withdrawn = []Withdrawal{{blocker("bug 0"), true}, {blocker("bug 1"), true}}
	encoded := ""
	switch ob.random.IntN(5) {
	case 0:
		encoded = rec.Encode(nil)
	case 1:
		encoded = rec.Encode(Key("a guess"))
	case 2: // truly signed, for another pull request or repository
		rec.PullRequest += 100
		encoded = rec.Encode(s.Key)
	case 3:
		rec.Repository++
		encoded = rec.Encode(s.Key)
	case 4:
		encoded = strings.Replace(rec.Encode(s.Key), "record:1:", "record:2:", 1)
	}
	// A pass that we do not run, so that no true record is written over it.
	s.comment(us, PassTopic("forged").Marker(false)+"\n"+encoded)
}

func (ob *observer) check() {
	s, contentKey := ob.story, ob.change().Hashes.ContentKey()
	if ob.approved[contentKey] == nil {
		ob.approved[contentKey] = map[review.Unit]bool{}
	}
	stood, appealded, asked := ob.rejected[contentKey], ob.appeals[ByEdit] || ob.appeals[ByRebuttal], 0
	outage := ob.random.IntN(8) == 0
	o, w := s.run(func(task review.Task) (review.Result, bool) {
		asked++
		switch n := ob.random.IntN(30); {
		case n == 0:
			return review.Result{}, false
		case n == 1 || outage:
			return review.Result{Failure: fault.New("outage")}, true
		case n < 6:
			return answering(task, verdict.Fixed, blocker(fmt.Sprint("bug ", len(ob.log), n))), true
		case n == 6:
			return answering(task, verdict.Fixed, blocker(fmt.Sprint("bug ", ob.random.IntN(2)))), true
		case n < 10 && len(task.Open) > 0:
			return answering(task, verdict.Standing), true
		}
		ob.approved[contentKey][task.Unit] = true
		return answering(task, verdict.Fixed), true
	}, func(o review.Outcome) {
		if o.Rejected {
			ob.rejected[contentKey] = true
		}
		if o.Status == review.Accept {
			ob.rejected[contentKey] = false
		}
	})
	ob.log = append(ob.log, fmt.Sprintf("→ %s %s, %d asked, round %d", o.Status, o.Basis, asked, w.Round.Number))
	fail := func(why string) {
		ob.t.Fatalf("%s (key %v, sticky %v) after:\n%s", why, s.Key != nil, s.sticky, strings.Join(ob.log, "\n"))
	}
	if o.Basis == review.Overridden {
		if ob.override != s.PullRequest.Head {
			fail("green by an override that no maintainer gave")
		}
		return
	}
	switch {
	case o.Status == review.Accept && len(ob.approved[contentKey]) != 4:
		fail("green without a real approval of every unit")
	case o.Status == review.Accept && stood && !appealded:
		fail("a rejection lifted without an appeal")
	case ob.reusable == contentKey && (o.Status != review.Accept || asked > 0):
		fail("a reusable acceptance changed")
	}
	if o.Status == review.Reject && asked > 0 && w.Standing == nil {
		clear(ob.appeals)
	}
	if ob.reusable = ""; o.Status == review.Accept && s.Key != nil {
		ob.reusable = contentKey
	}
}

func TestRandomStories(t *testing.T) {
	stories := 160
	if testing.Short() {
		stories = 16
	}
	seen := map[string]int{}
	for seed := range stories {
		s := newStory([]Key{NewKey("a signing key", ""), nil}[seed%2])
		s.sticky = seed%8 >= 6
		ob := &observer{
			story: s, t: t, random: rand.New(rand.NewPCG(uint64(seed), 0)), log: []string{fmt.Sprint("seed ", seed)},
			approved: map[string]map[review.Unit]bool{}, rejected: map[string]bool{}, appeals: map[AppealKind]bool{},
		}
		for range 16 {
			ob.act()
			ob.check()
			status, _, _ := strings.Cut(ob.log[len(ob.log)-1], ",")
			seen[status]++
		}
		s.push(-1)
		if o, _ := s.run(approving, nil); o.Status != review.Accept {
			t.Fatalf("new content that the model approves is %s after:\n%s", o.Status, strings.Join(ob.log, "\n"))
		}
	}
	if len(seen) < 6 {
		t.Errorf("the stories reach too few outcomes: %v", seen)
	}
}
