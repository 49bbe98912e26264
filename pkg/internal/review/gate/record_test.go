package gate

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

const fixtures = "../../../../testdata/formats/"

// The fixtures are what a release stored. They are never written again.
func TestRecordFormat1OpensWhole(t *testing.T) {
	comment, err := os.ReadFile(fixtures + "record-1.md")
	if err != nil {
		t.Fatal(err)
	}
	rec, ok := decode(string(comment), NewKey("the fixture's signing key", ""))
	if !ok || !rec.signed {
		t.Fatalf("readable %v, signed %v", ok, rec.signed)
	}
	want, err := os.ReadFile(fixtures + "record-1.json")
	if err != nil {
		t.Fatal(err)
	}
	got, _ := json.MarshalIndent(rec, "", "  ")
	if diff := cmp.Diff(string(want), string(got)+"\n"); diff != "" {
		t.Error(diff)
	}

	// Its hashes and ids must go on meaning the same.
	s := newStory(NewKey("the fixture's signing key", ""))
	s.comment(us, string(comment))
	if o, _ := s.run(approving, nil); o.Status != review.Reject || o.Basis != review.Reused || o.Blockers[0].ID != blocker("bug").ID {
		t.Errorf("the stored rejection does not stand: %+v", o)
	}
}

func TestContentHashIsStable(t *testing.T) {
	a, b := review.File{New: review.Side{Path: "a", Mode: 0o100644, Blob: "1"}}, review.File{Old: review.Side{Path: "b", Mode: 0o100644, Blob: "2"}, New: review.Side{Path: "b", Mode: 0o100755, Blob: "2"}}
	if got := review.ContentHash([]review.File{b, a}); got != review.ContentHash([]review.File{a, b}) || got[:16] != "ffcb64c5f68454a1" {
		t.Errorf("the hash is %s; stored records depend on it", got)
	}
}

func TestAnyRecordFitsAndStillRejects(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	noise := func(n int) (s string) {
		for range n {
			s += fmt.Sprintf("%x", random.Uint64())
		}
		return s
	}
	s := newStory(NewKey("key", ""))
	s.sticky = true
	for round := range 12 {
		s.push(round)
		s.run(func(task review.Task) (review.Result, bool) {
			r := answering(task, verdict.Withdrawn)
			for r.Decision = verdict.Reject; len(r.Blockers) < 40; {
				r.Blockers = append(r.Blockers, blocker(noise(20)))
			}
			return r, true
		}, nil)
		if n := len(EncodedIn(s.Comments[0].Body)); n == 0 || n > MaxEncoded {
			t.Fatalf("round %d: a record of %d characters", round, n)
		}
	}
	for round := range 12 {
		s.push(round)
		if o, _ := s.run(approving, nil); o.Status != review.Reject {
			t.Errorf("the content of round %d is %s", round, o.Status)
		}
	}
}

func TestOnlyASignedWithdrawalBinds(t *testing.T) {
	for _, c := range []struct {
		before, after Key
		want          review.Status
	}{{Key("k"), Key("k"), review.Accept}, {nil, nil, review.Reject}, {nil, Key("k"), review.Reject}, {Key("old"), Key("k"), review.Reject}} {
		s := newStory(c.before)
		s.run(rejecting, nil)
		s.comment(author, "/rebuttal no")
		s.run(func(task review.Task) (review.Result, bool) { return answering(task, verdict.Withdrawn), true }, nil)
		s.Key = c.after
		s.push(1)
		s.run(approving, nil) // signing what was carried along must not launder it
		s.push(2)
		if o, _ := s.run(rejecting, nil); o.Status != c.want {
			t.Errorf("withdrawn under key %q, raised under %q: %s", c.before, c.after, o.Status)
		}
	}
}

func TestDecideInsistsOnEveryUnit(t *testing.T) {
	s := newStory(nil)
	w := Triage(s.Snapshot, s.change(), s.Rules)
	var whole review.Report
	for _, task := range w.Tasks {
		whole = append(whole, review.Result{Unit: task.Unit, Decision: verdict.Approve})
	}
	if o := Decide(w, whole, s.Rules); o.Status != review.Accept {
		t.Fatalf("a whole report is %s", o.Status)
	}
	first := whole[0].Unit
	for name, results := range map[string]review.Report{
		"missing":             nil,
		"doubled":             {whole[0], whole[0]},
		"empty":               {{Unit: first}},
		"failed":              {{Unit: first, Decision: verdict.Approve, Failure: fault.New("late")}},
		"approves a blocker":  {{Unit: first, Decision: verdict.Approve, Blockers: []review.Finding{blocker("x")}}},
		"rejects for nothing": {{Unit: first, Decision: verdict.Reject, Answers: []verdict.PriorFinding{{ID: "x", Status: verdict.Standing}}}},
	} {
		if o := Decide(w, append(results, whole[1:]...), s.Rules); o.Status != review.Failed {
			t.Errorf("a result that is %s gives %s", name, o.Status)
		}
	}
	if o := Decide(Work{}, nil, Rules{}); o.Status != review.Failed {
		t.Errorf("no work at all gives %s", o.Status)
	}
}

func TestBlockersGoToTheirPassAndBatch(t *testing.T) {
	raised := func(path, pass string) review.Finding {
		f := blocker(path + pass)
		f.Path, f.Passes = path, []string{pass}
		return f
	}
	passes := []review.Pass{{Name: "imports", Engine: review.StaticEngine}, {Name: "standard"}, {Name: "adversarial"}}
	var got []string
	for _, task := range assign([]review.Finding{raised("b", "adversarial"), raised("gone", "adversarial"), raised("b", "dropped"), raised("b", "imports")}, newStory(nil).change(), passes) {
		for _, f := range task.Open {
			got = append(got, fmt.Sprintf("%s: %s from %s", task.Unit, f.Path, f.Passes[0]))
		}
	}
	want := []string{"imports, batch 1: b from imports", "standard, batch 2: b from dropped", "adversarial, batch 1: gone from adversarial", "adversarial, batch 2: b from adversarial"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzDecode(f *testing.F) {
	s := newStory(Key("another"))
	s.run(approving, nil)
	f.Add(s.Comments[len(s.Comments)-1].Body)
	f.Add(AggregateTopic.Marker(false) + "\n" + recordPrefix + "1::" + hiddenEnd)
	f.Fuzz(func(t *testing.T, body string) {
		s := newStory(Key("ours"))
		s.comment(us, body)
		if o, _ := s.run(rejecting, nil); o.Status == review.Accept {
			t.Fatalf("accepted on %q", strings.TrimSpace(body))
		}
	})
}
