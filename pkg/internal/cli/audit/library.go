package audit

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/git/object"
	"github.com/org/review/pkg/internal/github"
)

// maxCallDepth is the most levels of workflows that GitHub runs, the caller's included.
const maxCallDepth = 10

// A location is where a workflow's file is. With a path alone, it is among the files under audit.
type location struct{ repository, path, ref string }

func (l location) String() string {
	if l.repository == "" {
		return l.path
	}
	return strings.TrimSuffix(l.repository+"/"+l.path+"@"+l.ref, "@")
}

var remoteCall = regexp.MustCompile(`^(\w[\w-]*/\.*[\w-][\w.-]*)/([^@]+)@(\S+)$`)

// callee returns what a job's `uses` names, in the file at this location.
func (l location) callee(uses string) (location, error) {
	uses = strings.TrimSpace(uses)
	if strings.HasPrefix(uses, "./") || strings.HasPrefix(uses, "$/") {
		return location{l.repository, uses[2:], l.ref}, nil
	}
	m := remoteCall.FindStringSubmatch(uses)
	if m == nil {
		return location{}, fault.New("%q names no workflow", uses).Hintf("write it as OWNER/NAME/%s/FILE@REF", workflowDir)
	}
	return location{m[1], m[2], m[3]}, nil
}

// A library is what many repositories share. It keeps only what was read, so that one
// failed request does not leave all later repositories unknown.
type library struct {
	workflows     map[location]*workflow
	organizations map[string][]github.Listed
	actionsApp    int64
}

// open prepares to read a repository on the auditor's server. done removes what was downloaded.
func (a *Auditor) open(name, checkout string) (repo *git.Repo, done func(), err error) {
	dir, err := os.MkdirTemp(a.Scratch, "git-")
	if err != nil {
		return nil, nil, err
	}
	at := a.Server
	at.Name = name
	if repo, err = git.Open(git.Remote{URL: at.GitURL(), Token: at.Token, Dir: dir, Checkout: checkout}); err != nil {
		return nil, nil, err
	}
	return repo, func() { _, _ = repo.Close(), os.RemoveAll(dir) }, nil // the caller removes Scratch
}

// workflowAt reads a workflow from the server.
func (a *Auditor) workflowAt(ctx context.Context, at location) (*workflow, error) {
	if w := a.library.workflows[at]; w != nil {
		return w, nil
	}
	repo, done, err := a.open(at.repository, "")
	if err != nil {
		return nil, err
	}
	defer done()
	file, err := readAt(ctx, repo, at)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fault.New("there is no %s: %w", at, fs.ErrNotExist).Hintf("correct its path and ref")
	} else if err != nil {
		return nil, fault.New("cannot read %s: %w", at, err).Hintf("check its name, and run the audit with a token that can read %s", at.repository)
	}
	w, err := parseWorkflow(at, file.Data)
	a.library.workflows[at] = w
	return w, err
}

func readAt(ctx context.Context, repo *git.Repo, at location) (git.File, error) {
	commit := strings.ToLower(at.ref)
	if _, whole := object.ParseID(commit); !whole {
		// To GitHub, a tag comes before a branch of the same name.
		names := []string{"refs/tags/" + at.ref, "refs/heads/" + at.ref, cmp.Or(at.ref, "HEAD")}
		refs, err := repo.Refs(ctx, names...)
		if commit = cmp.Or(refs[names[0]], refs[names[1]], refs[names[2]]); err != nil || commit == "" {
			return git.File{}, cmp.Or(err, fs.ErrNotExist)
		}
	}
	if err := repo.Fetch(ctx, commit); err != nil {
		return git.File{}, err
	}
	return repo.ReadFile(ctx, commit, at.path, maxFileBytes)
}

func (a *Auditor) repositories(ctx context.Context, organization string) (listed []github.Listed, err error) {
	key := strings.ToLower(organization)
	if a.library.organizations[key] == nil {
		options := a.Options
		options.APIURL, options.Token = a.Server.APIURL, a.Server.Token
		a.library.organizations[key], err = github.Repositories(ctx, options, organization)
	}
	return a.library.organizations[key], err
}

// requiredWorkflow reads the workflow that a rule names, as the rule starts it.
func (a *Auditor) requiredWorkflow(ctx context.Context, in github.Settings, rule github.RequiredWorkflow) (*workflow, error) {
	at := location{in.FullName, rule.Path, cmp.Or(rule.SHA, rule.Ref)}
	if rule.RepositoryID != in.ID {
		// A rule has only the repository's id, and no documented call takes one.
		organization, _, _ := strings.Cut(in.FullName, "/")
		listed, err := a.repositories(ctx, organization)
		if err != nil {
			return nil, err
		}
		i := slices.IndexFunc(listed, func(l github.Listed) bool { return l.ID == rule.RepositoryID })
		if i < 0 {
			return nil, fault.New("it is in repository %d, which this token does not see in %s", rule.RepositoryID, organization).
				Hintf("run the audit with a token that can read that repository; if it is another organisation's, check there that the workflow runs the review")
		}
		at.repository = listed[i].FullName
	}
	w, err := a.workflowAt(ctx, at)
	if err != nil {
		return nil, err
	}
	started := *w
	started.On, started.rule = w.On.asRequired(), rule
	return &started, nil
}

// followCalls adds to f.called what a workflow calls, and what those call in turn.
func (a *Auditor) followCalls(ctx context.Context, f *facts, w *workflow) {
	for _, j := range w.Jobs {
		at, err := w.callee(j.Uses)
		if _, known := f.called[at]; err != nil || known {
			continue
		}
		called := a.reusableWorkflow(ctx, f, at)
		if f.called[at] = called; called.err == nil {
			a.followCalls(ctx, f, called.value)
		}
	}
}

func (a *Auditor) reusableWorkflow(ctx context.Context, f *facts, at location) (called fact[*workflow]) {
	// GitHub runs no more than 50 for one caller. This only bounds the audit's work.
	const most = 500
	switch i := slices.IndexFunc(f.workflows, func(w *workflow) bool { return w.location == at }); {
	case len(f.called) >= most:
		called.err = fault.New("the workflows call more than %d others", most).Hintf("check there that it runs the review")
	case at.repository != "":
		called = learn(a.workflowAt(ctx, at))
	case i < 0:
		called.err = fault.New("there is no valid %s", at).Hintf("add it, or correct the path")
	default:
		called.value = f.workflows[i]
	}
	if called.err == nil && !called.value.On.has(workflowCall) {
		return fact[*workflow]{err: fault.New("%s cannot be called", at).Hintf("add workflow_call to its `on`")}
	}
	return called
}
