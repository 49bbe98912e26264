package setup

import (
	"encoding/json"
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
	for shipped, c := range map[string]struct {
		options Options
		path    string
	}{
		gateWorkflow: {Options{AutoMerge: true, MergeQueue: true}, gateWorkflow},
		".github/workflows/codex-review-rebuttal.yml": {Options{}, ".github/workflows/codex-review-rebuttal.yml"},
		"examples/codex-review-forks.yml":             {Options{Forks: true, MergeQueue: true}, gateWorkflow},
		"examples/ruleset.json":                       {Options{}, rulesetPath},
	} {
		repo := checkout(t)
		must(Init(t.Context(), repo, c.options))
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
		must(Init(t.Context(), repo, options))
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
		if !json.Valid([]byte(read(dir, rulesetPath))) {
			t.Errorf("%+v: the ruleset is no JSON", options)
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
	for _, linter := range [][]string{{"actionlint"}, {"zizmor", "--offline", "--quiet", "--strict-collection"}} {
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
	must(Init(t.Context(), repo, Options{}))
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
		result := must(Init(t.Context(), repo, Options{Owners: []string{"maintainer"}}))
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
	_, initErr := Init(t.Context(), repo, Options{})
	_, skillErr := InstallSkill(repo, "codex")
	if left := must(os.ReadDir(outside)); initErr == nil || skillErr == nil || len(left) > 0 {
		t.Errorf("%v, %v, and outside: %v", initErr, skillErr, left)
	}
}

func TestExcludeComesFromFilesThatGitSees(t *testing.T) {
	repo := checkout(t, "vendor/x/y.pb.go", "web/app.min.js", "node_modules/left/index.js", "src/vendor/own.go", "go.sum")
	must(0, os.WriteFile(filepath.Join(repo.Root(), ".gitignore"), []byte("node_modules/\n"), 0o644))
	if diff := cmp.Diff([]string{"vendor/**", "**/*.min.js"}, must(Init(t.Context(), repo, Options{})).Exclude); diff != "" {
		t.Error(diff)
	}
}

func TestStepsForGitHubCom(t *testing.T) {
	var commands []string
	for _, step := range must(Init(t.Context(), checkout(t), Options{})).Steps(host.Address{ServerURL: "https://github.com", Name: "org/app"}) {
		commands = append(commands, slices.DeleteFunc(step.Commands, func(c string) bool { return !strings.Contains(c, "gh ") })...)
	}
	want := []string{"gh secret set OPENAI_API_KEY --repo org/app", "gh api repos/org/app/rulesets --silent --input " + rulesetPath}
	if diff := cmp.Diff(want, commands); diff != "" {
		t.Error(diff)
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
