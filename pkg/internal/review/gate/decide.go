package gate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/verdict"
)

// Decide turns the results of the work into its outcome. It accepts only if
// every unit has exactly one verdict and no blocker stands.
func Decide(w Work, report review.Report, r Rules) review.Outcome {
	o := review.Outcome{Fixes: w.Fixes, Rejected: w.Rejected, Converged: w.Converged, Scope: w.Scope}
	j := judge{work: w, Outcome: &o}
	report = slices.Concat(w.Cached, report)
	for _, task := range w.Tasks {
		result := report.Of(task)
		result.Blockers, result.Followups = raisedBy(result, w, result.Blockers), raisedBy(result, w, result.Followups)
		o.Results, j.open = append(o.Results, result), append(j.open, task.Open...)
		if result.Failure == nil {
			j.raised = append(j.raised, result.Blockers...)
		}
	}
	j.raised = append(j.raised, w.Raised...)
	for _, result := range slices.Concat(w.Weighed, report) {
		if result.Pass == review.WeighingPass {
			result.Key = weighingKey(w.Round)
			j.weighings = append(j.weighings, result)
		}
	}
	for i, task := range w.Tasks {
		j.answer(task, o.Results[i])
	}
	if w.AfterPush && len(o.Fixed) > 0 {
		o.Fixes++
		j.converging = r.ConvergeAfter > 0 && o.Fixes >= r.ConvergeAfter
	}
	for _, result := range o.Results {
		j.enter(result)
	}
	for _, f := range w.Raised {
		// Without a key the passes are asked again, and may overlook what they had found.
		if !slices.ContainsFunc(j.raised[:len(j.raised)-len(w.Raised)], func(g review.Finding) bool { return g.ID == f.ID && g.Category == f.Category }) {
			j.weigh("", f)
		}
	}
	for _, f := range w.Upheld {
		o.Blockers = review.Add(o.Blockers, f)
	}
	o.Results = append(o.Results, j.weighings...)
	for _, f := range slices.Concat(j.lowered, review.Without(w.Followups, slices.Concat(j.lowered, o.Followups))) {
		o.Followups = review.Add(o.Followups, f)
	}
	// What was a blocker until it was weighed comes first.
	o.Followups = review.Without(o.Followups, o.Blockers)
	slices.SortStableFunc(o.Followups, func(a, b review.Finding) int { return cmp.Compare(min(len(b.Holds), 1), min(len(a.Holds), 1)) })
	o.Fixed, o.Withdrawn, o.Refuted = review.Without(o.Fixed, o.Blockers), review.Without(o.Withdrawn, o.Blockers), review.Without(o.Refuted, slices.Concat(o.Blockers, j.lowered))
	if j.conclude(); o.Status != review.Failed {
		j.merge()
	}
	return o
}

// raisedBy sets what a finding's reviewer has no say in.
func raisedBy(result review.Result, w Work, findings []review.Finding) []review.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		f := &findings[i]
		f.Passes, f.Round, f.Static, f.Unanswered = []string{result.Pass}, w.Round.Number, result.Engine == review.StaticEngine, false
		f.Weight, f.Also, f.Unweighed = review.Weight{Rule: f.Rule, RuleSource: f.RuleSource, RuleURL: f.RuleURL}, nil, false // a rule alone decides nothing
	}
	return findings
}

// A judge builds one outcome.
type judge struct {
	*review.Outcome
	work Work
	// open is the blockers that were put to this round, and raised those in its verdicts.
	open, raised []review.Finding
	converging   bool
	// weighings are the round's, and lowered the blockers that they made follow-ups.
	weighings review.Report
	lowered   []review.Finding
	// sameAs has the pairs of ids that a weighing has called one defect.
	sameAs [][2]string
}

// pass returns a pass's share of the outcome. A finding that no pass of this run raised goes to "", which is not kept.
func (j *judge) pass(name string) *review.PassOutcome {
	if name == "" {
		return &review.PassOutcome{}
	}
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

// answer clears the open blockers that their unit called fixed or withdrawn. One
// that is unanswered, or that any pass raises again, stands.
func (j *judge) answer(task review.Task, result review.Result) {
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
		case answer.Status == verdict.Fixed, answer.Status == verdict.Withdrawn:
		case f.Unweighed:
			j.weigh(task.Pass, f)
		default:
			j.place(task.Pass, f) // the level may have changed since it was weighed
		}
	}
}

// enter sorts a result's new findings into blockers and follow-ups.
func (j *judge) enter(result review.Result) {
	p := j.pass(result.Pass)
	p.Results = append(p.Results, result)
	if result.Failure != nil {
		p.Failure = cmp.Or(p.Failure, result.Failure)
		return
	}
	j.ByModel = j.ByModel || result.Engine != review.StaticEngine
	for _, f := range result.Blockers {
		switch open := review.Index(j.open, f.ID); {
		case open >= 0:
			// It is as grave as it was, unless this pass says that it is graver.
			was := j.open[open]
			if f.Round = was.Round; was.Unweighed {
				j.weigh(result.Pass, f)
			} else {
				f.Weight, f.Also = was.Weight, was.Also
				j.place(result.Pass, f)
			}
		case j.withdrawn(f):
			f.Note = "Withdrawn in an earlier round, and its file has not changed."
			j.postpone(result.Pass, f)
		case j.converging && mayWait(f):
			f.Note = fmt.Sprintf("Left for later: its lines have not changed, and %d rounds have each fixed a blocker.", j.Fixes)
			j.postpone(result.Pass, f)
			j.Converged = true
		default:
			j.weigh(result.Pass, f)
		}
	}
	for _, f := range result.Followups {
		j.postpone(result.Pass, f)
	}
}

// withdrawn reports whether an earlier withdrawal answers a new blocker. The same quote
// can hide a new defect: a push may have removed the guard that made the line safe, or
// the objection may now be a graver one. If another pass says so, it blocks by itself.
func (j *judge) withdrawn(f review.Finding) bool {
	return !f.Static && !f.FromLatestPush && slices.ContainsFunc(j.work.Withdrawn, func(w Withdrawal) bool {
		return w.Binding && w.ID == f.ID && w.Lines == f.Lines && (!f.Grave() || w.Category == f.Category)
	})
}

func mayWait(f review.Finding) bool {
	return f.Verified && f.Old && !f.FromLatestPush && !f.Static && !f.Grave()
}

// conclude sets the statuses, each of which is FAILED until shown otherwise.
func (j *judge) conclude() {
	for i := range j.Passes {
		p := &j.Passes[i]
		switch {
		case p.Failure != nil:
			j.Failure = cmp.Or(j.Failure, p.Failure)
		case len(p.Blockers) > 0:
			p.Status, p.Followups = review.Reject, review.Without(p.Followups, p.Blockers)
		default:
			p.Status = review.Accept
		}
	}
	switch {
	case j.Failure != nil:
	case len(j.Unweighed) > 0:
		j.Failure = j.notWeighed()
	case j.Rejected || len(j.Blockers) > 0:
		j.Status, j.Basis = review.Reject, review.Reviewed
	case !slices.ContainsFunc(j.Results, func(r review.Result) bool { return !r.Abstained && r.Pass != review.WeighingPass }):
		j.Failure = fault.New("no pass could read this change").Hintf("add a pass with a model to `passes`")
	case j.Converged:
		j.Status, j.Basis = review.Accept, review.Converged
	default:
		j.Status, j.Basis = review.Accept, review.Reviewed
	}
}
