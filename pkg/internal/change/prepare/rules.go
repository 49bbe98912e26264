package prepare

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer"
)

// Rules returns config.yml's rules, and the rule files at a commit that can be about the paths.
func (c Configuration) Rules(ctx context.Context, repo *git.Repo, commit string, paths []string) (found rules.Found, err error) {
	if c.File.Conventions && len(paths) > 0 {
		found, err = rules.Read(ctx, repo, commit, paths)
	}
	var configured rules.Set
	for _, r := range c.File.Rules {
		p := rules.Passage{Scope: rules.Scope{Globs: r.Paths}, Source: r.Source, Line: r.Line, Text: strings.TrimSpace(r.Text)}
		if i := slices.IndexFunc(c.Shared, func(s extends.Policy) bool { return s.Path(config.FileName) == r.Source }); i >= 0 {
			p.URL = c.Shared[i].URL(config.FileName)
		}
		configured = append(configured, p)
	}
	found.Set = append(configured, found.Set...)
	return found, err
}

// Project returns each policy.md, the shared ones first.
func (c Configuration) Project(ctx context.Context, repo *git.Repo, commit string) (set rules.Set, err error) {
	parts, err := c.Parts(ctx, repo, commit, config.ProjectPrompt)
	for _, part := range parts {
		p := rules.Passage{Source: c.Inputs.PolicyPath(config.ProjectPrompt), Line: 1, Text: part.Text}
		if part.Shared != nil {
			p.Source, p.URL = part.Shared.Path(config.ProjectPrompt), part.Shared.URL(config.ProjectPrompt)
		}
		if strings.TrimSpace(p.Text) != "" {
			set = append(set, p)
		}
	}
	return set, err
}

// readRules returns the rules that can be about some files, as the default branch has them.
func (p *Prepared) readRules(ctx context.Context, files []review.File) (rules.Found, error) {
	return p.configuration.Rules(ctx, p.Repo, p.Change.Commits.Policy, reviewedPaths(files))
}

// reviewedPaths lists the old and the new path of each file that the passes get.
func reviewedPaths(files []review.File) (paths []string) {
	for _, f := range files {
		for _, side := range []review.Side{f.Old, f.New} {
			if side.Mode == git.ModeSubmodule {
				side.Path += "/"
			}
			if side.Path != "" && f.Excluded == "" {
				paths = append(paths, side.Path)
			}
		}
	}
	return slices.Compact(paths)
}

// pathsOf is reviewedPaths for those of the files that are named.
func pathsOf(files []review.File, named []string) []string {
	wanted := map[string]bool{}
	for _, name := range named {
		wanted[name] = true
	}
	return reviewedPaths(slices.DeleteFunc(slices.Clone(files), func(f review.File) bool { return !wanted[f.Path()] }))
}

// fitRules notes how much each batch's prompt takes of the rules, and returns those that one has no room for.
func (p *Prepared) fitRules() (all rules.Set) {
	for i, batch := range p.Change.Batches {
		shown, left := p.rules.For(pathsOf(p.Change.Files, batch.Paths)).Fit(p.Policy.RuleRoom())
		all, p.Change.Batches[i].RuleBytes = append(all, left...), len(p.Policy.Project)
		for _, passage := range shown {
			p.Change.Batches[i].RuleBytes += len(passage.Text)
		}
	}
	return all
}

func noRoom(left rules.Set, room int) []string {
	var sources []string
	for _, passage := range left {
		sources = append(sources, text.Line(passage.Source))
	}
	if slices.Sort(sources); len(sources) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("a prompt takes %s of rule files, which leaves no room for %s; an agent gets those as files, and a pass without tools does not get them",
		config.Size(room), text.Clip(strings.Join(slices.Compact(sources), ", "), 600))}
}

// addRules gives a brief the rules for its batches, with links into the repository at that address.
func (p *Prepared) addRules(ctx context.Context, brief *reviewer.Brief, repository string) error {
	files, given := p.Change.Files, slices.Clone(p.rules)
	if push := brief.Work.Push; push != nil {
		files = slices.Concat(files, push.Files) // a push can take a file out of the change
		found, err := p.readRules(ctx, files)
		if err != nil {
			return err
		}
		given = found.Set
	}
	for i, batch := range p.Change.Batches {
		// An open blocker can be in a file that the push left alone. Without the
		// rule that it rests on, it would look like a mistake, and be withdrawn.
		named := slices.Clone(batch.Paths)
		for _, task := range brief.Work.Tasks {
			for _, f := range task.Open {
				if task.Batch == i+1 {
					named = append(named, f.Path)
				}
			}
		}
		brief.Batches[i].Paths = pathsOf(files, named)
	}
	link := func(set rules.Set, commit string) rules.Set {
		for i, passage := range set {
			if onDisk := passage.Kind == rules.Configured && p.Inputs.LocalPolicy != nil; passage.URL == "" && !onDisk {
				set[i].URL = rules.Page(repository, commit, passage.Source)
			}
		}
		return set
	}
	projectAt, _ := p.promptsAt()
	project, err := p.configuration.Project(ctx, p.Repo, projectAt)
	brief.Rules, brief.Project = link(given, p.Change.Commits.Policy), link(project, projectAt)
	return err
}

// sparingRules keeps an exclusion from leaving out a rule file, or what one links to or includes.
//
// Any rule file anywhere can include a document. So when a document is about to be left
// out, and only then, all of them are read: as they are, and as the change would have them.
func (p *Prepared) sparingRules(ctx context.Context, from, to string, exclude func(string) string) (func(string) string, error) {
	if !p.Policy.Conventions {
		return exclude, nil
	}
	changes, err := p.Repo.Changes(ctx, from, to)
	if err != nil {
		return nil, err
	}
	spared := map[string]bool{}
	for _, change := range changes {
		name, link := change.Path(), change.Old.Mode == git.ModeSymlink || change.New.Mode == git.ModeSymlink
		if spared[name] = rules.IsFile(name); spared[name] || !link && !rules.IsDocument(name) || exclude(name) == "" {
			continue
		}
		for _, commit := range []string{p.Change.Commits.Policy, p.Change.Commits.Head}[len(p.linked):] {
			found, err := rules.ReadAll(ctx, p.Repo, commit)
			if err != nil {
				return nil, err
			}
			p.linked = append(p.linked, found)
		}
		spared[name] = slices.ContainsFunc(p.linked, func(found rules.Found) bool { return found.Uses(name) })
	}
	return func(name string) string {
		if spared[name] {
			return ""
		}
		return exclude(name)
	}, nil
}
