package pipeline

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// These bound the requests that other people can make a run send.
const (
	maxSiblings   = 20
	maxCommanders = 40 // from each end of the conversation, for each command
)

func (g *gitHub) Conversation(ctx context.Context, pr review.PullRequest) (Conversation, error) {
	c, again := Conversation{Roles: map[int64]review.Role{}}, g.first != nil
	if again {
		c.Reviews, c.Threads, c.Roles, c.Siblings = g.first.Reviews, g.first.Threads, maps.Clone(g.first.Roles), g.first.Siblings
	}
	outer := ctx
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		c.Self, err = g.client.Viewer(ctx)
		return err
	})
	group.Go(func() (err error) {
		if c.Comments, err = g.Comments(ctx); err != nil {
			return err
		}
		if err := g.readRoles(ctx, pr.Author, c.Comments, c.Roles); err != nil {
			return err
		}
		if slices.ContainsFunc(c.Comments, isOverride) {
			if c.TargetChanged, err = g.client.TargetChanged(ctx, pr.NodeID); err != nil {
				return err
			}
		}
		return g.readEditors(ctx, c.Comments)
	})
	group.Go(func() (err error) {
		if !again {
			c.Siblings, err = g.siblings(ctx, pr)
		}
		for i := 0; i < len(c.Siblings) && err == nil; i++ {
			var earlier review.Conversation
			earlier, err = g.readEarlier(ctx, c.Siblings[i].Number)
			c.Earlier = append(c.Earlier, earlier)
		}
		return err
	})
	if !again || g.ownReviews {
		group.Go(func() (err error) {
			if c.Reviews, err = g.reviews(ctx, g.number); err == nil {
				c.Threads = g.threads(ctx, c.Reviews)
			}
			return err
		})
	}
	err := group.Wait()
	if err == nil {
		var replies []review.Comment
		for _, t := range c.Threads {
			replies = append(replies, t.Comments[1:]...)
		}
		err = g.readRoles(outer, pr.Author, replies, c.Roles)
	}
	if err == nil && !again {
		g.first = &c
	}
	return c, err
}

func isOverride(c review.Comment) bool {
	cmd, _ := command.Parse(c.Body)
	return cmd.Name == command.Override
}

// threads reads the review threads, if any can be a finding's. Without them a rebuttal
// goes unheard, which turns nothing green, so a failure is a warning.
func (g *gitHub) threads(ctx context.Context, reviews []review.Review) []review.Thread {
	if !slices.ContainsFunc(reviews, func(r review.Review) bool { return review.Hidden(r.Body, review.HeaderLine) != "" }) {
		return nil
	}
	threads, err := g.client.Threads(ctx, g.number)
	if err != nil && ctx.Err() == nil {
		g.warn("the findings' threads are neither heard nor answered: " + explain(err))
	}
	return threads
}

// readRoles finds the role of the author, and of those who give commands.
func (g *gitHub) readRoles(ctx context.Context, author review.User, comments []review.Comment, roles map[int64]review.Role) error {
	commanders := map[command.Name][]review.User{}
	for _, c := range comments {
		if cmd, ok := command.Parse(c.Body); ok && !slices.Contains(commanders[cmd.Name], c.Author) {
			commanders[cmd.Name] = append(commanders[cmd.Name], c.Author)
		}
	}
	users := []review.User{author}
	for _, name := range slices.Sorted(maps.Keys(commanders)) {
		// A crowd that comes before or after a maintainer must not push them out.
		some := commanders[name]
		if n := len(some); n > 2*maxCommanders {
			some = slices.Delete(some, maxCommanders, n-maxCommanders)
			g.warn(fmt.Sprintf("%d accounts have commented /%s; only the first and the last %d are heard, so delete the comments that are spam", n, name, maxCommanders))
		}
		users = append(users, some...)
	}
	for _, user := range users {
		if _, known := roles[user.ID]; known {
			continue
		}
		role, err := g.client.Role(ctx, user.Login)
		if github.Status(err) == http.StatusForbidden && !fault.Is(err, fault.RateLimit) {
			g.warn("taking " + user.Login + " for someone without write access: " + err.Error())
		} else if err != nil {
			return err
		}
		roles[user.ID] = role
	}
	return nil
}

// readEditors marks the commands that someone other than their author has edited.
func (g *gitHub) readEditors(ctx context.Context, comments []review.Comment) error {
	var nodes []string
	for _, c := range comments {
		if _, ok := command.Parse(c.Body); ok {
			nodes = append(nodes, c.NodeID)
		}
	}
	editors, err := g.client.Editors(ctx, nodes)
	for i, c := range comments {
		editor, edited := editors[c.NodeID]
		comments[i].Tampered = edited && !editor.Is(c.Author)
	}
	return err
}

func (g *gitHub) siblings(ctx context.Context, pr review.PullRequest) ([]review.PullRequest, error) {
	others, err := g.client.FromBranch(ctx, pr.HeadOwner, pr.HeadBranch)
	others = slices.DeleteFunc(others, func(old review.PullRequest) bool { return !old.Merged.IsZero() || old.Number == pr.Number })
	return others[:min(len(others), maxSiblings)], err
}

func (g *gitHub) readEarlier(ctx context.Context, number int) (review.Conversation, error) {
	earlier := review.Conversation{Number: number}
	reviews, err := g.reviews(ctx, number)
	if err != nil {
		return earlier, err
	}
	for _, posted := range reviews {
		earlier.Comments = append(earlier.Comments, posted.Comment)
	}
	comments, err := g.client.Comments(ctx, number)
	earlier.Comments = append(earlier.Comments, comments...)
	return earlier, err
}

func (g *gitHub) reviews(ctx context.Context, number int) (reviews []review.Review, err error) {
	listed, err := g.client.Reviews(ctx, number)
	for _, posted := range listed {
		reviews = append(reviews, reviewOf(posted))
	}
	return reviews, err
}

func reviewOf(posted github.Review) review.Review {
	return review.Review{Comment: review.Comment{ID: posted.ID, URL: posted.URL, Author: posted.Author, Body: posted.Body}, State: string(posted.State)}
}
