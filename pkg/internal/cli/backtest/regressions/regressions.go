// Package regressions labels a repository's past pull requests from its own history.
//
// A regression is a merged pull request that a later one, or a later commit, reverts
// or names as the cause of a bug. A quiet change is one that nothing has mentioned for
// months. A good gate blocks the first kind and passes the second.
//
// mentions.go reads one text, history.go reads all of them from GitHub, and this file
// chooses. No model is asked.
package regressions

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/github"
)

const (
	// quietDays is how long the project must have gone on without mentioning a change.
	quietDays = 90
	// Two changes are of like size if the larger is at most this many times the smaller.
	likeSize = 1.25
	// A pair is pointed out if one is more than this many times the other.
	unlikeSize = 2
)

// A Kind is why a pull request was chosen.
type Kind string

// The two kinds of regression, and what they are compared with.
const (
	Named    Kind = "named"
	Reverted Kind = "reverted"
	Quiet    Kind = "quiet"
)

// Evidence is where a pull request was named as a cause, or reverted.
type Evidence struct {
	// By is "#12", or a commit's short id.
	By    string `json:"by"`
	URL   string `json:"url"`
	Quote string `json:"quote"`
}

// A Choice is one pull request, and why it was chosen.
type Choice struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Kind   Kind   `json:"kind"`
	Lines  int    `json:"changed_lines"`
	// A regression has Evidence. A quiet change has Like, the regression whose size it matches.
	Evidence *Evidence `json:"evidence,omitempty"`
	Like     int       `json:"like,omitempty"`
	// Revert is also set for a regression that was both named and reverted.
	Revert *Evidence `json:"-"`
}

// A Selection is the pull requests that were chosen, and from what.
type Selection struct {
	// PullRequests and Commits count what was searched, and Found the regressions in it.
	PullRequests int `json:"pull_requests_searched"`
	Commits      int `json:"commits_searched"`
	Found        int `json:"regressions_found"`
	// QuietBefore is when a change must have been merged to count as quiet.
	QuietBefore time.Time `json:"quiet_before"`
	// Choices has each regression followed by its quiet change, so that a backtest that
	// stops early has reviewed as many of both.
	Choices []Choice `json:"choices"`
	// Notes say where the choice may mislead.
	Notes []string `json:"notes,omitempty"`
}

// Of returns the choice of a pull request that is in the selection.
func (s *Selection) Of(number int) Choice {
	return s.Choices[slices.IndexFunc(s.Choices, func(c Choice) bool { return c.Number == number })]
}

// Find chooses up to count regressions, and a quiet change for each. info takes the progress.
func Find(ctx context.Context, gh *github.Client, count int, info func(string)) (*Selection, error) {
	h, err := readHistory(ctx, gh, info)
	if err != nil {
		return nil, err
	}
	s := choose(h.changes, count)
	s.Commits = len(h.commits)
	if s.Found == 0 {
		return nil, fault.Usagef("nothing reverts or blames any of %s", text.Count(s.PullRequests, "merged pull request")).
			Hintf(`a later pull request or commit must say so, as in "Reverts #12" or "a regression from #12"; or list what you know in a file for --defects`)
	}
	if h.unplaced > 0 {
		s.Notes = append(s.Notes, fmt.Sprintf("Only %d blamed commits were traced to their pull requests, so an older change may pass for quiet.", maxLookups))
	}
	return s, nil
}

// choose takes the changes newest first.
func choose(changes []*change, count int) *Selection {
	s := &Selection{PullRequests: len(changes), QuietBefore: quietBefore(changes)}
	var named, reverted, quiet []*change
	for _, c := range changes {
		switch {
		case c.Lines == 0:
		case c.cause != nil:
			named = append(named, c)
		case c.revert != nil && c.meantToLast():
			reverted = append(reverted, c)
		case !c.mentioned && c.newWork() && c.Merged.Before(s.QuietBefore):
			quiet = append(quiet, c)
		}
	}
	// The named come first, since a change is also reverted for its timing, or for taste.
	found := slices.Concat(named, reverted)
	s.Found, found = len(found), found[:min(len(found), count)]
	if len(quiet) < len(found) {
		s.Notes = append(s.Notes, fmt.Sprintf("There are fewer quiet changes than regressions: %d merged before %s and never mentioned since.",
			len(quiet), s.QuietBefore.Format(time.DateOnly)))
	}
	for _, c := range found {
		s.Choices = append(s.Choices, c.asRegression())
		if len(quiet) == 0 {
			continue
		}
		match := slices.MinFunc(quiet, c.closer)
		quiet = slices.DeleteFunc(quiet, func(q *change) bool { return q == match })
		s.Choices = append(s.Choices, Choice{Number: match.Number, Title: match.Title, Kind: Quiet, Lines: match.Lines, Like: c.Number})
		if c.sizeRatio(match) > unlikeSize {
			s.Notes = append(s.Notes, fmt.Sprintf("No quiet change is near the size of #%d.", c.Number))
		}
	}
	return s
}

// quietBefore counts back from the last merge, since silence means nothing once a project
// is idle. It is the first of a month, so that a backtest resumed tomorrow has the same
// changes to choose from.
func quietBefore(changes []*change) time.Time {
	if len(changes) == 0 {
		return time.Time{}
	}
	year, month, _ := changes[0].Merged.UTC().AddDate(0, 0, -quietDays).Date()
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC)
}

func (c *change) asRegression() Choice {
	choice := Choice{Number: c.Number, Title: c.Title, Kind: Reverted, Lines: c.Lines, Evidence: c.revert, Revert: c.revert}
	if c.cause != nil {
		choice.Kind, choice.Evidence = Named, c.cause
	}
	return choice
}

// closer orders quiet changes by how well they match a regression. A bot's updates pass
// almost any review, so they would flatter the gate if they stood in for people's work.
// Among changes of like size, the one merged nearest in time has the most similar code around it.
func (c *change) closer(a, b *change) int {
	if a.Author.Bot != b.Author.Bot {
		if a.Author.Bot == c.Author.Bot {
			return -1
		}
		return 1
	}
	return cmp.Or(
		cmp.Compare(max(c.sizeRatio(a), likeSize), max(c.sizeRatio(b), likeSize)),
		cmp.Compare(a.Merged.Sub(c.Merged).Abs(), b.Merged.Sub(c.Merged).Abs()),
	)
}

func (c *change) sizeRatio(other *change) float64 {
	ratio := float64(c.Lines) / float64(other.Lines)
	return max(ratio, 1/ratio)
}
