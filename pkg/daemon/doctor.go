package daemon

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/scrub"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/base/workspace"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	action "github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/daemon/config"
	"github.com/org/review/pkg/internal/daemon/governor"
	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// maxSkew is how far this host's clock may be from GitHub's.
const maxSkew = time.Minute

type doctorCommand struct{}

// An examination is the checks of one host.
type examination struct {
	console
	*config.Settings
	config.Credentials
	root   *workspace.Root
	failed int
}

func (doctorCommand) Run(ctx context.Context, c console) error {
	s, err := c.settings()
	if err != nil {
		return err
	}
	e := &examination{console: c, Settings: s}
	secrets, state := e.check("secrets", e.secrets), e.check("state", e.state)
	if state {
		defer e.root.Remove() //nolint:errcheck // the next run removes what resists
	}
	if secrets && state {
		e.check("token", func() (string, error) { return e.token(ctx) })
		for i, name := range s.Repositories {
			e.check(string(name), func() (string, error) { return e.repository(ctx, string(name), e.root.Path(fmt.Sprint("git-", i))) })
		}
		e.check("engines", func() (string, error) { return e.engines(ctx, e.Full) })
		e.check("economy engines", func() (string, error) { return e.engines(ctx, e.Economy) })
	}
	if e.failed > 0 {
		return fault.New("%s failed", text.Count(e.failed, "check")).Hintf("follow the hints above, and run `reviewd doctor` again")
	}
	return nil
}

func (e *examination) check(name string, look func() (string, error)) bool {
	found, err := look()
	word := "ok  "
	if err != nil {
		word, found = "FAIL", strings.Join(render.Fault(fault.From(err)), "\n    ")
		e.failed++
	}
	e.say("%s %s: %s", word, name, scrub.New(e.Full.Secrets()...).Text(found))
	return err == nil
}

func (e *examination) secrets() (_ string, err error) {
	if e.Credentials, err = e.Settings.Credentials(); err != nil {
		return "", err
	}
	if exposed := e.Exposed(); len(exposed) > 0 {
		return "", fault.New("other users can read or write %s", strings.Join(exposed, ", ")).Hintf("run chmod 600 on it")
	}
	return "readable, by this user alone", nil
}

func (e *examination) state() (string, error) {
	db, err := store.Open(string(e.StateDir))
	if err != nil {
		return "", err
	}
	defer db.Close()
	if err := db.Check(); err != nil {
		return "", err
	}
	if err := os.MkdirAll(e.WorkDir(), 0o700); err != nil {
		return "", err
	}
	e.root, err = workspace.Create(e.WorkDir(), workspace.Options{MinFreeBytes: int64(e.Full.MinFreeBytes), Owner: "reviewd doctor"})
	return string(e.StateDir) + " can be written and has room, and its database is sound", err
}

func (e *examination) client(repository string) (*github.Client, error) {
	return github.New(github.Options{APIURL: string(e.APIURL), Token: string(e.Full.GitHubToken), Repository: repository, MaxWait: time.Second})
}

func (e *examination) token(ctx context.Context) (string, error) {
	gh, err := e.client(string(e.Repositories[0]))
	if err != nil {
		return "", err
	}
	self, err := gh.Viewer(ctx)
	if skew := time.Until(gh.Now()).Abs(); err == nil && skew > maxSkew {
		err = fault.New("this host's clock is %s from GitHub's", skew.Round(time.Second)).Hintf("turn on time synchronisation; the budget's windows depend on it")
	}
	return "it posts as " + text.Line(self.Login) + ", and the clocks agree", err
}

func (e *examination) repository(ctx context.Context, name, scratch string) (string, error) {
	gh, err := e.client(name)
	if err != nil {
		return "", err
	}
	found, err := gh.Repository(ctx)
	if err != nil {
		return "", err
	}
	if _, err := gh.UpdatedSince(ctx, time.Now()); err != nil {
		return "", err
	}
	repo, err := git.Open(git.Remote{URL: string(e.ServerURL) + "/" + name + ".git", Token: string(e.Full.GitHubToken), Dir: scratch})
	if err != nil {
		return "", err
	}
	defer repo.Close()
	branch := "refs/heads/" + found.DefaultBranch
	refs, err := repo.Refs(ctx, branch)
	said := fmt.Sprintf("its pull requests can be read, and Git has %s at %s", text.Line(found.DefaultBranch), review.Short(refs[branch]))
	if err != nil || refs[branch] == "" {
		return said, err
	}
	reader := extends.On(string(e.ServerURL), string(e.Full.GitHubToken), e.Full.Reviewing)
	reader.Scratch = e.root.Path()
	c, err := prepare.Configure(ctx, repo, e.Full.Reviewing, refs[branch], reader)
	for _, shared := range c.Shared {
		said += text.Line(", with the policy " + shared.Source + " at " + review.Short(shared.Commit))
	}
	return said, err
}

func (e *examination) engines(ctx context.Context, in action.Inputs) (string, error) {
	names, err := governor.Preflight(ctx, in, e.root.Path("engines"), e.env)
	return fmt.Sprintf("%v can start", names), err
}
