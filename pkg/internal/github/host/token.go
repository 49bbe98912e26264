package host

import (
	"cmp"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/base/fault"
)

var (
	cloudVariables      = []string{"GH_TOKEN", "GITHUB_TOKEN"}
	enterpriseVariables = []string{"GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"}
)

// NeedToken returns a fault that says how to get a token, if there is none.
func (r Repository) NeedToken() error {
	if r.Token != "" {
		return nil
	}
	return fault.Usagef("there is no token for %s", r.Host()).
		Hintf("run `gh auth login --hostname %s`, or set %s", r.Host(), r.variables()[0])
}

func (a Address) variables() []string {
	if isCloud(a.Host()) {
		return cloudVariables
	}
	return enterpriseVariables
}

func (a Address) withToken(ctx context.Context, explicit string, getenv func(string) string) Repository {
	if token := strings.TrimSpace(explicit); token != "" {
		return Repository{a, token, "--github-token"}
	}
	for _, name := range a.variables() {
		if token := strings.TrimSpace(getenv(name)); token != "" {
			return Repository{a, token, name}
		}
	}
	if token := storedToken(a.Host(), getenv); token != "" {
		return Repository{a, token, "gh's hosts.yml"}
	}
	if token := keyringToken(ctx, a.Host(), getenv); token != "" {
		return Repository{a, token, "gh auth token"}
	}
	return Repository{Address: a}
}

// storedToken reads what gh keeps on a machine without a keyring.
func storedToken(host string, getenv func(string) string) string {
	var dir string
	switch {
	case getenv("GH_CONFIG_DIR") != "":
		dir = getenv("GH_CONFIG_DIR")
	case getenv("XDG_CONFIG_HOME") != "":
		dir = filepath.Join(getenv("XDG_CONFIG_HOME"), "gh")
	case getenv("HOME") != "":
		dir = filepath.Join(getenv("HOME"), ".config", "gh")
	default:
		return ""
	}
	var hosts map[string]struct {
		Token string `yaml:"oauth_token"`
	}
	data, err := os.ReadFile(filepath.Join(dir, "hosts.yml"))
	if err != nil || yaml.Unmarshal(data, &hosts) != nil {
		return ""
	}
	return hosts[host].Token
}

// keyringToken asks gh. It gets no token variable, which some of its versions
// print whatever host they are asked about.
func keyringToken(ctx context.Context, host string, getenv func(string) string) string {
	program := cmp.Or(getenv("GH_PATH"), findGh(getenv("PATH")))
	if program == "" {
		return ""
	}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "auth", "token", "--hostname", host)
	cmd.WaitDelay = time.Second
	cmd.Env = slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(cloudVariables, name) || slices.Contains(enterpriseVariables, name)
	})
	out, err := cmd.Output()
	if err != nil {
		return ""
	}
	return strings.TrimSpace(string(out))
}

// findGh skips relative entries of PATH, which would run a checkout's own file.
func findGh(path string) string {
	for _, dir := range filepath.SplitList(path) {
		if program, err := exec.LookPath(filepath.Join(dir, "gh")); err == nil && filepath.IsAbs(dir) {
			return program
		}
	}
	return ""
}
