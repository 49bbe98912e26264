package audit

import (
	"context"
	"fmt"

	"github.com/org/review/pkg/internal/base/fault"
)

// An OrganizationReport has a report for each repository that the token can see.
type OrganizationReport struct {
	Version      int      `json:"version"`
	Organization string   `json:"organization"`
	Status       Status   `json:"status"`
	Repositories []Report `json:"repositories"`
	// Archived repositories take no pull requests, and are not audited.
	Archived []string `json:"archived"`
}

// Organization audits one repository after another, as GitHub asks of a client that
// makes many requests. One that cannot be read, or that an interruption leaves out, is
// unknown. It fails only if there is none to audit.
func (a *Auditor) Organization(ctx context.Context, name string, progress func(string)) (OrganizationReport, error) {
	listed, err := a.repositories(ctx, name)
	if err != nil {
		return OrganizationReport{}, err
	}
	all := OrganizationReport{Version: 1, Organization: name, Status: Fine, Archived: []string{}}
	for i, repo := range listed {
		if repo.Archived {
			all.Archived = append(all.Archived, repo.FullName)
			continue
		}
		var report Report
		if ctx.Err() == nil {
			progress(fmt.Sprintf("%s (%d of %d)", repo.FullName, i+1, len(listed)))
			report, err = a.Repository(ctx, Subject{Name: repo.FullName})
		}
		if ctx.Err() != nil {
			err = fault.New("the audit was interrupted").Hintf("run it again")
		}
		if err != nil {
			report = Report{Version: 1, Repository: repo.FullName, Branch: repo.DefaultBranch, Status: Unknown, Gate: UnknownGate, Findings: unseen(err)}
			report.Findings[0].Check = "repository"
		}
		all.Repositories, all.Status = append(all.Repositories, report), worse(all.Status, report.Status)
	}
	if len(all.Repositories) == 0 {
		return all, fault.New("this token sees no repository of %s that takes pull requests", name).
			Hintf("use the token of one of its members, authorised for its single sign-on if it has one")
	}
	return all, nil
}
