// Package setup writes the files that a repository or a coding agent needs.
//
// [Init] fills in the templates for a repository, with the patterns that
// exclude.go finds a use for, and [Result.Steps] says what is then left to do on GitHub.
// [InstallSkill] writes the skill. None of them replaces a person's work, and
// none uses the network.
//
// The workflows and the ruleset that this project ships are these templates'
// output; a test holds them to that.
package setup

import (
	"context"
	"embed"
	"os"
	"regexp"
	"strings"
	"text/template"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/version"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/github/host"
)

//go:embed templates
var templateFiles embed.FS

// The usual delimiters belong to the workflows' own expressions.
var templates = template.Must(template.New("").Delims("<%", "%>").ParseFS(templateFiles, "templates/*"))

const (
	policyDir      = ".github/codex-review/"
	rulesetDir     = ".github/rulesets/"
	rulesetPath    = rulesetDir + "codex-review.json"
	queuePath      = rulesetDir + "codex-review-queue.json"
	eventsPath     = rulesetDir + "codex-review-events.json"
	codeownersPath = ".github/CODEOWNERS"
)

// Options are the flags of `review init`.
type Options struct {
	Forks      bool     `help:"Review pull requests from forks too. The workflow then runs from the default branch, where no pull request can edit it."`
	AutoMerge  bool     `help:"Enable squash auto-merge after an acceptance."`
	MergeQueue bool     `help:"Merge through a merge queue."`
	Owners     []string `placeholder:"@OWNER" help:"People or teams who must approve a change under .github/, so that no pull request can edit its own review."`
	Action     string   `placeholder:"OWNER/NAME@REF" help:"What the workflows use to run the review. By default the release of this program, or if it is none, its source."`
}

// A Result is what Init did.
type Result struct {
	Options
	Server
	Files []File
	// Exclude is what a new config.yml leaves out of reviews.
	Exclude []string
	// RuleFiles are those that the repository already has.
	RuleFiles []string
	// fromSource is set if the action was chosen for a build that is no release.
	fromSource bool
}

// Init writes the gate's files into a checkout. The zero Address is a repository that has no remote yet.
func Init(ctx context.Context, repo *git.Repo, at host.Address, options Options) (result Result, err error) {
	if options.Owners, err = ownerNames(options.Owners); err != nil {
		return result, err
	}
	if options.Action == "" {
		options.Action, result.fromSource = ownAction(version.String(), version.Commit())
	} else if err := checkAction(options.Action); err != nil {
		return result, err
	}
	result.Options, result.Server = options, Server{at}
	root, err := openCheckout(repo)
	if err != nil {
		return result, err
	}
	defer root.Close()
	commit, err := repo.Worktree(ctx)
	if err != nil {
		return result, err
	}
	if result.RuleFiles, err = rules.Files(ctx, repo, commit); err != nil {
		return result, err
	}
	exclude, err := suggestExclude(ctx, repo, commit, root)
	if err != nil {
		return result, err
	}
	for _, d := range drafts(options, result.Server, exclude) {
		file, err := d.create(root)
		if err != nil {
			return result, err
		}
		result.Files = append(result.Files, file)
		if file.Path == policyDir+"config.yml" && file.State == Written {
			result.Exclude = exclude
		}
	}
	return result, nil
}

func openCheckout(repo *git.Repo) (*os.Root, error) {
	if repo.Root() == "" {
		return nil, fault.Usagef("this is a bare repository, with no working tree").Hintf("run this in a clone that has files")
	}
	return os.OpenRoot(repo.Root())
}

func drafts(options Options, server Server, exclude []string) []draft {
	// The schema is this program's own. A copy that --action names may be private, or on another server.
	own, _ := ownAction(version.String(), version.Commit())
	values := struct {
		Options
		Server
		Exclude []string
		Source  string
	}{options, server, exclude, strings.Replace(own, "@", "/", 1)}
	fill := func(name string) string {
		var out strings.Builder
		if err := templates.ExecuteTemplate(&out, name, values); err != nil {
			panic(err) // the templates are ours
		}
		return out.String()
	}
	yaml := func(dir, name string) draft {
		return draft{path: dir + name + ".yml", content: fill(name + ".yml"), rivals: []string{dir + name + ".yaml"}}
	}
	list := []draft{
		yaml(".github/workflows/", "codex-review"),
		yaml(".github/workflows/", "codex-review-rebuttal"),
		yaml(policyDir, "config"),
		{path: policyDir + "policy.md", content: fill("policy.md")},
		{path: rulesetPath, content: fill("ruleset.json")},
	}
	if options.MergeQueue {
		// Where GitHub refuses a queue, it refuses the whole ruleset. The check must not go with it.
		list = append(list, draft{path: queuePath, content: fill("queue.json")})
	}
	if options.Forks && server.blocksForks() {
		list = append(list, draft{path: eventsPath, content: fill("events.json")})
	}
	if len(options.Owners) > 0 {
		// GitHub reads one CODEOWNERS, and this one would hide the others.
		list = append(list, draft{path: codeownersPath, content: options.ownersLine() + "\n", rivals: []string{"CODEOWNERS", "docs/CODEOWNERS"}})
	}
	return list
}

func (o Options) ownersLine() string { return "/.github/ " + strings.Join(o.Owners, " ") }

var ownerName = regexp.MustCompile(`^@?\w[\w-]*(/[\w.-]+)?$`)

func ownerNames(given []string) (names []string, err error) {
	for name := range strings.FieldsSeq(strings.Join(given, " ")) {
		if !ownerName.MatchString(name) {
			return nil, fault.Usagef("--owners has %q", name).Hintf("write each as @LOGIN or @ORGANISATION/TEAM")
		}
		names = append(names, "@"+strings.TrimPrefix(name, "@"))
	}
	return names, nil
}
