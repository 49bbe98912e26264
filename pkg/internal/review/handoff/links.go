package handoff

import (
	"path"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/review"
)

// RulePages lists how the address of a rule can begin: in the repository or in a
// shared policy, at the commit that was read.
func (a Admission) RulePages() []string {
	repository, commits := a.PullRequest.Repository, a.Change.Commits
	pages := []string{repository.URL + "/blob/" + commits.Policy + "/", repository.URL + "/blob/" + commits.Merge + "/"}
	for _, shared := range a.Change.Shared {
		source, _, _ := strings.Cut(shared.Source, "@")
		name := strings.Split(source, "/")
		pages = append(pages, strings.TrimSuffix(repository.URL, repository.FullName)+path.Join(name[:min(len(name), 2)]...)+"/blob/"+shared.Commit+"/")
	}
	return pages
}

// vetLinks drops each link to a rule that leads anywhere else.
func (want Expected) vetLinks(r review.Result) {
	vet := func(w *review.Weight) {
		if !slices.ContainsFunc(want.RulePages, func(page string) bool {
			file, ok := strings.CutPrefix(w.RuleURL, page)
			return ok && !strings.Contains("/"+strings.ReplaceAll(strings.ToLower(file), "%2e", "."), "/../")
		}) {
			w.RuleURL = ""
		}
	}
	for i := range r.Weighings {
		vet(&r.Weighings[i].Weight)
	}
	for _, list := range [][]review.Finding{r.Blockers, r.Followups} {
		for i := range list {
			vet(&list[i].Weight)
		}
	}
}
