package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/change/diff"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/cli/fix"
	"github.com/org/review/pkg/internal/cli/status"
	"github.com/org/review/pkg/internal/github/host"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

type fixCommand struct {
	Words []string `arg:"" optional:"" name:"pr-and-ids" help:"The pull request, by default the current branch's; and the ids of findings, by default all."`
	host.Flags
}

// arguments parts the ids from the pull request.
func (cmd fixCommand) arguments() (pull string, ids []string, err error) {
	for word := range strings.FieldsSeq(strings.ReplaceAll(strings.Join(cmd.Words, " "), ",", " ")) {
		if fix.IsID(word) {
			ids = append(ids, word)
		} else if _, err := host.ParsePull(word); err != nil || pull != "" {
			shown := word[strings.LastIndex(word, "@")+1:] // what stands before an @ may be a password
			return "", nil, fault.Usagef("%.100q is not a finding's id", shown).
				Hintf("name at most one pull request, and ids of 6 or 12 characters as `review status` lists them")
		} else {
			pull = word
		}
	}
	return pull, ids, nil
}

func (cmd fixCommand) Run(ctx context.Context, c console) error {
	pull, ids, err := cmd.arguments()
	if err != nil {
		return err
	}
	checkout, err := git.OpenLocal(".")
	if err != nil {
		return err
	}
	defer checkout.Close()
	progress := c.startProgress()
	s, err := cmd.read(ctx, c, checkout, pull, progress)
	progress.stop()
	if err != nil {
		return err
	}
	findings, err := fix.Choose(s.Findings(), ids)
	if err != nil {
		return err
	}
	if len(findings) == 0 {
		progress.say(fmt.Sprintf("pull request #%d has no open finding; `review status` says how it stands", s.PullRequest.Number))
		return nil
	}
	before, err := checkout.Worktree(ctx)
	if err != nil {
		return err
	}
	results, err := fix.Apply(ctx, checkout, findings)
	if err != nil {
		return err
	}
	err = c.showChanges(ctx, checkout, before)
	for _, r := range results {
		progress.say(fateOf(r))
	}
	// A follow-up that nobody asked for can be left.
	left := func(r fix.Result) bool {
		return r.Refusal != nil && (len(ids) > 0 || review.Index(s.Outcome.Blockers, r.ID) >= 0)
	}
	if err == nil && slices.ContainsFunc(results, left) {
		return exitError(1)
	}
	return err
}

func (cmd fixCommand) read(ctx context.Context, c console, checkout *git.Repo, pull string, progress *progress) (status.Status, error) {
	p, pr, err := c.findPull(ctx, checkout, pull, cmd.Flags, progress)
	if err != nil {
		return status.Status{}, err
	}
	if pull != "" && checkout.Branch() != pr.HeadBranch {
		progress.warn(fmt.Sprintf("you are not on %s, the branch of pull request #%d", pr.HeadBranch, pr.Number))
	}
	reading, err := p.Read(ctx, pr)
	return status.Of(reading), err
}

func fateOf(r fix.Result) string {
	what := fmt.Sprintf("%s (%s: %s)", r.ShortID(), render.Location(r.Finding), r.Title)
	switch {
	case r.Refusal != nil:
		return fmt.Sprintf("could not apply %s: %s", what, r.Refusal)
	case r.Already:
		return what + " is applied already"
	}
	return "applied " + what
}

// showChanges prints how the working tree differs from an earlier commit of it. The
// files' own lines may be a stranger's, so what would not show is spelled out.
func (c console) showChanges(ctx context.Context, checkout *git.Repo, before string) error {
	after, err := checkout.Worktree(ctx)
	if err != nil {
		return err
	}
	change, err := diff.Compare(ctx, checkout, before, after, diff.Options{})
	if err != nil {
		return err
	}
	var patch strings.Builder
	if err := change.WritePatch(&patch); err != nil {
		return err
	}
	_, err = fmt.Fprint(c.stdout, text.Visible(strings.ReplaceAll(patch.String(), "\r\n", "\n")))
	return err
}
