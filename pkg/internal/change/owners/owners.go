// Package owners reads CODEOWNERS as GitHub does.
package owners

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/hmarr/codeowners"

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

	rules codeowners.Ruleset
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

func parse(content string) (rules codeowners.Ruleset) {
	for i, line := range strings.Split(content, "\n") {
		if parsed, err := codeowners.ParseFile(strings.NewReader(line)); err == nil && len(parsed) > 0 {
			parsed[0].LineNumber = i + 1
			rules = append(rules, parsed[0])
		}
	}
	return rules
}

// Of returns a path's owners, and the number of the line that decides: the last that matches.
func (f File) Of(path string) (names []string, line int) {
	rule, _ := f.rules.Match(path) // a pattern that fails to match assigns nothing
	if rule == nil {
		return nil, 0
	}
	for _, owner := range rule.Owners {
		names = append(names, owner.String())
	}
	return names, rule.LineNumber
}
