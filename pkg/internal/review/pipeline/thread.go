package pipeline

import (
	"cmp"
	"context"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/publish"
)

// A thread is one pull request as this run last saw it. It reads the pull request
// here, writes to it in write.go, and is the Store of its history.
type thread struct {
	host Host
	// head is the commit that the run is for, and target the branch that it is compared with.
	head, target string
	run          int64
	key          history.Key
	advisory     bool
	// anyBot also reads other bots' records. The review may post with an App's token
	// that a command's job does not have.
	anyBot bool
	warn   func(string)

	live   review.PullRequest
	others []review.PullRequest
	Conversation
	loaded bool
	// fresh is set while nothing has been waited for since the comments and the head were read.
	fresh bool
	// stored is what the comments record. known also has what this run has learned.
	stored, known history.State
	// otherKey is set if the last record was signed, and not by our key.
	otherKey bool

	// written lists the comments and reviews that this run made or edited. refused is
	// set once GitHub has not taken a comment or a status.
	written []int64
	refused bool
}

// look reads the pull request. The first look settles which head and target the run is for.
func (t *thread) look(ctx context.Context) (review.PullRequest, error) {
	live, err := t.host.PullRequest(ctx)
	if err == nil {
		t.live, t.head, t.target = live, cmp.Or(t.head, live.Head), cmp.Or(t.target, live.Target)
	}
	return live, err
}

// stillEligible looks at the live head and target once more.
func (t *thread) stillEligible(ctx context.Context) error {
	if _, err := t.look(ctx); err != nil {
		return err
	}
	return cmp.Or(t.overtaken(), gate.Eligible(t.live, t.head), t.retargeted())
}

func (t *thread) retargeted() error {
	if t.live.Target == t.target {
		return nil
	}
	return gate.Retargeted(t.target, t.live.Target)
}

// readOthers reads the other open pull requests, if the rules have a use for them.
func (t *thread) readOthers(ctx context.Context, targets gate.Targets) (err error) {
	if targets.NeedOthers(t.live) {
		t.others, err = t.host.Others(ctx)
	}
	return err
}

// recheck is stillEligible straight after Load, which spares the next edit its own reading.
func (t *thread) recheck(ctx context.Context) error {
	err := t.stillEligible(ctx)
	t.fresh = err == nil
	return err
}

func (t *thread) overtaken() error {
	if t.live.Head == t.head {
		return nil
	}
	return gate.Superseded(t.head, t.live.Head)
}

// Load reads the conversation, and returns all that is known with it.
func (t *thread) Load(ctx context.Context) (history.State, error) {
	if t.live.Number == 0 {
		if _, err := t.look(ctx); err != nil {
			return t.known, err
		}
	}
	c, err := t.host.Conversation(ctx, t.live)
	if err == nil {
		t.Conversation, t.loaded = c, true
		t.fold()
	}
	return t.known, err
}

// refresh reads our comments and the head again, before one of them is overwritten.
// GitHub has no way to edit a comment only if it is unchanged, so this is what keeps
// another run's record from being lost. Its error says that nothing may be edited.
func (t *thread) refresh(ctx context.Context) error {
	if !t.fresh {
		comments, err := t.host.Comments(ctx)
		if err != nil {
			return err
		}
		// Other people's comments stay as they were read, with what is known of their editors.
		t.Comments = slices.DeleteFunc(slices.Clone(t.Comments), t.isPost)
		t.Comments = append(t.Comments, slices.DeleteFunc(comments, func(c review.Comment) bool { return !t.isPost(c) })...)
		t.fold()
		if _, err := t.look(ctx); err != nil {
			return err
		}
		t.fresh = true
	}
	return t.overtaken()
}

func (t *thread) fold() {
	var all []history.Conversation
	for _, earlier := range t.Earlier {
		all = append(all, t.conversation(earlier.Number, earlier.Comments))
	}
	var comments []review.Comment
	for _, posted := range t.Reviews {
		comments = append(comments, posted.Comment) // format 1 kept records in reviews too
	}
	t.stored, t.otherKey = history.Fold(append(all, t.conversation(t.live.Number, append(comments, t.Comments...))), t.key)
	t.known = t.known.Join(t.stored)
}

func (t *thread) conversation(number int, comments []review.Comment) history.Conversation {
	return history.Conversation{Address: history.Address{Repository: t.live.Repository.ID, PullRequest: number}, Posts: t.posts(comments...)}
}

func (t *thread) posts(comments ...review.Comment) []review.Post {
	return review.Posts(comments, t.advisory, func(u review.User) bool { return u.Is(t.Self) || t.anyBot && u.Bot })
}

// discussions returns the threads of our findings. An admit job may lack the token that
// opened them, and a rebuttal is as good under any bot's finding.
func (t *thread) discussions() []review.Discussion {
	return review.Discussions(t.Threads, t.advisory, func(u review.User) bool { return u.Is(t.Self) || u.Bot })
}

func (t *thread) isPost(c review.Comment) bool { return len(t.posts(c)) > 0 }

// learn adds to what the next comment of ours will record. An entry without any
// verdict is not worth a write.
func (t *thread) learn(news history.State) {
	news.Entries = slices.DeleteFunc(slices.Clone(news.Entries), history.Entry.Empty)
	t.known = t.known.Join(news)
}

func (t *thread) snapshot() gate.Snapshot {
	return gate.Snapshot{PullRequest: t.live, Comments: t.Comments, Discussions: t.discussions(), Roles: t.Roles, TargetChanged: t.TargetChanged, Others: t.others, State: t.known}
}

func (t *thread) observed() publish.Observed {
	head := t.known.Head(t.live.Number, t.head)
	seen := publish.Observed{
		PullRequest: t.live, Self: t.Self, Posts: review.Posts(t.Comments, t.advisory, t.Self.Is),
		Discussions: review.Discussions(t.Threads, t.advisory, t.Self.Is), Written: t.written,
		Passed: head.Passed && head.Holds(t.live), Retargeted: !head.Holds(t.live),
		Armed: slices.ContainsFunc(t.known.Heads, func(h history.Head) bool { return h.AutoMerge && h.PullRequest == t.live.Number }),
	}
	for _, posted := range t.Reviews {
		for _, post := range review.Posts([]review.Comment{posted.Comment}, t.advisory, t.Self.Is) {
			seen.Reviews = append(seen.Reviews, publish.Review{Post: post, State: posted.State})
		}
	}
	return seen
}

// fatal reports whether the failure of a write must end the run.
func fatal(w publish.Write, err error) bool {
	return err != nil && (w.Vital || fault.Is(err, fault.Superseded) || fault.Is(err, fault.Ineligible))
}
