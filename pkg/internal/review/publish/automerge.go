package publish

import (
	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// AutoMerge turns off the auto-merge that we enabled, once it is no longer earned.
// It is at work whatever the inputs are now, since an earlier run may have had others.
type AutoMerge struct {
	// Enable also turns it on after an acceptance.
	Enable bool
}

// Reconcile implements Sink.
func (a AutoMerge) Reconcile(e Ending, seen Observed) []Write {
	by := seen.PullRequest.AutoMergeBy
	// Other workflows share the job's identity, so that alone does not make it ours.
	ours := by.ID != 0 && by.Is(seen.Self) && (a.Enable || seen.Armed)
	unearned := e.Phase == Started && (!seen.Passed || !seen.PullRequest.IntoDefault()) || e.Phase.Final() && !e.mayMerge()
	switch {
	case ours && unearned:
		return []Write{{Action: DisableAutoMerge, Effect: Revokes, Vital: true}}
	case !a.Enable || !e.mayMerge() || seen.Declined || seen.Doubted || by.ID != 0 || seen.PullRequest.StackBase != "":
		return nil
	}
	enable := Write{Action: EnableAutoMerge, Effect: Grants}
	if seen.newest(review.AutoMergeTopic) != nil {
		enable.Then = e.notice(seen, review.AutoMergeTopic, "Codex Review has since enabled auto-merge for "+render.Code(review.Short(e.head()))+".")
	}
	return []Write{enable}
}

func (a AutoMerge) remark(e Ending, seen Observed) string {
	switch {
	case !a.Enable:
	case e.NoMerge != "":
		return "Auto-merge was not enabled: " + render.Inline(e.NoMerge) + "."
	case seen.PullRequest.StackBase != "":
		return "Auto-merge was not enabled: GitHub has none for a pull request in a stack."
	case seen.Declined:
		return "Auto-merge was not enabled: a person turned it off for this pull request."
	}
	return ""
}

// AutoMergeRefused reports that GitHub would not enable auto-merge.
func AutoMergeRefused(e Ending, seen Observed, failure *fault.Error) []Write {
	return e.notice(seen, review.AutoMergeTopic, render.AutoMergeFailure(e.head(), failure))
}
