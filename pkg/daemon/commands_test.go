package daemon

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/base/fault"
)

// inHome runs a command whose only surroundings are a home directory.
func inHome(t *testing.T, home string, args ...string) (string, error) {
	var out strings.Builder
	env := map[string]string{"HOME": home, "PATH": "/usr/bin:/opt/50% off/bin"}
	err := console{out: &out, env: func(name string) string { return env[name] }}.execute(t.Context(), args)
	return out.String(), err
}

// configure generates an instance's file and fills it in, as its operator would.
func configure(t *testing.T, home, instance string) {
	must(inHome(t, home, "config", "generate", "--instance", instance))
	if _, err := inHome(t, home, "config", "check", "--instance", instance); !fault.Is(err, fault.Usage) {
		t.Fatalf("a file that is not filled in: %v", err)
	}
	path := filepath.Join(home, ".config", "reviewd", instance+".yml")
	filled := strings.NewReplacer("repositories: []", "repositories: [org/app]", "authors: []", "authors: [42]").Replace(string(must(os.ReadFile(path))))
	must(0, os.WriteFile(path, []byte(filled), 0o600))
}

func TestGenerateThenCheck(t *testing.T) {
	home := t.TempDir()
	configure(t, home, "default")
	if _, err := inHome(t, home, "config", "generate"); err == nil {
		t.Error("generate overwrote a file")
	}
	if out := must(inHome(t, home, "config", "check")); !strings.Contains(out, "five-hours: 10,000,000 tokens, and 5,000,000 for one person") || strings.Contains(out, "warning") {
		t.Error(out)
	}
	path := filepath.Join(home, ".config", "reviewd", "default.yml")
	must(0, os.WriteFile(path, []byte(strings.Replace(string(must(os.ReadFile(path))), "max-tokens: 2M", "", 1)), 0o600))
	if out := must(inHome(t, home, "config", "check")); !strings.Contains(out, "warning: a run reserves up to 5,000,000") {
		t.Error(out)
	}
}

func TestServiceInstall(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("systemd is Linux's")
	}
	home := filepath.Join(t.TempDir(), `a "100%" $home`)
	units := filepath.Join(home, ".config", "systemd", "user")
	for instance, name := range map[string]string{"default": "reviewd", "team-a": "reviewd-team-a"} {
		configure(t, home, instance)
		must(inHome(t, home, "service", "install", "--instance", instance))
		out := must(inHome(t, home, "service", "install", "--instance", instance)) // again, as after an upgrade
		written := string(must(os.ReadFile(filepath.Join(units, name+".service"))))
		for _, want := range []string{`a \"100%%\" $$home/.config/reviewd/` + instance + `.yml"`, `Environment="PATH=/usr/bin:/opt/50%% off/bin"`, "enable --now " + name + "\n"} {
			if !strings.Contains(written+out, want) {
				t.Errorf("%s is missing from:\n%s%s", want, written, out)
			}
		}
	}
	must(0, os.WriteFile(filepath.Join(units, "reviewd.service"), []byte("[Unit]\n"), 0o600))
	for _, instance := range []string{"default", "../escape", "unconfigured"} {
		if _, err := inHome(t, home, "service", "install", "--instance", instance); !fault.Is(err, fault.Usage) {
			t.Errorf("instance %s: %v", instance, err)
		}
	}
}

func goList(format string, packages ...string) []string {
	return strings.Fields(string(must(exec.Command("go", append([]string{"list", "-f", format}, packages...)...).Output())))
}

func TestOnlyTheDaemonLinksSQLite(t *testing.T) {
	for program, want := range map[string]bool{"review": false, "reviewd": true} {
		links := slices.ContainsFunc(goList(`{{join .Deps " "}}`, "../../cmd/"+program), func(p string) bool { return strings.HasPrefix(p, "modernc.org/") })
		if links != want {
			t.Errorf("%s links SQLite: %t", program, links)
		}
	}
}

// Without these packages, the daemon has no way to an engine but the governor.
func TestOnlyTheGovernorReachesAnEngine(t *testing.T) {
	for _, imported := range goList(`{{join .Imports " "}}`, ".", "../internal/daemon/serve", "../internal/daemon/poll", "../internal/daemon/config") {
		_, name, _ := strings.Cut(imported, "/pkg/internal/")
		if top, _, _ := strings.Cut(name, "/"); top == "reviewer" || top == "engine" || name == "review/pipeline" {
			t.Errorf("the daemon imports %s", imported)
		}
	}
}
