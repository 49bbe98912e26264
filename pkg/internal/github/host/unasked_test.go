package host

import (
	"testing"

	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestAHostThatOnlyTheCloneNamesGetsNoToken(t *testing.T) {
	for name, c := range map[string]struct {
		remote, variable, value, token string
	}{
		"a stranger's":         {remote: "https://git.example.com/a/b"},
		"another is named":     {remote: "https://git.example.com/a/b", variable: "GH_HOST", value: "ours.example.com"},
		"only a name is given": {remote: "https://git.example.com/a/b", variable: "GH_REPO", value: "a/b"},
		"named":                {remote: "https://git.example.com/a/b", variable: "GH_HOST", value: "git.example.com", token: "enterprise"},
		"named with the name":  {remote: "https://git.example.com/a/b", variable: "GH_REPO", value: "git.example.com/a/b", token: "enterprise"},
		"GitHub's":             {remote: "git@github.com:a/b.git", token: "cloud"},
	} {
		source := gittest.New(t)
		source.Git("remote", "add", "origin", c.remote)
		env := map[string]string{"GH_TOKEN": "cloud", "GH_ENTERPRISE_TOKEN": "enterprise", c.variable: c.value}
		repo, known, err := FindUnasked(t.Context(), source.Dir, Flags{}, func(name string) string { return env[name] })
		if err != nil || repo.Token != c.token || known != (c.token != "") {
			t.Errorf("%s: %+v, %v, %v", name, repo, known, err)
		}
	}
}
