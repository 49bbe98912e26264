package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/version"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/actions"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/pipeline"
)

type localCommand struct {
	Base  string `placeholder:"REF" help:"What the work would be merged into. By default, its pull request's target, or origin's default branch, or upstream's in a fork that lags."`
	Dir   string `arg:"" optional:"" default:"." help:"A directory in the repository."`
	Fresh bool   `help:"Ask the model again, whatever an earlier review of this work found."`
	formatFlag
	config.Reviewing
	// policyAt is the default branch, where the pull request has another target.
	policyAt string
}

func (cmd localCommand) Run(ctx context.Context, c console) error {
	if _, err := os.Stat(cmd.Dir); errors.Is(err, fs.ErrNotExist) {
		return fault.Usagef("there is no directory %s", cmd.Dir).Hintf("name a directory of a clone; a branch to compare with goes after --base")
	}
	cmd.UseTerminal(c.env)
	if err := cmd.Check(); err != nil {
		return err
	}
	if err := makeOutputDir(cmd.OutputDir); err != nil {
		return err
	}
	progress := c.startProgress()
	p := pipeline.Pipeline{Inputs: config.Inputs{Reviewing: cmd.Reviewing}, Env: c.env, Info: progress.info, Warn: progress.warn}
	p.Store = cmd.memory(ctx, c, progress)
	result := p.Local(ctx, cmd.Dir, cmd.Base, cmd.policyAt)
	progress.stop()
	if from := result.Change.Commits.MergeBase; from != "" {
		// The base may be a guess, and a wrong one can leave nothing to review.
		pr := result.PullRequest
		progress.say(fmt.Sprintf("compared %s with %s, from %s", pr.HeadBranch, pr.Target, review.Short(from)))
	}
	if result.Outcome.Origin != nil {
		progress.say("this work has been reviewed, here or by the gate, so no model was asked; --fresh asks again")
	}
	return c.present(result, cmd.Format, cmd.OutputDir)
}

// makeOutputDir keeps what one review wrote from being work for the next.
func makeOutputDir(dir string) error {
	if dir == "" {
		return nil
	}
	if err := workspace.CheckOutputDir(dir); err != nil {
		return err
	}
	return workspace.MakeIgnored(dir)
}

type formatFlag struct {
	Format config.Word `default:"text" enum:"text,json,markdown,sarif,rdjson" help:"How the result is printed."`
}

// present prints a review's result in the terminal, and returns the exit code.
func (c console) present(result pipeline.Result, format config.Word, outputDir string) error {
	var out string
	switch format {
	case "json":
		out = string(result.Report().JSON())
	case "markdown":
		out = render.Summary(result.View, actions.MaxSummary) + "\n"
	case "sarif":
		out = render.SARIF(result.View, version.String())
	case "rdjson":
		out = render.RDJSON(result.View)
	default:
		out = render.Terminal(result.View, c.colourful(c.stdout))
	}
	if _, err := io.WriteString(c.stdout, out); err != nil {
		return err
	}
	if failure := result.Outcome.Failure; failure != nil {
		c.complain(failure)
	}
	if outputDir != "" {
		if err := result.Report().Write(filepath.Join(outputDir, handoff.FileName)); err != nil {
			return err
		}
	}
	return exitError(result.ExitCode())
}
