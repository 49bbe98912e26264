package publish

import (
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// The states of a commit status.
const (
	pending = "pending"
	success = "success"
	failure = "failure"
	broken  = "error"
)

func (f Facts) mayMerge() bool { return gate.MayMerge(f.Snapshot, f.View.Outcome, f.Rules) == "" }

func (f Facts) enablesAutoMerge() bool {
	return f.AutoMerge && !f.Declined && !f.Rules.Queue && f.mayMerge()
}

// disableAutoMerge turns off the auto-merge that we enabled, and no one else's.
// Other workflows share the job's identity, so that alone does not make it ours.
func (f Facts) disableAutoMerge() []Write {
	by := f.Snapshot.PullRequest.AutoMergeBy
	ours := f.AutoMerge || slices.ContainsFunc(f.posts(), func(p gate.Post) bool { return p.Header.AutoMerge })
	if f.Rules.Advisory || by.ID == 0 || by.ID != f.Snapshot.Self.ID || !ours {
		return nil
	}
	return []Write{{Action: DisableAutoMerge}}
}

func (f Facts) status(state, description string) []Write {
	if !f.Publishing.Status || f.Rules.Advisory {
		return nil
	}
	return []Write{{Action: SetStatus, State: state, Body: f.Scrub.Text(description), URL: f.View.RunURL(f.View.RunID)}}
}

// FinalStatus returns the commit status of the outcome, if one is published.
func (f Facts) FinalStatus() []Write {
	o := f.View.Outcome
	if o.Status == review.Accept && len(f.SharedWith) > 0 {
		// A status belongs to the commit, so it would pass the other pull request too.
		return f.status(pending, fmt.Sprintf("Accepted, but open pull request #%d has the same head", f.SharedWith[0]))
	}
	return f.status(map[review.Status]string{review.Accept: success, review.Reject: failure, review.Failed: broken}[o.Status], render.Headline(o))
}

// Notes returns what the comment should say of the writes that are withheld.
func (f Facts) Notes() []string {
	if f.View.Outcome.Status != review.Accept || f.Rules.Advisory {
		return nil
	}
	var notes []string
	why := gate.MayMerge(f.Snapshot, f.View.Outcome, f.Rules)
	if why == "" && f.Declined {
		why = "a person turned it off for this pull request"
	}
	if f.AutoMerge && why != "" {
		notes = append(notes, "Auto-merge was not enabled: "+why+".")
	}
	if f.Publishing.Status && len(f.SharedWith) > 0 {
		notes = append(notes, fmt.Sprintf("The status stays pending: open pull request #%d has the same head, and would pass with it. Close one of the two, and rerun.", f.SharedWith[0]))
	}
	return notes
}
