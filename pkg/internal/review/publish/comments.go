package publish

import (
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// maxFolds bounds the requests that tidying costs one run.
const maxFolds = 12

func (f Facts) posts() []gate.Post {
	return gate.Posts(f.Snapshot.Comments, f.Snapshot.Self, f.Rules.Advisory)
}

func (f Facts) newest(topic gate.Topic) *gate.Post { return f.Snapshot.Newest(topic, f.Rules) }

// passPost returns a pass's comment of this round, or nil.
func (f Facts) passPost(name string) *gate.Post {
	if post := f.newest(gate.PassTopic(name)); post != nil && post.Header.Round == f.View.Round {
		return post
	}
	return nil
}

// current reports whether this very run has written the post, with that status.
func (f Facts) current(post *gate.Post, status review.Status) bool {
	return post != nil && post.Header.Status == status && slices.Contains(f.Written, post.ID)
}

// aggregatePost returns the aggregate to edit: this round's, or where either
// outcome has no round, this head's. It is nil when a new one is due.
func (f Facts) aggregatePost() *gate.Post {
	post := f.newest(gate.AggregateTopic)
	switch {
	case post == nil, f.Publishing.Sticky:
		return post
	case post.Header.Round == f.View.Round && f.View.Round > 0:
		return post
	case post.Header.Head == f.head() && (f.View.Round == 0 || post.Header.Round == 0):
		return post
	}
	return nil
}

func (f Facts) passComment(pass review.PassOutcome) []Write {
	post := f.passPost(pass.Name)
	if post != nil && !slices.ContainsFunc(pass.Results, func(r review.Result) bool { return !r.Cached }) && post.Header.Status == pass.Status {
		return nil // an earlier run of this round said it all
	}
	return put(post, f.passBody(pass, post))
}

func (f Facts) passBody(pass review.PassOutcome, old *gate.Post) string {
	return f.body(gate.PassTopic(pass.Name), pass.Status, old, func(room int) string { return render.Pass(f.View, pass, room) })
}

func (f Facts) aggregateComment() []Write {
	post := f.aggregatePost()
	return put(post, f.body(gate.AggregateTopic, f.View.Outcome.Status, post, func(room int) string { return render.Aggregate(f.View, room) }))
}

// body puts the marker before a comment's visible text, and the header and the
// record after it. An outcome without a record keeps the one that it overwrites.
func (f Facts) body(topic gate.Topic, status review.Status, old *gate.Post, visible func(room int) string) string {
	header := gate.Header{Head: f.head(), Run: f.View.RunID, Round: f.View.Round, Status: status, AutoMerge: f.enablesAutoMerge()}
	if topic == gate.AggregateTopic {
		header.Failures, header.Withheld, header.Blockers = f.failures(status), len(f.SharedWith) > 0, f.blockers()
	}
	encoded := ""
	switch {
	case f.Record != nil:
		encoded = f.Record.Encode(f.Rules.Key)
	case old != nil:
		encoded, header.Round = gate.EncodedIn(old.Body), old.Header.Round
	}
	marker, trailer := topic.Marker(f.Rules.Advisory)+"\n", strings.TrimRight("\n\n"+header.Line()+"\n"+encoded, "\n")
	// A mask can be longer than its secret, so the text is measured once scrubbed.
	for room := render.MaxComment - len(marker) - len(trailer); ; room = room * 3 / 4 {
		if body := marker + f.Scrub.Text(visible(room)) + trailer; len(body) <= render.MaxComment {
			return body
		}
	}
}

// failures counts this head's failed runs, with this one.
func (f Facts) failures(status review.Status) int {
	n := f.Snapshot.LastWord(f.Rules).Failures
	if status == review.Failed && !f.View.Pending {
		n++
	}
	return n
}

// blockers digests the ids of those that stand.
func (f Facts) blockers() string {
	var ids []string
	for _, finding := range f.View.Outcome.Blockers {
		ids = append(ids, finding.ID)
	}
	slices.Sort(ids)
	return review.Hash(ids...)[:12]
}

func put(old *gate.Post, body string) []Write {
	switch {
	case old == nil:
		return []Write{{Action: Create, Body: body}}
	case old.Body == body:
		return nil
	}
	return []Write{{Action: Edit, ID: old.ID, Body: body}}
}

// notice is a comment of which a pull request has one, edited in place.
func (f Facts) notice(topic gate.Topic, visible string) []Write {
	header := gate.Header{Head: f.head(), Run: f.View.RunID}
	return put(f.newest(topic), topic.Marker(f.Rules.Advisory)+"\n"+f.Scrub.Text(visible)+"\n\n"+header.Line())
}

// Reply answers a command in one line. An edited command's reply is edited too.
func (f Facts) Reply(commentID int64, line string) []Write {
	return f.notice(gate.ReplyTopic(strconv.FormatInt(commentID, 10)), line)
}

// AutoMergeFailed reports that GitHub refused auto-merge.
func (f Facts) AutoMergeFailed(failure *fault.Error) []Write {
	return f.notice(gate.AutoMergeTopic, render.AutoMergeFailure(f.head(), failure))
}

// AutoMergeEnabled puts an end to that report, if there is one.
func (f Facts) AutoMergeEnabled() []Write {
	if f.newest(gate.AutoMergeTopic) == nil {
		return nil
	}
	return f.notice(gate.AutoMergeTopic, "Codex Review has since enabled auto-merge for "+render.Code(review.Short(f.head()))+".")
}

// folds hides the last round's comments, when a new aggregate replaces its own.
// Earlier rounds were folded in their turn.
func (f Facts) folds() []Write {
	if f.aggregatePost() != nil {
		return nil
	}
	var writes []Write
	lastAggregate := f.newest(gate.AggregateTopic)
	for _, post := range slices.Backward(f.posts()) {
		outdated := post.Topic.IsVerdict() && (post.Header.Round != f.View.Round || post.Topic == gate.AggregateTopic)
		folded := lastAggregate != nil && post.ID < lastAggregate.ID && post.Header.Round != lastAggregate.Header.Round
		if outdated && !folded && len(writes) < maxFolds {
			writes = append(writes, Write{Action: Fold, ID: post.ID, NodeID: post.NodeID})
		}
	}
	return writes
}

// admitted puts an end to the refusal that a review has overtaken.
func (f Facts) admitted() []Write {
	refusal := f.newest(gate.StatusTopic)
	if refusal == nil || refusal.Header.Head == "" || f.View.Outcome.Status == review.Failed {
		return nil
	}
	return put(refusal, gate.StatusTopic.Marker(f.Rules.Advisory)+"\nCodex Review has admitted "+render.Code(review.Short(f.head()))+".")
}
