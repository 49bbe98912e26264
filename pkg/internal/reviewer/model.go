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

// Review asks for a verdict, and once more if the answer cannot be used.
func (m Model) Review(ctx context.Context, task review.Task) review.Result {
	c := conversation{Model: m, task: task, account: m.Meter.Unit(m.Pass.Model)}
	v, err := c.verdict(ctx)
	var result review.Result
	if err == nil {
		result = m.Evidence.Check(ctx, v)
	}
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

func (c *conversation) verdict(ctx context.Context) (verdict.Verdict, error) {
	first, err := c.ask(ctx, nil)
	if err != nil {
		return verdict.Verdict{}, c.markOutage(err)
	}
	v, problem := parse(first, c.task.Open)
	if problem != nil {
		if v, err = c.repair(ctx, first, problem); err != nil {
			return v, err
		}
	}
	if v.Verdict == verdict.Approve && c.rejection != "" {
		return v, fault.New("the repair turned a rejection into an approval (at first, %w)", cmp.Or(problem, errNotJSON)).
			Hintf(review.RetryHint).Quoting(c.rejection)
	}
	if c.Tools && strings.TrimSpace(v.ReadProof) != c.Brief.Proof {
		return v, fault.New("%w, so the reviewer may have read no file", ErrNoProof).
			Hintf("%s; if it happens again, run `review doctor` on the runner", review.RetryHint).Quoting(v.Summary)
	}
	return v, nil
}

func (c *conversation) repair(ctx context.Context, first string, problem error) (verdict.Verdict, error) {
	c.Progress(problem.Error() + "; asking once more")
	hide := func(s string) string { return strings.ReplaceAll(s, c.Brief.Proof, "") }
	second, err := c.ask(ctx, &repair{
		Problem: "The reason: " + text.Line(hide(problem.Error())) + ".",
		Answer:  text.Clip(hide(first), maxQuotedAnswer),
	})
	if err != nil {
		return verdict.Verdict{}, err
	}
	v, err := parse(second, c.task.Open)
	if err != nil {
		return v, fault.New("%w after one repair attempt: %w", ErrNoVerdict, err).Hintf(review.RetryHint).Quoting(second)
	}
	return v, nil
}

func (c *conversation) ask(ctx context.Context, again *repair) (string, error) {
	prompt, shared, err := c.prompt(ctx, c.task, again)
	if err != nil {
		return "", err
	}
	request := engine.Request{
		Prompt: prompt, Schema: schema.Verdict(), Model: c.Pass.Model, Effort: c.Effort,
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
