package passes

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/change/deps"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer"
)

// staged is what the units of a job share: the files, the brief and the engines.
type staged struct {
	Job
	work     string
	brief    *reviewer.Brief
	evidence *reviewer.Evidence
	engines  map[string]engine.Engine
	// submodules are those whose new source is staged.
	submodules []string
	// openFallback is set if a pass has a fallback.
	openFallback func() (*engines.Engine, error)
}

// setUp stages what the passes need while their engines open, and waits for both.
func (j Job) setUp(ctx context.Context, passes []review.Pass) (*staged, error) {
	for _, pass := range j.Inputs.WithFallback(passes) {
		if err := j.Meter.Priced(j.Inputs.ModelOf(pass)); err != nil && !pass.Static() {
			return nil, err
		}
	}
	j.Engines.Warm(ctx, passes)
	b := &staged{Job: j, work: j.Root.Path("work"), engines: map[string]engine.Engine{}}
	b.evidence = j.Evidence(j.Work.Round.Previous.Head, j.Scrub)
	b.openFallback = j.prepareFallback(ctx, passes)
	group, groupCtx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer Recover(&err)
		return b.stage(groupCtx, j.Inputs.WithFallback(passes))
	})
	group.Go(func() (err error) {
		for _, pass := range passes {
			if err == nil && !pass.Static() {
				b.engines[pass.Engine], err = j.Engines.opening[pass.Engine].wait()
			}
		}
		return err
	})
	return b, group.Wait()
}

func (b *staged) stage(ctx context.Context, passes []review.Pass) error {
	agents := false
	for _, pass := range passes {
		facts, _ := engines.Lookup(pass.Engine) // the static pass has none
		agents = agents || facts.ReadsFiles
	}
	dir, budget := filepath.Join(b.work, b.Inputs.ReviewDir), git.NewBudget(int64(b.Inputs.MaxSnapshotBytes))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	group, groupCtx := errgroup.WithContext(ctx)
	start := func(step func(context.Context) error) {
		group.Go(func() (err error) {
			defer Recover(&err)
			return step(groupCtx)
		})
	}
	start(func(ctx context.Context) (err error) {
		if b.brief, err = b.Brief(ctx, b.Request, b.Work, b.Warn); err != nil || !agents {
			return err
		}
		return b.Stage(ctx, dir, b.Request, b.brief, budget)
	})
	if agents {
		start(func(ctx context.Context) error { return b.Export(ctx, b.work, budget, b.Warn) })
	}
	if err := group.Wait(); err != nil || !agents {
		return err
	}
	// Dependencies come last, as they may take only the room that is left.
	sources := b.Sources
	sources.Repo, sources.Change, sources.Dir, sources.Scratch, sources.MaxBytes = b.Repo, b.Change, dir, b.Root.Path(), max(budget.Left(), 1)
	sources.Staged = func(submodule string) { b.submodules = append(b.submodules, submodule) }
	for _, warning := range deps.Stage(ctx, sources) {
		b.Warn(warning)
	}
	_, err := os.Stat(filepath.Join(dir, deps.ManifestFile))
	b.brief.Sources = err == nil
	return nil
}

func (b *staged) writable(pass review.Pass) bool {
	facts, _ := engines.Lookup(pass.Engine)
	return facts.Builds && b.Inputs.Sandbox == config.WorkspaceWrite
}

// dirFor returns where a unit's engine starts: in a copy of its own, if it may write.
func (b *staged) dirFor(pass review.Pass, task review.Task) (string, error) {
	if !b.writable(pass) {
		return b.work, nil
	}
	dir := b.Root.Path(fmt.Sprintf("work-%s-%d", task.Pass, task.Batch))
	return dir, os.CopyFS(dir, os.DirFS(b.work))
}

func (b *staged) reviewer(pass review.Pass, dir string, progress func(string)) reviewer.Reviewer {
	if pass.Static() {
		return reviewer.Static{Repo: b.Repo, Rules: b.Policy.Imports, Evidence: b.evidence}
	}
	facts, _ := engines.Lookup(pass.Engine)
	pass.Model = b.Inputs.ModelOf(pass)
	return reviewer.Model{
		Engine: b.engines[pass.Engine], Pass: pass, Effort: string(b.Inputs.Effort),
		Tools: facts.ReadsFiles, Writable: b.writable(pass), Dir: dir,
		CacheKey: b.cacheKey(), ContextWindow: int(b.Policy.ContextWindow),
		Brief: b.brief, Evidence: b.evidence, Meter: b.Meter, Progress: progress, MaxOutputBytes: int(b.Inputs.MaxOutputBytes),
		Transcripts: reviewer.Transcripts{Dir: b.Inputs.OutputDir, Scrub: b.Scrub, Warn: b.Warn},
	}
}

// cacheKey is the same for all passes and rounds of a pull request, so that the provider sends them to one cache.
func (b *staged) cacheKey() string {
	pr := b.Request.PullRequest
	return "review-" + review.Hash(strconv.Itoa(pr.Number), pr.HeadBranch, pr.Target)[:32]
}
