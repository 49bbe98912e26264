package pipeline

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/wait"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

const pushAnEmptyCommit = " Push an empty commit to start a new one."

// Respond acts on the command in a comment, by rerunning the head's check. Where
// the gate is a commit status there is no check, and this job does the review.
func (p Pipeline) Respond(ctx context.Context, number int, said gate.Said) Result {
	scrubbing := p.scrubbing()
	code := scrubbing.remoteCode(Target{Number: number})
	code.locate, code.warm = locateTip, cold
	env := scrubbing.resolve(Target{Number: number}, scrubbing.host(number), code)
	env.thread.anyBot, env.thread.key = true, nil
	to, _ := p.Inputs.Publishing() // the inputs are checked
	c := commandJob{Env: env, code: code, said: said, ownReview: to.Status}
	reviewHere, err := c.respond(ctx)
	code.Close()
	if ctx.Err() != nil {
		err = cancelled(ctx)
	}
	if reviewHere && err == nil {
		return p.PullRequest(ctx, Target{Number: number, Head: env.thread.head, Privileged: true})
	}
	return env.unpublished(Skipped, env.current(), nil, err)
}

// A commandJob is the job that one comment has started.
type commandJob struct {
	Env
	code *workbench
	said gate.Said
	// ownReview is set where the gate is a status, so that there is no run to start again.
	ownReview bool
}

// respond reports whether this job should review the head itself.
func (c commandJob) respond(ctx context.Context) (reviewHere bool, err error) {
	defer passes.Recover(&err)
	for reacted := false; ; {
		if _, err := c.thread.look(ctx); err != nil {
			return false, err
		}
		if c.thread.overtaken() != nil {
			c.Info("a push has started a new review, which needs no rerun")
			return false, nil
		}
		run, response, err := c.decide(ctx)
		if err != nil {
			return false, err
		}
		if response.Answered && reacted { // by the run that this job waited for
			return false, nil
		}
		if response.Heard && !reacted {
			reacted = true
			c.react(ctx)
		}
		switch {
		case response.Wait:
			err = c.await(ctx, run)
		case response.Rerun && c.ownReview:
			return true, nil
		case response.Rerun:
			response.Reply, err = c.rerun(ctx, run)
		case response.Reply == "":
			c.Info("nothing to do: the comment's author may not give this command, or it is in a thread that is not a finding's")
		}
		if errors.Is(err, github.ErrRunActive) { // another command's job was quicker
			response.Wait, err = true, wait.For(ctx, firstLook)
		}
		if err != nil || !response.Wait {
			c.reply(ctx, c.said, response.Reply)
			return false, err
		}
	}
}

// decide reads the runs before the comments, so that a run that has ended is seen
// with all that it posted.
func (c commandJob) decide(ctx context.Context) (run github.Run, _ gate.Response, err error) {
	var runs []github.Run
	if !c.ownReview {
		if runs, err = c.GitHub.Runs(ctx, c.thread.head); err != nil {
			return run, gate.Response{}, err
		}
	}
	if _, err := c.Store.Load(ctx); err != nil {
		return run, gate.Response{}, err
	}
	s := c.thread.snapshot()
	file, err := c.code.Open(ctx, s.PullRequest, true)
	if err != nil && !fault.Is(err, fault.Usage) {
		return run, gate.Response{}, err
	}
	rules := config.Rules(c.Inputs, file)
	if err := c.thread.readOthers(ctx, rules.Targets); err != nil {
		return run, gate.Response{}, err
	}
	check := gate.StatusCheck(s)
	if !c.ownReview {
		if run, check, err = c.check(ctx, runs); err != nil {
			return run, gate.Response{}, err
		}
	}
	return run, gate.Respond(c.thread.snapshot(), c.said, c.head(ctx), check, rules), nil
}

// head returns what is known of the current head. If the default branch has moved
// since it was rejected, or the policy is shared, that may have changed, and a rerun would
// then review it afresh. Only preparing the change again can tell.
func (c commandJob) head(ctx context.Context) history.Head {
	pr := c.thread.live
	h := c.thread.known.Head(pr.Number, pr.Head)
	if h.Status != review.Reject || h.Base == c.code.commits.Policy && len(c.code.configured.Shared) == 0 {
		return h
	}
	code := c.remoteCode(c.Target)
	code.warm = cold
	defer code.Close()
	if _, err := code.Open(ctx, pr, true); err == nil {
		if now, err := code.Compare(ctx, pr, c.thread.known); err == nil { // if not, the record is the best that is known
			h.ContentKey = now.Change.Hashes.ContentKey()
		}
	}
	return h
}

// rerun returns the reply, if the run cannot be started again.
func (c commandJob) rerun(ctx context.Context, run github.Run) (reply string, err error) {
	if run.ID == 0 {
		return fmt.Sprintf("`%s` has no review run to rerun.", review.Short(c.thread.head)) + pushAnEmptyCommit, nil
	}
	err = c.thread.write(ctx, publish.Write{Action: publish.Rerun, Vital: true, ID: run.ID, Attempt: run.Attempt})
	if errors.Is(err, github.ErrRunTooOld) {
		return "The review's run is too old to rerun." + pushAnEmptyCommit, nil
	}
	return "", err
}

// current is an admission of the pull request as it was last read, and of nothing else.
func (env Env) current() handoff.Admission {
	return handoff.Admission{PullRequest: env.thread.live, Change: review.Change{Commits: review.Commits{Head: env.thread.head}}}
}

func (c commandJob) react(ctx context.Context) {
	w := publish.Write{Action: publish.React, ID: c.said.ID}
	if c.said.InThread {
		w.Action = publish.ReactInThread
	}
	_ = c.thread.write(ctx, w) // it warns for itself
}

// reply answers a command where it was given.
func (env Env) reply(ctx context.Context, to gate.Said, line string) {
	if line == "" {
		return
	}
	env.Info(line)
	e := env.notice(env.current())
	writes := publish.Reply(e, env.thread.observed(), to.ID, line)
	for _, d := range env.thread.discussions() {
		if to.InThread && slices.ContainsFunc(d.Comments, func(c review.Comment) bool { return c.ID == to.ID }) {
			writes = publish.ReplyInThread(e, d, to.ID, line)
		}
	}
	_ = env.thread.apply(ctx, writes) // a comment warns for itself
}
