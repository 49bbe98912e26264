package prepare

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
)

// lookalike matches the places where other tools keep their settings, under our name.
var lookalike = regexp.MustCompile(`(?i)^(?:\.github/)?\.?codex[-_. ]?reviews?(?:\.config)?(\.ya?ml|\.md|\.json|\.toml)?$`)

// misnamed warns of each file that looks like a part of the policy and is not read,
// such as POLICY.md or .github/codex-review.yml. Its rules would be lost in silence.
func (c Configuration) misnamed(ctx context.Context, repo *git.Repo, commit string) (warnings []string) {
	read := []string{config.FileName, config.ProjectPrompt}
	passes, _ := c.Inputs.ParsePasses() // the inputs are checked
	for _, pass := range passes {
		read = append(read, pass.Name+".md")
	}
	warn := func(found, wanted string) {
		warnings = append(warnings, fmt.Sprintf("%.200q is not read; the file that is read is %s", found, wanted))
	}
	for _, shared := range c.Shared {
		for _, name := range shared.Names {
			if meant := meantInShared(name, read); meant != "" && meant != name {
				warn(shared.Path(name), shared.Path(meant))
			}
		}
	}
	if c.Inputs.LocalPolicy != nil {
		return warnings
	}
	ours := c.Inputs.PolicyPath("")
	for dirs := []string{".", ".github", ours}; len(dirs) > 0; dirs = dirs[1:] {
		entries, _ := repo.List(ctx, commit, dirs[0]) // most are not there, and a warning is not worth a failure
		for _, e := range entries {
			meant, stray := meantBy(path.Base(e.Path), read), lookalike.FindStringSubmatch(e.Path)
			switch {
			case e.Mode == git.ModeDir:
				// Whoever has set policy-dir may keep the default one for another workflow.
				if (stray != nil || strings.EqualFold(e.Path, ours)) && e.Path != ours && e.Path != config.DefaultPolicyDir && !slices.Contains(dirs, e.Path) {
					dirs = append(dirs, e.Path)
				}
			case stray != nil && strings.EqualFold(stray[1], ".md"):
				warn(e.Path, c.Inputs.PolicyPath(config.ProjectPrompt))
			case stray != nil && stray[1] != "":
				warn(e.Path, c.Inputs.PolicyPath(config.FileName))
			case meant != "" && e.Path != c.Inputs.PolicyPath(meant) && dirs[0] != "." && dirs[0] != ".github":
				warn(e.Path, c.Inputs.PolicyPath(meant))
			}
		}
	}
	return warnings
}

// extensions are those that people and their editors put after a name.
var extensions = regexp.MustCompile(`(?:\.(?:ya?ml|md|markdown|mdx|txt|json|toml))*$`)

// meantBy returns the file of those that are read that a name is, or is a slip for; or "".
func meantBy(name string, read []string) string {
	stem := func(name string) string {
		return strings.TrimPrefix(extensions.ReplaceAllString(strings.ToLower(strings.TrimSpace(name)), ""), ".")
	}
	if slices.Contains(read, name) {
		return name
	}
	for _, wanted := range read {
		if s := stem(name); s == stem(wanted) || s == "policies" && wanted == config.ProjectPrompt {
			return wanted
		}
	}
	return ""
}

// meantInShared is meantBy for a file of a shared policy.
func meantInShared(name string, read []string) string {
	switch meant := meantBy(name, read); {
	case extends.AboutTheRepository(name): // SECURITY.md there is no slip for the pass security
		return ""
	case meant == "" && name == "REVIEW.md": // a rule file reaches no other repository
		return config.ProjectPrompt
	default:
		return meant
	}
}

// addsLookalike reports whether the change has a file that misnamed could have something to say about.
func (p *Prepared) addsLookalike() bool {
	return slices.ContainsFunc(p.Change.Files, func(f review.File) bool {
		return lookalike.MatchString(f.New.Path) || lookalike.MatchString(path.Dir(f.New.Path))
	})
}
