package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// A run is one review on its way through the stages. Each fills in its part.
type run struct {
	Pipeline
	target     Target
	start      time.Time
	scrub      scrub.Scrubber
	publishing config.Publishing
	// readsReviews is set where records may be in reviews: this job publishes them,
	// or another job, whose inputs it cannot see, does the publishing.
	readsReviews bool

	snapshot gate.Snapshot
	// observed is set once the snapshot is whole, before which nothing is written.
	observed  bool
	file      config.File
	rules     gate.Rules
	change    review.Change
	anchors   map[string][]review.Span
	work      gate.Work
	undecided Undecided
	written   []int64
	// announced is set once the outcome's writes were tried, and lost by one that failed.
	announced, lost bool
	notes           []string

	root     *workspace.Root
	repo     *git.Repo
	prepared *prepare.Prepared
	engines  *passes.Engines
}

func (p Pipeline) begin(target Target) *run {
	r := &run{Pipeline: p, target: target, start: time.Now(), scrub: scrub.New(p.Inputs.Secrets()...)}
	r.Info = func(message string) { p.Info(r.scrub.Text(message)) }
	r.Warn = func(message string) { p.Warn(r.diagnostic(message)) }
	if target.Privileged {
		r.Inputs.PolicySource = "base"
	}
	r.publishing, _ = p.Inputs.Publishing() // the inputs are checked
	r.publishing.Status = r.publishing.Status && !target.queue
	r.readsReviews = r.publishing.Review || p.Inputs.Stage == config.StageAdmit || p.Inputs.Stage == config.StagePublish
	r.change.Commits.Head = target.Head
	r.configure(config.DefaultFile())
	return r
}

func (r *run) configure(file config.File) {
	r.file, r.rules = file, config.Rules(r.Inputs, file)
	r.rules.Queue = r.target.queue
}

// makeRoot clears away what dead runs left, and makes this run's root.
func (r *run) makeRoot() (err error) {
	parent := cmp.Or(r.TempDir, os.TempDir())
	collected, err := workspace.Collect(parent)
	if err != nil {
		r.Warn("removing what earlier runs left: " + err.Error())
	}
	for _, c := range collected {
		r.Info("removed " + c.Path + ", which an earlier run left")
	}
	owner := fmt.Sprintf("%s#%d, run %d", r.Repository, r.target.Number, r.Run.ID)
	if r.root, err = workspace.Create(parent, workspace.Options{MinFreeBytes: int64(r.Inputs.MinFreeBytes), Owner: owner}); err != nil {
		return err
	}
	r.engines = &passes.Engines{Inputs: r.Inputs.Reviewing, Scratch: r.root.Path("engines"), Env: r.Env, Log: r.Info}
	if r.Inputs.OutputDir == "" {
		return nil
	}
	return workspace.CheckOutputDir(r.Inputs.OutputDir)
}

// openRemote makes the root, with a bare repository in it.
func (r *run) openRemote() (err error) {
	if err := r.makeRoot(); err != nil {
		return err
	}
	r.repo, err = git.Open(git.Remote{
		URL: r.ServerURL + "/" + r.Repository + ".git", Token: string(r.Inputs.GitHubToken),
		Dir: r.root.Path("git"), MaxBytes: int64(r.Inputs.MaxGitBytes), Checkout: r.Checkout,
	})
	return err
}

// release stops the engines and removes every file of the run. It may be called again.
func (r *run) release() {
	if r.engines != nil {
		r.engines.Close()
	}
	if r.repo != nil {
		_ = r.repo.Close() // it was only read
	}
	if r.root != nil {
		if err := r.root.Remove(); err != nil {
			r.Warn("removing the run's files: " + err.Error())
		}
	}
	r.engines, r.repo, r.root, r.prepared = nil, nil, nil, nil
}

// attempt runs stages, and cleans up however they end. It does not return a
// verdict if the run was told to stop.
func (r *run) attempt(ctx context.Context, stages func() (review.Outcome, error)) (o review.Outcome) {
	defer r.release()
	o, err := func() (o review.Outcome, err error) {
		defer passes.Recover(&err)
		return stages()
	}()
	if ctx.Err() != nil {
		err = fault.New("the run was cancelled: %w", context.Cause(ctx)).Of(fault.Cancelled).Hintf(review.RetryHint)
	}
	if err != nil {
		r.undecided = ""
		o = o.Void(err)
	}
	return o
}

// conclude runs stages, and publishes what came of them.
func (r *run) conclude(ctx context.Context, stages func() (review.Outcome, error)) Result {
	o := r.attempt(ctx, stages)
	if r.undecided == "" && r.observed && !r.target.Preview {
		o = r.publish(ctx, o)
	}
	return r.result(o)
}

func (r *run) result(o review.Outcome) Result {
	return Result{View: r.view(o), Undecided: r.undecided, Written: r.written, Published: r.announced && !r.lost, Unsigned: r.rules.Key == nil && r.rules.Reuse && !r.rules.Advisory}
}

func (r *run) view(o review.Outcome) render.View {
	v := render.View{
		PullRequest: r.snapshot.PullRequest, Change: r.change, Round: r.work.Round.Number, Outcome: r.presentable(o),
		Rebuttal: r.work.Rebuttal, Advisory: r.Inputs.Advisory, RunID: r.Run.ID, Elapsed: time.Since(r.start), Notes: r.notes, Hunks: r.anchors,
		MayOverride: r.observed && !r.target.Preview && r.rules.Override != review.RoleNone && !o.Ended(fault.Ineligible),
	}
	if rec := r.record(o); rec != nil && !r.target.Preview {
		v.MayRebut = r.rules.HearRebuttals && rec.RebuttalsLeft(r.rules) > 0
	}
	return v
}

func (r *run) record(o review.Outcome) *gate.Record {
	return gate.Remember(r.snapshot.PullRequest, r.change, r.work, o, r.Run, r.rules)
}

// presentable scrubs and bounds the failures, which quote other programs.
func (r *run) presentable(o review.Outcome) review.Outcome {
	o.Failure, o.Results, o.Passes = r.shown(o.Failure), slices.Clone(o.Results), slices.Clone(o.Passes)
	for i := range o.Results {
		o.Results[i].Failure = r.shown(o.Results[i].Failure)
	}
	for i := range o.Passes {
		o.Passes[i].Failure = r.shown(o.Passes[i].Failure)
	}
	if o.Override != nil {
		o.Override = &review.Override{By: o.Override.By, URL: o.Override.URL, Reason: r.scrub.Text(o.Override.Reason)}
	}
	return o
}

func (r *run) shown(f *fault.Error) *fault.Error {
	if f == nil {
		return nil
	}
	// The cause and the hint are mostly our own words, which a small bound must not lose.
	ours := func(s string) string { return text.Clip(r.scrub.Text(s), max(int(r.Inputs.MaxDiagnosticBytes), 500)) }
	hint := f.Hint
	switch {
	case r.target.Preview:
		hint = strings.ReplaceAll(hint, review.RetryHint, "run the command again")
	case r.target.queue:
		hint = strings.ReplaceAll(cmp.Or(hint, review.RetryHint), review.RetryHint, "add the pull request to the merge queue again")
	}
	return &fault.Error{Kind: f.Kind, Until: f.Until, Cause: ours(f.Cause), Hint: ours(hint), Detail: r.diagnostic(f.Detail)}
}

func (r *run) diagnostic(s string) string {
	return text.Clip(r.scrub.Text(s), int(r.Inputs.MaxDiagnosticBytes))
}
