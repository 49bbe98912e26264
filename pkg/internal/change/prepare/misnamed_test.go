package prepare

import (
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/testing/gittest"
)

func TestAMisnamedFileIsWarnedOfWithTheOneThatIsRead(t *testing.T) {
	const dir = config.DefaultPolicyDir + "/"
	meant := map[string]string{
		dir + "POLICY.md": "policy.md", dir + "Config.yml": "config.yml", dir + "config.yaml": "config.yml", dir + "config.yml.txt": "config.yml",
		dir + "policy.markdown": "policy.md", dir + "policy": "policy.md", dir + "policy.md ": "policy.md", dir + "policies.md": "policy.md",
		dir + "Adversarial.md": "adversarial.md", dir + ".config.yml": "config.yml",
		".github/codex-review.yml": "config.yml", ".github/codex_review.yaml": "config.yml", ".codex-review.yml": "config.yml", ".github/CODEX-REVIEW.md": "policy.md",
		".github/Codex-Review/policy.md": "policy.md", ".github/codex_review/config.yml": "config.yml", ".codex-review/standard.md": "standard.md",

		dir + "config.yml": "", dir + "policy.md": "", dir + "README.md": "", dir + "tenancy.md": "", dir + "old/policy.md": "",
		".github/workflows/codex-review.yml": "", ".github/config.yml": "", "config.yml": "", "POLICY.md": "", "docs/codex-review.md": "", "codex-review": "",
	}
	files := gittest.Files{}
	for name := range meant {
		files[name] = "# nothing\n"
	}
	source := gittest.New(t)
	commit := source.Commit("main", files)
	repo, err := git.OpenLocal(source.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer repo.Close()
	in, _ := config.ParseInputs(func(string) string { return "" })
	c, err := Configure(t.Context(), repo, in.Reviewing, commit, extends.Reader{})
	if err != nil {
		t.Fatal(err)
	}
	all := strings.Join(c.File.Warnings, "\n") + "\n"
	for name, want := range meant {
		named := `"` + name + `" is not read`
		if strings.Count(all, named) != min(len(want), 1) || want != "" && !strings.Contains(all, named+"; the file that is read is "+dir+want+"\n") {
			t.Errorf("%q should lead to %q in:\n%s", name, want, all)
		}
	}
}
