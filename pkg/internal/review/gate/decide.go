package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// Decide turns the results of the work into the outcome. It accepts only if
// every unit has exactly one verdict and no blocker stands.
func Decide(w Work, report review.Report, r Rules) review.Outcome {
	if w.Settled != nil {
		return *w.Settled
	}
	o := review.Outcome{Fixes: w.Round.Fixes}
	report = slices.Concat(w.Cached, report)
	var raised []review.Finding
	for _, task := range w.Tasks {
		result := report.Of(task)
		o.Results = append(o.Results, result)
		if result.Failure == nil {
			raised = append(raised, result.Blockers...)
		}
	}
	j := judge{Work: w, Outcome: &o, raised: raised}
	for i, task := range w.Tasks {
		j.settlePrior(task, o.Results[i])
	}
	if r.Key != nil && len(o.Fixed) > 0 && w.Round.Previous != (review.Commits{}) {
		o.Fixes++
		j.converging = r.ConvergeAfter > 0 && o.Fixes >= r.ConvergeAfter
	}
	for _, result := range o.Results {
		j.weigh(result)
	}
	if w.Standing != nil {
		o.Rejected = true
		for _, f := range w.Standing.Blockers {
			if !f.Unanswered { // its pass has now had its say
				o.Blockers = review.Add(o.Blockers, f)
			}
		}
	}
	o.Followups, o.Fixed, o.Withdrawn = review.Without(o.Followups, o.Blockers), review.Without(o.Fixed, o.Blockers), review.Without(o.Withdrawn, o.Blockers)
	j.conclude()
	return o
}

// A judge builds one outcome.
type judge struct {
	Work
	*review.Outcome
	// raised is every blocker in this round's verdicts.
	raised                []review.Finding
	converging, converged bool
}

func (j *judge) pass(name string) *review.PassOutcome {
	i := slices.IndexFunc(j.Passes, func(p review.PassOutcome) bool { return p.Name == name })
	if i < 0 {
		i = len(j.Passes)
		j.Passes = append(j.Passes, review.PassOutcome{Name: name})
	}
	return &j.Passes[i]
}

func (j *judge) block(pass string, f review.Finding) {
	p := j.pass(pass)
	j.Blockers, p.Blockers, j.Rejected = review.Add(j.Blockers, f), review.Add(p.Blockers, f), true
}

func (j *judge) postpone(pass string, f review.Finding) {
	p := j.pass(pass)
	j.Followups, p.Followups = review.Add(j.Followups, f), review.Add(p.Followups, f)
}

// settlePrior clears the carried blockers that their unit called fixed or
// withdrawn. One that is unanswered, or that any pass raises again, stands.
func (j *judge) settlePrior(task review.Task, result review.Result) {
	j.pass(task.Pass)
	for _, f := range task.Open {
		if f.Unanswered = result.Failure != nil; f.Unanswered {
			j.Blockers = review.Add(j.Blockers, f)
			continue
		}
		answer := verdict.PriorFinding{Reason: "The pass did not answer for this finding."}
		for _, a := range result.Answers {
			if a.ID == f.ID && answer.Status != verdict.Standing {
				answer = a
			}
		}
		f.Note = answer.Reason
		again := review.Index(j.raised, f.ID) >= 0
		switch {
		case answer.Status == verdict.Withdrawn && !again:
			j.Withdrawn = review.Add(j.Withdrawn, f)
		case answer.Status == verdict.Fixed && !again:
			j.Fixed = review.Add(j.Fixed, f)
		case answer.Status != verdict.Fixed && answer.Status != verdict.Withdrawn:
			j.block(task.Pass, f)
		}
	}
}

// weigh enters a result's new findings.
func (j *judge) weigh(result review.Result) {
	p := j.pass(result.Pass)
	p.Results = append(p.Results, result)
	if result.Failure != nil {
		p.Failure = cmp.Or(p.Failure, result.Failure)
		return
	}
	j.ByModel = j.ByModel || result.Engine != review.StaticEngine
	for _, f := range result.Blockers {
		f.Passes, f.Round, f.Static, f.Unanswered = []string{result.Pass}, j.Round.Number, result.Engine == review.StaticEngine, false
		carried := review.Index(j.Round.Open, f.ID)
		switch {
		case carried >= 0:
			f.Round = j.Round.Open[carried].Round
			j.block(result.Pass, f)
		case j.withdrawn(f):
			f.Note = "Withdrawn in an earlier round, and its lines have not changed."
			j.postpone(result.Pass, f)
		case j.converging && !f.Static && mayWait(f):
			f.Note = fmt.Sprintf("Left for later: its lines have not changed, and %d rounds have each fixed a blocker.", j.Fixes)
			j.postpone(result.Pass, f)
			j.converged = true
		default:
			j.block(result.Pass, f)
		}
	}
	for _, f := range result.Followups {
		f.Passes, f.Round = []string{result.Pass}, j.Round.Number
		j.postpone(result.Pass, f)
	}
}

func (j *judge) withdrawn(f review.Finding) bool {
	return slices.ContainsFunc(j.Ledger.Withdrawn, func(w Withdrawal) bool {
		return w.Binding && w.ID == f.ID && w.Lines == f.Lines
	})
}

func mayWait(f review.Finding) bool {
	return f.Verified && f.Old && !f.FromLatestPush && f.Category != verdict.Security && f.Category != verdict.DataLoss
}

// conclude sets the statuses, each of which is FAILED until shown otherwise.
func (j *judge) conclude() {
	for i := range j.Passes {
		p := &j.Passes[i]
		switch {
		case p.Failure != nil:
			j.Failure = cmp.Or(j.Failure, p.Failure)
		case len(p.Blockers) > 0:
			p.Status = review.Reject
		default:
			p.Status = review.Accept
		}
	}
	switch {
	case j.Failure != nil:
	case j.Rejected || len(j.Blockers) > 0:
		j.Status, j.Basis = review.Reject, review.Reviewed
	case !slices.ContainsFunc(j.Results, func(r review.Result) bool { return !r.Abstained }):
		j.Failure = fault.New("no pass could read this change").Hintf("add a pass with a model to `passes`")
	case j.converged:
		j.Status, j.Basis = review.Accept, review.Converged
	default:
		j.Status, j.Basis = review.Accept, review.Reviewed
	}
}
