package pipeline

import (
	"context"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/publish"
)

func (r *run) facts(o review.Outcome) publish.Facts {
	return publish.Facts{
		Snapshot: r.snapshot, Rules: r.rules, Publishing: r.publishing, View: r.view(o), Record: r.record(o),
		Scrub: r.scrub, Written: r.written, Anchors: r.anchors,
		AutoMerge: r.Inputs.AutoMerge, Approve: r.file.Merge == config.ByAgent,
	}
}

// passEnded posts a pass's verdict at once, so that a rejection survives a cancel.
func (r *run) passEnded(ctx context.Context, name string, soFar review.Report) {
	if r.target.Preview || r.Inputs.DryRun { // a dry run prints each write once, at its end
		return
	}
	o := gate.Decide(r.work, soFar, r.rules)
	f := r.facts(o)
	f.View.Pending = len(soFar) < len(r.work.Missing())
	for _, pass := range f.View.Outcome.Passes {
		if pass.Name == name {
			_ = r.apply(ctx, f.PassEnded(pass)) // only comments, which warn for themselves
		}
	}
}

// publish is Plan and Apply. It returns the outcome as it stands afterwards: the
// last look at the pull request, or a vital write, can still void it.
func (r *run) publish(ctx context.Context, decided review.Outcome) review.Outcome {
	o := decided
	if !o.Ended(fault.Cancelled) && !o.Ended(fault.Superseded) && !o.Ended(fault.Deferred) {
		if err := r.stillEligible(ctx); err != nil && (o.Status != review.Failed || fault.Is(err, fault.Superseded)) {
			o = o.Void(err)
		}
	}
	switch {
	case o.Ended(fault.Cancelled):
		return o
	case r.target.queue && (r.work.Settled != nil && !r.facts(o).FailedBefore() || !r.snapshot.PullRequest.Merged.IsZero()):
		return o // the pull request's own comments say it already, or it has left the queue
	case o.Ended(fault.Superseded):
		r.keepRejections(ctx, decided)
		return o
	case o.Ended(fault.Deferred):
		_ = r.apply(ctx, r.facts(o).Deferred()) // the status is pending either way
		return o
	}
	if err := r.announce(ctx, decided, o); err != nil && o.Status != review.Failed {
		o = o.Void(err)
		_ = r.announce(ctx, decided, o) // the run is red whether or not this is said
	}
	return o
}

// announce writes an outcome, with the record of what the passes decided: that
// holds for the content, whatever has happened to the pull request since.
func (r *run) announce(ctx context.Context, decided, o review.Outcome) (err error) {
	f := r.facts(o)
	f.Record = r.record(decided)
	if o.Status == review.Accept && r.publishing.Status && !r.Inputs.Advisory {
		if f.SharedWith, err = r.sharingHead(ctx); err != nil {
			return err
		}
	}
	if f.AutoMerge && gate.MayMerge(r.snapshot, o, r.rules) == "" {
		if f.Declined, err = r.declined(ctx); err != nil {
			f.AutoMerge = false
			defer r.autoMergeFailed(ctx, err)
		}
	}
	f.View.Notes = f.Notes()
	r.notes, r.announced = f.View.Notes, true
	return r.apply(ctx, f.End())
}

// revoke takes back what an acceptance left on a pull request that now has another
// target. The job's check turns red by itself; a status, an approval and auto-merge stay.
func (r *run) revoke(ctx context.Context, why error) {
	pr := r.snapshot.PullRequest
	retargeted := pr.Open && pr.Head == r.target.Head && pr.Target != pr.Repository.DefaultBranch
	mayBeLeft := r.publishing.Status || r.publishing.Review || pr.AutoMergeBy != review.User{}
	if !retargeted || !mayBeLeft || r.Inputs.Stage == config.StageAdmit {
		return
	}
	err := r.observe(ctx)
	r.observed = false // nothing more is written for an ineligible pull request
	if err == nil {
		err = r.apply(ctx, r.facts(review.Fail(why)).Revoke())
	}
	if err != nil {
		r.Warn("an earlier acceptance may still show: " + explain(err))
	}
}

// keepRejections posts the passes that rejected, where a run ends with no outcome
// to hold its record. Else an author who saw the log could push the rejection away.
func (r *run) keepRejections(ctx context.Context, o review.Outcome) {
	if o.Rejected && !r.target.Preview {
		r.snapshot.PullRequest.Head = r.target.Head
		_ = r.apply(ctx, r.facts(o).Rejections()) // only comments, which warn for themselves
	}
}

func (r *run) sharingHead(ctx context.Context) (numbers []int, err error) {
	open, err := r.GitHub.OpenWithHead(ctx, r.target.Head)
	for _, pr := range open {
		if pr.Number != r.target.Number {
			numbers = append(numbers, pr.Number)
		}
	}
	return numbers, err
}

// declined reports whether a person has ever turned auto-merge off here by hand.
// GitHub also turns it off by itself, in the name of whoever caused that.
func (r *run) declined(ctx context.Context) (bool, error) {
	events, err := r.GitHub.AutoMergeHistory(ctx, r.snapshot.PullRequest.NodeID)
	return slices.ContainsFunc(events, func(e github.AutoMergeEvent) bool {
		byHand := e.ReasonCode == "" || strings.Contains(strings.ToLower(e.ReasonCode), "manual")
		return !e.Enabled && byHand && !e.Actor.Bot && e.Actor.ID != r.snapshot.Self.ID
	}), err
}

func (r *run) autoMergeFailed(ctx context.Context, err error) {
	r.Warn("auto-merge was not enabled: " + explain(err))
	failure := r.shown(fault.From(err))
	failure.Cause = r.diagnostic(failure.Cause)
	_ = r.apply(ctx, r.facts(review.Outcome{}).AutoMergeFailed(failure)) // a comment warns for itself
}
