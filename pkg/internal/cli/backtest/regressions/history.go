package regressions

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
)

// These bound the search at 60 + 60 + 200 requests, however long the history is.
const (
	maxMerges  = 3000
	maxCommits = 6000
	maxLookups = 200
	maxBeyond  = 300
)

// shortID is the least that a text can give of a commit's id.
const shortID = 7

// These are matched against a title.
var (
	temporary   = regexp.MustCompile(`(?i)\btemporarily\b|^(?:te?mp|temporary):`)
	branchMerge = regexp.MustCompile(`(?i)^merge (?:back |branch )?\S+ (?:back )?(?:into|to) \S+$`)
)

// A change is a merged pull request, with what was later said of it.
type change struct {
	github.Merge
	// position is that of its merge among the commits, which count from the newest.
	position  int
	mentioned bool
	// cause is the first text to name it as one, and revert the first to revert it.
	cause, revert *Evidence
}

// A history is the recent past of a repository's default branch.
type history struct {
	gh         *github.Client
	repository string
	merges     []github.Merge
	commits    []github.Commit
	// positions finds a commit by the start of its id.
	positions map[string]int
	// changes are the merges that are among the commits, newest first. So every commit
	// that came after one of them was read.
	changes  []*change
	byNumber map[int]*change
	// byCommit has nil for a commit that came with none of the changes.
	byCommit map[string]*change
	lookups  int
	// unplaced counts the blames of commits that were left when the lookups ran out.
	unplaced int
}

func readHistory(ctx context.Context, gh *github.Client, info func(string)) (*history, error) {
	repo, err := gh.Repository(ctx)
	if err != nil {
		return nil, err
	}
	h := &history{gh: gh, repository: repo.FullName, positions: map[string]int{}, byNumber: map[int]*change{}, byCommit: map[string]*change{}}
	info("reading the merged pull requests")
	if h.merges, err = gh.Merges(ctx, maxMerges); err != nil {
		return nil, err
	}
	info("reading the commits of " + repo.DefaultBranch)
	if err := h.readCommits(ctx, repo.DefaultBranch); err != nil {
		return nil, err
	}
	info("looking for regressions")
	return h, h.readTexts(ctx)
}

// readCommits goes back along a branch until it has passed every merge, and some way
// further, since a pull request's own commits come after its merge in that order.
func (h *history) readCommits(ctx context.Context, branch string) error {
	ahead, beyond := map[string]github.Merge{}, 0
	for _, merge := range h.merges {
		ahead[merge.Commit] = merge
	}
	return h.gh.History(ctx, branch, func(commit github.Commit) bool {
		if merge, ok := ahead[commit.ID]; ok {
			c := &change{Merge: merge, position: len(h.commits)}
			h.changes, h.byNumber[c.Number], h.byCommit[commit.ID] = append(h.changes, c), c, c
			delete(ahead, commit.ID)
		}
		h.positions[commit.ID[:min(len(commit.ID), shortID)]] = len(h.commits)
		h.commits = append(h.commits, commit)
		if len(ahead) == 0 {
			beyond++
		}
		return beyond < maxBeyond && len(h.commits) < maxCommits
	})
}

// A source is a pull request's description or a commit's message.
type source struct {
	by, url, title, body string
	// follows leaves out what a change says of itself, as when one of its commits takes back another.
	follows func(*change) bool
}

// readTexts notes on each change what later texts say of it. It reads the newest first,
// so that those get the lookups, and each account replaces the one before. What stays is
// the earliest, and a pull request's rather than a commit's.
func (h *history) readTexts(ctx context.Context) error {
	var sources []source
	for position, commit := range h.commits {
		title, body, _ := strings.Cut(commit.Message, "\n")
		sources = append(sources, source{review.Short(commit.ID), commit.URL, title, body, func(c *change) bool { return position < c.position }})
	}
	for _, merge := range h.merges {
		sources = append(sources, source{fmt.Sprintf("#%d", merge.Number), merge.URL, merge.Title, merge.Body, func(c *change) bool {
			return merge.Number != c.Number && !merge.Merged.Before(c.Merged)
		}})
	}
	for _, s := range sources {
		for _, m := range mentions(h.repository, s.title, s.body) {
			c, err := h.changeOf(ctx, m)
			if err != nil {
				return err
			}
			if c != nil && s.follows(c) {
				c.note(m.kind, &Evidence{By: s.by, URL: s.url, Quote: m.quote})
			}
		}
	}
	return nil
}

func (c *change) note(kind Kind, e *Evidence) {
	c.mentioned = true
	switch kind {
	case Named:
		c.cause = e
	case Reverted:
		c.revert = e
	}
}

// newWork is false for a revert and for a merge of one branch into another, whose
// content has been through review before.
func (c *change) newWork() bool { return !c.reverts() && !branchMerge.MatchString(c.Title) }

// meantToLast is false for a change whose revert says nothing against it: one that calls
// itself temporary, and a revert, which is reverted in order to try again.
func (c *change) meantToLast() bool { return !c.reverts() && !temporary.MatchString(c.Title) }

func (c *change) reverts() bool { return revertTitle.MatchString(c.Title) }

// changeOf returns the change that a mention is about, or nil.
func (h *history) changeOf(ctx context.Context, m mention) (*change, error) {
	if m.commit == "" {
		return h.byNumber[m.number], nil
	}
	position, read := h.positions[m.commit[:shortID]]
	if !read || !strings.HasPrefix(h.commits[position].ID, m.commit) {
		return nil, nil
	}
	id := h.commits[position].ID
	if c, known := h.byCommit[id]; known || m.kind == "" {
		return c, nil
	}
	// It is one commit of several, or was pushed directly. Only GitHub knows which.
	if h.lookups == maxLookups {
		h.unplaced++
		return nil, nil
	}
	h.lookups++
	pulls, err := h.gh.MergedWith(ctx, id)
	h.byCommit[id] = nil
	if len(pulls) > 0 {
		first := slices.MinFunc(pulls, func(a, b review.PullRequest) int { return a.Merged.Compare(b.Merged) })
		h.byCommit[id] = h.byNumber[first.Number]
	}
	return h.byCommit[id], err
}
