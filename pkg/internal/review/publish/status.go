package publish

import (
	"fmt"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// StatusContext names our commit status.
const StatusContext = "codex-review/verdict"

// Status sets the commit status: pending, and then the result.
type Status struct{}

// Reconcile implements Sink.
func (Status) Reconcile(e Ending, seen Observed) []Write {
	w := Write{Action: SetStatus, Effect: Revokes, Vital: true, State: "pending", Body: render.Headline(e.Outcome), URL: e.RunURL(e.RunID)}
	switch {
	case e.Phase == Started:
		w.Body = "The review is running"
	case e.Phase == Deferred:
		w.Body, w.Vital = "Deferred: "+e.Outcome.Failure.Cause, false // it is pending either way
	case !e.Phase.Final():
		return nil
	case e.Outcome.Status == review.Failed:
		w.State = "error"
	case e.Outcome.Status == review.Reject:
		w.State = "failure"
	case len(seen.SharedWith) > 0:
		// A status belongs to the commit, so it would pass the other pull request too.
		w.Body = fmt.Sprintf("Accepted, but open pull request #%d has the same head", seen.SharedWith[0])
	default:
		w.State, w.Effect = "success", Grants
	}
	w.Body = e.Scrub.Text(w.Body)
	return []Write{w}
}

func (Status) remark(_ Ending, seen Observed) string {
	if len(seen.SharedWith) == 0 {
		return ""
	}
	return fmt.Sprintf("The status stays pending: open pull request #%d has the same head, and would pass with it. Close one of the two, and rerun.", seen.SharedWith[0])
}
