package e2e

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/org/review/pkg/internal/review/handoff"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

// fastImport adds commits to a branch, each with the files that the function gives.
func (w *world) fastImport(branch string, commits int, files func(commit int) map[string]string) {
	var stream strings.Builder
	for i := range commits {
		fmt.Fprintf(&stream, "commit refs/heads/%s\ncommitter author <author@example.com> %d +0000\ndata 0\n", branch, 1_700_000_000+i)
		if i == 0 {
			fmt.Fprintf(&stream, "from %s\n", w.repo.Resolve(branch))
		}
		for path, content := range files(i) {
			fmt.Fprintf(&stream, "M 100644 inline %s\ndata %d\n%s\n", path, len(content), content)
		}
	}
	w.repo.Git(stream.String(), "fast-import", "--quiet", "--force")
	w.start(w.pull.Event("pull_request", "synchronize"), githubtest.Workflow{})
}

func TestEachChangedLineReachesEachPassOnce(t *testing.T) {
	t.Parallel()
	codex, w := withCodex(t), opened(t)
	const files, lines = 5000, 3
	w.fastImport("feature", 1, func(int) map[string]string {
		all := map[string]string{}
		for f := range files {
			for l := range lines {
				all[fmt.Sprintf("pkg%d/file%d.txt", f%70, f)] += fmt.Sprintf("unique line %d\n", f*lines+l)
			}
		}
		return all
	})
	w.setModel(nil, false, []string{"adversarial", "approve", "then", "reject", "then", "approve"})
	w.launch(codex...).expect(t, 1)

	for _, pass := range []string{"standard", "adversarial"} {
		seen, batches := map[string]int{}, 0
		for _, r := range w.lastRequests(pass) {
			if r.Turn > 0 {
				continue
			}
			batches++
			for _, line := range regexp.MustCompile(`(?m)\+unique line \d+$`).FindAllString(r.Prompt, -1) {
				if seen[line]++; seen[line] > 1 {
					t.Fatalf("%s got %q twice", pass, line)
				}
			}
		}
		if len(seen) != files*lines || batches < 3 {
			t.Errorf("%s got %d of %d lines, in %d batches", pass, len(seen), files*lines, batches)
		}
	}
	if n := len(w.ours("*")); n != 3 {
		t.Errorf("%d comments", n)
	}
}

func TestDefaultBranchFarAhead(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	w := opened(t)
	w.fastImport("main", 5000, func(i int) map[string]string { return map[string]string{"upstream.txt": fmt.Sprintln("upstream", i)} })
	// The history alone is larger than this bound.
	w.launch("INPUT_MAX_GIT_BYTES=20KB").expect(t, 0)
	if prompt := w.lastRequests("standard")[0].Prompt; strings.Contains(prompt, "upstream") || !strings.Contains(prompt, "func Mean") {
		t.Errorf("the prompt is not the pull request's own change:\n%s", prompt)
	}
}

func TestThreeHundredLongFindings(t *testing.T) {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	w, random := opened(t), rand.New(rand.NewPCG(1, 2))
	var findings []verdict.Finding
	for i := range 300 {
		f := divisionByZero(verdict.Blocker)
		f.Title, f.Evidence = fmt.Sprint("Finding ", i), fmt.Sprint("quote ", i)
		for range 200 {
			f.Explanation += fmt.Sprintf(" é%x", random.Uint32()) // text that does not compress
		}
		findings = append(findings, f)
	}
	w.custom = func(r modeltest.Request) modeltest.Reply {
		return modeltest.Honest(r, modeltest.Rejection(findings...))
	}
	p := w.launch("INPUT_OUTPUT_DIR="+w.dir).expect(t, 1)

	for _, c := range append(w.ours("pass"), w.ours("aggregate")...) {
		var data struct {
			Blockers []verdict.Finding `json:"blocking_issues"`
			Omitted  int               `json:"omitted"`
		}
		block := regexp.MustCompile("(?s)```json\n(.*?)\n```").FindStringSubmatch(c.Body)[1]
		if err := json.Unmarshal([]byte(block), &data); err != nil || len(data.Blockers) == 0 || len(data.Blockers)+data.Omitted != 300 {
			t.Errorf("the JSON has %d findings and omits %d: %v", len(data.Blockers), data.Omitted, err)
		}
		if left := fmt.Sprint(data.Omitted, " more blockers left out"); len(c.Body) > 60_000 || !strings.Contains(c.Body, left) || !strings.Contains(c.Body, "the run's summary") {
			t.Errorf("a comment of %d bytes does not say %q, or where they are", len(c.Body), left)
		}
	}
	if summary := p.file("GITHUB_STEP_SUMMARY"); len(summary) > 1<<20 || !strings.Contains(summary, findings[299].Explanation) {
		t.Errorf("the summary of %d bytes lacks the last finding", len(summary))
	}
	if kept := must(handoff.Read(w.dir + "/report.json")); len(kept.Blockers) != 300 {
		t.Errorf("the report has %d findings", len(kept.Blockers))
	}
	// The record had to go on in other comments, and still holds every blocker.
	w.launch("INPUT_OUTPUT_DIR="+w.dir).expect(t, 1)
	if n, kept := len(w.lastRequests("*")), must(handoff.Read(w.dir+"/report.json")); n > 0 || len(kept.Blockers) != 300 {
		t.Errorf("the rerun made %d model requests, and has %d findings", n, len(kept.Blockers))
	}
}

// tenBatches gives the pull request twenty units, each of which has eight follow-ups.
// answer may replace the reply to the nth request.
func tenBatches(t *testing.T, answer func(n int) (modeltest.Reply, bool)) *world {
	if testing.Short() {
		t.Skip("takes seconds")
	}
	t.Parallel()
	w, random := opened(t), rand.New(rand.NewPCG(1, 2))
	w.repo.Commit("main", "Small batches", githubtest.Write(".github/codex-review/config.yml", "batch-bytes: 20000"))
	w.fastImport("feature", 1, func(int) map[string]string {
		all := map[string]string{}
		for f := range 10 {
			all[fmt.Sprintf("dir%d/file.txt", f)] = strings.Repeat("a line that is fairly long, and is said again\n", 300)
		}
		return all
	})
	var mu sync.Mutex
	asked := 0
	w.custom = func(r modeltest.Request) modeltest.Reply {
		mu.Lock()
		defer mu.Unlock()
		asked++
		if reply, ok := answer(asked); ok {
			return reply
		}
		v := modeltest.Approval()
		for range 8 {
			f := divisionByZero(verdict.Nit)
			for f.Evidence = ""; len(f.Evidence) < 300; {
				f.Evidence += fmt.Sprintf("%x ", random.Uint32())
			}
			v.FollowupRecommendations = append(v.FollowupRecommendations, f)
		}
		return modeltest.Honest(r, v)
	}
	return w
}

func (w *world) expectAsked(t *testing.T, want int) {
	t.Helper()
	if n := len(w.lastRequests("*")); n != want {
		t.Errorf("%d model requests, want %d", n, want)
	}
}

func TestARerunPaysOnlyForTheUnitThatFailed(t *testing.T) {
	w := tenBatches(t, func(n int) (modeltest.Reply, bool) { return modeltest.Status(401, ""), n == 7 })
	w.launch().expect(t, 3)
	w.expectAsked(t, 20)
	w.launch().expect(t, 0)
	w.expectAsked(t, 1)
}

func TestASignalInTheLastBatchLosesOnlyThatBatch(t *testing.T) {
	w := tenBatches(t, func(n int) (modeltest.Reply, bool) {
		if n == 3 {
			return modeltest.Blind(modeltest.Rejection(divisionByZero(verdict.Blocker))), true
		}
		return modeltest.Hang(), n == 10
	})
	p := w.launch("INPUT_MAX_CONCURRENCY=1", "INPUT_PUBLISH=review")
	eventually(t, "the last batch is asked for", func() bool { return len(w.lastRequests("*")) == 10 })
	must(0, p.Process.Signal(syscall.SIGTERM))
	p.expect(t, 3)
	w.launch().expect(t, 1)
	w.expectAsked(t, 11)
}
