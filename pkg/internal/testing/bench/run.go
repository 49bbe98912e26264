package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

var proxyAddress = regexp.MustCompile(`base_url="[^"]*"`)

// runRows times bin/review on a small pull request, against the two Codex command
// lines that it starts, run by themselves on the same files and prompts.
func runRows(b *bench) []row {
	binary, err := filepath.Abs("bin/review")
	b.check(err)
	codex := testbed.Codex()
	if codex == "" {
		b.Fatalf("the real Codex is not fetched; run `make bench`")
	}
	first := b.TempDir()
	var seen invocation
	var once sync.Once
	model := modeltest.Start(func(r modeltest.Request) modeltest.Reply {
		once.Do(func() { seen = b.observe(first) })
		return modeltest.Honest(r, modeltest.Approval())
	})
	defer model.Close()
	gh := githubtest.New()
	defer gh.Close()
	repo := gh.NewRepo("org/app")
	repo.SetRole("author", review.RoleWrite)
	repo.Commit("main", "Start", githubtest.Write("a.go", "package a\n"))

	branch, requests := "feature", 0
	ours := func(dir string) sample {
		branch += "x" // a new pull request each time, so that nothing is reused
		repo.Commit(branch, "Change", githubtest.Write("a.go", "package a\n\nvar A = 1\n"))
		run := repo.StartRun(repo.Open(githubtest.NewPull{Branch: branch}).Event("pull_request", "opened"), githubtest.Workflow{})
		cmd := exec.Command(binary, "run")
		cmd.Env = append(repo.Env(run, dir), "PATH="+os.Getenv("PATH"), "HOME="+dir, "INPUT_ENGINE_PATH="+codex,
			"INPUT_BASE_URL="+model.URL, "INPUT_API_KEY=a-made-up-key-for-the-scripted-model", "INPUT_MIN_FREE_BYTES=0",
			"INPUT_GITHUB_TOKEN="+repo.JobToken(githubtest.Permissions{"contents": "read", "pull-requests": "write"}))
		gh.ClearLog()
		s := b.time(cmd)
		requests = len(gh.Requests())
		return s
	}
	ours(first)
	var prompts []string
	for _, r := range model.Requests() {
		prompts = append(prompts, r.Prompt)
	}
	if prompts = slices.Compact(prompts); len(prompts) != 2 || seen.args == nil {
		b.Fatalf("the run's two Codex commands were not seen; this suite needs Linux's /proc")
	}
	results := b.race(ours, func(dir string) sample {
		return b.time(seen.command(prompts[0], model.URL, dir), seen.command(prompts[1], model.URL, dir))
	})
	return []row{
		{"a whole run, small pull request", results[0].String(), results[1].String(), results[0].over(results[1]), 1.1, 1.5, ""},
		{"GitHub API requests, first review", "", "", float64(requests), 10, 15, " requests"},
	}
}

// An invocation is a Codex command line and its environment, moved to a copy of its files.
type invocation struct{ args, env []string }

// observe finds the Codex that runs below a directory, while it waits for the model.
func (b *bench) observe(dir string) (seen invocation) {
	copied := b.TempDir()
	read := func(path string) []string {
		data, _ := os.ReadFile(path) // a process may end at any time
		return strings.Split(strings.TrimSuffix(strings.ReplaceAll(string(data), dir, copied), "\x00"), "\x00")
	}
	processes, _ := filepath.Glob("/proc/[0-9]*")
	for _, process := range processes {
		if args := read(process + "/cmdline"); len(args) > 1 && args[1] == "exec" && strings.Contains(strings.Join(args, " "), copied) {
			seen = invocation{args, read(process + "/environ")}
		}
	}
	_ = exec.Command("cp", "-R", dir+"/.", copied).Run() // Codex's own scratch files come and go meanwhile
	return seen
}

// command goes straight to the model. Like a run's, its Codex home starts empty.
func (in invocation) command(prompt, model, home string) *exec.Cmd {
	cmd := exec.Command(in.args[0])
	for _, arg := range in.args[1:] {
		cmd.Args = append(cmd.Args, proxyAddress.ReplaceAllLiteralString(arg, `base_url="`+model+`"`))
	}
	cmd.Env, cmd.Stdin = append(slices.Clone(in.env), "CODEX_HOME="+home), strings.NewReader(prompt)
	cmd.Dir = in.args[slices.Index(in.args, "--cd")+1]
	return cmd
}
