package cli

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/actions"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/pipeline"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// minSigningKey is the length below which a key could be guessed from a signature.
const minSigningKey = 32

type runCommand struct{ config.Inputs }

func (cmd runCommand) Run(ctx context.Context, c console) error {
	cmd.InAction = true
	j := job{Runner: &actions.Runner{Env: c.env, Out: c.stdout}, inputs: cmd.Inputs}
	result, err := j.answer(ctx)
	if err != nil {
		result = pipeline.Failed(err)
	}
	return j.finish(result)
}

// refuseRun ends a run whose inputs cannot be read. Its outputs are still written.
func (c console) refuseRun(err error) error {
	return job{Runner: &actions.Runner{Env: c.env, Out: c.stdout}}.finish(pipeline.Failed(err))
}

// A job is the action's run, on its runner.
type job struct {
	*actions.Runner
	inputs config.Inputs
}

func (j job) warn(message string) {
	j.Annotate(actions.Annotation{Level: actions.Warning, Title: pipeline.CheckName, Message: message})
}

// answer picks the mode that the event and the stage call for.
func (j job) answer(ctx context.Context) (result pipeline.Result, err error) {
	defer passes.Recover(&err)
	if err := j.inputs.Check(); err != nil {
		return result, err
	}
	event, err := j.Event()
	if err != nil {
		return result, err
	}
	p, err := j.pipeline()
	if err != nil {
		return result, err
	}
	target := pipeline.Target{
		Number: event.Number, Head: event.Head,
		Privileged: event.Name == actions.PullRequestTarget, MergeCheckout: event.Name == actions.PullRequest && !j.CheckoutIsLeftover(),
	}
	stage := j.inputs.Stage
	switch {
	case stage != config.StageAll && (event.OnComment() || event.Name == actions.MergeGroup):
		return result, fault.Usagef("stage %s cannot answer the %s event", stage, event.Name).Hintf("give that event a job of its own, without stage")
	case event.Name == actions.MergeGroup:
		return p.Queue(ctx, event.Target, event.Head), nil
	case event.OnComment():
		if _, isCommand := command.Parse(event.CommentBody); !isCommand || event.Number == 0 || event.Action == "deleted" {
			j.Log("nothing to do: this is no command on a pull request")
			return pipeline.Result{Undecided: pipeline.Skipped}, nil
		}
		return p.Respond(ctx, event.Number, gate.Said{ID: event.CommentID, InThread: event.Name == actions.ReviewComment}), nil
	case stage == config.StageAdmit:
		return p.AdmitStage(ctx, target), nil
	case stage == config.StageReview:
		return p.ReviewStage(ctx, target), nil
	case stage == config.StagePublish:
		return p.PublishStage(ctx, target), nil
	}
	return p.PullRequest(ctx, target), nil
}

func (j job) pipeline() (p pipeline.Pipeline, err error) {
	for _, name := range []string{"GITHUB_REPOSITORY", "GITHUB_SERVER_URL", "GITHUB_API_URL"} {
		if j.Env(name) == "" {
			return p, fault.Usagef("%s is not set", name).Hintf("leave that variable as the runner sets it")
		}
	}
	if j.inputs.GitHubToken == "" {
		return p, fault.Usagef("github-token is empty").Hintf("remove the input to use the job's token, or check the secret that it names")
	}
	if key := j.inputs.SigningKey; key != "" && len(key) < minSigningKey {
		j.warn("signing-key is short enough to be guessed from a signature; make one with `openssl rand -hex 32`")
	}
	p = pipeline.Pipeline{
		Inputs: j.inputs, ServerURL: strings.TrimRight(j.Env("GITHUB_SERVER_URL"), "/"), Repository: j.Env("GITHUB_REPOSITORY"),
		TempDir: j.Env("RUNNER_TEMP"), Checkout: j.Env("GITHUB_WORKSPACE"), Env: j.Env, Info: j.Log, Warn: j.warn,
	}
	// Without these, comments only lack their link to the run.
	p.Run.ID, _ = strconv.ParseInt(j.Env("GITHUB_RUN_ID"), 10, 64)
	p.Run.Attempt, _ = strconv.Atoi(j.Env("GITHUB_RUN_ATTEMPT"))
	p.GitHub, err = github.New(github.Options{
		APIURL: j.Env("GITHUB_API_URL"), GraphQLURL: j.Env("GITHUB_GRAPHQL_URL"), Token: string(j.inputs.GitHubToken), Repository: p.Repository,
		OnRetry: func(reason string, pause time.Duration) {
			j.Log(fmt.Sprintf("GitHub: %s; trying again in %s", reason, pause.Round(100*time.Millisecond)))
		},
	})
	return p, err
}
