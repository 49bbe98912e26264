// Package rules finds what a repository has written down for those who review it.
//
// [Read] looks for rule files, such as REVIEW.md and AGENTS.md, in the directories on
// the way to some paths, and follows their links and includes. It returns a [Set] of
// passages, each with its source and its scope. [Set.For] picks those for one batch,
// [Set.Fit] says which of them a prompt has room for, and [Set.Cite] finds a quote.
//
// These files were written for other tools, and were there before we were. So nothing
// in one is an error: what cannot be used is left out, with a note.
package rules

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

// Kind says how much a passage counts.
type Kind int

// The kinds, the weightiest first.
const (
	// Configured is a rule from the policy directory. It was written for us, so it is in the prompt whatever its size.
	Configured Kind = iota
	// Rule is one from a rule file. A breach of either kind blocks.
	Rule
	// Convention informs the reviewer. A departure from one is a follow-up.
	Convention
)

func (k Kind) String() string {
	if k == Convention {
		return "conventions"
	}
	return "rules"
}

// A Scope is the files that a passage is about. The zero Scope holds all.
type Scope struct {
	// Dirs each end in a slash.
	Dirs  []string
	Globs config.Globs
}

func below(dir string) Scope {
	if dir == "" {
		return Scope{}
	}
	return Scope{Dirs: []string{dir}}
}

func (s Scope) all() bool { return len(s.Dirs)+len(s.Globs) == 0 }

// Holds reports whether a file is in the scope. A directory's or a submodule's path ends in a slash.
func (s Scope) Holds(path string) bool {
	return s.all() || s.Globs.Match(path) != "" || slices.ContainsFunc(s.Dirs, func(dir string) bool { return strings.HasPrefix(path, dir) })
}

func (s Scope) join(t Scope) Scope {
	if s.all() || t.all() {
		return Scope{}
	}
	return Scope{union(s.Dirs, t.Dirs), union(s.Globs, t.Globs)}
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func (s Scope) String() string {
	names := slices.Clone(s.Dirs)
	for _, glob := range s.Globs {
		names = append(names, string(glob))
	}
	return cmp.Or(text.Line(strings.Join(names, ", ")), "all files")
}

// A Passage is some text from one file.
type Passage struct {
	Kind  Kind
	Scope Scope
	// Source names the file that holds the text, and Line is where that begins.
	Source string
	Line   int
	// URL is the file's page at the commit that it was read from, or "".
	URL  string
	Text string
}

// File is where the passage is staged, below the review directory. No engine takes such a name for instructions.
func (p Passage) File() string { return "rules/" + review.Hash(p.Text)[:12] + ".txt" }

// A Set is passages in the order in which a prompt has them.
type Set []Passage

// For returns the distinct passages that are about any of the paths.
func (s Set) For(paths []string) Set {
	return slices.DeleteFunc(slices.Clone(s), func(p Passage) bool { return !slices.ContainsFunc(paths, p.Scope.Holds) }).Distinct()
}

// Distinct returns the passages with the weightiest first. Equal text is there once, with the scopes of all its copies.
func (s Set) Distinct() (found Set) {
	type key struct {
		convention bool
		text       string
	}
	places := map[key]int{}
	for _, p := range slices.SortedStableFunc(slices.Values(s), func(a, b Passage) int { return cmp.Compare(a.Kind, b.Kind) }) {
		k := key{p.Kind == Convention, review.Squeeze(p.Text)}
		if i, seen := places[k]; seen {
			found[i].Scope = found[i].Scope.join(p.Scope)
			continue
		}
		// A convention that is also a rule stays only if it is about more files than the rule.
		if i, seen := places[key{false, k.text}]; seen && found[i].Scope.join(p.Scope).String() == found[i].Scope.String() {
			continue
		}
		places[k], found = len(found), append(found, p)
	}
	return found
}

// Fit parts the passages that a prompt has room for from the rest. None is cut, since
// half a rule can say the opposite of the whole.
func (s Set) Fit(room int) (shown, left Set) {
	for _, p := range s {
		switch size := len(p.Text) + len(p.Source) + len(p.Scope.String()); {
		case p.Kind == Configured:
			shown = append(shown, p)
		case size <= room:
			shown, room = append(shown, p), room-size
		default:
			left = append(left, p)
		}
	}
	return shown, left
}

// Hashes is what the passages add to the policy's hash: nothing, if there are none.
func (s Set) Hashes() (parts []string) {
	for _, p := range s {
		parts = append(parts, review.Hash(strconv.Itoa(int(p.Kind)), p.Scope.String(), p.Text))
	}
	return parts
}
