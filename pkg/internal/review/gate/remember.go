package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/verdict"
)

// Remember returns what the history must learn from the outcome of some work, be it
// finished or not.
func Remember(in Situation, w Work, o review.Outcome) history.State {
	version, verdicts := 0, 0
	for i, result := range o.Results {
		if result.Failure != nil || result.Cached {
			continue
		}
		// The weighings come after the tasks' results.
		if verdicts++; i >= len(w.Tasks) || result.Decision == verdict.Reject || len(w.Tasks[i].Open) > 0 {
			version++
		}
	}
	if o.Status != review.Failed {
		version++
	} else {
		// The entries that it follows stay open, and keep their blockers and weighings.
		o.Blockers = slices.DeleteFunc(slices.Clone(o.Blockers), func(f review.Finding) bool { return f.Unanswered })
		o.Results = slices.DeleteFunc(slices.Clone(o.Results), func(r review.Result) bool { return r.Cached && r.Pass == review.WeighingPass })
		o.Followups, o.Fixed, o.Withdrawn, o.Refuted = nil, nil, nil, nil
	}
	news := in.news(w.Round, version, o)
	news.Entries[0].Trusted, news.Entries[0].Verdicts = !w.Doubtful, verdicts
	for _, f := range o.Withdrawn {
		news.Withdrawn = append(news.Withdrawn, history.Withdrawal{Finding: f, Blob: in.Change.Blob(f.Path), Trusted: !w.Doubtful})
	}
	return news
}

// news makes this run's entry. A rejection or an acceptance uses up the round's appeals.
func (in Situation) news(round history.Round, version int, o review.Outcome) history.State {
	news := history.State{Entries: []history.Entry{{
		Ref: history.Ref{ID: in.Entry, Version: version}, PullRequest: in.PullRequest.Number, Run: in.Run, Round: round, Outcome: o,
	}}}
	for _, a := range round.Heard {
		if won := o.Status == review.Accept; won || o.Rejected {
			news.Used = append(news.Used, history.UsedAppeal{Appeal: a, ContentKey: round.ContentKey, Counted: slices.Contains(round.Appeals, a), Won: won})
		}
	}
	return news
}

// Head returns what is known of the run's head, with the content that it has.
func (in Situation) Head(s history.State, r Rules) history.Head {
	h := s.Head(in.PullRequest.Number, in.PullRequest.Head)
	if h.Version == 0 { // a later change of target is noted only once a run has ended on it
		h = h.Into(in.PullRequest)
	}
	if in.Change != nil {
		h.ContentKey, h.Reviewers, h.Base, h.NoReuse = in.ContentKey, in.Reviewers, in.Change.Commits.Policy, !r.Reuse
	}
	return h
}
