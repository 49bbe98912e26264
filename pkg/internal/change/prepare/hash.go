package prepare

import (
	"context"
	"errors"
	"io/fs"
	"maps"

	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

// policyHash covers the whole policy directory, not only the files in use: a
// rejection stands whoever the reviewers, so naming other passes must not lift it.
// Of the rules that were found for these files, it covers those that are about them.
func (p *Prepared) policyHash(ctx context.Context, files []review.File, found rules.Set) (string, error) {
	dir, err := p.directoryHash(ctx)
	if err != nil {
		return "", err
	}
	parts := []string{dir, p.Policy.Project}
	for _, shared := range p.configuration.Shared {
		if rest := shared.Config.BesideRules(); rest != nil {
			shared.Files = maps.Clone(shared.Files)
			shared.Files[config.FileName] = rest
		}
		parts = append(parts, shared.Hash())
	}
	for _, f := range files {
		if f.Excluded != "" {
			parts = append(parts, f.Path())
		}
	}
	return review.Hash(append(parts, found.For(reviewedPaths(files)).Hashes()...)...), nil
}

// directoryHash identifies the policy directory, less the `rules` in its config.yml.
func (p *Prepared) directoryHash(ctx context.Context) (string, error) {
	commit, name, rest := p.Change.Commits.Policy, p.Inputs.PolicyPath(""), p.configuration.own.BesideRules()
	dir, err := p.Repo.Lookup(ctx, commit, name)
	if errors.Is(err, fs.ErrNotExist) {
		return dir.ID.String(), nil
	} else if err != nil || rest == nil {
		return dir.ID.String(), err
	}
	entries, err := p.Repo.List(ctx, commit, name)
	parts := []string{string(rest)}
	for _, e := range entries {
		if e.Path != p.Inputs.PolicyPath(config.FileName) {
			parts = append(parts, e.Path, e.ID.String())
		}
	}
	return review.Hash(parts...), err
}
