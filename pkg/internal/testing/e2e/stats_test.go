package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/org/review/pkg/internal/cli/stats"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// An era is what wrote a story's records.
type era string

const (
	tallies   era = "tallies"
	format1   era = "format 1"
	untallied era = "format 2 without tallies"
	// upgraded has its first step in format 1, and the rest with tallies.
	upgraded era = "upgraded"
)

type played struct {
	story
	recording
	era era
}

// A plan adds up what a test has done, with no help from package stats but its types.
type plan struct {
	pulls                []stats.Pull
	weeks                map[string]*stats.Figures
	causes, rules, paths map[string]int
}

func newPlan() *plan {
	return &plan{weeks: map[string]*stats.Figures{}, causes: map[string]int{}, rules: map[string]int{}, paths: map[string]int{}}
}

// add enters one telling of a story, on the pull requests from that number on.
func (p *plan) add(s played, number int, week string, pace time.Duration) {
	var pull *stats.Pull
	ends := s.ends
	for i, step := range s.steps {
		if i == 0 || step.act == "reopen" {
			p.pulls, ends = append(p.pulls, ends[0]), ends[1:]
			pull, number = &p.pulls[len(p.pulls)-1], number+1
			pull.Number, pull.Seconds, pull.Reviewed = number-1, pull.Seconds*int(pace.Seconds()), 1
			if pull.Fate != "" {
				pull.Blocked = 1
			}
		}
		old := s.era == format1 || s.era == untallied || s.era == upgraded && i == 0
		n := int64(s.Calls[i])
		if i == 0 && (old && s.publish == "sticky" || s.era == untallied && s.publish == "review") {
			n = 0 // one comment has the record, and the next round has overwritten it
		}
		// Each answer has 800 tokens in at 10 USD a million, 200 cached at 5, and 50 out at 20.
		f := stats.Figures{Blockers: step.blockers, Usage: review.Usage{Input: 1000 * n, Cached: 200 * n, Output: 50 * n, CostUSD: 0.01 * float64(n)}}
		if s.unpriced {
			f.Usage.CostUSD, f.Usage.Unpriced = 0, 1050*n
		}
		if step.exit == 3 {
			f.FailedRuns = 1
			p.causes[map[bool]string{true: "unrecorded", false: map[string]string{"quota": "quota", "http|401": "reviewer"}[step.standard]}[old]]++
		}
		addFigures(&pull.Figures, f)
	}
	if p.weeks[week] == nil {
		p.weeks[week] = &stats.Figures{}
	}
	for _, pull := range p.pulls[len(p.pulls)-len(s.ends):] {
		addFigures(p.weeks[week], pull.Figures)
	}
	if s.withdrawn != "" {
		p.paths[s.withdrawn]++
	}
	if s.rule != "" && (s.era == tallies || s.era == untallied) { // format 1 had no weighing to name it
		p.rules[".github/codex-review/policy.md: "+s.rule]++
	}
}

func addFigures(to *stats.Figures, f stats.Figures) {
	a, b := &to.Blockers, f.Blockers
	for sum, n := range map[*int]int{
		&to.Reviewed: f.Reviewed, &to.Blocked: f.Blocked, &to.FailedRuns: f.FailedRuns, &a.Raised: b.Raised, &a.Fixed: b.Fixed,
		&a.Withdrawn: b.Withdrawn, &a.Overridden: b.Overridden, &a.Lowered: b.Lowered, &a.Refuted: b.Refuted,
	} {
		*sum += n
	}
	to.Usage = to.Usage.Plus(f.Usage)
}

func (p *plan) total() (total stats.Figures) {
	for _, f := range p.weeks {
		addFigures(&total, *f)
	}
	return total
}

func same[T any](t *testing.T, what string, got, want T, ignored ...string) {
	t.Helper()
	pulls := cmpopts.IgnoreFields(stats.Pull{}, append(ignored, "Repository", "Title", "URL", "State")...)
	if diff := cmp.Diff(want, got, pulls, cmpopts.IgnoreFields(review.Usage{}, "Requests"), cmpopts.EquateApprox(0, 1e-9)); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (p *plan) check(t *testing.T, r stats.Report, ignored ...string) {
	t.Helper()
	same(t, "pull requests", r.Pulls, p.pulls, ignored...)
	same(t, "total", r.Total, p.total())
	got := newPlan()
	for _, f := range r.Failures {
		got.causes[f.Cause] = f.Runs
	}
	for _, w := range r.WithdrawnRules {
		got.rules[w.Source+": "+w.Rule] = w.Findings
	}
	for _, w := range r.WithdrawnPaths {
		got.paths[w.Path] = w.Findings
	}
	same(t, "causes, rules and paths", []map[string]int{got.causes, got.rules, got.paths}, []map[string]int{p.causes, p.rules, p.paths})
}

func (w *world) stats(args ...string) (r stats.Report) {
	w.gh.ClearLog()
	must(0, json.Unmarshal(must(w.atDesk(append([]string{"stats", "--format", "json"}, args...)...).Output()), &r))
	return r
}

// Each story is played by this program, by the first release, and by one after the other.
// The statistics must match what was played. They must also match for 200 pull requests
// that repeat those conversations, and a fixture's, at other times.
func TestStatsMatchWhatWasDone(t *testing.T) {
	if _, err := os.Stat(testbed.FirstRelease()); err != nil || testing.Short() {
		t.Skip("it needs the first release, and takes most of a minute")
	}
	t.Parallel()
	w, direct := storyWorld(t), newPlan()
	var all []played
	for _, s := range stories {
		for _, e := range []era{tallies, format1, upgraded} {
			programs := map[era][]string{tallies: {binary}, format1: {testbed.FirstRelease()}, upgraded: {testbed.FirstRelease(), binary}}[e]
			if e == tallies || e == format1 && !s.weighing || s.upgrade {
				p := played{s, w.play(s, programs...), e}
				all = append(all, p)
				direct.add(p, p.Pulls[0].Number, "", 0)
			}
		}
	}
	// A tally has the runner's time, which no step moves on. So only the copies have times to check.
	direct.check(t, w.stats(), "Seconds")

	var fixture []recording
	must(0, json.Unmarshal([]byte(page("testdata/formats/record-2-untallied.json")), &fixture))
	for _, rec := range fixture {
		all = append(all, played{stories[slices.IndexFunc(stories, func(s story) bool { return s.name == rec.Story })], rec, untallied})
	}
	big, copies := w.gh.NewRepo("org/big"), newPlan()
	big.SetRole("maintainer", review.RoleMaintain)
	big.Commit("feature", "Add a file", githubtest.Write("a", "a\n"))
	thisMonday := time.Now().UTC().Truncate(24 * time.Hour)
	for thisMonday.Weekday() != time.Monday {
		thisMonday = thisMonday.AddDate(0, 0, -1)
	}
	since := thisMonday.AddDate(0, 0, -7*6)
	for i := 0; len(copies.pulls) < 200; i++ {
		s, pace, monday := all[i%len(all)], time.Duration(1+i%7)*50*time.Minute, since.AddDate(0, 0, 7*(i%5+i%3-1))
		title := map[bool]string{true: hostileTitle, false: fmt.Sprintf("Tell the story %q in %s", s.name, s.era)}[i%len(all) < 7]
		pulls := w.replay(s.recording, big, title, monday.AddDate(0, 0, i%6), pace)
		if monday.Before(since) {
			w.gh.Advance(since.Sub(w.gh.Now()))
			pulls[0].Comment("author", "This updates it in the period, but its runs were before.")
		} else {
			copies.add(s, pulls[0].Number, monday.Format(time.DateOnly), pace)
		}
	}
	w.gh.Advance(time.Since(w.gh.Now()))

	r := w.stats("--repo", w.gh.URL+"/org/big", "--since", since.Format(time.DateOnly))
	copies.check(t, r, "Seconds")
	weeks := map[string]*stats.Figures{}
	for _, week := range r.Weeks[:6] {
		weeks[week.Start] = &week.Figures
	}
	same(t, "weeks", weeks, copies.weeks)
	var rounds, seconds []int
	fates := map[stats.Fate]int{}
	for i, p := range copies.pulls {
		// The fake's clock runs on while a conversation is copied.
		if off := r.Pulls[i].Seconds - p.Seconds; max(off, -off) > 30 {
			t.Errorf("#%d took %d s to green, want %d", p.Number, r.Pulls[i].Seconds, p.Seconds)
		}
		if fates[p.Fate]++; p.Fate == stats.Green {
			rounds, seconds = append(rounds, p.Rounds), append(seconds, r.Pulls[i].Seconds)
		}
	}
	same(t, "after a block", r.AfterBlock, stats.AfterBlock{
		Green: fates[stats.Green], Overridden: fates[stats.Overridden], Open: fates[stats.Open], Closed: fates[stats.Closed],
		Rounds: stats.Spread{Median: least(rounds, 50), P90: least(rounds, 90)}, Seconds: stats.Spread{Median: least(seconds, 50), P90: least(seconds, 90)},
	})
	if n := len(w.gh.Requests()); n > 13 || len(w.gh.Writes()) > 0 {
		t.Errorf("%d requests, and these writes: %v", n, w.gh.Writes())
	}
	t.Logf("%d requests for %d pull requests, of which %d in the period", len(w.gh.Requests()), r.Pulls[len(r.Pulls)-1].Number, len(r.Pulls))

	r = w.stats("--org", "org", "--since", since.Format(time.DateOnly))
	same(t, "the organisation", r.Repositories, []stats.Repository{{Name: "org/app", Figures: direct.total()}, {Name: "org/big", Figures: copies.total()}})
}

// least is the least value that so many in a hundred do not exceed.
func least(values []int, percent int) int {
	slices.Sort(values)
	for i, v := range values {
		if 100*(i+1) >= percent*len(values) {
			return v
		}
	}
	return 0
}
