package host

import (
	"cmp"
	"context"
	"slices"
)

// FindUnasked is Find for a request that a file in the checkout has caused, and that
// the user did not ask for. GH_ENTERPRISE_TOKEN names no server, so Find would give it
// to whichever host a stranger's repository was cloned from. Here a host gets a token only
// if it is known: GitHub runs it, the user has named it, or gh is logged in there.
func FindUnasked(ctx context.Context, dir string, flags Flags, getenv func(string) string) (_ Repository, known bool, err error) {
	a, err := Locate(dir, flags.Repo, getenv)
	if err != nil {
		return Repository{}, false, err
	}
	named := sameHost(getenv("GH_HOST"), a.ServerURL) || sameHost(getenv("GITHUB_SERVER_URL"), a.ServerURL)
	if repo := cmp.Or(flags.Repo, getenv("GH_REPO")); repo != "" && !fullName.MatchString(repo) {
		named = true // it has a host in it
	}
	if named || isCloud(a.Host()) {
		return a.withToken(ctx, flags.GitHubToken, getenv), true, nil
	}
	repo := a.withToken(ctx, "", func(name string) string {
		if slices.Contains(enterpriseVariables, name) {
			return ""
		}
		return getenv(name)
	})
	return repo, repo.Token != "", nil
}
