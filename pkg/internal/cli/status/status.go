// Package status says how a pull request stands with the gate, for `review status`.
//
// It decides nothing. The record has how the last run for each commit ended, and
// [Of] asks package gate for the findings behind that. [Status.Compare] holds the
// result against a checkout, and [Wait] reads again until there is no more to come.
package status

import (
	"cmp"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/review/command"
	"github.com/org/review/pkg/internal/review/gate"
	"github.com/org/review/pkg/internal/review/history"
	"github.com/org/review/pkg/internal/review/pipeline"
)

// A Status is the gate's last word on a pull request.
type Status struct {
	PullRequest review.PullRequest
	// Head is the commit that Outcome and Round are for. It is "" if no run has ended.
	Head    string
	Outcome review.Outcome
	Round   int
	// Pending says why that word is not the present one, or is "".
	Pending  string
	Advisory bool
	// Notes are what else the reader should know, a sentence each.
	Notes []string

	awaits awaited
	heads  []history.Head
}

// Of works out the status from what was read.
func Of(r pipeline.Reading) Status {
	pr := r.PullRequest
	s := Status{PullRequest: pr, Advisory: r.Advisory, heads: r.State.Heads}
	head := lastEnded(r)
	if s.Head = head.SHA; s.Head == "" {
		s.Outcome.Blockers = history.Blockers(r.State.Open()) // those of a run that has not ended
	} else {
		s.explain(r, head)
	}
	if r.Advisory {
		s.note("This review is advisory: it does not hold up the merge.")
	}
	if !pr.Open {
		s.note("The pull request is %s.", map[bool]string{true: "closed", false: "merged"}[pr.Merged.IsZero()])
	}
	switch {
	case r.Check.Active:
		s.Pending, s.awaits = "the review of "+review.Short(pr.Head)+" is running", running
		s.note("Its run is at %s", r.Run.URL)
	case s.Head == pr.Head && !head.Holds(pr):
		s.Pending, s.awaits = "there is no verdict since the target became "+pr.Target, due
	case s.Head != pr.Head:
		s.unreviewed(r)
	case commandWaits(r, head):
		s.awaits = due
		s.note("A command on the pull request has not been answered yet, and may change this.")
	}
	if s.Pending == "" && s.Outcome.Status == review.Accept && pr.Open && !r.Advisory {
		s.withheld(r, head)
	}
	return s
}

// withheld says why an acceptance has not turned the check green, if it has not.
func (s *Status) withheld(r pipeline.Reading, head history.Head) {
	switch {
	case !head.Passed:
		s.Pending = "the gate holds its status back"
		s.note("Another open pull request had this head. Close one of the two, and run the review again.")
	case r.Run.ID != 0 && !r.Check.Passed:
		s.Pending = "the head's last run has not passed (" + r.Run.Conclusion + ")"
		s.note("Its log says why, and it can be run again there: %s", r.Run.URL)
	}
}

func (s *Status) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

// unreviewed says why no run has ended for the head.
func (s *Status) unreviewed(r pipeline.Reading) {
	pr := s.PullRequest
	s.Pending = "the head " + review.Short(pr.Head) + " has no verdict"
	switch ineligible := fault.From(gate.Eligible(pr, pr.Head)); {
	case ineligible != nil:
		s.note("It is not reviewed, since %s: %s.", ineligible.Cause, ineligible.Hint)
	case r.Run.ID != 0:
		s.note("Its run ended (%s) and left no record. The log says why: %s", r.Run.Conclusion, r.Run.URL)
	case pr.Conflicts:
		s.note("GitHub starts no run while it has conflicts with %s: resolve them, and push.", pr.Target)
	case len(r.Posts) == 0:
		s.awaits = due
		s.note("The gate has never spoken here. If the pull request is not new, `review audit` checks how the gate is set up.")
	default:
		s.awaits = due
	}
}

// lastEnded returns the pull request's head if a run has ended for it, or else the latest
// commit for which one has. A run that is under way, or was killed, has noted its head too.
func lastEnded(r pipeline.Reading) (last history.Head) {
	// Format 1 does not number its heads, so there the later post has the later one.
	posted := func(h history.Head) (at int) {
		for i, post := range r.Posts {
			if post.Header.Head == h.SHA {
				at = i + 1
			}
		}
		return at
	}
	for _, h := range r.State.Heads {
		ended := h.Status != review.Failed || h.Failures > 0 || lastRun(r.State, h) != nil
		switch {
		case h.PullRequest != r.PullRequest.Number || !ended:
		case h.SHA == r.PullRequest.Head:
			return h
		case cmp.Or(cmp.Compare(h.Version, last.Version), cmp.Compare(posted(h), posted(last))) >= 0:
			last = h
		}
	}
	return last
}

// lastRun returns the tally of the run that left a head as it stands, or nil.
func lastRun(s history.State, h history.Head) (last *history.Tally) {
	for i, t := range s.Runs {
		if t.PullRequest == h.PullRequest && t.Head == review.Short(h.SHA) && t.Status == h.Status && (last == nil || t.At >= last.At) {
			last = &s.Runs[i]
		}
	}
	return last
}

// rules stand in for the repository's, which the gate has applied already. They are
// lenient, so that what the gate did can be found again.
var rules = gate.Rules{
	Reuse: true, AnyReviewers: true, Override: review.RoleWrite, HearRebuttals: true, RebuttalFrom: gate.FromAuthor,
	Targets: gate.Targets{Listed: func(string) bool { return true }},
}

// explain finds the outcome behind the status that a head was given.
func (s *Status) explain(r pipeline.Reading, head history.Head) {
	var run history.Tally
	if last := lastRun(r.State, head); last != nil {
		run = *last
	}
	s.Outcome, s.Round = review.Outcome{Status: head.Status, Basis: run.Basis}, run.Round
	open := history.Blockers(r.State.Open())
	if head.Status == review.Failed {
		s.Outcome.Blockers, s.Outcome.Failure = open, failure(r, head, run.Cause)
		return
	}
	in := gate.Situation{PullRequest: r.PullRequest, ContentKey: head.ContentKey, Reviewers: head.Reviewers}
	if head.Status == review.Accept && head.SHA == r.PullRequest.Head {
		in.Override = gate.FindOverride(r.Snapshot, rules)
	}
	switch step := gate.Next(r.State, in, rules); {
	case head.Status == review.Accept && step.Outcome.Override != nil && (run.Basis == review.Overridden || run.Basis == ""):
		s.Outcome = step.Outcome
		s.note("%s overrode the check, until the next push: %s", in.Override.By.Login, in.Override.Reason)
	case run.Basis == review.Overridden:
		s.Outcome.Overridden = open
		s.note("A maintainer overrode the check, until the next push.")
	case run.Basis == review.NothingToReview:
		s.note("No changed file is one that is reviewed, so no model was asked.")
	// A rejection can land after the head's own run has accepted, as from a merge queue.
	case step.Work == nil && (step.Outcome.Status == head.Status || step.Outcome.Status == review.Reject) && step.Outcome.Override == nil:
		s.Outcome, s.Round = step.Outcome, step.Round.Number
		s.ground(step.Round, head)
	case head.Status == review.Reject:
		s.Outcome.Blockers = open
	}
}

// ground corrects the basis. To the gate, the verdict of any run but the one that asks is reused.
func (s *Status) ground(round history.Round, head history.Head) {
	switch at := round.Commits.Head; {
	case at != "" && at != head.SHA:
		s.note("The verdict is reused: round %d reviewed the same content, at %s.", round.Number, review.Short(at))
	case s.Outcome.Basis == review.Reused:
		s.Outcome.Basis = review.Reviewed
	}
}

var (
	noVerdict = regexp.MustCompile(`(?m)^\*\*No verdict:\*\* (.*?)\.? \*\*Next:\*\* (.*?)\.?\r?$`)
	escaped   = regexp.MustCompile(`\\([[:punct:]])`)
)

// failure says why a head's run failed. The record has only the kind, so the words are
// those of its comment, if it has one.
func failure(r pipeline.Reading, head history.Head, kind fault.Kind) *fault.Error {
	f := fault.New("the review of %s ended without a verdict", review.Short(head.SHA)).Of(kind).
		Hintf("the log of its run says why; comment `/retry` once that is mended")
	if kind == fault.NotAdmitted {
		f.Cause, f.Hint = "the head waits for a maintainer", fmt.Sprintf("someone with write access admits it by commenting `/review %s`", head.SHA)
	}
	plain := func(markdown string) string { return html.UnescapeString(escaped.ReplaceAllString(markdown, "$1")) }
	for _, post := range r.Posts {
		if said := noVerdict.FindStringSubmatch(post.Body); said != nil && post.Topic == review.AggregateTopic && post.Header.Head == head.SHA {
			f.Cause, f.Hint = plain(said[1]), plain(said[2])
		}
	}
	return f
}

// commandWaits reports whether someone's command will have the review run again. The job
// that acts on a comment takes a while to start, and until then nothing else shows it.
func commandWaits(r pipeline.Reading, head history.Head) bool {
	hopeful := rules
	hopeful.MaxAppeals = len(r.State.Used) + 1 // past the repository's allowance, the gate replies
	check := r.Check
	if r.Run.ID == 0 {
		check = gate.StatusCheck(r.Snapshot)
	}
	for _, d := range r.Discussions { // the gate has the last word in a thread that it has answered
		last := d.Comments[len(d.Comments)-1]
		if gate.Respond(r.Snapshot, gate.Said{ID: last.ID, InThread: true}, head, check, hopeful).Rerun && !r.Advisory && head.Status != review.Failed {
			return true
		}
	}
	for _, c := range slices.Backward(r.Comments) {
		if _, ok := command.Parse(c.Body); !ok {
			continue
		}
		if response := gate.Respond(r.Snapshot, gate.Said{ID: c.ID}, head, check, hopeful); response.Heard {
			return response.Rerun && !r.Advisory && !slices.ContainsFunc(r.Posts, func(post review.Post) bool { return answers(post, c, head) })
		}
	}
	return false
}

// answers reports whether a post came of a command: the reply to it, or the word of a
// run that followed it. Only a rebuttal needs a verdict to be used up, so only one of
// those can still wait after a run that ended well.
func answers(post review.Post, c review.Comment, head history.Head) bool {
	reply := post.Topic == review.ReplyTopic(strconv.FormatInt(c.ID, 10))
	cmd, _ := command.Parse(c.Body)
	mayWait := cmd.Name == command.Rebuttal && head.Status != review.Failed
	return reply || !mayWait && !strings.HasPrefix(string(post.Topic), string(review.ReplyTopic(""))) && !post.Updated.Before(c.Updated)
}

// Word is ACCEPT, REJECT, FAILED or PENDING.
func (s Status) Word() string {
	if s.Pending != "" {
		return "PENDING"
	}
	return s.Outcome.Status.String()
}

// ExitCode is a review's. While the verdict is pending, it is that of no verdict.
func (s Status) ExitCode() int {
	if s.Pending != "" {
		return review.Outcome{}.ExitCode()
	}
	return review.Outcome{Status: s.Outcome.Status}.ExitCode() // a run's bad input is no mistake of this command's user
}
