package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// Rebuttal returns the last one written or edited by someone who may rebut, or nil.
func (s Snapshot) Rebuttal(r Rules) *review.Rebuttal {
	var latest *order
	for _, o := range s.orders(command.Rebuttal) {
		if s.refuse(o, r) == "" && (latest == nil || !o.Updated.Before(latest.Updated)) {
			latest = &o
		}
	}
	if latest == nil {
		return nil
	}
	return &review.Rebuttal{By: latest.Author, Text: latest.Text, URL: latest.URL}
}

func (s Snapshot) mayRebut(u review.User, r Rules) bool {
	return s.Writer(u) || r.RebuttalFrom == FromAnyone && !u.Bot ||
		r.RebuttalFrom != FromWriters && u.Is(s.PullRequest.Author)
}

func appealOf(kind history.AppealKind, text ...string) history.Appeal {
	for i := range text {
		text[i] = review.Squeeze(text[i])
	}
	return history.Appeal{Kind: kind, Text: review.Hash(text...)[:24]}
}

func (in Situation) description() history.Appeal {
	return appealOf(history.ByEdit, in.PullRequest.Title, in.PullRequest.Body)
}

// opening returns the appeals that earn a new round against the standing rejections.
func (in Situation) opening(s history.State, standing []history.Entry, r Rules) []history.Appeal {
	var appeals []history.Appeal
	// The description that a new pull request opens with is not an edit.
	if slices.ContainsFunc(standing, func(e history.Entry) bool { return e.PullRequest == in.PullRequest.Number }) {
		appeals = append(appeals, in.description())
	}
	if in.Rebuttal != nil && len(standing) > 0 {
		appeals = append(appeals, appealOf(history.ByRebuttal, in.Rebuttal.Text))
	}
	return slices.DeleteFunc(appeals, func(a history.Appeal) bool {
		return used(s, a, in.ContentKey) || !allowed(s, a, in.ContentKey, r)
	})
}

// used reports whether the passes have had their say on an appeal. One that won on
// this very content is not used up: if a rejection stands there all the same, as
// after a change of key, the appeal is heard again.
func used(s history.State, a history.Appeal, contentKey string) bool {
	return slices.ContainsFunc(s.Used, func(u history.UsedAppeal) bool {
		return u.Appeal == a && (!u.Won || u.ContentKey != contentKey)
	})
}

func heard(s history.State, a history.Appeal) bool {
	return slices.ContainsFunc(s.Used, func(u history.UsedAppeal) bool { return u.Appeal == a })
}

// allowed reports whether the allowance has room for the appeal. Hearing one again is free.
func allowed(s history.State, a history.Appeal, contentKey string, r Rules) bool {
	counted := counted(s, a.Kind, contentKey)
	return len(counted) < r.MaxAppeals || slices.Contains(counted, a)
}

func counted(s history.State, kind history.AppealKind, contentKey string) (appeals []history.Appeal) {
	for _, u := range s.Used {
		if u.Counted && u.Kind == kind && u.ContentKey == contentKey && !slices.Contains(appeals, u.Appeal) {
			appeals = append(appeals, u.Appeal)
		}
	}
	return appeals
}

// MayRebut reports whether one more rebuttal of that content would be heard.
func MayRebut(s history.State, contentKey string, r Rules) bool {
	return r.HearRebuttals && len(counted(s, history.ByRebuttal, contentKey)) < r.MaxAppeals
}

// Hears reports whether a round had that rebuttal before it.
func Hears(round history.Round, r *review.Rebuttal) bool {
	return r != nil && slices.Contains(round.Heard, appealOf(history.ByRebuttal, r.Text))
}
