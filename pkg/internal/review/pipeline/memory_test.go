package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/verdict"
)

// This file is the story's stage: a pull request in memory, and a scripted model.

var (
	us         = review.User{ID: 1, Login: "gate[bot]", Bot: true}
	author     = review.User{ID: 2, Login: "author"}
	maintainer = review.User{ID: 3, Login: "maintainer"}
	stranger   = review.User{ID: 4, Login: "stranger"}

	bothPasses = []review.Pass{{Name: "standard", Engine: "scripted"}, {Name: "adversarial", Engine: "scripted"}}
)

// A content is a version of two files, "0" and "1", each a batch. Defect n is in file n%2.
type content struct {
	id      int
	blobs   [2]int
	defects []int
}

func (c *content) change(head string) review.Change {
	change := review.Change{
		Commits: review.Commits{Policy: "base", Base: "base", Head: head},
		Hashes:  review.Hashes{Content: fmt.Sprint("content ", c.id), Policy: "policy", Reviewers: "reviewers"},
	}
	for file, blob := range c.blobs {
		path := fmt.Sprint(file)
		change.Files = append(change.Files, review.File{New: review.Side{Path: path, Blob: fmt.Sprint(blob)}})
		change.Batches = append(change.Batches, review.Batch{Paths: []string{path}, Digest: fmt.Sprint(file, blob)})
	}
	return change
}

// finding reports defect n, in words that do not compress.
func finding(n int, severity verdict.Severity) review.Finding {
	f := verdict.Finding{
		Title: fmt.Sprint("Defect ", n), Severity: severity, Category: verdict.Correctness, Path: fmt.Sprint(n % 2), Line: n, EndLine: n,
		Evidence: review.Hash("quote", fmt.Sprint(n)), Explanation: review.Hash("why", fmt.Sprint(n)) + review.Hash("how", fmt.Sprint(n)),
	}
	return review.Finding{ID: review.FindingID(f), Finding: f, Verified: true, Lines: fmt.Sprint(n)}
}

func defectOf(f review.Finding) (n int) {
	_, _ = fmt.Sscanf(f.Title, "Defect %d", &n) // the story wrote it
	return n
}

// A player is one run's Host and Code. It lets the other run have a turn before each
// read, write and model call.
type player struct {
	*story
	*sighting
	number int
	random *rand.Rand
	turn   func()
	cancel context.CancelFunc
	// reliable is a model that neither fails nor overlooks anything.
	reliable bool
	// steady is set if its fetch does not break.
	steady bool
}

func (p *player) PullRequest(context.Context) (review.PullRequest, error) {
	if p.turn(); p.target == "" {
		p.target, p.content = p.pr.Target, cmp.Or(p.against[p.head+p.pr.Target], p.content)
	}
	p.lastTarget = p.pr.Target
	return p.pr, nil
}

func (p *player) Comments(context.Context) ([]review.Comment, error) {
	p.turn()
	p.tell("    run %d reads", p.number)
	p.read, p.waited = slices.Clone(p.comments), false
	return slices.Clone(p.comments), nil
}

func (p *player) Conversation(ctx context.Context, _ review.PullRequest) (Conversation, error) {
	comments, err := p.Comments(ctx)
	p.loads = append(p.loads, p.tick())
	roles := map[int64]review.Role{author.ID: review.RoleWrite, maintainer.ID: review.RoleMaintain}
	return Conversation{Self: us, Comments: comments, Reviews: slices.Clone(p.reviews), Threads: slices.Clone(p.threads), TargetChanged: p.targetChanged, Roles: roles}, err
}

func (p *player) Others(context.Context) ([]review.PullRequest, error)       { return nil, nil }
func (p *player) Declined(context.Context, review.PullRequest) (bool, error) { return false, nil }

func (p *player) Write(_ context.Context, _ review.PullRequest, w publish.Write) (made review.Comment, _ error) {
	p.turn()
	p.tell("    run %d: %s %s", p.number, w, w.Topic)
	if len(w.Body) > review.MaxComment {
		p.fail("a comment has %d characters", len(w.Body))
	}
	switch w.Action {
	case publish.Create:
		p.posted(p.sighting, w)
		made = p.say(us, w.Body)
	case publish.Edit:
		i := slices.IndexFunc(p.comments, func(c review.Comment) bool { return c.ID == w.ID })
		p.overwrite(p.sighting, p.comments[i])
		p.comments[i].Body = w.Body
		made = p.comments[i]
	case publish.Submit:
		made = review.Comment{ID: int64(p.tick()), Author: us, Body: w.Body}
		p.reviews = append(p.reviews, review.Review{Comment: made, State: w.State})
		for _, c := range w.Inline {
			id := p.tick()
			p.threads = append(p.threads, review.Thread{NodeID: fmt.Sprint(id), Comments: []review.Comment{{ID: int64(id), Author: us, Body: c.Body}}})
		}
	case publish.Answer:
		t := &p.threads[slices.IndexFunc(p.threads, func(t review.Thread) bool { return t.Comments[0].ID == w.ID })]
		t.Comments = append(slices.Clip(t.Comments), review.Comment{ID: int64(p.tick()), Author: us, Body: w.Body})
	case publish.Resolve, publish.Unresolve:
		p.threads[slices.IndexFunc(p.threads, func(t review.Thread) bool { return t.NodeID == w.NodeID })].Resolved = w.Action == publish.Resolve
	case publish.Dismiss:
		p.reviews[slices.IndexFunc(p.reviews, func(r review.Review) bool { return r.ID == w.ID })].State = review.Dismissed
	case publish.EnableAutoMerge:
		p.pr.AutoMergeBy = us
	case publish.DisableAutoMerge:
		p.pr.AutoMergeBy = review.User{}
	}
	if w.Action == publish.EnableAutoMerge || w.State == "success" || w.State == "APPROVED" {
		if p.granted = true; p.target != "main" && w.State != "success" {
			p.fail("%s, for a pull request into %s", w, p.target)
		}
	}
	if w.Topic.HoldsRecord() {
		p.recorded(p.sighting)
	}
	p.waited = p.waited || w.Topic != review.OverflowTopic
	return made, nil
}

func (p *player) Open(context.Context, review.PullRequest, bool) (config.File, error) {
	return p.file, nil
}

func (p *player) Peek(context.Context, review.PullRequest) (config.File, error) { return p.file, nil }

func (p *player) Compare(context.Context, review.PullRequest, history.State) (Comparison, error) {
	if !p.steady && p.random.IntN(25) == 0 {
		return Comparison{}, fault.New("the fetch broke")
	}
	return Comparison{Change: p.content.change(p.head), Passes: bothPasses, Anchors: map[string][]review.Span{"0": {{Last: 1 << 30}}, "1": {{Last: 1 << 30}}}}, nil
}

// Push fails now and then, as for a head that cannot be fetched.
func (p *player) Push(_ context.Context, previous review.Commits, hashes review.Hashes) (*review.Push, error) {
	i := slices.IndexFunc(p.contents, func(c *content) bool { return c.change("").Hashes == hashes })
	if i < 0 || !p.steady && p.random.IntN(6) == 0 {
		return nil, errors.New("it cannot be fetched")
	}
	was, push := p.contents[i], &review.Push{Previous: previous, Hashes: hashes}
	for file, batch := range p.content.change(p.head).Batches {
		if batch.Digest += fmt.Sprint(" from ", was.blobs[file]); was.blobs[file] != p.content.blobs[file] {
			push.Batches = append(push.Batches, batch)
		}
	}
	return push, nil
}

// fileOf returns the file that a task's batch is.
func fileOf(a handoff.Admission, task review.Task) int {
	batches := a.Change.Batches
	if a.Work.Push != nil {
		batches = a.Work.Push.Batches
	}
	return int(batches[task.Batch-1].Paths[0][0] - '0')
}

func (p *player) Trace(context.Context, history.State) gate.Traces { return gate.Traces{} }

func (p *player) Close() {}

func (p *player) Review(ctx context.Context, a handoff.Admission, tasks []review.Task, ended Ended) (report review.Report, _ error) {
	p.asked = true
	for i := 0; i < len(tasks); i++ {
		p.turn()
		if p.waited = true; !p.reliable && p.random.IntN(30) == 0 {
			p.cancel()
			return report, ctx.Err()
		}
		var result review.Result
		if tasks[i].Pass == review.WeighingPass {
			result = p.weigh(tasks[i])
			p.weighed(p.sighting, tasks[i], result)
		} else {
			result = p.answer(tasks[i], fileOf(a, tasks[i]), len(a.Work.Rebuttals) > 0)
			p.answered(p.sighting, a, tasks[i], result)
		}
		p.tell("    run %d: %s gives %s %v", p.number, result.Unit, result.Decision, result.Failure)
		report = append(report, result)
		if p.reliable || p.random.IntN(4) > 0 || i == len(tasks)-1 { // else another unit ends before this one is saved
			if next := ended(ctx, slices.Clone(report)); next != nil {
				tasks = append(tasks, *next)
			}
		}
	}
	return report, nil
}

// weigh is a weighing that fails now and then, and finds a defect light or grave by chance.
func (p *player) weigh(task review.Task) review.Result {
	r := review.Result{Unit: task.Unit}
	if !p.reliable && p.random.IntN(8) == 0 {
		r.Failure = fault.New("the weighing is down")
		return r
	}
	grades := map[string]int{} // a finding that two units raise is weighed once
	for _, f := range task.Weigh {
		if grades[f.ID] == 0 {
			grades[f.ID] = 1 + p.random.IntN(8)
		}
		w := review.Weighing{Claims: []string{f.Claim()}, Weight: review.Weight{Holds: verdict.Yes, Reach: verdict.Routine, Harm: verdict.Severe}}
		switch grades[f.ID] {
		case 3:
			w.Reach, w.Harm = verdict.Rare, verdict.Minor
		case 1:
			w.Holds = verdict.No
		case 2:
			w.Weight = review.Weight{}
		}
		w.Trigger = fmt.Sprint(defectOf(f))
		r.Weighings = append(r.Weighings, w)
	}
	return r
}

// answer is a model that fails now and then, and overlooks a defect half of the time.
// So a gate that asks it again about the same content soon turns green.
func (p *player) answer(task review.Task, file int, rebutted bool) review.Result {
	chance := func(n int) bool { return !p.reliable && p.random.IntN(n) == 0 }
	r := review.Result{Unit: task.Unit, Engine: "scripted", Decision: verdict.Approve}
	if chance(15) {
		r.Failure = fault.New("the provider is down")
		return r
	}
	for _, f := range task.Open {
		status := verdict.Standing
		switch {
		case chance(20):
			continue
		case !slices.Contains(p.content.defects, defectOf(f)):
			status = verdict.Fixed
		case rebutted && !chance(4) || chance(6):
			status = verdict.Withdrawn
		default:
			r.Decision = verdict.Reject
		}
		r.Answers = append(r.Answers, verdict.PriorFinding{ID: f.ID, Status: status, Reason: "Scripted."})
	}
	for _, n := range p.content.defects {
		f := finding(n, verdict.Blocker)
		if mine := n%2 == file && bothPasses[n/2%2].Name == task.Pass; mine && review.Index(task.Open, f.ID) < 0 && !chance(2) {
			f.FromLatestPush, f.Commit = chance(5), p.head
			r.Decision, r.Blockers = verdict.Reject, append(r.Blockers, f)
		}
	}
	for i := range p.followups {
		r.Followups = append(r.Followups, finding(1_000_000+1000*p.random.IntN(1000)+i, verdict.Nit))
	}
	return r
}

func (s *story) say(by review.User, body string) review.Comment {
	now := s.tick()
	c := review.Comment{ID: int64(now), NodeID: fmt.Sprint(now), Author: by, Body: body, Created: time.Unix(int64(now), 0), Updated: time.Unix(int64(now), 0)}
	s.comments = append(s.comments, c)
	if !strings.HasPrefix(body, "<!--") {
		s.tell("%s says %q", by.Login, body)
	}
	return c
}
