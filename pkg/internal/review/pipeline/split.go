package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/reviewer"
)

const rerunAll = "rerun all jobs of this run, with the same inputs in each"

// Admit is the first of three jobs. It decides what is to be reviewed, and writes
// nothing to GitHub: a refusal too is handed on, for the last job to post.
func (p Pipeline) Admit(ctx context.Context, target Target) Result {
	r := p.begin(target)
	o := r.attempt(ctx, func() (review.Outcome, error) { return review.Outcome{}, r.admit(ctx, false) })
	admission := handoff.Admission{
		PullRequest: r.snapshot.PullRequest, Change: r.change, Config: r.file, Passes: r.rules.Passes, Work: r.work,
		Self: r.snapshot.Self, Anchors: r.anchors, Vouched: r.snapshot.Vouched(), Skipped: r.undecided == Skipped, Failure: r.shown(o.Failure),
	}
	digest, err := admission.Write(p.Inputs.OutputDir)
	if err != nil {
		return r.result(o.Void(err))
	}
	if o.Failure == nil {
		r.undecided = Pending
	}
	result := r.result(o)
	result.Handoff, result.Admission, result.Units = filepath.Join(p.Inputs.OutputDir, handoff.AdmissionName), digest, len(r.work.Missing())
	return result
}

// Review is the second job. It reads the code and can write nothing, and takes
// one shard of the admitted units.
func (p Pipeline) Review(ctx context.Context, target Target) Result {
	r := p.begin(target)
	var digest string
	o := r.attempt(ctx, func() (o review.Outcome, err error) {
		var admission handoff.Admission
		if admission, digest, err = r.readAdmission(); err != nil {
			return o, err
		}
		if admission.Failure != nil {
			return o, admission.Failure
		}
		r.snapshot.PullRequest, r.work, r.undecided = admission.PullRequest, admission.Work, Pending
		var tasks []review.Task
		for i, task := range r.work.Missing() {
			if i%p.Inputs.Shard.Of == p.Inputs.Shard.Index-1 {
				tasks = append(tasks, task)
			}
		}
		if len(tasks) == 0 {
			return o, nil
		}
		if err := r.prepareAgain(ctx, admission); err != nil {
			return o, err
		}
		o.Results, err = r.review(ctx, tasks, nil)
		for _, result := range o.Results {
			if err == nil && result.Failure != nil {
				err = result.Failure
			}
		}
		return o, err
	})
	result := r.result(o)
	shard := result.Report()
	shard.Admission = digest
	result.Handoff = filepath.Join(p.Inputs.OutputDir, handoff.ShardName(p.Inputs.Shard))
	if err := shard.Write(result.Handoff); err != nil {
		return Failed(err)
	}
	return result
}

func (r *run) prepareAgain(ctx context.Context, admission handoff.Admission) error {
	r.limitSandbox(admission.Vouched)
	if err := r.openRemote(); err != nil {
		return err
	}
	r.engines.Warm(ctx, admission.Passes)
	c := admission.Change.Commits
	if err := r.repo.Fetch(ctx, c.Base, c.MergeBase, c.Head, c.Merge); err != nil {
		return err
	}
	if err := r.compare(ctx, c); err != nil {
		return err
	}
	if r.change.Hashes != admission.Change.Hashes {
		return fault.New("this job would not review what was admitted: its passes, engine, model, effort, sandbox or policy differ").
			Hintf("give the admit and review stages the same inputs")
	}
	return nil
}

// Publish is the last job. It reads no code, and believes the reports in nothing
// but the units' results.
func (p Pipeline) Publish(ctx context.Context, target Target) Result {
	r := p.begin(target)
	return r.conclude(ctx, func() (o review.Outcome, err error) {
		if err := r.open(ctx); err != nil {
			if fault.Is(err, fault.Superseded) || fault.Is(err, fault.Ineligible) {
				r.salvage(ctx)
			}
			return o, err
		}
		if err := r.apply(ctx, r.facts(o).Start()); err != nil {
			return o, err
		}
		admission, digest, err := r.readAdmission()
		switch {
		case err != nil:
			return o, err
		case admission.Failure != nil:
			return o, admission.Failure
		case admission.PullRequest.Repository.ID != r.snapshot.PullRequest.Repository.ID:
			return o, fault.New("the admission is for another repository").Hintf(rerunAll)
		case admission.Skipped && r.Inputs.Advisory:
			r.undecided = Skipped
			return o, nil
		}
		if err := r.authorise(); err != nil && gate.FindOverride(r.snapshot, r.rules) == nil {
			return o, err
		}
		if err := r.confirm(admission); err != nil {
			r.salvage(ctx)
			return o, err
		}
		results, err := r.readReports(digest)
		return gate.Decide(r.work, results, r.rules), err
	})
}

// confirm triages again, and takes up the admitted work if it is still what is due.
func (r *run) confirm(admission handoff.Admission) error {
	self := r.snapshot.Self
	work, ok := gate.Confirm(admission.Work, gate.Triage(r.snapshot, r.change, r.rules), admission.Self.ID == self.ID)
	switch {
	case ok:
		r.work = work
		return nil
	case admission.Self.ID != self.ID:
		return fault.New("the admit job read the comments of %s, but the earlier rounds are in those of %s", admission.Self.Login, self.Login).
			Hintf("give admit and publish a github-token of the same identity")
	}
	return fault.New("the pull request's history has changed since this head was admitted").Hintf(rerunAll)
}

// salvage keeps what the review stage rejected, and the appeal that this spent, when
// its results can no longer be the verdict. One job would have posted them already.
func (r *run) salvage(ctx context.Context) {
	admission, digest, err := r.readAdmission()
	if err != nil || admission.Failure != nil {
		return
	}
	past := *r // the run itself goes on to its failure, with no round
	past.work = admission.Work
	results, _ := past.readReports(digest) // whatever can be read
	if o := gate.Decide(past.work, results, r.rules); len(results) > 0 && o.Rejected && (r.observed || past.observe(ctx) == nil) {
		past.keepRejections(ctx, o)
		r.snapshot.Comments = past.snapshot.Comments
	}
}

// readAdmission takes the change and the configuration from the admit stage, if
// its file is for the pull request and head of this job's own event.
func (r *run) readAdmission() (handoff.Admission, string, error) {
	admission, digest, err := handoff.ReadAdmission(r.Inputs.InputDir)
	switch {
	case err != nil:
		return admission, "", fault.New("the admit stage left no usable result: %w", err).Hintf("see the admit job's log, and " + rerunAll)
	case r.Inputs.AdmissionDigest != "" && r.Inputs.AdmissionDigest != digest:
		return admission, "", fault.New("%s is not the file that the admit stage wrote", handoff.AdmissionName).Hintf(rerunAll)
	case admission.Failure != nil && admission.PullRequest.Number == 0:
		return admission, digest, nil // it did not get as far as the pull request
	case admission.PullRequest.Number != r.target.Number || admission.Change.Commits.Head != r.target.Head:
		return admission, "", fault.New("the admission is for #%d at %s, not for this head", admission.PullRequest.Number, review.Short(admission.Change.Commits.Head)).Hintf(rerunAll)
	}
	r.configure(admission.Config)
	r.change, r.anchors, r.rules.Passes = admission.Change, admission.Anchors, admission.Passes
	return admission, digest, nil
}

// readReports gathers the results that the work lacks. Decide then insists on each.
func (r *run) readReports(admission string) (review.Report, error) {
	missing := r.work.Missing()
	if len(missing) == 0 {
		return nil, nil
	}
	results, err := handoff.Gather(r.Inputs.InputDir, handoff.Expected{Admission: admission, Commits: r.change.Commits, Passes: r.rules.Passes, Tasks: missing})
	for i := range results {
		results[i] = reviewer.Scrubbed(results[i], r.scrub)
	}
	if err != nil {
		f := fault.From(fmt.Errorf("the review stage left no usable result: %w", err)).Of("")
		f.Hint = cmp.Or(f.Hint, "see the review job's log, and "+rerunAll)
		return results, f
	}
	// Each shard kept to the budget by itself.
	switch spent := results.Spent(); {
	case spent.Tokens() > r.Inputs.MaxTokens:
		err = fault.New("the shards together spent %d tokens, more than max-tokens", spent.Tokens()).Of(fault.Budget).Hintf("raise max-tokens")
	case r.Inputs.MaxCostUSD > 0 && spent.CostUSD > r.Inputs.MaxCostUSD:
		err = fault.New("the shards together spent %.2f USD, more than max-cost-usd", spent.CostUSD).Of(fault.Budget).Hintf("raise max-cost-usd")
	}
	return results, err
}
