package stats

import (
	"time"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/review"
)

// Version is that of the report's JSON. Fields may be added without a new one.
const Version = 1

// A Report is what the gate did in a period.
type Report struct {
	Version int       `json:"version"`
	Scope   string    `json:"scope"`
	Since   time.Time `json:"since"`
	Until   time.Time `json:"until"`
	// Stopped is set if the figures are not of everything. Unread has the repositories
	// that were not read to the end.
	Stopped *fault.Error `json:"stopped,omitempty"`
	Unread  []string     `json:"unread"`
	// Notes say what the figures leave out.
	Notes []string `json:"notes"`

	Total Figures `json:"total"`
	// AfterBlock is what became of the pull requests that were blocked.
	AfterBlock AfterBlock `json:"after_block"`
	// These three are ranked, the most frequent first.
	Failures       []Failure       `json:"failures"`
	WithdrawnRules []WithdrawnRule `json:"withdrawn_rules"`
	WithdrawnPaths []WithdrawnPath `json:"withdrawn_paths"`

	// Each of these adds up to Total.
	Weeks        []Week       `json:"weeks"`
	Repositories []Repository `json:"repositories"`
	Pulls        []Pull       `json:"pull_requests"`
}

// Figures are the numbers that add up.
type Figures struct {
	// Reviewed counts pull requests, and Blocked those among them that were rejected.
	Reviewed   int          `json:"reviewed"`
	Blocked    int          `json:"blocked"`
	Blockers   Blockers     `json:"blockers"`
	FailedRuns int          `json:"failed_runs"`
	Usage      review.Usage `json:"usage"`
}

// Blockers counts what happened to blockers.
type Blockers struct {
	// Raised are those that blocked. Fixed, Withdrawn and Overridden are ways out.
	Raised     int `json:"raised"`
	Fixed      int `json:"fixed"`
	Withdrawn  int `json:"withdrawn"`
	Overridden int `json:"overridden"`
	// The weighing stopped these before they could block.
	Lowered int `json:"lowered"`
	Refuted int `json:"refuted"`
}

func (f *Figures) add(g Figures) {
	a, b := f.Blockers, g.Blockers
	*f = Figures{
		f.Reviewed + g.Reviewed, f.Blocked + g.Blocked,
		Blockers{a.Raised + b.Raised, a.Fixed + b.Fixed, a.Withdrawn + b.Withdrawn, a.Overridden + b.Overridden, a.Lowered + b.Lowered, a.Refuted + b.Refuted},
		f.FailedRuns + g.FailedRuns, f.Usage.Plus(g.Usage),
	}
}

// A Fate is what became of a pull request after it was rejected.
type Fate string

// The fates. In the last three it was never accepted, and they are named as its state is.
const (
	Green      Fate = "green"
	Overridden Fate = "overridden"
	Open       Fate = "open"
	Closed     Fate = "closed"
	Merged     Fate = "merged"
)

// AfterBlock counts pull requests by their fate. The spreads are of the green ones.
type AfterBlock struct {
	Green      int    `json:"green"`
	Overridden int    `json:"overridden"`
	Open       int    `json:"open"`
	Closed     int    `json:"closed"`
	Merged     int    `json:"merged"`
	Rounds     Spread `json:"rounds_to_green,omitzero"`
	Seconds    Spread `json:"seconds_to_green,omitzero"`
}

// A Spread has the least values that half, and nine in ten, of a list do not exceed.
type Spread struct {
	Median int `json:"median"`
	P90    int `json:"p90"`
}

// A Failure counts the FAILED runs of one cause.
type Failure struct {
	Cause string `json:"cause"`
	Runs  int    `json:"runs"`
}

// A WithdrawnRule counts the withdrawn blockers that quoted one rule. Source is a
// file that has the rule, unless all those records are too old to name one.
type WithdrawnRule struct {
	Rule     string `json:"rule"`
	Source   string `json:"source,omitempty"`
	Findings int    `json:"findings"`
}

// A WithdrawnPath counts the withdrawn blockers in one file.
type WithdrawnPath struct {
	Repository string `json:"repository"`
	Path       string `json:"path"`
	Findings   int    `json:"findings"`
}

// A Week starts on a Monday, in UTC. It has the pull requests whose first verdict
// of the period fell in it, and the other figures of its own runs.
type Week struct {
	Start string `json:"start"`
	Figures
}

// A Repository is one in which the gate ran.
type Repository struct {
	Name string `json:"name"`
	Figures
}

// A Pull is a pull request on which the gate ran in the period.
type Pull struct {
	Repository string `json:"repository"`
	Number     int    `json:"number"`
	Title      string `json:"title"`
	URL        string `json:"url"`
	State      string `json:"state"`
	Figures
	// Fate is "" unless it was blocked. Rounds and Seconds go from the first
	// rejection to the acceptance, and Rounds counts both.
	Fate    Fate `json:"fate,omitempty"`
	Rounds  int  `json:"rounds_to_green,omitempty"`
	Seconds int  `json:"seconds_to_green,omitempty"`
}
