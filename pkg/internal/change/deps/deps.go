// Package deps stages the source of the dependencies that a change bumps or
// calls, so that a reviewer can read what the diff only names.
//
// [Stage] matches the change against the rules in rules.yml. Each kind of rule
// has a finder, which reads the pins from the commits: gomod.go, npm.go,
// flatlock.go and repository.go. A pin is a name, a version and a digest.
// Whatever address the pull request gives is never used: goproxy.go and the npm
// package ask the operator's registry, and repositories come from the job's own
// server. The sources are then fetched in order of importance, within bounds
// (stage.go), compared with the version that they replace (compare.go), and
// listed (manifest.go).
package deps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"sync"
	"time"

	"github.com/org/review/pkg/internal/base/npm"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/review"
)

// What Stage writes into the review directory.
const (
	SourcesDir   = "external-sources"
	ManifestFile = "external-sources-manifest.md"
)

const (
	maxSources     = 12
	maxSourceBytes = 128 << 20
	maxTotalBytes  = 512 << 20
	maxSourceTime  = 45 * time.Second
	maxTotalTime   = 2 * time.Minute

	maxLockFiles   = 20
	maxLockBytes   = 32 << 20
	maxLocksBytes  = 256 << 20 // of all that are read, since they stay in memory
	maxCallers     = 300
	maxCallerBytes = 1 << 20
)

// Request is a change, and where its dependencies go.
type Request struct {
	// Repo has fetched the change's commits.
	Repo   *git.Repo
	Change review.Change
	// Repository is the base repository, as owner/name.
	Repository string
	// ServerURL is the only server that is asked for Git repositories. Without it, none is staged.
	ServerURL string
	Token     string
	// Dir is the review directory. Scratch holds downloads, and is left as it was.
	Dir, Scratch string
	// Env is the operator's environment, which names the registries.
	Env func(string) string
	// MaxBytes bounds all that is staged, each file counted as 4 KiB at least.
	// It can only lower this package's own bound, which is what zero means.
	MaxBytes int64
	// Staged, if set, hears the path of each submodule whose source is staged.
	Staged func(submodule string)
}

// Stage writes SourcesDir and ManifestFile, or nothing if the change involves no
// dependency. It cannot fail: what goes wrong is a line in the manifest, and a
// warning of one line that is safe to print.
func Stage(ctx context.Context, req Request) (warnings []string) {
	// Several libraries parse a stranger's files here, and a review can do without any of it.
	defer func() {
		if cause := recover(); cause != nil {
			warnings = []string{warning("gave up", fmt.Errorf("panic: %v", cause))}
		}
	}()
	return stageWith(ctx, req, builtinRules)
}

func stageWith(ctx context.Context, req Request, ruleText []byte) []string {
	rules, err := parseRules(ruleText)
	if err != nil {
		return []string{warning("the rules are invalid", err)}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, maxTotalTime, fmt.Errorf("all sources together may take %s", maxTotalTime))
	defer cancel()
	s := &staging{Request: req, read: map[location]content{}, readLeft: maxLocksBytes, limit: maxTotalBytes}
	if req.MaxBytes > 0 {
		s.limit = min(s.limit, req.MaxBytes)
	}
	s.left = s.limit
	s.goProxy = sync.OnceValues(func() (goProxy, error) { return findGoProxy(ctx, req.Env) })
	s.npmRegistry = sync.OnceValues(func() (npm.Registry, error) { return npm.Find(ctx, req.Env) })

	var sources []source
	for _, r := range rules {
		if files := r.matching(req.Repository, req.Change.Files); len(files) > 0 {
			sources = append(sources, finders[r.Kind](s, ctx, r, files)...)
		}
	}
	if len(sources)+len(s.problems) == 0 {
		return nil
	}
	return s.report(s.stageAll(ctx, ranked(sources)))
}

// A reason is why a source is wanted. The most telling comes first.
type reason int

const (
	bumped reason = iota
	called
	bumpedIndirectly
)

// A source is a dependency at the version that the change leaves it at.
type source struct {
	kind   string
	reason reason
	via    string // the file that pins it, or that calls it
	now    pin
	before *pin // the version that a bump replaces
}

// A pin is one version of a dependency, and the way to get it.
type pin struct {
	name, version, digest string
	fetch                 func(ctx context.Context, to destination) error
}

// A destination is where a pin's files go.
type destination struct {
	dir, scratch string
	maxBytes     int64
}

// ranked orders the sources by reason, and keeps the first of each version.
func ranked(sources []source) []source {
	type identity struct{ kind, name, version, digest string }
	// A bump of an indirect dependency that the change also calls is as telling as any.
	calls := map[identity]bool{}
	identify := func(s source) identity { return identity{s.kind, s.now.name, s.now.version, s.now.digest} }
	for _, s := range sources {
		calls[identify(s)] = calls[identify(s)] || s.reason == called
	}
	for i, s := range sources {
		if s.reason == bumpedIndirectly && calls[identify(s)] {
			sources[i].reason = bumped
		}
	}
	slices.SortStableFunc(sources, func(a, b source) int { return cmp.Compare(a.reason, b.reason) })
	seen := map[identity]bool{}
	return slices.DeleteFunc(sources, func(s source) bool {
		defer func() { seen[identify(s)] = true }()
		return seen[identify(s)]
	})
}

// staging is the state of one call of Stage.
type staging struct {
	Request
	goProxy     func() (goProxy, error)
	npmRegistry func() (npm.Registry, error)
	read        map[location]content
	readLeft    int64
	problems    []problem
	limit, left int64
}

// A problem is something that kept a finder from seeing all pins.
type problem struct {
	what string
	err  error
}

func (s *staging) note(what string, err error) { s.problems = append(s.problems, problem{what, err}) }

type location struct{ commit, path string }

type content struct {
	data   []byte
	exists bool
}

// file reads a file that may be absent. One that cannot be read is noted, once.
func (s *staging) file(ctx context.Context, commit, name string) content {
	at := location{commit, name}
	if known, ok := s.read[at]; ok {
		return known
	}
	f, err := s.Repo.ReadFile(ctx, commit, name, min(maxLockBytes, s.readLeft))
	s.readLeft -= int64(len(f.Data))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		s.note(name, err)
	}
	s.read[at] = content{f.Data, err == nil}
	return s.read[at]
}

// nearest returns the closest of the names at or above a file's directory, or "".
func (s *staging) nearest(ctx context.Context, commit, file string, names ...string) string {
	for dir := file; dir != "." && dir != "/"; {
		dir = path.Dir(dir)
		for _, name := range names {
			if candidate := path.Join(dir, name); s.file(ctx, commit, candidate).exists {
				return candidate
			}
		}
	}
	return ""
}

// merged is the commit whose files the passes read.
func (s *staging) merged() string { return cmp.Or(s.Change.Commits.Merge, s.Change.Commits.Head) }

// first keeps as many items as may be examined, and notes the rest.
func first[T any](s *staging, items []T, limit int, noun string) []T {
	if len(items) > limit {
		s.note(text.Count(len(items)-limit, noun), fmt.Errorf("only the first %d are examined", limit))
	}
	return items[:min(len(items), limit)]
}

// eachCaller visits the changed source files that are under review and have a
// lock file above them.
func (s *staging) eachCaller(ctx context.Context, files []review.File, lockNames []string, visit func(name, lock string, src []byte)) {
	var entries []git.Entry
	locks := map[string]string{}
	for _, f := range files {
		id, valid := object.ParseID(f.New.Blob)
		entry := git.Entry{Path: f.New.Path, Mode: f.New.Mode, ID: id}
		if !valid || !entry.IsFile() || f.Excluded != "" || f.Binary {
			continue
		}
		if locks[entry.Path] = s.nearest(ctx, s.merged(), entry.Path, lockNames...); locks[entry.Path] != "" {
			entries = append(entries, entry)
		}
	}
	err := s.Repo.ReadAll(ctx, entries[:min(len(entries), maxCallers)], maxCallerBytes, func(f git.File) error {
		visit(f.Path, locks[f.Path], f.Data)
		return nil
	})
	if err != nil {
		s.note("the changed files' imports", err)
	}
}

// formerPath is where a file was at the merge base, if it was there at all.
func formerPath(f review.File) string { return cmp.Or(f.Old.Path, f.New.Path) }
