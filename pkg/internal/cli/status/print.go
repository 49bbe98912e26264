package status

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/base/text"
	"github.com/org/review/pkg/internal/render"
	"github.com/org/review/pkg/internal/review"
)

// Text lists the findings and the notes, and ends in the status.
func (s Status) Text(colour bool) string {
	o, pr := s.Outcome, s.PullRequest
	var lines []string
	for _, r := range o.Results {
		if r.RebuttalResponse != "" {
			lines = append(lines, r.Pass+" answers the rebuttal: "+review.Squeeze(r.RebuttalResponse))
		}
	}
	if n := len(slices.DeleteFunc(s.Findings(), func(f review.Finding) bool { return !fixable(f) })); n > 0 {
		lines = append(lines, "`review fix` can apply the suggestion of "+text.Count(n, "finding")+".")
	}
	lines = append(lines, s.Notes...)
	headline, facts := render.Headline(o), []string{fmt.Sprintf("%s#%d", pr.Repository.FullName, pr.Number)}
	if o.Status == review.Accept && o.Basis == "" {
		headline = o.Status.String()
	}
	if s.Pending != "" {
		lines = append(lines, s.earlier(headline)...)
		o.Status, headline = review.Failed, s.Word()+": "+s.Pending
	} else {
		if o.Failure != nil {
			lines = append(lines, "Next: "+o.Failure.Hint+".")
		}
		if facts[0] += " at " + review.Short(s.Head); s.Round > 0 {
			facts = append(facts, fmt.Sprintf("round %d", s.Round))
		}
	}
	return render.Listing(o, lines, headline, facts, colour)
}

// earlier tells of the last word, while another is pending.
func (s Status) earlier(headline string) []string {
	switch s.Head {
	case "":
		return nil
	case s.PullRequest.Head:
		return []string{fmt.Sprintf("The last verdict, for %s, is %s.", review.Short(s.Head), headline)}
	}
	return []string{fmt.Sprintf("The last verdict is for an older head, %s: %s.", review.Short(s.Head), headline)}
}

// Findings lists the open ones, blockers first.
func (s Status) Findings() []review.Finding {
	return slices.Concat(s.Outcome.Blockers, s.Outcome.Followups)
}

func fixable(f review.Finding) bool {
	_, _, exact := render.ExactFix(f)
	return exact
}

// document is the JSON form. It has the names of report.json wherever the meaning is the same.
type document struct {
	Version int    `json:"version"`
	Status  string `json:"status"`
	// Pending is the reason for the status PENDING.
	Pending     string           `json:"pending,omitempty"`
	Repository  string           `json:"repository,omitempty"`
	PullRequest int              `json:"pull_request,omitempty"`
	URL         string           `json:"url,omitempty"`
	Head        string           `json:"head_sha,omitempty"`
	Advisory    bool             `json:"advisory,omitempty"`
	Last        *lastWord        `json:"last,omitempty"`
	Failure     *fault.Error     `json:"failure,omitempty"`
	Override    *review.Override `json:"override,omitempty"`
	Notes       []string         `json:"notes,omitempty"`
	Blockers    []finding        `json:"blocking_issues"`
	Followups   []finding        `json:"followup_recommendations"`
	Fixed       []finding        `json:"fixed,omitempty"`
	Withdrawn   []finding        `json:"withdrawn,omitempty"`
	Overridden  []finding        `json:"overridden,omitempty"`
}

// A lastWord is how the last run ended, and for which commit.
type lastWord struct {
	Status review.Status `json:"status"`
	Basis  review.Basis  `json:"basis,omitempty"`
	Head   string        `json:"head_sha"`
	Round  int           `json:"round,omitempty"`
}

type finding struct {
	ShortID string `json:"short_id"`
	review.Finding
	// Fixable is set if `review fix` has a suggestion to apply.
	Fixable bool `json:"fixable"`
}

func findings(list []review.Finding) []finding {
	shown := []finding{}
	for _, f := range list {
		shown = append(shown, finding{f.ShortID(), f, fixable(f)})
	}
	return shown
}

// JSON is the status for a program.
func (s Status) JSON() string {
	o, pr := s.Outcome, s.PullRequest
	d := document{
		Version: 1, Status: s.Word(), Pending: s.Pending, Repository: pr.Repository.FullName, PullRequest: pr.Number, URL: pr.URL, Head: pr.Head,
		Advisory: s.Advisory, Failure: o.Failure, Override: o.Override, Notes: s.Notes, Blockers: findings(o.Blockers), Followups: findings(o.Followups),
		Fixed: findings(o.Fixed), Withdrawn: findings(o.Withdrawn), Overridden: findings(o.Overridden),
	}
	if s.Head != "" {
		d.Last = &lastWord{o.Status, o.Basis, s.Head, s.Round}
	}
	data, _ := json.MarshalIndent(d, "", "  ") // the types are plain
	return string(data) + "\n"
}
