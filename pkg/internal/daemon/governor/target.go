package governor

import (
	"context"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
)

// screen decides whether a review begins, and has the pull request's head and target
// on record before it does. For a target that is not reviewed it writes nothing of its
// own, whereas the pipeline would fail the commit's status and keep a record of that.
func (a *attempt) screen(ctx context.Context, p pipeline.Pipeline, target pipeline.Target) (review.PullRequest, error) {
	pr, refusal := p.Screen(ctx, target)
	if refusal != nil && !fault.Is(refusal, fault.SharedHead) { // that one is for the pipeline to publish
		return pr, refusal
	}
	if err := a.withdraw(ctx, p, pr); err != nil {
		return pr, err
	}
	if a.Comment == 0 && !pr.IntoDefault() { // the poll could not know that this target is reviewed
		if err := a.Store.Owe(store.Reaction{Pull: a.Pull}); err != nil {
			return pr, err
		}
	}
	return pr, a.Store.Reviewing(a.Pull, pr.Head, pr.StoredTarget())
}

// takeBack is the whole of a job that withdraws.
func (a *attempt) takeBack(ctx context.Context, p pipeline.Pipeline) error {
	pr, err := a.GitHub.PullRequest(ctx, a.Number)
	if err != nil || !pr.Open {
		return err
	}
	return a.withdraw(ctx, p, pr)
}

// withdraw takes back any green that the pull request has from another target.
func (a *attempt) withdraw(ctx context.Context, p pipeline.Pipeline, pr review.PullRequest) error {
	stale, err := a.Store.Stale(a.Pull, pr.Head, pr.StoredTarget())
	if err != nil || !stale.Pull && !stale.Commit {
		return err
	}
	why := fault.New("the target is now %s, and the last review was against another", pr.Target)
	if borrowed := !stale.Pull && stale.From != pr.Number; borrowed {
		// Nothing is gated on a target that is not reviewed, and the status is still #From's.
		if _, err := p.Screen(ctx, pipeline.Target{Number: pr.Number}); fault.Is(err, fault.Ineligible) {
			return nil
		}
		why = fault.New("#%d takes this commit into %s, and its review in #%d was against another target", pr.Number, pr.Target, stale.From)
	}
	edited, err := p.Withdraw(ctx, pr, why.Of(fault.Ineligible))
	if a.edited = append(a.edited, edited...); err != nil {
		return err
	}
	a.entry.Head = pr.Head
	return a.Store.Withdrawn(a.Pull)
}
