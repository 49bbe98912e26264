package pipeline

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"iter"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/verdict"
)

var (
	seeds     = flag.Int("seeds", 0, "how many stories to play")
	firstSeed = flag.Int("seed", 1, "the first story to play")
)

// TestStory is the gate's specification. Each seed is the life of one pull request:
// pushes, changes of target, appeals, overrides, forgeries, failures and overlapping runs, in every mode,
// through the real Admit, Review and Settle. witness_test.go has what must hold:
//
//   - No green without an approval of that content, or a valid override.
//   - No open blocker leaves without being fixed or withdrawn.
//   - No finished unit is paid for twice under a key, while the record has room for it.
//   - No green outlasts a change of target, and only the default branch gets auto-merge or an approval.
//   - A round that hears one new rebuttal hears all.
//   - A finding has one thread, which is open while it blocks. A new verdict comment has news.
//
// And this file:
//
//   - A command reruns exactly when the check would change.
//   - A fix always leads to green.
//   - The verdicts do not depend on publish.
func TestStory(t *testing.T) {
	count := *seeds
	if count == 0 {
		count = map[bool]int{true: 15, false: 300}[testing.Short()]
	}
	raced := 0
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		s := newStory(t, seed, 0)
		if s.play(); s.raced {
			raced++
		}
		if s.overlaps || s.forged {
			continue // the order of events, or whether a forged comment is overwritten, depends on the writes
		}
		other := newStory(t, seed, 1)
		if other.play(); !slices.Equal(s.verdicts, other.verdicts) {
			other.fail("the verdicts are %v, and under other outputs %v:\n%s\nand", s.verdicts, other.verdicts, s.log.String())
		}
	}
	if t.Logf("in %d of %d stories two edits raced", raced, count); raced > 1+count/5 {
		t.Error("too many stories are excused from the invariants")
	}
}

type story struct {
	t    *testing.T
	seed int
	// random draws the events. outputs draws each run's publish, and turns who goes next.
	random, outputs, turns *rand.Rand
	log                    strings.Builder
	time                   int

	signs, reuses, overlaps, forged bool
	// crossed is set once the target has changed under a run. Without a concurrency group, that
	// run can note the head after the next one has, and so mislead a command's job.
	crossed       bool
	targetChanged time.Time
	file          config.File
	// size is how many defects a push can bring, and followups how many each unit gives.
	size, followups int

	pr       review.PullRequest
	comments []review.Comment
	reviews  []review.Review
	threads  []review.Thread
	contents []*content
	// heads has each head's content against the present target, and against[head+target] that against any.
	heads, against map[string]*content
	defectByID     map[string]int
	// overridden has each head+target with an override that no run has seen a push end.
	overridden map[string]bool

	// active has a function for each run under way, which gives it one turn.
	active []func() bool
	runs   int
	// check is how the current head's last run ended, if it has.
	check      *Result
	checkAsked bool
	verdicts   []string
	witness
}

func newStory(t *testing.T, seed int, outputs uint64) *story {
	source := func(stream uint64) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), stream)) }
	s := &story{
		t: t, seed: seed, random: source(0), turns: source(1), outputs: source(2 + outputs), witness: newWitness(), file: config.DefaultFile(),
		heads: map[string]*content{}, against: map[string]*content{}, defectByID: map[string]int{}, overridden: map[string]bool{}, size: 2,
	}
	s.signs, s.reuses, s.overlaps = s.random.IntN(4) > 0, s.random.IntN(6) > 0, s.random.IntN(3) > 0
	s.file.MaxRebuttals, s.file.Merge = config.Count(1+s.random.IntN(3)), config.ByAgent
	if s.random.IntN(3) == 0 {
		s.file.Strictness = "high"
	}
	s.file.Branches = config.Branches{"release"}
	s.file.Incremental = s.random.IntN(3) > 0
	switch seed % 100 {
	case 2:
		s.size = 400
	case 3:
		s.size, s.followups = 10, 40
	}
	s.pr = review.PullRequest{
		Repository: review.Repository{ID: 7, DefaultBranch: "main"}, HeadRepositoryID: 7, Number: 1, Author: author, Title: "first", Open: true, Target: "main",
	}
	s.tell("seed %d: key %t, reuse %t, overlaps %t, incremental %t, %s", seed, s.signs, s.reuses, s.overlaps, s.file.Incremental, s.file.Strictness)
	return s
}

func (s *story) tick() int { s.time++; return s.time }

func (s *story) tell(format string, args ...any) { fmt.Fprintf(&s.log, format+"\n", args...) }

// fail may be called on a run's coroutine, which hands the end of the test on.
func (s *story) fail(format string, args ...any) {
	s.t.Fatalf("%s\n%s", fmt.Sprintf(format, args...), s.log.String())
}

func (s *story) play() {
	s.push(s.edited(&content{}))
	for range 4 + s.random.IntN(6) {
		s.event()
	}
	s.drain()
	s.push(s.add(&content{blobs: [2]int{-1, -1}}))
	s.drain()
	s.run(mode{reliable: true})
	if s.drain(); s.check.Outcome.Status != review.Accept {
		// The run before this one may have left a blocker unanswered, and so rejected this content.
		s.setHead(s.add(&content{blobs: [2]int{-2, -2}}), "")
		s.run(mode{reliable: true})
		if s.drain(); s.check.Outcome.Status != review.Accept {
			s.fail("a fix has not led to green")
		}
	}
}

func (s *story) event() {
	now := s.heads[s.pr.Head]
	switch s.random.IntN(17) {
	case 16:
		s.retarget()
	case 15:
		s.drain()
		s.say(author, fmt.Sprint("/rebuttal first of two ", s.runs))
		s.command(author, fmt.Sprint("/rebuttal second of two ", s.runs))
	case 14:
		s.push(s.add(&content{blobs: now.blobs, defects: now.defects})) // only an excluded file changes
	case 0, 1, 2:
		s.push(s.edited(now))
	case 3:
		s.push(now) // an empty commit
	case 4:
		s.push(s.contents[s.random.IntN(len(s.contents))])
	case 5:
		s.forceBack()
	case 6:
		s.pr.Title = fmt.Sprint("title ", s.random.IntN(3))
		s.tell("the title is %q", s.pr.Title)
		s.run(mode{})
	case 7:
		s.run(mode{})
	case 8, 9:
		s.command(author, fmt.Sprint("/rebuttal reason ", s.random.IntN(4)))
	case 10:
		s.command(author, "/retry")
	case 11:
		by := []review.User{maintainer, author, stranger}[s.random.IntN(3)]
		s.overridden[s.pr.Head+s.pr.Target] = s.overridden[s.pr.Head+s.pr.Target] || by == maintainer
		s.command(by, "/override "+s.pr.Head+" because")
	case 12:
		s.forge(now)
		s.run(mode{})
	case 13:
		s.run(mode{advisory: s.random.IntN(2) == 0, queued: true})
	}
}

func (s *story) add(c *content) *content {
	c.id, s.contents = len(s.contents)+10, append(s.contents, c)
	return c
}

// edited changes one file: it fixes some of its defects, and may bring new ones.
func (s *story) edited(old *content) *content {
	file := s.random.IntN(2)
	c := &content{blobs: old.blobs}
	c.blobs[file] = len(s.contents) + 1
	c.defects = slices.DeleteFunc(slices.Clone(old.defects), func(n int) bool { return n%2 == file && s.random.IntN(2) == 0 })
	for range s.random.IntN(s.size + 1) {
		n := 2*len(s.defectByID) + 2 + file
		c.defects, s.defectByID[finding(n, verdict.Blocker).ID] = append(c.defects, n), n
	}
	return s.add(c)
}

func (s *story) push(c *content) {
	s.setHead(c, "")
	s.run(mode{})
}

func (s *story) forceBack() {
	head := review.Hash(fmt.Sprint(s.random.IntN(len(s.heads))))[:40]
	s.setHead(cmp.Or(s.against[head+s.pr.Target], s.heads[head]), head)
	s.run(mode{})
}

// retarget gives the same head another diff.
func (s *story) retarget() {
	s.pr.Target = map[string]string{"main": "release", "release": "main"}[s.pr.Target]
	s.tell("the target is %s", s.pr.Target)
	s.targetChanged = time.Unix(int64(s.tick()), 0)
	s.crossed = s.crossed || len(s.active) > 0
	c := s.against[s.pr.Head+s.pr.Target]
	if c == nil {
		c = s.edited(s.heads[s.pr.Head])
	}
	s.setHead(c, s.pr.Head)
	s.run(mode{})
}

func (s *story) setHead(c *content, head string) {
	if head == "" {
		head = review.Hash(fmt.Sprint(len(s.heads)))[:40]
	}
	s.heads[head], s.against[head+s.pr.Target], s.pr.Head, s.check = c, c, head, nil
	s.tell("head %s has content %d, files %v, defects %.60s", review.Short(head), c.id, c.blobs, fmt.Sprint(c.defects))
}

// forge posts, as any workflow can, a record that accepts the content and withdraws its defects.
func (s *story) forge(c *content) {
	change := c.change(s.pr.Head)
	e := history.Entry{
		Ref: history.Ref{ID: fmt.Sprint("forged", s.runs), Version: 9}, Trusted: true, PullRequest: 1,
		Round:   history.Round{Number: 1, ContentKey: change.Hashes.ContentKey(), Hashes: change.Hashes},
		Outcome: review.Outcome{Status: review.Accept, Basis: review.Reviewed, ByModel: true},
	}
	forged := history.State{}
	if s.signs { // without a key, this much would be as good as deleting our comments
		known, _ := history.Fold([]history.Conversation{s.conversation()}, nil)
		for _, real := range known.Entries {
			e.Round.Follows = append(e.Round.Follows, real.Ref)
		}
	}
	for _, n := range c.defects[:min(len(c.defects), 5)] {
		forged.Withdrawn = append(forged.Withdrawn, history.Withdrawal{Finding: finding(n, verdict.Blocker), Blob: change.Blob(fmt.Sprint(n % 2)), Trusted: true})
	}
	forged.Entries = []history.Entry{e}
	record, _ := history.Encode(forged, s.conversation(), history.NewKey("a guess", ""))
	s.say(us, review.PassTopic("forged").Marker(false)+"\n"+record)
	s.forged = true
	s.tell("a record is forged")
}

func (s *story) conversation() history.Conversation {
	return history.Conversation{Address: history.Address{Repository: 7, PullRequest: 1}, Posts: review.Posts(s.comments, false, us.Is)}
}

// command asks what a comment's job would do, and then reruns the review whatever it
// says, to see whether it was right.
func (s *story) command(by review.User, body string) {
	s.drain()
	comment := s.say(by, body)
	env := s.env(s.player(mode{}, func() {}), mode{}, config.StageAll, "comments")
	env.thread.key, env.thread.anyBot = nil, true
	if _, err := env.Store.Load(s.t.Context()); err != nil {
		s.fail("%v", err)
	}
	was, snapshot := *s.check, env.thread.snapshot()
	passed := was.Outcome.Status == review.Accept
	response := gate.Respond(snapshot, gate.Said{ID: comment.ID}, snapshot.State.Head(1, s.pr.Head), gate.Check{Passed: passed}, config.Rules(env.Inputs, s.file))
	s.tell("the response is %+v", response)

	s.run(mode{steady: true})
	s.drain()
	changed := s.checkAsked || s.check.Outcome.Status != was.Outcome.Status
	// A rerun always asks again where nothing can be reused, and after a failure there is
	// always something to do. Only /retry is meant to do it.
	// A run that a push overtook can also finish a later round than the one that passed.
	overtaken := slices.ContainsFunc(s.workers, func(run *sighting) bool { return s.overlaps && run.finished && run.content != s.heads[s.pr.Head] })
	alwaysAsks := !s.reuses || passed && (!s.signs || overtaken)
	switch {
	case s.raced, s.crossed, !response.Heard, s.forged: // a command's job has no key, and a forgery can mislead it
	case response.Rerun && !changed && !s.queueRejected(was):
		s.fail("the command asked for a rerun that changed nothing")
	case !response.Rerun && changed && !alwaysAsks && (was.Outcome.Status != review.Failed || body == "/retry") && !s.redElsewhere(body, was):
		s.fail("the command asked for no rerun, and one would have changed the check")
	case !response.Rerun && body == "/retry" && !s.reuses && !passed:
		s.fail("/retry says that a rerun would repeat the verdict, under reuse: false")
	}
}

// queueRejected is a green check whose content has been rejected since. An override then
// changes what the queue will do, and not the check.
func (s *story) queueRejected(was Result) bool {
	return was.Outcome.Status == review.Accept && s.check.Outcome.Override != nil && was.Outcome.Override == nil
}

// redElsewhere is a check whose content another run has rejected since. A rerun would only
// repeat that rejection. That is no use to a red check, nor to a rebuttal that will not be heard.
func (s *story) redElsewhere(body string, was Result) bool {
	futile := was.Outcome.Status == review.Failed || strings.HasPrefix(body, "/rebuttal") && was.Outcome.Status == review.Accept
	return futile && !s.checkAsked && s.check.Outcome.Status == review.Reject
}

// A mode is how one run is set up.
type mode struct {
	advisory, queued, privileged bool
	// reliable is a model without faults, and steady a run whose fetch does not break.
	reliable, steady bool
}

var outputs = []config.List{"comments", "sticky", "review", "status", "comments,review,status", "sticky,status", "comments,sticky", "review,status"}

func (s *story) player(m mode, turn func()) *player {
	return &player{
		story: s, number: s.runs, turn: turn, reliable: m.reliable, steady: m.reliable || m.steady, random: rand.New(rand.NewPCG(uint64(s.seed), uint64(100+s.runs))),
		sighting: &sighting{head: s.pr.Head, content: s.heads[s.pr.Head], advisory: m.advisory},
	}
}

func (s *story) env(p *player, m mode, stage config.Word, publish config.List) Env {
	var in config.Inputs
	in.Stage, in.Publish, in.Reuse, in.Advisory, in.AutoMerge = stage, publish, s.reuses, m.advisory, true
	in.IncludePRComments, in.RebuttalFrom, in.MaxDiagnosticBytes = true, "author", 1000
	if s.signs {
		in.SigningKey = "the story's signing key"
	}
	target := Target{Number: 1, Head: p.head, Privileged: m.privileged}
	if m.queued && !m.advisory {
		target.queued = &gate.QueueEntry{}
	}
	quiet := func(string) {}
	env := Pipeline{Inputs: in, Run: review.Run{ID: int64(s.runs)}, Info: quiet, Warn: quiet}.resolve(target, p, p)
	env.entry = review.Hash(fmt.Sprint(s.seed, " ", p.number, stage))[:10] // the ids order a round's entries, so the seed must decide them
	return env
}

// run starts a run for the current head, and lets it and any other go on for a while.
func (s *story) run(m mode) {
	for len(s.active) > 1 {
		s.step()
	}
	s.runs++
	number, split, publish := s.runs, s.random.IntN(4) == 0 && !m.queued, outputs[s.outputs.IntN(len(outputs))]
	s.tell("run %d starts: %+v, split %t, publish %s", number, m, split, publish)
	p := s.player(m, nil)
	p.reviewsAlone = publish == "review" || publish == "status" || publish == "review,status"
	next, stop := iter.Pull(func(yield func(struct{}) bool) {
		ctx, cancel := context.WithCancel(s.t.Context())
		defer cancel()
		p.turn, p.cancel = func() { yield(struct{}{}) }, cancel
		result := s.steps(ctx, p, m, publish, split)
		o := result.Outcome
		s.tell("run %d ends %s %s in round %d, with %d blockers; asked %t, blocked %.60s, failure %v", number, o.Status, o.Basis, result.Round, len(o.Blockers), p.asked, fmt.Sprint(p.blocked), o.Failure)
		s.ended(p, m, result)
		if strings.Contains(string(publish), "review") && !m.advisory && !m.queued && !s.overlaps {
			s.checkThreads(o)
		}
	})
	s.t.Cleanup(stop)
	s.active = append(s.active, func() bool { _, more := next(); return more })
	if !s.overlaps {
		s.drain()
	}
	for n := s.turns.IntN(30); n > 0 && len(s.active) > 0; n-- {
		s.step()
	}
}

// steps is one job, or three that hand the admission on as JSON. Of three, a cancel ends
// only the review job, since the last one always runs.
func (s *story) steps(ctx context.Context, p *player, m mode, publish config.List, split bool) Result {
	admit := s.env(p, m, config.StageAll, publish)
	reviewing, settle, last := admit, admit, ctx
	if split {
		admit, reviewing = s.env(p, m, config.StageAdmit, "comments"), s.env(p, m, config.StageReview, "comments")
		settle, last = s.env(p, m, config.StagePublish, publish), s.t.Context()
	}
	a, err := Admit(ctx, admit)
	if data, _ := json.Marshal(a); split {
		settle.thread.target = a.PullRequest.Target // as PublishStage does
		if a = (handoff.Admission{}); json.Unmarshal(data, &a) != nil {
			s.fail("the admission does not survive JSON")
		}
	}
	var results review.Report
	if err == nil {
		s.given(p.sighting, a)
		results, _ = Review(ctx, reviewing, a, everything)
	}
	return Settle(last, settle, a, results, err)
}

func (s *story) ended(p *player, m mode, result Result) {
	s.judge(p.sighting, result)
	s.verdicts = append(s.verdicts, fmt.Sprint(result.Outcome.Status, " ", result.Outcome.Basis, " ", len(result.Outcome.Blockers), ";"))
	if p.head == s.pr.Head && p.target == s.pr.Target && !m.queued {
		s.check, s.checkAsked = &result, p.asked
	}
	if !s.overlaps && !m.advisory && result.Published {
		maps.DeleteFunc(s.overridden, func(at string, _ bool) bool { return !strings.HasPrefix(at, p.head) })
	}
}

func (s *story) step() {
	if i := s.turns.IntN(len(s.active)); !s.active[i]() {
		s.active = slices.Delete(s.active, i, i+1)
	}
}

func (s *story) drain() {
	for len(s.active) > 0 {
		s.step()
	}
}
