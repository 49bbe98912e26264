package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
)

const (
	stateWords    = "Codex Review keeps its notes on this pull request in this comment. Please leave it here."
	overflowWords = "Codex Review keeps some of this pull request's blockers in this comment. If one of them is open, the check cannot turn green without it."
)

// apply makes some writes, and tries each whatever became of the one before. Its
// error is the first that must fail the run.
func (t *thread) apply(ctx context.Context, writes []publish.Write) (first error) {
	for _, w := range writes {
		if err := t.write(ctx, w); fatal(w, err) {
			first = cmp.Or(first, err)
		}
	}
	return first
}

// write makes one write, and those that depend on it. A failure that is not fatal is a warning.
func (t *thread) write(ctx context.Context, w publish.Write) (err error) {
	switch {
	case w.Effect == publish.Grants:
		err = t.grant(ctx, w)
	case w.Topic.HoldsRecord():
		err = t.withRecord(ctx, w)
	default:
		_, err = t.send(ctx, w)
	}
	t.refused = t.refused || err != nil && (w.Topic != "" || w.Action == publish.SetStatus)
	switch {
	case err == nil:
		return t.apply(ctx, w.Then)
	case !fatal(w, err):
		t.warn("could not " + w.String() + ": " + explain(err))
		return cmp.Or(t.apply(ctx, w.Otherwise), err)
	}
	return err
}

// grant looks at the live pull request on both sides of a write that lets it merge.
// GitHub pins auto-merge and a status to the head, but takes an approval of an old one.
func (t *thread) grant(ctx context.Context, w publish.Write) error {
	if err := t.stillEligible(ctx); err != nil {
		return err
	}
	if w.Action == publish.EnableAutoMerge && t.live.AutoMergeBy.ID != 0 {
		return nil // a person was quicker
	}
	made, err := t.send(ctx, w)
	if err == nil && w.Action != publish.Submit {
		return nil
	}
	moved := t.stillEligible(ctx)
	if moved != nil && err == nil {
		_ = t.write(ctx, publish.Write{Action: publish.Dismiss, ID: made.ID, Body: "The pull request changed during this approval."}) // it warns for itself
	}
	return cmp.Or(moved, err)
}

// Save stores what no comment of this run has carried yet: in the newest comment that
// holds a record, or else in a short comment of its own.
func (t *thread) Save(ctx context.Context, news history.State) error {
	if t.learn(news); t.stored.Covers(t.known) {
		return nil
	}
	if !t.loaded {
		if _, err := t.Load(ctx); err != nil {
			return err
		}
	}
	w := t.bare(review.StateTopic, stateWords)
	if t.carrier() != nil && t.refresh(ctx) == nil {
		// A comment of format 1 may have left less room for the record.
		if post := t.carrier(); post != nil && len(post.Shown()) <= review.MaxComment-review.MaxRecord {
			w = publish.Write{Action: publish.Edit, ID: post.ID, Topic: post.Topic, Body: post.Shown()}
		}
	}
	return t.withRecord(ctx, w)
}

func (t *thread) bare(topic review.Topic, words string) publish.Write {
	return publish.Write{Action: publish.Create, Topic: topic, Body: topic.Body(t.advisory, words, review.Header{Head: t.head, Run: t.run})}
}

// carrier returns our newest comment that holds a record, or nil.
func (t *thread) carrier() *review.Post {
	for _, post := range slices.Backward(t.posts(t.Comments...)) {
		if post.Topic.HoldsRecord() {
			return &post
		}
	}
	return nil
}

// withRecord writes a comment with all that is known. A new one takes the place of the
// short comment that held the record until now, if there is one.
func (t *thread) withRecord(ctx context.Context, w publish.Write) error {
	bare := func() bool { return t.carrier() != nil && t.carrier().Topic == review.StateTopic }
	if w.Action == publish.Edit {
		if err := t.refresh(ctx); err != nil {
			return err
		}
	} else if bare() && t.refresh(ctx) == nil && bare() {
		w.Action, w.ID = publish.Edit, t.carrier().ID
	}
	record, pages := history.Encode(t.known, t.conversation(t.live.Number, t.Comments), t.key)
	for _, page := range pages {
		overflow := t.bare(review.OverflowTopic, overflowWords)
		overflow.Body += "\n" + page
		if _, err := t.send(ctx, overflow); err != nil {
			return err
		}
	}
	w.Body += "\n" + record
	_, err := t.send(ctx, w)
	if err == nil {
		t.stored = t.known
	}
	return err
}

// send hands a write to the host, and keeps the thread in step with it.
func (t *thread) send(ctx context.Context, w publish.Write) (review.Comment, error) {
	t.fresh = false
	pr := t.live
	pr.Head = t.head
	made, err := t.host.Write(ctx, pr, w)
	if err != nil {
		return made, err
	}
	switch {
	case w.Action == publish.DisableAutoMerge:
		t.live.AutoMergeBy = review.User{}
	case w.Action == publish.Dismiss:
		if i := slices.IndexFunc(t.Reviews, func(r review.Review) bool { return r.ID == w.ID }); i >= 0 {
			t.Reviews[i].State = review.Dismissed
		}
	case made.ID == 0:
	case w.Action == publish.Submit:
		t.Reviews, t.written = append(t.Reviews, review.Review{Comment: made, State: w.State}), append(t.written, made.ID)
	default:
		t.Comments = append(slices.DeleteFunc(slices.Clone(t.Comments), func(c review.Comment) bool { return c.ID == made.ID || c.ID == w.ID }), made)
		slices.SortStableFunc(t.Comments, func(a, b review.Comment) int { return cmp.Compare(a.ID, b.ID) })
		if !slices.Contains(t.written, made.ID) {
			t.written = append(t.written, made.ID)
		}
	}
	return made, nil
}
