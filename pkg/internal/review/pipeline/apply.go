package pipeline

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/publish"
)

// apply carries out a plan, and keeps the snapshot in step with it. Its error is
// one that must fail the run; any other write that fails is a warning.
func (r *run) apply(ctx context.Context, writes []publish.Write) error {
	for _, w := range writes {
		if r.Inputs.DryRun {
			r.print(w)
			continue
		}
		err := r.guarded(ctx, w)
		r.lost = r.lost || err != nil && (w.Action == publish.Create || w.Action == publish.Edit || w.Action == publish.SetStatus)
		switch {
		case err == nil:
		case w.Vital(), fault.Is(err, fault.Superseded), fault.Is(err, fault.Ineligible):
			return err
		case w.Action == publish.EnableAutoMerge:
			r.autoMergeFailed(ctx, err)
		case w.Action == publish.Submit:
			r.Warn("could not " + w.String() + ": " + explain(err))
			_ = r.apply(ctx, w.Fallback) // only comments, which warn for themselves
		default:
			r.Warn("could not " + w.String() + ": " + explain(err))
		}
	}
	return nil
}

// guarded looks at the live pull request on both sides of a write that lets it
// merge. GitHub pins such a write to the head, but takes an approval of an old one.
func (r *run) guarded(ctx context.Context, w publish.Write) error {
	if !w.Greens() || r.target.Number == 0 {
		return r.write(ctx, w)
	}
	if err := r.stillEligible(ctx); err != nil {
		return err
	}
	err := r.write(ctx, w)
	if err == nil && w.Action != publish.Submit {
		return nil
	}
	moved := r.stillEligible(ctx)
	if moved == nil {
		return err
	}
	if err == nil {
		approval := r.snapshot.Reviews[len(r.snapshot.Reviews)-1]
		_ = r.apply(ctx, []publish.Write{{Action: publish.Dismiss, ID: approval.ID, Body: "The pull request changed during this approval."}})
	}
	return moved
}

func (r *run) write(ctx context.Context, w publish.Write) error {
	gh, pr := r.GitHub, &r.snapshot.PullRequest
	switch w.Action {
	case publish.Create:
		return r.wrote(gh.CreateComment(ctx, pr.Number, w.Body))
	case publish.Edit:
		comment, err := gh.EditComment(ctx, w.ID, w.Body)
		if github.Status(err) == http.StatusNotFound {
			comment, err = gh.CreateComment(ctx, pr.Number, w.Body) // someone deleted it meanwhile
		}
		return r.wrote(comment, err)
	case publish.Fold:
		return gh.MinimizeComment(ctx, w.NodeID)
	case publish.SetStatus:
		return gh.SetStatus(ctx, r.target.Head, github.CommitStatus{Context: publish.StatusContext, State: github.State(w.State), Description: w.Body, TargetURL: w.URL})
	case publish.Submit:
		return r.submit(ctx, w)
	case publish.Dismiss:
		return r.dismiss(ctx, w)
	case publish.EnableAutoMerge:
		return r.enableAutoMerge(ctx)
	case publish.DisableAutoMerge:
		err := gh.DisableAutoMerge(ctx, pr.NodeID)
		if err == nil {
			r.Info("turned off the auto-merge that an earlier run enabled")
			pr.AutoMergeBy = review.User{}
		}
		return err
	case publish.React:
		return gh.ReactToComment(ctx, w.ID, github.Eyes)
	case publish.Rerun:
		return gh.Rerun(ctx, github.Run{ID: w.ID, Attempt: w.Attempt})
	}
	return fmt.Errorf("unknown action %q", w.Action)
}

func (r *run) wrote(comment review.Comment, err error) error {
	if err != nil {
		return err
	}
	comments := slices.Clone(r.snapshot.Comments)
	if i := slices.IndexFunc(comments, func(c review.Comment) bool { return c.ID == comment.ID }); i >= 0 {
		comments[i] = comment
	} else {
		comments = append(comments, comment)
	}
	r.snapshot.Comments, r.written = comments, append(r.written, comment.ID)
	return nil
}

func (r *run) submit(ctx context.Context, w publish.Write) error {
	draft := github.NewReview{Commit: r.target.Head, State: github.ReviewState(w.State), Body: w.Body}
	for _, c := range w.Inline {
		draft.Comments = append(draft.Comments, github.InlineComment{Path: c.Path, StartLine: c.First, Line: c.Last, Body: c.Body})
	}
	submitted, err := r.GitHub.SubmitReview(ctx, r.target.Number, draft)
	if err == nil {
		r.snapshot.Reviews, r.written = append(r.snapshot.Reviews, reviewOf(submitted)), append(r.written, submitted.ID)
	}
	return err
}

func (r *run) dismiss(ctx context.Context, w publish.Write) error {
	err := r.GitHub.DismissReview(ctx, r.target.Number, w.ID, w.Body)
	if i := slices.IndexFunc(r.snapshot.Reviews, func(posted review.Review) bool { return posted.ID == w.ID }); err == nil && i >= 0 {
		r.snapshot.Reviews[i].State = review.Dismissed
	}
	return err
}

func (r *run) enableAutoMerge(ctx context.Context) error {
	if r.snapshot.PullRequest.AutoMergeBy != (review.User{}) {
		return nil // a person was quicker
	}
	if err := r.GitHub.EnableAutoMerge(ctx, r.snapshot.PullRequest.NodeID, r.target.Head); err != nil {
		return err
	}
	r.Info("enabled squash auto-merge for " + review.Short(r.target.Head))
	if strings.TrimSuffix(r.snapshot.Self.Login, "[bot]") == "github-actions" {
		r.Warn("auto-merge uses the job's token, whose merges start no workflow, so no deploy or merge queue follows; set github-token to an App's token")
	}
	return r.apply(ctx, r.facts(review.Outcome{}).AutoMergeEnabled())
}

// print shows a write that a dry run does not make.
func (r *run) print(w publish.Write) {
	r.Info("dry run: would " + w.String())
	for line := range strings.Lines(w.Body) {
		r.Info("  " + strings.TrimSuffix(line, "\n"))
	}
	for _, c := range w.Inline {
		r.Info(fmt.Sprintf("  with a comment on %s:%d", c.Path, c.First))
	}
}
