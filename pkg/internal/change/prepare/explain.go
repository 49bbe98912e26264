package prepare

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
)

// An Account is what a change to some paths would be reviewed by.
type Account struct {
	rules.Found
	// Passes are those that run because of the paths that PassPaths gives them.
	Passes    []string
	PassPaths config.PassPaths
}

// Explain works out the account for some paths of a commit. A directory stands for all that is in it.
// Without any path, the account has every rule, even one that no file falls under yet.
func (c Configuration) Explain(ctx context.Context, repo *git.Repo, commit string, named []string) (a Account, err error) {
	everything, paths := len(named) == 0, []string(nil)
	if everything {
		if paths, err = rules.Files(ctx, repo, commit); err != nil {
			return a, err
		}
		paths = append(paths, "")
	}
	for _, name := range named {
		switch e, _ := repo.Lookup(ctx, commit, name); e.Mode { // a path need not exist
		case git.ModeDir:
			err = repo.Walk(ctx, commit, path.Clean(name), func(e git.Entry) error { paths = append(paths, e.Path); return nil })
		case git.ModeSubmodule:
			paths = append(paths, path.Clean(name)+"/")
		default:
			paths = append(paths, name)
		}
		if err != nil {
			return a, err
		}
	}
	project, err := c.Project(ctx, repo, commit)
	if err != nil {
		return a, err
	}
	if a.Found, err = c.Rules(ctx, repo, commit, paths); err != nil {
		return a, err
	}
	if everything {
		a.Set = a.Set.Distinct()
	} else {
		a.Set = a.Set.For(paths)
		_, left := a.Set.Fit(c.File.RuleRoom())
		a.Notes = append(a.Notes, noRoom(left, c.File.RuleRoom())...)
	}
	a.Set, a.PassPaths = append(project, a.Set...), c.File.PassPaths
	passes, err := c.Inputs.ParsePasses()
	for _, pass := range passes {
		globs := a.PassPaths[strings.ToLower(pass.Name)]
		if len(globs) > 0 && (everything || slices.ContainsFunc(paths, rules.Scope{Globs: globs}.Holds)) {
			a.Passes = append(a.Passes, pass.Name)
		}
	}
	return a, err
}
