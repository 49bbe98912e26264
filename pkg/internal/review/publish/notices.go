package publish

import (
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// notice is a comment of which a pull request has one, edited in place.
func (e Ending) notice(seen Observed, topic review.Topic, words string) []Write {
	return put(seen.newest(topic), topic, topic.Body(e.Advisory, e.Scrub.Text(words), review.Header{Head: e.head(), Run: e.RunID}))
}

// Admission tells a stranger that a writer must admit the head, and later that one has.
type Admission struct{}

// Reconcile implements Sink.
func (Admission) Reconcile(e Ending, seen Observed) []Write {
	if e.Phase == NotAdmitted {
		return e.notice(seen, review.StatusTopic, render.Refusal(e.head(), e.Outcome.Failure))
	}
	refusal := seen.newest(review.StatusTopic)
	if e.Phase != Ended || e.Outcome.Status == review.Failed || refusal == nil || refusal.Header.Head == "" {
		return nil
	}
	return put(refusal, review.StatusTopic, review.StatusTopic.Marker(e.Advisory)+"\nCodex Review has admitted "+render.Code(review.Short(e.head()))+".")
}

// Reply answers a command in one line. An edited command's reply is edited too.
func Reply(e Ending, seen Observed, commentID int64, line string) []Write {
	return e.notice(seen, replyTopic(commentID), line)
}

func replyTopic(commentID int64) review.Topic {
	return review.ReplyTopic(strconv.FormatInt(commentID, 10))
}

// Described reports whether our comment describes this very content.
func Described(e Ending, seen Observed) bool {
	post := seen.newest(review.DescriptionTopic)
	return post != nil && strings.Contains(post.Body, e.described())
}

func (e Ending) described() string {
	return "\n\n" + review.Hide("described:", e.Change.Hashes.Content)
}

// Description puts a description in the pull request's one comment for that.
func Description(e Ending, seen Observed, parts []review.Description) []Write {
	// Half of the room is kept for masks, which can be longer than their secrets.
	return e.notice(seen, review.DescriptionTopic, render.Description(e.head(), parts, review.MaxComment/2)+e.described())
}

// NoDescription puts a failure in that comment.
func NoDescription(e Ending, seen Observed, failure *fault.Error) []Write {
	return e.notice(seen, review.DescriptionTopic, render.NoDescription(e.head(), failure))
}
