package prepare

import (
	"context"
	"slices"
	"strings"

	"github.com/org/review/pkg/internal/change/git"
	"github.com/org/review/pkg/internal/change/owners"
	"github.com/org/review/pkg/internal/review"
)

// ownership groups the changed paths by who CODEOWNERS assigns them to.
func ownership(ctx context.Context, repo *git.Repo, base string, files []review.File) ([]review.Ownership, error) {
	assigned, err := owners.Read(ctx, repo, base)
	if err != nil {
		return nil, err
	}
	var owned []review.Ownership
	for _, f := range files {
		for _, path := range slices.Compact([]string{f.Old.Path, f.New.Path}) {
			names, _ := assigned.Of(path)
			if path == "" || len(names) == 0 {
				continue
			}
			who := strings.Join(names, " ")
			i := slices.IndexFunc(owned, func(o review.Ownership) bool { return o.Owners == who })
			if i < 0 {
				i, owned = len(owned), append(owned, review.Ownership{Owners: who})
			}
			owned[i].Paths = append(owned[i].Paths, path)
		}
	}
	return owned, nil
}
