// Package owners reads CODEOWNERS as GitHub does.
package owners

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
)

// maxBytes is the size past which GitHub ignores the file.
const maxBytes = 3 << 20

var unusable = []error{git.ErrTooLarge, git.ErrSymlink, git.ErrSubmodule, git.ErrDirectory}

// A File is a commit's CODEOWNERS.
type File struct {
	// Path is "" if there is none.
	Path string
	// Doubt says why one that comes before it was passed over, such as for its size.
	Doubt error

	rules []rule
}

// Read finds the file, and like GitHub skips the lines that do not parse.
func Read(ctx context.Context, repo *git.Repo, commit string) (f File, err error) {
	for _, path := range []string{".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"} {
		file, err := repo.ReadFile(ctx, commit, path, maxBytes)
		switch {
		case err == nil:
			f.Path, f.rules = path, parse(text.Decode(file.Data))
			return f, nil
		case slices.ContainsFunc(unusable, func(reason error) bool { return errors.Is(err, reason) }):
			f.Doubt = cmp.Or(f.Doubt, err)
		case !errors.Is(err, fs.ErrNotExist):
			return f, err
		}
	}
	return f, nil
}

// A rule is one line.
type rule struct {
	glob   string
	owners []string
	line   int
}

var (
	// ruleLine is a pattern, in which a backslash escapes even a space, its owners, and a comment.
	ruleLine = regexp.MustCompile(`^((?:\\.|[^\s\\#!])(?:\\.|[^\s\\])*)((?:\s+` + owner + `)*)(?:\s*#.*)?$`)
	// CODEOWNERS has no character classes or choices, so these stand for themselves.
	literal = regexp.MustCompile(`\\?([\[\]{}])`)
)

// owner is a user, a team or an e-mail address.
const owner = `(?:@[\w-]+(?:/[\w.-]+)?|[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+)`

func parse(content string) (rules []rule) {
	for i, line := range strings.Split(content, "\n") {
		if match := ruleLine.FindStringSubmatch(strings.TrimSpace(line)); match != nil {
			rules = append(rules, rule{glob(match[1]), strings.Fields(match[2]), i + 1})
		}
	}
	return rules
}

// glob turns a pattern into one for the doublestar library. As in .gitignore, a
// pattern with no slash before its end holds at any depth, and one that matches a
// directory holds for all in it. Unlike there, "docs/*" stops at the files in docs.
func glob(pattern string) string {
	pattern = literal.ReplaceAllString(pattern, `\$1`)
	if !strings.Contains(strings.TrimSuffix(pattern, "/"), "/") {
		pattern = "**/" + pattern
	}
	switch {
	case strings.HasSuffix(pattern, "/*"):
	case strings.HasSuffix(pattern, "/**"):
		pattern += "/*"
	case strings.HasSuffix(pattern, "/"):
		pattern += "**/*"
	default:
		pattern += "/**" // which also matches the path itself
	}
	return strings.TrimPrefix(pattern, "/")
}

// Of returns a path's owners, and the number of the line that decides: the last that matches.
func (f File) Of(path string) (names []string, line int) {
	for _, r := range slices.Backward(f.rules) {
		if doublestar.MatchUnvalidated(r.glob, path) {
			return r.owners, r.line
		}
	}
	return nil, 0
}
