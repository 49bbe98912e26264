package rules

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/config"
)

const (
	// maxSteps is how many links and includes can lie between a rule file and a text.
	maxSteps = 8
	// maxFileBytes bounds one file, and maxFiles and maxBytes all that one Read takes.
	maxFileBytes, maxFiles, maxBytes = 1 << 20, 2000, 16 << 20
)

// Found is what the rule files on the way to some paths hold.
type Found struct {
	Set Set
	// Notes say what could not be used, and why.
	Notes []string

	// sought has every path that a link or an include led to, be there a file or not.
	sought map[string]bool
	// partial is set if there was more to follow.
	partial bool
}

// Uses reports whether a change to a path could change what was found.
func (f Found) Uses(file string) bool { return f.partial || f.sought[file] }

// A lead is a path to read.
type lead struct {
	path string
	// origin is the rule file at which it began, and order that file's place among them.
	origin string
	order  int
	kind   Kind
	scope  Scope
	// from is the link or the file that named it, or "".
	from string
	// divided is set for a file that can have a section of rules, and headed for one with front matter.
	divided, headed bool
	// guessed is set if there is nothing to say when no file is there: @name may be a person.
	guessed bool
}

type reader struct {
	Found
	repo   *git.Repo
	commit string
	next   []lead
	// seen ends a cycle of includes. One of links ends at maxSteps.
	seen         map[string]bool
	passages     map[int]Set
	files, bytes int
}

// Read reads the rule files of a commit that can be about the paths. It makes one
// request for all of them, and one more for each step of links and includes.
func Read(ctx context.Context, repo *git.Repo, commit string, paths []string) (Found, error) {
	r := reader{Found: Found{sought: map[string]bool{}}, repo: repo, commit: commit, seen: map[string]bool{}, passages: map[int]Set{}}
	r.next = []lead{
		{path: copilotFile, origin: copilotFile, kind: Convention, guessed: true},
		{path: instructionsDir, origin: instructionsDir, order: 1, kind: Convention, guessed: true},
	}
	for _, dir := range directories(paths) {
		if _, err := repo.Lookup(ctx, commit, dir); absent(err) || errors.Is(err, git.ErrSymlink) {
			continue
		}
		for _, n := range names {
			r.next = append(r.next, lead{
				path: dir + n.path, origin: dir + n.path, order: len(r.next), kind: n.kind, scope: below(dir), divided: n.kind == Convention, guessed: true,
			})
		}
	}
	origins := len(r.next)
	for step := 0; len(r.next) > 0; step++ {
		if err := r.step(ctx, step > maxSteps); err != nil {
			return Found{}, err
		}
	}
	for order := range origins {
		r.Set = append(r.Set, r.passages[order]...)
	}
	return r.Found, nil
}

// ReadAll is Read for every rule file of a commit. It walks the whole tree.
func ReadAll(ctx context.Context, repo *git.Repo, commit string) (Found, error) {
	files, err := Files(ctx, repo, commit)
	if err != nil {
		return Found{}, err
	}
	return Read(ctx, repo, commit, files)
}

func absent(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, git.ErrSubmodule)
}

// step reads the leads that are known, which can give more.
func (r *reader) step(ctx context.Context, tooDeep bool) error {
	var leads []lead
	var entries []git.Entry
	var ids []git.ID
	take := func(l lead, e git.Entry) {
		switch r.files++; {
		case tooDeep:
			r.skip(l, fmt.Sprintf("it is more than %d links or includes away, or the links form a circle", maxSteps))
		case r.files > maxFiles:
			r.stop(fmt.Sprintf("only the first %d rule files are read", maxFiles))
		default:
			leads, entries, ids = append(leads, l), append(entries, e), append(ids, e.ID)
		}
	}
	for _, l := range r.next {
		for dir := l.path; dir != "."; dir = path.Dir(dir) {
			r.sought[dir] = true // a link could take a directory's place
		}
		switch e, err := r.repo.Lookup(ctx, r.commit, l.path); {
		case e.Mode == git.ModeSymlink, e.IsFile() && IsDocument(l.path):
			take(l, e)
		case err != nil && !absent(err):
			return err
		case e.Mode == git.ModeDir && l.origin == instructionsDir:
			if err := r.repo.Walk(ctx, r.commit, l.path, func(e git.Entry) error {
				if strings.HasSuffix(e.Path, instructionsSuffix) && e.Mode != git.ModeSubmodule {
					r.sought[e.Path] = true
					take(lead{path: e.Path, origin: e.Path, order: l.order, kind: Convention, headed: true}, e)
				}
				return nil
			}); err != nil {
				return err
			}
		case l.guessed:
		case err != nil:
			r.skip(l, "there is no such file")
		default:
			r.skip(l, "it is not a Markdown or text file")
		}
	}
	r.next = nil
	if err := r.repo.Prefetch(ctx, ids); err != nil {
		return err
	}
	for i, l := range leads {
		switch f, err := r.repo.Read(ctx, entries[i], maxFileBytes); {
		case r.repo.Clone != nil && errors.Is(err, object.ErrMissing):
			r.skip(l, "this partial clone lacks it")
		case err != nil:
			return err
		case f.TooLarge():
			r.skip(l, "it is larger than "+config.Size(maxFileBytes).String())
		case r.bytes+len(f.Data) > maxBytes:
			r.stop("only the first " + config.Size(maxBytes).String() + " of rule files are read")
		case f.Mode == git.ModeSymlink:
			// The link can be a directory on the way, which need not hold a rule file.
			rest := strings.TrimPrefix(l.path, f.Path)
			l.guessed = l.guessed && rest != ""
			r.follow(l, f.Path, string(f.Data)+rest)
		default:
			r.bytes += len(f.Data)
			r.file(l, f.Data)
		}
	}
	return nil
}

// follow adds the lead that a file names, by a path from that file's directory.
func (r *reader) follow(l lead, from, target string) {
	l.from, l.path = from, path.Join(path.Dir(from), target)
	switch {
	case !path.IsAbs(target) && !strings.HasPrefix(target, "~") && l.path != ".." && !strings.HasPrefix(l.path, "../"):
		r.next = append(r.next, l)
	case !l.guessed:
		l.path = target
		r.skip(l, "it is outside the repository")
	}
}

func (r *reader) file(l lead, data []byte) {
	content := text.Decode(data)
	if git.IsLFSPointer(data) || strings.Contains(content, "\x00") {
		r.skip(l, "it is binary, or kept in Git LFS")
		return
	}
	whole := Passage{Kind: l.kind, Scope: l.scope, Source: l.path, Line: 1, Text: content}
	parts := []Passage{whole}
	if l.headed && strings.TrimSpace(content) != "" {
		body, skipped, err := frontMatter(whole)
		for _, why := range skipped {
			r.note(l.path + ": a pattern is left out: " + why.Error())
		}
		if err != nil {
			if !errors.Is(err, errElsewhere) {
				r.skip(l, err.Error())
			}
			return
		}
		parts[0] = body
	} else if l.kind == Convention && (l.divided || path.Base(l.path) == "AGENTS.md") {
		parts = sections(whole)
	}
	for _, p := range parts {
		included, more := includes(p.Text)
		if p.Text = text.Visible(p.Text); more {
			r.passages[l.order] = append(r.passages[l.order], trimmed(p))
		}
		for _, target := range included {
			key := fmt.Sprintf("%q %d %q", l.origin, p.Kind, path.Join(path.Dir(l.path), target))
			switch {
			case r.seen[key], path.Join(path.Dir(l.path), target) == l.origin:
			case len(r.seen) >= 10*maxFiles:
				r.stop(fmt.Sprintf("only the first %d includes are followed", 10*maxFiles))
			default:
				r.seen[key] = true
				r.follow(lead{origin: l.origin, order: l.order, kind: p.Kind, scope: p.Scope, guessed: path.Ext(target) == ""}, l.path, target)
			}
		}
	}
}

func (r *reader) skip(l lead, why string) {
	if l.from == "" {
		r.note(l.path + " is not read: " + why)
	} else {
		r.note(fmt.Sprintf("%s leads to %s, which is not read: %s", l.from, text.Clip(l.path, 200), why))
	}
}

func (r *reader) stop(why string) {
	r.partial = true
	if !slices.Contains(r.Notes, why) {
		r.Notes = append(r.Notes, why)
	}
}

// maxNotes keeps a thousand broken links from filling the log.
const maxNotes = 20

func (r *reader) note(s string) {
	if s = text.Clip(text.Line(s), 600); len(r.Notes) >= maxNotes {
		s = "more rule files have such faults; `review rules PATH` shows those on the way to a path"
	}
	if !slices.Contains(r.Notes, s) {
		r.Notes = append(r.Notes, s)
	}
}
