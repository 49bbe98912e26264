package audit

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"path"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/owners"
	"github.com/org/review/pkg/internal/github"
)

const (
	workflowDir = ".github/workflows"
	// maxFileBytes is far above any real workflow.
	maxFileBytes = 3 << 20
	askAnAdmin   = "run the audit with an administrator's token"
)

// A fact is something that GitHub told us, or why it did not.
type fact[T any] struct {
	value T
	err   error
}

func learn[T any](value T, err error) fact[T] { return fact[T]{value, err} }

// unseen is the finding of a check that needs a fact which could not be read.
func unseen(err error) []Finding {
	f := fault.From(err)
	message, status := f.Cause, github.Status(err)
	if f.Detail != "" {
		message += " (" + text.Clip(f.Detail, 200) + ")"
	}
	if f.Kind == "" && (status == http.StatusForbidden || status == http.StatusNotFound) {
		return unknown("%s", message).fix(askAnAdmin)
	}
	return unknown("%s", message).fix("%s", f.Hint)
}

// facts are all that an audit judges.
type facts struct {
	github.Settings
	rules      fact[[]github.Rule]
	rulesets   map[int64]fact[github.Ruleset]
	protection fact[github.Protection]
	approvals  fact[github.Approvals]
	queue      fact[bool]
	actionsApp fact[int64]
	policies   fact[[]github.ActionsPolicy]
	// noRules is why the repository can have no rules at all, or nil.
	noRules error
	// secrets holds the names that were seen, even beside an error.
	secrets fact[[]string]

	workflows []*workflow
	// unread has an error for each workflow that could not be read, or one for them all.
	unread      []error
	owners      fact[owners.File]
	ownerErrors fact[[]int]
}

func (a Auditor) gather(ctx context.Context) (f facts, err error) {
	gh := a.GitHub
	if f.Settings, err = gh.Settings(ctx); err != nil {
		return f, err
	}
	f.rules, f.rulesets = learn(gh.BranchRules(ctx, f.DefaultBranch)), map[int64]fact[github.Ruleset]{}
	if errors.Is(f.rules.err, github.ErrNotOnPlan) {
		f.noRules, f.rules.err = f.rules.err, nil
	}
	for _, rule := range f.rules.value {
		if _, read := f.rulesets[rule.RulesetID]; !read {
			f.rulesets[rule.RulesetID] = learn(gh.Ruleset(ctx, rule.RulesetID))
		}
	}
	if f.protection = learn(gh.Protection(ctx, f.DefaultBranch)); f.protection.value.Enabled {
		f.approvals = learn(gh.ProtectionApprovals(ctx, f.DefaultBranch))
	}
	if f.queue.value = len(f.rulesOf(github.RuleMergeQueue)) > 0; !f.queue.value {
		f.queue = learn(gh.HasMergeQueue(ctx, f.DefaultBranch))
	}
	if f.queue.value {
		f.secrets = a.secrets(ctx, f.Organization)
	}
	f.actionsApp = learn(gh.ActionsAppID(ctx))
	f.policies = learn(gh.ActionsPolicies(ctx))
	if err := a.readFiles(ctx, &f); err != nil {
		f.unread = append(f.unread, err)
	}
	return f, nil
}

func (a Auditor) secrets(ctx context.Context, organization bool) fact[[]string] {
	own, err := a.GitHub.SecretNames(ctx)
	if err != nil || !organization {
		return learn(own, err)
	}
	lent, err := a.GitHub.OrganizationSecretNames(ctx)
	return learn(append(own, lent...), err)
}

func (a Auditor) commit(ctx context.Context, branch string) (string, error) {
	if a.Local {
		return a.Files.Worktree(ctx)
	}
	ref := "refs/heads/" + branch
	refs, err := a.Files.Refs(ctx, ref)
	if err != nil || refs[ref] == "" {
		return "", err
	}
	return refs[ref], a.Files.Fetch(ctx, refs[ref])
}

func (a Auditor) readFiles(ctx context.Context, f *facts) error {
	commit, err := a.commit(ctx, f.DefaultBranch)
	if commit == "" || err != nil { // nothing was pushed yet
		return err
	}
	codeowners, err := owners.Read(ctx, a.Files, commit)
	if f.owners = learn(codeowners, cmp.Or(codeowners.Doubt, err)); f.owners.value.Path != "" && !a.Local {
		f.ownerErrors = learn(a.GitHub.CodeownersErrors(ctx))
	}
	entries, err := a.Files.List(ctx, commit, workflowDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool {
		return !e.IsFile() || path.Ext(e.Path) != ".yml" && path.Ext(e.Path) != ".yaml"
	})
	return a.Files.ReadAll(ctx, entries, maxFileBytes, func(file git.File) error {
		if w, err := parseWorkflow(file.Path, file.Data); err != nil {
			f.unread = append(f.unread, err)
		} else {
			f.workflows = append(f.workflows, w)
		}
		return nil
	})
}

func (f facts) rulesOf(kind string) []github.Rule {
	return slices.DeleteFunc(slices.Clone(f.rules.value), func(r github.Rule) bool { return r.Type != kind })
}
