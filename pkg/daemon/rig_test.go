package daemon

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/org/review/pkg/internal/daemon/store"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

const (
	apiKey = "scripted-model-key-0123456789abcdef0123456789"
	bot    = "review-bot[bot]"
	// patience only bounds a test that is failing.
	patience = 3 * time.Minute
)

var buildDir string

func TestMain(m *testing.M) {
	buildDir = must(os.MkdirTemp("", "reviewd-test-"))
	code := m.Run()
	_ = os.RemoveAll(buildDir)
	os.Exit(code)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

var binary = sync.OnceValue(func() string {
	path := filepath.Join(buildDir, "reviewd")
	if out, err := exec.Command("go", "build", "-o", path, "../../cmd/reviewd").CombinedOutput(); err != nil {
		panic(string(out))
	}
	return path
})

// A rig is a fake GitHub, the scripted model, and the real program between them.
// "author" and "writer" are allowed authors, and "maintainer" may only ask.
type rig struct {
	testing.TB
	home  string
	gh    *githubtest.Server
	repo  *githubtest.Repo
	model *modeltest.Server
	token string
	// file is the configuration, by dotted key.
	file     map[string]string
	script   atomic.Pointer[modeltest.Script]
	weighing atomic.Pointer[modeltest.Script]
	process  *exec.Cmd
	branches int
}

func newRig(t testing.TB, settings ...string) *rig {
	t.Helper()
	if testing.Short() {
		t.Skip("it builds and runs the daemon")
	}
	r := &rig{TB: t, home: t.TempDir(), gh: githubtest.New()}
	r.repo = r.gh.NewRepo("org/app")
	for login, role := range map[string]review.Role{"author": review.RoleWrite, "writer": review.RoleWrite, "maintainer": review.RoleMaintain} {
		r.repo.SetRole(login, role)
	}
	r.answer(approve)
	r.weigh(modeltest.Upholding(approve))
	r.model = modeltest.Start(func(q modeltest.Request) modeltest.Reply {
		if q.IsWeighing() {
			return (*r.weighing.Load())(q)
		}
		return (*r.script.Load())(q)
	})
	t.Cleanup(func() {
		r.kill()
		if t.Failed() {
			log := r.log()
			t.Log(log[max(0, len(log)-12000):])
		}
		r.model.Close()
		r.gh.Close()
	})
	r.newToken()
	r.write("api-key", apiKey)
	r.file = map[string]string{
		"name": "review-bot", "server-url": r.gh.URL, "repositories": "[org/app]", "state-dir": "state", "poll-interval": "100ms",
		"allow.authors": fmt.Sprintf("[%d, %d]", r.id("author"), r.id("writer")), "allow.askers": fmt.Sprint(r.id("maintainer")),
		"secret-files.github-token": "token", "secret-files.api-key": "api-key",
		"review.engine": "openai", "review.base-url": r.model.URL, "review.passes": "standard", "review.min-free-bytes": "0", "review.max-tokens": "50k",
		"budget.day": "100M", "budget.least-interval": "0s",
	}
	r.set(settings...)
	return r
}

func approve(q modeltest.Request) modeltest.Reply {
	if strings.Contains(q.Prompt, "Describe a pull request's change") {
		return modeltest.Say(`{"summary": "The scripted model describes.", "changes": ["Adds a file."]}`)
	}
	return modeltest.Honest(q, modeltest.Approval())
}

func hang(modeltest.Request) modeltest.Reply { return modeltest.Hang() }

func (r *rig) answer(script modeltest.Script) { r.script.Store(&script) }

// weigh sets what the weighing answers. At first it upholds every blocker.
func (r *rig) weigh(script modeltest.Script) { r.weighing.Store(&script) }

// costs makes every pass's answer report that many tokens.
func (r *rig) costs(tokens int64) {
	r.answer(func(q modeltest.Request) modeltest.Reply { return approve(q).Using(review.Usage{Input: tokens}) })
}

func (r *rig) id(login string) int64 { return r.gh.User(login).ID }

func (r *rig) path(name string) string { return filepath.Join(r.home, name) }

func (r *rig) write(name, content string) {
	must(0, os.WriteFile(r.path("new"), []byte(content), 0o600))
	must(0, os.Rename(r.path("new"), r.path(name)))
}

func (r *rig) newToken() {
	r.token = r.gh.AppToken("review-bot", githubtest.Permissions{"contents": "read", "pull-requests": "write", "statuses": "write"})
	r.write("token", r.token+"\n")
}

// set writes the configuration with some "key: value" changed, and waits until a
// running daemon has taken it up.
func (r *rig) set(settings ...string) {
	r.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, ": ")
		r.file[key] = value
	}
	var file strings.Builder
	section := ""
	for _, key := range slices.Sorted(maps.Keys(r.file)) {
		parent, child, nested := strings.Cut(key, ".")
		if !nested {
			fmt.Fprintf(&file, "%s: %s\n", key, r.file[key])
			continue
		}
		if parent != section {
			section = parent
			fmt.Fprintf(&file, "%s:\n", parent)
		}
		fmt.Fprintf(&file, "  %s: %s\n", child, r.file[key])
	}
	must(0, yaml.Unmarshal([]byte(file.String()), &yaml.Node{}))
	reloads := strings.Count(r.log(), "reloaded")
	r.write("reviewd.yml", file.String())
	if r.process != nil {
		r.await("the reload", func() bool { return strings.Count(r.log(), "reloaded") > reloads })
	}
}

func (r *rig) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary(), append([]string{"--config", r.path("reviewd.yml")}, args...)...)
	cmd.Env = []string{"HOME=" + r.home, "PATH=/usr/local/bin:/usr/bin:/bin", "GOPROXY=off", "NPM_CONFIG_REGISTRY=" + r.gh.URL + "/no-registry"}
	return cmd
}

// reviewd runs a command that must end with that exit code, and returns its output.
func (r *rig) reviewd(code int, args ...string) string {
	r.Helper()
	cmd := r.command(args...)
	out, _ := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		r.Fatalf("reviewd %v: exit code %d, want %d\n%s", args, cmd.ProcessState.ExitCode(), code, out)
	}
	return string(out)
}

func (r *rig) launch() {
	log := must(os.OpenFile(r.path("log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600))
	defer log.Close()
	r.process = r.command("run")
	r.process.Stderr = log
	must(0, r.process.Start())
}

// start runs the daemon, and waits until it is past its first poll.
func (r *rig) start() *rig {
	r.Helper()
	r.launch()
	r.polls(1)
	return r
}

// kill sends SIGKILL.
func (r *rig) kill() {
	if r.process != nil {
		_ = r.process.Process.Kill()
		_ = r.process.Wait()
		r.process = nil
	}
}

func (r *rig) stop() {
	r.Helper()
	must(0, r.process.Process.Signal(syscall.SIGTERM))
	if err := r.process.Wait(); err != nil {
		r.Errorf("after SIGTERM: %v", err)
	}
	r.process = nil
}

func (r *rig) log() string {
	data, _ := os.ReadFile(r.path("log"))
	return string(data)
}

func (r *rig) await(what string, done func() bool) {
	r.Helper()
	// Looking costs time that the daemon needs, so a long wait looks more rarely.
	for began := time.Now(); !done(); time.Sleep(25*time.Millisecond + min(time.Since(began)/10, time.Second)) {
		if time.Since(began) > patience {
			r.Fatalf("waited in vain for %s", what)
		}
	}
}

func (r *rig) awaitLog(words string) {
	r.Helper()
	r.await("the log to say "+words, func() bool { return strings.Contains(r.log(), words) })
}

// requests counts those whose "METHOD /path" ends in a suffix.
func (r *rig) requests(suffix string) (n int) {
	for _, q := range r.gh.Requests() {
		if strings.HasSuffix(q.String(), suffix) {
			n++
		}
	}
	return n
}

// polls waits for that many more polls to come to their last request.
func (r *rig) polls(n int) {
	r.Helper()
	const last = "GET /repos/org/app/issues/comments"
	n += r.requests(last)
	r.await("a poll", func() bool { return r.requests(last) >= n })
}

// settle waits until the daemon has seen all that has happened, and has nothing
// left to do but what it has put off. It returns those jobs.
func (r *rig) settle() (jobs []store.Job) {
	r.Helper()
	r.polls(3)
	r.await("the queue to settle", func() bool {
		jobs = r.status().Queue
		return !slices.ContainsFunc(jobs, func(j store.Job) bool { return j.Need == 0 || !j.LeasedUntil.IsZero() || j.NotBefore.IsZero() })
	})
	return jobs
}

// drain waits until the daemon has seen and done everything.
func (r *rig) drain() {
	r.Helper()
	r.polls(3)
	r.await("the queue to empty", func() bool { return len(r.status().Queue) == 0 })
}

// deferred waits until exactly one job waits, for that reason. A passing one may come first.
func (r *rig) deferred(reason string) store.Job {
	r.Helper()
	var jobs []store.Job
	r.await("one job that waits because "+reason, func() bool {
		jobs = r.settle()
		return len(jobs) == 1 && strings.Contains(jobs[0].Reason, reason)
	})
	return jobs[0]
}

// output runs a command in this process, which is quicker than the program.
func (r *rig) output(args ...string) []byte {
	var out strings.Builder
	c := console{out: &out, env: func(string) string { return "" }}
	must(0, c.execute(r.Context(), append(args, "--config", r.path("reviewd.yml"))))
	return []byte(out.String())
}

func (r *rig) status() (s status) {
	must(0, json.Unmarshal(r.output("status", "--format=json"), &s))
	return s
}

// ledger lists the entries, oldest first.
func (r *rig) ledger() []store.Entry {
	var l ledger
	must(0, json.Unmarshal(r.output("ledger", "--format=json", "--limit=0"), &l))
	slices.Reverse(l.Entries)
	return l.Entries
}

func (r *rig) branch() string {
	r.branches++
	name := fmt.Sprint("feature-", r.branches)
	r.repo.Commit(name, "Add a file", githubtest.Write(name+".txt", name+"\n"))
	return name
}

func (r *rig) open(author string) *githubtest.Pull {
	return r.repo.Open(githubtest.NewPull{Author: author, Branch: r.branch()})
}

func (r *rig) push(pr *githubtest.Pull) {
	r.branches++
	pr.Push("Change more", githubtest.Write("more.txt", fmt.Sprintln(r.branches)))
}

// posts lists our comments about a topic.
func posts(pr *githubtest.Pull, topic review.Topic) []githubtest.Comment {
	return slices.DeleteFunc(pr.Comments(), func(c githubtest.Comment) bool { return !strings.HasPrefix(c.Body, topic.Marker(false)) })
}

// verdicts checks the status words of a pull request's aggregate comments.
func (r *rig) verdicts(pr *githubtest.Pull, want ...string) {
	r.Helper()
	var got []string
	for _, c := range posts(pr, review.AggregateTopic) {
		got = append(got, review.Posts([]review.Comment{{Body: c.Body}}, false, review.User{}.Is)[0].Header.Status.String())
	}
	if !slices.Equal(got, want) {
		r.Fatalf("#%d has the verdicts %v, want %v", pr.Number, got, want)
	}
}

// reviewed checks that a pull request's one aggregate comment accepts its present head.
func (r *rig) reviewed(pr *githubtest.Pull) {
	r.Helper()
	r.verdicts(pr, "ACCEPT")
	r.contains(posts(pr, review.AggregateTopic)[0].Body, pr.Head())
}

func (r *rig) asked(want int) {
	r.Helper()
	if got := r.model.Conversations(); got != want {
		r.Fatalf("the model was asked %d times, want %d", got, want)
	}
}

func (r *rig) awaitModel(requests int) {
	r.Helper()
	r.await("the model to be asked", func() bool { return len(r.model.Requests()) >= requests })
}

func (r *rig) contains(text string, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func eyes(reactions []githubtest.Reaction) bool {
	return len(reactions) == 1 && reactions[0].Content == "eyes" && reactions[0].By.Login == bot
}

func commentOf(pr *githubtest.Pull, id int64) githubtest.Comment {
	all := pr.Comments()
	return all[slices.IndexFunc(all, func(c githubtest.Comment) bool { return c.ID == id })]
}

// stored is the bytes of the database and its log.
func (r *rig) stored() (all string) {
	for _, path := range must(filepath.Glob(r.path("state/reviewd.db*"))) {
		if !strings.HasSuffix(path, "-shm") {
			data, _ := os.ReadFile(path) // the log may have just gone
			all += string(data)
		}
	}
	return all
}
