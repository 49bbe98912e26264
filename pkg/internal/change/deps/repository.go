package deps

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strings"

	gitconfig "github.com/go-git/go-git/v5/plumbing/format/config"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/review"
)

var (
	repositoryName = regexp.MustCompile(`^\w[\w-]*/[\w.-]*[\w-]$`)
	scpAddress     = regexp.MustCompile(`^([\w.-]+@[\w.-]+):/?(.*)$`)
	commitID       = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

func validRepository(name string) bool { return repositoryName.MatchString(name) }

// repositoryAt returns the owner/name that a submodule's URL has on the server, or "".
// Only that name is kept: the address that we fetch from is built anew.
func repositoryAt(address, serverURL, parent string) string {
	server, err := url.Parse(serverURL)
	if err != nil || server.Host == "" {
		return ""
	}
	name := ""
	switch given, err := url.Parse(scpAddress.ReplaceAllString(address, "ssh://$1/$2")); {
	case strings.HasPrefix(address, "../") || strings.HasPrefix(address, "./"):
		name = path.Join(parent, address)
	case err != nil:
	case given.Scheme == "ssh" && strings.EqualFold(given.Hostname(), server.Hostname()):
		name = given.Path
	case slices.Contains([]string{"https", "http", "git"}, given.Scheme) && strings.EqualFold(given.Host, server.Host):
		name = given.Path
	}
	if name = strings.TrimSuffix(strings.Trim(name, "/"), ".git"); validRepository(name) {
		return name
	}
	return ""
}

// submodules maps the paths in a commit's .gitmodules to repositories on our server.
func (s *staging) submodules(ctx context.Context, commit string) map[string]string {
	config := gitconfig.New()
	if err := gitconfig.NewDecoder(bytes.NewReader(s.file(ctx, commit, ".gitmodules").data)).Decode(config); err != nil {
		s.note(".gitmodules", err)
	}
	repositories := map[string]string{}
	for _, section := range config.Section("submodule").Subsections {
		repositories[path.Clean(section.Option("path"))] = repositoryAt(section.Option("url"), s.ServerURL, s.Repository)
	}
	return repositories
}

func (s *staging) submoduleSources(ctx context.Context, _ rule, files []review.File) []source {
	files = slices.DeleteFunc(files, func(f review.File) bool { return f.New.Mode != git.ModeSubmodule })
	if len(files) == 0 {
		return nil
	}
	commits := s.Change.Commits
	before, after := s.submodules(ctx, commits.MergeBase), s.submodules(ctx, commits.Head)
	// The token may read more than the author can. It is used only for what a maintainer has merged.
	merged := slices.Collect(maps.Values(s.submodules(ctx, cmp.Or(commits.Policy, commits.MergeBase))))
	pinOf := func(repository string, side review.Side) pin {
		trusted := slices.ContainsFunc(merged, func(name string) bool { return strings.EqualFold(name, repository) })
		p := s.repositoryPin(repository, side.Blob, trusted)
		p.name = cmp.Or(repository, side.Path)
		return p
	}
	var sources []source
	for _, f := range files {
		found := source{kind: "submodule", reason: bumped, via: f.New.Path, now: pinOf(after[f.New.Path], f.New)}
		if f.Old.Mode == git.ModeSubmodule && f.Old.Blob != f.New.Blob {
			found.before = new(pinOf(before[f.Old.Path], f.Old))
		}
		sources = append(sources, found)
	}
	return sources
}

// namedSource stages the repository that a rule names, at the commit that the tree pins.
func (s *staging) namedSource(ctx context.Context, r rule, files []review.File) []source {
	found := source{kind: "git", reason: called, via: files[0].Path()}
	commit := s.pinnedCommit(ctx, r, s.merged())
	if commit == "" {
		s.note(r.Pin, errors.New("it pins no commit of "+r.Source))
		return nil
	}
	if old, now := s.pinnedCommit(ctx, r, s.Change.Commits.MergeBase), s.pinnedCommit(ctx, r, s.Change.Commits.Head); old != now {
		found.reason, found.via = bumped, r.Pin
		if old != "" {
			found.before = new(s.repositoryPin(r.Source, old, true))
		}
	}
	found.now = s.repositoryPin(r.Source, commit, true)
	return []source{found}
}

func (s *staging) pinnedCommit(ctx context.Context, r rule, commit string) string {
	dir, _ := path.Split(r.Pin)
	entries, _ := s.Repo.List(ctx, commit, strings.TrimSuffix(dir, "/")) // reading the file notes any error
	for _, entry := range entries {
		if entry.Path == r.Pin && entry.Mode == git.ModeSubmodule {
			return entry.ID.String()
		}
	}
	if match := r.commit.FindSubmatch(s.file(ctx, commit, r.Pin).data); match != nil && commitID.Match(match[1]) {
		return string(match[1])
	}
	return ""
}

func (s *staging) repositoryPin(repository, commit string, withToken bool) pin {
	return pin{repository, commit, commit, func(ctx context.Context, to destination) error {
		if repository == "" || s.ServerURL == "" {
			return declined("it is not a repository on this review's server")
		}
		remote := git.Remote{URL: strings.TrimSuffix(s.ServerURL, "/") + "/" + repository + ".git", Dir: to.scratch, MaxBytes: to.maxBytes}
		if withToken {
			remote.Token = s.Token
		}
		repo, err := git.Open(remote)
		if err != nil {
			return err
		}
		defer repo.Close()
		if err := repo.Fetch(ctx, commit); err != nil {
			if !withToken {
				return errors.New("it cannot be fetched without the token, which is used only for submodules that the base branch has")
			}
			return err
		}
		return repo.Export(ctx, commit, to.dir, git.NewBudget(to.maxBytes), false)
	}}
}
