package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// A Situation is what a run has before it, beside the history.
type Situation struct {
	PullRequest review.PullRequest
	// Entry is the id of this run's own entry in the history.
	Entry string
	Run   review.Run
	// ContentKey and Reviewers are "" if the change is not known.
	ContentKey, Reviewers string
	// Change is nil in a command's job, which only asks what a rerun would do.
	Change    *review.Change
	Override  *review.Override
	Rebuttals review.Rebuttals
	// Push is what has changed since the round that Link gives, if that could be worked out.
	Push   *review.Push
	Traces Traces
}

// Traces is what only the repository can tell about earlier findings.
type Traces struct {
	// Places has where each open blocker's quote now stands, by id.
	Places map[string]Place
	// Blobs has, for a withdrawal of format 1, what its file was at that time, by id.
	Blobs map[string]string
}

// A Place is a line of a file at the head.
type Place struct {
	Path string
	Line int
}

// Of returns the situation with a change that was prepared. The zero Change was not.
func (in Situation) Of(c review.Change) Situation {
	if c.Hashes != (review.Hashes{}) {
		in.Change, in.ContentKey, in.Reviewers = &c, c.Hashes.ContentKey(), c.Hashes.Reviewers
	}
	return in
}

// A Step is what is to happen next. The zero Step is a refusal.
type Step struct {
	// Work is set if there is something to review.
	Work *Work
	// Outcome is otherwise the verdict, or the reason why there can be none.
	Outcome review.Outcome
	// Round is the round of either. It is zero where no review is or was due.
	Round history.Round
	// News is what the history must learn if the outcome is published.
	News history.State
}

// Next applies the rules of history. The first that fits decides:
//
//  1. An override passes its head.
//  2. A change with nothing to review is accepted.
//  3. A rejection of this content stands, unless a new appeal answers it.
//  4. With an open blocker that cannot be read, there can be no verdict.
//  5. A trusted acceptance of this content holds, if no later round has followed it.
//  6. So does the last verdict, if a push has changed nothing that is reviewed.
//  7. Otherwise what no trusted round or result covers is reviewed.
//
// Without Rules.Reuse, 3 and 5 apply only once this run's own review is finished.
func Next(s history.State, in Situation, r Rules) Step {
	switch {
	case in.Override != nil:
		return Step{Outcome: review.Outcome{Status: review.Accept, Basis: review.Overridden, Override: in.Override, Overridden: history.Blockers(s.Open())}}
	case in.ContentKey == "":
		return Step{Outcome: review.Fail(fault.New("the change was not prepared").Retryable())}
	case in.Change != nil && len(in.Change.Batches) == 0:
		return Step{Outcome: review.Outcome{Status: review.Accept, Basis: review.NothingToReview}}
	}
	p := position{State: s, Situation: in, Rules: r, open: s.Open(), standing: s.Rejections(in.ContentKey)}
	p.own = last(s.Entries, func(e history.Entry) bool { return e.ID == in.Entry && e.Finished() })
	if p.own == nil {
		p.appeals = in.opening(s, p.standing, r)
	}
	if len(p.standing) > 0 && len(p.appeals) == 0 && (r.Reuse || p.own != nil) {
		if begun := p.unfinishedRejection(); begun != nil {
			return p.finish(*begun)
		}
		return p.restate()
	}
	if e := last(p.open, func(e history.Entry) bool { return e.Lost > 0 }); e != nil {
		return Step{Outcome: review.Fail(fault.New("%s from round %d cannot be read any more, so no review can answer for them", text.Count(e.Lost, "open blocker"), e.Round.Number).
			Hintf("ask a maintainer for an override, or open a pull request from a new branch"))}
	}
	if accepted := p.acceptance(); accepted != nil {
		return p.accept(*accepted)
	}
	if link := p.pushedOn(); link != nil && p.mayCarryOver(*link) {
		return p.carryOver(*link)
	}
	return p.begin()
}

// A position is how one content stands in the history.
type position struct {
	history.State
	Situation
	Rules
	open, standing []history.Entry
	// own is this run's entry, once it is finished.
	own *history.Entry
	// appeals would open a round against the standing rejections.
	appeals []history.Appeal
}

// unfinishedRejection returns a round that a pass rejected before the round's end. If
// its blockers were not weighed, it may yet turn green. If they were, its author should
// still see all that is wrong, unless another run has shown that already.
func (p position) unfinishedRejection() *history.Entry {
	if p.own != nil {
		return nil
	}
	decided := func(e history.Entry) bool {
		return e.Finished() || slices.ContainsFunc(e.Outcome.Blockers, func(f review.Finding) bool { return !f.Unweighed })
	}
	if !slices.ContainsFunc(p.standing, decided) {
		return &p.standing[len(p.standing)-1]
	}
	return last(p.open, func(e history.Entry) bool {
		finishedElsewhere := func(other history.Entry) bool {
			return other.Finished() && other.Round.ContentKey == p.ContentKey && !e.Follows(other)
		}
		return !e.Finished() && e.Outcome.Rejected && e.Round.ContentKey == p.ContentKey && !slices.ContainsFunc(p.open, finishedElsewhere)
	})
}

func (p position) acceptance() *history.Entry {
	if len(p.standing) > 0 || p.own != nil || !p.Reuse {
		return p.own // nil, unless this run has just accepted
	}
	return last(p.open, func(e history.Entry) bool {
		sameReviewers := p.AnyReviewers || e.Round.Hashes.Reviewers == p.Reviewers
		return e.Trusted && e.Outcome.Status == review.Accept && e.Round.ContentKey == p.ContentKey && sameReviewers
	})
}

func (p position) accept(e history.Entry) Step {
	o := p.outcomeOf(e)
	o.Unasked = len(review.Without(history.Blockers(p.open), slices.Concat(o.Fixed, o.Withdrawn)))
	return Step{Outcome: o, Round: e.Round}
}

// restate gives the standing rejections as the verdict. Two overlapping runs can
// leave two, or a rejection beside this run's own approval.
func (p position) restate() Step {
	e := p.standing[len(p.standing)-1]
	if finished := last(p.standing, history.Entry.Finished); p.own != nil {
		e = *p.own
	} else if finished != nil {
		e = *finished
	}
	o := p.outcomeOf(e)
	o.Blockers = slices.Clone(o.Blockers)
	for _, f := range review.Without(history.Blockers(p.standing), o.Blockers) {
		f.Note = "Another run raised it on the same content."
		o.Blockers = append(o.Blockers, f)
	}
	o.Followups, o.Fixed, o.Withdrawn = review.Without(o.Followups, o.Blockers), review.Without(o.Fixed, o.Blockers), review.Without(o.Withdrawn, o.Blockers)
	o.Refuted = review.Without(o.Refuted, o.Blockers)
	o.Status, o.Rejected, o.Failure, o.Basis = review.Reject, true, nil, review.Reused
	if p.own != nil {
		o.Basis = review.Reviewed
	}
	current := func(open history.Entry) bool {
		return open.PullRequest == p.PullRequest.Number && slices.ContainsFunc(p.standing, func(x history.Entry) bool { return x.ID == open.ID })
	}
	if p.own != nil || p.Change == nil || slices.ContainsFunc(p.open, current) {
		return Step{Outcome: o, Round: e.Round}
	}
	// The branch has gone back to rejected content, or has a new pull request. The
	// blockers must be open again for the next push, so the rejection gets a new entry.
	// That one is a copy, and so is not trusted to vouch for anything.
	round := p.newRound(p.standing)
	round.Heard = []history.Appeal{p.description(p.State)}
	news := p.news(round, 1, o)
	news.Entries[0].Run = e.Run
	return Step{Outcome: o, Round: round, News: news}
}

// outcomeOf returns an entry's outcome, marked as reused unless it is this run's own.
func (p position) outcomeOf(e history.Entry) review.Outcome {
	o := e.Outcome
	if e.ID == p.Entry {
		return o
	}
	o.Origin, o.Passes, o.Results = &e.Run, nil, slices.Clone(o.Results)
	if o.Basis != review.Converged {
		o.Basis = review.Reused
	}
	for i := range o.Results {
		o.Results[i].Cached = true
	}
	return o
}

func last(entries []history.Entry, fits func(history.Entry) bool) *history.Entry {
	for i, e := range slices.Backward(entries) {
		if fits(e) {
			return &entries[i]
		}
	}
	return nil
}
