package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/gate"
)

// These bound the requests that other people can make a run send.
const (
	maxEarlier    = 20
	maxCommanders = 30
)

// lookUp reads the pull request, and settles which head the run is for.
func (r *run) lookUp(ctx context.Context) (err error) {
	if r.snapshot.PullRequest, err = r.GitHub.PullRequest(ctx, r.target.Number); err != nil {
		return err
	}
	r.target.Head = cmp.Or(r.target.Head, r.snapshot.PullRequest.Head)
	r.change.Commits.Head = r.target.Head
	return nil
}

// observe reads the rest of the snapshot.
func (r *run) observe(ctx context.Context) error {
	s, gh := &r.snapshot, r.GitHub
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		s.Self, err = gh.Viewer(ctx)
		return err
	})
	group.Go(func() (err error) {
		if s.Comments, err = gh.Comments(ctx, s.PullRequest.Number); err != nil {
			return err
		}
		return r.observeCommands(ctx)
	})
	group.Go(func() error { return r.observeEarlier(ctx) })
	group.Go(func() error { return r.observeReviews(ctx) })
	err := group.Wait()
	r.observed = err == nil
	return err
}

// observeCommands finds who may give the commands, and who has edited them.
func (r *run) observeCommands(ctx context.Context) error {
	s := &r.snapshot
	users, nodes := []review.User{s.PullRequest.Author}, []string(nil)
	for _, c := range slices.Backward(s.Comments) {
		if _, ok := command.Parse(c.Body); ok {
			nodes = append(nodes, c.NodeID)
			if !slices.Contains(users, c.Author) && len(users) <= maxCommanders {
				users = append(users, c.Author)
			}
		}
	}
	s.Roles = map[int64]review.Role{}
	for _, user := range users {
		role, err := r.GitHub.Role(ctx, user.Login)
		if github.Status(err) == http.StatusForbidden && !fault.Is(err, fault.RateLimit) {
			r.Warn("taking " + user.Login + " for someone without write access: " + err.Error())
		} else if err != nil {
			return err
		}
		s.Roles[user.ID] = role
	}
	if len(nodes) == 0 {
		return nil
	}
	editors, err := r.GitHub.Editors(ctx, nodes)
	for i, c := range s.Comments {
		editor, edited := editors[c.NodeID]
		s.Comments[i].Tampered = edited && editor.ID != c.Author.ID
	}
	return err
}

// observeEarlier reads the branch's other unmerged pull requests, whose rejections stand.
func (r *run) observeEarlier(ctx context.Context) error {
	pr := r.snapshot.PullRequest
	if pr.HeadOwner == "" {
		return nil
	}
	others, err := r.GitHub.FromBranch(ctx, pr.HeadOwner, pr.HeadBranch)
	others = slices.DeleteFunc(others, func(old review.PullRequest) bool { return !old.Merged.IsZero() || old.Number == pr.Number })
	for _, old := range others[:min(len(others), maxEarlier)] {
		comments, err := r.GitHub.Comments(ctx, old.Number)
		if err != nil {
			return err
		}
		reviews, err := r.reviews(ctx, old.Number)
		if err != nil {
			return err
		}
		for _, posted := range reviews {
			comments = append(comments, posted.Comment)
		}
		r.snapshot.Earlier = append(r.snapshot.Earlier, review.Conversation{Number: old.Number, Comments: comments})
	}
	return err
}

func (r *run) observeReviews(ctx context.Context) (err error) {
	r.snapshot.Reviews, err = r.reviews(ctx, r.snapshot.PullRequest.Number)
	return err
}

// reviews costs a request only where a record may be in one.
func (r *run) reviews(ctx context.Context, number int) ([]review.Review, error) {
	if !r.readsReviews {
		return nil, nil
	}
	listed, err := r.GitHub.Reviews(ctx, number)
	var reviews []review.Review
	for _, posted := range listed {
		reviews = append(reviews, reviewOf(posted))
	}
	return reviews, err
}

func reviewOf(posted github.Review) review.Review {
	return review.Review{Comment: review.Comment{ID: posted.ID, URL: posted.URL, Author: posted.Author, Body: posted.Body}, State: string(posted.State)}
}

// stillEligible looks at the live head and target once more.
func (r *run) stillEligible(ctx context.Context) error {
	live, err := r.GitHub.PullRequest(ctx, r.target.Number)
	if err != nil {
		return err
	}
	r.snapshot.PullRequest.AutoMergeBy, r.snapshot.PullRequest.Merged = live.AutoMergeBy, live.Merged
	if live.Head != r.target.Head {
		return gate.Superseded(r.target.Head, live.Head)
	}
	return gate.Eligible(live, r.target.Head)
}
