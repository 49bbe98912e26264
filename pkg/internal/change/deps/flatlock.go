package deps

import (
	"context"
	"encoding/json"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/change/lockfile"
	"github.com/org/review/pkg/internal/review"
)

const projectFile = "package.json"

var flatLockNames = []string{"pnpm-lock.yaml", "yarn.lock"}

// A flatLock is a lock file of pnpm or Yarn. Unlike npm's it does not say where a package
// is installed, so the project that a file belongs to decides which version it imports.
type flatLock struct {
	commit, dir string
	entries     []npmEntry
	byVersion   map[string]npmEntry
	// pnpm records each project's versions. Yarn records ranges, which a package.json asks for.
	needs     map[string]map[string]string
	byRequest map[lockfile.Request]npmEntry
}

func (s *staging) flatLock(ctx context.Context, commit, name string) *flatLock {
	l := &flatLock{
		commit: commit, dir: path.Dir(name),
		byVersion: map[string]npmEntry{}, needs: map[string]map[string]string{}, byRequest: map[lockfile.Request]npmEntry{},
	}
	content := s.file(ctx, commit, name)
	if !content.exists {
		return l
	}
	file, err := lockfile.Read(name, string(content.data))
	if err != nil {
		s.note(name, err)
		return l
	}
	l.needs = file.Needs()
	for _, install := range file.Installs() {
		entry := npmEntry{
			Package:   npm.Package{Name: install.Name, Version: install.Version, Integrity: install.Integrity},
			elsewhere: install.Elsewhere, unpinned: install.Repacked,
		}
		l.entries, l.byVersion[entry.Name+"@"+entry.Version] = append(l.entries, entry), entry
		for _, request := range install.Requests {
			l.byRequest[request] = entry
		}
	}
	return l
}

// direct returns the dependencies of the project in dir, which is relative to the lock
// file, by the names that its code imports.
func (s *staging) direct(ctx context.Context, l *flatLock, dir string) map[string]npmEntry {
	found := map[string]npmEntry{}
	for name, version := range l.needs[dir] {
		if entry, ok := l.byVersion[version]; ok {
			found[name] = entry
		}
	}
	if len(l.byRequest) == 0 {
		return found
	}
	name := path.Join(l.dir, dir, projectFile)
	var project struct{ Dependencies, DevDependencies, OptionalDependencies map[string]string }
	if content := s.file(ctx, l.commit, name); !content.exists || json.Unmarshal(content.data, &project) != nil {
		return found // without it, a bump only ranks lower
	}
	for _, ranges := range []map[string]string{project.DevDependencies, project.Dependencies, project.OptionalDependencies} {
		for name, within := range ranges {
			if entry, ok := l.byRequest[lockfile.Request{Name: name, Range: strings.TrimPrefix(within, "npm:")}]; ok {
				found[name] = entry
			}
		}
	}
	return found
}

// flatResolver returns the function that finds a package from a directory, in the
// nearest project that depends on it.
func (s *staging) flatResolver(ctx context.Context, lock string) resolver {
	l, projects := s.flatLock(ctx, s.merged(), lock), map[string]map[string]npmEntry{}
	return func(dir, name string) (npmEntry, bool) {
		for ; ; dir = path.Dir(dir) {
			if projects[dir] == nil {
				projects[dir] = s.direct(ctx, l, dir)
			}
			if entry, ok := projects[dir][name]; ok || dir == "." || dir == "/" {
				return entry, ok
			}
		}
	}
}

func (s *staging) flatBumps(ctx context.Context, lock review.File) []source {
	before := s.flatLock(ctx, s.Change.Commits.MergeBase, formerPath(lock))
	after := s.flatLock(ctx, s.Change.Commits.Head, lock.Path())
	direct := map[npm.Package]bool{}
	for _, dir := range s.projects(after) {
		for _, entry := range s.direct(ctx, after, dir) {
			direct[entry.Package] = true
		}
	}
	had, has, replaced := map[npm.Package]bool{}, map[npm.Package]bool{}, map[string]npmEntry{}
	for _, entry := range after.entries {
		has[entry.Package] = true
	}
	for _, entry := range before.entries {
		if had[entry.Package] = true; !has[entry.Package] && !entry.elsewhere {
			replaced[entry.Name] = entry
		}
	}
	var sources []source
	for _, entry := range after.entries {
		if had[entry.Package] {
			continue
		}
		found := source{kind: "npm", reason: bumpedIndirectly, via: lock.Path(), now: s.npmPin(entry)}
		if direct[entry.Package] {
			found.reason = bumped
		}
		if old, ok := replaced[entry.Name]; ok {
			found.before = new(s.npmPin(old))
		}
		sources = append(sources, found)
	}
	return sources
}

// projects lists the directories whose dependencies count as direct: all that pnpm
// names, the lock file's own, and those whose package.json the change touches.
func (s *staging) projects(l *flatLock) []string {
	dirs := []string{"."}
	for _, f := range s.Change.Files {
		dir, below := strings.CutPrefix(path.Dir(f.New.Path), strings.TrimPrefix(l.dir+"/", "./"))
		if path.Base(f.New.Path) == projectFile && below && len(dirs) <= maxLockFiles {
			dirs = append(dirs, dir)
		}
	}
	return slices.AppendSeq(dirs, maps.Keys(l.needs))
}
