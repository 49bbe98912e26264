package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/extends"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/prepare"
	"github.com/org/review/pkg/internal/config"
)

// targets are the branches, besides the default, into which config.yml has pull requests reviewed.
type targets struct {
	stacked  bool
	patterns config.Branches
	// listed has the branches that exist and match a pattern, each as if it were the one under audit.
	listed fact[[]*audit]
}

func (r reader) readTargets(ctx context.Context, a *audit) (t targets, err error) {
	for _, c := range a.gates {
		file, err := r.configuration(ctx, a, c)
		if err != nil {
			return t, err
		}
		t.stacked, t.patterns = t.stacked || file.Stacked, append(t.patterns, file.Branches...)
	}
	if len(t.patterns) > 0 {
		t.listed = learn(r.readListed(ctx, a, t.patterns))
	}
	return t, nil
}

// configuration reads config.yml as a gate does, with the shared policies that it extends.
func (r reader) configuration(ctx context.Context, a *audit, gate *candidate) (config.File, error) {
	if a.commit == "" { // a ruleset requires the gate of a repository whose files are not known
		return config.DefaultFile(), cmp.Or(a.unread...)
	}
	dir, source := a.sharedInput(gate, "policy-dir"), a.sharedInput(gate, "extends")
	if isExpression(dir + source) {
		return config.File{}, fault.New("%s computes policy-dir or extends when it runs, so its config.yml is not known", gate).Hintf("write them out")
	}
	in := config.Reviewing{PolicyDir: cmp.Or(dir, config.DefaultPolicyDir)}
	if err := in.Extends.UnmarshalText([]byte(source)); err != nil {
		return config.File{}, fault.New("the extends of %s is not valid: %w", gate, err).Hintf("correct it")
	}
	server := extends.Server{URL: r.Server.ServerURL, Token: r.Server.Token, TokenHint: "run the audit with a token that can read it"}
	c, err := prepare.Merged(ctx, r.files, in, a.commit, extends.Reader{
		Server: func(context.Context) (extends.Server, error) { return server, nil }, Scratch: r.Scratch,
	})
	return c.File, err
}

// sharedInput returns an input of a gate or, in a review of several jobs, of an earlier one.
func (a *audit) sharedInput(gate *candidate, name string) string {
	value := gate.review.input(name)
	for _, c := range a.others {
		if c.workflow == gate.workflow && c.review != nil && !c.advisory() {
			value = cmp.Or(value, c.review.input(name))
		}
	}
	return value
}

func (r reader) readListed(ctx context.Context, a *audit, patterns config.Branches) (listed []*audit, err error) {
	var names []string
	for _, pattern := range patterns {
		prefix := string(pattern)[:strings.IndexAny(string(pattern)+"*", "*?[{")]
		found, err := r.gh.Branches(ctx, prefix)
		if err != nil {
			return nil, err
		}
		names = append(names, found...)
	}
	remote, done, err := r.open(r.Name, r.Checkout)
	if err != nil {
		return nil, err
	}
	defer done()
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if name == a.DefaultBranch || !patterns.Match(name) {
			continue
		}
		f := a.facts
		f.branch = r.readBranch(ctx, &f, name)
		if err := r.useCopies(ctx, remote, a, &f); err != nil {
			return nil, err
		}
		listed = append(listed, newAudit(f, a.action))
	}
	return listed, nil
}

// useCopies gives f the branch's own copy of each gate that runs on pull_request, since
// that is the one that GitHub runs. A branch that is older than the gate has none.
func (r reader) useCopies(ctx context.Context, remote *git.Repo, a *audit, f *facts) error {
	f.workflows, f.unread = nil, nil
	for _, w := range a.workflows {
		isGate := slices.ContainsFunc(a.gates, func(c *candidate) bool { return c.workflow == w && !c.pinned })
		if !isGate || !w.On.has(pullRequest) {
			f.workflows = append(f.workflows, w)
			continue
		}
		file, err := readAt(ctx, remote, location{path: w.path, ref: "refs/heads/" + f.name})
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return err
		}
		if own, err := parseWorkflow(w.location, file.Data); err != nil {
			f.unread = append(f.unread, err)
		} else {
			f.workflows = append(f.workflows, own)
			r.followCalls(ctx, f, own)
		}
	}
	return nil
}

// checkTargets asks whether a green that was earned against one target can merge into another.
//
// A check belongs to a commit. When a pull request's target changes, its diff does, and the
// old green shows until a new run replaces it. The event for that is `edited`.
func (a *audit) checkTargets() []Finding {
	t := a.targets.value
	switch {
	case a.targets.err != nil:
		return unseen(a.targets.err)
	case !t.stacked && len(t.patterns) == 0:
		return fine("only pull requests into %s are reviewed", a.DefaultBranch)
	}
	into := []string{a.DefaultBranch}
	if t.stacked {
		into = append(into, "any-branch", "any/branch")
	}
	found := a.retargeting(into...)
	if t.listed.err != nil {
		found = append(found, unseen(t.listed.err)...)
	}
	found = append(found, a.listedProblems()...)
	if len(t.patterns) == 0 {
		return orFine(found, "a change of target is reviewed before it can merge")
	}
	return orFine(found, "a change of target is reviewed before it can merge, and each listed branch requires the review (there are %d)", len(t.listed.value))
}

// listedProblems gives the first few branches' problems in full, and names the rest.
func (a *audit) listedProblems() (found []Finding) {
	const most = 3
	var troubled []string
	rest, said := Fine, a.checkSkip()
	for _, listed := range a.targets.value.listed.value {
		problems := listed.branchProblems(said)
		if len(problems) > 0 {
			troubled = append(troubled, listed.name)
		}
		for _, problem := range problems {
			if problem.Message = listed.name + ": " + problem.Message; len(troubled) <= most {
				found = append(found, problem)
			} else {
				rest = worse(rest, problem.Status)
			}
		}
	}
	if rest != Fine {
		more := Finding{Status: rest, Message: "more listed branches have problems: " + strings.Join(troubled[most:], ", ")}
		found = append(found, more.fix("mend those above, and run the audit again")...)
	}
	return found
}

// branchProblems audits a listed branch, and leaves out what was said of the default one.
func (a *audit) branchProblems(said []Finding) []Finding {
	switch {
	case len(a.ours) > 0:
		return slices.DeleteFunc(slices.Concat(a.checkRequired(), a.checkSource(), a.checkBypass(), a.checkSkip(), a.retargeting(a.name)),
			func(f Finding) bool { return f.Status == Fine || slices.Contains(said, f) })
	case len(a.unread) > 0:
		return unseen(a.unread[0])
	case cmp.Or(a.rules.err, a.protection.err) != nil:
		return unseen(cmp.Or(a.rules.err, a.protection.err))
	case a.elsewhere() != nil:
		return a.elsewhere()
	case len(a.gates) == 0:
		return hole("no workflow reviews a pull request into it, so one that was green elsewhere stays green").
			fix("add the branch to the ruleset; a gate on pull_request must also be copied to the branch, and one on pull_request_target need not")
	}
	return hole("no rule requires %s", quoted(a.gates[0].wanted())).fix("add the branch to the ruleset that requires it on %s", a.DefaultBranch)
}

// retargeting returns nothing if a pull request whose target becomes one of these branches
// must pass a new run. One gate that runs is enough, since all that are required must pass.
func (a *audit) retargeting(into ...string) (found []Finding) {
	if a.queue.value && slices.ContainsFunc(a.gates, (*candidate).answersQueue) {
		return nil // the queue's run is for the true target
	}
	for _, c := range a.gates {
		if !c.onPulls() {
			continue
		}
		why, fix := a.missesEdit(c, into)
		if why == "" {
			return nil
		}
		found = append(found, hole("a change of target leaves the old green in place, since %s", why).
			fix("%s; or give %s a merge queue; or take `branches` and `stacked` out of config.yml", fix, a.name)...)
	}
	if found != nil && a.queue.err != nil {
		return unseen(a.queue.err)
	}
	return found
}

// missesEdit returns why a gate does not run when a target changes, and the fix, or else "".
func (a *audit) missesEdit(c *candidate, into []string) (why, fix string) {
	if c.pinned {
		return fmt.Sprintf("a ruleset never starts %s on `edited`", c.workflow), "also require the check of a workflow in this repository that runs on `edited`"
	}
	why, fix = fmt.Sprintf("only a comment starts %s", c.workflow), "use a gate that runs on pull_request_target"
	for _, event := range []string{pullRequest, pullRequestTarget} {
		f, triggered := c.workflow.On[event]
		when := occasion{event: event, action: "edited", repository: a.FullName}
		skipped := func(link *candidate) bool { return !holds(link.If, when, false) }
		switch {
		case !triggered:
		case !slices.Contains(f.Types, "edited"):
			why, fix = fmt.Sprintf("%s does not run on `edited`", c.workflow), "add edited to the types of "+event
		case f.byPath() || slices.ContainsFunc(into, f.leavesOut):
			why, fix = fmt.Sprintf("%s has a filter that leaves out some pull requests into a reviewed target", c.workflow), "remove the filter"
		case slices.ContainsFunc(c.chain(), skipped) || !holds(c.review.If, when, false):
			why, fix = fmt.Sprintf("%s has an `if` that can skip it on `edited`", c), "remove the condition"
		default:
			return "", ""
		}
	}
	return why, fix
}
