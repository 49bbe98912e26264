package prepare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/prompts"
)

const maxConfigBytes = 256 << 10

// readPolicyFile returns nil for a file that is not there.
func readPolicyFile(ctx context.Context, repo *git.Repo, in config.Reviewing, commit, base string, limit int64, ifTooLarge string) ([]byte, error) {
	name := in.PolicyPath(base)
	file, err := repo.ReadFile(ctx, commit, name, limit)
	if in.LocalPolicy != nil {
		if file.Data, err = in.LocalPolicy[base], nil; int64(len(file.Data)) > limit {
			err = git.ErrTooLarge
		}
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case errors.Is(err, git.ErrTooLarge):
		return nil, fault.Usagef("%s is larger than %s", name, config.Size(limit)).Hintf("%s", ifTooLarge)
	case errors.Is(err, git.ErrSymlink), errors.Is(err, git.ErrSubmodule), errors.Is(err, git.ErrDirectory):
		return nil, fault.Usagef("%s cannot be read: %w", name, err).Hintf("make it a regular file in a regular directory; links are never followed")
	}
	return file.Data, err
}

// checkPolicyDir refuses a policy-dir that is not there, since a slip in its name would
// drop every rule in silence. The default need not exist, and a change may add its own.
func (p *Prepared) checkPolicyDir(ctx context.Context) error {
	dir := p.Inputs.PolicyPath("")
	if dir == config.DefaultPolicyDir || p.Inputs.LocalPolicy != nil {
		return nil
	}
	for _, commit := range []string{p.Change.Commits.Policy, p.Change.Commits.Head} {
		if _, err := p.Repo.Lookup(ctx, commit, dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fault.Usagef("policy-dir %s is not on the base branch, and this change does not add it", dir).Hintf("correct policy-dir, or remove it to use %s", config.DefaultPolicyDir)
}

// A Part is one file's share of a prompt.
type Part struct {
	// Shared is the policy that has the file, or nil for the repository's own.
	Shared *extends.Policy
	Text   string
}

// Parts reads one prompt, such as policy.md: the shared files of that name, and then
// the repository's own. It leaves out a file that is blank, or that repeats an earlier one.
func (c Configuration) Parts(ctx context.Context, repo *git.Repo, commit, name string) (parts []Part, err error) {
	const ifTooLarge = "shorten it, or raise max-prompt-bytes"
	add := func(shared *extends.Policy, data []byte) {
		part := Part{shared, text.Decode(data)}
		if strings.TrimSpace(part.Text) != "" && !slices.ContainsFunc(parts, func(p Part) bool { return p.Text == part.Text }) {
			parts = append(parts, part)
		}
	}
	for _, shared := range c.Shared {
		if config.Size(len(shared.Files[name])) > c.Inputs.MaxPromptBytes {
			return nil, fault.Usagef("%s is larger than %s", shared.Path(name), c.Inputs.MaxPromptBytes).Hintf(ifTooLarge)
		}
		add(&shared, shared.Files[name])
	}
	own, err := readPolicyFile(ctx, repo, c.Inputs, commit, name, int64(c.Inputs.MaxPromptBytes), ifTooLarge)
	if len(parts) == 0 && len(own) > 0 {
		return []Part{{Text: text.Decode(own)}}, nil // even a blank one is in the policy's hash
	}
	add(nil, own)
	return parts, err
}

func (c Configuration) prompt(ctx context.Context, repo *git.Repo, commit, name string) (string, error) {
	parts, err := c.Parts(ctx, repo, commit, name)
	var texts []string
	for _, part := range parts {
		texts = append(texts, part.Text)
	}
	return strings.Join(texts, "\n\n"), err
}

// Prompts reads policy.md and each pass's focus, with the repository's own files as they
// are at a commit. unfocused is a pass that needs a focus and has none, or "".
func (c Configuration) Prompts(ctx context.Context, repo *git.Repo, commit string) (project string, focus map[string]string, unfocused string, err error) {
	passes, err := c.Inputs.ParsePasses()
	if err == nil {
		project, err = c.prompt(ctx, repo, commit, config.ProjectPrompt)
	}
	focus = map[string]string{}
	for _, pass := range passes {
		if err == nil {
			focus[pass.Name], err = c.prompt(ctx, repo, commit, pass.Name+".md")
		}
		if err == nil && !pass.Static() && strings.TrimSpace(focus[pass.Name]+prompts.Focus(pass.Name)) == "" {
			return project, focus, pass.Name, nil
		}
	}
	return project, focus, "", err
}

// promptsAt returns the commit that the repository's own prompts are read from, and words for it.
func (p *Prepared) promptsAt() (commit, where string) {
	if p.Inputs.PolicySource == config.FromMerge {
		return p.Change.Commits.Merge, "in the merge commit"
	}
	return p.Change.Commits.Policy, "on the base branch"
}

func (p *Prepared) loadPrompts(ctx context.Context) (err error) {
	commit, where := p.promptsAt()
	if len(p.configuration.Shared) > 0 {
		where += ", and in the shared policy"
	}
	var unfocused string
	if p.Policy.Project, p.Policy.Focus, unfocused, err = p.configuration.Prompts(ctx, p.Repo, commit); unfocused != "" {
		return fault.Usagef("pass %s has no focus: %s is missing or empty %s", unfocused, p.Inputs.PolicyPath(unfocused+".md"), where).
			Hintf("add that file first, or use a built-in pass: standard, adversarial or design")
	}
	return err
}

// checkProposedPolicy fails a change that would break the policy files, since
// every later review would then fail, that of the repair included.
func (p *Prepared) checkProposedPolicy(ctx context.Context) error {
	if !p.touches(p.Inputs.PolicyPath("")) && !p.addsLookalike() && !slices.ContainsFunc(p.configuration.Shared, p.isHere) {
		return nil
	}
	merge := p.Change.Commits.Merge
	next, err := p.configuration.next(ctx, p.Repo, p.Change.Commits)
	if _, invalid := errors.AsType[extends.InvalidError](err); invalid && next.lacksKey && !next.File.Extends.Is(p.Policy.Extends) {
		// Anyone can propose any repository, and policy-token may read some that they may not.
		err = fault.New("the shared policy %s has no valid %s", next.File.Extends, config.FileName).Hintf("`review doctor` on this branch says why")
	}
	var unfocused string
	if err == nil {
		_, _, unfocused, err = next.Prompts(ctx, p.Repo, merge)
	}
	if unfocused != "" {
		err = fault.Usagef("pass %s would have no focus", unfocused).Hintf("keep %s until the pass is out of `passes`, or add it with the pass", p.Inputs.PolicyPath(unfocused+".md"))
	}
	for _, warning := range next.File.Warnings {
		if !slices.Contains(p.Policy.Warnings, warning) && next.File.Extends.Is(p.Policy.Extends) {
			p.Warnings = append(p.Warnings, "after this change, "+warning)
		}
	}
	if fault.Is(err, fault.Usage) || err != nil && !extends.Passing(err) {
		return fault.From(fmt.Errorf("this change would break the review's policy: %w", err)).Of("")
	}
	return err
}

// isHere reports whether a shared policy was read from the very branch that the change is for.
func (p *Prepared) isHere(shared extends.Policy) bool { return shared.Commit == p.Change.Commits.Base }

// inSharedPolicy reports whether a path of this repository is, or would become, a file of such a policy.
func (p *Prepared) inSharedPolicy(name string) bool {
	return slices.ContainsFunc(p.configuration.Shared, func(shared extends.Policy) bool {
		return p.isHere(shared) && path.Dir(name) == path.Clean(shared.Dir) && extends.Holds(path.Base(name))
	})
}
