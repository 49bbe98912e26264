// Package audit answers one question: can anything merge into the default branch
// without this review?
//
// [Auditor.Repository] first reads the branch's rules and its workflows (facts.go,
// workflow.go), and those of other repositories that they call or require (library.go).
// Whatever it could not read stays an error beside the fact. It then lists the jobs that
// run (calls.go), finds those that decide a review and the rules that require them
// (gates.go), and makes each check: on the rules (rules.go), on the jobs (jobs.go), on what
// may start them (events.go), on who can edit them (protected.go), on release branches and
// stacks (targets.go), and on merging (merging.go). A check
// that needs an unread fact is [Unknown], never [Fine].
//
// [Auditor.Organization] does that for each repository of an organisation.
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/github/host"
)

// Status is the result of a check, or the worst of them all.
type Status string

// The statuses.
const (
	Fine    Status = "fine"
	Unknown Status = "unknown"
	Hole    Status = "hole"
)

// ExitCode is 0 if all is fine, 1 for a hole, and 3 if only unknowns remain.
func (s Status) ExitCode() int { return map[Status]int{Hole: 1, Unknown: 3}[s] }

func worse(a, b Status) Status {
	if a == Hole || b == Fine {
		return a
	}
	return b
}

// A Gate is the way that the review reaches a repository.
type Gate string

// The gates.
const (
	OwnGate      Gate = "own"      // a workflow of its own runs the action
	ReusableGate Gate = "reusable" // a workflow of its own calls one that does
	RequiredGate Gate = "required" // a ruleset starts the workflow
	AdvisoryGate Gate = "advisory" // the review runs, and always passes
	NoGate       Gate = "none"
	UnknownGate  Gate = "unknown"
)

// A Finding is what one check found. A check that is not fine can have several.
type Finding struct {
	Check   string `json:"check"`
	Status  Status `json:"status"`
	Message string `json:"message"`
	Fix     string `json:"fix,omitempty"`
}

// A Report is a whole audit.
type Report struct {
	Version    int       `json:"version"`
	Repository string    `json:"repository"`
	Branch     string    `json:"branch"`
	Status     Status    `json:"status"`
	Gate       Gate      `json:"gate"`
	Findings   []Finding `json:"findings"`
}

// An Auditor audits repositories on one server, one at a time. It makes no write.
type Auditor struct {
	Settings
	library library
}

// Settings are an auditor's.
type Settings struct {
	// Server has the address and the token. Its repository's name is not read.
	Server host.Repository
	// Options say how patient its clients are.
	Options github.Options
	// Scratch is a directory for what Git downloads. The caller removes it.
	Scratch string
	// Action is the "owner/name" that a step uses to run the review.
	Action string
}

// New makes no request.
func New(settings Settings) *Auditor {
	return &Auditor{settings, library{workflows: map[location]*workflow{}, organizations: map[string][]github.Listed{}}}
}

// A Subject is a repository to audit.
type Subject struct {
	Name string
	// Checkout is where a clone of it may be. With Local, the workflows, CODEOWNERS and
	// config.yml are those of that clone's working tree.
	Checkout string
	Local    bool
}

// Repository fails only if the repository itself cannot be read.
func (a *Auditor) Repository(ctx context.Context, subject Subject) (report Report, err error) {
	r, server := reader{Auditor: a, Subject: subject}, a.Server
	server.Name = subject.Name
	if r.gh, err = server.Client(a.Options); err != nil {
		return report, err
	}
	done := func() { _ = r.files.Close() } // it was only read
	if subject.Local {
		r.files, err = git.OpenLocal(subject.Checkout)
	} else {
		r.files, done, err = a.open(subject.Name, subject.Checkout)
	}
	if err != nil {
		return report, err
	}
	defer done()
	f, err := r.gather(ctx)
	if err != nil {
		return report, err
	}
	sorted := newAudit(f, a.Action)
	sorted.targets = learn(r.readTargets(ctx, sorted))
	report = Report{Version: 1, Repository: f.FullName, Branch: f.DefaultBranch, Status: Fine, Gate: sorted.gate(), Findings: sorted.findings()}
	for _, finding := range report.Findings {
		report.Status = worse(report.Status, finding.Status)
	}
	return report, context.Cause(ctx)
}

// A check returns one fine finding, or its holes and unknowns, or nothing if it
// has no subject because of a hole that another check reports.
type check struct {
	name string
	run  func() []Finding
}

func (a *audit) findings() (all []Finding) {
	checks := []check{{"workflow", a.checkWorkflow}, {"advisory", a.checkAdvisory}}
	if len(a.gates) > 0 {
		checks = []check{
			checks[0], {"events", a.checkEvents}, {"required", a.checkRequired}, {"name", a.checkName}, {"source", a.checkSource},
			{"bypass", a.checkBypass}, {"skip", a.checkSkip}, checks[1], {"protected", a.checkProtected}, {"targets", a.checkTargets},
			{"queue", a.checkQueue}, {"auto-merge", a.checkAutoMerge},
		}
	}
	for _, c := range checks {
		for _, finding := range c.run() {
			if finding.Check = c.name; !slices.Contains(all, finding) {
				all = append(all, finding)
			}
		}
	}
	return all
}

func fine(format string, args ...any) []Finding {
	return []Finding{{Status: Fine, Message: fmt.Sprintf(format, args...)}}
}

// orFine returns the problems, or if there are none says what is so.
func orFine(problems []Finding, format string, args ...any) []Finding {
	if len(problems) > 0 {
		return problems
	}
	return fine(format, args...)
}

func hole(format string, args ...any) Finding {
	return Finding{Status: Hole, Message: fmt.Sprintf(format, args...)}
}

func unknown(format string, args ...any) Finding {
	return Finding{Status: Unknown, Message: fmt.Sprintf(format, args...)}
}

func (f Finding) fix(format string, args ...any) []Finding {
	f.Fix = fmt.Sprintf(format, args...)
	return []Finding{f}
}
