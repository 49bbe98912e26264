package governor

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

// The estimate is a rule of thumb. It only decides whether a run starts: the
// meter, not the estimate, keeps the run within its reservation.
const (
	bytesPerToken = 4
	// turnTokens allows for our prompt and the answer.
	turnTokens = 4000
	// agentTurns is how often an agent is taken to send its context.
	agentTurns = 4
)

// estimate guesses the tokens of some tasks. A change's batches hold nothing that is excluded.
// The weighing is among the tasks only when earlier runs have left nothing else to do.
func estimate(change review.Change, tasks []review.Task, in config.Inputs) (tokens int64) {
	all, _ := in.ParsePasses() // the inputs are checked
	for _, task := range tasks {
		agent := slices.ContainsFunc(all, isAgent) // an agent weighs, if there is one
		if i := slices.IndexFunc(all, func(p review.Pass) bool { return p.Name == task.Pass }); i >= 0 {
			if all[i].Static() {
				continue
			}
			agent = isAgent(all[i])
		}
		turn := int64(turnTokens)
		if task.Batch <= len(change.Batches) { // the weighing's number is its shard's, and need not be a batch's
			batch := change.Batches[task.Batch-1]
			turn += int64((batch.Bytes + batch.RuleBytes) / bytesPerToken)
		}
		if agent {
			turn *= agentTurns
		}
		tokens += turn
	}
	return tokens
}

func isAgent(pass review.Pass) bool {
	facts, _ := engines.Lookup(pass.Engine)
	return facts.ReadsFiles
}

// modelPasses lists the passes that ask a model, each with its model if that is known.
func modelPasses(in config.Inputs) []review.Pass {
	all, _ := in.ParsePasses() // the inputs are checked
	all = slices.DeleteFunc(all, review.Pass.Static)
	for i, pass := range all {
		all[i].Model = in.ModelOf(pass)
	}
	return all
}

func billing(in config.Inputs) string {
	if in.APIKey+in.APIHeaders+in.OpenAIAPIKey+in.AnthropicAPIKey == "" {
		return "login"
	}
	return "api-key"
}

// Preflight opens and closes each engine of the inputs, which installs it and
// tries its sandbox. It asks no model, and returns the engines' names.
func Preflight(ctx context.Context, in config.Inputs, scratch string, env func(string) string) (names []string, err error) {
	for _, pass := range in.WithFallback(modelPasses(in)) {
		if slices.Contains(names, pass.Engine) {
			continue
		}
		c := passes.EngineConfig(in.Reviewing, pass.Engine, env)
		c.Scratch = scratch
		opened, err := engines.Open(ctx, c)
		if err != nil {
			return nil, err
		}
		if err := opened.Close(); err != nil {
			return nil, err
		}
		names = append(names, pass.Engine)
	}
	return names, nil
}
