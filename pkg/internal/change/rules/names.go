package rules

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
)

const (
	copilotFile        = ".github/copilot-instructions.md"
	instructionsDir    = ".github/instructions"
	instructionsSuffix = ".instructions.md"
)

// A name is one that a rule file can have in any directory.
type name struct {
	path string
	kind Kind
}

var names = []name{{"REVIEW.md", Rule}, {".cursor/BUGBOT.md", Rule}, {"AGENTS.md", Convention}, {"CLAUDE.md", Convention}}

// directoryOf returns the directory that a rule file is about, as "" or "a/b/".
func directoryOf(file string) (dir string, ok bool) {
	for _, n := range names {
		if dir, ok := strings.CutSuffix(file, n.path); ok && (dir == "" || strings.HasSuffix(dir, "/")) {
			return dir, true
		}
	}
	return "", file == copilotFile || strings.HasPrefix(file, instructionsDir+"/") && strings.HasSuffix(file, instructionsSuffix)
}

// IsFile reports whether a path is a rule file's.
func IsFile(file string) bool {
	_, ok := directoryOf(file)
	return ok
}

// IsDocument reports whether a link or an include can lead to a file of that name.
// Code and data are not rules, and an agent can read them in the tree.
func IsDocument(file string) bool {
	extension := path.Ext(strings.TrimPrefix(path.Base(file), ".")) // .cursorrules has none
	return slices.Contains([]string{"", ".md", ".mdc", ".mdx", ".markdown", ".txt", ".rst", ".adoc"}, strings.ToLower(extension))
}

// Files lists a commit's rule files. It walks the whole tree, and reads no file.
func Files(ctx context.Context, repo *git.Repo, commit string) (files []string, err error) {
	err = repo.Walk(ctx, commit, "", func(e git.Entry) error {
		if IsFile(e.Path) || e.Mode == git.ModeSymlink && path.Base(e.Path) == ".cursor" {
			files = append(files, e.Path)
		}
		return nil
	})
	return files, err
}

// directories lists "", "a/" and "a/b/" for "a/b/c", each once, and each before those below it.
func directories(paths []string) []string {
	seen := map[string]bool{"": true}
	dirs := []string{""}
	for _, file := range paths {
		for i, c := range []byte(file) {
			if dir := file[:i+1]; c == '/' && !seen[dir] {
				seen[dir], dirs = true, append(dirs, dir)
			}
		}
	}
	slices.Sort(dirs)
	return dirs
}
