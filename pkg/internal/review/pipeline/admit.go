package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
)

// admit is Observe, Prepare and Triage. whole is set if this run goes on to review
// and publish, and so may write, and has a use for the engines.
func (r *run) admit(ctx context.Context, whole bool) error {
	if err := r.open(ctx); err != nil {
		return err
	}
	if whole && !r.target.Preview && !r.target.queue {
		if err := r.apply(ctx, r.facts(review.Outcome{}).Start()); err != nil {
			return err
		}
	}
	if pr := r.snapshot.PullRequest; r.target.queue && pr.HeadRepositoryID != pr.Repository.ID {
		r.Inputs.PolicySource = "base" // as in the pull_request_target run that a fork had
	}
	vouched := r.target.Preview || r.snapshot.Vouched()
	r.limitSandbox(vouched)
	if err := r.openRemote(); err != nil {
		return err
	}
	if whole && !r.target.queue && r.Recall == nil && (vouched || !r.target.Privileged) {
		r.engines.Warm(ctx, r.rules.Passes)
	}

	commits, notLocated := r.locate(ctx)
	if commits.Base == "" || fault.Is(notLocated, fault.Superseded) {
		return notLocated
	}
	// An override passes a change that cannot be prepared, even under a broken
	// configuration; but not while the configuration, which can forbid it, is unknown.
	broken := r.loadConfig(ctx, commits.Base)
	if notLocated != nil && broken != nil && !fault.Is(broken, fault.Usage) {
		r.release() // the head may have used up max-git-bytes, which the base alone fits
		if broken = r.openRemote(); broken == nil {
			broken = r.loadConfig(ctx, commits.Base)
		}
	}
	if broken != nil && !fault.Is(broken, fault.Usage) {
		return cmp.Or(notLocated, broken)
	}
	if gate.FindOverride(r.snapshot, r.rules) != nil {
		r.triage()
		return nil
	}
	if r.Inputs.Advisory && config.HasLabel(r.snapshot.PullRequest.Labels, r.file.SkipLabels...) {
		r.Info("a label in skip-labels skips this advisory run")
		r.undecided = Skipped
		return nil
	}
	if err := cmp.Or(broken, r.authorise(), notLocated); err != nil {
		return err
	}
	if err := r.compare(ctx, commits); err != nil {
		return err
	}
	r.triage()
	return nil
}

func (r *run) locate(ctx context.Context) (review.Commits, error) {
	if !r.target.Preview {
		return prepare.Locate(ctx, r.repo, r.GitHub, r.snapshot.PullRequest)
	}
	commits, err := prepare.LocateAny(ctx, r.repo, r.GitHub, r.snapshot.PullRequest, r.target.Head)
	commits.Base = cmp.Or(r.target.PolicyAt, commits.Base)
	return commits, err
}

// open checks that the pull request may have a verdict, and takes the snapshot.
func (r *run) open(ctx context.Context) error {
	if err := r.lookUp(ctx); err != nil || r.target.Preview {
		return err
	}
	if err := gate.Eligible(r.snapshot.PullRequest, r.target.Head); err != nil {
		r.revoke(ctx, err)
		return err
	}
	if err := r.checkCheckout(); err != nil {
		return err
	}
	return r.observe(ctx)
}

// checkCheckout catches a workflow that believes it has another commit reviewed.
func (r *run) checkCheckout() error {
	if !r.target.MergeCheckout || r.Checkout == "" {
		return nil
	}
	commit, err := git.CheckoutHead(r.Checkout)
	if errors.Is(err, git.ErrNoCheckout) || err == nil && prepare.IsMergeOf(commit, r.target.Head) {
		return nil
	}
	err = cmp.Or(err, fmt.Errorf("it is at %s", review.Short(commit.ID)))
	return fault.New("the checkout is not a merge of head %s: %w", review.Short(r.target.Head), err).Of(fault.Ineligible).
		Hintf("remove the checkout step, which the review does not need, or remove its `ref`")
}

func (r *run) authorise() error {
	if !r.target.Privileged {
		return nil
	}
	return gate.Admitted(r.snapshot, r.rules)
}

// limitSandbox keeps a stranger's code from being run unasked.
func (r *run) limitSandbox(vouched bool) {
	if r.Inputs.Sandbox == config.WorkspaceWrite && !vouched {
		r.Info("the sandbox is read-only: the author has no write access, and no writer has commented /review")
		r.Inputs.Sandbox = "read-only"
	}
}

func (r *run) loadConfig(ctx context.Context, base string) error {
	if err := r.repo.Fetch(ctx, base); err != nil {
		return err
	}
	file, err := prepare.Config(ctx, r.repo, r.Inputs.Reviewing, base)
	r.configure(file)
	return err
}

func (r *run) compare(ctx context.Context, commits review.Commits) error {
	prepared, err := prepare.Compare(ctx, r.repo, r.Inputs.Reviewing, commits, r.file, r.snapshot.PullRequest.Labels)
	if err != nil {
		return err
	}
	r.prepared, r.change, r.rules.Passes = prepared, prepared.Change, prepared.Passes
	if r.readsReviews || r.target.Preview {
		r.anchors = prepared.Anchors()
	}
	r.Info(fmt.Sprintf("%s changed since %s, in %s", text.Count(len(r.change.Files), "file"), review.Short(commits.MergeBase), text.Count(len(r.change.Batches), "batch")))
	return nil
}

func (r *run) triage() {
	r.work = gate.Triage(r.snapshot, r.change, r.rules)
	if r.target.Preview && r.Recall != nil {
		r.work.Cached = r.Recall(r.change)
	}
	if kept := len(r.work.Cached); kept > 0 {
		r.Info(fmt.Sprintf("%d of %s are kept from an earlier run", kept, text.Count(len(r.work.Tasks), "unit")))
	}
}
