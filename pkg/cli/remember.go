package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/cli/memory"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
)

// gateWait is how long `review local` tries to read the pull request, which it can do without.
const gateWait = 8 * time.Second

// memory returns what earlier reviews of the branch have found, here and at the gate.
// If the branch's pull request has another target, the command takes that on.
func (cmd *localCommand) memory(ctx context.Context, c console, progress *progress) history.Store {
	checkout, err := git.OpenLocal(cmd.Dir)
	if err != nil {
		return nil // the review says what is wrong
	}
	defer checkout.Close()
	// Who asks for other reviewers wants their opinion, and they may be unable to answer for the others' blockers.
	o := memory.Options{
		Name:  []string{checkout.Root(), checkout.Branch(), cmd.Base, string(cmd.Engine), cmd.Model, string(cmd.Passes)},
		Fresh: cmd.Fresh, Warn: progress.warn,
	}
	if passes, _ := cmd.ParsePasses(); review.HasModel(passes) { // the inputs are checked
		if o.Gate, err = cmd.gateHistory(ctx, c, checkout, progress); err != nil && ctx.Err() == nil {
			progress.say("going on without the pull request's findings: " + err.Error())
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		progress.warn("this review is not remembered: " + err.Error())
		if o.Gate == nil {
			return nil
		}
		return memory.Of(memory.Concerns(*o.Gate))
	}
	o.Dir = filepath.Join(cache, "codex-review", "local")
	return memory.Open(ctx, o)
}

// gateHistory returns the history of the branch's open pull request, which is empty if there is none.
func (cmd *localCommand) gateHistory(ctx context.Context, c console, checkout *git.Repo, progress *progress) (_ *history.State, err error) {
	ctx, cancel := context.WithTimeout(ctx, gateWait)
	defer cancel()
	defer func() {
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("GitHub gave no answer within %s", gateWait)
		}
	}()
	repo, known, err := host.FindUnasked(ctx, cmd.Dir, host.Flags{}, c.env)
	if err != nil {
		return nil, err
	} else if !known {
		return nil, fmt.Errorf("you are not logged in to %s; use `gh auth login`, or name it in GH_HOST", repo.Host())
	}
	// A remote need not be a GitHub at all, so only one that the user is logged in to is asked.
	if missing := fault.From(repo.NeedToken()); missing != nil {
		return nil, fmt.Errorf("%s; %s", missing.Cause, missing.Hint)
	}
	p, err := reader(repo, github.Options{RetryDelay: 50 * time.Millisecond, MaxWait: time.Second}, progress)
	if err != nil {
		return nil, err
	}
	pr, err := repo.PullOf(ctx, p.GitHub, checkout)
	if errors.Is(err, host.ErrNoPull) || err == nil && !pr.Open {
		progress.info("this branch has no open pull request")
		return &history.State{}, nil
	} else if err != nil {
		return nil, err
	}
	if !pr.IntoDefault() {
		cmd.follow(pr, checkout, progress)
	}
	reading, err := p.Read(ctx, pr)
	if err != nil {
		return nil, err
	}
	progress.say(concernsOf(pr, reading.State))
	return &reading.State, nil
}

// follow has the review do as the gate does: compare with the pull request's target, under the default branch's policy.
func (cmd *localCommand) follow(pr review.PullRequest, checkout *git.Repo, progress *progress) {
	main, err := checkout.DefaultBase()
	if err != nil {
		progress.warn(fmt.Sprintf("this clone lacks %s, from which the gate reads its policy, so the verdicts may differ", pr.Repository.DefaultBranch))
		return
	}
	if cmd.policyAt = main; cmd.Base != "" {
		return
	}
	target := strings.TrimSuffix(main, pr.Repository.DefaultBranch) + pr.Target // on the same remote
	if _, err := checkout.Resolve(target); err != nil {
		progress.warn(fmt.Sprintf("pull request #%d targets %s: fetch that branch, or name it with --base, to review the diff that the gate does", pr.Number, pr.Target))
		return
	}
	cmd.Base = target
}

// concernsOf says what a review takes over from the gate.
func concernsOf(pr review.PullRequest, gate history.State) string {
	return fmt.Sprintf("pull request #%d has %s, and %d withdrawn", pr.Number, text.Count(len(history.Blockers(gate.Open())), "open blocker"), len(gate.Withdrawn))
}
