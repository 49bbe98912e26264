package reviewer

import (
	"cmp"
	"context"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/schema"
	"github.com/org/review/pkg/verdict"
)

// maxQuotedAnswer bounds the first answer in a repair's prompt.
const maxQuotedAnswer = 100_000

// Model is the reviewer that asks a model, through any engine.
type Model struct {
	Engine engine.Engine
	Pass   review.Pass
	Effort string
	// CacheKey and ContextWindow go to the engine as they are.
	CacheKey      string
	ContextWindow int
	// Tools is set for an agent, which reads files in Dir and must prove it.
	Tools    bool
	Writable bool
	Dir      string

	Brief          *Brief
	Evidence       *Evidence
	Meter          *meter.Meter
	Transcripts    Transcripts
	Progress       func(string)
	MaxOutputBytes int
}

// Review asks for a verdict or a weighing, and once more if the answer cannot be used.
func (m Model) Review(ctx context.Context, task review.Task) review.Result {
	c := conversation{Model: m, task: task, account: m.Meter.Unit(m.Pass.Model)}
	hold := c.verdict
	if task.Pass == review.WeighingPass {
		hold = c.weighing
	}
	result, err := hold(ctx)
	result.Unit, result.Failure = task.Unit, fault.From(err)
	result.Engine, result.Model, result.DiffOnly = m.Pass.Engine, cmp.Or(c.model, m.Pass.Model), !m.Tools
	result.Usage = c.account.Usage()
	return result
}

// A conversation is the one or two questions of a unit.
type conversation struct {
	Model
	task    review.Task
	account *meter.Unit
	model   string
	// rejection is the first answer that held one, however broken.
	rejection string
}

func (c *conversation) verdict(ctx context.Context) (review.Result, error) {
	var v verdict.Verdict
	problem, err := c.obtain(ctx, func(answer string) (err error) {
		v, err = parse(answer, c.task.Open)
		return err
	})
	if err == nil && v.Verdict == verdict.Approve && c.rejection != "" {
		err = fault.New("the repair turned a rejection into an approval (at first, %w)", cmp.Or(problem, errNotJSON)).
			Retryable().Quoting(c.rejection)
	}
	if err = cmp.Or(err, c.checkProof(v.ReadProof, v.Summary)); err != nil {
		return review.Result{}, err
	}
	result := c.Evidence.Check(ctx, v)
	c.citeExplanations(result)
	return result, nil
}

func (c *conversation) checkProof(proof, said string) error {
	if !c.Tools || strings.TrimSpace(proof) == c.Brief.Proof {
		return nil
	}
	return fault.New("%w, so the reviewer may have read no file", ErrNoProof).
		Hintf("if it happens again, run `review doctor` on the runner").Retryable().Quoting(said)
}

// obtain asks for an answer that read takes, twice at most. problem is what was wrong with the first.
func (c *conversation) obtain(ctx context.Context, read func(answer string) error) (problem, err error) {
	first, err := c.ask(ctx, nil)
	if err != nil {
		return nil, c.markOutage(err)
	}
	if problem = read(first); problem == nil {
		return nil, nil
	}
	c.Progress(problem.Error() + "; asking once more")
	hide := func(s string) string { return strings.ReplaceAll(s, c.Brief.Proof, "") }
	second, err := c.ask(ctx, &repair{
		Problem: "The reason: " + text.Line(hide(problem.Error())) + ".",
		Answer:  text.Clip(hide(first), maxQuotedAnswer),
	})
	if err != nil {
		return problem, err
	}
	if err := read(second); err != nil {
		return problem, fault.New("%w after one repair attempt: %w", ErrNoVerdict, err).Retryable().Quoting(second)
	}
	return problem, nil
}

func (c *conversation) ask(ctx context.Context, again *repair) (string, error) {
	write, form := c.prompt, schema.Verdict
	if c.task.Pass == review.WeighingPass {
		write, form = c.weighingPrompt, schema.Weighing
	}
	prompt, shared, err := write(ctx, c.task, again)
	if err != nil {
		return "", err
	}
	request := engine.Request{
		Prompt: prompt, Schema: form(), Model: c.Pass.Model, Effort: c.Effort,
		SharedBytes: shared, CacheKey: c.CacheKey, ContextWindow: c.ContextWindow,
		Dir: c.Dir, Writable: c.Writable, Meter: c.account, Progress: c.Progress, MaxOutputBytes: c.MaxOutputBytes,
	}
	keep := c.Transcripts.record(c.task.Unit, again != nil, &request)
	answer, err := c.Engine.Ask(ctx, request)
	keep(answer.Text)
	c.model = cmp.Or(answer.Model, c.model)
	for _, said := range append(answer.Earlier, answer.Text) {
		if c.rejection == "" && objects(said) {
			c.rejection = said
		}
	}
	return answer.Text, err
}
