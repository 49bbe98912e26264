package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/base/fault"
	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/github"
	"github.com/org/review/pkg/internal/review"
)

// ErrNoPull is wrapped by the fault for a checkout whose branch has no pull request.
var ErrNoPull = errors.New("has no pull request")

// PullOf finds the pull request of a checkout's branch: the newest open one, or else the newest.
func (r Repository) PullOf(ctx context.Context, client *github.Client, checkout *git.Repo) (review.PullRequest, error) {
	branch := checkout.Branch()
	if branch == "" {
		return review.PullRequest{}, fault.Usagef("a detached HEAD %w", ErrNoPull).Hintf("switch to a branch, or name the pull request by its number")
	}
	setting := func(name string) string { return checkout.Config("branch." + branch + "." + name) }
	// `gh pr checkout` leaves this for a fork that one cannot push to.
	var number int
	if _, err := fmt.Sscanf(setting("merge"), "refs/pull/%d/head", &number); err == nil {
		return client.PullRequest(ctx, number)
	}
	// A branch may follow the one that it was started from, so that name counts only if pushes go there.
	pushedAs := branch
	if mode := checkout.Config("push.default"); mode == "upstream" || mode == "tracking" {
		pushedAs = cmp.Or(strings.TrimPrefix(setting("merge"), "refs/heads/"), branch)
	}
	var found []review.PullRequest
	for _, owner := range r.owners(checkout, setting("pushRemote"), checkout.Config("remote.pushDefault"), setting("remote"), "origin") {
		pulls, err := client.FromBranch(ctx, owner, pushedAs)
		if err != nil {
			return review.PullRequest{}, err
		}
		if i := slices.IndexFunc(pulls, func(pr review.PullRequest) bool { return pr.Open }); i >= 0 {
			return pulls[i], nil
		}
		found = append(found, pulls...)
	}
	if len(found) == 0 {
		return review.PullRequest{}, fault.Usagef("the branch %s %w in %s", branch, ErrNoPull, r.Name).
			Hintf("name the pull request by its number; before there is one, `review local` reviews the branch")
	}
	return found[0], nil
}

// owners lists whose forks some remotes are, and last the repository's own owner. A remote may be an address.
func (a Address) owners(checkout *git.Repo, remotes ...string) (owners []string) {
	var names []string
	for _, remote := range remotes {
		if _, name, ok := splitRemote(cmp.Or(checkout.RemoteURL(remote), remote)); ok {
			names = append(names, name)
		}
	}
	for _, name := range append(names, a.Name) {
		if owner, _, _ := strings.Cut(name, "/"); !slices.Contains(owners, owner) {
			owners = append(owners, owner)
		}
	}
	return owners
}
