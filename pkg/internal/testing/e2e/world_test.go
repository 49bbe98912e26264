package e2e

import (
	"go/build"
	"os"
	"path/filepath"
	"testing"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// apiKey is long enough to derive a signing key from.
const apiKey = "scripted-model-key-0123456789abcdef0123456789"

// The file that every repository starts with, and the change that a new branch makes.
const (
	calcBefore = "package calc\n\n// Sum adds the values.\nfunc Sum(values []int) int {\n\ttotal := 0\n\tfor _, v := range values {\n\t\ttotal += v\n\t}\n\treturn total\n}\n"
	calcAfter  = calcBefore + "\n// Mean averages the values.\nfunc Mean(values []int) int {\n\treturn Sum(values) / len(values)\n}\n"
)

// A world is one GitHub with the repository org/app, one model and one runner.
// In it, "author" and "writer" can write, and "maintainer" can maintain.
type world struct {
	t     testing.TB
	dir   string
	gh    *githubtest.Server
	repo  *githubtest.Repo
	pull  *githubtest.Pull
	model *modeltest.Server
	script
	runner
	// comment is the last one that a person wrote.
	comment int64
}

func newWorld(dir string) *world {
	w := &world{dir: dir, gh: githubtest.New()}
	w.repo = w.gh.NewRepo("org/app")
	w.repo.Commit("main", "Add Sum", githubtest.Write("calc.go", calcBefore))
	for login, role := range map[string]review.Role{"author": review.RoleWrite, "writer": review.RoleWrite, "maintainer": review.RoleMaintain, "reader": review.RoleRead} {
		w.repo.SetRole(login, role)
	}
	w.model = modeltest.Start(w.answer)
	w.token = w.repo.JobToken(declared(".github/workflows/codex-review.yml", "review"))
	must(0, os.MkdirAll(filepath.Join(dir, "home"), 0o755))
	return w
}

func (w *world) close() {
	w.model.Close()
	w.gh.Close()
}

// environment points every address at loopback. The engine is the one that needs
// no program, until a script asks for another.
func (w *world) environment() []string {
	return []string{
		"PATH=" + filepath.Dir(binary) + ":/usr/local/bin:/usr/bin:/bin", "HOME=" + filepath.Join(w.dir, "home"),
		"PROJECT=" + project, "TESTBED=" + testbed.Dir(), "MODEL=" + w.model.URL, "SERVER=" + w.gh.URL, "GOROOT=" + build.Default.GOROOT,
		"GOPROXY=off", "NPM_CONFIG_REGISTRY=" + w.gh.URL + "/no-registry",
		"GIT_AUTHOR_NAME=author", "GIT_AUTHOR_EMAIL=author@example.com", "GIT_COMMITTER_NAME=author", "GIT_COMMITTER_EMAIL=author@example.com",
		"INPUT_ENGINE=openai", "INPUT_API_KEY=" + apiKey, "INPUT_BASE_URL=" + w.model.URL, "INPUT_ANTHROPIC_BASE_URL=" + w.model.URL,
		"INPUT_MIN_FREE_BYTES=0", "INPUT_TIMEOUT=2m",
	}
}
