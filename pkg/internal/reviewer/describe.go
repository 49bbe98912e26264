package reviewer

import (
	"context"
	"encoding/json"
	"strings"
	"text/template"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/engine"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/prompts"
)

var describeFrame = template.Must(template.New("describe").Parse(prompts.Describe()))

const descriptionSchema = `{
  "type": "object", "additionalProperties": false, "required": ["summary", "changes"],
  "properties": {"summary": {"type": "string"}, "changes": {"type": "array", "items": {"type": "string"}}}
}`

// Describe asks what one batch does. No verdict rests on the answer, so it gets
// no repair, and needs no read proof.
func (m Model) Describe(ctx context.Context, batch int) (d review.Description, err error) {
	p := prompt{Words: m.Brief.Words, Files: m.Brief.Files, Diff: m.Brief.Batches[batch-1].Diff, Batch: batch, Batches: len(m.Brief.Batches)}
	p.Marker = p.marker()
	var question strings.Builder
	if err := describeFrame.Execute(&question, p); err != nil {
		return d, err
	}
	answer, err := m.Engine.Ask(ctx, engine.Request{
		Prompt: question.String(), Schema: []byte(descriptionSchema), Model: m.Pass.Model, Effort: m.Effort,
		Dir: m.Dir, Meter: m.Meter.Unit(m.Pass.Model), Progress: m.Progress, MaxOutputBytes: m.MaxOutputBytes,
	})
	if err != nil {
		return d, err
	}
	// A server without structured output may put words or a fence around the object.
	object := afterThinking(answer.Text)
	object = object[max(0, strings.Index(object, "{")):]
	if json.NewDecoder(strings.NewReader(object)).Decode(&d) != nil || strings.TrimSpace(d.Summary) == "" {
		return d, fault.New("the model's answer is no description").Hintf("ask again").Quoting(answer.Text)
	}
	return d, nil
}
