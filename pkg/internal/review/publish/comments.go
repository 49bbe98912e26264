package publish

import (
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// maxFolds bounds the requests that tidying costs one run.
const maxFolds = 12

// PassComments gives each pass a comment in each round, as soon as it ends.
type PassComments struct{}

// Reconcile implements Sink.
func (PassComments) Reconcile(e Ending, seen Observed) (writes []Write) {
	for _, pass := range e.Outcome.Passes {
		topic := review.PassTopic(pass.Name)
		post := seen.unfolded(topic, e.RoundID)
		header := review.Header{Status: pass.Status, Blockers: digest(pass.Blockers)}
		said := post != nil && post.Header.Status == header.Status && post.Header.Blockers == header.Blockers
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

// unfolded returns a round's comment on a topic, unless another round's aggregate has
// come after it. That has folded it away, and nobody would see an edit.
func (seen Observed) unfolded(topic review.Topic, round string) *review.Post {
	for _, post := range slices.Backward(seen.Posts) {
		switch id := post.Header.RoundID; {
		case post.Topic == topic && id == round:
			return &post
		case post.Topic == review.AggregateTopic && id != round && id != "":
			return nil
		}
	}
	return nil
}

// Aggregate gives each round a comment with the verdict, and folds the round before.
type Aggregate struct{}

// Reconcile implements Sink.
func (Aggregate) Reconcile(e Ending, seen Observed) []Write {
	if e.Phase != Ended || e.repeats(seen) {
		return nil
	}
	// An outcome that has no round, such as an override, shares its head's comment.
	post := seen.newest(review.AggregateTopic)
	if post != nil {
		sameRound := e.RoundID != "" && post.Header.RoundID == e.RoundID
		if sameHead := post.Header.Head == e.head() && (e.RoundID == "" || post.Header.RoundID == ""); !sameRound && !sameHead {
			post = nil
		}
	}
	return append(e.aggregate(post), e.folds(seen, post)...)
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
	if old != nil && e.RoundID == "" {
		e.RoundID = old.Header.RoundID // it stays that round's comment
	}
	return put(old, review.AggregateTopic, e.aggregateBody())
}

func (e Ending) aggregateBody() string {
	header := review.Header{Status: e.Outcome.Status, Blockers: digest(e.Outcome.Blockers)}
	return e.body(review.AggregateTopic, header, func(room int) string { return render.Aggregate(e.View, room) })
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

// folds hides what the verdict outdates: the last aggregate, unless that is the one
// that it is written into, and the pass comments of the round before. A failure that
// has no round leaves those, since its retry may go on with them.
func (e Ending) folds(seen Observed, into *review.Post) (writes []Write) {
	if into != nil && (into.Header.RoundID == e.RoundID || e.RoundID == "") {
		return nil
	}
	last := seen.newest(review.AggregateTopic)
	for _, post := range slices.Backward(seen.Posts) {
		outdated := into == nil && last != nil && post.ID == last.ID
		if post.Topic.IsVerdict() && post.Topic != review.AggregateTopic && e.RoundID != "" && post.Header.RoundID != e.RoundID {
			shown := seen.unfolded(post.Topic, post.Header.RoundID)
			outdated = shown != nil && shown.ID == post.ID
		}
		if outdated && len(writes) < maxFolds {
			writes = append(writes, Write{Action: Fold, ID: post.ID, NodeID: post.NodeID})
		}
	}
	return writes
}
