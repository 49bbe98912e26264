// Package extends reads a shared policy: config.yml, policy.md and each <pass>.md
// in a directory of another repository.
//
// A [Reader] resolves a source to a commit, copies the few files into a [Policy], and
// keeps nothing on disk. Package prepare lays that policy under or over the repository's.
package extends

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/change/git/wire"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

// maxBytes bounds a policy's files together, since they are held in memory.
const maxBytes = 16 << 20

// AboutTheRepository tells the Markdown files that instruct no reviewer. Editing one must
// not have every open pull request of an organisation reviewed again.
func AboutTheRepository(name string) bool {
	return strings.EqualFold(name, "README.md") ||
		slices.Contains([]string{"CHANGELOG.md", "LICENSE.md", "CONTRIBUTING.md", "CODE_OF_CONDUCT.md", "SECURITY.md", "SUPPORT.md", "AGENTS.md", "CLAUDE.md"}, name)
}

// Holds reports whether a file of that name, in a shared policy's directory, is part of it.
func Holds(name string) bool {
	return name == config.FileName || path.Ext(name) == ".md" && !AboutTheRepository(name)
}

// Passing reports whether a failure to read says nothing of the policy, as when the server is down.
func Passing(err error) bool {
	_, outage := errors.AsType[wire.OutageError](err)
	return outage || fault.From(err).Kind != ""
}

// An InvalidError is a shared config.yml that does not parse. Its text quotes the file.
type InvalidError struct{ error }

func (e InvalidError) Unwrap() error { return e.error }

// A Server is the one GitHub that shared policies are read from.
type Server struct {
	URL string
	// Token is the one that reads them, or "".
	Token string
	// TokenHint says how to give one that can.
	TokenHint string
}

// A Reader reads shared policies.
type Reader struct {
	// Server is called only if there is one to read.
	Server func(context.Context) (Server, error)
	// Scratch takes a bare repository for the time of a read. "" is the system's temporary directory.
	Scratch  string
	MaxBytes int64
	// At has commits that take the place of their sources' refs.
	At []review.SharedPolicy
	// Have lists policies that need not be read again.
	Have []Policy
}

// A Policy is a shared policy at one commit.
type Policy struct {
	review.SharedPolicy
	// Repository is OWNER/NAME, and Dir the directory in it, or "" for its root.
	Repository, Dir string
	Config          config.Layer
	// Names lists all that is in the directory, and Files has the policy's own, by name.
	Names []string
	Files map[string][]byte

	serverURL string
}

// Path names one of its files for a person.
func (p Policy) Path(name string) string { return path.Join(p.Repository, p.Dir, name) }

// URL is the page of one of its files.
func (p Policy) URL(name string) string {
	return p.serverURL + "/" + path.Join(p.Repository, "blob", p.Commit, p.Dir, name)
}

// Hash covers the policy's files, and nothing else of its repository.
func (p Policy) Hash() string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(p.Files)) {
		parts = append(parts, name, string(p.Files[name]))
	}
	return review.Hash(parts...)
}

// Read returns the policy that a source names. Its error is never a usage fault, which
// an override would pass: the policy that could not be read may forbid overrides.
func (r Reader) Read(ctx context.Context, source config.Source) (Policy, error) {
	if i := slices.IndexFunc(r.Have, func(p Policy) bool { return source.Is(config.Source(p.Source)) }); i >= 0 {
		return r.Have[i], nil
	}
	p, err := r.read(ctx, source)
	if err == nil {
		return p, nil
	}
	f := fault.From(fmt.Errorf("the shared policy %s cannot be read: %w", source, err))
	if f.Kind == fault.Usage {
		f.Kind = ""
	}
	return p, f
}

func (r Reader) read(ctx context.Context, source config.Source) (p Policy, err error) {
	server, err := r.Server(ctx)
	if err != nil {
		return p, err
	}
	scratch, err := os.MkdirTemp(r.Scratch, "shared-policy-")
	if err != nil {
		return p, err
	}
	defer os.RemoveAll(scratch)
	repository, _, _ := source.Parts()
	repo, err := git.Open(git.Remote{URL: server.URL + "/" + repository + ".git", Token: server.Token, Dir: scratch, MaxBytes: r.MaxBytes})
	if err != nil {
		return p, err
	}
	defer repo.Close()
	commit, err := r.resolve(ctx, repo, source)
	if _, refused := errors.AsType[wire.RefusalError](err); refused {
		err = fault.From(err).Hintf("check its name in extends; %s", server.TokenHint)
	}
	if err != nil {
		return p, err
	}
	p, err = At(ctx, repo, commit, source)
	p.serverURL = server.URL
	return p, err
}

// resolve fetches the commit that a source names.
func (r Reader) resolve(ctx context.Context, repo *git.Repo, source config.Source) (commit string, err error) {
	_, _, commit = source.Parts()
	if i := slices.IndexFunc(r.At, func(at review.SharedPolicy) bool { return source.Is(config.Source(at.Source)) }); i >= 0 {
		commit = r.At[i].Commit
	}
	if id, whole := object.ParseID(strings.ToLower(commit)); whole {
		commit = id.String()
	} else if commit, err = resolveRef(ctx, repo, commit); err != nil {
		return "", err
	}
	if err = repo.Fetch(ctx, commit); errors.Is(err, wire.ErrNotOnServer) {
		err = fault.New("it has no commit %s", review.Short(commit)).Hintf("correct what follows the @ in extends")
	}
	return commit, err
}

func resolveRef(ctx context.Context, repo *git.Repo, ref string) (string, error) {
	names := []string{"refs/heads/" + ref, "refs/tags/" + ref}
	if ref == "" || ref == "HEAD" || strings.HasPrefix(ref, "refs/heads/") || strings.HasPrefix(ref, "refs/tags/") {
		names = []string{cmp.Or(ref, "HEAD")}
	}
	refs, err := repo.Refs(ctx, names...)
	switch found := slices.Compact(slices.Collect(maps.Values(refs))); {
	case err != nil:
		return "", err
	case len(found) == 1:
		return found[0], nil
	case len(found) > 1:
		// Whoever may push a tag could otherwise stand in for a protected branch, or the reverse.
		return "", fault.New("it has both a branch and a tag %s", ref).Hintf("write @%s or @%s", names[0], names[1])
	case ref == "":
		return "", fault.New("its default branch has no commit").Hintf("push the policy there")
	}
	return "", fault.New("it has no branch or tag %s", ref).Hintf("after the @, write a branch, a tag, or all 40 digits of a commit")
}

// At reads a shared policy from a repository that is at hand.
func At(ctx context.Context, repo *git.Repo, commit string, source config.Source) (p Policy, err error) {
	p = Policy{SharedPolicy: review.SharedPolicy{Source: string(source), Commit: commit}, Files: map[string][]byte{}}
	p.Repository, p.Dir, _ = source.Parts()
	entries, err := p.locate(ctx, repo)
	if err != nil {
		return p, err
	}
	var wanted []git.Entry
	for _, e := range entries {
		name := path.Base(e.Path)
		p.Names = append(p.Names, name)
		switch ours := Holds(name); {
		case name == "config.yaml" && !slices.ContainsFunc(entries, named(config.FileName)):
			return p, fault.New("%s is not read", p.Path(name)).Hintf("rename it to %s", config.FileName)
		case ours && !e.IsFile():
			return p, fault.New("%s is not a regular file", p.Path(name)).Hintf("make it one; links are never followed")
		case ours:
			wanted = append(wanted, e)
		}
	}
	total := int64(0)
	if err := repo.ReadAll(ctx, wanted, maxBytes, func(f git.File) error {
		if total += f.Size; total > maxBytes {
			return fault.New("its files are larger than %s together", config.Size(maxBytes)).Hintf("give the policy a directory of its own")
		}
		p.Files[path.Base(f.Path)] = f.Data
		return nil
	}); err != nil {
		return p, err
	}
	if p.Config, err = config.ParseLayer(p.Path(config.FileName), p.Files[config.FileName]); err != nil {
		return p, InvalidError{err}
	}
	if p.Config.Extends != "" {
		return p, fault.New("%s has an extends of its own, and a shared policy cannot extend another", p.Path(config.FileName)).
			Hintf("remove it there; to have two, give one as the input extends, and the other as the key")
	}
	return p, nil
}

func named(names ...string) func(git.Entry) bool {
	return func(e git.Entry) bool { return slices.Contains(names, path.Base(e.Path)) }
}

// locate lists the policy's directory. That must have one of the two main files, or a
// slip in its name could drop every rule in silence.
func (p *Policy) locate(ctx context.Context, repo *git.Repo) ([]git.Entry, error) {
	dirs, where := []string{p.Dir}, "in "+p.Dir
	if p.Dir == "" {
		dirs, where = []string{"", config.DefaultPolicyDir}, "at its root or in "+config.DefaultPolicyDir
	}
	for _, p.Dir = range dirs {
		entries, err := repo.List(ctx, p.Commit, p.Dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if slices.ContainsFunc(entries, named(config.FileName, config.ProjectPrompt)) {
			return entries, nil
		}
	}
	return nil, fault.New("it has neither %s nor %s %s", config.FileName, config.ProjectPrompt, where).
		Hintf("name the directory that holds one of them, as OWNER/NAME/DIR")
}
