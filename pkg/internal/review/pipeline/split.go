package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer"
)

const rerunAll = "rerun all jobs of this run, with the same inputs in each"

// AdmitStage is the first of three jobs. It writes nothing to GitHub: a refusal too
// is handed on, for the last job to post.
func (p Pipeline) AdmitStage(ctx context.Context, target Target) Result {
	env := p.onGitHub(target)
	defer env.Code.Close()
	a, failure := Admit(ctx, env)
	if ctx.Err() != nil {
		failure = cancelled(ctx)
	}
	a.Failure = env.shown(fault.From(failure))
	digest, err := a.Write(p.Inputs.OutputDir)
	result := env.unpublished(Pending, a, nil, cmp.Or(err, failure))
	if err == nil {
		result.Handoff, result.Admission = filepath.Join(p.Inputs.OutputDir, handoff.AdmissionName), digest
		result.Units = len(env.share(a, everything))
	}
	return result
}

// ReviewStage is the second job. It reads the code and can write nothing, and takes
// one shard of the admitted units.
func (p Pipeline) ReviewStage(ctx context.Context, target Target) Result {
	a, digest, err := p.readAdmission(target)
	p = p.scrubbing()
	p.Inputs.SharedAt = a.Change.Shared
	code := p.remoteCode(target)
	code.locate = func(ctx context.Context, repo *git.Repo, _ review.PullRequest) (review.Commits, error) {
		c := a.Change.Commits
		return c, repo.Fetch(ctx, c.Policy, c.Base, c.MergeBase, c.Head, c.Merge)
	}
	env := p.resolve(target, p.host(target.Number), code)
	defer code.Close()
	var results review.Report
	if err == nil && len(env.share(a, p.Inputs.Shard)) > 0 {
		results, err = env.reviewAgain(ctx, a)
	}
	if ctx.Err() != nil {
		err = cancelled(ctx)
	}
	result := env.unpublished(Pending, a, results, err)
	shard := result.Report()
	shard.Admission = digest
	result.Handoff = filepath.Join(p.Inputs.OutputDir, handoff.ShardName(p.Inputs.Shard))
	if err := shard.Write(result.Handoff); err != nil {
		return Failed(err)
	}
	return result
}

// reviewAgain prepares the admitted change on this runner, and reviews the job's shard of it.
func (env Env) reviewAgain(ctx context.Context, a handoff.Admission) (review.Report, error) {
	if _, err := env.Code.Open(ctx, a.PullRequest, a.Vouched); err != nil {
		return nil, err
	}
	here, err := env.prepare(ctx, a)
	if err != nil {
		return nil, err
	}
	if here.Change.Hashes != a.Change.Hashes {
		return nil, fault.New("this job would not review what was admitted: its passes, engine, model, effort, sandbox or policy differ").
			Hintf("give the admit and review stages the same inputs")
	}
	results, err := Review(ctx, env, a, env.Inputs.Shard)
	for _, result := range results {
		if err == nil && result.Failure != nil {
			err = result.Failure
		}
	}
	return results, err
}

// PublishStage is the last job. It reads no code, and believes the reports in nothing
// but the units' results.
func (p Pipeline) PublishStage(ctx context.Context, target Target) Result {
	env := p.onGitHub(target)
	a, digest, err := p.readAdmission(target)
	env.thread.target = a.PullRequest.Target
	a, err = env.takeOver(ctx, a, err)
	var results review.Report
	if err == nil {
		results, err = env.readReports(a, digest)
	}
	// No earlier job could write, so an earlier run's status may still be green. GitHub
	// would then refuse auto-merge, since the pull request could merge at once.
	if status := (publish.Status{}); err == nil && env.Inputs.AutoMerge && slices.Contains(env.Sinks, publish.Sink(status)) {
		err = env.thread.apply(ctx, status.Reconcile(env.ending(publish.Started, a, gate.Step{}), publish.Observed{}))
	}
	return Settle(ctx, env, a, results, err)
}

// takeOver checks that this job can publish what was admitted. If there is no
// admission, it finds the pull request by itself, to say so there.
func (env Env) takeOver(ctx context.Context, a handoff.Admission, failure error) (handoff.Admission, error) {
	own, err := env.identify(ctx)
	switch {
	case a.PullRequest.Number == 0:
		return own, cmp.Or(err, failure)
	case own.PullRequest.Number == 0, failure != nil:
		return a, cmp.Or(failure, err)
	case a.PullRequest.Repository.ID != own.PullRequest.Repository.ID:
		return own, fault.New("the admission is for another repository").Hintf(rerunAll)
	}
	a.Skipped = a.Skipped && env.Inputs.Advisory
	state, err := env.Store.Load(ctx)
	if self := env.thread.Self; err == nil && !self.Is(a.Self) && len(state.Entries) > 0 {
		// The passes were not given the open blockers, so only a verdict that stands will do.
		if a.Work = nil; gate.Next(state, env.situation(a), env.rules(a)).Work != nil {
			err = fault.New("the admit job read the comments of %s, but the earlier rounds are in those of %s", a.Self.Login, self.Login).
				Hintf("give admit and publish a github-token of the same identity")
		}
	}
	return a, err
}

// readAdmission opens the admit stage's file, if it is for the pull request and head
// of this job's own event. Its error is also the one that the admission hands on.
func (p Pipeline) readAdmission(target Target) (handoff.Admission, string, error) {
	a, digest, err := handoff.ReadAdmission(p.Inputs.InputDir)
	switch {
	case err != nil:
		err = fault.New("the admit stage left no usable result: %w", err).Hintf("see the admit job's log, and " + rerunAll)
	case p.Inputs.AdmissionDigest != "" && p.Inputs.AdmissionDigest != digest:
		err = fault.New("%s is not the file that the admit stage wrote", handoff.AdmissionName).Hintf(rerunAll)
	case a.Failure != nil && a.PullRequest.Number == 0: // it did not get as far as the pull request
		return a, digest, a.Failure
	case a.PullRequest.Number != target.Number || a.Change.Commits.Head != target.Head:
		err = fault.New("the admission is for #%d at %s, not for this head", a.PullRequest.Number, review.Short(a.Change.Commits.Head)).Hintf(rerunAll)
	case a.Failure != nil:
		return a, digest, a.Failure
	default:
		return a, digest, nil
	}
	return handoff.Admission{Change: review.Change{Commits: review.Commits{Head: target.Head}}}, "", err
}

// readReports gathers the results that the work lacks. Decide then insists on each.
func (env Env) readReports(a handoff.Admission, digest string) (review.Report, error) {
	missing := env.share(a, everything)
	if len(missing) == 0 {
		return nil, nil
	}
	results, err := handoff.Gather(env.Inputs.InputDir, handoff.Expected{
		Admission: digest, Commits: a.Change.Commits, Previous: a.Work.Round.Previous.Head, Passes: a.Passes, Tasks: missing, RulePages: a.RulePages(),
	})
	for i := range results {
		results[i] = reviewer.Scrubbed(results[i], env.scrub)
	}
	if err != nil {
		f := fault.From(fmt.Errorf("the review stage left no usable result: %w", err)).Of("")
		f.Hint = cmp.Or(f.Hint, "see the review job's log, and "+rerunAll)
		return results, f
	}
	if env.Inputs.Reviewing, _, err = env.Inputs.Adopt(a.Config.Inputs.Budget()); err != nil {
		return results, err
	}
	// Each shard kept to the budget by itself.
	switch spent := results.Spent(); {
	case spent.Tokens() > env.Inputs.MaxTokens:
		err = fault.New("the shards together spent %d tokens, more than max-tokens", spent.Tokens()).Of(fault.Budget).Hintf("raise max-tokens")
	case env.Inputs.MaxCostUSD > 0 && spent.CostUSD > env.Inputs.MaxCostUSD:
		err = fault.New("the shards together spent %.2f USD, more than max-cost-usd", spent.CostUSD).Of(fault.Budget).Hintf("raise max-cost-usd")
	}
	return results, err
}
