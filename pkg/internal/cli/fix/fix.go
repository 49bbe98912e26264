// Package fix applies the findings' exact suggestions to a working tree, for `review fix`.
//
// A finding comes from a comment, which a model wrote and any writer can edit. So [Apply]
// changes only the lines that the finding quotes, in a regular file that Git tracks, and
// follows no link. place.go finds those lines, which may have moved since the review.
package fix

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// maxFileBytes is the largest file in which a review looks for a quote.
const maxFileBytes = 32 << 20

// A Result is what became of one finding.
type Result struct {
	review.Finding
	// Refusal says why its suggestion is not in the file, or is nil.
	Refusal error
	// Already is set if it was there before.
	Already bool
}

var idShape = regexp.MustCompile(`^(?i:[0-9a-f]{6}|[0-9a-f]{12})$`)

// IsID reports whether a word is written as a finding's id, short or whole.
func IsID(word string) bool { return idShape.MatchString(word) }

// Choose returns the findings that some ids name, or with none all.
func Choose(findings []review.Finding, ids []string) ([]review.Finding, error) {
	if len(ids) == 0 {
		return findings, nil
	}
	var chosen []review.Finding
	for _, id := range ids {
		named := slices.DeleteFunc(slices.Clone(findings), func(f review.Finding) bool { return !strings.HasPrefix(f.ID, strings.ToLower(id)) })
		switch {
		case len(named) == 0:
			return nil, fault.Usagef("no open finding has the id %s", id).
				Hintf("`review status` lists the ids; a pull request whose number has six digits is written with a # before it")
		case len(named) > 1:
			return nil, fault.Usagef("%d findings have the id %s", len(named), id).Hintf("give the whole id, from `review status --format json`")
		case review.Index(chosen, named[0].ID) < 0:
			chosen = append(chosen, named[0])
		}
	}
	return chosen, nil
}

// Apply puts the suggestions in the checkout's files, and returns a result for each finding.
// Of two that overlap, the earlier in the list is applied.
func Apply(ctx context.Context, checkout *git.Repo, findings []review.Finding) ([]Result, error) {
	head, err := checkout.Resolve("HEAD")
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(checkout.Root())
	if err != nil {
		return nil, err
	}
	defer root.Close()
	t := tree{checkout, head, root}
	results, byPath := make([]Result, len(findings)), map[string][]*Result{}
	for i, f := range findings {
		results[i].Finding = f
		if _, _, exact := render.ExactFix(f); exact {
			byPath[f.Path] = append(byPath[f.Path], &results[i])
		} else {
			results[i].Refusal = errors.New("it has no exact suggestion")
		}
	}
	for name, inFile := range byPath {
		if err := t.mend(ctx, name, inFile); err != nil {
			for _, r := range inFile {
				if r.Refusal == nil && !r.Already {
					r.Refusal = err
				}
			}
		}
	}
	return results, nil
}

// A tree is the working tree of a checkout.
type tree struct {
	checkout *git.Repo
	head     string
	root     *os.Root
}

// mend applies the suggestions for one file. All are placed in the file as it was, so none moves another.
func (t tree) mend(ctx context.Context, name string, results []*Result) error {
	info, err := t.check(ctx, name)
	if err != nil {
		return err
	}
	data, err := t.root.ReadFile(name)
	if err != nil {
		return err
	}
	if !utf8.Valid(data) {
		return errors.New("its file is not in UTF-8, and the suggestion is")
	}
	now := newFile(string(data))
	var edits []edit
	for _, r := range results {
		var reviewed *file
		if was, err := t.checkout.ReadFile(ctx, r.Commit, name, maxFileBytes); err == nil {
			reviewed = newFile(string(was.Data))
		}
		e, err := now.place(r.Finding, reviewed)
		switch i := slices.IndexFunc(edits, e.overlaps); {
		case errors.Is(err, errApplied):
			r.Already = true
		case err != nil:
			r.Refusal = err
		case i >= 0:
			r.Refusal = fmt.Errorf("the suggestion of %s changes the same lines", edits[i].id)
		default:
			edits = append(edits, e)
		}
	}
	if len(edits) == 0 {
		return nil
	}
	return t.replace(name, now.with(edits), info.Mode().Perm())
}

// check refuses every path but that of a regular file that is committed. That leaves out
// Git's own files, ignored ones such as .env, and all that is in a submodule.
func (t tree) check(ctx context.Context, name string) (fs.FileInfo, error) {
	inGit := slices.ContainsFunc(strings.Split(name, "/"), func(element string) bool { return strings.EqualFold(element, ".git") })
	if !fs.ValidPath(name) || inGit {
		return nil, errors.New("its path is not one in the working tree")
	}
	if entry, err := t.checkout.Lookup(ctx, t.head, name); err != nil || !entry.IsFile() {
		return nil, errors.New("your HEAD has no regular file of that name")
	}
	for dir := path.Dir(name); dir != "."; dir = path.Dir(dir) {
		if info, err := t.root.Lstat(dir); err == nil && info.Mode()&fs.ModeSymlink != 0 {
			return nil, errors.New("its path leads through a link")
		}
	}
	info, err := t.root.Lstat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("its file is gone")
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("a link or a directory has taken its file's place")
	case info.Size() > maxFileBytes:
		return nil, errors.New("its file is too large")
	}
	return info, nil
}

// replace renames a new file into place. So a full disk loses nothing, and a file elsewhere
// that shares this one by a hard link stays as it is.
func (t tree) replace(name, content string, perm fs.FileMode) error {
	next := path.Join(path.Dir(name), ".review-fix-"+rand.Text())
	defer func() { _ = t.root.Remove(next) }() // gone already if it was renamed
	if err := t.root.WriteFile(next, []byte(content), 0o600); err != nil {
		return err
	}
	if err := t.root.Chmod(next, perm); err != nil {
		return err
	}
	return t.root.Rename(next, name)
}
