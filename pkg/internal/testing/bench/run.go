package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/org/review/pkg/internal/testing/modeltest"
)

var proxyAddress = regexp.MustCompile(`base_url="[^"]*"`)

// runRows times bin/review on a small pull request, against the two Codex command
// lines that it starts, run by themselves on the same files and prompts.
func runRows(b *bench) []row {
	first := b.TempDir()
	var seen invocation
	var once sync.Once
	r := b.newReviews("bin/review", func(q modeltest.Request) modeltest.Reply {
		once.Do(func() { seen = b.observe(first) })
		return approving(q)
	})
	defer r.close()
	requests := 0
	ours := func(dir string) sample {
		s := r.run(dir, smallChange)
		requests = len(r.gh.Requests())
		return s
	}
	ours(first)
	var prompts []string
	for _, q := range r.model.Requests() {
		prompts = append(prompts, q.Prompt)
	}
	if prompts = slices.Compact(prompts); len(prompts) != 2 || seen.args == nil {
		b.Fatalf("the run's two Codex commands were not seen; this suite needs Linux's /proc")
	}
	contenders := []func(string) sample{ours, func(dir string) sample {
		return b.time(seen.command(prompts[0], r.model.URL, dir), seen.command(prompts[1], r.model.URL, dir))
	}}
	if b.released != "" {
		earlier := b.newReviews(b.released, approving)
		defer earlier.close()
		contenders = append(contenders, func(dir string) sample { return earlier.run(dir, smallChange) })
	}
	results := b.race(contenders...)
	baseline := results[1].String()
	if b.released != "" {
		baseline += ", released " + results[2].String()
	}
	return []row{
		{"a whole run, small pull request", results[0].String(), baseline, results[0].over(results[1]), 1.1, 1.5, ""},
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
