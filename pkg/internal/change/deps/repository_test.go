package deps

import (
	"fmt"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// privateLibrary is org/lib, which the token can read, at two commits.
type privateLibrary struct {
	gh       *githubtest.Server
	repo     *githubtest.Repo
	old, now string
}

func newPrivateLibrary(t *testing.T) privateLibrary {
	t.Helper()
	l := privateLibrary{gh: githubtest.New()}
	t.Cleanup(l.gh.Close)
	l.repo = l.gh.NewRepo("org/lib")
	l.old = l.repo.Commit("main", "Add a limit", githubtest.Executable("limit.sh", "limit=10\n"), githubtest.Symlink("out", "/etc"))
	l.now = l.repo.Commit("main", "Raise it", githubtest.Executable("limit.sh", "limit=99\n"))
	return l
}

func (l privateLibrary) request(t *testing.T, before, after gittest.Files) Request {
	t.Helper()
	req := request(t, before, after)
	req.ServerURL, req.Token = l.gh.URL, l.gh.AppToken("reviewer", githubtest.Permissions{"contents": "read"})
	return req
}

func withSubmodule(address, commit string) gittest.Files {
	return gittest.Files{
		".gitmodules":     fmt.Sprintf("[submodule \"lib\"]\n\tpath = third_party/lib\n\turl = %s\n", address),
		"third_party/lib": gittest.Submodule(commit),
	}
}

func TestSubmodules(t *testing.T) {
	l := newPrivateLibrary(t)
	dir := "1-org-lib-" + l.now[:20]

	got := stage(t, l.request(t, withSubmodule("../lib.git", l.old), withSubmodule(l.repo.GitURL, l.now)))
	got.wantFile(dir+"/limit.sh", "limit=99")
	got.wantFile(dir+"/out", "/etc")
	got.wantFile(dir+".diff", "-limit=10\n+limit=99\n")
	got.wantManifest(0, "- submodule `org/lib@"+l.now+"`, replaces `org/lib@"+l.old+"` in `third_party/lib`")

	missing := withSubmodule("../lib.git", strings.Repeat("1", 40))
	stage(t, l.request(t, withSubmodule("../lib.git", l.old), missing)).wantNothing(1, "not staged")
}

func TestAPullRequestCannotBorrowTheToken(t *testing.T) {
	l := newPrivateLibrary(t)
	for _, before := range []gittest.Files{nil, withSubmodule("../other.git", l.old)} {
		stage(t, l.request(t, before, withSubmodule("../lib.git", l.now))).wantNothing(1, "without the token")
	}
	for _, sent := range l.gh.GitRequests() {
		if sent.Login != "" {
			t.Errorf("%s bore the token", sent)
		}
	}
	l.repo.Configure(func(s *githubtest.Settings) { s.Public = true })
	stage(t, l.request(t, nil, withSubmodule("../lib.git", l.now))).wantFile("1-org-lib-"+l.now[:20]+"/limit.sh", "limit=99")
}

func TestASubmoduleElsewhereIsNotFetched(t *testing.T) {
	l, other := newPrivateLibrary(t), newRegistry(t)
	address := other.URL + "/org/lib.git"
	stage(t, l.request(t, withSubmodule(address, l.old), withSubmodule(address, l.now))).wantNothing(0, "not a repository on this review's server")
	other.wantNoRequest(t)
}

func TestRepositoryAt(t *testing.T) {
	for address, want := range map[string]string{
		"../lib":                               "org/lib",
		"../../team/.github.git":               "team/.github",
		"https://GIT.example/org/lib.git/":     "org/lib",
		"git@git.example:org/lib.git":          "org/lib",
		"ssh://git@git.example:22/org/lib":     "org/lib",
		"../../../lib":                         "",
		"./lib":                                "",
		"/org/lib":                             "",
		"file://git.example/org/lib":           "",
		"https://git.example.test/org/lib":     "",
		"https://git.example@other.test/a/b":   "",
		"https://git.example:8443/org/lib":     "",
		"https://git.example/org/..":           "",
		"https://git.example/org/lib%3Fx":      "",
		"https://git.example/api/v3/repos/a/b": "",
		"git@other.test:org/lib":               "",
	} {
		if got := repositoryAt(address, "https://git.example", "org/app"); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func TestARepositoryThatARuleNames(t *testing.T) {
	l := newPrivateLibrary(t)
	dir := "1-org-lib-" + l.now[:20]
	rules := []byte(`[{kind: git, repositories: ["Org/a*"], paths: ["api/**", "pins/**"], source: org/lib, pin: pins/lib}]`)
	run := func(repository string, before, after gittest.Files) staged {
		req := l.request(t, before, after)
		req.Repository = repository
		return inspect(t, req, stageWith(t.Context(), req, rules))
	}
	for _, pinned := range []func(string) string{gittest.Submodule, func(commit string) string { return "commit = " + commit + "\n" }} {
		old, now := gittest.Files{"pins/lib": pinned(l.old)}, gittest.Files{"pins/lib": pinned(l.now)}
		run("org/app", old, now).wantFile(dir+".diff", "+limit=99")
		run("org/app", now, gittest.Files{"pins/lib": pinned(l.now), "api/x": ""}).wantFile(dir+"/limit.sh", "limit=99")
		if got := run("stranger/app", old, now); got.manifest != "" {
			t.Errorf("the rule applied to another repository:\n%s", got.manifest)
		}
	}
	run("org/app", nil, gittest.Files{"pins/lib": "main"}).wantNothing(1, "pins no commit")
}

func TestInvalidRules(t *testing.T) {
	const scope = `repositories: ["**"], paths: ["**"]`
	for _, fields := range []string{
		"kind: cargo, " + scope, "kind: go", "kind: go, path: x, " + scope, `kind: go, except: ["["], ` + scope,
		"kind: git, source: lib, pin: x, " + scope, "kind: git, source: a/b, pin: x, pattern: x, " + scope,
	} {
		if _, err := parseRules([]byte("[{" + fields + "}]")); err == nil {
			t.Errorf("accepted {%s}", fields)
		}
	}
}
