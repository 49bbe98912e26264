package gate

import (
	"slices"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// The newest maxRebuttals count. One round hears as many as fit in one comment.
const maxRebuttals, maxRebuttalBytes = 50, 65_536

// Rebuttals returns those that were written or edited by someone who may rebut, each once.
func (s Snapshot) Rebuttals(r Rules) (list review.Rebuttals) {
	orders := s.orders(command.Rebuttal)
	slices.SortStableFunc(orders, func(a, b order) int { return a.Updated.Compare(b.Updated) })
	for _, o := range orders {
		next, whole := o.rebuttal(), review.Rebuttal{Text: command.WithMail(o.Body), About: o.about}
		heardWithMail := whole.Digest() != next.Digest() && heard(s.State, appealOf(whole))
		if s.refuse(o, r) == "" && !heardWithMail {
			list = append(slices.DeleteFunc(list, func(x review.Rebuttal) bool { return x.Digest() == next.Digest() }), next)
		}
	}
	return list[max(0, len(list)-maxRebuttals):]
}

func (o order) rebuttal() review.Rebuttal {
	return review.Rebuttal{By: o.Author, Text: o.Text, URL: o.URL, About: o.about, Quote: text.Clip(review.Squeeze(o.Quote), 500)}
}

func (s Snapshot) mayRebut(u review.User, r Rules) bool {
	return s.Writer(u) || r.RebuttalFrom == FromAnyone && !u.Bot ||
		r.RebuttalFrom != FromWriters && u.Is(s.PullRequest.Author)
}

func appealOf(r review.Rebuttal) history.Appeal {
	return history.Appeal{Kind: history.ByRebuttal, Text: r.Digest()}
}

// description is the title and body as an appeal. A ticked box or an HTML comment, which
// templates and bots change, is no part of it. Earlier releases counted those in, and what
// they have heard must stay heard.
func (in Situation) description(s history.State) history.Appeal {
	of := func(body string) history.Appeal {
		return history.Appeal{Kind: history.ByEdit, Text: review.Hash(review.Squeeze(in.PullRequest.Title), review.Squeeze(body))[:24]}
	}
	if whole := of(in.PullRequest.Body); heard(s, whole) {
		return whole
	}
	return of(command.Description(in.PullRequest.Body))
}

// opening returns the appeals that earn a new round against the standing rejections. The
// rebuttals that wait are heard together, so the latest stands for all in the allowance.
func (in Situation) opening(s history.State, standing []history.Entry, r Rules) []history.Appeal {
	var appeals []history.Appeal
	// The description that a new pull request opens with is not an edit.
	if slices.ContainsFunc(standing, func(e history.Entry) bool { return e.PullRequest == in.PullRequest.Number }) {
		appeals = append(appeals, in.description(s))
	}
	if waiting := in.waiting(s); len(waiting) > 0 && len(standing) > 0 {
		appeals = append(appeals, appealOf(waiting[len(waiting)-1]))
	}
	return slices.DeleteFunc(appeals, func(a history.Appeal) bool {
		return used(s, a, in.ContentKey) || !allowed(s, a, in.ContentKey, r)
	})
}

// waiting returns the rebuttals on which the passes have not had their say. If they do not
// all fit in one round, the older ones wait for the next.
func (in Situation) waiting(s history.State) (list review.Rebuttals) {
	size := 0
	for _, r := range slices.Backward(in.Rebuttals) {
		if used(s, appealOf(r), in.ContentKey) {
			continue
		}
		if size += len(r.Text); size > maxRebuttalBytes && len(list) > 0 {
			break
		}
		list = append(list, r)
	}
	slices.Reverse(list)
	return list
}

// hearing returns the rebuttals for a new round's passes: those that wait, or else the last
// that was heard. Those past the allowance are not read, even if something else opens a round.
func (p position) hearing() review.Rebuttals {
	opened := slices.ContainsFunc(p.appeals, func(a history.Appeal) bool { return a.Kind == history.ByRebuttal })
	if waiting := p.waiting(p.State); len(waiting) > 0 && (opened || len(p.standing) == 0) {
		return waiting
	}
	for _, r := range slices.Backward(p.Rebuttals) {
		if heard(p.State, appealOf(r)) {
			return review.Rebuttals{r}
		}
	}
	return nil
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

// Heard returns those of the rebuttals that a round had before it.
func Heard(round history.Round, list review.Rebuttals) review.Rebuttals {
	return slices.DeleteFunc(slices.Clone(list), func(r review.Rebuttal) bool { return !slices.Contains(round.Heard, appealOf(r)) })
}
