// Package prepare turns commits into a change that can be reviewed.
//
// [Locate] finds and verifies a pull request's commits. [Configure] reads the
// repository's configuration, and any that it shares. [Compare] makes the diff, its batches and its
// hashes, which is all that the gate needs. Only if something is left to review
// does [Prepared.Stage] write the files that the passes read.
package prepare

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/rules"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/engine/engines"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/reviewer"
)

const workflowsDir = ".github/workflows"

// Prepared is a change with its text.
type Prepared struct {
	Repo   *git.Repo
	Inputs config.Reviewing
	Change review.Change
	Policy config.Policy
	// Passes have their engines as the labels and the changed paths decide.
	Passes []review.Pass
	// Warnings are about settings that this change shows not to do what was probably meant.
	Warnings []string

	configuration Configuration
	diff          *diff.Diff
	// earlier is the last comparison with an earlier round, which the gate and the brief both ask for.
	earlier *earlier
	// rules are those that can be about the change's files.
	rules rules.Set
	// linked is all the rule files of the policy's commit and of the head, once they were needed.
	linked []rules.Found
	// shown has the batches as the passes get them.
	shown []reviewer.Batch
}

// Compare prepares the change between commits that the repository has fetched.
func Compare(ctx context.Context, repo *git.Repo, with Configuration, commits review.Commits, labels []string) (*Prepared, error) {
	in, file := with.Inputs, with.File
	p := &Prepared{Repo: repo, Inputs: in, Change: review.Change{Commits: commits, Shared: with.resolved()}, Policy: config.Policy{File: file}, configuration: with}
	passes, err := in.ParsePasses()
	if err != nil {
		return nil, err
	}
	if err := p.checkPolicyDir(ctx); err != nil {
		return nil, err
	}
	if err := p.loadPrompts(ctx); err != nil {
		return nil, err
	}
	if p.diff, err = p.compare(ctx, commits); err != nil {
		return nil, err
	}
	c := &p.Change
	c.Files = p.diff.Files()
	if err := p.checkMerge(ctx); err != nil {
		return nil, err
	}
	if err := p.checkProposedPolicy(ctx); err != nil {
		return nil, err
	}
	p.Warnings = append(p.Warnings, with.nearMisses(c.Files)...)
	p.Passes = config.Deepen(file.PassPaths.Select(passes, c.Files), in, file, labels, c.Files)
	c.Batches, p.shown = p.batch(p.diff)
	c.Hashes = review.Hashes{Content: review.ContentHash(c.Files), Reviewers: reviewer.Fingerprint(p.Passes, in)}
	found, err := p.readRules(ctx, c.Files)
	if err != nil {
		return nil, err
	}
	p.rules = found.Set
	c.ConfigPath, c.RuleNotes = in.PolicyPath(config.FileName), slices.Concat(found.Notes, noRoom(p.fitRules(), file.RuleRoom()))
	p.Warnings = append(p.Warnings, c.RuleNotes...)
	if c.Hashes.Policy, err = p.policyHash(ctx, c.Files, p.rules); err != nil {
		return nil, err
	}
	c.Owned, err = p.ownership(ctx)
	return p, err
}

// batch splits a diff for the passes.
func (p *Prepared) batch(d *diff.Diff) (batches []review.Batch, texts []reviewer.Batch) {
	wide := slices.ContainsFunc(p.Inputs.WithFallback(p.Passes), func(pass review.Pass) bool {
		facts, _ := engines.Lookup(pass.Engine) // the static pass has none
		return !facts.ReadsFiles && !pass.Static()
	})
	parts := d.Batches(p.Policy.BatchLimit())
	for i, batch := range parts {
		shown := reviewer.Batch{Diff: batch.Text}
		if wide {
			shown.Wide = batch.Wide()
		}
		texts = append(texts, shown)
		batches = append(batches, review.Batch{
			Paths: batch.Paths, Bytes: len(shown.Diff), WideBytes: len(shown.Wide), Digest: review.Hash(shown.Diff)[:16], Ends: diff.Ends(parts, i),
		})
	}
	return batches, texts
}

// compare diffs two commits under the base's exclusions.
func (p *Prepared) compare(ctx context.Context, ends review.Commits) (*diff.Diff, error) {
	exclude, err := p.exclusions(ctx, ends.MergeBase, ends.Head)
	if err != nil {
		return nil, err
	}
	return diff.Compare(ctx, p.Repo, ends.MergeBase, ends.Head, diff.Options{Exclude: exclude, MaxBytes: int64(p.Inputs.MaxDiffBytes)})
}

// exclusions returns the rule that leaves out a path that differs between two commits.
func (p *Prepared) exclusions(ctx context.Context, from, to string) (func(path string) (rule string), error) {
	generated, err := diff.Generated(ctx, p.Repo, p.Change.Commits.Policy, from, to)
	if err != nil {
		return nil, err
	}
	return p.sparingRules(ctx, from, to, func(entry string) string {
		name := strings.TrimSuffix(entry, "/") // a submodule's ends so
		// What steers the review is always reviewed.
		if within(name, p.Inputs.PolicyPath("")) || within(name, workflowsDir) || path.Base(name) == ".gitattributes" || p.inSharedPolicy(name) {
			return ""
		}
		if glob := p.Policy.Exclude.Match(entry); glob != "" {
			return "`" + string(glob) + "`"
		}
		if generated(name) {
			return "linguist-generated"
		}
		return ""
	})
}

// checkMerge fails a change whose merge would do more than its diff shows.
func (p *Prepared) checkMerge(ctx context.Context) error {
	c := p.Change.Commits
	if c.Merge == c.Head {
		return nil // a review that gates nothing has no merge commit
	}
	merge, err := p.Repo.Commit(c.Merge)
	if err != nil || merge.Parents[0] == c.MergeBase {
		return err
	}
	return p.CheckLanding(ctx, merge.Parents[0], c.Merge)
}

// CheckLanding fails if a commit that puts the change on top of parent does more than the diff shows.
func (p *Prepared) CheckLanding(ctx context.Context, parent, commit string) error {
	if err := p.Repo.Fetch(ctx, parent, commit); err != nil {
		return err
	}
	exclude, err := p.exclusions(ctx, parent, commit)
	if err != nil {
		return err
	}
	name, err := p.diff.Unexplained(ctx, parent, commit, exclude)
	if err == nil && name != "" {
		err = fault.New("the merge would change %s in a way that the pull request's diff does not show", name).
			Hintf("update the branch from its target, by a merge or a rebase, and push")
	}
	return err
}

// within reports whether name is the directory, lies in it, or is on the way to it.
func within(name, dir string) bool {
	return strings.HasPrefix(name+"/", dir+"/") || strings.HasPrefix(dir, name+"/")
}

func (p *Prepared) touches(dir string) bool {
	return slices.ContainsFunc(p.Change.Files, func(f review.File) bool { return within(f.Path(), dir) || f.Old.Path != "" && within(f.Old.Path, dir) })
}

// Anchors returns, by path, the lines of the head that an inline comment can stand on.
func (p *Prepared) Anchors() map[string][]review.Span {
	anchors := map[string][]review.Span{}
	for _, f := range p.Change.Files {
		for _, r := range p.diff.Ranges(f.New.Path) {
			anchors[f.New.Path] = append(anchors[f.New.Path], review.Span(r))
		}
	}
	return anchors
}
