package prepare

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/prompts"
)

const (
	projectPrompt  = "policy.md"
	maxConfigBytes = 256 << 10
)

// Config reads config.yml at a commit. If the file is at fault, the error is a
// usage fault, and the defaults are returned with it.
func Config(ctx context.Context, repo *git.Repo, in config.Reviewing, commit string) (config.File, error) {
	name := in.PolicyPath(config.FileName)
	data, err := readPolicyFile(ctx, repo, in, commit, config.FileName, maxConfigBytes, "shorten it")
	if err != nil {
		return config.DefaultFile(), err
	}
	if data == nil && in.LocalPolicy == nil {
		// Silently ignoring it would drop every rule in it.
		if _, err := repo.Lookup(ctx, commit, in.PolicyPath("config.yaml")); err == nil {
			return config.DefaultFile(), fault.Usagef("%s is not read", in.PolicyPath("config.yaml")).Hintf("rename it to %s", config.FileName)
		}
	}
	file, err := config.ParseFile(name, data)
	if err != nil {
		return file, fault.From(err).Of(fault.Usage)
	}
	return file, nil
}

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
	for _, commit := range []string{p.Change.Commits.Base, p.Change.Commits.Head} {
		if _, err := p.Repo.Lookup(ctx, commit, dir); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return fault.Usagef("policy-dir %s is not on the base branch, and this change does not add it", dir).Hintf("correct policy-dir, or remove it to use %s", config.DefaultPolicyDir)
}

func (p *Prepared) readPrompt(ctx context.Context, commit, name string) (string, error) {
	data, err := readPolicyFile(ctx, p.Repo, p.Inputs, commit, name, int64(p.Inputs.MaxPromptBytes), "shorten it, or raise max-prompt-bytes")
	return text.Decode(data), err
}

func (p *Prepared) loadPrompts(ctx context.Context, passes []review.Pass) (err error) {
	commit, where := p.Change.Commits.Base, "on the base branch"
	if p.Inputs.PolicySource == config.FromMerge {
		commit, where = p.Change.Commits.Merge, "in the merge commit"
	}
	if p.Policy.Project, err = p.readPrompt(ctx, commit, projectPrompt); err != nil {
		return err
	}
	p.Policy.Focus = map[string]string{}
	for _, pass := range passes {
		if p.Policy.Focus[pass.Name], err = p.readPrompt(ctx, commit, pass.Name+".md"); err != nil {
			return err
		}
		if !pass.Static() && strings.TrimSpace(p.Policy.Focus[pass.Name]+prompts.Focus(pass.Name)) == "" {
			return fault.Usagef("pass %s has no focus: %s is missing or empty %s", pass.Name, p.Inputs.PolicyPath(pass.Name+".md"), where).
				Hintf("add that file first, or use a built-in pass: standard, adversarial or design")
		}
	}
	return nil
}

// checkProposedPolicy fails a change that would break the policy files, since
// every later review would then fail, that of the repair included.
func (p *Prepared) checkProposedPolicy(ctx context.Context) error {
	if !p.touches(p.Inputs.PolicyPath("")) {
		return nil
	}
	merge := p.Change.Commits.Merge
	_, err := Config(ctx, p.Repo, p.Inputs, merge)
	if err == nil {
		_, err = p.readPrompt(ctx, merge, projectPrompt)
	}
	for name, focus := range p.Policy.Focus {
		proposed := ""
		if err == nil {
			proposed, err = p.readPrompt(ctx, merge, name+".md")
		}
		if err == nil && focus != "" && strings.TrimSpace(proposed+prompts.Focus(name)) == "" {
			err = fault.Usagef("pass %s would have no focus", name).Hintf("keep %s until the pass is out of `passes`", p.Inputs.PolicyPath(name+".md"))
		}
	}
	if fault.Is(err, fault.Usage) {
		return fault.From(fmt.Errorf("this change would break the review's policy: %w", err)).Of("")
	}
	return err
}

// policyHash covers the whole policy directory, not only the files in use: a
// rejection stands whoever the reviewers, so naming other passes must not lift it.
func (p *Prepared) policyHash(ctx context.Context, files []review.File) (string, error) {
	dir, err := p.Repo.Lookup(ctx, p.Change.Commits.Base, p.Inputs.PolicyPath(""))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return "", err
	}
	parts := []string{dir.ID.String(), p.Policy.Project}
	for _, f := range files {
		if f.Excluded != "" {
			parts = append(parts, f.Path())
		}
	}
	return review.Hash(parts...), nil
}
