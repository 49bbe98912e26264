// Package doctor checks whether this machine can run a review. It calls no model,
// unless it is asked to be [Doctor.Live].
//
// Each check goes through the code that a review would: it makes a run's root,
// opens the engines, reads the policy, and asks GitHub about the repository. So a
// failure has the words, and the fix, that the review's would have had.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/review"
)

// A Check is one result.
type Check struct {
	Name string
	// Found says what is so, if nothing failed.
	Found   string
	Failure *fault.Error
	// Skipped is set if there was nothing to check. Found then says why.
	Skipped bool
	// Warning is set if reviews will work, but not as well as they could. Found then says how.
	Warning bool
}

// A Doctor examines the machine for reviews with certain inputs.
type Doctor struct {
	// Inputs must have passed their Check.
	Inputs config.Reviewing
	GitHub host.Flags
	Dir    string
	// Live has each model review two small changes.
	Live bool
	Env  func(string) string
	// Log hears of slow steps, and Report of each check as it ends.
	Log    func(string)
	Report func(Check)
}

// Examine runs every check. One that fails stops no other.
func (d Doctor) Examine(ctx context.Context) {
	d.Report(d.configuration(ctx)) // the rest examine the inputs as config.yml leaves them
	d.Report(d.token(ctx))
	d.Report(d.disk())
	ready := d.engines(ctx)
	if d.Live {
		d.live(ctx, ready)
	}
}

func result(name string, err error, format string, args ...any) Check {
	if err == nil {
		return Check{Name: name, Found: fmt.Sprintf(format, args...)}
	}
	return Check{Name: name, Failure: fault.From(err)}
}

func skipped(name string, why error) Check {
	return Check{Name: name, Found: why.Error(), Skipped: true}
}

func (d Doctor) tempDir() string { return cmp.Or(d.Env("RUNNER_TEMP"), os.TempDir()) }

func (d Doctor) disk() Check {
	root, err := workspace.Create(d.tempDir(), workspace.Options{MinFreeBytes: int64(d.Inputs.MinFreeBytes), Owner: "review doctor"})
	if err == nil {
		err = root.Remove()
	}
	return result("disk", err, "%s can be written, and has the %s that min-free-bytes asks for", d.tempDir(), d.Inputs.MinFreeBytes)
}

// configuration reads the working tree, so that a mistake shows before it is merged.
func (d *Doctor) configuration(ctx context.Context) Check {
	const name = "config"
	repo, err := git.OpenLocal(d.Dir)
	if errors.Is(err, git.ErrNoRepository) {
		return skipped(name, err)
	} else if err != nil {
		return Check{Name: name, Failure: fault.From(err)}
	}
	defer repo.Close()
	commit, err := repo.Worktree(ctx)
	if err != nil {
		return Check{Name: name, Failure: fault.From(err)}
	}
	c, err := prepare.Configure(ctx, repo, d.Inputs, commit, extends.ForClone(d.Dir, d.GitHub, d.Inputs, d.Env))
	if err != nil {
		return Check{Name: name, Failure: fault.From(err)}
	}
	d.Inputs = c.Inputs
	var unfocused string
	if _, _, unfocused, err = c.Prompts(ctx, repo, commit); unfocused != "" {
		err = fault.New("pass %s has no focus", unfocused).Hintf("write what it should look for in %s", d.Inputs.PolicyPath(unfocused+".md"))
	}
	path := d.Inputs.PolicyPath(config.FileName)
	found := path + " is valid, and excludes " + text.Count(len(c.File.Exclude), "pattern")
	if _, missing := repo.Lookup(ctx, commit, path); missing != nil {
		found = "there is no " + path + ", so the defaults hold"
	}
	for _, shared := range c.Shared {
		found += ", with the policy " + shared.Source + " at " + review.Short(shared.Commit)
	}
	return result(name, err, "%s", strings.Join(append([]string{found}, c.File.Warnings...), "; but "))
}

func (d Doctor) token(ctx context.Context) Check {
	const name = "token"
	repo, err := host.Find(ctx, d.Dir, d.GitHub, d.Env)
	if err != nil && cmp.Or(d.GitHub.Repo, d.Env("GH_REPO")) == "" {
		return skipped(name, err) // `review local` needs no GitHub
	}
	if err = cmp.Or(err, repo.NeedToken()); err != nil {
		return Check{Name: name, Failure: fault.From(err)}
	}
	login, err := signIn(ctx, repo)
	if err != nil {
		err = fmt.Errorf("with the token from %s: %w", repo.TokenSource, err)
	}
	return result(name, err, "%s can read %s on %s, with the token from %s", login, repo.Name, repo.Host(), repo.TokenSource)
}

func signIn(ctx context.Context, repo host.Repository) (login string, err error) {
	client, err := repo.Client(github.Options{Timeout: 10 * time.Second, MaxWait: time.Second})
	if err != nil {
		return "", err
	}
	if _, err := client.Repository(ctx); err != nil {
		return "", err
	}
	viewer, err := client.Viewer(ctx)
	return viewer.Login, err
}
