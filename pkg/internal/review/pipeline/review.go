package pipeline

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/deps"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/engine/meter"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/reviewer/passes"
)

const (
	// The head is looked at after firstLook, and then ever more rarely, up to lastLook.
	firstLook, lastLook = 2 * time.Second, 20 * time.Second
	maxIssues           = 10
)

// closing matches GitHub's keywords for closing an issue, and the reference after one.
var closing = regexp.MustCompile(`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+(?:([\w.-]+/[\w.-]+)?#|(https?://\S+)/issues/)(\d{1,9})\b`)

// review is the Review stage. It stops early if a push replaces the head.
func (r *run) review(ctx context.Context, tasks []review.Task, passEnded func(context.Context, string, review.Report)) (review.Report, error) {
	if len(tasks) == 0 {
		return nil, nil
	}
	account, err := r.meter(ctx, tasks)
	if err != nil {
		return nil, err
	}
	ctx, stop := r.watch(ctx)
	defer stop()
	job := passes.Job{
		Prepared: r.prepared, Work: r.work, Tasks: tasks,
		Request: prepare.Request{PullRequest: r.snapshot.PullRequest, Issues: r.closedIssues(ctx)},
		Root:    r.root, Engines: r.engines, Meter: account, Scrub: r.scrub, Info: r.Info, Warn: r.Warn, UnitEnded: r.UnitEnded,
		Sources: deps.Request{Repository: r.Repository, ServerURL: r.ServerURL, Token: string(r.Inputs.GitHubToken), Env: r.Env},
	}
	if passEnded != nil {
		job.PassEnded = func(pass string, soFar review.Report) { passEnded(ctx, pass, soFar) }
	}
	results, err := job.Run(ctx)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return results, err
}

func (r *run) meter(ctx context.Context, tasks []review.Task) (*meter.Meter, error) {
	if r.Permit != nil {
		return r.Permit(ctx, r.change, tasks)
	}
	limits, err := r.Inputs.Limits()
	return meter.New(limits), err
}

// watch ends the context when a push replaces the head. It asks Git, which costs
// none of the token's API requests, and the API only to confirm.
func (r *run) watch(ctx context.Context) (_ context.Context, stop func()) {
	if r.target.Number == 0 || r.target.Preview {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancelCause(ctx)
	number, head, repo := r.target.Number, r.target.Head, r.repo
	var watching sync.WaitGroup
	watching.Go(func() {
		ref := prepare.PullRef(number, "head")
		for pause := firstLook; sleep(ctx, pause) == nil; pause = min(2*pause, lastLook) {
			if refs, err := repo.Refs(ctx, ref); err != nil || refs[ref] == head {
				continue // the check after the passes does not depend on this one
			}
			if live, err := r.GitHub.PullRequest(ctx, number); err == nil && live.Head != head {
				cancel(gate.Superseded(head, live.Head))
			}
		}
	})
	return ctx, func() { cancel(nil); watching.Wait() }
}

func sleep(ctx context.Context, pause time.Duration) error {
	select {
	case <-time.After(pause):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// closedIssues reads the issues of this repository that the pull request closes.
// They only add context, so one that cannot be read is a warning.
func (r *run) closedIssues(ctx context.Context) []prepare.Issue {
	pr := r.snapshot.PullRequest
	var numbers []int
	for _, m := range closing.FindAllStringSubmatch(pr.Body, -1) {
		number, _ := strconv.Atoi(m[3]) // nine digits at most
		here := m[1]+m[2] == "" || strings.EqualFold(m[1], pr.Repository.FullName) || strings.EqualFold(m[2], pr.Repository.URL)
		if here && !slices.Contains(numbers, number) {
			numbers = append(numbers, number)
		}
	}
	if len(numbers) > maxIssues {
		r.Warn(fmt.Sprintf("the passes are given only the first %d of the %d issues that this pull request closes", maxIssues, len(numbers)))
	}
	var issues []prepare.Issue
	for _, number := range numbers[:min(len(numbers), maxIssues)] {
		switch issue, err := r.GitHub.Issue(ctx, number); {
		case err != nil:
			r.Warn(fmt.Sprintf("the passes are not given issue #%d: %s", number, explain(err)))
		case !issue.PullRequest:
			issues = append(issues, prepare.Issue{Number: number, Title: issue.Title, Body: issue.Body})
		}
	}
	return issues
}

// explain puts an error and its hint on one line.
func explain(err error) string {
	f := fault.From(err)
	if f.Hint == "" {
		return f.Cause
	}
	return f.Cause + "; " + f.Hint
}
