package setup

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/testing/testbed"
)

const gateWorkflow = ".github/workflows/codex-review.yml"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// checkout is a new repository with these files, each of which holds its own name.
func checkout(t *testing.T, files ...string) *git.Repo {
	dir := t.TempDir()
	must(exec.Command("git", "init", "-q", dir).Output())
	for _, name := range files {
		must(0, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(0, os.WriteFile(filepath.Join(dir, name), []byte(name), 0o644))
	}
	repo := must(git.OpenLocal(dir))
	t.Cleanup(func() { _ = repo.Close() })
	return repo
}

func read(dir, name string) string { return string(must(os.ReadFile(filepath.Join(dir, name)))) }

func TestShippedFilesAreInitsOutput(t *testing.T) {
	own := Options{Forks: true, AutoMerge: true, MergeQueue: true}
	for shipped, c := range map[string]struct {
		options Options
		path    string
	}{
		gateWorkflow: {own, gateWorkflow}, rulesetPath: {own, rulesetPath}, queuePath: {own, queuePath}, eventsPath: {own, eventsPath},
		".github/workflows/codex-review-rebuttal.yml": {Options{}, ".github/workflows/codex-review-rebuttal.yml"},
		"examples/codex-review.yml":                   {Options{AutoMerge: true, MergeQueue: true}, gateWorkflow},
		"examples/codex-review-forks.yml":             {Options{Forks: true, MergeQueue: true}, gateWorkflow},
		"examples/ruleset.json":                       {Options{}, rulesetPath},
		"examples/actions-policy.json":                {Options{Forks: true}, eventsPath},
	} {
		repo := checkout(t)
		c.options.Action = "org/review@v1"
		must(Init(t.Context(), repo, host.Address{}, c.options))
		if diff := cmp.Diff(read("../../../..", shipped), read(repo.Root(), c.path)); diff != "" {
			t.Errorf("%s and its template differ (-shipped +init):\n%s", shipped, diff)
		}
	}
}

// everyCombination runs Init with each set of flags, and returns the checkouts.
func everyCombination(t *testing.T) map[string]Options {
	all := map[string]Options{}
	for bits := range 16 {
		options, repo := Options{Forks: bits&1 != 0, AutoMerge: bits&2 != 0, MergeQueue: bits&4 != 0}, checkout(t)
		if bits&8 != 0 {
			options.Owners, repo = []string{"@org/leads"}, checkout(t, "vendor/a.go", "api/a.pb.go")
		}
		must(Init(t.Context(), repo, host.Address{}, options))
		all[repo.Root()] = options
	}
	return all
}

func TestEveryCombinationIsValid(t *testing.T) {
	for dir, options := range everyCombination(t) {
		file, err := config.ParseFile("config.yml", []byte(read(dir, policyDir+"config.yml")))
		if err != nil || len(file.Exclude) != 2*len(options.Owners) {
			t.Errorf("%+v: excludes %v, %v", options, file.Exclude, err)
		}
		for _, path := range must(filepath.Glob(filepath.Join(dir, rulesetDir, "*"))) {
			if !json.Valid([]byte(read("/", path))) {
				t.Errorf("%+v: %s is no JSON", options, path)
			}
		}
		if writes := strings.Contains(read(dir, gateWorkflow), "contents: write"); writes != options.AutoMerge {
			t.Errorf("%+v: asks for contents: write: %v", options, writes)
		}
	}
}

func TestEveryCombinationPassesTheLinters(t *testing.T) {
	if testing.Short() {
		t.Skip("the linters take seconds")
	}
	var workflows []string
	for dir := range everyCombination(t) {
		workflows = append(workflows, must(filepath.Glob(filepath.Join(dir, ".github/workflows/*")))...)
	}
	spoilt := filepath.Join(t.TempDir(), "spoilt.yml")
	must(0, os.WriteFile(spoilt, []byte(read("/", workflows[0])+"      - run: echo ${{ github.event.comment.body }}\n"), 0o644))
	for _, linter := range [][]string{{"actionlint", "-config-file", "../../../../.github/actionlint.yaml"}, {"zizmor", "--offline", "--quiet", "--strict-collection"}} {
		lint := func(files ...string) ([]byte, error) {
			return exec.Command(testbed.Program(t, linter[0]), slices.Concat(linter[1:], files)...).CombinedOutput()
		}
		if out, err := lint(workflows...); err != nil {
			t.Errorf("%s: %v\n%s", linter[0], err, out)
		}
		if _, err := lint(spoilt); err == nil {
			t.Errorf("%s passes a workflow with an injection", linter[0])
		}
	}
}

func TestConfigsCommentedSettingsAreTheDefaults(t *testing.T) {
	repo := checkout(t)
	must(Init(t.Context(), repo, host.Address{}, Options{}))
	_, examples, _ := strings.Cut(read(repo.Root(), policyDir+"config.yml"), "exclude: []\n")
	file, err := config.ParseFile("config.yml", []byte(strings.ReplaceAll(examples, "\n# ", "\n")))
	if diff := cmp.Diff(config.DefaultFile(), file); err != nil || diff != "" || !strings.Contains(examples, "override") {
		t.Errorf("%v\n%s", err, diff)
	}
}

func TestInitOverwritesNothing(t *testing.T) {
	theirs := []string{gateWorkflow, policyDir + "config.yaml", policyDir + "policy.md", "docs/CODEOWNERS"}
	repo := checkout(t, theirs...)
	for _, ours := range []State{Written, Unchanged} {
		result := must(Init(t.Context(), repo, host.Address{}, Options{Owners: []string{"maintainer"}}))
		for _, file := range result.Files {
			if slices.Contains(theirs, file.Path) != (file.State == Kept) || file.State != Kept && file.State != ours {
				t.Errorf("%+v", file)
			}
		}
	}
	for _, name := range theirs {
		if read(repo.Root(), name) != name {
			t.Errorf("%s was changed", name)
		}
	}
	for _, hiding := range []string{codeownersPath, policyDir + "config.yml"} {
		if _, err := os.Stat(filepath.Join(repo.Root(), hiding)); err == nil {
			t.Errorf("%s hides the user's own file", hiding)
		}
	}
}

func TestNoLinkLeadsOutOfTheCheckout(t *testing.T) {
	repo, outside := checkout(t), t.TempDir()
	for _, name := range []string{".github", ".agents"} {
		must(0, os.Symlink(outside, filepath.Join(repo.Root(), name)))
	}
	_, initErr := Init(t.Context(), repo, host.Address{}, Options{})
	_, skillErr := InstallSkill(repo, "codex")
	if left := must(os.ReadDir(outside)); initErr == nil || skillErr == nil || len(left) > 0 {
		t.Errorf("%v, %v, and outside: %v", initErr, skillErr, left)
	}
}

func TestExcludeComesFromFilesThatGitSees(t *testing.T) {
	repo := checkout(t, "vendor/x/y.pb.go", "web/app.min.js", "node_modules/left/index.js", "src/vendor/own.go", "go.sum")
	must(0, os.WriteFile(filepath.Join(repo.Root(), ".gitignore"), []byte("node_modules/\n"), 0o644))
	if diff := cmp.Diff([]string{"vendor/**", "**/*.min.js"}, must(Init(t.Context(), repo, host.Address{}, Options{})).Exclude); diff != "" {
		t.Error(diff)
	}
}

func TestEachServerGetsWhatItHas(t *testing.T) {
	for server, want := range map[string]struct{ policy, queue, ownID bool }{
		"https://github.com":      {policy: true, queue: true},
		"https://acme.ghe.com":    {queue: true, ownID: true},
		"https://git.example.com": {ownID: true},
	} {
		repo, got := checkout(t), want
		steps := fmt.Sprint(must(Init(t.Context(), repo, host.Address{ServerURL: server, Name: "org/app"}, Options{Forks: true})).Steps())
		got.policy = strings.Contains(steps, "gh api repos/org/app/actions/policies --silent --input "+eventsPath)
		got.queue = strings.Contains(read(repo.Root(), gateWorkflow), "queue: max")
		got.ownID = strings.Contains(steps, "apps/github-actions")
		if got != want || !strings.Contains(steps, "gh secret set OPENAI_API_KEY --repo org/app") || strings.Contains(steps, "GH_HOST") != want.ownID {
			t.Errorf("%s: %+v, want %+v in %s", server, got, want, steps)
		}
	}
}

func TestOnlyAReleaseNamesItsTag(t *testing.T) {
	const commit = "0123456789abcdef0123456789abcdef01234567"
	for _, c := range []struct{ version, commit, want string }{
		{"v1.2.3", "", "v1"},
		{"v2.0.0", commit, "v2"},
		{"v1.2.3+dirty", commit, commit},
		{"v1.2.4-0.20261201000000-0123456789ab", commit, commit},
		{"v0.0.0-20261201000000-0123456789ab", "", "main"},
		{"dev", "", "main"},
	} {
		if action, fromSource := ownAction(c.version, c.commit); action != "org/review@"+c.want || fromSource == strings.HasPrefix(c.want, "v") {
			t.Errorf("%+v: %s, from source: %v", c, action, fromSource)
		}
	}
}

func TestTheSchemaIsThisBuildsAndNotAReleases(t *testing.T) {
	repo := checkout(t)
	_, ref, _ := strings.Cut(must(Init(t.Context(), repo, host.Address{}, Options{})).Action, "@")
	if config := read(repo.Root(), policyDir+"config.yml"); !strings.Contains(config, "/org/review/"+ref+"/schema/config.schema.json\n") {
		t.Errorf("the workflows name %s, and config.yml is:\n%s", ref, config)
	}
}

func TestSkillIsUpdatedUntilItIsEdited(t *testing.T) {
	repo := checkout(t)
	name := must(InstallSkill(repo, "claude")).Path
	current := read(repo.Root(), name)
	for before, want := range map[string]State{
		current: Unchanged,
		strings.ReplaceAll(current, "\n", "\r\n"): Unchanged,
		stamp("An earlier release's.\n"):          Updated,
		"My rule.\n" + current:                    Kept,
		current + "My rule.\n":                    Kept,
		"":                                        Kept,
	} {
		must(0, os.WriteFile(filepath.Join(repo.Root(), name), []byte(before), 0o644))
		state, after := must(InstallSkill(repo, "claude")).State, read(repo.Root(), name)
		if state != want || after != map[bool]string{true: current, false: before}[want == Updated] {
			t.Errorf("%.30q: %s, want %s; it now starts %.30q", before, state, want, after)
		}
	}
}
