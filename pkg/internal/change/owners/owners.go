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
	"golang.org/x/text/unicode/norm"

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
	// skipped marks a line that does not parse. Its glob is a guess at what was meant.
	skipped bool
}

var (
	// ruleLine is a pattern, in which a backslash escapes even a space, its owners, and a comment.
	ruleLine   = regexp.MustCompile(`^((?:\\.|[^\s\\#!])(?:\\.|[^\s\\])*)((?:\s+` + owner + `)*)(?:\s*#.*)?$`)
	fromOwners = regexp.MustCompile(`\s+\S*@.*`)
	// CODEOWNERS has no character classes or choices, so these stand for themselves.
	literal = regexp.MustCompile(`\\?([\[\]{}])`)
)

// owner is a user, a team or an e-mail address.
const owner = `(?:@[\w-]+(?:/[\w.-]+)?|[\w.%+'-]+@[\w-]+(?:\.[\w-]+)+)`

func parse(content string) (rules []rule) {
	for i, line := range strings.Split(content, "\n") {
		line = strings.TrimSpace(line)
		if match := ruleLine.FindStringSubmatch(line); match != nil && !strings.Contains(match[1], "\u00a0") {
			rules = append(rules, rule{glob: glob(match[1]), owners: strings.Fields(match[2]), line: i + 1})
		} else if line != "" && line[0] != '#' {
			// The pattern may have a space in it, or the owner may lack its @.
			line = strings.TrimPrefix(strings.ReplaceAll(line, "\u00a0", " "), "!")
			first, _, _ := strings.Cut(strings.ReplaceAll(line, "\t", " "), " ")
			for _, pattern := range []string{first, strings.Trim(fromOwners.ReplaceAllString(line, ""), `"'`)} {
				rules = append(rules, rule{glob: glob(pattern), line: i + 1, skipped: true})
			}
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
		if !r.skipped && doublestar.MatchUnvalidated(r.glob, path) {
			return r.owners, r.line
		}
	}
	return nil, 0
}

// PassedOver returns the number of a line that was probably meant to decide a path's
// owners and does not, with the reason; or 0.
func (f File) PassedOver(path string) (line int, why string) {
	composed := norm.NFC.String(path)
	for _, r := range slices.Backward(f.rules) {
		switch matches := doublestar.MatchUnvalidated(r.glob, path); {
		case matches && !r.skipped:
			return 0, ""
		case matches:
			return r.line, "it is not one pattern followed by owners such as @name, @org/team or an e-mail address"
		case doublestar.MatchUnvalidated(norm.NFC.String(r.glob), composed):
			return r.line, "its accented letters are encoded in another way than the path's"
		}
	}
	return 0, ""
}
