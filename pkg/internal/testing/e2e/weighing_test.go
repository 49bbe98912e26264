package e2e

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/org/review/pkg/internal/testing/modeltest"
	"github.com/org/review/pkg/verdict"
)

const weighing = "weighing"

func init() { define(map[string]verb{"weigh": (*world).weigh, "weighed": (*world).weighed}) }

// weigh OPTION...: what the weighing answers from here on. Without options it upholds
// each blocker. KEY=VALUE sets a field for every finding, and N:KEY=VALUE for the Nth
// alone; same_as=N names the Nth, or with "earlier" the first from an earlier round.
// omit, twice and blind spoil the answer. Any reply of `model` will do too.
func (w *world) weigh(ts *testscript.TestScript, _ bool, args []string) {
	if len(args) == 0 {
		args = []string{"uphold"}
	}
	w.setModel(ts, false, append([]string{weighing}, args...))
}

func weighingReply(r modeltest.Request, words []string) modeltest.Reply {
	set, upheld := options(words), modeltest.Upheld(r)
	var list []verdict.Weighing
	for i, w := range upheld {
		for key, field := range map[string]*string{
			"holds": (*string)(&w.Holds), "reach": (*string)(&w.Reach), "harm": (*string)(&w.Harm), "trigger": &w.Trigger, "reproduction": &w.Reproduction,
			"counter_path": &w.CounterPath, "counter_evidence": &w.CounterEvidence, "rule": &w.Rule, "same_as": &w.SameAs,
		} {
			*field = cmp.Or(set[fmt.Sprint(i+1, ":", key)], set[key], *field)
		}
		if n := slices.Index([]string{"1", "2", "3"}, w.SameAs); n >= 0 {
			w.SameAs = upheld[n].ID
		} else if w.SameAs == "earlier" {
			w.SameAs = priorID.FindStringSubmatch(r.Prompt)[1]
		}
		if !slices.Contains(words, "omit") {
			list = append(list, w)
		}
	}
	if slices.Contains(words, "twice") {
		list = append(list, list...)
	}
	if slices.Contains(words, "blind") {
		return modeltest.WeighBlind("", list)
	}
	return modeltest.Weigh(r, list)
}

// weighed N: the last job held that many conversations of the weighing.
func (w *world) weighed(ts *testscript.TestScript, _ bool, args []string) {
	seen := map[int]bool{}
	for _, r := range w.lastRequests(weighing) {
		seen[r.Conversation] = true
	}
	if fmt.Sprint(len(seen)) != args[0] {
		ts.Fatalf("%d weighings, want %s", len(seen), args[0])
	}
}
