package deps

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/review"
)

const nodeModules = "node_modules/"

// npmLockNames are in npm's order of precedence.
var npmLockNames = []string{"npm-shrinkwrap.json", "package-lock.json"}

var jsLockNames = slices.Concat(npmLockNames, flatLockNames)

// jsImport finds the package in import, export and require. A false match costs
// nothing, unless the lock file has a package of that name.
var jsImport = regexp.MustCompile(`\b(?:from|import|require)\s*\(?\s*["']((?:@[\w.~-]+/)?[\w~-][\w.~-]*)[/"']`)

// An npmLock holds installed packages by their place, such as node_modules/a/node_modules/b.
type npmLock map[string]npmEntry

type npmEntry struct {
	npm.Package
	direct bool
	// elsewhere marks a Git or file dependency, which no registry has.
	elsewhere bool
	// unpinned marks one whose lock file never has the digest of a tarball.
	unpinned bool
}

// A resolver finds the package that code imports from dir, which is relative to the lock file.
type resolver func(dir, name string) (npmEntry, bool)

// npmLockFile has Packages from lockfileVersion 2 on, and Dependencies up to it.
type npmLockFile struct {
	Packages map[string]struct {
		Name, Version, Integrity, Resolved string
		Link, InBundle                     bool

		Dependencies, DevDependencies, OptionalDependencies map[string]string
	}
	Dependencies map[string]npmLegacyEntry
}

type npmLegacyEntry struct {
	Version, Integrity string
	Bundled            bool
	Dependencies       map[string]npmLegacyEntry
}

func parseNpmLock(data []byte) (npmLock, error) {
	var file npmLockFile
	if err := json.Unmarshal(bytes.TrimPrefix(data, []byte("\uFEFF")), &file); err != nil {
		return nil, err
	}
	lock := npmLock{}
	if file.Packages == nil {
		lock.addLegacy("", file.Dependencies)
		return lock, nil
	}
	direct := map[string]string{}
	for place, p := range file.Packages {
		if !strings.Contains(place, nodeModules) { // the project, or one of its workspaces
			maps.Copy(direct, p.Dependencies)
			maps.Copy(direct, p.DevDependencies)
			maps.Copy(direct, p.OptionalDependencies)
		}
	}
	for place, p := range file.Packages {
		at := strings.LastIndex(place, nodeModules)
		if at < 0 || p.Link || p.InBundle {
			continue
		}
		installedAs := place[at+len(nodeModules):]
		_, wanted := direct[installedAs]
		lock[place] = npmEntry{
			Package:   npm.Package{Name: cmp.Or(p.Name, installedAs), Version: p.Version, Integrity: p.Integrity},
			direct:    wanted && strings.Count(place, nodeModules) == 1,
			elsewhere: p.Resolved != "" && !strings.HasPrefix(p.Resolved, "http"),
		}
	}
	return lock, nil
}

func (l npmLock) addLegacy(parent string, entries map[string]npmLegacyEntry) {
	// The places of deeply nested entries would take memory by the square of the depth.
	const maxPlaceBytes = 1024
	for name, e := range entries {
		place, version := parent+nodeModules+name, e.Version
		if e.Bundled || len(place) > maxPlaceBytes {
			continue
		}
		if alias, ok := strings.CutPrefix(version, "npm:"); ok && strings.LastIndex(alias, "@") > 0 {
			at := strings.LastIndex(alias, "@")
			name, version = alias[:at], alias[at+1:]
		}
		l[place] = npmEntry{
			Package: npm.Package{Name: name, Version: version, Integrity: e.Integrity},
			direct:  parent == "", elsewhere: strings.Contains(version, ":"),
		}
		l.addLegacy(place+"/", e.Dependencies)
	}
}

// resolve finds a package as Node does from dir, which is relative to the lock file.
func (l npmLock) resolve(dir, name string) (npmEntry, bool) {
	for ; ; dir = path.Dir(dir) {
		if entry, ok := l[path.Join(dir, nodeModules, name)]; ok || dir == "." || dir == "/" {
			return entry, ok
		}
	}
}

func (s *staging) npmLock(ctx context.Context, commit, name string) npmLock {
	file := s.file(ctx, commit, name)
	if !file.exists {
		return nil
	}
	lock, err := parseNpmLock(file.data)
	if err != nil {
		s.note(name, err)
	}
	return lock
}

func (s *staging) npmSources(ctx context.Context, _ rule, files []review.File) []source {
	var lockFiles, callers []review.File
	for _, f := range files {
		if !slices.Contains(jsLockNames, path.Base(f.Path())) {
			callers = append(callers, f)
		} else if f.New.Path != "" {
			lockFiles = append(lockFiles, f)
		}
	}
	var sources []source
	for _, f := range first(s, lockFiles, maxLockFiles, "changed npm lock file") {
		if isFlat(f.Path()) {
			sources = append(sources, s.flatBumps(ctx, f)...)
		} else {
			sources = append(sources, s.npmBumps(ctx, f)...)
		}
	}
	resolvers := map[string]resolver{}
	s.eachCaller(ctx, callers, jsLockNames, func(name, lock string, src []byte) {
		dir := path.Dir(strings.TrimPrefix(name, path.Dir(lock)+"/"))
		for _, match := range jsImport.FindAllSubmatch(src, -1) {
			if resolvers[lock] == nil {
				resolvers[lock] = s.resolver(ctx, lock)
			}
			if entry, ok := resolvers[lock](dir, string(match[1])); ok {
				sources = append(sources, source{kind: "npm", reason: called, via: name, now: s.npmPin(entry)})
			}
		}
	})
	return sources
}

func isFlat(lock string) bool { return slices.Contains(flatLockNames, path.Base(lock)) }

func (s *staging) resolver(ctx context.Context, lock string) resolver {
	if isFlat(lock) {
		return s.flatResolver(ctx, lock)
	}
	return s.npmLock(ctx, s.merged(), lock).resolve
}

func (s *staging) npmBumps(ctx context.Context, lock review.File) []source {
	before := s.npmLock(ctx, s.Change.Commits.MergeBase, formerPath(lock))
	after := s.npmLock(ctx, s.Change.Commits.Head, lock.Path())
	had := map[npm.Package]bool{}
	for _, entry := range before {
		had[entry.Package] = true
	}
	var sources []source
	for _, place := range slices.Sorted(maps.Keys(after)) {
		entry := after[place]
		at := strings.LastIndex(place, nodeModules)
		old, replaces := before.resolve(path.Clean(place[:at]), place[at+len(nodeModules):])
		// npm moves packages between levels at will, which changes nothing.
		if replaces && old.Package == entry.Package || !entry.direct && had[entry.Package] {
			continue
		}
		found := source{kind: "npm", reason: bumpedIndirectly, via: lock.Path(), now: s.npmPin(entry)}
		if entry.direct {
			found.reason = bumped
		}
		if replaces {
			found.before = new(s.npmPin(old))
		}
		sources = append(sources, found)
	}
	return sources
}

func (s *staging) npmPin(entry npmEntry) pin {
	return pin{entry.Name, entry.Version, entry.Integrity, func(ctx context.Context, to destination) error {
		if entry.elsewhere {
			return declined("the lock file takes it from Git or a file, not from a registry")
		}
		for _, algorithm := range []string{"sha256-", "sha384-", "sha512-"} {
			// npm accepts any of them, so we could stage one package while it installs another.
			if strings.Count(entry.Integrity, algorithm) > 1 {
				return errors.New("the lock file allows more than one content for it")
			}
		}
		registry, err := s.npmRegistry()
		if err != nil {
			return err
		}
		if entry.unpinned {
			if entry.Package, err = registry.Published(ctx, entry.Package); err != nil {
				return err
			}
		}
		tarball := filepath.Join(to.scratch, "package.tgz")
		if err := registry.Download(ctx, entry.Package, tarball, to.maxBytes); err != nil {
			return err
		}
		err = npm.Unpack(ctx, tarball, to.dir, npm.Selection{MaxBytes: to.maxBytes})
		if errors.Is(err, npm.ErrTooLarge) {
			return tooLarge(to.maxBytes)
		}
		return err
	}}
}
