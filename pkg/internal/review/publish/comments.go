package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// PassComments gives each pass one comment, which is edited as soon as the pass ends.
type PassComments struct{}

// Reconcile implements Sink.
func (PassComments) Reconcile(e Ending, seen Observed) (writes []Write) {
	for _, pass := range e.Outcome.Passes {
		topic := review.PassTopic(pass.Name)
		post := seen.newest(topic)
		header := review.Header{Status: pass.Status, Blockers: digest(pass.Blockers)}
		said := post != nil && post.Header.RoundID == e.RoundID && post.Header.Status == header.Status && post.Header.Blockers == header.Blockers
		body := func() string {
			return e.body(topic, header, func(room int) string { return render.Pass(e.View, pass, room) })
		}
		switch {
		case e.Phase == Overtaken && len(pass.Blockers) > 0 && !said:
			writes = append(writes, put(nil, topic, body())...)
		case (e.Phase == Running || e.Phase == Ended) && (!said || pass.Failure != nil):
			writes = append(writes, put(post, topic, body())...)
		}
	}
	return writes
}

// Aggregate keeps the verdict in a comment. A new comment notifies everyone who follows
// the pull request, so there is one only for news, and the last is then folded.
type Aggregate struct{}

// Reconcile implements Sink.
func (Aggregate) Reconcile(e Ending, seen Observed) []Write {
	if e.Phase != Ended || e.repeats(seen) {
		return nil
	}
	last := seen.newest(review.AggregateTopic)
	if last != nil && e.isNews(last.Header) && !slices.Contains(seen.Written, last.ID) {
		return e.supersede(last)
	}
	return e.aggregate(last)
}

// isNews reports whether the status or the blockers differ from a comment's, or an appeal has its answer.
func (e Ending) isNews(h review.Header) bool {
	now := e.header()
	answered := now.Answers != "" && now.Answers != h.Answers || e.Appealed && e.RoundID != h.RoundID
	return now.Status != h.Status || now.Blockers != h.Blockers || answered && now.Status != review.Failed
}

// supersede posts the verdict anew. The last comment is folded only once there is another.
func (e Ending) supersede(last *review.Post) []Write {
	writes := e.aggregate(nil)
	if last != nil {
		writes[0].Then = []Write{{Action: Fold, ID: last.ID, NodeID: last.NodeID}}
		writes[0].Otherwise = e.aggregate(last) // as in a locked conversation, where an old verdict must not stay on show
	}
	return writes
}

// Sticky keeps the verdict in one comment, through every round.
type Sticky struct{}

// Reconcile implements Sink.
func (Sticky) Reconcile(e Ending, seen Observed) []Write {
	if e.Phase == Running && len(e.Outcome.Passes) > 0 || e.Phase == Ended && !e.repeats(seen) {
		return e.aggregate(seen.newest(review.AggregateTopic))
	}
	return nil
}

// repeats reports whether the ending adds nothing to what the pull request shows.
func (e Ending) repeats(seen Observed) bool { return e.Repeat && !seen.failedLast() }

// failedLast reports whether our last word in the conversation is a failure.
func (seen Observed) failedLast() bool {
	last := seen.newest(review.AggregateTopic)
	return last != nil && last.Header.Status == review.Failed
}

func (e Ending) aggregate(old *review.Post) []Write {
	h := e.header()
	if old != nil && h.Answers == "" {
		h.Answers = old.Header.Answers // or the next round that repeats that answer would pass for news
	}
	return put(old, review.AggregateTopic, e.verdict(h))
}

func (e Ending) header() review.Header {
	return review.Header{Status: e.Outcome.Status, Blockers: digest(e.Outcome.Blockers), Answers: e.Rebuttals.Last()}
}

func (e Ending) verdict(h review.Header) string {
	return e.body(review.AggregateTopic, h, func(room int) string { return render.Aggregate(e.View, room) })
}

// body makes a verdict's comment, and leaves room for the record.
func (e Ending) body(topic review.Topic, h review.Header, words func(room int) string) string {
	const limit = review.MaxComment - review.MaxRecord
	h.Head, h.Run, h.Round, h.RoundID = e.head(), e.RunID, e.Round, e.RoundID
	// A mask can be longer than its secret, so the text is measured once scrubbed.
	for room := limit - len(topic.Body(e.Advisory, "", h)); ; room = room * 3 / 4 {
		if body := topic.Body(e.Advisory, e.Scrub.Text(words(room)), h); len(body) <= limit {
			return body
		}
	}
}

// digest identifies a list of findings by their ids.
func digest(findings []review.Finding) string {
	var ids []string
	for _, finding := range findings {
		ids = append(ids, finding.ID)
	}
	slices.Sort(ids)
	return review.Hash(ids...)[:12]
}
