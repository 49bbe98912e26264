package reviewer

import (
	"context"
	"slices"
	"strings"
	"text/template"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
	"github.com/org/review/prompts"
)

const (
	// maxWeighed is how many blockers one answer has room for. The rest block unweighed.
	maxWeighed = 50
	// weighedBatches bounds the diff in the weighing's prompt. Each finding has its own lines beside it.
	weighedBatches = 2
)

var weighingFrame = template.Must(template.New("weigh").Parse(prompts.Rules() + prompts.Weigh()))

// distinct returns the findings of a weighing's task that are put to the model, each id once.
func distinct(task review.Task) (list []review.Finding) {
	for _, f := range task.Weigh {
		if i := review.Index(list, f.ID); i >= 0 && list[i].Claim() != f.Claim() {
			list[i].Also = append(slices.Clone(list[i].Also), f.Duplicate())
			list[i].Category = review.Merge(list[i], f).Category
		} else if i < 0 && len(list) < maxWeighed {
			list = append(list, f)
		}
	}
	return list
}

// weighingPrompt has the findings, the diff and the rules. It has nothing that the author wrote about them.
func (m Model) weighingPrompt(ctx context.Context, task review.Task, again *repair) (string, int, error) {
	p, findings := m.basePrompt(again), distinct(task)
	var shown []int
	for _, f := range findings {
		if batch := m.Evidence.Change.BatchOf(f.Path, f.Line); !slices.Contains(shown, batch) && len(shown) < weighedBatches {
			shown, p.Diff = append(shown, batch), p.Diff+m.diff(batch)
		}
	}
	p.Findings = listFindings(findings, func(f review.Finding) Location { return m.Evidence.Locate(ctx, f) })
	p.Prior, p.ruleSections = listFindings(task.Open, asRecorded), m.ruleSections(task)
	return p.write(weighingFrame)
}

func (c *conversation) weighing(ctx context.Context) (review.Result, error) {
	var answer verdict.Weighings
	_, err := c.obtain(ctx, func(text string) (err error) {
		answer, err = decode[verdict.Weighings](text, weighingSchema())
		return err
	})
	if err == nil {
		err = c.checkProof(answer.ReadProof, "")
	}
	if err != nil {
		return review.Result{}, err
	}
	var result review.Result
	asked := distinct(c.task)
	for _, f := range c.task.Weigh {
		// A blocker that gets no valid answer is stored as that, so that a rerun does not weigh it again.
		given := slices.DeleteFunc(slices.Clone(answer.Weighings), func(w verdict.Weighing) bool { return w.ID != f.ID })
		w := review.Weighing{Reason: "The weighing gave no single answer for it, so it blocks."}
		if len(given) == 1 && review.Index(asked, f.ID) >= 0 {
			w = c.check(ctx, given[0])
		}
		w.Claims = []string{f.Claim()}
		result.Weighings = append(result.Weighings, w)
	}
	return Scrubbed(result, c.Evidence.Scrub), nil
}

// check takes a refutation only with a quote that is in the tree.
func (c *conversation) check(ctx context.Context, given verdict.Weighing) review.Weighing {
	if given.Holds == verdict.No && !c.Evidence.inTree(ctx, given.CounterPath, given.CounterEvidence) {
		return review.Weighing{Reason: "The weighing doubted it, but its quote is not in the tree, so it blocks."}
	}
	w := review.Weighing{SameAs: given.SameAs, Weight: review.Weight{
		Trigger: given.Trigger, Reproduction: given.Reproduction, Reproduced: c.Writable && strings.TrimSpace(given.Reproduction) != "",
		Holds: given.Holds, Reach: given.Reach, Harm: given.Harm,
	}}
	c.citeBreach(&w.Weight, given.Rule)
	if given.Holds == verdict.No {
		w.Reason = given.Reason
	}
	return w
}
