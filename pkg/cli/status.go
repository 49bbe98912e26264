package cli

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/cli/status"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/pipeline"
)

// pollCache lets --wait ask GitHub conditionally, which does not count against the rate limit.
const pollCache = 8 << 20

type statusCommand struct {
	PullRequest string      `arg:"" optional:"" help:"A number, OWNER/NAME#N or a URL. By default, the current branch's pull request."`
	Format      config.Word `default:"text" enum:"text,json" help:"How the status is printed."`
	Wait        bool        `help:"Wait for a review that is running or due."`
	host.Flags
}

func (cmd statusCommand) Run(ctx context.Context, c console) error {
	progress := c.startProgress()
	s, err := cmd.read(ctx, c, progress)
	progress.stop()
	if err != nil {
		if cmd.Format == "json" {
			_, _ = io.WriteString(c.stdout, status.Status{Outcome: review.Fail(err)}.JSON()) // the failure matters more
		}
		return err
	}
	out := s.Text(c.colourful(c.stdout))
	if cmd.Format == "json" {
		out = s.JSON()
	}
	if _, err := io.WriteString(c.stdout, out); err != nil {
		return err
	}
	return exitError(s.ExitCode())
}

func (cmd statusCommand) read(ctx context.Context, c console, progress *progress) (status.Status, error) {
	checkout, err := git.OpenLocal(".")
	if err == nil {
		defer checkout.Close()
	} else if cmd.PullRequest == "" {
		if errors.Is(err, git.ErrNoRepository) {
			err = fault.From(err).Hintf("run this in a checkout, or name the pull request as OWNER/NAME#NUMBER")
		}
		return status.Status{}, err
	}
	p, pr, err := c.findPull(ctx, checkout, cmd.PullRequest, cmd.Flags, progress)
	if err != nil {
		return status.Status{}, err
	}
	ownBranch := checkout != nil && (cmd.PullRequest == "" || checkout.Branch() == pr.HeadBranch)
	read := func() (s status.Status, err error) {
		if pr, err = p.GitHub.PullRequest(ctx, pr.Number); err != nil {
			return s, err
		}
		reading, err := p.ReadWithRun(ctx, pr)
		if s = status.Of(reading); ownBranch && err == nil {
			s.Compare(ctx, checkout)
		}
		return s, err
	}
	if cmd.Wait {
		return status.Wait(ctx, read, progress.info)
	}
	return read()
}

// findPull returns the pull request that was named, or else that of the checkout's
// branch, with a pipeline that can read it.
func (c console) findPull(ctx context.Context, checkout *git.Repo, named string, flags host.Flags, progress *progress) (p pipeline.Pipeline, pr review.PullRequest, err error) {
	var pull host.Pull
	if named != "" {
		if pull, err = host.ParsePull(named); err != nil {
			return p, pr, err
		}
	}
	flags.Repo = cmp.Or(pull.Repo(), flags.Repo)
	repo, err := host.Find(ctx, ".", flags, c.env)
	if err != nil {
		return p, pr, err
	}
	if p, err = reader(repo, github.Options{CacheBytes: pollCache}, progress); err != nil {
		return p, pr, err
	}
	if named == "" {
		pr, err = repo.PullOf(ctx, p.GitHub, checkout)
	} else {
		pr, err = p.GitHub.PullRequest(ctx, pull.Number)
	}
	if missing := fault.From(repo.NeedToken()); missing != nil && github.Status(err) != 0 {
		err = fault.From(err).Hintf("%s: %s", missing.Cause, missing.Hint)
	}
	return p, pr, err
}

// reader returns a pipeline that only reads pull requests. It gives each warning once.
func reader(repo host.Repository, options github.Options, progress *progress) (pipeline.Pipeline, error) {
	client, err := repo.Client(options)
	warned := map[string]bool{}
	p := pipeline.Pipeline{GitHub: client, Info: progress.info, Warn: func(message string) {
		if !warned[message] {
			warned[message] = true
			progress.warn(message)
		}
	}}
	p.Inputs.GitHubToken = config.Secret(repo.Token)
	return p, err
}
