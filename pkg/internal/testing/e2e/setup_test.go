package e2e

import (
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/testing/githubtest"
)

func init() {
	define(map[string]verb{
		"new-checkout": (*world).newCheckout, "sign-in": (*world).signIn, "paste": (*world).paste, "ends": (*world).ends,
		"add-ruleset": (*world).addRuleset, "blocks": (*world).blocks, "say-file": (*world).sayFile, "hook": (*world).hook,
		"token-of": (*world).tokenOf, "mark-ready": (*world).markReady,
	})
}

// new-checkout NAME DIR: create a repository with no files, and clone it. Its
// remote is the fake's address; pushes, which the fake does not serve, go to its directory.
func (w *world) newCheckout(ts *testscript.TestScript, _ bool, args []string) {
	w.repo = w.gh.NewRepo(args[0])
	ts.Check(ts.Exec("git", "clone", "-q", w.repo.Dir, args[1]))
	ts.Check(ts.Exec("git", "-C", args[1], "remote", "set-url", "origin", w.repo.GitURL))
	ts.Check(ts.Exec("git", "-C", args[1], "remote", "set-url", "--push", "origin", w.repo.Dir))
}

// sign-in LOGIN: give the terminal that person's token, and send all that the real
// gh sends to the fake, through a socket.
func (w *world) signIn(ts *testscript.TestScript, _ bool, args []string) {
	dir := must(os.MkdirTemp("", "gh")) // a socket's path must be short
	socket := filepath.Join(dir, "socket")
	server := &http.Server{Handler: w.gh}
	go server.Serve(must(net.Listen("unix", socket))) //nolint:errcheck // it ends with Close
	ts.Defer(func() { _, _ = server.Close(), os.RemoveAll(dir) })
	ts.Check(os.WriteFile(filepath.Join(dir, "config.yml"), []byte("http_unix_socket: "+socket+"\n"), 0o600))
	ts.Setenv("GH_CONFIG_DIR", dir)
	ts.Setenv("GH_SERVER", strings.TrimPrefix(w.gh.URL, "http://"))
	ts.Setenv("GH_NO_UPDATE_NOTIFIER", "1")
	token := w.gh.UserToken(args[0])
	ts.Setenv("GH_ENTERPRISE_TOKEN", token)
	ts.Setenv("GIT_CONFIG_COUNT", "1") // Git is signed in too
	ts.Setenv("GIT_CONFIG_KEY_0", "credential.helper")
	ts.Setenv("GIT_CONFIG_VALUE_0", "!printf 'username=x\\npassword="+token+"\\n' #")
}

// paste FILE STEP...: run the commands of those steps that `review init` printed there.
// Whatever asks is given a secret. With !, one of them must fail.
func (w *world) paste(ts *testscript.TestScript, neg bool, args []string) {
	script := []string{"set -o pipefail"}
	for _, number := range args[1:] {
		step := regexp.MustCompile(`(?m)^` + number + `\. .*\n((?: {5}.+\n)+)`).FindStringSubmatch(ts.ReadFile(args[0]))
		if step == nil {
			ts.Fatalf("there is no step %s", number)
		}
		for command := range strings.Lines(strings.ReplaceAll(step[1], "&&\n", "&&")) {
			script = append(script, "{ "+command+"} <<< a-secret || exit")
		}
	}
	if err := ts.Exec("bash", "-c", strings.Join(script, "\n")); (err != nil) != neg {
		ts.Fatalf("the steps ended with %v", err)
	}
}

// ends CODE PROGRAM ARG...: run a program, and expect that exit code.
func (w *world) ends(ts *testscript.TestScript, _ bool, args []string) {
	w.requestsBefore = len(w.model.Requests())
	err, code := ts.Exec(args[1], args[2:]...), 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if err != nil || strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s (%v)", code, args[0], err)
	}
}

// add-ruleset FILE: create the ruleset, with this server's id for Actions.
func (w *world) addRuleset(ts *testscript.TestScript, _ bool, args []string) {
	w.repo.AddRuleset(strings.ReplaceAll(ts.ReadFile(args[0]), "15368", strconv.Itoa(githubtest.ActionsAppID)))
}

// token-of FILE JOB: give the review's job the permissions that a script's own workflow declares.
func (w *world) tokenOf(ts *testscript.TestScript, _ bool, args []string) {
	w.token = w.repo.JobToken(declared(must(filepath.Rel(project, ts.MkAbs(args[0]))), args[1]))
}

// mark-ready: end the draft, and start no run, as under a ruleset's required workflow.
func (w *world) markReady(*testscript.TestScript, bool, []string) { w.pull.SetDraft(false) }

// blocks FILE: save a Markdown file's code blocks as $WORK/block-1 and so on, and print their number.
func (w *world) blocks(ts *testscript.TestScript, _ bool, args []string) {
	found := regexp.MustCompile("(?ms)^```\\w+\n(.*?)^```$").FindAllStringSubmatch(ts.ReadFile(args[0]), -1)
	for i, m := range found {
		ts.Check(os.WriteFile(filepath.Join(w.dir, fmt.Sprint("block-", i+1)), []byte(m[1]), 0o644))
	}
	fmt.Fprintln(ts.Stdout(), len(found))
}

// say-file LOGIN FILE: comment with a file's text.
func (w *world) sayFile(ts *testscript.TestScript, _ bool, args []string) {
	w.say(ts, false, []string{args[0], ts.ReadFile(args[1])})
}

// hook: make the entry of our pre-commit definitions, which all must share, this checkout's Git hook for their stage.
func (w *world) hook(ts *testscript.TestScript, _ bool, _ []string) {
	var hooks []struct {
		Entry  string
		Stages []string
	}
	ts.Check(yaml.Unmarshal([]byte(ts.ReadFile(filepath.Join(project, ".pre-commit-hooks.yaml"))), &hooks))
	for _, hook := range hooks {
		if fmt.Sprint(hook) != fmt.Sprint(hooks[0]) {
			ts.Fatalf("%v differs from %v", hook, hooks[0])
		}
	}
	ts.Check(os.MkdirAll(ts.MkAbs(".git/hooks"), 0o755))
	ts.Check(os.WriteFile(ts.MkAbs(".git/hooks/"+hooks[0].Stages[0]), []byte("#!/bin/sh\n"+hooks[0].Entry+"\n"), 0o755))
}
