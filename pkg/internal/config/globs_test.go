package config

import (
	"testing"

	"github.com/org/review/pkg/internal/review"
)

func TestADirectorysPatternMatchesNoFileOfThatName(t *testing.T) {
	for _, pattern := range []string{"**/build/", "**/build/**", "scripts/build/", "**/{build,dist}/", "{**/build/**,dist/**}", "{dist/**,scripts/{x,build/**}}"} {
		var glob Glob
		if err := glob.UnmarshalText([]byte(pattern)); err != nil {
			t.Fatal(err)
		}
		for side, want := range map[review.Side]bool{
			{Path: "scripts/build", Mode: 0o100755}:     false,
			{Path: "scripts/build", Mode: 0o120000}:     false,
			{Path: "scripts/build", Mode: 0o160000}:     true,
			{Path: "scripts/build/.a", Mode: 0o100644}:  true,
			{Path: "scripts/build/a/b", Mode: 0o100644}: true,
			{Path: "scripts/builder/a", Mode: 0o100644}: false,
			{}: false,
		} {
			if got := (Globs{glob}).MatchSide(side); got != want {
				t.Errorf("%s on %+v: %v", pattern, side, got)
			}
		}
	}
	if (Globs{"{a/**,b}/c"}).Match("a/c") == "" {
		t.Error("a ** in the middle no longer matches no directory")
	}
}
