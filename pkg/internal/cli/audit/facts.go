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
	branch
	rulesets   map[int64]fact[github.Ruleset]
	approvals  fact[github.Approvals]
	actionsApp fact[int64]
	policies   fact[[]github.ActionsPolicy]
	// secrets holds the names that were seen, even beside an error.
	secrets fact[[]string]

	// commit has the files under audit. It is "" if nothing was pushed yet.
	commit    string
	workflows []*workflow
	// called has the reusable workflows that a pull request can reach.
	called map[location]fact[*workflow]
	// unread has an error for each workflow that could not be read, or one for them all.
	unread      []error
	owners      fact[owners.File]
	ownerErrors fact[[]int]
}

// A branch is what guards one branch.
type branch struct {
	name       string
	rules      fact[[]github.Rule]
	protection fact[github.Protection]
	queue      fact[bool]
	// noRules is why the repository can have no rules at all, or nil.
	noRules error
	// required has the workflows that its rules require, other than the files under audit.
	required map[github.RequiredWorkflow]fact[*workflow]
}

// A reader gathers the facts of one repository.
type reader struct {
	*Auditor
	Subject
	gh    *github.Client
	files *git.Repo
}

func (r reader) gather(ctx context.Context) (f facts, err error) {
	if f.Settings, err = r.gh.Settings(ctx); err != nil {
		return f, err
	}
	f.rulesets, f.called = map[int64]fact[github.Ruleset]{}, map[location]fact[*workflow]{}
	if err := r.readFiles(ctx, &f); err != nil {
		f.unread = append(f.unread, err)
	}
	for _, w := range f.workflows {
		if w.On.has(pullRequest, pullRequestTarget, mergeGroup, issueComment) {
			r.followCalls(ctx, &f, w)
		}
	}
	if f.branch = r.readBranch(ctx, &f, f.DefaultBranch); f.protection.value.Enabled {
		f.approvals = learn(r.gh.ProtectionApprovals(ctx, f.DefaultBranch))
	}
	if !f.queue.value {
		f.queue = learn(r.gh.HasMergeQueue(ctx, f.DefaultBranch))
	}
	if f.queue.value {
		f.secrets = r.secrets(ctx, f.Organization)
	}
	if r.library.actionsApp == 0 {
		r.library.actionsApp, f.actionsApp.err = r.gh.ActionsAppID(ctx)
	}
	f.actionsApp.value = r.library.actionsApp
	f.policies = learn(r.gh.ActionsPolicies(ctx))
	return f, nil
}

// readBranch also adds to f the rulesets and the workflows that the branch's rules lead to.
// It knows of a merge queue only if a ruleset makes it.
func (r reader) readBranch(ctx context.Context, f *facts, name string) branch {
	b := branch{name: name, rules: learn(r.gh.BranchRules(ctx, name)), required: map[github.RequiredWorkflow]fact[*workflow]{}}
	if errors.Is(b.rules.err, github.ErrNotOnPlan) {
		b.noRules, b.rules.err = b.rules.err, nil
	}
	for _, rule := range b.rules.value {
		if _, read := f.rulesets[rule.RulesetID]; !read {
			f.rulesets[rule.RulesetID] = learn(r.gh.Ruleset(ctx, rule.RulesetID))
		}
		for _, named := range rule.Parameters.Workflows {
			if f.isOwn(named) {
				continue
			}
			w := learn(r.requiredWorkflow(ctx, f.Settings, named))
			if b.required[named] = w; w.err == nil {
				r.followCalls(ctx, f, w.value)
			}
		}
	}
	b.protection, b.queue.value = learn(r.gh.Protection(ctx, name)), len(b.rulesOf(github.RuleMergeQueue)) > 0
	return b
}

func (r reader) secrets(ctx context.Context, organization bool) fact[[]string] {
	own, err := r.gh.SecretNames(ctx)
	if err != nil || !organization {
		return learn(own, err)
	}
	lent, err := r.gh.OrganizationSecretNames(ctx)
	return learn(append(own, lent...), err)
}

func (r reader) commit(ctx context.Context, branch string) (string, error) {
	if r.Local {
		return r.files.Worktree(ctx)
	}
	ref := "refs/heads/" + branch
	refs, err := r.files.Refs(ctx, ref)
	if err != nil || refs[ref] == "" {
		return "", err
	}
	return refs[ref], r.files.Fetch(ctx, refs[ref])
}

func (r reader) readFiles(ctx context.Context, f *facts) error {
	commit, err := r.commit(ctx, f.DefaultBranch)
	if commit == "" || err != nil {
		return err
	}
	f.commit = commit
	codeowners, err := owners.Read(ctx, r.files, commit)
	if f.owners = learn(codeowners, cmp.Or(codeowners.Doubt, err)); f.owners.value.Path != "" && !r.Local {
		f.ownerErrors = learn(r.gh.CodeownersErrors(ctx))
	}
	entries, err := r.files.List(ctx, commit, workflowDir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	entries = slices.DeleteFunc(entries, func(e git.Entry) bool {
		return !e.IsFile() || path.Ext(e.Path) != ".yml" && path.Ext(e.Path) != ".yaml"
	})
	return r.files.ReadAll(ctx, entries, maxFileBytes, func(file git.File) error {
		if w, err := parseWorkflow(location{path: file.Path}, file.Data); err != nil {
			f.unread = append(f.unread, err)
		} else {
			f.workflows = append(f.workflows, w)
		}
		return nil
	})
}

func (b branch) rulesOf(kind string) []github.Rule {
	return slices.DeleteFunc(slices.Clone(b.rules.value), func(r github.Rule) bool { return r.Type != kind })
}
