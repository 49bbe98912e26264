package deps

import (
	"context"
	"errors"
	"go/parser"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"

	"github.com/org/review/pkg/internal/review"
)

// A goModule is a go.mod with its go.sum.
type goModule struct {
	path     string
	requires []goRequirement
	byPath   map[string]goRequirement
}

// A goRequirement is a required module after any replacement. One that is
// replaced by a directory has no version: its source is in the tree, or nowhere.
type goRequirement struct {
	required string
	module   module.Version
	digest   string
	indirect bool
}

func parseGoModule(mod, sum []byte) (goModule, error) {
	file, err := modfile.Parse("go.mod", mod, nil)
	if err != nil {
		return goModule{}, err
	}
	m := goModule{path: modfile.ModulePath(mod), byPath: map[string]goRequirement{}}
	replaced := map[module.Version]module.Version{}
	for _, r := range file.Replace {
		replaced[r.Old] = r.New
	}
	digests := parseGoSum(sum)
	for _, r := range file.Require {
		used := r.Mod
		// The replacement of one version wins over that of all.
		for _, old := range []module.Version{{Path: r.Mod.Path}, r.Mod} {
			if replacement, ok := replaced[old]; ok {
				used = replacement
			}
		}
		need := goRequirement{r.Mod.Path, used, digests[used], r.Indirect}
		m.requires, m.byPath[r.Mod.Path] = append(m.requires, need), need
	}
	return m, nil
}

// parseGoSum gives no digest to a version that has two: the one that we check
// might not be the one that a build accepts.
func parseGoSum(sum []byte) map[module.Version]string {
	digests := map[module.Version]string{}
	for line := range strings.Lines(string(sum)) {
		fields := strings.Fields(line)
		if len(fields) != 3 || !strings.HasPrefix(fields[2], "h1:") {
			continue
		}
		version := module.Version{Path: fields[0], Version: fields[1]}
		if earlier, listed := digests[version]; listed && earlier != fields[2] {
			fields[2] = ""
		}
		digests[version] = fields[2]
	}
	return digests
}

// provider returns the requirement with the longest path that an import lies in.
func (m goModule) provider(importPath string) (goRequirement, bool) {
	for at := importPath; at != "." && at != "/" && at != m.path; at = path.Dir(at) {
		if need, ok := m.byPath[at]; ok {
			return need, need.module.Version != ""
		}
	}
	return goRequirement{}, false
}

func (s *staging) goModule(ctx context.Context, commit, dir string) goModule {
	name := path.Join(dir, "go.mod")
	m, err := parseGoModule(s.file(ctx, commit, name).data, s.file(ctx, commit, path.Join(dir, "go.sum")).data)
	if err != nil {
		s.note(name, err)
	}
	return m
}

func (s *staging) goSources(ctx context.Context, _ rule, files []review.File) []source {
	var locks, callers []review.File
	for _, f := range files {
		if strings.HasSuffix(f.Path(), ".go") {
			callers = append(callers, f)
		} else if f.New.Path != "" && !slices.ContainsFunc(locks, func(l review.File) bool { return path.Dir(l.Path()) == path.Dir(f.Path()) }) {
			locks = append(locks, f)
		}
	}
	var sources []source
	for _, f := range first(s, locks, maxLockFiles, "changed Go module") {
		sources = append(sources, s.goBumps(ctx, f)...)
	}
	modules := map[string]goModule{}
	s.eachCaller(ctx, callers, []string{"go.mod"}, func(name, lock string, src []byte) {
		if s.file(ctx, s.merged(), path.Join(path.Dir(lock), "vendor/modules.txt")).exists {
			return // the passes find the source in the tree
		}
		for _, importPath := range goImports(src) {
			if _, loaded := modules[lock]; !loaded {
				modules[lock] = s.goModule(ctx, s.merged(), path.Dir(lock))
			}
			if need, ok := modules[lock].provider(importPath); ok {
				sources = append(sources, source{kind: "go", reason: called, via: name, now: s.goPin(need)})
			}
		}
	})
	return sources
}

func (s *staging) goBumps(ctx context.Context, lock review.File) []source {
	before := s.goModule(ctx, s.Change.Commits.MergeBase, path.Dir(formerPath(lock)))
	var sources []source
	for _, need := range s.goModule(ctx, s.Change.Commits.Head, path.Dir(lock.Path())).requires {
		old := before.predecessor(need.required)
		if need.module.Version == "" || old.module == need.module && (old.digest == need.digest || old.digest == "" || need.digest == "") {
			continue
		}
		found := source{kind: "go", reason: bumped, via: lock.Path(), now: s.goPin(need)}
		if need.indirect {
			// Tidying lists modules whose code no build needs, and gives them no digest.
			if need.digest == "" {
				continue
			}
			found.reason = bumpedIndirectly
		}
		if old.module.Version != "" {
			found.before = new(s.goPin(old))
		}
		sources = append(sources, found)
	}
	return sources
}

// predecessor finds a module, or else another major version of it.
func (m goModule) predecessor(modulePath string) goRequirement {
	if need, ok := m.byPath[modulePath]; ok {
		return need
	}
	family, _, _ := module.SplitPathVersion(modulePath)
	for _, need := range slices.Backward(m.requires) {
		if prefix, _, _ := module.SplitPathVersion(need.required); prefix == family {
			return need
		}
	}
	return goRequirement{}
}

// goImports leaves out the standard library, so that a file with no other import costs nothing.
func goImports(src []byte) []string {
	if src == nil {
		return nil
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", src, parser.ImportsOnly) // what parsed is enough
	var paths []string
	for _, spec := range file.Imports {
		importPath, _ := strconv.Unquote(spec.Path.Value)
		if host, _, _ := strings.Cut(importPath, "/"); strings.Contains(host, ".") {
			paths = append(paths, importPath)
		}
	}
	return paths
}

func (s *staging) goPin(need goRequirement) pin {
	return pin{need.module.Path, need.module.Version, need.digest, func(ctx context.Context, to destination) error {
		if need.digest == "" {
			return errors.New("go.sum does not give exactly one digest for it")
		}
		proxy, err := s.goProxy()
		if err != nil {
			return err
		}
		return proxy.fetch(ctx, need.module, need.digest, to)
	}}
}
