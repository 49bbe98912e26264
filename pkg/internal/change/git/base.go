package git

import (
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
)

// DefaultBase names the branch that work here is probably meant for, in a form
// that Resolve takes: origin's default branch, or upstream's if the work left that
// one later, as it does in a fork that lags; without either, a local one.
func (r *Repo) DefaultBase() (string, error) {
	origin, upstream := r.defaultBranch("refs/remotes/origin/"), r.defaultBranch("refs/remotes/upstream/")
	ref := origin
	if origin == "" || upstream != "" && r.leftLater(upstream, origin) {
		ref = upstream
	}
	if ref == "" {
		ref = r.defaultBranch("refs/heads/")
	}
	if ref == "" {
		if _, err := r.named("HEAD"); err != nil {
			return "", err
		}
		return "", fault.Usagef("cannot tell the base branch: there is no origin/HEAD, main or master").
			Hintf("name it with --base; a clone of one branch needs `git fetch origin main:main` first")
	}
	short := strings.TrimPrefix(strings.TrimPrefix(ref, "refs/remotes/"), "refs/heads/")
	if r.fullName(short) != ref {
		return ref, nil // a tag has the same short name
	}
	return short, nil
}

// defaultBranch returns the full name of the likeliest ref under a prefix, or "".
func (r *Repo) defaultBranch(prefix string) string {
	refs := []string{r.dir.Target(prefix + "HEAD")}
	for _, name := range []string{"main", "master", "trunk", "develop", r.dir.Config()["init.defaultbranch"]} {
		refs = append(refs, prefix+name)
	}
	for _, ref := range refs {
		if _, ok := r.dir.Ref(ref); ok {
			return ref
		}
	}
	return ""
}

// leftLater reports whether HEAD shares all with one ref that it does with another, and more.
func (r *Repo) leftLater(one, other string) bool {
	shared := func(a, b string) string {
		a, _ = r.Resolve(a)
		b, _ = r.Resolve(b)
		base, _ := r.MergeBase(a, b) // "" after any error, which the review then meets itself
		return base
	}
	later, earlier := shared("HEAD", one), shared("HEAD", other)
	return later != earlier && shared(later, earlier) == earlier && earlier != ""
}
