package prepare

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/config"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/reviewer"
)

const (
	// maxListed is how many changed files a prompt names, and maxRelisted how many when it
	// has only the push. The staged list has all.
	maxListed, maxRelisted       = 300, 30
	maxMessages, maxMessageBytes = 30, 1500
	// maxSince bounds a batch's account of what changed since the last round, which
	// only points into the diff.
	maxSince = 100_000
)

// A Request is what people wrote about a change.
type Request struct {
	PullRequest review.PullRequest
	// Issues are those that the pull request says it closes.
	Issues []Issue
}

// An Issue is the text of one issue.
type Issue struct {
	Number int    `json:"number"`
	Title  string `json:"title"`
	Body   string `json:"body"`
}

// Brief gathers what the passes are told.
func (p *Prepared) Brief(ctx context.Context, req Request, work gate.Work, warn func(string)) (*reviewer.Brief, error) {
	words := req.describe()
	size := len(words)
	for _, r := range work.Rebuttals {
		size += len(r.Text)
	}
	if limit := p.Inputs.MaxMetadataBytes; config.Size(size) > limit {
		return nil, fault.New("the pull request's text is %s, more than max-metadata-bytes (%s)", config.Size(size), limit).
			Hintf("shorten the description, or raise max-metadata-bytes")
	}
	proof := make([]byte, 16)
	rand.Read(proof)
	brief := &reviewer.Brief{
		Policy: p.Policy, ReviewDir: p.Inputs.ReviewDir, Work: work, Batches: slices.Clone(p.shown),
		Words: words + p.messages(ctx, warn), Files: listFiles(p.Change.Files, work.Push != nil), Proof: hex.EncodeToString(proof),
	}
	if err := p.addRules(ctx, brief, req.PullRequest.Repository.URL); err != nil {
		return nil, err
	}
	if previous := work.Round.Previous; previous.Head != "" && work.Push == nil {
		if err := p.pointOut(ctx, previous, brief.Batches); err != nil {
			warn("the passes are not told what changed since the last round: " + err.Error())
		}
	}
	return brief, nil
}

// pointOut gives each batch of a whole review its share of what changed since an earlier round.
func (p *Prepared) pointOut(ctx context.Context, previous review.Commits, batches []reviewer.Batch) error {
	e, err := p.since(ctx, previous)
	if err != nil {
		return err
	}
	for _, f := range e.push.Files() {
		b, update := &batches[p.Change.BatchOf(f.Path(), 1)-1], e.push.Text(f.Path())
		if len(b.Since)+len(update) > maxSince {
			update = text.Line(f.Path()) + " changed too; there is no room here to show how.\n"
		}
		b.Since += update
	}
	return nil
}

// messages lists the newest commits' messages. They only add context, so a failure is a warning.
func (p *Prepared) messages(ctx context.Context, warn func(string)) string {
	messages, err := p.Repo.Messages(ctx, p.Change.Commits.Head, p.Change.Commits.MergeBase)
	if err != nil {
		warn("the passes are not given the commits' messages: " + err.Error())
	}
	var out strings.Builder
	for _, message := range messages[max(0, len(messages)-maxMessages):] {
		fmt.Fprintf(&out, "\nA commit's message: %s\n", text.Clip(strings.TrimSpace(text.Newlines(message)), maxMessageBytes))
	}
	return out.String()
}

func (req Request) describe() string {
	var out strings.Builder
	pr := req.PullRequest
	if pr.Number == 0 {
		fmt.Fprintf(&out, "Local work on %s, compared with %s. It has no pull request yet.\n", text.Line(pr.HeadBranch), text.Line(pr.Target))
		return out.String()
	}
	fmt.Fprintf(&out, "%s#%d by %s, from %s into %s\nTitle: %s\n\n%s\n",
		pr.Repository.FullName, pr.Number, pr.Author.Login, text.Line(pr.HeadBranch), text.Line(pr.Target), text.Line(pr.Title), bodyOf(pr.Body))
	for _, issue := range req.Issues {
		fmt.Fprintf(&out, "\nIt closes issue #%d: %s\n\n%s\n", issue.Number, text.Line(issue.Title), bodyOf(issue.Body))
	}
	return out.String()
}

func bodyOf(body string) string {
	return cmp.Or(strings.TrimSpace(text.Newlines(body)), "(no description)")
}

func listFiles(files []review.File, again bool) string {
	limit := maxListed
	if again {
		limit = maxRelisted
	}
	var out strings.Builder
	fmt.Fprintf(&out, "The whole change has %s:\n", text.Count(len(files), "file"))
	for _, f := range files[:min(len(files), limit)] {
		what := fmt.Sprintf("+%d -%d", f.Added, f.Deleted)
		switch {
		case f.Excluded != "":
			what = "excluded from review by the project"
		case f.Binary:
			what = "binary"
		}
		fmt.Fprintf(&out, "%s (%s)\n", text.Line(f.Path()), what)
	}
	if left := len(files) - limit; left > 0 {
		fmt.Fprintf(&out, "and %d more\n", left)
	}
	return out.String()
}
