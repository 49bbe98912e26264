package pipeline

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/verdict"
)

// This file is the story's invariants. The witness watches what the model says and when
// a run writes, and shares no code with the history or the gate.
type witness struct {
	// reviewed has each version of a file on which a pass has given a verdict.
	reviewed map[reading]bool
	// open has, for each defect, when it was last on record as a blocker.
	open map[int]int
	// rejected has, for each content, the runs that have rejected it, with when.
	rejected map[int]map[*sighting]int
	// approved has the contents that a whole round has let through, or that have been green.
	approved map[int]bool
	// withdrawn has the defects that were taken back, each with its file's version then.
	withdrawn map[[2]int]bool
	// used has the appeals that were rejected, and paid the units that are on record, with when.
	used, paid map[string]int
	// shown has the rebuttals that any round was given.
	shown map[string]bool
	// workers has the runs that were given something to review.
	workers []*sighting
	// raced is set once an edit has overwritten what another run wrote just after this one
	// read. GitHub gives no way to prevent that, so nothing more is asked of the memory.
	raced bool
}

type reading struct {
	pass       string
	file, blob int
}

func newWitness() witness {
	return witness{
		reviewed: map[reading]bool{}, approved: map[int]bool{}, open: map[int]int{}, rejected: map[int]map[*sighting]int{},
		withdrawn: map[[2]int]bool{}, used: map[string]int{}, paid: map[string]int{}, shown: map[string]bool{},
	}
}

// A sighting is what the witness has seen of one run.
type sighting struct {
	head string
	// target is the one that it first saw, and lastTarget the one that it last saw.
	target, lastTarget string
	content            *content
	advisory           bool
	// reviewsAlone is set if it posts a comment only where a review will not do.
	reviewsAlone bool
	// loads has the times at which it read the conversation.
	loads []int
	// ended is when it ended, or 0.
	ended int
	// read is the comments as it last read them. waited is set if it has done anything since.
	read   []review.Comment
	waited bool

	asked, granted, finished bool
	// appeals are the texts before it, and appealed is set if one of them was new.
	appeals  []string
	appealed bool
	// blocked has what its passes raised or upheld, cleared what they let go, and units
	// what they answered. unsaved is the part of blocked and units that is not on record.
	blocked, unsavedBlockers []int
	cleared                  map[int]verdict.PriorStatus
	unsavedUnits             []string
	verdicts, units          int
	// waiting has the blockers that the weighing has yet to see, and lowered those that it let go.
	waiting, lowered []int
}

func before(times map[int]int, key, time int) bool { return times[key] > 0 && times[key] < time }

// given checks that no open blocker is left out of a round.
func (s *story) given(run *sighting, a handoff.Admission) {
	if a.Work == nil || run.advisory {
		return
	}
	run.units, s.workers = len(a.Work.Tasks), append(s.workers, run)
	shown := slices.Concat(a.Work.Upheld, a.Work.Raised)
	for _, task := range a.Work.Tasks {
		shown = append(shown, task.Open...)
	}
	for _, n := range slices.Sorted(maps.Keys(s.open)) {
		if before(s.open, n, run.loads[0]) && review.Index(shown, finding(n, verdict.Blocker).ID) < 0 && !s.raced {
			s.fail("defect %d is open, and no pass is asked about it", n)
		}
	}
	run.appeals, run.cleared = []string{a.PullRequest.Title}, map[int]verdict.PriorStatus{}
	for _, r := range a.Work.Rebuttals {
		run.appeals = append(run.appeals, r.Text)
	}
	s.heardTogether(run, a.Work.Rebuttals)
	run.appealed = slices.ContainsFunc(run.appeals, func(text string) bool { return s.used[text] == 0 || s.used[text] > run.loads[0] })
	for _, result := range a.Work.Cached {
		s.note(run, result)
	}
	for _, task := range a.Work.Tasks {
		if a.Work.Cached.Has(task.Unit) {
			run.upheld(task)
		}
	}
	for _, f := range a.Work.Raised {
		if n := defectOf(f); !s.withdrawn[[2]int{n, run.content.blobs[n%2]}] {
			run.blocked, run.waiting = append(run.blocked, n), append(run.waiting, n)
		} else {
			run.cleared[n] = verdict.Withdrawn
		}
	}
	for _, result := range a.Work.Weighed {
		run.graded(result)
	}
}

// heardTogether checks that a round with one new rebuttal has left none waiting.
func (s *story) heardTogether(run *sighting, given review.Rebuttals) {
	news := false
	for _, r := range given {
		news, s.shown[r.Text] = news || !s.shown[r.Text], true
	}
	for _, c := range s.comments {
		if text, ok := strings.CutPrefix(c.Body, "/rebuttal "); ok && news && int(c.ID) < run.loads[0] && !s.shown[text] {
			s.fail("the rebuttal %q is left for another round", text)
		}
	}
}

// posted checks that a pass has one comment, and that a new verdict comment says something new.
func (s *story) posted(run *sighting, w publish.Write) {
	now := review.Posts([]review.Comment{{Author: us, Body: w.Body}}, run.advisory, us.Is)[0]
	earlier := slices.DeleteFunc(review.Posts(s.comments, run.advisory, us.Is), func(p review.Post) bool { return p.Topic != w.Topic })
	if s.overlaps || !w.Topic.IsVerdict() || len(earlier) == 0 || run.reviewsAlone {
		return
	}
	was := earlier[len(earlier)-1].Header
	if w.Topic != review.AggregateTopic || was.Status == now.Header.Status && was.Blockers == now.Header.Blockers && len(s.shown) == 0 && s.pr.Title == "first" {
		s.fail("the %s comment is posted again, with no news", w.Topic)
	}
}

// checkThreads holds the threads against a verdict that was just published in a review.
func (s *story) checkThreads(o review.Outcome) {
	opened := map[string]bool{}
	for _, d := range review.Discussions(s.threads, false, us.Is) {
		n, few := s.defectByID[d.Finding], len(s.threads) <= 30
		switch blocks := review.Index(o.Blockers, d.Finding) >= 0; {
		case opened[d.Finding]:
			s.fail("defect %d has two threads", n)
		case few && o.Status == review.Reject && blocks && d.Resolved:
			s.fail("defect %d blocks, and its thread is resolved", n)
		// A reused verdict names what was fixed in its time, which may have blocked again since.
		case few && o.Status != review.Failed && o.Origin == nil && review.Index(slices.Concat(o.Fixed, o.Withdrawn), d.Finding) >= 0 && s.open[n] == 0 && !d.Resolved:
			s.fail("defect %d is cleared, and its thread is open", n)
		}
		opened[d.Finding] = true
	}
}

// answered checks that no unit is paid for twice, and notes what the model said.
func (s *story) answered(run *sighting, a handoff.Admission, task review.Task, result review.Result) {
	if run.advisory {
		return
	}
	var open []int
	for _, f := range task.Open {
		open = append(open, defectOf(f))
	}
	slices.Sort(open)
	unit := fmt.Sprint(run.content.id, " ", task.Unit, a.Work.Push != nil, a.Work.Round.Previous, open, run.appeals, len(a.Work.Round.Appeals))
	if at := s.paid[unit]; at > 0 && at < run.loads[0] && s.signs && s.reuses && !s.raced && !s.contested(run.content) && !s.crowded() {
		s.fail("%s is paid for again", unit)
	}
	if result.Failure != nil {
		return
	}
	file := fileOf(a, task)
	s.reviewed[reading{task.Pass, file, run.content.blobs[file]}], run.unsavedUnits = true, append(run.unsavedUnits, unit)
	n := len(run.blocked)
	s.note(run, result)
	run.upheld(task)
	run.unsavedBlockers = append(run.unsavedBlockers, run.blocked[n:]...)
}

// contested reports whether a round on that content was finished while another run worked
// on it too. A finished round keeps its outcome and not its units, so whoever takes up
// the other run's rejection pays for them again.
func (s *story) contested(c *content) bool {
	return slices.ContainsFunc(s.workers, func(a *sighting) bool {
		return a.finished && a.content == c && slices.ContainsFunc(s.workers, func(b *sighting) bool {
			return b != a && b.content == c && (a.ended == 0 || b.loads[0] < a.ended) && (b.ended == 0 || a.loads[0] < b.ended)
		})
	})
}

// crowded reports whether the record may have given up cached results, to keep its blockers.
// It holds about 1,700 of those, and an unfinished round has each twice: in a result, and in its outcome.
func (s *story) crowded() bool {
	var defects []int
	for _, run := range s.workers {
		defects = append(defects, run.blocked...)
	}
	slices.Sort(defects)
	return len(slices.Compact(defects)) > 800
}

// upheld notes the open blockers that a unit did not let go.
func (run *sighting) upheld(task review.Task) {
	for _, f := range task.Open {
		if n := defectOf(f); run.cleared[n] == "" {
			if run.blocked = append(run.blocked, n); f.Unweighed {
				run.waiting = append(run.waiting, n)
			}
		}
	}
}

func (s *story) note(run *sighting, result review.Result) {
	run.verdicts++
	for _, answer := range result.Answers {
		if answer.Status != verdict.Standing {
			run.cleared[s.defectByID[answer.ID]] = answer.Status
		}
	}
	for _, f := range result.Blockers {
		if n := defectOf(f); f.FromLatestPush || !s.withdrawn[[2]int{n, run.content.blobs[n%2]}] {
			run.blocked, run.waiting = append(run.blocked, n), append(run.waiting, n)
		}
	}
}

// weighed lets go of the blockers that weigh too little, unless they had been weighed before.
func (s *story) weighed(run *sighting, task review.Task, result review.Result) {
	if run.advisory || result.Failure != nil {
		return
	}
	if s.file.Strictness == "high" {
		s.fail("a blocker is weighed under strictness: high")
	}
	for _, f := range task.Weigh {
		if n := defectOf(f); !slices.Contains(run.waiting, n) && !s.withdrawn[[2]int{n, run.content.blobs[n%2]}] && !s.raced {
			s.fail("defect %d is weighed, though no pass has just raised it", n)
		}
	}
	run.graded(result)
}

func (run *sighting) graded(result review.Result) {
	for _, w := range result.Weighings {
		isIt := func(n int) bool { return fmt.Sprint(n) == w.Trigger } // as the story's model writes it
		if i := slices.IndexFunc(run.waiting, isIt); i >= 0 && (w.Holds == verdict.No || w.Reach == verdict.Rare) {
			run.blocked, run.unsavedBlockers = slices.DeleteFunc(run.blocked, isIt), slices.DeleteFunc(run.unsavedBlockers, isIt)
			run.lowered = append(run.lowered, run.waiting[i])
		}
		run.waiting = slices.DeleteFunc(run.waiting, isIt)
	}
}

// recorded puts on record what a run has found so far.
func (s *story) recorded(run *sighting) {
	now := s.tick()
	for _, n := range run.unsavedBlockers {
		s.open[n] = now
		if s.rejected[run.content.id] == nil {
			s.rejected[run.content.id] = map[*sighting]int{}
		}
		s.rejected[run.content.id][run] = now
	}
	for _, text := range run.appeals {
		if len(run.blocked) > 0 && run.settled(s) { // until the weighing has had its say, the appeal is not lost
			s.used[text] = cmp.Or(s.used[text], now)
		}
	}
	for _, unit := range run.unsavedUnits {
		s.paid[unit] = now
	}
	run.unsavedBlockers, run.unsavedUnits = nil, nil
	if !run.finished && run.units > 0 && run.verdicts == run.units && run.settled(s) {
		run.finished = true
		s.finished(run)
	}
}

// settled reports whether none of the run's blockers waits for the weighing.
func (run *sighting) settled(s *story) bool {
	return len(run.waiting) == 0 || s.file.Strictness == "high"
}

// finished lets go of what a whole round has answered for.
func (s *story) finished(run *sighting) {
	began := run.loads[0]
	s.approved[run.content.id] = s.approved[run.content.id] || len(run.blocked) == 0
	for n, status := range run.cleared {
		if slices.Contains(run.blocked, n) {
			continue
		}
		if before(s.open, n, began) {
			delete(s.open, n)
		}
		if status == verdict.Withdrawn {
			s.withdrawn[[2]int{n, run.content.blobs[n%2]}] = true
		}
	}
	for _, n := range run.lowered {
		delete(s.open, n)
	}
	// An acceptance lifts the rejections that it knew of, with an appeal. It needs none for one that was never weighed.
	maps.DeleteFunc(s.rejected[run.content.id], func(by *sighting, at int) bool {
		return len(run.blocked) == 0 && (by == run || at < began && (run.appealed || !s.reuses || !by.settled(s)))
	})
	s.moveOn(run.content)
}

// moveOn forgets the units of other contents. A verdict closes their rounds, and their results go with them.
func (s *story) moveOn(c *content) {
	maps.DeleteFunc(s.paid, func(unit string, _ int) bool { return !strings.HasPrefix(unit, fmt.Sprint(c.id, " ")) })
}

// vouches reports whether a content's verdict may stand for a run's: it has the same
// reviewed files, and was approved and not rejected when the run began.
func (s *story) vouches(c *content, run *sighting) bool {
	rejected := slices.ContainsFunc(slices.Collect(maps.Values(s.rejected[c.id])), func(at int) bool { return at < run.loads[0] })
	return c.blobs == run.content.blobs && s.approved[c.id] && !rejected
}

// overwrite tells an edit that could not know better from one that did not look.
func (s *story) overwrite(run *sighting, old review.Comment) {
	record := review.Hidden(old.Body, review.RecordLine)
	copied := func(c review.Comment) bool { return c.ID != old.ID && strings.Contains(c.Body, record) }
	s.raced = s.raced || !slices.Contains(run.read, old) && !run.waited && !slices.ContainsFunc(s.comments, copied)
}

// judge checks a run that has ended.
func (s *story) judge(run *sighting, result Result) {
	green := result.Outcome.Status == review.Accept
	if run.advisory {
		if run.granted {
			s.fail("an advisory run has let the pull request merge")
		}
		return
	}
	s.recorded(run) // a run that ends has saved all that it found
	if run.ended = s.tick(); result.Outcome.Basis == review.Reused {
		s.moveOn(run.content) // the verdict may have been carried over from other content
	}
	switch {
	case !green && !run.granted:
	case green && run.lastTarget != run.target:
		s.fail("green for the diff against %s, though the target is %s", run.target, run.lastTarget)
	case result.Outcome.Override != nil || !green && s.overridden[run.head+run.target]:
		if !s.overridden[run.head+run.target] {
			s.fail("an override that does not hold has passed the head")
		}
	case slices.ContainsFunc(bothPasses, func(p review.Pass) bool {
		return !s.reviewed[reading{p.Name, 0, run.content.blobs[0]}] || !s.reviewed[reading{p.Name, 1, run.content.blobs[1]}]
	}):
		s.fail("green, though a pass has not read one of the files as it is now")
	case result.Outcome.Basis == review.Reviewed && run.verdicts != run.units:
		s.fail("green, with %d of %d units reviewed", run.verdicts, run.units)
	case len(run.blocked) > 0:
		s.fail("green, though its own passes blocked %v", run.blocked)
	case slices.ContainsFunc(slices.Collect(maps.Values(s.rejected[run.content.id])), func(at int) bool { return at < slices.Max(run.loads) }) && !s.raced:
		s.fail("green, though this content is rejected")
	case !slices.ContainsFunc(s.contents, func(c *content) bool { return s.vouches(c, run) }) && !s.raced:
		s.fail("green, though each content with these files is rejected, or was never approved")
	default:
		s.approved[run.content.id] = true
	}
	for _, n := range run.blocked {
		if result.Outcome.Status == review.Reject && review.Index(result.Outcome.Blockers, finding(n, verdict.Blocker).ID) < 0 {
			s.fail("the rejection leaves out defect %d", n)
		}
	}
}
