package github_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestBadOptions(t *testing.T) {
	const address = "http://127.0.0.1:1" // New sends nothing
	for phrase, opts := range map[string]github.Options{
		`"app"`:              {APIURL: address, Repository: "app"},
		`"org/.."`:           {APIURL: address, Repository: "org/.."},
		`"org/app/x"`:        {APIURL: address, Repository: "org/app/x"},
		"GITHUB_API_URL":     {Repository: "org/app"},
		"no user name":       {APIURL: "http://u:secret@127.0.0.1:1", Repository: "org/app"},
		"GITHUB_GRAPHQL_URL": {APIURL: address, GraphQLURL: "graphql", Repository: "org/app"},
		"token":              {APIURL: address, Repository: "org/.github", Token: "secret\nX-Other: 1"},
	} {
		_, err := github.New(opts)
		fails(t, err, 0, phrase)
		equal(t, fault.Is(err, fault.Usage) && !strings.Contains(err.Error(), "secret"), true)
	}
}

func TestBadToken(t *testing.T) {
	f := setUp(t)
	c := f.client(github.Options{Token: "ghs_wrong"})
	fails(t, errOf(c.PullRequest(t.Context(), 1)), 401, "wrong or expired", "Bad credentials")
	fails(t, errOf(c.Viewer(t.Context())), 401, "wrong or expired")
	equal(t, c.Requests(), 2)
}

func TestReadsAreRepeated(t *testing.T) {
	f := setUp(t)
	for _, fault := range []githubtest.Fault{{Status: 500}, {Status: 502, Body: "<html>"}, {Drop: true}, {Cut: true}} {
		c := f.client(github.Options{})
		fault.Times = 3
		f.gh.Inject(fault)
		equal(t, must(c.PullRequest(t.Context(), 1)).Number, 1)
		f.gh.Inject(fault)
		equal(t, must(c.Viewer(t.Context())).Bot, true)
	}
	f.gh.Inject(githubtest.Fault{Status: 503, Times: githubtest.Always})
	fails(t, errOf(f.PullRequest(t.Context(), 1)), 503, "read pull request #1", "try again")
	equal(t, f.Requests(), 4)
}

func TestServerThatNeverAnswers(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Hang: true, Times: githubtest.Always})
	c := f.client(github.Options{Timeout: 20 * time.Millisecond})
	fails(t, errOf(c.Repository(t.Context())), 0, "no answer within 20ms", "can reach")
	equal(t, c.Requests(), 4)
}

func TestCancelEndsAWait(t *testing.T) {
	f := setUp(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var pause time.Duration
	c := f.client(github.Options{OnRetry: func(_ string, d time.Duration) { pause = d; cancel() }})
	f.gh.Inject(githubtest.Fault{Status: 403, Body: `{"message":"You have exceeded a secondary rate limit."}`})
	equal(t, fault.Is(errOf(c.Repository(ctx)), fault.Cancelled), true)
	equal(t, pause, time.Minute)

	// After a server's error too, the cancel is the cause, and not that error.
	ctx, cancel = context.WithCancel(t.Context())
	defer cancel()
	f.gh.Inject(githubtest.Fault{Status: 502})
	c = f.client(github.Options{RetryDelay: time.Minute, OnRetry: func(string, time.Duration) { cancel() }})
	equal(t, fault.Is(errOf(c.Repository(ctx)), fault.Cancelled), true)
}

func TestShortLimitIsWaitedOut(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	for _, status := range []int{403, 429} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			f := setUp(t)
			var pauses []time.Duration
			c := f.client(github.Options{OnRetry: func(_ string, d time.Duration) { pauses = append(pauses, d) }})
			f.gh.Inject(githubtest.Fault{Status: status, Header: http.Header{"Retry-After": {"1"}}})
			succeeds(t, errOf(c.CreateComment(t.Context(), 1, "patient")))
			equal(t, pauses, []time.Duration{time.Second})
			equal(t, len(f.pr.Comments()), 1)
		})
	}
}

func exhausted(reset time.Time) http.Header {
	return http.Header{"X-Ratelimit-Remaining": {"0"}, "X-Ratelimit-Reset": {fmt.Sprint(reset.Unix())}}
}

func TestLongLimitGivesUpAtOnce(t *testing.T) {
	f := setUp(t)
	f.gh.Advance(-3 * time.Hour) // Until is on our clock, the reset on GitHub's
	header := exhausted(f.gh.Now().Add(time.Hour))
	for _, limit := range []githubtest.Fault{
		{Status: 403, Header: header},
		{Status: 429, Header: header},
		{Status: 429, Header: http.Header{"Retry-After": {"3600"}}},
		{Status: 200, Header: header, Body: `{"errors":[{"type":"RATE_LIMITED","message":"API rate limit exceeded"}]}`},
	} {
		c := f.client(github.Options{})
		f.gh.Inject(limit)
		err := c.DisableAutoMerge(t.Context(), f.pr.NodeID)
		until := fault.From(err).Until
		fails(t, err, limit.Status, "until "+until.UTC().Format("2006-01-02 15:04"))
		equal(t, fault.Is(err, fault.RateLimit), true)
		equal(t, time.Until(until).Round(10*time.Minute), time.Hour)
		equal(t, c.Requests(), 1)
	}
}

func TestLastRequestOfTheHourBlocksNoOther(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Status: 200, Header: exhausted(time.Now().Add(time.Hour)), Body: `[]`})
	succeeds(t, errOf(f.Comments(t.Context(), 1)))
	succeeds(t, errOf(f.Comments(t.Context(), 1)))
}

func TestSenselessAnswersFail(t *testing.T) {
	f, ctx := setUp(t), t.Context()
	for _, body := range []string{" ", "null", "{}", "<html>", `{"data":null}`} {
		f.gh.ClearFaults()
		f.gh.Inject(githubtest.Fault{Status: 200, Body: body, Times: githubtest.Always})
		for name, err := range map[string]error{
			"Repository": errOf(f.Repository(ctx)), "PullRequest": errOf(f.PullRequest(ctx, 1)),
			"Viewer": errOf(f.Viewer(ctx)), "MergeBase": errOf(f.MergeBase(ctx, "main", "feature")),
			"Comments": errOf(f.Comments(ctx, 1)), "Editors": errOf(f.Editors(ctx, []string{"IC_1"})),
			"Open": errOf(f.Open(ctx)), "Runs": errOf(f.Runs(ctx, f.pr.Head())),
			"Run": errOf(f.Run(ctx, 1)), "Jobs": errOf(f.Jobs(ctx, 1)), "ActionsPolicies": errOf(f.ActionsPolicies(ctx)),
			"ClosingIssues": errOf(f.ClosingIssues(ctx, review.PullRequest{NodeID: f.pr.NodeID})),
			"CreateComment": errOf(f.CreateComment(ctx, 1, "x")), "EditComment": errOf(f.EditComment(ctx, 1, "x")),
			"SubmitReview":     errOf(f.SubmitReview(ctx, 1, f.review())),
			"AutoMergeHistory": errOf(f.AutoMergeHistory(ctx, f.pr.NodeID)),
			"Merges":           errOf(f.Merges(ctx, 1)),
			"EnableAutoMerge":  f.EnableAutoMerge(ctx, f.pr.NodeID, f.pr.Head()),
		} {
			if err == nil || !strings.Contains(err.Error(), "not what GitHub sends") {
				t.Errorf("%s, given %q: %v", name, body, err)
			}
		}
	}
}

func TestGraphQLErrorsFailDespiteData(t *testing.T) {
	f := setUp(t)
	f.gh.Inject(githubtest.Fault{Status: 200, Body: `{"data":{"viewer":{"login":"x","databaseId":1}},"errors":[{"message":"Something went wrong"}]}`})
	fails(t, errOf(f.Viewer(t.Context())), 200, "Something went wrong")
}

func TestRedirects(t *testing.T) {
	f := setUp(t)
	redirect := func(status int, to string) {
		f.gh.Inject(githubtest.Fault{Status: status, Header: http.Header{"Location": {to}}})
	}
	sent := make(chan string, 1)
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		sent <- req.Header.Get("Authorization")
		_, _ = w.Write([]byte("[]"))
	}))
	defer other.Close()
	redirect(302, other.URL)
	succeeds(t, errOf(f.Comments(t.Context(), 1)))
	equal(t, <-sent, "")

	// On the same server the token and the body go along: the repository is private.
	redirect(307, f.gh.APIURL+"/repos/org/app/issues/1/comments")
	equal(t, must(f.CreateComment(t.Context(), 1, "moved")).Body, "moved")

	redirect(301, f.gh.APIURL+"/repos/org/app")
	fails(t, errOf(f.CreateComment(t.Context(), 1, "lost")), 301, "has moved")
}
