package gate

import (
	"fmt"
	"slices"
	"time"

	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
)

// A Check is the newest run of the review workflow for the current head.
type Check struct {
	Active bool
	Passed bool
	// Reruns counts those of all the head's runs, the first of which began at Since.
	Reruns int
	Since  time.Time
	// None is set where the gate is a status, and a command's own job does the review.
	None bool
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
}

// Respond decides on the command in one comment. It can only cause a review to
// run, which authorises everything again; so it may read any bot's records, and
// finds a rejection that was posted with an App's token.
func Respond(s Snapshot, commentID int64, check Check, r Rules) Response {
	i := slices.IndexFunc(s.Comments, func(c review.Comment) bool { return c.ID == commentID })
	if i < 0 || s.Comments[i].Tampered {
		return Response{}
	}
	cmd, ok := command.Parse(s.Comments[i].Body)
	if !ok {
		return Response{}
	}
	o, pr := order{s.Comments[i], cmd}, s.PullRequest
	if refusal := s.refuse(o, r); refusal != "" {
		if o.Author.Bot || !s.Writer(o.Author) && o.Author.ID != pr.Author.ID {
			return Response{}
		}
		return Response{Reply: refusal}
	}
	if err := Eligible(pr, pr.Head); err != nil {
		return Response{Heard: true, Reply: "Nothing was run: " + err.Error() + "."}
	}
	if check.Active {
		if cmd.Name == command.Retry {
			return Response{Heard: true, Reply: "The review is running now, so there is nothing to retry."}
		}
		return Response{Heard: true, Wait: true}
	}
	if last := s.LastWord(r); check.None && cmd.Name != command.Review {
		check.Passed = last.Status == review.Accept && !last.Withheld
	}
	h := s.records(r, s.couldBeUs)
	latest := h.last(func(rec Record) bool { return rec.Commits.Head == pr.Head })
	rerun, reply := !check.Passed, ""
	switch cmd.Name {
	case command.Rebuttal:
		rerun, reply = answerRebuttal(s, o, h.ledger(), latest, check, r)
	case command.Retry:
		rerun, reply = answerRetry(s, h, latest, check, r)
	case command.Override:
		// A queue's rejection leaves the pull request's own check green.
		rerun = rerun || latest != nil && latest.Queue && latest.Outcome.Rejected
		if slices.Contains(h.ledger().Ended, o.key()) {
			rerun, reply = false, "A push has ended the override in that comment. To give it again, post a new one."
		}
	}
	return Response{Heard: true, Rerun: rerun, Reply: reply}
}

// PostingRuns lists the runs that have posted one of our comments, as us or as any bot.
func (s Snapshot) PostingRuns() []int64 {
	var runs []int64
	for _, post := range posts(s.Comments, false, s.couldBeUs) {
		runs = append(runs, post.Header.Run)
	}
	return runs
}

func (s Snapshot) couldBeUs(u review.User) bool { return u.Bot || u.ID == s.Self.ID }

// refuse says why a command does not count, or is "".
func (s Snapshot) refuse(o order, r Rules) string {
	head := s.PullRequest.Head
	switch {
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

func answerRebuttal(s Snapshot, o order, l Ledger, latest *Record, check Check, r Rules) (rerun bool, reply string) {
	appeal := appealOf(ByRebuttal, o.Text)
	if current := s.latestRebuttal(r); current == nil || current.Text != o.Text {
		return false, "" // a later rebuttal replaces it, and has a job of its own
	}
	head, contentKey := review.Short(s.PullRequest.Head), ""
	if latest != nil {
		contentKey = latest.Round.Hashes.ContentKey()
	}
	// A queue's rejection leaves the pull request's own check green.
	passed := check.Passed && (latest == nil || !latest.Queue || latest.Outcome.Status == review.Accept)
	stands := !passed && l.rejection(contentKey) != nil
	switch {
	case l.hasHeard(appeal) && (!stands || !l.unused(appeal, contentKey)):
		return false, "The review has heard this rebuttal; its answer is in the review's comment."
	case passed:
		return false, fmt.Sprintf("No rejection stands for `%s`, so there is nothing to rebut.", head)
	case !stands:
		return false, fmt.Sprintf("No rejection is on record for `%s`, whose review did not finish; comment `/retry`, and it will hear this rebuttal.", head)
	case s.LastWord(r).Failures > maxRetries && !s.Writer(o.Author): // an appeal is not spent by a run that fails
		return false, s.outOfRetries()
	case !l.allows(appeal, contentKey, r.MaxAppeals):
		return false, fmt.Sprintf("This content has had its %s. Push a fix, or ask a maintainer for `/override %s <reason>`.", text.Count(r.MaxAppeals, "rebuttal"), s.PullRequest.Head)
	}
	return true, ""
}
