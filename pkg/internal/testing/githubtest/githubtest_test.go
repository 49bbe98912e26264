package githubtest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	gogithub "github.com/google/go-github/v66/github"

	"github.com/org/review/pkg/internal/review"
)

func setUp(t *testing.T) (*Server, *Repo, *Pull) {
	t.Parallel()
	return start(t)
}

func start(t *testing.T) (*Server, *Repo, *Pull) {
	gh := New()
	t.Cleanup(gh.Close)
	repo := gh.NewRepo("org/app")
	repo.Commit("main", "Add a", Write("a.txt", "a\n"))
	repo.Commit("feature", "Change a", Write("a.txt", "A\n"))
	return gh, repo, repo.Open(NewPull{Branch: "feature"})
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func send(t *testing.T, token, method, url, body string) (int, string) {
	req := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	if token != "" {
		req.Header.Set("Authorization", "Bearer "+token)
	}
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	check(err)
	defer resp.Body.Close()
	return resp.StatusCode, string(must(io.ReadAll(resp.Body)))
}

// git runs the real client in dir, with none of the user's configuration.
func git(t *testing.T, dir string, args ...string) (string, error) {
	cmd := exec.CommandContext(t.Context(), "git", args...)
	cmd.Dir = dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_GLOBAL=" + os.DevNull, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func remote(repo *Repo, token string) string {
	return strings.Replace(repo.GitURL, "://", "://x-access-token:"+token+"@", 1)
}

func readable(repo *Repo) string { return remote(repo, repo.JobToken(Permissions{"contents": "read"})) }

func parents(repo *Repo, revision string) []string {
	return strings.Fields(repo.Git("", "log", "-1", "--format=%P", revision))
}

func TestWhoMayFetch(t *testing.T) {
	gh, repo, _ := setUp(t)
	other := gh.NewRepo("org/other")
	mayFetch := func(url string) bool {
		_, err := git(t, t.TempDir(), "ls-remote", url)
		return err == nil
	}
	equal(t, mayFetch(readable(repo)), true)
	equal(t, mayFetch(remote(repo, gh.AppToken("gate", Permissions{"contents": "write"}))), true)
	for _, token := range []string{"wrong", repo.JobToken(nil), other.JobToken(Permissions{"contents": "read"}), gh.UserToken("stranger")} {
		equal(t, mayFetch(remote(repo, token)), false)
	}
	equal(t, mayFetch(repo.GitURL), false)
	repo.Configure(func(s *Settings) { s.Public = true })
	equal(t, mayFetch(repo.GitURL), true)
	equal(t, len(gh.Requests()), 0)
	equal(t, gh.GitRequests()[0].String(), "GET /org/app.git/info/refs")
}

func TestFetchFromDeletedForkAfterABreak(t *testing.T) {
	gh, repo, _ := setUp(t)
	fork := repo.Fork("stranger")
	fork.Commit("patch", "First")
	pr := repo.Open(NewPull{From: fork, Branch: "patch"})
	head := pr.Push("Second", Write("b.txt", "b\n"))
	fork.Delete()
	equal(t, repo.Resolve("refs/pull/2/head"), head)

	dir := t.TempDir()
	must(git(t, dir, "init", "--bare"))
	must(git(t, dir, "remote", "add", "origin", readable(repo)))
	fetch := []string{"fetch", "--depth=1", "--filter=blob:none", "origin", head}
	gh.BreakFetch(1)
	if _, err := git(t, dir, fetch...); err == nil {
		t.Error("a broken fetch succeeded")
	}
	must(git(t, dir, fetch...))
	equal(t, strings.Count(must(git(t, dir, "rev-list", "--objects", "--missing=print", head)), "?"), 2)
}

func TestMergeRefFollows(t *testing.T) {
	gh, repo, pr := setUp(t)
	const merge = "refs/pull/1/merge"
	tip := repo.Commit("main", "Move on", Write("b.txt", "b\n"))
	equal(t, parents(repo, merge), []string{tip, pr.Head()})
	equal(t, repo.Git("", "show", merge+":a.txt", merge+":b.txt"), "A\nb")

	repo.Commit("release", "Release")
	pr.Retarget("release")
	equal(t, parents(repo, merge), []string{tip, pr.Head()}) // the merge base is the same
	gh.Advance(12 * time.Hour)
	release := repo.Commit("release", "Release again")
	equal(t, parents(repo, merge), []string{release, pr.Head()})

	repo.Commit("release", "Conflict", Write("a.txt", "other\n"))
	equal(t, repo.Resolve(merge), "")

	pr.Retarget("main")
	pr.Close()
	before, after := pr.Head(), pr.Push("While closed")
	equal(t, []string{pr.Head(), repo.Resolve(merge)}, []string{before, ""})
	pr.Reopen()
	equal(t, parents(repo, merge), []string{tip, after})
}

func TestMergeRefLags(t *testing.T) {
	_, repo, pr := setUp(t)
	old := pr.Head()
	listed := func() string {
		sha, _, _ := strings.Cut(must(git(t, t.TempDir(), "ls-remote", readable(repo), "refs/pull/1/merge")), "\t")
		return parents(repo, sha)[1]
	}
	pr.LagMerge(2)
	listed() // not yet out of date, so it does not count
	head := pr.Push("Again")
	equal(t, []string{listed(), listed(), listed()}, []string{old, old, head})
	pr.LagMerge(Always)
	pr.Push("And again")
	equal(t, []string{listed(), listed()}, []string{head, head})
}

func TestEdits(t *testing.T) {
	_, repo, pr := setUp(t)
	const odd = "-é \t\"\\\n.txt"
	pr.Push("All kinds", Delete("a.txt"), Write(odd, "x"), Executable("bin/run", "#!/bin/sh\n"), Symlink("link", "bin/run"), Submodule("sub", pr.Head()))
	var entries []string
	for entry := range strings.SplitSeq(strings.TrimSuffix(repo.Git("", "ls-tree", "-rz", "feature"), "\x00"), "\x00") {
		_, path, _ := strings.Cut(entry, "\t")
		entries = append(entries, entry[:7]+path)
	}
	equal(t, entries, []string{"100644 " + odd, "100755 bin/run", "120000 link", "160000 sub"})
}

func TestRewritingHistory(t *testing.T) {
	_, repo, pr := setUp(t)
	first := pr.Head()
	tip := repo.Commit("main", "Move on", Write("b.txt", "b\n"))
	merged := repo.MergeInto("feature", "main")
	equal(t, parents(repo, merged), []string{first, tip})
	repo.SetBranch("feature", first)
	equal(t, pr.Head(), first)
	rebased := repo.Rebase("feature", "main")
	equal(t, pr.Head(), rebased)
	equal(t, parents(repo, rebased), []string{tip})
	equal(t, repo.Git("", "diff", merged, rebased), "")
}

func TestSameStepsGiveSameCommits(t *testing.T) {
	_, one, _ := setUp(t)
	_, other, _ := start(t)
	equal(t, one.Git("", "show-ref"), other.Git("", "show-ref"))
}

func TestImportFromAShallowClone(t *testing.T) {
	gh, source, pr := setUp(t)
	dir := t.TempDir()
	must(git(t, dir, "clone", "--depth=2", "--branch=feature", readable(source), "."))
	repo := gh.NewRepo("org/copy")
	base := repo.Import("main", dir, "HEAD^")
	equal(t, repo.Import("change", dir, "HEAD"), pr.Head())
	repo.Open(NewPull{Branch: "change"})
	equal(t, parents(repo, "refs/pull/1/merge"), []string{base, pr.Head()})
}

func TestQueueIsRebuilt(t *testing.T) {
	_, repo, first := setUp(t)
	repo.Commit("second", "Add b", Write("b.txt", "b\n"))
	second := repo.Open(NewPull{Branch: "second"})
	front, back := first.Enqueue(Squash), second.Enqueue(MergeCommit)
	equal(t, parents(repo, back.Ref), []string{front.Head, second.Head()})
	first.Push("Leave the queue")
	queue := repo.Queue("main")
	equal(t, len(queue), 1)
	equal(t, parents(repo, queue[0].Ref), []string{repo.Resolve("main"), second.Head()})
	second.Dequeue()
	equal(t, repo.Git("", "for-each-ref", "refs/heads/gh-readonly-queue"), "")
}

func TestTokens(t *testing.T) {
	gh, repo, pr := setUp(t)
	repo.SetRole("reader", review.RoleRead)
	repo.SetRole("writer", review.RoleWrite)
	comment := strings.TrimPrefix(pr.Comment("author", "Mine.").NodeID, "IC_")
	for _, tc := range []struct {
		token, method, path string
		want                int
	}{
		{repo.JobToken(nil), "GET", "/user", 403},
		{gh.AppToken("gate", nil), "GET", "/user", 403},
		{gh.UserToken("stranger"), "GET", "/user", 200},
		{gh.UserToken("stranger"), "GET", "/repos/org/app", 404},
		{"", "GET", "/repos/org/app", 404},
		{gh.UserToken("reader"), "POST", "/repos/org/app/issues/1/comments", 201},
		{gh.UserToken("reader"), "PATCH", "/repos/org/app/issues/comments/" + comment, 403},
		{gh.UserToken("writer"), "PATCH", "/repos/org/app/issues/comments/" + comment, 200},
	} {
		if got, _ := send(t, tc.token, tc.method, gh.APIURL+tc.path, `{"body":"Text."}`); got != tc.want {
			t.Errorf("%s %s: %d, want %d", tc.method, tc.path, got, tc.want)
		}
	}
	edited := pr.Comments()[0]
	equal(t, []string{edited.Author.Login, edited.Editor.Login}, []string{"author", "writer"})
}

func TestGraphQLIsParsed(t *testing.T) {
	gh, repo, _ := setUp(t)
	_, answer := send(t, repo.JobToken(nil), "POST", gh.GraphQLURL, `{"query":"{ me: viewer { ...f } } fragment f on Actor { name: login }"}`)
	equal(t, answer, `{"data":{"me":{"name":"github-actions[bot]"}}}`)
	status, answer := send(t, repo.JobToken(nil), "POST", gh.GraphQLURL, `{"query":"{ viewer { age } }"}`)
	equal(t, status == 200 && strings.HasPrefix(answer, `{"errors":`), true)
}

func TestHooksFaultsAndLog(t *testing.T) {
	gh, repo, pr := setUp(t)
	token, old := repo.JobToken(Permissions{"pull-requests": "write"}), pr.Head()
	gh.Before("^GET .*/pulls/1$", 2, func() { pr.Push("Just in time") })
	gh.Inject(Fault{Match: "/pulls/1$", Skip: 2, Status: 503})
	var showsOld []bool
	for range 3 {
		_, answer := send(t, token, "GET", gh.APIURL+"/repos/org/app/pulls/1", "")
		showsOld = append(showsOld, strings.Contains(answer, old))
	}
	equal(t, showsOld, []bool{true, false, false})
	send(t, token, "POST", gh.APIURL+"/repos/org/app/issues/1/comments", `{"body":"x"}`)
	log := gh.Requests()
	equal(t, []int{log[1].Status, log[2].Status}, []int{200, 503})
	equal(t, gh.Writes(), []Request{{
		Method: "POST", Path: "/repos/org/app/issues/1/comments", Body: `{"body":"x"}`, Login: ActionsBot, Write: true, Status: 201,
	}})
}

func payload[T any](t *testing.T, e Event) *T {
	out := new(T)
	if err := json.Unmarshal(e.Payload, out); err != nil {
		t.Fatal(err)
	}
	return out
}

func TestEvents(t *testing.T) {
	gh, repo, pr := setUp(t)
	trunk := repo.Commit("trunk", "New default")
	repo.SetDefaultBranch("trunk")
	pr.SetTitle("New title")
	pr.SetBody("New body")
	target := pr.Event("pull_request_target", "edited")
	opened := payload[gogithub.PullRequestTargetEvent](t, target)
	equal(t, []string{target.SHA, opened.Repo.GetDefaultBranch(), opened.PullRequest.GetTitle(), opened.PullRequest.GetBody()},
		[]string{trunk, "trunk", "New title", "New body"})

	gh.SetUserID("renovate[bot]", 7)
	commented := payload[gogithub.IssueCommentEvent](t, pr.CommentEvent("created", pr.Comment("renovate[bot]", "/retry").ID))
	equal(t, []any{commented.Issue.IsPullRequest(), commented.Comment.GetBody(), commented.Sender.GetID(), commented.Sender.GetType()},
		[]any{true, "/retry", int64(7), "Bot"})

	entry := pr.Enqueue(Squash)
	group := payload[gogithub.MergeGroupEvent](t, entry.Event()).MergeGroup
	equal(t, []string{group.GetHeadSHA(), group.GetBaseSHA(), group.GetBaseRef()}, []string{entry.Head, repo.Resolve("main"), "refs/heads/main"})
}

func TestRerunKeepsItsEvent(t *testing.T) {
	_, repo, pr := setUp(t)
	merge := repo.Resolve("refs/pull/1/merge")
	run := repo.StartRun(pr.Event("pull_request", "opened"), Workflow{})
	repo.FinishRun(run.ID, "failure")
	pr.Push("Later")
	env := map[string]string{}
	for _, variable := range repo.Env(repo.Rerun(run.ID), t.TempDir()) {
		name, value, _ := strings.Cut(variable, "=")
		env[name] = value
	}
	equal(t, []string{env["GITHUB_SHA"], env["GITHUB_RUN_ATTEMPT"], env["GITHUB_HEAD_REF"]}, []string{merge, "2", "feature"})
	equal(t, must(os.ReadFile(env["GITHUB_EVENT_PATH"])), run.Event.Payload)
	equal(t, repo.Runs()[0].Status, "queued")
}

func TestForksRunListsNoPullRequest(t *testing.T) {
	gh, repo, own := setUp(t)
	forked := repo.Open(NewPull{From: repo.Fork("stranger"), Branch: "feature"})
	for _, pr := range []*Pull{own, forked} {
		repo.StartRun(pr.Event("pull_request", "opened"), Workflow{})
	}
	_, answer := send(t, repo.JobToken(Permissions{"actions": "read"}), "GET", gh.APIURL+"/repos/org/app/actions/runs", "")
	runs := payload[gogithub.WorkflowRuns](t, Event{Payload: []byte(answer)}).WorkflowRuns
	equal(t, []int{len(runs[0].PullRequests), len(runs[1].PullRequests)}, []int{0, 1})
}

func TestReviewOfARenamedFile(t *testing.T) {
	gh, repo, _ := setUp(t)
	content := strings.Repeat("line\n", 20)
	repo.Commit("main", "Add", Write("old.txt", content))
	repo.Commit("move", "Move and extend", Delete("old.txt"), Write("new.txt", content+"more\n"))
	repo.Open(NewPull{Branch: "move"})
	for place, want := range map[string]int{`"line":21`: 200, `"line":21,"side":"LEFT"`: 422, `"line":1`: 422} {
		got, _ := send(t, repo.JobToken(Permissions{"pull-requests": "write"}), "POST", gh.APIURL+"/repos/org/app/pulls/2/reviews",
			`{"event":"COMMENT","comments":[{"path":"new.txt","body":"Here.",`+place+`}]}`)
		equal(t, got, want)
	}
}

func TestMisuseLeavesTheServerWorking(t *testing.T) {
	gh, repo, pr := setUp(t)
	func() {
		defer func() { equal(t, fmt.Sprint(recover()), `githubtest: org/app has no "refs/heads/missing"`) }()
		pr.Retarget("missing")
	}()
	equal(t, gh.Repo("Org/App") == repo && repo.Pull(1) == pr && repo.Pull(2) == nil, true)
}
