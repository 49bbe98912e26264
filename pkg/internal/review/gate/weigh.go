package gate

import (
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// Weighing returns the task of weighing the blockers that one shard's results raised,
// or nil if there is none to weigh. The first shard also takes those of earlier runs.
// After a failure nothing is weighed: the rerun then weighs all in one conversation.
func Weighing(w Work, results review.Report, shard int, r Rules) *review.Task {
	if slices.ContainsFunc(results, func(r review.Result) bool { return r.Failure != nil || r.Pass == review.WeighingPass }) {
		return nil
	}
	if shard > 1 {
		w.Cached, w.Raised = nil, nil
	}
	o := Decide(w, results, r)
	if len(o.Unweighed) == 0 {
		return nil
	}
	earlier := slices.DeleteFunc(review.Without(o.Blockers, o.Unweighed), func(f review.Finding) bool { return f.Static })
	return &review.Task{Unit: review.Unit{Pass: review.WeighingPass, Batch: shard}, Weigh: o.Unweighed, Open: earlier}
}

// BlocksAt reports whether an outcome whose blockers were weighed would have been a
// rejection at that level.
func BlocksAt(o review.Outcome, level review.Strictness) bool {
	weighed := slices.DeleteFunc(slices.Concat(o.Followups, o.Refuted), func(f review.Finding) bool { return f.Holds == "" })
	return slices.ContainsFunc(slices.Concat(o.Blockers, weighed), func(f review.Finding) bool { return f.Blocks(level) })
}

// weigh gives a new blocker its weight. Until it has one, it blocks.
func (j *judge) weigh(pass string, f review.Finding) {
	level, claim := j.work.Strictness, f.Claim()
	if f.Unweighed = false; f.Static || level != review.Normal && level != review.Low {
		j.block(pass, f)
		return
	}
	weighed := false
	for _, result := range j.weighings {
		for _, w := range result.Weighings {
			if result.Failure != nil || !slices.Contains(w.Claims, claim) {
				continue
			}
			// Two shards can each weigh it. Placing both leaves the graver.
			weighed, f.Weight, f.Note, j.sameAs = true, w.Weight, w.Reason, append(j.sameAs, [2]string{f.ID, w.SameAs})
			j.place(pass, f)
		}
	}
	if !weighed {
		f.Unweighed = true
		j.Unweighed = append(j.Unweighed, f)
		j.block(pass, f)
	}
}

// place puts a blocker where its weight belongs.
func (j *judge) place(pass string, f review.Finding) {
	switch level := j.work.Strictness; {
	case f.Blocks(level):
		j.block(pass, f)
	case f.Holds == verdict.No:
		j.Refuted = review.Add(j.Refuted, f)
	default:
		f.Severity, f.Note = verdict.Important, fmt.Sprintf("%s, %s: does not block at `%s`", f.Reach, f.Harm, level)
		p := j.pass(pass)
		j.lowered, p.Followups = review.Add(j.lowered, f), review.Add(p.Followups, f)
	}
}

func (j *judge) notWeighed() *fault.Error {
	for _, result := range j.weighings {
		if result.Failure != nil {
			return fault.From(fmt.Errorf("the weighing failed: %w", result.Failure))
		}
	}
	return fault.New("the weighing of %s is missing", text.Count(len(j.Unweighed), "blocker")).Retryable()
}

// merge makes one finding of those that are about one defect.
func (j *judge) merge() {
	j.Blockers = j.united(j.Blockers)
	var followups []review.Finding
	for _, f := range j.Followups {
		switch i := slices.IndexFunc(j.Blockers, func(b review.Finding) bool { return j.same(b, f) }); {
		case i >= 0 && f.Holds != "":
			j.Blockers[i] = review.Merge(j.Blockers[i], f)
		case i < 0 || f.Category != j.Blockers[i].Category:
			followups = append(followups, f)
		}
	}
	j.Followups = j.united(followups)
}

func (j *judge) united(list []review.Finding) (united []review.Finding) {
	for _, f := range list {
		if i := slices.IndexFunc(united, func(u review.Finding) bool { return j.same(u, f) }); i >= 0 {
			united[i] = review.Merge(united[i], f)
		} else {
			united = append(united, f)
		}
	}
	return united
}

// same reports whether a later finding is about an earlier one's defect: by the
// weighing's word, or because another pass or round quotes overlapping text of the
// same lines. One pass that gives two findings for a line means two defects.
func (j *judge) same(earlier, f review.Finding) bool {
	ids := []string{earlier.ID}
	for _, d := range earlier.Also {
		ids = append(ids, d.ID)
	}
	called := slices.ContainsFunc(j.sameAs, func(pair [2]string) bool {
		return pair[0] == f.ID && slices.Contains(ids, pair[1]) || pair[1] == f.ID && slices.Contains(ids, pair[0])
	})
	if f.Static || earlier.Static || called {
		return called && !f.Static && !earlier.Static // a model's answer must not clear the static pass's finding
	}
	oneVoice := f.Round == earlier.Round && slices.ContainsFunc(f.Passes, func(pass string) bool { return slices.Contains(earlier.Passes, pass) })
	sameLines := f.Lines == earlier.Lines || f.Commit == earlier.Commit && f.Line <= earlier.EndLine && earlier.Line <= f.EndLine
	return !oneVoice && f.Path == earlier.Path && f.Verified && earlier.Verified && sameLines && overlap(review.Squeeze(f.Evidence), review.Squeeze(earlier.Evidence))
}

// overlap reports whether one text holds the other, or begins with more than a few of its last characters.
func overlap(a, b string) bool {
	const few = 3
	for n := few + 1; n < min(len(a), len(b)); n++ {
		if a[:n] == b[len(b)-n:] || b[:n] == a[len(a)-n:] {
			return true
		}
	}
	return strings.Contains(a, b) || strings.Contains(b, a)
}
