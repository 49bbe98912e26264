package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/deps"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// Code is a pull request's files, and the reviewers that read them. Its methods are
// called in this order. The story test has one that needs neither Git nor a model.
type Code interface {
	// Peek is Open for the configuration alone. It fetches nothing of the pull request's.
	Peek(ctx context.Context, pr review.PullRequest) (config.File, error)
	// Open returns the repository's configuration. If that is at fault, the error is a
	// usage fault, and what is known without it is returned too. vouched is set if a
	// writer stands behind the head.
	Open(ctx context.Context, pr review.PullRequest, vouched bool) (config.File, error)
	// Compare takes the history, whose rounds may know a better merge base than GitHub does.
	Compare(ctx context.Context, pr review.PullRequest, s history.State) (Comparison, error)
	// Push compares the change with an earlier round's. Any error means a review of the whole.
	Push(ctx context.Context, previous review.Commits, hashes review.Hashes) (*review.Push, error)
	Trace(ctx context.Context, s history.State) gate.Traces
	Review(ctx context.Context, a handoff.Admission, tasks []review.Task, ended Ended) (review.Report, error)
	// Close stops the engines, and removes every file of the run.
	Close()
}

// Ended hears the results so far after each unit, one call at a time. It can return one more task.
type Ended func(context.Context, review.Report) *review.Task

// A Comparison is a change, with the passes that its paths and labels call for.
type Comparison struct {
	Change review.Change
	Passes []review.Pass
	// Anchors are the lines of the diff, by path.
	Anchors map[string][]review.Span
}

// A source is where a mode's commits come from.
type source struct {
	// open opens the repository. It may be given files in dir.
	open func(dir string) (*git.Repo, error)
	// locate fetches the commits. Even with an error it returns the policy's, if it got that far.
	locate func(context.Context, *git.Repo, review.PullRequest) (review.Commits, error)
	// trusted says whether the pull request may choose its own prompts, under policy-source: merge.
	trusted func(review.PullRequest) bool
	// warm says whether to open the engines before it is known that they are needed.
	warm func(vouched bool) bool
	// landing is the commit that a merge queue has made of the change, and its parent.
	landing *gate.QueueEntry
	// watched is set if a push ends the review.
	watched bool
}

// workbench is the Code in a Git repository, with a root of its own for the run's files.
type workbench struct {
	Pipeline
	source
	number int

	root    *workspace.Root
	repo    *git.Repo
	engines *passes.Engines
	commits review.Commits
	// notLocated is why Compare will fail. Open holds it back, since an override needs only the base.
	notLocated error
	configured prepare.Configuration
	prepared   *prepare.Prepared
}

func (b *workbench) Open(ctx context.Context, pr review.PullRequest, vouched bool) (config.File, error) {
	if !b.trusted(pr) {
		b.Inputs.PolicySource = "base"
	}
	if b.Inputs.Sandbox == config.WorkspaceWrite && !vouched {
		b.Info("the sandbox is read-only: the author has no write access, and no writer has commented /review")
		b.Inputs.Sandbox = "read-only"
	}
	if err := b.setUp(); err != nil {
		return config.DefaultFile(), err
	}
	b.commits, b.notLocated = b.locate(ctx, b.repo, pr)
	if b.commits.Policy == "" || fault.Is(b.notLocated, fault.Superseded) {
		return config.DefaultFile(), b.notLocated
	}
	file, err := b.config(ctx)
	if b.notLocated != nil && err != nil && !fault.Is(err, fault.Usage) {
		// The head may have used up max-git-bytes, which the base alone fits.
		if err = b.setUp(); err == nil {
			file, err = b.config(ctx)
		}
		if err != nil && !fault.Is(err, fault.Usage) {
			err = b.notLocated
		}
	}
	if b.configured.Repairable() {
		return b.repair(ctx, pr, err)
	}
	if err != nil {
		return file, err
	}
	// Only now is it known which engines are wanted. They open while the change is prepared.
	b.Inputs.Reviewing, b.engines.Inputs = b.configured.Inputs, b.configured.Inputs
	if b.Adopted != nil {
		b.Adopted(b.Inputs.Reviewing)
	}
	if wanted, _ := b.Inputs.ParsePasses(); b.warm(vouched) { // the inputs are checked
		b.engines.Warm(ctx, wanted)
	}
	return file, nil
}

// repair lets an override pass the one change that mends an `extends` which cannot be read.
func (b *workbench) repair(ctx context.Context, pr review.PullRequest, failure error) (config.File, error) {
	commits, err := b.commits, b.notLocated
	if commits.Head == "" { // a command's job has fetched only the policy
		commits, err = prepare.Locate(ctx, b.repo, b.GitHub, pr)
	}
	if err != nil {
		return b.configured.File, failure
	}
	return b.configured.Repair(ctx, b.repo, commits, failure)
}

// setUp clears away what this run and dead ones have left, and opens a new root and repository.
func (b *workbench) setUp() (err error) {
	b.Close()
	parent := cmp.Or(b.TempDir, os.TempDir())
	collected, err := workspace.Collect(parent)
	if err != nil {
		b.Warn("removing what earlier runs left: " + err.Error())
	}
	for _, c := range collected {
		b.Info("removed " + c.Path + ", which an earlier run left")
	}
	owner := fmt.Sprintf("%s#%d, run %d", b.Repository, b.number, b.Run.ID)
	if b.root, err = workspace.Create(parent, workspace.Options{MinFreeBytes: int64(b.Inputs.MinFreeBytes), Owner: owner}); err != nil {
		return err
	}
	b.engines = &passes.Engines{Inputs: b.Inputs.Reviewing, Scratch: b.root.Path("engines"), Env: b.Env, Log: b.Info}
	if b.Inputs.OutputDir != "" {
		if err := workspace.CheckOutputDir(b.Inputs.OutputDir); err != nil {
			return err
		}
	}
	b.repo, err = b.open(b.root.Path("git"))
	return err
}

func (b *workbench) config(ctx context.Context) (_ config.File, err error) {
	if err := b.repo.Fetch(ctx, b.commits.Policy); err != nil {
		return config.DefaultFile(), err
	}
	reader := extends.On(b.ServerURL, string(b.Inputs.GitHubToken), b.Inputs.Reviewing)
	if b.repo.Clone != nil {
		reader = extends.ForClone(b.repo.Root(), host.Flags{}, b.Inputs.Reviewing, b.Env)
	}
	reader.Scratch = b.root.Path()
	b.configured, err = prepare.Configure(ctx, b.repo, b.Inputs.Reviewing, b.commits.Policy, reader)
	for _, warning := range b.configured.File.Warnings {
		b.Warn(warning)
	}
	return b.configured.File, err
}

func (b *workbench) Compare(ctx context.Context, pr review.PullRequest, s history.State) (_ Comparison, err error) {
	if b.notLocated != nil {
		return Comparison{}, b.notLocated
	}
	if base := prepare.Beneath(ctx, b.repo, b.commits, s); base != b.commits.MergeBase {
		b.Info("the target has the rest of this branch already, so the change is what follows " + review.Short(base))
		b.commits.MergeBase = base
	}
	if b.prepared, err = prepare.Compare(ctx, b.repo, b.configured, b.commits, pr.Labels); err != nil {
		return Comparison{}, err
	}
	for _, warning := range b.prepared.Warnings {
		b.Warn(warning)
	}
	if b.landing != nil {
		err = b.prepared.CheckLanding(ctx, b.landing.Parent, b.landing.Commit)
	}
	return Comparison{b.prepared.Change, b.prepared.Passes, b.prepared.Anchors()}, err
}

func (b *workbench) Push(ctx context.Context, previous review.Commits, hashes review.Hashes) (*review.Push, error) {
	return b.prepared.Push(ctx, previous, hashes)
}

func (b *workbench) Trace(ctx context.Context, s history.State) gate.Traces {
	return b.prepared.Trace(ctx, s)
}

func (b *workbench) Review(ctx context.Context, a handoff.Admission, tasks []review.Task, ended Ended) (review.Report, error) {
	if push := a.Work.Push; push != nil {
		if err := b.prepared.Narrow(ctx, *push); err != nil {
			return nil, err
		}
	}
	job, err := b.job(ctx, a.PullRequest, tasks)
	if err != nil {
		return nil, err
	}
	if b.watched {
		var stop func()
		ctx, stop = b.watch(ctx, a.PullRequest.Head)
		defer stop()
	}
	job.Work, job.Request.Issues = *a.Work, b.closedIssues(ctx, a.PullRequest)
	job.Ended = func(soFar review.Report) *review.Task { return ended(ctx, soFar) }
	results, err := job.Run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return results, err
}

// job asks for the right to spend, and returns the job of some tasks.
func (b *workbench) job(ctx context.Context, pr review.PullRequest, tasks []review.Task) (job passes.Job, err error) {
	job = passes.Job{
		Prepared: b.prepared, Tasks: tasks, Request: prepare.Request{PullRequest: pr},
		Root: b.root, Engines: b.engines, Scrub: scrub.New(b.Inputs.Secrets()...), Info: b.Info, Warn: b.Warn,
		Sources: deps.Request{Repository: b.Repository, ServerURL: b.ServerURL, Token: string(b.Inputs.GitHubToken), Env: b.Env},
	}
	if b.Permit != nil {
		job.Meter, err = b.Permit(ctx, b.prepared.Change, tasks)
		return job, err
	}
	limits, err := b.Inputs.Limits()
	job.Meter = meter.New(limits)
	return job, err
}

func (b *workbench) Close() {
	if b.engines != nil {
		b.engines.Close()
	}
	if b.repo != nil {
		_ = b.repo.Close() // it was only read
	}
	if b.root != nil {
		if err := b.root.Remove(); err != nil {
			b.Warn("removing the run's files: " + err.Error())
		}
	}
	b.engines, b.repo, b.root, b.prepared = nil, nil, nil, nil
}
