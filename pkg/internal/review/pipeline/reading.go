package pipeline

import (
	"context"
	"net/http"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/history"
)

// A Reading is a pull request as a terminal finds it. A terminal has no signing key, so it
// goes by who wrote a record: a bot, or a person with write access. Nothing in a
// Reading may reach a run that gates.
type Reading struct {
	gate.Snapshot
	// Posts are those authors' reviews, and then their comments.
	Posts []review.Post
	// Advisory is set if only an advisory review has left a record, which is then the one read.
	Advisory bool
	// Run is the newest run of the review's workflow for the head, and Check how it stands.
	// Both are zero if there is none, or none was looked for.
	Run   github.Run
	Check gate.Check
}

// Read finds what the gate has recorded of a pull request. It writes nothing, and asks no model.
func (p Pipeline) Read(ctx context.Context, pr review.PullRequest) (Reading, error) {
	r, _, err := p.read(ctx, pr)
	return r, err
}

// ReadWithRun is Read, and also finds the head's run. It lists the runs first, so that
// one that has ended is seen with all that it posted.
func (p Pipeline) ReadWithRun(ctx context.Context, pr review.PullRequest) (Reading, error) {
	runs, unlisted := p.GitHub.Runs(ctx, pr.Head)
	r, t, err := p.read(ctx, pr)
	if err == nil && unlisted == nil {
		r.Run, r.Check, unlisted = commandJob{Env: Env{Pipeline: p, thread: t}}.check(ctx, runs)
	}
	if err == nil && unlisted != nil {
		p.Warn("cannot tell whether a review is running: " + unlisted.Error())
	}
	return r, err
}

func (p Pipeline) read(ctx context.Context, pr review.PullRequest) (r Reading, t *thread, err error) {
	host := p.host(pr.Number)
	host.warn = func(string) {} // whose commands count is for the gate to find out, with a token that may ask
	t = &thread{host: host, live: pr, anyBot: true}
	if p.Inputs.GitHubToken != "" {
		t.Conversation, err = host.Conversation(ctx, pr)
	} else if t.Comments, err = host.Comments(ctx); err == nil { // GitHub tells no more than this without a token
		t.Reviews, err = host.reviews(ctx, pr.Number)
	}
	if err != nil {
		return r, t, err
	}
	var comments []review.Comment
	for _, posted := range t.Reviews {
		comments = append(comments, posted.Comment)
	}
	comments = append(comments, t.Comments...)
	believed, err := p.believed(ctx, comments)
	if err != nil {
		return r, t, err
	}
	posts := review.Posts(comments, false, believed)
	if advice := review.Posts(comments, true, believed); !slices.ContainsFunc(posts, holdsRecord) && slices.ContainsFunc(advice, holdsRecord) {
		r.Advisory, posts = true, advice
	}
	at := history.Address{Repository: pr.Repository.ID, PullRequest: pr.Number}
	t.known, _ = history.Fold([]history.Conversation{{Address: at, Posts: posts}}, nil)
	for i := range t.known.Entries {
		t.known.Entries[i].Trusted = true
	}
	for i := range t.known.Withdrawn {
		t.known.Withdrawn[i].Trusted = true
	}
	r.Snapshot, r.Posts = t.snapshot(), posts
	return r, t, nil
}

func holdsRecord(post review.Post) bool { return post.Topic.HoldsRecord() }

// believed returns whether an author's records are read. Anyone can post a comment that looks like ours.
func (p Pipeline) believed(ctx context.Context, comments []review.Comment) (func(review.User) bool, error) {
	person := func(u review.User) bool { return !u.Bot }
	writers := map[int64]bool{}
	for _, post := range slices.Concat(review.Posts(comments, false, person), review.Posts(comments, true, person)) {
		if _, asked := writers[post.Author.ID]; asked {
			continue
		}
		if len(writers) == maxCommanders {
			p.Warn("many accounts have posted what looks like the review's comments; those of the later ones are not read")
			break
		}
		role, err := p.GitHub.Role(ctx, post.Author.Login)
		if status := github.Status(err); (status == http.StatusForbidden || status == http.StatusUnauthorized) && !fault.Is(err, fault.RateLimit) {
			p.Warn("the comments of " + post.Author.Login + " are not read, as GitHub does not tell you whether they have write access")
		} else if err != nil {
			return nil, err
		}
		writers[post.Author.ID] = role >= review.RoleWrite
	}
	return func(u review.User) bool { return u.Bot || writers[u.ID] }, nil
}
