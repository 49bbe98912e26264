package clone

import (
	"cmp"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/object"
)

// Branch is the current branch's short name, or "" if HEAD is detached.
func (c *Clone) Branch() string { return c.answer("branch", "--show-current") }

// Resolve returns the commit that a revision names, in any form that Git takes.
func (c *Clone) Resolve(rev string) (string, error) {
	// It takes two steps, as a suffix would become part of a revision such as :/text.
	id, err := c.ask("rev-parse", "--verify", "--end-of-options", rev)
	if err == nil {
		id, err = c.ask("rev-parse", "--verify", id+"^{commit}")
	}
	if _, ok := object.ParseID(id); ok {
		return id, nil
	} else if rev == "HEAD" || rev == "@" {
		return "", fault.Usagef("the current branch has no commit yet").Hintf("make a first commit, to compare later work with")
	}
	unknown := fault.Usagef("no branch, tag or commit here is called %.100q", rev).Hintf("check the name, or fetch it first")
	if f := fault.From(err); f != nil && strings.Contains(f.Detail, "error: ") {
		unknown.Detail = f.Detail // such as the candidates for an ambiguous id
	}
	return "", unknown
}

// MergeBase returns the best common ancestor of two commits.
func (c *Clone) MergeBase(a, b string) (string, error) {
	base, err := c.ask("merge-base", "--end-of-options", a, b)
	if f := fault.From(err); f == nil || f.Detail != "" {
		return base, err
	}
	unrelated := fault.New("%.12s and %.12s have no common ancestor", a, b)
	if c.shallow() {
		return "", unrelated.Hintf("this clone is shallow: run `git fetch --unshallow`")
	}
	return "", unrelated.Hintf("name a base that this branch was started from, with --base")
}

func (c *Clone) shallow() bool { return c.answer("rev-parse", "--is-shallow-repository") == "true" }

// DefaultBase names the branch that work here is probably meant for, in a form
// that Resolve takes: origin's default branch, or upstream's if the work left that
// one later, as it does in a fork that lags; without either, a local one.
func (c *Clone) DefaultBase() (string, error) {
	origin, upstream := c.defaultBranch("refs/remotes/origin/"), c.defaultBranch("refs/remotes/upstream/")
	if origin != "" && upstream != "" && c.leftLater(upstream, origin) {
		return upstream, nil
	}
	if base := cmp.Or(origin, upstream, c.defaultBranch("refs/heads/")); base != "" {
		return base, nil
	}
	_, err := c.Resolve("HEAD")
	return "", cmp.Or[error](err, fault.Usagef("cannot tell the base branch: there is no origin/HEAD, main or master").
		Hintf("name it with --base; a clone of one branch needs `git fetch origin main:main` first"))
}

// defaultBranch returns the shortest safe name of the likeliest ref under a prefix, or "".
func (c *Clone) defaultBranch(prefix string) string {
	refs := c.answer("for-each-ref", "--format=%(refname)", prefix)
	for _, name := range []string{"HEAD", "main", "master", "trunk", "develop", c.Config("init.defaultBranch")} {
		if strings.Contains(refs+"\n", prefix+name+"\n") {
			return c.answer("rev-parse", "--abbrev-ref=strict", prefix+name)
		}
	}
	return ""
}

// leftLater reports whether HEAD shares all with one ref that it does with another, and more.
func (c *Clone) leftLater(one, other string) bool {
	later, earlier := c.answer("merge-base", "HEAD", one), c.answer("merge-base", "HEAD", other)
	return later != earlier && earlier != "" && c.answer("merge-base", later, earlier) == earlier
}

// Log returns the messages of HEAD's commits since another, oldest first, without merges.
func (c *Clone) Log(since string) ([]string, error) {
	out, err := c.ask("log", "-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B", since+"..HEAD", "--")
	return strings.FieldsFunc(out, func(r rune) bool { return r == 0 }), err
}
