package regressions

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/github"
)

var lastMerge = time.Date(2025, 12, 20, 0, 0, 0, 0, time.UTC)

// merged is a change of so many days ago. Its title also says what became of it.
func merged(number, daysAgo, lines int, title string) *change {
	c := &change{Merge: github.Merge{Number: number, Title: title, Lines: lines, Merged: lastMerge.AddDate(0, 0, -daysAgo)}}
	c.Author.Bot = strings.Contains(title, "bot")
	for word, kind := range map[string]Kind{"blamed": Named, "undone": Reverted, "cited": ""} {
		if strings.Contains(title, word) {
			c.note(kind, &Evidence{By: word})
		}
	}
	return c
}

func TestEachRegressionGetsTheMostSimilarQuietChange(t *testing.T) {
	changes := []*change{
		merged(1, 0, 100, "too young"),
		merged(2, 10, 10, "undone"),
		merged(3, 20, 100, "blamed"),
		merged(4, 30, 100, "blamed and undone"),
		merged(5, 40, 100, "Revert, undone"),
		merged(6, 50, 100, "Temporarily skip, undone"),
		merged(7, 100, 100, "ninety days old, but in the same month"),
		merged(8, 120, 100, "cited"),
		merged(9, 121, 100, "by a bot"),
		merged(10, 122, 100, "Revert something"),
		merged(15, 122, 100, "Merge release-2 into main"),
		merged(11, 123, 0, "empty"),
		merged(12, 124, 300, "too large"),
		merged(13, 125, 120, "like in size, and near in time"),
		merged(14, 300, 100, "the same size"),
	}
	for count, want := range map[int]string{
		1:  "named 3, quiet 13; []",
		20: "named 3, quiet 13, named 4, quiet 14, reverted 2, quiet 12; [No quiet change is near the size of #2.]",
	} {
		s := choose(changes, count)
		var chosen []string
		for _, c := range s.Choices {
			chosen = append(chosen, fmt.Sprint(c.Kind, " ", c.Number))
		}
		if got := fmt.Sprint(strings.Join(chosen, ", "), "; ", s.Notes); got != want || s.Found != 3 {
			t.Errorf("for %d: got %q of %d, want %q of 3", count, got, s.Found, want)
		}
	}
}

func TestAYoungRepositoryHasNoQuietChange(t *testing.T) {
	s := choose([]*change{merged(2, 0, 5, "new"), merged(1, 80, 5, "blamed")}, 20)
	if len(s.Choices) != 1 || len(s.Notes) != 1 || !strings.Contains(s.Notes[0], "0 merged before 2025-09-01") {
		t.Errorf("got %+v", s)
	}
}
