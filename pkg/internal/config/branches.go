package config

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/review/pkg/internal/review/gate"
)

// Branches are patterns over branches' names. As in a workflow, * stops at a slash and ** does not.
type Branches []Branch

// A Branch is one pattern.
type Branch string

// UnmarshalText implements encoding.TextUnmarshaler.
func (b *Branch) UnmarshalText(text []byte) error {
	pattern := strings.TrimPrefix(strings.TrimSpace(string(text)), "refs/heads/")
	if strings.HasSuffix(pattern, "/") {
		pattern += "**"
	}
	switch {
	case strings.HasPrefix(pattern, "!"):
		return fmt.Errorf("%q is a negated pattern, which is not supported; list only the branches to review", text)
	case strings.ContainsAny(pattern, " \t\n") || strings.Contains(pattern, ",") && !strings.Contains(pattern, "{"):
		return fmt.Errorf(`%q is several patterns in one; write them as ["release/*", "stable"]`, text)
	case pattern == "" || strings.ContainsAny(pattern, `\^~:`) || strings.HasPrefix(pattern, "/") || !doublestar.ValidatePattern(pattern):
		return fmt.Errorf(`%q is not a branch or a pattern such as "release/*"`, text)
	}
	*b = Branch(pattern)
	return nil
}

// Match reports whether a pattern matches the branch.
func (list Branches) Match(branch string) bool {
	return slices.ContainsFunc(list, func(b Branch) bool { return doublestar.MatchUnvalidated(string(b), branch) })
}

// Targets returns which pull requests are reviewed.
func (f File) Targets() gate.Targets {
	t := gate.Targets{Stacked: f.Stacked}
	if len(f.Branches) > 0 {
		t.Listed = f.Branches.Match
	}
	return t
}
