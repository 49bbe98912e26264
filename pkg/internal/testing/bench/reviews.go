package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// reviews runs a binary on new pull requests of the fake GitHub, with the real Codex and a scripted model.
type reviews struct {
	*bench
	binary string
	model  *modeltest.Server
	gh     *githubtest.Server
	repo   *githubtest.Repo
	opened int
}

func approving(r modeltest.Request) modeltest.Reply { return modeltest.Honest(r, modeltest.Approval()) }

func (b *bench) codex() string {
	path := testbed.Codex()
	if path == "" {
		b.Fatalf("the real Codex is not fetched; run `make bench`")
	}
	return path
}

func (b *bench) newReviews(binary string, script modeltest.Script) *reviews {
	binary, err := filepath.Abs(binary)
	b.check(err)
	r := &reviews{bench: b, binary: binary, model: modeltest.Start(script), gh: githubtest.New()}
	r.repo = r.gh.NewRepo("org/app")
	r.repo.SetRole("author", review.RoleWrite)
	r.repo.Commit("main", "Start", githubtest.Write("a.go", "package a\n"))
	return r
}

func (r *reviews) close() {
	r.model.Close()
	r.gh.Close()
}

// run reviews a pull request that writes the files. It is a new one each time, so that nothing is reused.
func (r *reviews) run(dir string, files map[string]string) sample {
	r.opened++
	branch := fmt.Sprint("feature-", r.opened)
	var edits []githubtest.Edit
	for name, content := range files {
		edits = append(edits, githubtest.Write(name, content))
	}
	r.repo.Commit(branch, "Change", edits...)
	return r.review(dir, r.repo.Open(githubtest.NewPull{Branch: branch}), "opened")
}

// review runs the binary on an event of a pull request. Results are signed with a key that it derives from the API key.
func (r *reviews) review(dir string, pull *githubtest.Pull, action string) sample {
	run := r.repo.StartRun(pull.Event("pull_request", action), githubtest.Workflow{})
	cmd := exec.Command(r.binary, "run")
	cmd.Env = append(r.repo.Env(run, dir), "PATH="+os.Getenv("PATH"), "HOME="+dir, "INPUT_ENGINE_PATH="+r.codex(),
		"INPUT_BASE_URL="+r.model.URL, "INPUT_API_KEY=a-made-up-key-for-the-scripted-model", "INPUT_MIN_FREE_BYTES=0",
		"GOPROXY=off", "NPM_CONFIG_REGISTRY="+r.model.URL, // so that no dependency's source is downloaded
		"INPUT_GITHUB_TOKEN="+r.repo.JobToken(githubtest.Permissions{"contents": "read", "pull-requests": "write"}))
	r.gh.ClearLog()
	return r.time(cmd)
}

// smallChange adds two lines.
var smallChange = map[string]string{"a.go": "package a\n\nvar A = 1\n"}
