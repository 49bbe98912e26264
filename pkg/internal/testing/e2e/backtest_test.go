package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/org/review/pkg/internal/cli/backtest"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

var pullLine = regexp.MustCompile(`change-(\d+)\.txt`)

func TestBacktestResumesWithNoRepeatedCall(t *testing.T) {
	for signal, pulls := range map[syscall.Signal]int{syscall.SIGKILL: 20, syscall.SIGINT: 4} {
		t.Run(signal.String(), func(t *testing.T) {
			if testing.Short() {
				t.Skip("it takes seconds")
			}
			t.Parallel()
			w := newWorld(t.TempDir())
			defer w.close()
			for n := 1; n <= pulls; n++ {
				branch := fmt.Sprint("change-", n)
				w.repo.Commit(branch, "Change", githubtest.Write(branch+".txt", branch+"\n"))
				w.repo.Open(githubtest.NewPull{Branch: branch}).Merge(githubtest.Squash)
			}
			report := w.interruptAndResume(t, signal, pulls)
			if s := report.Configurations[0]; s.Blocked != pulls/2 || s.Accepted != pulls/2 {
				t.Errorf("want half blocked, got %+v", s)
			}
		})
	}
}

// interruptAndResume stops a backtest half-way, between the two passes of one pull
// request, and checks that each unit is answered once. Even numbers are rejected.
func (w *world) interruptAndResume(t *testing.T, signal syscall.Signal, pulls int) (report backtest.Report) {
	halfWay, answered := make(chan struct{}), map[string]int{}
	var calls atomic.Int32
	w.custom = func(r modeltest.Request) modeltest.Reply {
		if int(calls.Add(1)) == pulls+2 {
			close(halfWay)
			return modeltest.Hang()
		}
		number := pullLine.FindStringSubmatch(r.Prompt)[1]
		w.mu.Lock()
		defer w.mu.Unlock()
		answered[number+" "+passOf(r)]++
		if passOf(r) == "standard" && strings.ContainsAny(number[len(number)-1:], "02468") {
			return modeltest.Blind(modeltest.Rejection(divisionByZero(verdict.Blocker)))
		}
		return modeltest.Blind(modeltest.Approval())
	}
	first, ended := w.atDesk("backtest"), make(chan error, 1)
	must(0, first.Start())
	go func() { ended <- first.Wait() }()
	select {
	case <-halfWay:
	case err := <-ended:
		t.Fatalf("the backtest ended early: %v", err)
	}
	if out, _ := w.atDesk("backtest").CombinedOutput(); !strings.Contains(string(out), "another backtest is using") {
		t.Errorf("a second backtest in the same directory says:\n%s", out)
	}
	must(0, first.Process.Signal(signal))
	if <-ended == nil {
		t.Error("the stopped backtest exits with 0")
	}
	if _, err := os.Stat(filepath.Join(w.dir, "review-backtest", "backtest.html")); signal != syscall.SIGKILL && err != nil {
		t.Errorf("an interrupted backtest leaves no page: %v", err)
	}

	must(0, json.Unmarshal(must(w.atDesk("backtest", "--format", "json").Output()), &report))
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(answered) != 2*pulls || int(calls.Load()) != 2*pulls+1 {
		t.Errorf("%d calls gave these answers: %v", calls.Load(), answered)
	}
	if writes := w.gh.Writes(); len(writes) > 0 {
		t.Errorf("the backtest wrote: %v", writes)
	}
	return report
}

func TestBacktestReviewsTheCommitThatWasLabelled(t *testing.T) {
	t.Parallel()
	w := newWorld(t.TempDir())
	defer w.close()
	w.open("feature", nil)
	labelled := w.pull.Head()
	w.pull.Push("Take Mean out", githubtest.Write("calc.go", calcBefore), githubtest.Write("later.txt", "the later push\n"))
	w.pull.Merge(githubtest.MergeCommit)
	w.replies = map[string][][]string{"*": {{"reject"}}}
	must(0, os.WriteFile(filepath.Join(w.dir, "known.csv"), []byte("pr,path,lines,commit\n1,calc.go,14,"+labelled+"\n"), 0o644))

	out := string(must(w.atDesk("backtest", "--defects", "known.csv", "--tolerance", "0").Output()))
	if prompt := w.model.Requests()[0].Prompt; !strings.Contains(out, "recall 100%") || strings.Contains(prompt, "the later push") {
		t.Errorf("want the earlier head reviewed, got:\n%s\nfor the prompt:\n%s", out, prompt)
	}
}
