package github

import (
	"context"
	"slices"
	"time"

	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// ReviewState is what a submitted review says now.
type ReviewState string

// The states. A review can be submitted in any but the last.
const (
	Approved         ReviewState = "APPROVED"
	ChangesRequested ReviewState = "CHANGES_REQUESTED"
	Commented        ReviewState = "COMMENTED"
	Dismissed        ReviewState = "DISMISSED"
)

var reviewEvents = map[ReviewState]string{Approved: "APPROVE", ChangesRequested: "REQUEST_CHANGES", Commented: "COMMENT"}

// Review is a submitted review.
type Review struct {
	ID        int64
	URL       string
	Author    review.User
	State     ReviewState
	Commit    string
	Body      string
	Submitted time.Time
}

// NewReview is a review to submit.
type NewReview struct {
	Commit   string
	State    ReviewState
	Body     string
	Comments []InlineComment
}

// Side is the old or the new version of a file in a diff.
type Side string

// The sides.
const (
	Left  Side = "LEFT"
	Right Side = "RIGHT"
)

// An InlineComment stands on lines of one hunk of the diff.
type InlineComment struct {
	Path string
	// StartLine is the first line of several; 0 or Line for a single one.
	StartLine, Line int
	Side            Side // Right if empty
	Body            string
}

func reviewOf(r *gogithub.PullRequestReview) Review {
	return Review{
		ID: r.GetID(), URL: r.GetHTMLURL(), Author: userOf(r.GetUser()), State: ReviewState(r.GetState()),
		Commit: r.GetCommitID(), Body: r.GetBody(), Submitted: r.GetSubmittedAt().Time,
	}
}

// Reviews lists a pull request's reviews, oldest first.
func (c *Client) Reviews(ctx context.Context, number int) ([]Review, error) {
	reviews, err := all(func(page gogithub.ListOptions) ([]*gogithub.PullRequestReview, *gogithub.Response, error) {
		return c.rest.PullRequests.ListReviews(ctx, c.owner, c.name, number, &page)
	}, reviewOf)
	return reviews, c.explain(err, readPulls, "read the reviews of #%d", number)
}

func (r NewReview) request() *gogithub.PullRequestReviewRequest {
	req := &gogithub.PullRequestReviewRequest{CommitID: &r.Commit, Event: new(reviewEvents[r.State]), Body: &r.Body}
	for _, c := range r.Comments {
		if c.Side == "" {
			c.Side = Right
		}
		draft := &gogithub.DraftReviewComment{Path: &c.Path, Line: &c.Line, Side: new(string(c.Side)), Body: &c.Body}
		if c.StartLine != 0 && c.StartLine != c.Line { // GitHub refuses a range of one line
			draft.StartLine, draft.StartSide = &c.StartLine, draft.Side
		}
		req.Comments = append(req.Comments, draft)
	}
	return req
}

// SubmitReview submits a review once, even if GitHub fails after taking it. Its
// error has Status 422 when GitHub objects to the review itself: a comment outside
// the diff, a verdict on our own pull request, or an approval that is not allowed.
func (c *Client) SubmitReview(ctx context.Context, number int, review NewReview) (Review, error) {
	if review.Commit == "" || reviewEvents[review.State] == "" {
		// GitHub would bind it to whatever the head is, or leave it as a draft.
		return Review{}, fault.New("cannot review #%d without a commit and a verdict", number).Hintf("report this as a bug")
	}
	var submitted Review
	started := time.Now()
	err := c.once(ctx, func() error {
		answer, _, err := c.rest.PullRequests.CreateReview(ctx, c.owner, c.name, number, review.request())
		submitted = reviewOf(answer)
		return identified(submitted.ID, err)
	}, func() (bool, error) {
		self, err := c.Viewer(ctx)
		if err != nil {
			return false, err
		}
		reviews, err := c.Reviews(ctx, number)
		for _, r := range reviews {
			same := r.Commit == review.Commit && r.State == review.State && sameText(r.Body, review.Body)
			if same && r.Author.ID == self.ID && !r.Submitted.Before(c.notBefore(started)) {
				submitted = r
			}
		}
		return submitted.ID != 0, err
	})
	return submitted, c.explain(err, writePulls, "submit a review of #%d", number)
}

// DismissReview lifts an approval or a request for changes.
func (c *Client) DismissReview(ctx context.Context, number int, id int64, message string) error {
	err := c.once(ctx, func() error {
		_, _, err := c.rest.PullRequests.DismissReview(ctx, c.owner, c.name, number, id,
			&gogithub.PullRequestReviewDismissalRequest{Message: &message})
		return err
	}, func() (bool, error) {
		reviews, err := c.Reviews(ctx, number)
		return slices.ContainsFunc(reviews, func(r Review) bool { return r.ID == id && r.State == Dismissed }), err
	})
	return c.explain(err, writePulls, "dismiss review %d of #%d", id, number)
}
