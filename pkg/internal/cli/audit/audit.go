// Package audit answers one question: can anything merge into the default branch
// without this review?
//
// [Auditor.Run] first reads the branch's rules and its workflows (facts.go,
// workflow.go). Whatever it could not read stays an error beside the fact. It then
// finds the jobs that decide a review and the rules that require them (gates.go),
// and makes each check: on the rules (rules.go), on the jobs (jobs.go), on what
// may start them (events.go), on who can edit them (protected.go), and on merging
// (merging.go). A check that needs an unread fact is [Unknown], never [Fine].
package audit

import (
	"context"
	"fmt"
	"slices"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
)

// Status is the result of a check, or the worst of them all.
type Status string

// The statuses.
const (
	Fine    Status = "fine"
	Unknown Status = "unknown"
	Hole    Status = "hole"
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
	Findings   []Finding `json:"findings"`
}

// ExitCode is 0 if all is fine, 1 for a hole, and 3 if only unknowns remain.
func (r Report) ExitCode() int { return map[Status]int{Hole: 1, Unknown: 3}[r.Status] }

// An Auditor audits one repository.
type Auditor struct {
	GitHub *github.Client
	// Files has the workflows and CODEOWNERS: on the default branch, or with Local
	// in its working tree.
	Files *git.Repo
	Local bool
	// Action is the "owner/name" that a step uses to run the review.
	Action string
}

// Run makes no write. It fails only if the repository itself cannot be read.
func (a Auditor) Run(ctx context.Context) (Report, error) {
	f, err := a.gather(ctx)
	if err != nil {
		return Report{}, err
	}
	report := Report{Version: 1, Repository: f.FullName, Branch: f.DefaultBranch, Status: Fine, Findings: newAudit(f, a.Action).findings()}
	for _, status := range []Status{Unknown, Hole} {
		if slices.ContainsFunc(report.Findings, func(f Finding) bool { return f.Status == status }) {
			report.Status = status
		}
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
			{"bypass", a.checkBypass}, {"skip", a.checkSkip}, checks[1], {"protected", a.checkProtected}, {"queue", a.checkQueue}, {"auto-merge", a.checkAutoMerge},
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
