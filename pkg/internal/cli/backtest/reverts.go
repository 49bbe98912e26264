package backtest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/cli/backtest/regressions"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
)

// These bound the requests that the search for reverts sends.
const (
	maxCommits = 2000
	maxMerges  = 500
	maxLookups = 100
)

// What GitHub's Revert button and `git revert` write.
var (
	revertsPull   = regexp.MustCompile(`(?mi)^[ \t*-]*Reverts ([\w.-]+/[\w.-]+)?#(\d{1,9})\b`)
	revertsCommit = regexp.MustCompile(`(?m)^[ \t*-]*This reverts commit ([0-9a-f]{7,40})\b`)
)

// A Revert is the pull request or commit that undid a pull request, or a part of it.
type Revert struct {
	By  string `json:"by"`
	URL string `json:"url"`
	// commit is "" for a pull request.
	commit string
}

// A search reads what was merged and committed after a sample.
type search struct {
	gh     *github.Client
	sample Sample
	found  map[int]Revert
	// unplaced are the reverted commits that are no pull request's merge commit.
	unplaced map[string]Revert
	doubt    string
}

// findReverts also returns why it may have missed some, or "".
func findReverts(ctx context.Context, gh *github.Client, sample Sample) (map[int]Revert, string) {
	if sample.Selection != nil {
		return revertsIn(sample.Selection), ""
	}
	s := search{gh: gh, sample: sample, found: map[int]Revert{}, unplaced: map[string]Revert{}}
	merged := slices.DeleteFunc(slices.Clone(sample.Pulls), func(p review.PullRequest) bool { return p.Merged.IsZero() })
	if len(merged) == 0 {
		return nil, ""
	}
	slices.SortStableFunc(merged, func(a, b review.PullRequest) int { return b.Merged.Compare(a.Merged) })
	if err := cmp.Or(s.readPulls(ctx, merged[len(merged)-1]), s.readCommits(ctx, merged), s.place(ctx)); err != nil {
		s.doubt = err.Error()
	}
	return s.found, s.doubt
}

// revertsIn spares a second search where the one for regressions has read the history.
func revertsIn(selection *regressions.Selection) map[int]Revert {
	found := map[int]Revert{}
	for _, choice := range selection.Choices {
		if e := choice.Revert; e != nil {
			found[choice.Number] = Revert{By: e.By, URL: e.URL}
		}
	}
	return found
}

func (s *search) readPulls(ctx context.Context, oldest review.PullRequest) (err error) {
	later := s.sample.Pulls
	if !s.sample.latest {
		if later, err = s.gh.Merged(ctx, maxMerges); len(later) == maxMerges && later[maxMerges-1].Merged.After(oldest.Merged) {
			s.doubt = fmt.Sprintf("only the last %d merged pull requests were read", maxMerges)
		}
	}
	for _, pull := range later {
		if !pull.Merged.Before(oldest.Merged) {
			s.read(pull.Body, Revert{By: fmt.Sprintf("#%d", pull.Number), URL: pull.URL})
		}
	}
	return err
}

// readCommits goes back along the default branch until it has passed every merge into it.
func (s *search) readCommits(ctx context.Context, merged []review.PullRequest) error {
	branch, ahead, count := merged[0].Repository.DefaultBranch, map[string]bool{}, 0
	for _, pull := range merged {
		if pull.Target == branch {
			ahead[pull.MergedAs] = true
		}
	}
	return s.gh.History(ctx, branch, func(c github.Commit) bool {
		s.read(c.Message, Revert{review.Short(c.ID), c.URL, c.ID})
		delete(ahead, c.ID)
		if count++; count == maxCommits && len(ahead) > 0 {
			s.doubt = fmt.Sprintf("only the last %d commits of %s were read", maxCommits, branch)
		}
		return len(ahead) > 0 && count < maxCommits
	})
}

func (s *search) read(words string, by Revert) {
	for _, m := range revertsPull.FindAllStringSubmatch(words, -1) {
		if m[1] == "" || strings.EqualFold(m[1], s.sample.Pulls[0].Repository.FullName) {
			number, _ := strconv.Atoi(m[2]) // nine digits at most
			s.note(number, by)
		}
	}
	for _, m := range revertsCommit.FindAllStringSubmatch(words, -1) {
		if i := slices.IndexFunc(s.sample.Pulls, func(p review.PullRequest) bool { return strings.HasPrefix(p.MergedAs, m[1]) }); i >= 0 {
			s.note(s.sample.Pulls[i].Number, by)
		} else {
			s.unplaced[m[1]] = cmp.Or(s.unplaced[m[1]], by)
		}
	}
}

// note keeps the first account, which is a pull request's if there is one.
func (s *search) note(number int, by Revert) {
	// A pull request may take back a commit of its own before it is merged.
	if by.By != fmt.Sprintf("#%d", number) {
		s.found[number] = cmp.Or(s.found[number], by)
	}
}

// place asks GitHub which pull request brought each of the other commits in.
func (s *search) place(ctx context.Context) error {
	for i, commit := range slices.Sorted(maps.Keys(s.unplaced)) {
		if i == maxLookups {
			s.doubt = fmt.Sprintf("only %d of %d reverted commits were looked up", maxLookups, len(s.unplaced))
			break
		}
		if err := s.placeOne(ctx, commit, s.unplaced[commit]); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) placeOne(ctx context.Context, commit string, by Revert) error {
	pulls, err := s.gh.MergedWith(ctx, commit)
	if err != nil || len(pulls) == 0 {
		return err
	}
	var own []review.PullRequest
	if by.commit != "" {
		if own, err = s.gh.MergedWith(ctx, by.commit); err != nil {
			return err
		}
	}
	for _, pull := range pulls {
		if !slices.ContainsFunc(own, func(p review.PullRequest) bool { return p.Number == pull.Number }) {
			s.note(pull.Number, by)
		}
	}
	return nil
}
