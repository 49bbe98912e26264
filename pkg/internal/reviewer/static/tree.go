package static

import (
	"context"
	"path"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/org/review/pkg/internal/change/git"
)

const (
	maxFileBytes = 64 << 20
	maxLinkHops  = 8
)

// A source is the content of a Go file, and the path that holds it: for a
// symlink, which the go command follows, that of its target.
type source struct {
	origin string
	blob   git.ID
}

func (s source) entry() git.Entry { return git.Entry{Path: s.origin, Mode: git.ModeFile, ID: s.blob} }

// A tree is what the go command would see of a commit.
type tree struct {
	sources map[string]source // by path
	modules map[string]string // module paths, by directory
}

func readTree(ctx context.Context, repo *git.Repo, commit string) (tree, error) {
	all := map[string]git.Entry{}
	var wanted []git.Entry
	err := repo.Walk(ctx, commit, "", func(e git.Entry) error {
		all[e.Path] = e
		if (strings.HasSuffix(e.Path, ".go") || path.Base(e.Path) == "go.mod") && !skipped(e.Path) {
			wanted = append(wanted, e)
		}
		return nil
	})
	if err != nil {
		return tree{}, err
	}
	t := tree{sources: map[string]source{}, modules: map[string]string{}}
	var manifests []git.Entry
	for _, e := range wanted {
		target, err := follow(ctx, repo, all, e)
		switch {
		case err != nil:
			return tree{}, err
		case !target.IsFile():
		case path.Base(e.Path) == "go.mod":
			manifests = append(manifests, git.Entry{Path: e.Path, Mode: target.Mode, ID: target.ID})
		default:
			t.sources[e.Path] = source{target.Path, target.ID}
		}
	}
	return t, repo.ReadAll(ctx, manifests, maxFileBytes, func(f git.File) error {
		t.modules[path.Dir(f.Path)] = modfile.ModulePath(f.Data)
		return nil
	})
}

// skipped says whether the pattern ./... leaves a file out.
func skipped(name string) bool {
	elements := strings.Split(name, "/")
	for i, element := range elements {
		vendored := element == "vendor" && i < len(elements)-2
		if vendored || element == "testdata" || strings.HasPrefix(element, "_") || strings.HasPrefix(element, ".") {
			return true
		}
	}
	return false
}

// follow resolves a symlink within the commit. One that leads nowhere is no file.
func follow(ctx context.Context, repo *git.Repo, all map[string]git.Entry, e git.Entry) (git.Entry, error) {
	const maxTargetBytes = 4096
	for hops := 0; e.Mode == git.ModeSymlink && hops < maxLinkHops; hops++ {
		link, err := repo.Read(ctx, e, maxTargetBytes)
		if err != nil || path.IsAbs(string(link.Data)) {
			return git.Entry{}, err
		}
		e = all[path.Join(path.Dir(e.Path), string(link.Data))]
	}
	return e, nil
}

// importPath returns the directory of the module that holds dir, and dir's import path.
func (t tree) importPath(dir string) (module, importPath string) {
	below := ""
	for at := dir; ; at, below = path.Dir(at), path.Join(path.Base(at), below) {
		switch name, ok := t.modules[at]; {
		case ok && name == "std":
			return at, below
		case ok && name != "":
			return at, path.Join(name, below)
		case ok || at == ".":
			return at, ""
		}
	}
}
