package reviewer

import (
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer/static"
	"github.com/org/review/pkg/verdict"
)

// Static is the reviewer that reads Go's imports and exported names, without a model.
type Static struct {
	Repo     *git.Repo
	Rules    []static.Rule
	Evidence *Evidence
}

// Review takes the whole change at once. It calls fixed an earlier blocker of its
// own that it does not find again, and leaves a model's unanswered.
func (s Static) Review(ctx context.Context, task review.Task) review.Result {
	commits := s.Evidence.Change.Commits
	found, err := static.Review(ctx, s.Repo, commits.MergeBase, commits.Head, s.Rules)
	var result review.Result
	if err == nil {
		result = s.Evidence.Check(ctx, found.Verdict)
	}
	result.Unit, result.Failure, result.Engine = task.Unit, fault.From(err), review.StaticEngine
	result.Diagram, result.Abstained = found.Diagram, !found.Readable
	for _, prior := range task.Open {
		again := slices.ContainsFunc(result.Blockers, func(f review.Finding) bool { return f.ID == prior.ID })
		if prior.Static && !again {
			result.Answers = append(result.Answers, verdict.PriorFinding{ID: prior.ID, Status: verdict.Fixed, Reason: "The source no longer has it."})
		}
	}
	return result
}
