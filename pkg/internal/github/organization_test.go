package github_test

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
	"github.com/org/review/pkg/internal/testing/githubtest"
)

func TestAnOrganisationListsWhatTheTokenCanSee(t *testing.T) {
	f := setUp(t)
	f.repo.SetRole("member", review.RoleRead)
	f.gh.NewRepo("org/secret")
	f.gh.NewRepo("org/Annex").Configure(func(s *githubtest.Settings) { s.Public, s.Archived = true, true })
	f.gh.NewRepo("person/app").Configure(func(s *githubtest.Settings) { s.Public, s.Personal = true, true })
	opts := github.Options{APIURL: f.gh.APIURL, Token: f.gh.UserToken("member")}

	listed := must(github.Repositories(t.Context(), opts, "ORG"))
	equal(t, each(listed, func(l github.Listed) string { return l.FullName }), []string{"org/Annex", "org/app"})
	equal(t, each(listed, func(l github.Listed) bool { return l.Archived }), []bool{true, false})
	equal(t, listed[1].Repository, must(f.Repository(t.Context())))

	fails(t, errOf(github.Repositories(t.Context(), opts, "person")), 404, "an organisation, not a person")
	fails(t, errOf(github.Repositories(t.Context(), opts, "org/app")), 0, "the name alone")
	f.gh.Inject(githubtest.Fault{Status: 200, Body: "null"})
	fails(t, errOf(github.Repositories(t.Context(), opts, "org")), 0, "not what GitHub sends")
}

func TestAnOrganisationsListConformsToGitHubsDescription(t *testing.T) {
	f := setUp(t)
	d := loadDescription(t)
	traffic, _ := f.tap(func(apiURL string) {
		must(github.Repositories(t.Context(), github.Options{APIURL: apiURL, Token: f.repo.JobToken(nil)}, "org"))
	})
	equal(t, len(traffic), 1)
	succeeds(t, d.validate(t.Context(), traffic[0]))
}

func TestAnOrganisationsRulesetsConformToGitHubsDescription(t *testing.T) {
	t.Parallel()
	d, header := loadDescription(t), http.Header{"Content-Type": {"application/json"}}
	create := func(body string) error {
		return d.validate(t.Context(), exchange{"POST", "/orgs/acme/rulesets", body, 404, "{}", header, header})
	}
	for _, kind := range []string{"caller", "required"} {
		ruleset := string(must(os.ReadFile("../../../examples/org-" + kind + "-ruleset.json")))
		succeeds(t, create(ruleset))
		rejected(t, create(strings.Replace(ruleset, "repository_name", "repositories", 1)), "conditions")
	}
}
