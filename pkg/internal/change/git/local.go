package git

import (
	"cmp"
	"errors"
	"regexp"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git/dotgit"
	"github.com/org/review/pkg/internal/change/git/object"
)

var (
	// ErrNoCheckout says that a directory holds no checkout of any commit.
	ErrNoCheckout = errors.New("no checkout")
	// ErrNoRepository is wrapped by the fault for a directory that is outside every repository.
	ErrNoRepository = errors.New("is not in a Git repository")
	// ErrUnborn is wrapped by the fault for a HEAD whose branch has no commit yet.
	ErrUnborn = errors.New("the current branch has no commit yet")
)

// OpenLocal opens the repository that contains dir, only ever to read it; for ".",
// GIT_DIR and GIT_WORK_TREE come first. The methods in this file, DefaultBase, MergeBase
// and Worktree are for such a repository alone.
func OpenLocal(dir string) (*Repo, error) {
	found, err := dotgit.Find(dir)
	if errors.Is(err, dotgit.ErrNone) {
		return nil, fault.Usagef("%s %w", dir, ErrNoRepository).Hintf("run this in a clone, or name its directory")
	} else if _, explained := errors.AsType[*fault.Error](err); explained {
		return nil, err
	} else if err != nil {
		return nil, fault.Usagef("cannot open the repository: %w", err).Hintf("name a directory of a clone")
	}
	return local(found), nil
}

func local(dir *dotgit.Dir) *Repo {
	r := &Repo{dir: dir}
	r.disk = dir.Objects(&r.cache)
	return r
}

// CheckoutHead returns the commit that is checked out at dir itself, with its
// true parents even in a shallow clone, or else ErrNoCheckout.
func CheckoutHead(dir string) (Commit, error) {
	found, err := dotgit.At(dir)
	if dir == "" || errors.Is(err, dotgit.ErrNone) {
		return Commit{}, ErrNoCheckout
	} else if err != nil {
		return Commit{}, err
	}
	head, ok := found.Ref("HEAD")
	if !ok {
		return Commit{}, ErrNoCheckout
	}
	r := local(found)
	defer r.Close()
	return r.Commit(head.String())
}

// Root is the top of the working tree, or "" for a bare repository.
func (r *Repo) Root() string { return r.dir.Root }

// Branch is the current branch's short name, or "" if HEAD is detached.
func (r *Repo) Branch() string { return strings.TrimPrefix(r.dir.Target("HEAD"), "refs/heads/") }

// RemoteURL is a remote's address after url.*.insteadOf, or "" if there is none.
func (r *Repo) RemoteURL(name string) string {
	config := r.dir.Config()
	address := config["remote."+name+".url"]
	rewritten, longest := address, 0
	for key, prefix := range config {
		section, ok := strings.CutSuffix(key, ".insteadof")
		if ok && len(prefix) > longest && strings.HasPrefix(address, prefix) {
			rewritten, longest = strings.TrimPrefix(section, "url.")+address[len(prefix):], len(prefix)
		}
	}
	return rewritten
}

var (
	revisionStep = regexp.MustCompile(`^(?:\^\{(?:commit)?\}|([~^])(\d{0,9}))`)
	abbreviation = regexp.MustCompile(`^[0-9a-fA-F]{4,40}$`)
	upstreamMark = regexp.MustCompile(`(?i)@\{(u|upstream)\}$`)
)

// Resolve returns the commit that a revision names: a ref, a whole or
// abbreviated id, or a branch's @{upstream}, followed by any ~N and ^N.
func (r *Repo) Resolve(rev string) (string, error) {
	name, steps := rev, ""
	if i := strings.IndexAny(rev, "~^"); i >= 0 {
		name, steps = rev[:i], rev[i:]
	}
	id, err := r.named(name)
	if err != nil {
		return "", err
	}
	if id, err = r.peel(id); err != nil {
		return "", fault.Usagef("%.100q does not name a commit: %w", rev, err).Hintf("name a branch, a tag or a commit that has been fetched")
	}
	for steps != "" {
		step := revisionStep.FindStringSubmatch(steps)
		if step == nil {
			return "", unknownRevision(rev)
		}
		steps = steps[len(step[0]):]
		n, _ := strconv.Atoi(cmp.Or(step[2], "1"))
		if step[1] == "~" {
			id, err = r.ancestor(rev, id, n, 1)
		} else if step[1] == "^" && n > 0 {
			id, err = r.ancestor(rev, id, 1, n)
		}
		if err != nil {
			return "", err
		}
	}
	_, err = r.commit(id)
	return id.String(), err
}

func (r *Repo) ancestor(rev string, id ID, generations, parent int) (ID, error) {
	for range generations {
		c, err := r.commit(id)
		if err != nil {
			return id, err
		}
		if parent > len(c.Parents) {
			return id, fault.Usagef("%.100q does not exist: %.12s has no such parent", rev, id).Hintf("see `git log --graph`")
		}
		id = c.Parents[parent-1]
	}
	return id, nil
}

func (r *Repo) named(name string) (ID, error) {
	if id, ok := object.ParseID(name); ok {
		return id, nil
	}
	if id, ok := r.dir.Ref(r.fullName(name)); ok {
		return id, nil
	}
	if name == "HEAD" || name == "@" {
		return ID{}, fault.Usagef("%w", ErrUnborn).Hintf("make a first commit, to compare later work with")
	}
	var commits []ID
	if abbreviation.MatchString(name) {
		for _, id := range r.disk.WithPrefix(strings.ToLower(name)) {
			if _, err := r.peel(id); err == nil {
				commits = append(commits, id)
			}
		}
	}
	switch len(commits) {
	case 0:
		return ID{}, unknownRevision(name)
	case 1:
		return commits[0], nil
	}
	return ID{}, fault.Usagef("%d commits start with %s", len(commits), name).Hintf("give more digits")
}

// fullName finds the ref that a short name means, in Git's order, or "".
func (r *Repo) fullName(name string) string {
	if name == "@" {
		return "HEAD"
	}
	if mark := upstreamMark.FindString(name); mark != "" {
		return r.upstream(strings.TrimSuffix(name, mark))
	}
	for _, ref := range []string{name, "refs/" + name, "refs/tags/" + name, "refs/heads/" + name, "refs/remotes/" + name, "refs/remotes/" + name + "/HEAD"} {
		if _, ok := r.dir.Ref(ref); ok {
			return ref
		}
	}
	return ""
}

func (r *Repo) upstream(branch string) string {
	if branch == "" || branch == "HEAD" {
		branch = r.Branch()
	}
	config := r.dir.Config()
	remote, ref := config["branch."+branch+".remote"], config["branch."+branch+".merge"]
	if remote == "." || ref == "" {
		return ref
	}
	return "refs/remotes/" + remote + "/" + strings.TrimPrefix(ref, "refs/heads/")
}

// peel follows annotated tags to a commit.
func (r *Repo) peel(id ID) (ID, error) {
	for {
		o, err := r.get(id)
		if err != nil || o.Kind == object.CommitKind {
			return id, err
		}
		if o.Kind != object.TagKind {
			return id, errors.New("it is a " + o.Kind.String())
		}
		if id, err = object.ParseTag(o.Data); err != nil {
			return id, err
		}
	}
}

func unknownRevision(rev string) error {
	return fault.Usagef("no branch, tag or commit here is called %.100q", rev).
		Hintf("check the name, or fetch it first; ~N and ^N may follow it")
}
