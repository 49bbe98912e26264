package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

// A gap is a changed file whose content no pass was shown, or not all of it.
type gap struct{ path, why string }

func (v View) gaps() (list []gap) {
	for _, f := range v.Change.Files {
		if why := f.Unseen(v.Outcome.Results); why != "" {
			list = append(list, gap{f.Path(), why})
		}
	}
	return list
}

// shortened lists the files that were reviewed in a shorter form than their diff.
func shortened(c review.Change) []gap {
	var list []gap
	for _, f := range c.Files {
		if f.Shortened != "" {
			list = append(list, gap{f.Path(), f.Shortened})
		}
	}
	return list
}

func (p *page) unreviewed() {
	p.listGaps("Content not reviewed", p.gaps())
	p.listGaps("Shortened for the review", shortened(p.Change))
}

func (p *page) listGaps(title string, list []gap) {
	if len(list) > 0 {
		p.folded(title+": "+text.Count(len(list), "file"), func() {
			bullets(p, list, "file", func(g gap) string { return Code(text.Clip(g.path, maxTitle)) + ": " + p.inline(g.why) })
		})
	}
}

func (p *page) owners() {
	if len(p.Change.Owned) == 0 {
		return
	}
	p.add("#### Needs the owner's review")
	bullets(p, p.Change.Owned, "owner", func(o review.Ownership) string {
		var paths []string
		for _, path := range o.Paths[:min(len(o.Paths), 10)] {
			paths = append(paths, Code(text.Clip(path, maxTitle)))
		}
		if left := len(o.Paths) - len(paths); left > 0 {
			paths = append(paths, fmt.Sprintf("and %d more", left))
		}
		return Code(p.clip(o.Owners)) + ": " + strings.Join(paths, ", ")
	})
}

// footer lists who reviewed, at what cost, and how much of the change.
func (v View) footer() []string {
	facts := spending(v.Outcome.Results)
	if v.Elapsed > 0 {
		facts = append(facts[:max(len(facts)-1, 0)], roughly(v.Elapsed)) // in place of the units' own time
	}
	if files := v.Change.Files; len(files) > 0 && v.Outcome.Status != review.Failed {
		added, deleted := 0, 0
		for _, f := range files {
			if f.Excluded == "" {
				added, deleted = added+f.Added, deleted+f.Deleted
			}
		}
		facts = append(facts, fmt.Sprintf("reviewed %d of %s (+%d −%d) in %s",
			len(files)-len(v.gaps()), text.Count(len(files), "file"), added, deleted, text.Count(len(v.Change.Batches), "batch")))
		if n := len(shortened(v.Change)); n > 0 {
			facts = append(facts, text.Count(n, "file")+" shortened")
		}
	}
	for _, shared := range v.Change.Shared {
		facts = append(facts, "policy "+text.Clip(shared.Source, 200)+" at "+review.Short(shared.Commit))
	}
	switch s := v.Outcome.Scope; {
	case s != nil && s.First == s.Last:
		facts = append(facts, fmt.Sprintf("round %d read %s, and round %d covers the rest", v.Round, text.Clip(s.Read, 100), s.Last))
	case s != nil:
		facts = append(facts, fmt.Sprintf("round %d read %s, and rounds %d to %d cover the rest", v.Round, text.Clip(s.Read, 100), s.First, s.Last))
	case v.Round > 0:
		facts = append(facts, fmt.Sprintf("round %d", v.Round))
	}
	return facts
}

// spending lists the reviewers, the tokens and, last, the time.
func spending(results review.Report) []string {
	var reviewers []string
	seconds := 0.0
	for _, r := range results {
		name := strings.TrimSpace(r.Engine + " " + text.Clip(r.Model, 80))
		if r.InPlaceOf != "" {
			name += " as the fallback for " + text.Clip(r.InPlaceOf, 100)
		}
		if r.DiffOnly {
			name += " (saw the diff only)"
		}
		if name != "" && !slices.Contains(reviewers, name) && len(reviewers) < 10 {
			reviewers = append(reviewers, name)
		}
		seconds += r.Seconds
	}
	if len(reviewers) == 0 {
		return nil
	}
	usage := results.Spent()
	tokens := humanize.Comma(usage.Tokens()) + " tokens"
	if usage.Cached > 0 {
		tokens += " (" + humanize.Comma(usage.Cached) + " cached)"
	}
	if usage.CostUSD > 0 && usage.Unpriced > 0 {
		tokens += fmt.Sprintf(", at least %.2f USD", usage.CostUSD)
	} else if usage.CostUSD > 0 {
		tokens += fmt.Sprintf(", %.2f USD", usage.CostUSD)
	}
	return []string{strings.Join(reviewers, ", "), tokens, roughly(time.Duration(seconds * float64(time.Second)))}
}

func roughly(d time.Duration) string { return cmp.Or(d.Round(time.Second), time.Second).String() }

func small(facts []string) string {
	if len(facts) == 0 {
		return ""
	}
	return "<sub>" + Inline(strings.Join(facts, " · ")) + "</sub>"
}
