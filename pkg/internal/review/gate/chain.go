package gate

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// Link returns the round that this one may build on, or nil. That is the last finished
// one, if it is trusted and had these reviewers. It read the whole change, or had such
// a link itself, so the rounds of a chain have together read every changed line.
func Link(s history.State, in Situation, r Rules) *history.Entry {
	e := last(s.Open(), history.Entry.Finished)
	if e == nil || !r.Incremental || !r.Reuse || !e.Trusted || e.Lost > 0 || e.Round.Hashes.Reviewers != in.Reviewers {
		return nil
	}
	return e
}

// pushedOn returns the link, if the situation's push was compared with that very round.
func (p position) pushedOn() *history.Entry {
	e := Link(p.State, p.Situation, p.Rules)
	if e == nil || p.Push == nil || p.Push.Hashes != e.Round.Hashes || e.Round.ContentKey == p.ContentKey {
		return nil
	}
	return e
}

// mayCarryOver reports whether the push has changed nothing that a pass reads, and the link's
// verdict was the whole verdict: an overlapping run may have rejected what the link accepted.
func (p position) mayCarryOver(link history.Entry) bool {
	unchanged := len(p.Push.Batches) == 0 && (!p.Push.Excluded || !slices.ContainsFunc(p.Passes, review.Pass.Static))
	mayHaveLeft := slices.ContainsFunc(link.Outcome.Blockers, func(f review.Finding) bool { return slices.Contains(p.Push.Shrunk, f.Path) })
	return unchanged && !mayHaveLeft && len(p.standing) == 0 && (link.Outcome.Rejected || len(p.Rejections(link.Round.ContentKey)) == 0)
}

// carryOver gives the link's verdict, green or red, to content that differs from the
// link's in nothing that is reviewed. Every run makes the same entry for that.
func (p position) carryOver(link history.Entry) Step {
	e := link
	e.ID, e.PullRequest = review.Hash(link.ID, p.ContentKey)[:12], p.PullRequest.Number
	e.Round.ContentKey, e.Round.Hashes, e.Round.Commits, e.Round.Follows = p.ContentKey, p.Change.Hashes, p.Change.Commits, []history.Ref{link.Ref}
	news, in := history.State{Entries: []history.Entry{e}}, p.Situation
	in.Push = nil
	step := Next(p.Join(news), in, p.Rules)
	if step.Work != nil { // an appeal: its round answers for the link, since this entry is then not saved
		step.Work.Round.Follows = history.JoinRefs(step.Work.Round.Follows, e.Round.Follows)
	}
	step.News = step.News.Join(news)
	return step
}

// narrow leaves out of the work what the chain has read. After a push, the push is the
// change. On an appeal nothing has changed, and only the batches with a blocker are read.
func (p position) narrow(w *Work, open []review.Finding) (batches []review.Batch) {
	if link := p.pushedOn(); link != nil && len(p.Push.Batches) > 0 {
		w.Push, w.Tasks = p.Push, p.assign(review.Change{Batches: p.Push.Batches}, open)
		added, deleted := 0, 0
		for _, f := range p.Push.Files {
			added, deleted = added+f.Added, deleted+f.Deleted
		}
		w.buildOn(*link, fmt.Sprintf("the push, %s (+%d −%d)", text.Count(len(p.Push.Files), "file"), added, deleted), p.Push.Batches)
		return p.Push.Batches
	}
	w.Tasks = p.assign(*p.Change, open)
	link := Link(p.State, p.Situation, p.Rules)
	if link == nil || link.Round.ContentKey != p.ContentKey || len(w.Round.Appeals) == 0 {
		return p.Change.Batches
	}
	disputed := func(batch int) bool {
		return slices.ContainsFunc(w.Tasks, func(t review.Task) bool { return t.Batch == batch && len(t.Open) > 0 })
	}
	var read []review.Batch
	for i, batch := range p.Change.Batches {
		if disputed(i + 1) {
			read = append(read, batch)
		}
	}
	if len(read) > 0 && len(read) < len(p.Change.Batches) {
		w.Tasks = slices.DeleteFunc(slices.Clone(w.Tasks), func(t review.Task) bool { return !disputed(t.Batch) })
		w.buildOn(*link, fmt.Sprintf("the %s with a blocker", text.Count(len(read), "batch")), read)
	}
	return p.Change.Batches
}

// buildOn keeps what the link found in the files that this round does not read.
func (w *Work) buildOn(link history.Entry, what string, read []review.Batch) {
	w.Scope, w.Converged = &review.Scope{Read: what, First: link.Round.Number, Last: link.Round.Number}, link.Outcome.Converged
	if earlier := link.Outcome.Scope; earlier != nil {
		w.Scope.First = earlier.First
	}
	w.Followups = slices.DeleteFunc(slices.Clone(link.Outcome.Followups), func(f review.Finding) bool {
		return slices.ContainsFunc(read, func(b review.Batch) bool { return slices.Contains(b.Paths, f.Path) })
	})
}
