package e2e

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/org/review/pkg/internal/cli/stats"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

// These stand where other people's text reaches the statistics.
const (
	hostileTitle = "</title></td><script>alert(1)</script> \x1b[2J\u202egnp.exe"
	hostilePath  = `<img src=x onerror=alert(2)>".go`
	hostileRule  = `Never trust </bdi><script>alert(3)</script> & "quotes" in a rule.`
)

// A step is something that happens to a pull request, and the run that follows.
type step struct {
	// act is push, vendor (a push of an excluded file), rerun, rebut, override or reopen
	// (close it, and open another from the branch). The first step opens it.
	act string
	// standard and weigh are as in `model standard` and `weigh`, with "|" between the words.
	standard, weigh string
	exit            int
	blockers        stats.Blockers
}

// A story is the life of a branch, with what the statistics must say of it.
type story struct {
	name, publish string
	steps         []step
	// ends has the end of each pull request. Its Seconds count steps.
	ends []stats.Pull
	// withdrawn is the path of the blocker that is withdrawn, and rule what it breached.
	withdrawn, rule string
	// weighing is set if the first release cannot play it, and upgrade if it can play
	// the first step, and this program the rest.
	unpriced, weighing, upgrade bool
}

var (
	raiseOne = step{standard: "reject", exit: 1, blockers: stats.Blockers{Raised: 1}}
	raiseTwo = step{standard: "reject|blocker|blocker|evidence=total += v|title=Sum overflows", exit: 1, blockers: stats.Blockers{Raised: 2}}
	fixOne   = step{act: "push", blockers: stats.Blockers{Fixed: 1}}
	passed   = []stats.Pull{{}}
)

func greenAfter(rounds, steps int) stats.Pull {
	return stats.Pull{Fate: stats.Green, Rounds: rounds, Seconds: steps}
}

var stories = []story{
	{name: "clean", steps: []step{{}, {act: "rerun"}, {act: "vendor"}, {act: "push"}}, ends: passed},
	{name: "fixed", upgrade: true, steps: []step{raiseOne, {act: "rerun", exit: 1}, fixOne}, ends: []stats.Pull{greenAfter(2, 2)}},
	{name: "slow", ends: []stats.Pull{greenAfter(3, 2)}, steps: []step{
		raiseTwo, {act: "push", standard: "reject|prior=standing", exit: 1}, {act: "push", blockers: stats.Blockers{Fixed: 2}},
	}},
	{name: "rebutted", upgrade: true, ends: []stats.Pull{greenAfter(2, 1)}, withdrawn: hostilePath, rule: hostileRule, steps: []step{
		{standard: "reject|blocker|path=" + hostilePath + "|evidence=package odd", weigh: "rule=" + hostileRule, exit: 1, blockers: stats.Blockers{Raised: 1}},
		{act: "rebut", standard: "approve|prior=withdrawn", blockers: stats.Blockers{Withdrawn: 1}},
	}},
	{name: "overridden", upgrade: true, steps: []step{raiseTwo, {act: "override", blockers: stats.Blockers{Overridden: 2}}}, ends: []stats.Pull{{Fate: stats.Overridden}}},
	{name: "outage", steps: []step{{standard: "http|401", exit: 3}, {act: "rerun", standard: "quota", exit: 3}, {act: "rerun"}}, ends: passed},
	{name: "weighed", weighing: true, ends: passed, steps: []step{{
		standard: raiseTwo.standard, weigh: "1:reach=rare|1:harm=minor|2:holds=no|2:counter_path=calc.go|2:counter_evidence=total := 0",
		blockers: stats.Blockers{Lowered: 1, Refuted: 1},
	}}},
	{name: "abandoned", unpriced: true, steps: []step{raiseOne}, ends: []stats.Pull{{Fate: stats.Open}}},
	{name: "siblings", upgrade: true, ends: []stats.Pull{{Fate: stats.Closed}, greenAfter(2, 1)}, withdrawn: "calc.go", steps: []step{
		raiseOne,
		{act: "push", standard: "reject|prior=withdrawn|blocker|evidence=total += v|title=Sum overflows", exit: 1, blockers: stats.Blockers{Raised: 1, Withdrawn: 1}},
		{act: "reopen", exit: 1}, fixOne,
	}},
	{name: "sticky", upgrade: true, publish: "sticky", steps: []step{raiseOne, fixOne}, ends: []stats.Pull{greenAfter(2, 1)}},
	{name: "reviews", upgrade: true, publish: "review", steps: []step{raiseOne, fixOne}, ends: []stats.Pull{greenAfter(2, 1)}},
}

// A recording is what playing a story left on GitHub. Its times count steps.
type recording struct {
	Story string `json:"story"`
	// Calls counts the requests that the model answered, in each step.
	Calls []int          `json:"calls"`
	Pulls []recordedPull `json:"pull_requests"`
	// Tallies has the step of each tally, by its entry.
	Tallies map[string]int `json:"tallies,omitempty"`
}

type recordedPull struct {
	Number int            `json:"number"`
	Posts  []recordedPost `json:"posts"`
}

type recordedPost struct {
	Review  bool   `json:"review,omitempty"`
	Created int    `json:"created"`
	Updated int    `json:"updated"`
	Body    string `json:"body"`
}

func storyWorld(t *testing.T) *world {
	w := newWorld(t.TempDir())
	t.Cleanup(w.close)
	w.t = t
	w.gh.Advance(-14 * 24 * time.Hour) // so that the steps stay in the past
	w.repo.Commit("main", "Add a policy", githubtest.Write(".github/codex-review/policy.md", hostileRule+"\n"), githubtest.Write(".github/codex-review/config.yml", "exclude: [vendor/]\n"))
	return w
}

// play runs a story's jobs with a program, an hour apart on GitHub's clock. Each of
// programs takes one step, and the last takes the rest.
func (w *world) play(s story, programs ...string) recording {
	rec, branch := recording{Story: s.name, Tallies: map[string]int{}}, fmt.Sprint(s.name, "-", w.jobs)
	w.repo.Commit(branch, "Add Mean", githubtest.Write("calc.go", calcAfter), githubtest.Write(hostilePath, "package odd\n"), githubtest.Write(branch, branch+"\n"))
	var pulls []*githubtest.Pull
	began := w.gh.Now()
	for i, step := range s.steps {
		if w.happen(step.act, branch); !slices.Contains(pulls, w.pull) {
			pulls = append(pulls, w.pull)
		}
		w.setModel(nil, false, []string{"*", "approve"})
		w.setModel(nil, false, append([]string{"standard"}, words(step.standard, "approve")...))
		w.weigh(nil, false, words(step.weigh, "uphold"))
		p := &process{Cmd: exec.CommandContext(w.t.Context(), programs[min(i, len(programs)-1)], "run")}
		p.Env = slices.Concat(w.environment(), w.jobEnvironment(), []string{"INPUT_MODEL=scripted", "INPUT_PUBLISH=" + s.publish})
		if !s.unpriced {
			p.Env = append(p.Env, "INPUT_PRICES=scripted=10/5/20")
		}
		p.Stdout, p.Stderr, p.Dir = &p.log, &p.log, w.dir
		must(0, p.Start())
		p.expect(w.t, step.exit)
		w.repo.FinishRun(w.current.ID, "failure")

		calls := len(w.lastRequests("*")) + len(w.lastRequests(weighing))
		if step.exit == 3 {
			calls -= len(w.lastRequests("standard"))
		}
		rec.Calls = append(rec.Calls, calls)
		for _, c := range w.pull.Comments() {
			for _, m := range tallyTime.FindAllStringSubmatch(inflate(c.Body), -1) {
				if _, known := rec.Tallies[m[2]]; !known {
					rec.Tallies[m[2]] = i
				}
			}
		}
		w.gh.Advance(time.Hour)
	}
	hour := func(at time.Time) int { return int(at.Sub(began) / time.Hour) }
	for _, pull := range pulls {
		p := recordedPull{Number: pull.Number}
		for _, r := range pull.Reviews() {
			p.Posts = append(p.Posts, recordedPost{true, hour(r.Submitted), hour(r.Submitted), r.Body})
		}
		for _, c := range pull.Comments() {
			if c.Author.Bot {
				p.Posts = append(p.Posts, recordedPost{false, hour(c.Created), hour(c.Updated), c.Body})
			}
		}
		rec.Pulls = append(rec.Pulls, p)
	}
	return rec
}

func words(list, otherwise string) []string {
	if list == "" {
		return []string{otherwise}
	}
	return strings.Split(list, "|")
}

func (w *world) happen(act, branch string) {
	switch act {
	case "reopen":
		w.pull.Close()
		fallthrough
	case "":
		w.open(branch, nil)
		w.start(w.pull.Event("pull_request", "opened"), githubtest.Workflow{})
		return
	case "push", "vendor":
		w.pull.Push("Push", githubtest.Write(fmt.Sprint(act, "/", w.jobs), "1\n"))
		w.start(w.pull.Event("pull_request", "synchronize"), githubtest.Workflow{})
		return
	case "rebut":
		w.pull.Comment("author", "/rebuttal It is fine.")
	case "override":
		w.pull.Comment("maintainer", "/override "+w.pull.Head()+" It is urgent.")
	}
	w.repo.Rerun(w.current.ID)
	w.current = w.repo.Run(w.current.ID)
}

var (
	tallyTime  = regexp.MustCompile(`("entry":"(\w+)","pull_request":\d+,"at":)\d+`)
	pullNumber = regexp.MustCompile(`"pull_request":(\d+)`)
	repository = regexp.MustCompile(`"repository":\d+`)
	// anyID starts the id of an entry, a finding or a run.
	anyID = regexp.MustCompile(`"(id|entry)":"?`)
)

// inflate returns the JSON of a comment's record, or "".
func inflate(body string) string {
	parts := strings.Split(review.Hidden(body, review.RecordLine), ":")
	if len(parts) != 3 {
		return ""
	}
	return string(must(io.ReadAll(flate.NewReader(bytes.NewReader(must(base64.RawStdEncoding.DecodeString(parts[1])))))))
}

// replay opens the recording's pull requests anew in a repository, with their posts as if
// the story had begun at another time and taken that long for a step.
func (w *world) replay(rec recording, repo *githubtest.Repo, title string, began time.Time, pace time.Duration) (pulls []*githubtest.Pull) {
	at := func(step int) time.Time { return began.Add(time.Duration(step) * pace) }
	clock := func(step int) { w.gh.Advance(at(step).Sub(w.gh.Now())) }
	numbers := map[string]int{}
	for i, recorded := range rec.Pulls {
		clock(0)
		pull := repo.Open(githubtest.NewPull{Branch: "feature", Title: title})
		pulls, numbers[strconv.Itoa(recorded.Number)] = append(pulls, pull), pull.Number
		records := len(slices.DeleteFunc(slices.Clone(recorded.Posts), func(p recordedPost) bool { return inflate(p.Body) == "" }))
		for _, post := range recorded.Posts {
			body := rewrite(post.Body, func(record string) string {
				record = tallyTime.ReplaceAllStringFunc(record, func(s string) string {
					m := tallyTime.FindStringSubmatch(s)
					return fmt.Sprint(m[1], at(rec.Tallies[m[2]]).Unix())
				})
				record = pullNumber.ReplaceAllStringFunc(record, func(s string) string {
					return fmt.Sprint(`"pull_request":`, numbers[pullNumber.FindStringSubmatch(s)[1]])
				})
				// Two branches share no commit and no run. Ids matter only where one
				// comment has the record, and must stay as they are where several do.
				record = strings.ReplaceAll(record, `"commit":"`, fmt.Sprint(`"commit":"`, pulls[0].Number))
				if records == 1 && len(rec.Pulls) == 1 {
					record = anyID.ReplaceAllString(record, fmt.Sprint("${0}", pulls[0].Number))
				}
				return repository.ReplaceAllString(record, fmt.Sprint(`"repository":`, repo.ID))
			})
			if clock(post.Created); post.Review {
				pull.Review(githubtest.ActionsBot, "COMMENTED", body)
			} else if c := pull.Comment(githubtest.ActionsBot, body); post.Updated > post.Created {
				clock(post.Updated)
				pull.EditComment(c.ID, githubtest.ActionsBot, body)
			}
		}
		if i < len(rec.Pulls)-1 {
			pull.Close()
		}
	}
	return pulls
}

func rewrite(body string, change func(record string) string) string {
	line := review.Hidden(body, review.RecordLine)
	if line == "" {
		return body
	}
	var packed bytes.Buffer
	deflate := must(flate.NewWriter(&packed, flate.BestSpeed))
	must(io.WriteString(deflate, change(inflate(body))))
	must(0, deflate.Close())
	return strings.Replace(body, line, line[:2]+base64.RawStdEncoding.EncodeToString(packed.Bytes())+":unsigned", 1)
}
