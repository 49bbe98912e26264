package daemon

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/internal/testing/testbed"
)

// family lists a process and its descendants.
func family(pid string) []string {
	all := []string{pid}
	for _, path := range must(filepath.Glob("/proc/" + pid + "/task/*/children")) {
		children, _ := os.ReadFile(path) // a thread may have ended
		for child := range strings.FieldsSeq(string(children)) {
			all = append(all, family(child)...)
		}
	}
	return all
}

// listeners lists where the processes take connections or datagrams, as the kernel writes it.
func listeners(pids ...string) (found []string) {
	var sockets []string
	for _, pid := range pids {
		for _, path := range must(filepath.Glob("/proc/" + pid + "/fd/*")) {
			target, _ := os.Readlink(path) // it may have been closed
			sockets = append(sockets, target)
		}
	}
	for _, table := range []string{"tcp", "tcp6", "udp", "udp6", "unix"} {
		rows, _ := os.ReadFile("/proc/net/" + table) // a host may lack IPv6
		for row := range strings.Lines(string(rows)) {
			f := strings.Fields(row)
			listens, inode, address := f[3] == "00010000", f[6], f[len(f)-1]
			if table != "unix" {
				listens, inode, address = f[3] == "0A" || f[3] == "07", f[9], f[1]
			}
			if listens && slices.Contains(sockets, "socket:["+inode+"]") {
				found = append(found, table+" "+address)
			}
		}
	}
	return slices.Compact(found)
}

func TestWithCodex(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.set("review.engine: codex", "review.max-tokens: 1M", "review.engine-path: "+testbed.NeedCodex(t))
	r.start()
	pid := strconv.Itoa(r.process.Process.Pid)
	var (
		mu     sync.Mutex
		during [][]string
	)
	r.answer(func(q modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		during = append(during, listeners(family(pid)...))
		return approve(q)
	})
	idle := listeners(pid)

	pr := r.open("author")
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.await("👀", func() bool { return eyes(pr.Reactions()) })

	r.push(pr)
	quoting := pr.Comment("author", "> @review-bot\n\nThat is how to ask.")
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.asked(1)

	asking := pr.Comment("author", "@review-bot")
	r.drain()
	r.reviewed(pr)
	r.asked(2)
	r.await("👀", func() bool { return eyes(commentOf(pr, asking.ID).Reactions) })
	if len(commentOf(pr, quoting.ID).Reactions) > 0 {
		t.Error("a quoted mention got a reaction")
	}

	pr.Comment("author", "@review-bot describe")
	r.drain()
	r.contains(posts(pr, review.DescriptionTopic)[0].Body, "The scripted model describes.")
	r.contains(r.reviewd(0, "doctor"), "[codex] can start")

	t.Run("listens on the key proxy alone", func(t *testing.T) {
		if _, err := os.ReadDir("/proc/" + pid + "/fd"); err != nil {
			t.Skip("the daemon hides its /proc entries from all but root")
		}
		if idle = append(idle, listeners(family(pid)...)...); len(idle) > 0 {
			t.Errorf("with no pass running it listens on %v", idle)
		}
		mu.Lock()
		defer mu.Unlock()
		for _, found := range during {
			if len(found) != 1 || !strings.HasPrefix(found[0], "tcp 0100007F:") {
				t.Errorf("during a pass it listens on %v", found)
			}
		}
	})
}

// A limit on the size of files refuses the database's writes as a full disk does.
func TestRunIsSettledOnceTheDiskHasRoom(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	limit := func(bytes uint64) error {
		return unix.Prlimit(r.process.Process.Pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: bytes, Max: unix.RLIM_INFINITY}, nil)
	}
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	defer fill()
	r.answer(func(q modeltest.Request) modeltest.Reply { <-full; return approve(q) })
	pr := r.open("author")
	r.awaitModel(1)
	must(0, limit(uint64(must(os.Stat(r.path("state/reviewd.db-wal"))).Size())))
	fill()
	r.awaitLog("cannot record a run")
	must(0, limit(unix.RLIM_INFINITY))
	r.drain()
	r.verdicts(pr, "ACCEPT")
	if all := r.ledger(); len(all) != 1 || all[0].Tokens() != 1050 || r.status().Gauges[0].Reserved != 0 {
		t.Errorf("the ledger is %+v", all)
	}
}

// idleRig is a daemon that has caught up with 100 repositories. All but org/app
// have that many open pull requests.
func idleRig(t testing.TB, pulls int) *rig {
	t.Helper()
	r := newRig(t, "poll-interval: 500ms")
	var names []string
	for i := range 99 {
		repo := r.gh.NewRepo(fmt.Sprint("org/idle-", i))
		names = append(names, repo.FullName)
		for n := range pulls {
			branch := fmt.Sprint("feature-", n)
			repo.Commit(branch, "Add a file", githubtest.Write("file.txt", branch))
			repo.Open(githubtest.NewPull{Branch: branch, Body: strings.Repeat("Some words. ", 200)}).Comment("author", "A remark.")
		}
	}
	r.set("repositories: [org/app, " + strings.Join(names, ", ") + "]")
	r.start().polls(4)
	r.gh.ClearLog()
	return r
}

// idleCost returns the requests so far, and the daemon's peak memory. It fails
// unless all were 304s, and that is under 100 MiB.
func (r *rig) idleCost() (requests int, mebibytes float64) {
	proc := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", r.process.Process.Pid)))
	mebibytes = must(strconv.ParseFloat(string(regexp.MustCompile(`VmHWM:\s+(\d+) kB`).FindSubmatch(proc)[1]), 64)) / 1024
	for _, q := range append(r.gh.Requests(), r.gh.GitRequests()...) {
		if requests++; q.Status != http.StatusNotModified && q.Status != 0 { // 0 is one under way
			r.Errorf("%s got %d", q, q.Status)
		}
	}
	if mebibytes >= 100 || requests < 200 {
		r.Errorf("%.0f MiB after %d requests", mebibytes, requests)
	}
	return requests, mebibytes
}

func TestIdleRepositories(t *testing.T) {
	t.Parallel()
	r := idleRig(t, 0)
	r.polls(3)
	r.idleCost()
}

// One operation is one round of polls. Its time is the poll interval, and says nothing.
func BenchmarkIdleRepositories(b *testing.B) {
	r := idleRig(b, 5)
	for b.Loop() {
		r.polls(1)
	}
	requests, mebibytes := r.idleCost()
	b.ReportMetric(float64(requests), "304s")
	b.ReportMetric(mebibytes, "peak-MiB")
	b.ReportMetric(0, "ns/op")
}
