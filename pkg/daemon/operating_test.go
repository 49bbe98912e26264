package daemon

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
	"github.com/org/review/pkg/internal/testing/modeltest"
)

func TestKillSwitch(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.answer(hang)
	running := r.open("author")
	r.awaitModel(1)
	r.await("👀", func() bool { return eyes(running.Reactions()) })
	r.set("kill-switch: true")
	r.await("the run to be stopped", func() bool { return r.status().Gauges[0].Reserved == 0 })
	r.answer(approve)
	r.gh.ClearLog()
	later := r.open("author")
	r.polls(8)
	if s, writes := r.status(), r.gh.Writes(); len(s.Queue) != 2 || len(writes) > 0 {
		t.Fatalf("the queue is %+v, and it wrote %v", s.Queue, writes)
	}
	r.asked(1)

	r.set("kill-switch: false")
	r.drain()
	r.verdicts(running, "ACCEPT")
	r.verdicts(later, "ACCEPT")
	r.await("👀", func() bool { return eyes(later.Reactions()) })
}

func TestRemovedRepositoryIsLeftAlone(t *testing.T) {
	t.Parallel()
	r := newRig(t, "kill-switch: true", "repositories: [org/app, org/other]")
	other := r.gh.NewRepo("org/other")
	other.Commit("feature", "Add", githubtest.Write("a.txt", "a\n"))
	r.start().polls(2)
	other.Open(githubtest.NewPull{Branch: "feature"})
	r.awaitLog("triggered")
	r.set("kill-switch: false", "repositories: org/app")
	pr := r.open("author")
	r.drain()
	r.await("👀", func() bool { return eyes(pr.Reactions()) })
	for _, w := range r.gh.Writes() {
		if strings.Contains(w.Path, "org/other") {
			t.Errorf("it wrote %s", w)
		}
	}
}

func TestReload(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	r.set("dry-run: true")
	r.open("author")
	r.drain()
	r.asked(1)
	r.awaitLog("dry run: would react")
	if r.contains(r.log(), "dry run: would create comment"); len(r.gh.Writes()) > 0 {
		t.Fatalf("a dry run wrote %v", r.gh.Writes())
	}

	good := string(must(os.ReadFile(r.path("reviewd.yml"))))
	r.write("reviewd.yml", "kill-swich: true\n"+strings.Replace(good, "dry-run: true", "dry-run: false", 1))
	must(0, r.process.Process.Signal(syscall.SIGHUP))
	r.awaitLog("the old settings stay")
	r.contains(r.log(), `line 1: unknown key \"kill-swich\"`)
	r.open("author")
	r.await("a second dry run", func() bool {
		return strings.Count(r.log(), "msg=ran") == 2 && strings.Count(r.log(), "would react") == 2
	})
	if len(r.gh.Writes()) > 0 {
		t.Fatalf("a bad file ended the dry run: %v", r.gh.Writes())
	}

	other := r.gh.NewRepo("org/other")
	other.Commit("feature", "Add", githubtest.Write("a.txt", "a\n"))
	r.set("dry-run: false", "repositories: [org/app, Org/Other]", "workers: 3")
	r.polls(3)
	pr := other.Open(githubtest.NewPull{Branch: "feature"})
	r.polls(1)
	r.drain()
	r.verdicts(pr, "ACCEPT")
	r.contains(r.log(), "waits for a restart")
}

func TestPurges(t *testing.T) {
	t.Parallel()
	r := newRig(t).start()
	review := func(words string) *githubtest.Pull {
		v := modeltest.Approval()
		v.Summary = words
		r.answer(func(modeltest.Request) modeltest.Reply { return modeltest.Blind(v) })
		pr := r.open("author")
		r.drain()
		r.contains(r.stored(), words)
		return pr
	}
	merged := review("Words about the merged one.")
	review("Words about the old one.")
	before := r.reviewd(0, "ledger")

	merged.Merge(githubtest.Squash)
	r.await("the purge after a merge", func() bool { return !strings.Contains(r.stored(), "the merged one") })
	r.contains(r.reviewd(3, "ledger", "--content=1"), "purged")
	r.contains(r.reviewd(0, "ledger", "--content=2"), "the old one")

	r.set("retention.max-age: 1s")
	r.await("the purge by age", func() bool { return !strings.Contains(r.stored(), "the old one") })
	if after := r.reviewd(0, "ledger"); after != before {
		t.Errorf("the ledger was\n%s\nand is\n%s", before, after)
	}
}

func TestLedgerTracesComments(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.model: scripted").start()
	measured := r.open("author")
	r.drain()
	r.answer(func(q modeltest.Request) modeltest.Reply { return approve(q).Using(review.Usage{}) })
	estimated := r.open("author")
	r.drain()
	for pr, want := range map[*githubtest.Pull]string{measured: "1,050 measured", estimated: " estimated"} {
		r.verdicts(pr, "ACCEPT")
		for _, c := range pr.Comments() {
			out := r.reviewd(0, "ledger", fmt.Sprint("--comment=", c.ID))
			if r.contains(out, "openai", "scripted", "full", want); strings.Count(out, "\n") != 2 {
				t.Errorf("want one entry:\n%s", out)
			}
		}
	}
}

func TestLedgerTracesReviews(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review.model: scripted", "review.publish: review").start()
	pr := r.open("author")
	r.drain()
	r.contains(r.reviewd(0, "ledger", fmt.Sprint("--comment=", pr.Reviews()[0].ID)), "scripted", "ACCEPT")
}

func TestSecretsAreReadAgainAndNeverKept(t *testing.T) {
	t.Parallel()
	r := newRig(t, "log.format: json", "log.level: debug")
	secrets := []string{apiKey, r.token, "a-token-that-github-does-not-know"}
	r.start()
	r.write("token", secrets[2])
	r.awaitLog("401")
	r.newToken()
	secrets = append(secrets, r.token, string(must(os.ReadFile(r.path("state/signing-key")))))
	r.gh.Inject(githubtest.Fault{Match: "GET /repos/org/app/pulls/1$", Status: 422, Body: `{"message": "not with ` + r.token + `"}`})
	r.answer(func(modeltest.Request) modeltest.Reply { return modeltest.Status(400, "no key like "+apiKey) })
	pr := r.open("author")
	r.drain()
	r.verdicts(pr, "FAILED")
	r.contains(r.log(), "not with ", "no key like ")
	for _, secret := range secrets {
		if strings.Contains(r.log()+r.stored(), secret) {
			t.Errorf("%q is in the log or the database", secret)
		}
	}
	for line := range strings.Lines(r.log()) {
		if !json.Valid([]byte(line)) {
			t.Errorf("not JSON: %s", line)
		}
	}
}

func TestAcceptanceIsReusedWithoutAnyKey(t *testing.T) {
	t.Parallel()
	r := newRig(t, "secret-files.api-key: null").start()
	pr := r.open("author")
	r.drain()
	r.stop()
	pr.Comment("author", "@review-bot")
	r.start().drain()
	r.verdicts(pr, "ACCEPT")
	r.asked(1)
}

func TestRefusalsAtStart(t *testing.T) {
	t.Parallel()
	r := newRig(t, "review-timeout: 2h")
	r.contains(r.reviewd(2, "run"), "review-timeout (2h) is above lease (1h30m)")
	r.set("review-timeout: 1h", "secret-files.api-key: "+apiKey)
	if out := r.reviewd(2, "run"); strings.Contains(out, apiKey) || !strings.Contains(out, "api-key") {
		t.Errorf("a key in place of its file: %s", out)
	}
	r.set("secret-files.api-key: api-key")
	r.contains(r.start().reviewd(2, "run"), "another reviewd holds")
	r.stop()
	r.contains(r.reviewd(0, "status"), "not running")
}

func TestDoctor(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.contains(r.reviewd(0, "doctor"), "it posts as "+bot, "ok   org/app", "[openai] can start")
	r.set("repositories: [org/app, org/missing]", "economy.engine: codex", "economy.engine-path: ./no-codex")
	r.gh.Advance(time.Hour)
	r.contains(r.reviewd(3, "doctor"), "FAIL token: this host's clock", "FAIL org/missing", "FAIL economy engines", "3 checks failed")
	must(0, os.Chmod(r.path("token"), 0o644))
	r.contains(r.reviewd(3, "doctor"), "chmod 600")
	if r.asked(0); len(r.gh.Writes()) > 0 {
		t.Errorf("it wrote %v", r.gh.Writes())
	}
}
