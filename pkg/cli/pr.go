package cli

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/cli/memory"
	"github.com/org/review/pkg/internal/cli/status"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/pipeline"
)

type prCommand struct {
	PullRequest string `arg:"" help:"OWNER/NAME#N, its URL, or a number in this checkout's repository."`
	Repo        string `short:"R" placeholder:"[HOST/]OWNER/NAME" help:"The repository of a bare number. By default GH_REPO, else the Git remote upstream, else origin."`
	Post        bool   `help:"Act as the gate does: heed earlier rounds, and publish the verdict. Without it, nothing is written."`
	formatFlag
	config.Reviewing
	config.Gating
}

func (cmd prCommand) Run(ctx context.Context, c console) error {
	cmd.UseTerminal(c.env)
	inputs := config.Inputs{Reviewing: cmd.Reviewing, Gating: cmd.Gating}
	if err := inputs.Check(); err != nil {
		return err
	}
	pull, err := host.ParsePull(cmd.PullRequest)
	if err != nil {
		return err
	}
	name := cmp.Or(pull.Repo(), cmd.Repo)
	repo, err := host.Find(ctx, ".", host.Flags{Repo: name, GitHubToken: string(cmd.GitHubToken)}, c.env)
	if err != nil {
		return err
	}
	if err := repo.NeedToken(); cmd.Post && err != nil {
		return err
	}
	if err := makeOutputDir(cmd.OutputDir); err != nil {
		return err
	}
	progress := c.startProgress()
	p, err := c.remotePipeline(repo, inputs, progress)
	if err != nil {
		progress.stop()
		return err
	}
	var atGate status.Status
	if !cmd.Post {
		atGate, p.Store = cmd.heedGate(ctx, p, pull.Number, progress)
	}
	result := p.PullRequest(ctx, pipeline.Target{Number: pull.Number, Preview: !cmd.Post})
	progress.stop()
	if n := len(atGate.Outcome.Blockers); n > 0 && result.Outcome.Status == review.Accept {
		progress.say(fmt.Sprintf("this review does not change the gate's, which has %s open; see `review status`", text.Count(n, "blocker")))
	}
	if result.Undecided != "" {
		fmt.Fprintln(c.stderr, "review: "+string(result.Undecided)+": a label in skip-labels skips this advisory run")
		return nil
	}
	return c.present(result, cmd.Format, cmd.OutputDir)
}

// heedGate returns how an open pull request stands, and a history with which a review
// answers for its open blockers. One that is closed is reviewed as if for the first time.
func (cmd prCommand) heedGate(ctx context.Context, p pipeline.Pipeline, number int, progress *progress) (status.Status, history.Store) {
	pr, err := p.GitHub.PullRequest(ctx, number)
	if err != nil || !pr.Open {
		return status.Status{}, nil // the review says what is wrong
	}
	reading, err := p.Read(ctx, pr)
	if err != nil {
		progress.warn("going on without the gate's findings: " + err.Error())
		return status.Status{}, nil
	}
	concerns := memory.Concerns(reading.State)
	if passes, _ := cmd.ParsePasses(); !review.HasModel(passes) || len(concerns.Entries)+len(concerns.Withdrawn) == 0 { // the inputs are checked
		return status.Of(reading), nil
	}
	progress.say(concernsOf(pr, reading.State))
	return status.Of(reading), memory.Of(concerns)
}

// remotePipeline reviews a repository's pull requests from a terminal.
func (c console) remotePipeline(repo host.Repository, inputs config.Inputs, progress *progress) (pipeline.Pipeline, error) {
	inputs.GitHubToken = config.Secret(repo.Token)
	client, err := repo.Client(github.Options{OnRetry: func(reason string, pause time.Duration) {
		progress.info(fmt.Sprintf("GitHub: %s; trying again in %s", reason, pause.Round(100*time.Millisecond)))
	}})
	return pipeline.Pipeline{
		Inputs: inputs, GitHub: client, ServerURL: repo.ServerURL, Repository: repo.Name,
		Env: c.env, Info: progress.info, Warn: progress.warn,
	}, err
}
