package gate

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/history"
)

// maxRetries is how often /retry reruns the check of one head.
const maxRetries = 3

// A Check is the newest run of the review workflow for the current head.
type Check struct {
	Active bool
	Passed bool
	// Reruns counts those of all the head's runs, the first of which began at Since.
	Reruns int
	Since  time.Time
	// inferred is set if the history had to stand in for a run.
	inferred bool
}

// StatusCheck stands in for a Check where the gate is a commit status, and a command's
// own job does the review. The history then tells how the last one ended.
func StatusCheck(s Snapshot) Check {
	head := s.State.Head(s.PullRequest.Number, s.PullRequest.Head)
	return Check{Passed: head.Passed, inferred: true}
}

// A Response is what to do about a command. The zero Response does nothing.
type Response struct {
	// Heard is set when the command is well formed and its author may give it.
	Heard bool
	// Wait asks to be called again when the active run has ended.
	Wait bool
	// Rerun asks for the review to run again.
	Rerun bool
	// Reply is one line on why nothing runs. Strangers get none.
	Reply string
	// Answered is set for a rebuttal that the review has answered itself.
	Answered bool
}

// Respond decides on the command in one comment. head is what is known of the current
// head. A command can only cause a rerun, which authorises everything again; so the
// history may come from any bot's records, and needs no key.
func Respond(s Snapshot, said Said, head history.Head, check Check, r Rules) Response {
	orders := s.allOrders()
	i := slices.IndexFunc(orders, func(o order) bool { return Said{o.ID, o.about != ""} == said })
	if i < 0 {
		return Response{}
	}
	o, pr := orders[i], s.PullRequest
	if o.Name == command.Rebuttal && o.Text == "" {
		// A reply in a fork's thread starts no job that could rerun the check. This comment does it for that reply.
		for _, reply := range s.Rebuttals(r) {
			if reply.About != "" && !said.InThread && !heard(s.State, appealOf(reply)) {
				o.Text, o.about = reply.Text, reply.About
			}
		}
	}
	if refusal := s.refuse(o, r); refusal != "" {
		if o.Author.Bot || !s.Writer(o.Author) && !o.Author.Is(pr.Author) {
			return Response{}
		}
		return Response{Reply: refusal}
	}
	switch err := cmp.Or(Eligible(pr, pr.Head), Targeted(pr, s.Others, r.Targets)); {
	case err != nil:
		return Response{Heard: true, Reply: "Nothing was run: " + err.Error() + "."}
	case check.Active && o.Name == command.Retry:
		return Response{Heard: true, Reply: "The review is running now, so there is nothing to retry."}
	case check.Active:
		return Response{Heard: true, Wait: true}
	case !head.Holds(pr): // the check is still that for the old target
		return Response{Heard: true, Rerun: true}
	}
	r.Reuse = !head.NoReuse // the review's own workflow decides that, and not this one
	in := Situation{PullRequest: pr, ContentKey: head.ContentKey, Reviewers: head.Reviewers, Override: FindOverride(s, r), Rebuttals: s.Rebuttals(r)}
	f := forecast{Snapshot: s, rules: r, head: head, check: check, step: Next(s.State, in, r)}
	f.rejected = len(s.State.Rejections(head.ContentKey)) > 0
	rerun, reply := f.answer(o)
	return Response{Heard: true, Rerun: rerun, Reply: reply, Answered: !rerun && o.Name == command.Rebuttal && heard(s.State, appealOf(o.rebuttal()))}
}

// refuse says why a command does not count, or is "".
func (s Snapshot) refuse(o order, r Rules) string {
	head := s.PullRequest.Head
	switch {
	case o.about != "" && (o.Name == command.Review || o.Name == command.Override):
		return fmt.Sprintf("`/%s` is about the whole head, so comment it on the pull request, and not in a thread.", o.Name)
	case o.Name == command.Review && !s.holds(o.Author, review.RoleWrite):
		return fmt.Sprintf("Someone with write access must comment `/review %s`.", head)
	case o.Name == command.Review && !s.namesHead(o):
		return fmt.Sprintf("That does not name the current head. To admit it, comment `/review %s`.", head)
	case o.Name == command.Override && r.Override == review.RoleNone:
		return "Overrides are turned off in this repository's `config.yml`."
	case o.Name == command.Override && !s.holds(o.Author, r.Override):
		return fmt.Sprintf("An override takes the %s role or a higher one.", r.Override)
	case o.Name == command.Override && (!s.namesHead(o) || o.Text == ""):
		return fmt.Sprintf("An override names the current head and gives a reason: `/override %s <reason>`.", head)
	case (o.Name == command.Rebuttal || o.Name == command.Retry) && !s.mayRebut(o.Author, r):
		return fmt.Sprintf("Only people with write access may `/%s` in this repository.", o.Name)
	case o.Name == command.Rebuttal && !r.HearRebuttals:
		return "Rebuttals are turned off in this repository (`include-pr-comments: false`)."
	case o.Name == command.Rebuttal && o.Text == "":
		return "Please give the reason: `/rebuttal <why the finding is wrong>`."
	}
	return ""
}

// A forecast is what a rerun would do, beside how the check stands now.
type forecast struct {
	Snapshot
	rules Rules
	head  history.Head
	check Check
	step  Step
	// rejected is set if a rejection stands against the head's content. The check can
	// be green all the same, after a rejection in the merge queue or by a late run.
	rejected bool
}

// staysGreen and staysRed are the two ways in which a rerun would change nothing.
func (f forecast) staysGreen() bool {
	overridden := f.step.Outcome.Override != nil && f.head.Status == review.Accept
	return f.check.Passed && (!f.rejected || overridden)
}

func (f forecast) staysRed() bool {
	return !f.check.Passed && f.step.Outcome.Status == review.Reject && f.head.Status == review.Reject
}

func (f forecast) answer(o order) (rerun bool, reply string) {
	switch {
	case o.Name == command.Rebuttal:
		return f.answerRebuttal(o)
	case o.Name == command.Override && f.ended(o):
		return false, "A push or a change of target has ended the override in that comment. To give it again, post a new one."
	case o.Name == command.Review && f.check.inferred && !f.staysRed():
		return true, "" // a run that was cancelled may have left a passed head's status pending
	case f.staysGreen():
		return false, "The review passed, so there is nothing to run again."
	case f.staysRed():
		return false, "The review reached a verdict, which another run would repeat. Push a fix, or answer with `/rebuttal <reason>`."
	case o.Name == command.Retry && f.retries() >= maxRetries:
		return false, f.outOfRetries()
	}
	return true, ""
}

func (f forecast) answerRebuttal(o order) (rerun bool, reply string) {
	appeal, head := appealOf(o.rebuttal()), review.Short(f.PullRequest.Head)
	rebutted := slices.ContainsFunc(f.step.Round.Appeals, func(a history.Appeal) bool { return a.Kind == history.ByRebuttal })
	opens := f.step.Work != nil && !f.step.Work.Rejected && rebutted
	// The policy has changed since the head was rejected, so a rerun reviews it afresh.
	afresh := f.step.Work != nil && !f.rejected && !f.check.Passed && f.head.Status == review.Reject
	switch {
	case opens && f.head.Failures > maxRetries && !f.Writer(o.Author): // a run that fails uses no appeal
		return false, f.outOfRetries()
	case opens, afresh:
		return true, ""
	case heard(f.State, appeal):
		return false, "The review has heard this rebuttal; its answer is in the review's comment."
	case f.step.Outcome.Override != nil:
		return false, fmt.Sprintf("`%s` is overridden, so there is nothing to rebut.", head)
	case f.staysGreen():
		return false, fmt.Sprintf("No rejection stands for `%s`, so there is nothing to rebut.", head)
	case !f.rejected:
		return false, fmt.Sprintf("No rejection is on record for `%s`, whose review did not finish; comment `/retry`, and it will hear this rebuttal.", head)
	case f.step.Outcome.Failure != nil:
		return false, "Nothing was run: " + f.step.Outcome.Failure.Cause + "."
	}
	return false, fmt.Sprintf("This content has had its %s. Push a fix, or ask a maintainer for `/override %s <reason>`.", text.Count(f.rules.MaxAppeals, "rebuttal"), f.PullRequest.Head)
}

// retries counts the head's reruns that no other command accounts for. Only commands
// that could have caused one count, or anyone could talk a head more retries.
func (f forecast) retries() int {
	if f.check.inferred {
		return f.head.Failures - 1
	}
	valid := func(name command.Name) (n int) {
		for _, o := range f.orders(name) {
			if !o.Updated.Before(f.check.Since) && f.refuse(o, f.rules) == "" {
				n++
			}
		}
		return n
	}
	return f.check.Reruns - valid(command.Review) - valid(command.Override) - min(valid(command.Rebuttal), f.rules.MaxAppeals)
}

func (f forecast) outOfRetries() string {
	return fmt.Sprintf("`%s` has had its %d retries. Push a commit, or ask a maintainer to rerun the job.", review.Short(f.PullRequest.Head), maxRetries)
}
