package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// maxAnswers bounds one run's replies, since GitHub takes about 80 writes a minute. The next run makes the rest.
const maxAnswers = 30

// Threads tells each finding's thread what has become of the finding, and answers the
// rebuttals in it. A thread is resolved once, with the reply, so a person can open it again.
type Threads struct{}

// Reconcile implements Sink.
func (Threads) Reconcile(e Ending, seen Observed) (writes []Write) {
	if basis := e.Outcome.Basis; e.Phase != Ended || e.Outcome.Status == review.Failed || basis == review.Overridden || basis == review.NothingToReview {
		return nil // no pass has answered for any finding
	}
	for _, d := range seen.Discussions {
		if len(writes) < maxAnswers {
			writes = append(writes, e.answer(d)...)
		}
	}
	return writes
}

func (e Ending) answer(d review.Discussion) []Write {
	fate, f := e.Outcome.FateOf(d.Finding)
	if fate != review.Blocking && slices.ContainsFunc(e.Open, func(open review.Finding) bool { return open.Is(d.Finding) }) {
		return nil // it was raised on other content, and no round has answered for it
	}
	said := d.Said[len(d.Said)-1].Header.Fate
	if said == review.Postponed && fate == review.Gone {
		fate = said // no pass answers for a follow-up, so it may well be there still
	}
	rebuttal := slices.DeleteFunc(slices.Clone(e.Rebuttals), func(r review.Rebuttal) bool { return r.About != d.Finding }).Last()
	asked := rebuttal != "" && !slices.ContainsFunc(d.Said, func(p review.Post) bool { return p.Header.Answers == rebuttal })
	if !asked && !changed(said, fate) {
		return nil
	}
	again := fate == review.Blocking && said != review.Blocking
	w := Write{Action: Answer, ID: d.Comments[0].ID, Body: e.threadBody(review.FateTopic, render.Fate(e.View, fate, f, again, asked), fate, rebuttal)}
	switch {
	case again && d.Resolved:
		w.Then = []Write{{Action: Unresolve, NodeID: d.NodeID}}
	case fate.Cleared() && !d.Resolved:
		w.Then = []Write{{Action: Resolve, NodeID: d.NodeID}}
	}
	return []Write{w}
}

// changed reports whether a finding's fate is worth a reply, after what its thread was last told.
func changed(said, now review.Fate) bool {
	if said == review.Blocking || now == review.Blocking {
		return said != now
	}
	return said == review.Postponed && now.Cleared()
}

func (e Ending) threadBody(topic review.Topic, words string, fate review.Fate, answers string) string {
	h := review.Header{Head: e.head(), Round: e.Round, Status: e.Outcome.Status, Fate: fate, Answers: answers}
	return topic.Body(e.Advisory, e.Scrub.Text(words), h)
}

// ReplyInThread answers a command in one line, in the thread in which it was given.
func ReplyInThread(e Ending, d review.Discussion, commentID int64, line string) []Write {
	body := replyTopic(commentID).Marker(e.Advisory) + "\n" + e.Scrub.Text(line)
	if slices.ContainsFunc(d.Comments, func(c review.Comment) bool { return c.Body == body }) {
		return nil
	}
	return []Write{{Action: Answer, ID: d.Comments[0].ID, Body: body}}
}
