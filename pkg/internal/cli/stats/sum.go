package stats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
)

const week = 7 * 24 * time.Hour

// sum adds up the runs of the period. The pull requests of one repository stand together.
func sum(q Request, pulls []pull) Report {
	r := Report{Version: Version, Scope: q.Scope, Since: q.Since.UTC(), Until: q.Until.UTC(), Repositories: []Repository{}, Pulls: []Pull{}}
	monday := r.Since.Truncate(week) // the zero time is a Monday
	for start := monday; !start.After(r.Until); start = start.Add(week) {
		r.Weeks = append(r.Weeks, Week{Start: start.Format(time.DateOnly)})
	}
	causes, rules, paths := map[Failure]int{}, map[WithdrawnRule]int{}, map[WithdrawnPath]int{}
	sources := map[string]string{} // by rule, so that one counts together with and without its source
	var gaps gaps
	for _, p := range pulls {
		runs := slices.DeleteFunc(slices.Clone(p.runs), func(r run) bool { return r.At < q.Since.Unix() })
		if gaps.note(p.leftOut, runs); len(runs) == 0 {
			continue
		}
		for i, f := range figures(runs) {
			at := time.Unix(min(runs[i].At, r.Until.Unix()), 0) // a runner's clock can be ahead
			r.Weeks[at.Sub(monday)/week].add(f)
			if p.add(f); runs[i].failed() {
				causes[Failure{Cause: cmp.Or(string(runs[i].Cause), "error")}]++
			}
		}
		for _, f := range p.withdrawnSince(q.Since) {
			if paths[WithdrawnPath{Repository: p.Repository, Path: f.Path}]++; f.Rule != "" {
				rule := review.Squeeze(f.Rule)
				rules[WithdrawnRule{Rule: rule}]++
				sources[rule] = cmp.Or(f.RuleSource, sources[rule])
			}
		}
		p.follow(runs)
		r.addPull(p.Pull)
	}
	r.Failures = ranked(causes, func(f *Failure) *int { return &f.Runs })
	r.WithdrawnRules = ranked(rules, func(w *WithdrawnRule) *int { return &w.Findings })
	for i, w := range r.WithdrawnRules {
		r.WithdrawnRules[i].Source = sources[w.Rule]
	}
	r.WithdrawnPaths = ranked(paths, func(w *WithdrawnPath) *int { return &w.Findings })
	r.AfterBlock, r.Notes = afterBlock(r.Pulls), gaps.words()
	return r
}

func (r *Report) addPull(p Pull) {
	if n := len(r.Repositories); n == 0 || r.Repositories[n-1].Name != p.Repository {
		r.Repositories = append(r.Repositories, Repository{Name: p.Repository})
	}
	r.Repositories[len(r.Repositories)-1].add(p.Figures)
	r.Total.add(p.Figures)
	r.Pulls = append(r.Pulls, p)
}

// figures gives each run's share. The pull request itself counts with its first verdict.
func figures(runs []run) []Figures {
	list := make([]Figures, len(runs))
	for i, r := range runs {
		list[i] = Figures{Usage: r.Usage, Blockers: Blockers{r.Raised, r.Fixed, r.Withdrawn, r.Overridden, r.Lowered, r.Refuted}}
		if r.failed() {
			list[i].FailedRuns = 1
		}
		// An override that stays in force for its head passes the same blockers again.
		if slices.ContainsFunc(runs[:i], func(before run) bool { return before.Head == r.Head && before.Overridden > 0 }) {
			list[i].Blockers.Overridden = 0
		}
	}
	if first := slices.IndexFunc(runs, run.reviewed); first >= 0 {
		if list[first].Reviewed = 1; slices.ContainsFunc(runs, run.rejected) {
			list[first].Blocked = 1
		}
	}
	return list
}

func (r run) rejected() bool { return r.Status == review.Reject }

// follow finds what came after the first rejection among some runs.
func (p *Pull) follow(runs []run) {
	red := slices.IndexFunc(runs, run.rejected)
	if red < 0 {
		return
	}
	last := 0
	for _, r := range runs[red:] {
		switch last = max(last, r.Round); {
		case r.Status != review.Accept:
			continue
		case r.Basis == review.Overridden:
			p.Fate = Overridden
		default:
			p.Fate, p.Rounds, p.Seconds = Green, last-runs[red].Round+1, int(r.At-runs[red].At)
		}
		return
	}
	p.Fate = Fate(p.State)
}

// withdrawnSince picks the findings that this pull request's runs withdrew since then.
// A withdrawal has no time of its own, but each run counts its withdrawals. So the
// findings that were raised last go to the latest runs, and the rest are left out.
func (p pull) withdrawnSince(since time.Time) []review.Finding {
	left := slices.SortedStableFunc(slices.Values(p.withdrawn), func(a, b review.Finding) int { return cmp.Compare(a.Round, b.Round) })
	n := 0
	for _, r := range p.runs {
		if r.At >= since.Unix() {
			n += r.Withdrawn
		}
	}
	return left[max(len(left)-n, 0):]
}

func afterBlock(pulls []Pull) AfterBlock {
	fates := map[Fate]int{}
	var rounds, seconds []int
	for _, p := range pulls {
		if fates[p.Fate]++; p.Fate == Green {
			rounds, seconds = append(rounds, p.Rounds), append(seconds, p.Seconds)
		}
	}
	return AfterBlock{fates[Green], fates[Overridden], fates[Open], fates[Closed], fates[Merged], spread(rounds), spread(seconds)}
}

func spread(values []int) Spread {
	n := len(values)
	if n == 0 {
		return Spread{}
	}
	slices.Sort(values)
	return Spread{values[(n-1)/2], values[(9*n-1)/10]}
}

// ranked lists what was counted, the most frequent first, with each count in its field.
func ranked[T comparable](counts map[T]int, field func(*T) *int) []T {
	list := slices.AppendSeq([]T{}, maps.Keys(counts))
	slices.SortFunc(list, func(a, b T) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(fmt.Sprint(a), fmt.Sprint(b)))
	})
	for i, item := range list {
		*field(&list[i]) = counts[item]
	}
	return list
}

// gaps counts what the figures cannot tell.
type gaps struct {
	leftOut
	// These count pull requests.
	old, overwritten int
}

func (g *gaps) note(l leftOut, runs []run) {
	g.leftOut = leftOut{g.advisory + min(l.advisory, 1), g.strangers + l.strangers, g.hidden + l.hidden, g.unreadable + l.unreadable}
	if slices.ContainsFunc(runs, func(r run) bool { return r.source == derived }) {
		g.old++
	}
	if slices.ContainsFunc(runs, func(r run) bool { return r.source == remnant }) {
		g.overwritten++
	}
}

func (g gaps) words() []string {
	notes := []string{}
	for _, note := range []struct {
		n           int
		noun, words string
	}{
		{g.old, "pull request", "Older records, on %s, do not tell why a run failed or what a failed pass cost. Their times are those of the comments."},
		{g.overwritten, "pull request", "Earlier rounds were overwritten on %s. What they cost, fixed and withdrew is missing."},
		{g.advisory, "pull request", "Advisory reviews, on %s, are left out, with their cost."},
		{g.strangers, "comment", "Left out: %s with the gate's marker, from people without write access."},
		{g.hidden, "comment", "Left out: %s with the gate's marker, from people whose access this token cannot see. Use the token of someone who can write."},
		{g.unreadable, "record", "Left out: %s that this version cannot read. A later release may."},
	} {
		if note.n > 0 {
			notes = append(notes, fmt.Sprintf(note.words, text.Count(note.n, note.noun)))
		}
	}
	return notes
}
