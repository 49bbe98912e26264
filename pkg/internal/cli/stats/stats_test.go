package stats

import (
	"context"
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

const day = 24 * time.Hour

// now is a Wednesday.
var now = time.Date(2026, 3, 18, 12, 0, 0, 0, time.UTC)

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func lastWeek(pulls ...pull) Report {
	return sum(Request{Scope: "org/app", Since: now.Add(-week), Until: now}, pulls)
}

func ago(d time.Duration, t history.Tally) run {
	t.At = now.Add(-d).Unix()
	return run{Tally: t}
}

func TestOnlyThePeriodsRunsCount(t *testing.T) {
	p := pull{withdrawn: []review.Finding{{Round: 2}, {Round: 1}}, runs: []run{
		ago(9*day, history.Tally{Status: review.Reject, Round: 1, Raised: 1, Usage: review.Usage{Input: 1000}}),
		ago(8*day, history.Tally{Status: review.Reject, Round: 2, Raised: 1, Withdrawn: 1}),
		ago(3*day, history.Tally{Status: review.Reject, Round: 3, Usage: review.Usage{Input: 10}}),
		ago(2*day, history.Tally{Status: review.Accept, Round: 4, Withdrawn: 1}),
		ago(-30*day, history.Tally{Cause: fault.Budget}), // by a clock that is wrong
	}}
	p.withdrawn[0].Path, p.withdrawn[1].Path = "later.go", "earlier.go"
	r := lastWeek(p)
	equal(t, r.Weeks, []Week{
		{"2026-03-09", Figures{Reviewed: 1, Blocked: 1, Usage: review.Usage{Input: 10}}},
		{"2026-03-16", Figures{Blockers: Blockers{Withdrawn: 1}, FailedRuns: 1}},
	})
	equal(t, r.WithdrawnPaths, []WithdrawnPath{{Path: "later.go", Findings: 1}})
	equal(t, r.AfterBlock, AfterBlock{Green: 1, Rounds: Spread{2, 2}, Seconds: Spread{86400, 86400}})
}

func TestAnOverrideIsNoReviewAndCountsOnceForItsHead(t *testing.T) {
	override := history.Tally{Head: "a", Status: review.Accept, Basis: review.Overridden, Overridden: 2}
	r := lastWeek(pull{runs: []run{ago(3*day, override), ago(2*day, history.Tally{Head: "a"}), ago(day, override)}})
	equal(t, r.Total, Figures{Blockers: Blockers{Overridden: 2}, FailedRuns: 1})
}

func TestARoundThatASiblingHasCountsThere(t *testing.T) {
	round := history.Tally{Entry: "e", Status: review.Reject, Raised: 1}
	pulls := apart([]pull{{Pull: Pull{Number: 2}, runs: []run{{round, remnant}}}, {Pull: Pull{Number: 1}, runs: []run{{round, derived}}}})
	equal(t, []int{len(pulls[0].runs), len(pulls[1].runs)}, []int{1, 0})
}

func TestTokensWithoutAPriceAreNotFree(t *testing.T) {
	for want, u := range map[string]review.Usage{
		"0 USD": {}, "no price": {Input: 5, Unpriced: 5}, "at least 1.50 USD": {Input: 9, Unpriced: 5, CostUSD: 1.5}, "under 0.01 USD": {Input: 9, CostUSD: 0.001},
	} {
		equal(t, cost(u), want)
	}
}

// A hub is a fake GitHub whose pull requests get records that a test makes up.
type hub struct {
	*githubtest.Server
	t *testing.T
}

func newHub(t *testing.T) hub {
	t.Parallel()
	h := hub{githubtest.New(), t}
	t.Cleanup(h.Close)
	return h
}

func (h hub) open(name string) (*githubtest.Pull, history.Address) {
	repo := h.NewRepo(name)
	repo.SetRole("writer", review.RoleWrite)
	repo.SetRole("reader", review.RoleRead)
	repo.Commit("feature", "Add a file", githubtest.Write("a", "a\n"))
	return repo.Open(githubtest.NewPull{Branch: "feature"}), history.Address{Repository: repo.ID, PullRequest: 1}
}

// rejection is an aggregate comment whose record has one run, which raised that many blockers.
func rejection(at history.Address, advisory bool, raised int) string {
	t := history.Tally{Entry: fmt.Sprint(raised), PullRequest: 1, At: time.Now().Unix(), Head: "a", Status: review.Reject, Raised: raised}
	if raised < 0 {
		t.Usage = review.Usage{Input: math.MaxInt64, Output: math.MaxInt64, CostUSD: math.MaxFloat64}
	}
	record, _ := history.Encode(history.State{Runs: []history.Tally{t}}, history.Conversation{Address: at}, nil)
	return review.AggregateTopic.Body(advisory, "Words.", review.Header{Head: "a", Status: review.Reject}) + "\n" + record
}

func (h hub) collect(ctx context.Context, repositories ...string) (Report, error) {
	return Collect(ctx, Request{
		Scope: "org", Repositories: repositories, Since: time.Now().Add(-day), Until: time.Now(), Progress: func(string) {},
		Client: func(name string) (*github.Client, error) {
			return github.New(github.Options{APIURL: h.APIURL, Token: h.UserToken("writer"), Repository: name})
		},
	})
}

func (h hub) report(repositories ...string) Report {
	r, err := h.collect(h.t.Context(), repositories...)
	if err != nil {
		h.t.Fatal(err)
	}
	return r
}

func noted(t *testing.T, r Report, phrases ...string) {
	t.Helper()
	if !slices.EqualFunc(r.Notes, phrases, strings.Contains) {
		t.Errorf("the notes are %q, want %q", r.Notes, phrases)
	}
}

func TestOnlyBotsAndWritersAreBelieved(t *testing.T) {
	h := newHub(t)
	pr, at := h.open("org/app")
	pr.Comment(githubtest.ActionsBot, rejection(at, false, 1))
	pr.Review("gate[bot]", "COMMENTED", rejection(at, false, 2))
	pr.Comment("writer", rejection(at, false, 4))
	pr.Comment("reader", rejection(at, false, 8))
	pr.Review("stranger", "COMMENTED", rejection(at, false, 16))
	pr.Comment("stranger", rejection(at, false, 32))
	pr.Comment(githubtest.ActionsBot, rejection(at, true, 64))
	pr.Comment(githubtest.ActionsBot, rejection(history.Address{Repository: at.Repository + 1, PullRequest: 1}, false, 128))
	pr.Comment(githubtest.ActionsBot, strings.Replace(rejection(at, false, 256), "record:2:", "record:3:", 1))
	pr.Comment("passer-by", "This has no marker, so nobody asks who wrote it.")

	r := h.report("org/app")
	equal(t, r.Total.Blockers.Raised, 1+2+4)
	noted(t, r, "Advisory reviews, on 1 pull request", "3 comments with the gate's marker, from people without", "2 records that")
	equal(t, len(h.Requests()), 1+3)

	h.Inject(githubtest.Fault{Match: "/permission", Status: 403, Times: githubtest.Always})
	r = h.report("org/app")
	equal(t, r.Total.Blockers.Raised, 1+2)
	noted(t, r, "Advisory", "4 comments with the gate's marker, from people whose access this token cannot see", "2 records")
}

func TestMadeUpNumbersCannotWindATotalBack(t *testing.T) {
	h := newHub(t)
	pr, at := h.open("org/app")
	for _, raised := range []int{3, -1, -2} {
		pr.Comment("writer", rejection(at, false, raised))
	}
	r := h.report("org/app")
	if _, err := json.Marshal(r); err != nil || r.Total.Blockers.Raised != 3 || r.Total.Usage.Tokens() <= 0 {
		t.Errorf("%+v, %v", r.Total, err)
	}
}

func TestAPartialTotalSaysSo(t *testing.T) {
	h := newHub(t)
	all := []string{"org/a", "org/b", "org/c"}
	for i, name := range all {
		pr, at := h.open(name)
		pr.Comment(githubtest.ActionsBot, rejection(at, false, 1<<i))
	}
	partial := func(r Report, raised int, unread ...string) {
		t.Helper()
		equal(t, r.Total.Blockers.Raised, raised)
		equal(t, r.Unread, unread)
		noted(t, r, "Not read to the end: "+strings.Join(unread, ", "))
		if page, _ := Page(r); !strings.Contains(Terminal(r), "INCOMPLETE") || !strings.Contains(string(page), "Incomplete") {
			t.Errorf("it passes for the whole:\n%s", Terminal(r))
		}
	}
	h.Inject(githubtest.Fault{Match: "graphql", Skip: 1, Status: 403})
	partial(h.report(all...), 1+4, "org/b")

	ctx, cancel := context.WithCancel(t.Context())
	h.Before("graphql", 3, cancel)
	h.Inject(githubtest.Fault{Match: "graphql", Skip: 2, Hang: true})
	r, _ := h.collect(ctx, all...)
	partial(r, 1+2, "org/c")

	h.LimitPoints(101)
	h.ClearLog()
	partial(h.report(all...), 1, "org/b", "org/c")
	equal(t, len(h.Requests()), 2)

	_, err := h.collect(t.Context(), all...)
	equal(t, fault.Is(err, fault.RateLimit), true)
}

// saying is a report with these words wherever others' text can be.
func saying(words string) Report {
	p := pull{Pull: Pull{Repository: words, Title: words, URL: "javascript:" + words, State: "open"}, withdrawn: []review.Finding{{}}, runs: []run{
		ago(day, history.Tally{Cause: fault.Kind(words)}), ago(day, history.Tally{Status: review.Reject, Withdrawn: 1, Usage: review.Usage{Input: 1}}),
	}}
	p.withdrawn[0].Path, p.withdrawn[0].Rule, p.withdrawn[0].RuleSource = words, words, words
	r := lastWeek(p)
	r.Scope, r.Stopped, r.Notes = strings.ReplaceAll(words, "/", ""), &fault.Error{Cause: words, Hint: words}, []string{words}
	return r
}

func TestOthersTextAddsNoMarkupLineOrEscape(t *testing.T) {
	const hostile = "\"'></title></svg></style><script>alert(1)</script><img src=x>\x1b[2J\u202e\r\n\t9 reviewed"
	html := func(r Report) string {
		out, err := Page(r)
		if err != nil {
			t.Fatal(err)
		}
		return string(out)
	}
	tags := regexp.MustCompile(`<[^>]*>`)
	got := html(saying(hostile))
	equal(t, tags.FindAllString(got, -1), tags.FindAllString(html(saying("harmless")), -1))
	if bad := regexp.MustCompile(`\x1b|\x{202e}|<script|href="javascript|<[^>]* src=|<link|url\(|@import|NaN`).FindString(got + html(lastWeek())); bad != "" {
		t.Errorf("the page has %q", bad)
	}
	got = Terminal(saying(hostile))
	if strings.ContainsAny(got, "\x1b\u202e\r\t") || strings.Count(got, "\n") != strings.Count(Terminal(saying("harmless")), "\n") {
		t.Errorf("got:\n%s", got)
	}
}

func TestParseSince(t *testing.T) {
	for value, want := range map[string]time.Duration{"30d": 30 * day, "2 Weeks": 2 * week, "48H": 2 * day, "2026-03-17": 36 * time.Hour, "520w": longest} {
		since, err := ParseSince(value, now)
		equal(t, fmt.Sprint(now.Sub(since), err), fmt.Sprint(want, nil))
	}
	for value, phrase := range map[string]string{
		"30": "neither", "1m": "neither", "-3d": "neither", "1.5d": "neither", "01/02/2026": "neither", "2026-02-30": "neither",
		"0d": "not in the past", "2026-03-19": "not in the past", "521w": "too long ago", "999999w": "too long ago", "0001-01-01": "too long ago",
	} {
		if _, err := ParseSince(value, now); !fault.Is(err, fault.Usage) || !strings.Contains(err.Error(), phrase) {
			t.Errorf("%s: got %v, want %q", value, err, phrase)
		}
	}
}

func FuzzParseSince(f *testing.F) {
	for _, seed := range []string{"30d", "2026-01-31", "999999 weeks"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, value string) {
		if since, err := ParseSince(value, now); err == nil && (!since.Before(now) || now.Sub(since) > longest) {
			t.Errorf("%q gives %v", value, since)
		}
	})
}
