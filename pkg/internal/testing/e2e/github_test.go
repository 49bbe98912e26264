package e2e

import (
	"cmp"
	"fmt"
	"net/http"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func init() {
	define(map[string]verb{
		"commit": (*world).commit, "repo": (*world).configure, "pr": (*world).pr, "say": (*world).say, "resay": (*world).resay,
		"crowd": (*world).crowd, "fault": (*world).fault, "before": (*world).before, "tamper": (*world).tamper,
		"comment": (*world).findComment, "comments": (*world).countComments, "show": (*world).show,
	})
}

// edits reads PATH=TEXT, PATH<FILE, PATH>TARGET (a symlink), PATH^COMMIT (a submodule) and -PATH.
func edits(ts *testscript.TestScript, args []string) (list []githubtest.Edit) {
	for _, arg := range args {
		i := strings.IndexAny(arg, "=<>^")
		switch {
		case i < 0:
			list = append(list, githubtest.Delete(arg[1:]))
		case arg[i] == '=':
			list = append(list, githubtest.Write(unescape(arg[:i]), unescape(arg[i+1:])+"\n"))
		case arg[i] == '<':
			list = append(list, githubtest.Write(unescape(arg[:i]), ts.ReadFile(arg[i+1:])))
		case arg[i] == '^':
			list = append(list, githubtest.Submodule(arg[:i], arg[i+1:]))
		default:
			list = append(list, githubtest.Symlink(arg[:i], arg[i+1:]))
		}
	}
	return list
}

// commit BRANCH EDIT...
func (w *world) commit(ts *testscript.TestScript, _ bool, args []string) {
	ts.Setenv("COMMIT", w.repo.Commit(args[0], "Change "+args[0], edits(ts, args[1:])...))
}

// repo SETTING...: change the repository, or GitHub around it.
func (w *world) configure(ts *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "role":
		w.repo.SetRole(args[1], review.Role(slices.Index([]string{"none", "read", "triage", "write", "maintain", "admin"}, args[2])))
	case "user-id":
		w.gh.SetUserID(args[1], int64(must(strconv.Atoi(args[2]))))
	case "default-branch":
		w.repo.SetDefaultBranch(args[1])
	case "orphan":
		w.repo.Orphan(args[1])
	case "branch":
		w.repo.SetBranch(args[1], args[2])
	case "merge-into":
		w.repo.MergeInto(args[1], args[2])
	case "issue":
		issue := w.repo.OpenIssue("writer", args[1], args[2])
		w.start(issue.CommentEvent("created", issue.Comment("writer", "/rebuttal on an issue").ID), githubtest.Workflow{Path: "commands.yml"})
	case "require": // CHECK
		w.repo.Protect(githubtest.Protection{Checks: map[string]int64{args[1]: 0}})
	case "days-pass":
		w.gh.Advance(time.Duration(must(strconv.Atoi(args[1]))) * 24 * time.Hour)
	case "checkout": // REVISION DIR, as a workflow's checkout step makes it
		ts.Check(ts.Exec("git", "init", "-q", args[2]))
		ts.Check(ts.Exec("git", "-C", args[2], "fetch", "-q", "--depth=1", "file://"+w.repo.Dir, w.repo.Resolve(args[1])))
		ts.Check(ts.Exec("git", "-C", args[2], "checkout", "-q", "FETCH_HEAD"))
	default:
		w.repo.Configure(func(s *githubtest.Settings) {
			*s = githubtest.Settings{
				Public: slices.Contains(args, "public"), AutoMergeOff: slices.Contains(args, "auto-merge-off"), SquashOff: slices.Contains(args, "squash-off"),
				NothingRequired: slices.Contains(args, "nothing-required"), JobsMayApprove: slices.Contains(args, "jobs-may-approve"),
				Personal: slices.Contains(args, "personal"), FreePlan: slices.Contains(args, "free-plan"),
				QueueHidden: slices.Contains(args, "queue-hidden"), EditorsHidden: slices.Contains(args, "editors-hidden"),
			}
		})
	}
}

// pr ACTION...: act on the pull request. What would start a run on GitHub starts
// one of the same event as the last, unless it happens while a job is running.
func (w *world) pr(ts *testscript.TestScript, _ bool, args []string) {
	action := w.act(ts, args[0], args[1:])
	ts.Setenv("HEAD", w.pull.Head())
	ts.Setenv("SHORT", review.Short(w.pull.Head()))
	if action != "" && !w.interrupting.Load() {
		name := "pull_request"
		if w.review.Event.Name == "pull_request_target" || slices.Contains(args, "on=pull_request_target") {
			name = "pull_request_target"
		}
		w.start(w.pull.Event(name, action), githubtest.Workflow{})
	}
}

func (w *world) act(ts *testscript.TestScript, verb string, args []string) (action string) {
	switch verb {
	case "open":
		w.open(args[0], options(args[1:]))
		return "opened"
	case "select": // NUMBER: the pull request that later commands are about
		w.pull = w.repo.Pull(must(strconv.Atoi(args[0])))
	case "push":
		w.pull.Push("Push", edits(ts, args)...)
		return "synchronize"
	case "rebase": // BRANCH [ONTO]
		w.repo.Rebase(args[0], append(args, "main")[1])
		return "synchronize"
	case "reset":
		w.repo.SetBranch(args[0], args[1])
		return "synchronize"
	case "title":
		w.pull.SetTitle(unescape(args[0]))
		return "edited"
	case "body":
		w.pull.SetBody(unescape(args[0]))
		return "edited"
	case "stack": // [BASE]: join a native stack that ends in BASE, or leave it
		w.pull.SetStack(strings.Join(args, ""))
	case "retarget":
		w.pull.Retarget(args[0])
		return "edited"
	case "labels":
		w.pull.SetLabels(args...)
		return "labeled"
	case "draft":
		w.pull.SetDraft(true)
	case "close":
		w.pull.Close()
	case "merge": // [squash|merge|rebase]
		if w.pull.MergeState() == githubtest.Blocked {
			ts.Fatalf("a required check has not passed")
		}
		w.pull.Merge(githubtest.Method(append(args, "squash")[0]))
	case "lock":
		w.pull.SetLocked(true)
	case "lag":
		w.pull.LagMerge(must(strconv.Atoi(args[0])))
	case "enable-auto-merge":
		w.pull.EnableAutoMerge(args[0], githubtest.MergeCommit)
	case "disable-auto-merge":
		w.pull.DisableAutoMerge(args[0])
	case "enqueue":
		entry := w.pull.Enqueue(githubtest.Squash)
		ts.Setenv("GROUP", entry.Head)
		w.start(entry.Event(), githubtest.Workflow{})
	case "dequeue":
		w.pull.Dequeue()
	case "delete-fork":
		w.gh.Repo("stranger/app").Delete()
	default:
		ts.Fatalf("unknown action %s", verb)
	}
	return ""
}

// open takes author=, title=, body=, target=, stack=BASE, draft and fork. A new branch
// adds Mean to the default branch. For a layer of a stack, make the branch first:
// `repo branch upper lower`, `commit upper EDIT...`, `pr open upper target=lower`.
func (w *world) open(branch string, set map[string]string) {
	spec := githubtest.NewPull{Branch: branch, Author: set["author"], Title: cmp.Or(set["title"], "Add Mean"), Body: set["body"], Target: set["target"]}
	_, spec.Draft = set["draft"]
	from := w.repo
	if _, fork := set["fork"]; fork {
		if from = w.gh.Repo("stranger/" + path.Base(w.repo.FullName)); from == nil {
			from = w.repo.Fork("stranger")
		}
		spec.From, spec.Author = from, cmp.Or(spec.Author, "stranger")
	}
	if from.Resolve(branch) == "" {
		from.Commit(branch, "Add Mean on "+branch, githubtest.Write("calc.go", calcAfter))
	}
	w.pull = w.repo.Open(spec)
	w.pull.SetStack(set["stack"])
}

// say LOGIN TEXT [TIMES]: comment, and start the comment's run.
func (w *world) say(_ *testscript.TestScript, _ bool, args []string) {
	times := 1
	if len(args) > 2 {
		times = must(strconv.Atoi(args[2]))
	}
	w.gh.Advance(time.Second)
	for range times {
		w.comment = w.pull.Comment(args[0], unescape(args[1])).ID
	}
	w.startCommand("created")
}

// crowd NAME N TEXT: that many strangers each comment, and start no run.
func (w *world) crowd(_ *testscript.TestScript, _ bool, args []string) {
	for i := range must(strconv.Atoi(args[1])) {
		w.pull.Comment(fmt.Sprint(args[0], i), unescape(args[2]))
	}
}

// resay LOGIN TEXT: edit the last comment that a person wrote.
func (w *world) resay(_ *testscript.TestScript, _ bool, args []string) {
	w.pull.EditComment(w.comment, args[0], unescape(args[1]))
	w.startCommand("edited")
}

var commandsWorkflow = githubtest.Workflow{Path: ".github/workflows/codex-review-rebuttal.yml", Name: "Codex Review commands", Jobs: []string{"Command"}}

func (w *world) startCommand(action string) {
	w.start(w.pull.CommentEvent(action, w.comment), commandsWorkflow)
}

// fault REGEXP status=N [times=N] [after-write] [HEADER=VALUE], or `fault clear`.
func (w *world) fault(_ *testscript.TestScript, _ bool, args []string) {
	switch args[0] {
	case "clear":
		w.gh.ClearFaults()
		return
	case "break-fetch":
		w.gh.BreakFetch(1)
		return
	}
	f := githubtest.Fault{Match: args[0], Header: http.Header{}}
	for key, value := range options(args[1:]) {
		switch key {
		case "status":
			f.Status = must(strconv.Atoi(value))
		case "times":
			f.Times = must(strconv.Atoi(value))
		case "body":
			f.Body = value
		case "after-write":
			f.AfterWrite = true
		case "reset-in":
			f.Header.Set("X-RateLimit-Remaining", "0")
			f.Header.Set("X-RateLimit-Reset", fmt.Sprint(time.Now().Add(must(time.ParseDuration(value))).Unix()))
		default:
			f.Header.Set(key, value)
		}
	}
	w.gh.Inject(f)
}

// before REGEXP N COMMAND...: run a command when the Nth such request arrives.
func (w *world) before(ts *testscript.TestScript, _ bool, args []string) {
	w.gh.Before(args[0], must(strconv.Atoi(args[1])), func() { w.interrupt(ts, args[2:]) })
}

func (w *world) interrupt(ts *testscript.TestScript, command []string) {
	w.interrupting.Store(true)
	defer w.interrupting.Store(false)
	verbs[command[0]](w, ts, false, command[1:])
}

// ours returns the comments of a topic, or with "*" all, that are not a person's.
func (w *world) ours(topic string) []githubtest.Comment {
	return slices.DeleteFunc(w.pull.Comments(), func(c githubtest.Comment) bool {
		return !strings.HasPrefix(c.Body, "<!-- codex-review:"+strings.TrimSuffix(topic, "*")) || c.Author.Login == "stranger"
	})
}

// tamper delete, or tamper replace OLD NEW: a writer does that to all our comments.
func (w *world) tamper(_ *testscript.TestScript, _ bool, args []string) {
	for _, c := range w.ours("*") {
		if args[0] == "delete" {
			w.pull.DeleteComment(c.ID)
		} else {
			w.pull.EditComment(c.ID, "writer", strings.ReplaceAll(c.Body, args[1], args[2]))
		}
	}
}

// comment TOPIC REGEXP: match our newest comment of that topic, which must exist.
func (w *world) findComment(ts *testscript.TestScript, neg bool, args []string) {
	found := w.ours(args[0])
	if len(found) == 0 {
		ts.Fatalf("there is no %s comment", args[0])
	}
	match(ts, neg, found[len(found)-1].Body, args[1])
}

// comments N [FOLDED]: we have that many comments, of which that many are folded.
func (w *world) countComments(ts *testscript.TestScript, _ bool, args []string) {
	all := w.ours("*")
	folded := slices.DeleteFunc(slices.Clone(all), func(c githubtest.Comment) bool { return c.Minimized == "" })
	if got, want := fmt.Sprint(len(all), len(folded)), strings.Join(append(args, "0")[:2], " "); got != want {
		ts.Fatalf("comments and folded ones: %s, want %s", got, want)
	}
}

// show WHAT: print some of GitHub's state, for `stdout` to match.
func (w *world) show(ts *testscript.TestScript, _ bool, args []string) {
	out := ts.Stdout()
	switch args[0] {
	case "auto-merge":
		m := w.pull.AutoMerge()
		fmt.Fprintln(out, cmp.Or(strings.TrimSpace(fmt.Sprintf("%s %s %s", m.Method, m.By.Login, m.Head)), "off"))
	case "merge-state":
		fmt.Fprintln(out, w.pull.MergeState())
	case "runs":
		for _, run := range w.repo.Runs() {
			fmt.Fprintln(out, run.Event.Name, cmp.Or(run.Conclusion, run.Status))
		}
	case "statuses":
		for _, s := range w.repo.Statuses(cmp.Or(strings.Join(args[1:], ""), w.pull.Head())) {
			fmt.Fprintln(out, s.Context, s.State, s.Description)
		}
	case "reviews":
		for _, r := range w.pull.Reviews() {
			fmt.Fprintf(out, "review %s %s with %d inline\n%s\n", r.State, r.Commit, len(r.Comments), r.Body)
			for _, c := range r.Comments {
				fmt.Fprintf(out, "inline %s:%d-%d\n%s\n", c.Path, c.StartLine, c.Line, c.Body)
			}
		}
	case "conversation":
		for _, c := range w.pull.Comments() {
			fmt.Fprint(out, printedComment(c))
		}
	case "threads":
		for _, t := range w.pull.ReviewThreads() {
			fmt.Fprint(out, printedThread(t))
		}
	default: // the last job's writes, requests or git
		logs := map[string]func() []githubtest.Request{"writes": w.gh.Writes, "requests": w.gh.Requests, "git": w.gh.GitRequests}
		for _, request := range logs[args[0]]() {
			fmt.Fprintln(out, request)
		}
	}
}
