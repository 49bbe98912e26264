package host_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/gittest"
)

// variables is an environment of NAME=value words, and nothing else.
func variables(list string) func(string) string {
	return func(name string) string {
		for entry := range strings.FieldsSeq(list) {
			if value, ok := strings.CutPrefix(entry, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

// checkout is a repository with remotes, given as NAME=URL words.
func checkout(t *testing.T, remotes string) string {
	dir := t.TempDir()
	commands := [][]string{{"init", "-q"}}
	for remote := range strings.FieldsSeq(remotes) {
		name, url, _ := strings.Cut(remote, "=")
		commands = append(commands, []string{"remote", "add", name, url})
	}
	for _, args := range commands {
		if out, err := exec.Command("git", append([]string{"-C", dir}, args...)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	return dir
}

func TestLocate(t *testing.T) {
	t.Setenv("GIT_SSH_COMMAND", "false") // so that the developer's own aliases do not count
	const (
		public     = "https://github.com https://api.github.com org/app"
		enterprise = "https://git.example.com https://git.example.com/api/v3 org/app"
		loopback   = "http://127.0.0.1:8080 http://127.0.0.1:8080/api/v3 org/app"
	)
	for _, c := range []struct{ remotes, repo, env, want string }{
		{remotes: "origin=https://github.com/org/app.git", want: public},
		{remotes: "origin=https://user:secret@WWW.GitHub.com/org/app/", want: public},
		{remotes: "origin=git@github.com:org/app.git", want: public},
		{remotes: "origin=ssh://git@ssh.github.com:443/org/app.git", want: public},
		{remotes: "origin=git@github.com:fork/app upstream=git@github.com:org/app", want: public},
		{remotes: "origin=git@github.com:org/app upstream=/srv/mirror/app", want: public},
		{remotes: "origin=ssh://git@git.example.com:2222/org/app.git", want: enterprise},
		{remotes: "origin=http://127.0.0.1:8080/org/app.git", want: loopback},
		{remotes: "origin=acme@acme.ghe.com:org/app.git", want: "https://acme.ghe.com https://api.acme.ghe.com org/app"},
		{repo: "org/app", want: public},
		{repo: "git.example.com/org/app", env: "GH_REPO=other/one", want: enterprise},
		{repo: "https://git.example.com/org/app", want: enterprise},
		{repo: "org/app", env: "GH_HOST=git.example.com", want: enterprise},
		{remotes: "origin=git@git.example.com:other/one", env: "GH_REPO=org/app", want: enterprise},
		{remotes: "origin=http://127.0.0.1:8080/other/one", repo: "127.0.0.1:8080/org/app", want: loopback},
		{repo: "org/app", env: "GITHUB_SERVER_URL=http://git.example.com GITHUB_API_URL=http://api.example.com/", want: "http://git.example.com http://api.example.com org/app"},
		{repo: "github.com/org/app", env: "GITHUB_SERVER_URL=https://git.example.com GITHUB_API_URL=https://api.example.com", want: public},
	} {
		a, err := host.Locate(checkout(t, c.remotes), c.repo, variables(c.env))
		if got := a.ServerURL + " " + a.APIURL + " " + a.Name; err != nil || got != c.want {
			t.Errorf("%+v: got %s, %v", c, got, err)
		}
	}
}

func TestLocateFollowsGitsAliases(t *testing.T) {
	for _, remote := range []string{"gh:org/app", "hub:org/app"} {
		clone := gittest.At(t, checkout(t, "origin="+remote))
		clone.Git("config", "--add", "url.https://github.com/.insteadOf", "gh:")
		clone.Git("config", "--add", "url.https://github.com/.insteadOf", "hub:")
		if a, err := host.Locate(clone.Dir, "", variables("")); err != nil || a.GitURL() != "https://github.com/org/app.git" {
			t.Errorf("%s: %+v, %v", remote, a, err)
		}
	}
}

func TestLocateFollowsSSHsAliases(t *testing.T) {
	if _, err := exec.LookPath("ssh"); err != nil {
		t.Skip("needs the ssh program, which only prints its settings")
	}
	t.Setenv("GIT_SSH_COMMAND", "")
	const config = `Host work github.com-work
	HostName ssh.github.com
Host corp
	HostName git.example.com
Host github.com
	HostName bastion.example.com
Host pinned.example.com
	HostName 192.0.2.1
Host split.example.com
	HostName ssh.split.example.com
`
	for remote, want := range map[string]string{
		"work:org/app":                      "github.com",
		"ssh://git@github.com-work/org/app": "github.com",
		"git@corp:org/app.git":              "git.example.com",
		"git@github.com:org/app":            "github.com",
		"git@pinned.example.com:org/app":    "pinned.example.com",
		"git@split.example.com:org/app":     "split.example.com",
		"git@plain.example.com:org/app":     "plain.example.com",
		"https://corp/org/app":              "corp",
	} {
		clone := gittest.At(t, checkout(t, "origin="+remote))
		clone.Write("ssh_config", config)
		clone.Git("config", "core.sshCommand", "ssh -F '"+clone.Dir+"/ssh_config'")
		if a, err := host.Locate(clone.Dir, "", variables("")); err != nil || a.Host() != want || a.Name != "org/app" {
			t.Errorf("%s: %+v, %v", remote, a, err)
		}
	}
}

func TestLocateRefuses(t *testing.T) {
	bare := checkout(t, "origin=/srv/mirror/app")
	for _, repo := range []string{"", "app", "org/..", "a/b/c/d", "https://user:secret@github.com/org", "ftp://example.com/org/app"} {
		_, err := host.Locate(bare, repo, variables(""))
		if !fault.Is(err, fault.Usage) || fault.From(err).Hint == "" || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", repo, err)
		}
	}
}

func TestTokenStaysWithItsHost(t *testing.T) {
	home, bin := t.TempDir(), t.TempDir()
	// This stand-in for gh is as careless as its old versions were.
	const gh = "#!/bin/sh\n[ \"$4\" = locked.example.com ] && echo \"${GH_TOKEN:-keyring}\"\n"
	for path, content := range map[string]string{
		filepath.Join(home, ".config", "gh", "hosts.yml"): "github.com:\n  oauth_token: stored\nstored.example.com:\n  oauth_token: theirs\n",
		filepath.Join(bin, "gh"):                          gh,
	} {
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o700) != nil {
			t.Fatal("cannot write", path)
		}
	}
	t.Setenv("GH_TOKEN", "gh")
	const all = "GH_TOKEN=gh GITHUB_TOKEN=github GH_ENTERPRISE_TOKEN=enterprise"
	for _, c := range []struct{ server, explicit, env, want string }{
		{"github.com", "flag\n", all, "flag"},
		{"github.com", "", all, "gh"},
		{"github.com", "", "GITHUB_TOKEN=github", "github"},
		{"github.com", "", "GH_ENTERPRISE_TOKEN=enterprise", "stored"},
		{"github.com", "", "GH_CONFIG_DIR=" + bin, ""},
		{"acme.ghe.com", "", all, "gh"},
		{"acme.ghe.com", "", "", ""},
		{"git.example.com", "", all, "enterprise"},
		{"git.example.com", "", "GH_TOKEN=gh GITHUB_TOKEN=github", ""},
		{"github.com.example.com", "", "GH_TOKEN=gh", ""},
		{"stored.example.com", "", "GH_TOKEN=gh", "theirs"},
		{"locked.example.com", "", "GH_TOKEN=gh", "keyring"},
	} {
		repo, err := host.Find(t.Context(), home, host.Flags{Repo: c.server + "/org/app", GitHubToken: c.explicit}, variables(c.env+" HOME="+home+" PATH="+bin))
		if err != nil || repo.Token != c.want || (repo.NeedToken() == nil) != (c.want != "") {
			t.Errorf("%+v: got %q, %v", c, repo.Token, err)
		}
	}
}

func TestClientReachesTheRemotesServer(t *testing.T) {
	gh := githubtest.New()
	defer gh.Close()
	dir := checkout(t, "origin="+gh.NewRepo("org/app").GitURL)
	repo, err := host.Find(t.Context(), dir, host.Flags{}, variables("GH_ENTERPRISE_TOKEN="+gh.UserToken("org")))
	if err != nil || repo.APIURL != gh.APIURL {
		t.Fatal(repo.APIURL, err)
	}
	client, err := repo.Client(github.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if viewer, err := client.Viewer(t.Context()); err != nil || viewer.Login != "org" {
		t.Errorf("%+v, %v", viewer, err)
	}
}
